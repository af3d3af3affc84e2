"""The cohorts that `compare` reads, and which of their columns it tests."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from typer import Context

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.cli.group_model import Scans
from graphbench_mgnn.cli.group_options import given, refuse_unused
from graphbench_mgnn.cli.options import DatasetOptions
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.relatives import family_column
from graphbench_mgnn.datasets.surface.thinning import NAME, simulated_thinning
from graphbench_mgnn.errors import InputError, NoTarget
from graphbench_mgnn.groupstats.pairing import EARLIEST
from graphbench_mgnn.io.cells import column_key
from graphbench_mgnn.io.cohort.options import UNLABELLED, cohort_options
from graphbench_mgnn.io.files import list_files
from graphbench_mgnn.io.surface.from_folder import (
    diagnosis_column,
    load_surface_cohort,
    surface_people,
)
from graphbench_mgnn.io.surface.geometry import HEMISPHERES, SurfaceCohort
from graphbench_mgnn.io.surface.map_files import RESAMPLED
from graphbench_mgnn.io.surface.meshes import MeshOptions


def read_connectomes(
    dataset: str, group: str | None, reader: DatasetOptions
) -> tuple[Cohort, Scans]:
    """Load the cohort of `compare edges`, and choose the column to test.

    A column is read as labels only for `--classes`, since it may be a continuous variable. The
    `--target` of a named dataset need not be a column, so it is left to the dataset.
    """
    target = reader.given.get("target")
    if "classes" in reader.given:
        target = target or group
    elif target and Path(dataset).expanduser().exists():
        if group and column_key(group) != column_key(target):
            raise InputError(
                f"--target {target} would have no effect: --group {group} is tested. Drop one, or "
                f"add --classes to choose scans by {target}."
            )
        group, target = target, UNLABELLED
    elif group and not target:
        target = UNLABELLED
    try:
        cohort = reader.load(dataset, target=target)
    except NoTarget as error:
        raise InputError(str(error).replace("predict with --target", "test with --group")) from None
    if (order := _baselines_first(cohort.participants, cohort.people)) is not None:
        cohort = cohort.index_select(order)
    participants, tested = cohort.participants, group or cohort.target
    if group in (None, target) or column_key(tested) == column_key(cohort.target):
        values = cohort.labels
        if cohort.classes:
            values = pd.Categorical.from_codes(values, cohort.classes)
        participants, tested = participants.assign(**{cohort.target: values}), cohort.target
    return cohort, Scans(participants, tested, cohort.people, cohort.family_column)


def read_surfaces(
    context: Context, dataset: str, meshes: MeshOptions, group: str | None, reader: DatasetOptions
) -> tuple[SurfaceCohort, Scans]:
    """Load the cohort of `compare surface`, and choose the column to test."""
    if dataset == NAME:
        for_files = [*reader.given, "mesh", "sphere", "masks", "measure"]
        refuse_unused(context, for_files, f"{NAME} reads no files.")
        hemispheres: Sequence[str] = [h for h in HEMISPHERES if meshes.hemi in (None, "both", h)]
        cohort = simulated_thinning(hemispheres)
        return cohort, Scans(cohort.participants, group or "group", surface_people(cohort), None)
    path = Path(dataset).expanduser()
    _require_usable_choice(context, path, "pattern" in reader.given)
    options = cohort_options(path.parent if path.is_file() else path, reader.given)
    # A folder's own classes are of its own target, whichever column is tested.
    target = options.target if options.classes and "classes" not in reader.given else group
    measure = context.params["measure"]
    cohort = load_surface_cohort(path, meshes, measure, target=target, **reader.given)
    names = [surface.name for surface in cohort.surfaces]
    if meshes.hemi == "both" and names in (["lh"], ["rh"]):
        raise InputError(f"--hemi both needs a --mesh for each hemisphere, not only {names[0]}.")
    if (order := _baselines_first(cohort.participants, surface_people(cohort))) is not None:
        participants = cohort.participants.iloc[order].reset_index(drop=True)
        cohort = replace(cohort, maps=cohort.maps[order], participants=participants)
    tested = group or options.target or diagnosis_column(cohort.participants)
    relatives = family_column(cohort.participants, options.family, tested)
    scans = Scans(cohort.participants, tested, surface_people(cohort), relatives)
    return replace(cohort, simulated=options.simulated), scans


def _baselines_first(participants: pd.DataFrame, people: Array) -> Array | None:
    """An order in which each person's first scan is their baseline; None if it is so already.

    `ses-post` sorts before `ses-pre`, and `ses-12` before `ses-3`, so groups would be compared
    after the treatment.
    """
    if "session" not in participants:
        return None
    sessions = participants["session"].fillna("").astype(str)
    later = np.array([not EARLIEST.match(session) for session in sessions])
    # Numbers give an order only if they count the same thing: not in `3 months` and `1 year`.
    numbered = sessions.str.extract(r"^(\D*)(\d{1,4})(\D*)$")
    is_counted = len(numbered[[0, 2]].dropna().drop_duplicates()) == 1
    number = numbered[1].astype(float) if is_counted else np.zeros(len(people))
    order = np.empty(len(people), int)
    order[np.argsort(people, kind="stable")] = np.lexsort(np.array([number, later, people]))
    return order if (np.diff(order) < 0).any() else None


def _require_usable_choice(context: Context, path: Path, by_pattern: bool) -> None:
    """Files are chosen by being named, by FreeSurfer's `--measure`, or by their names' parts."""
    if path.is_file():
        refuse_unused(context, ["measure", "pattern", "select"], "--dataset is one file.")
    elif by_pattern:
        refuse_unused(context, ["measure"], "--pattern chooses the maps.")
    elif path.is_dir() and (given(context, "measure") or given(context, "select")):
        if any(map(RESAMPLED.search, list_files(path))):
            refuse_unused(context, ["select"], "choose FreeSurfer's maps with --measure.")
        else:
            reason = "no file is named like lh.thickness.fsaverage.mgh. Use --pattern."
            refuse_unused(context, ["measure"], reason)
