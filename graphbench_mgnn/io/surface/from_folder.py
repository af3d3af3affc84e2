"""A cohort of surface maps: a file per scan, a stacked array, or a FreeSurfer subjects folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xxhash

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.participants import find_column, usual_columns
from graphbench_mgnn.data.relatives import number_people
from graphbench_mgnn.errors import InputError, listed, reading, refuse
from graphbench_mgnn.io.cohort.assemble import LABEL, select_rows
from graphbench_mgnn.io.cohort.data_files import unread_formats
from graphbench_mgnn.io.cohort.findings import Findings
from graphbench_mgnn.io.cohort.join import FILES, join_files
from graphbench_mgnn.io.cohort.options import UNLABELLED, CohortOptions, cohort_options
from graphbench_mgnn.io.cohort.stack import own_ids
from graphbench_mgnn.io.cohort.table import (
    find_table,
    one_row_each,
    read_participants,
    with_ids,
)
from graphbench_mgnn.io.files import list_files
from graphbench_mgnn.io.ids import id_key
from graphbench_mgnn.io.memory import require_memory
from graphbench_mgnn.io.surface.formats import MAP_SUFFIXES, hemisphere_of, read_labelled_maps
from graphbench_mgnn.io.surface.geometry import Surface, SurfaceCohort
from graphbench_mgnn.io.surface.map_files import map_files, with_template
from graphbench_mgnn.io.surface.meshes import MeshOptions, load_surfaces


def load_surface_cohort(
    path: Path, meshes: MeshOptions, measure: str = "thickness", **given: Any
) -> SurfaceCohort:
    """`path` is the cohort's folder or a stacked array. `given` are `CohortOptions`.

    With `classes`, the `target` column holds the merged classes.
    """
    path = path.expanduser().resolve()
    if not path.exists():
        raise InputError(f"There is no folder or file {path}. Check the path.")
    folder = path.parent if path.is_file() else path
    options, files, findings = cohort_options(folder, given), list_files(folder), Findings()
    source = find_table(folder, files, options)
    others = [source, *map(Path, meshes.mesh), *meshes.sphere, *meshes.mask]
    others = [file.resolve() for file in others]
    maps = [path.name] if path.is_file() else map_files(files, options, measure, meshes)
    maps = [file for file in maps if path.is_file() or (folder / file).resolve() not in others]
    table = read_participants(source, options, findings)

    # So few files can't be a cohort of one scan each.
    if stacked := 0 < len(maps) <= 2:
        if not (options.id_column or usual_columns(table, "subject")):
            table = table.assign(subject=[f"row {number}" for number in table.index])
        rows = with_ids(table, options, source.name).reset_index(drop=True)
        subjects = rows["subject"]
        rows = findings.keep(rows.assign(**{FILES: ""}), rows["subject"].notna(), "no id")
    else:
        rows = one_row_each(with_ids(table, options, source.name), options, findings, source.name)
        rows = join_files(rows, maps, findings)
    if rows.empty:
        raise InputError(
            f"No map in {folder} has an id from {source.name} in its path. Maps: "
            f"{listed(maps, 3) or 'none'}. Check --id-column and --pattern."
            + unread_formats(files, MAP_SUFFIXES)
        )
    rows = _selected(rows, options, findings)
    used = maps if stacked else [file for own in rows[FILES] for file in own]
    hemispheres = sorted({found for file in used if (found := hemisphere_of(file))})
    surfaces = load_surfaces(with_template(meshes, folder, used), hemispheres)

    reader = _Reader(folder, surfaces, options)
    require_memory(4 * len(rows) * reader.vertices, "The maps")
    if stacked:
        values = reader.joined(maps, path.name, subjects)[rows.index]
    else:
        values = np.empty((len(rows), reader.vertices), np.float32)
        for row, (subject, own) in enumerate(zip(rows["subject"], rows[FILES], strict=True)):
            with findings.collecting():
                values[row] = reader.joined(own, subject)
    refuse(findings.problems)
    names = ", ".join(surface.name for surface in surfaces)
    notes = [f"Read {len(values)} scans ({names}).", *findings.notes]
    if reader.by_order:
        notes.append("The maps are taken to be in the order of the table's rows.")
    participants = rows.drop(columns=FILES).reset_index(drop=True)
    return SurfaceCohort(path.name, values, surfaces, participants, notes, findings.excluded)


def surface_people(cohort: SurfaceCohort) -> Array:
    """A number per scan. Scans of one person share it, and so do identical maps."""
    hashes = [xxhash.xxh3_128_hexdigest(row.tobytes()) for row in cohort.maps]
    return number_people(cohort.participants["subject"], hashes)


def diagnosis_column(participants: pd.DataFrame) -> str:
    usual = usual_columns(participants, "target")
    if len(usual) != 1:
        raise InputError(f"Say which column to test with --group: {listed(usual or participants)}.")
    return usual[0]


def _selected(rows: pd.DataFrame, options: CohortOptions, findings: Findings) -> pd.DataFrame:
    target = UNLABELLED
    if options.classes:
        target = find_column(rows, options.target or diagnosis_column(rows))
    rows, order = select_rows(rows, target, options, findings)
    if rows.empty:
        raise InputError("No scan is left after --where, --classes and --exclude. Loosen them.")
    if order:
        rows = rows.assign(**{target: pd.Categorical(rows[LABEL], order)})
    return rows.drop(columns=LABEL)


class _Reader:
    def __init__(self, folder: Path, surfaces: Sequence[Surface], options: CohortOptions) -> None:
        self.folder, self.options, self.by_order = folder, options, False
        self.sizes = {surface.name: len(surface.mesh.coords) for surface in surfaces}
        self.vertices = sum(self.sizes.values())

    def joined(self, files: Sequence[str], owner: str, subjects: pd.Series | None = None) -> Array:
        """A scan's map, or a stack's maps of `subjects`, from one file or one a hemisphere."""
        if not any(map(hemisphere_of, files)):
            return self._one(files, owner, "map", subjects, self.vertices)
        # One mesh may hold both hemispheres, left first.
        sizes = (
            dict.fromkeys(("lh", "rh"), self.vertices // 2) if "mesh" in self.sizes else self.sizes
        )
        own = {name: [file for file in files if hemisphere_of(file) == name] for name in sizes}
        return np.hstack([self._one(own[n], owner, f"{n} map", subjects, sizes[n]) for n in sizes])

    def _one(
        self, files: Sequence[str], owner: str, what: str, subjects: pd.Series | None, size: int
    ) -> Array:
        if not files:
            raise InputError(f"{owner} has no {what}. Add it, or use --exclude or --hemi.")
        if len(files) > 1:
            raise InputError(f"{listed(files)} could each be {owner}'s {what}. Use --pattern.")
        path, count = self.folder / files[0], 1 if subjects is None else len(subjects)
        grid = read_labelled_maps(path, self.options.variable, files[0], self.options.decimal)
        values = grid.values
        if values.shape != (count, size):
            values = values.T
        if values.shape != (count, size):
            rows = f" for each of the table's {count} rows" if count > 1 else ""
            raise InputError(
                f"{files[0]}: holds {min(values.shape):,} × {max(values.shape):,} values, but the "
                f"mesh needs {size:,}{rows}. Check --mesh and --hemi, or resample the map."
            )
        if count == 1 and not np.nan_to_num(values).any():
            raise InputError(f"{files[0]}: is all zero or missing. Pass --exclude {owner}.")
        if subjects is None:
            return values
        with reading(files[0]):
            lists = grid.lists | ({"header": grid.names} if grid.names else {})
            ids = own_ids({k: v for k, v in lists.items() if len(v) != size}, count, subjects)
            self.by_order |= ids is None
            return values if ids is None else values[_rows_of(subjects, ids)]


def _rows_of(subjects: pd.Series, ids: list[str]) -> Array:
    """Where each of the table's rows is in a stack that has these ids."""
    wanted, present = pd.Index(subjects.map(id_key)), pd.Index(map(id_key, ids))
    if wanted.equals(present) or subjects.str.fullmatch(r"row \d+").all():
        return np.arange(len(ids))
    if not present.is_unique or not wanted.isin(present).all():
        raise InputError(
            f"its ids ({listed(ids, 3)}) are not the table's ({listed(subjects, 3)}), once each. "
            "Give both the same ids, in the same order."
        )
    return np.asarray(present.get_indexer(wanted))
