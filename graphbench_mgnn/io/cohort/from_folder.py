"""A user's own cohort, read from its folder."""

import glob
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.participants import usual_columns
from graphbench_mgnn.errors import InputError, NoTarget, listed
from graphbench_mgnn.io.cohort.assemble import NoColumn, assemble, find_regions, reader_of
from graphbench_mgnn.io.cohort.cache import cached
from graphbench_mgnn.io.cohort.data_files import data_files, unread_formats
from graphbench_mgnn.io.cohort.findings import Findings
from graphbench_mgnn.io.cohort.join import FILES, join_files
from graphbench_mgnn.io.cohort.motion import with_motion
from graphbench_mgnn.io.cohort.options import UNLABELLED, CohortOptions, cohort_options
from graphbench_mgnn.io.cohort.stack import Stack, find_stack
from graphbench_mgnn.io.cohort.table import (
    NoTable,
    find_table,
    no_id_column,
    one_row_each,
    read_participants,
    with_ids,
)
from graphbench_mgnn.io.files import holds_predictions, list_files
from graphbench_mgnn.io.grids import Grid
from graphbench_mgnn.io.ids import id_key, ids_in_paths, match_files, person_in

CONN_SCAN = re.compile(r"resultsROI_Subject(\d+)_", re.IGNORECASE)


def load_folder(path: Path, **given: Any) -> Cohort:
    """Read the cohort in a folder, or one scan or stack in it."""
    files = None
    if path.is_file():
        if given.get("pattern"):
            raise InputError(f"{path} is one file, with nothing to pick from. Drop --pattern.")
        given = given | {"pattern": glob.escape(path.name)}
        path, files = path.parent, list_files(path.parent, subfolders=False)
    path = path.resolve()
    options = cohort_options(path, given)
    try:
        return cached(path, options, _read, files)
    except (NoTarget, NoColumn):
        if given.get("target") != UNLABELLED:
            raise
        # The folder's settings name classes, but these scans have no labels.
        return cached(path, replace(options, target=UNLABELLED, classes=()), _read, files)


def _read(folder: Path, files: Sequence[str], options: CohortOptions) -> Cohort:
    findings = Findings()
    files = [f for f in files if not (f.lower().endswith(".csv") and holds_predictions(folder / f))]
    source, table = _table(folder, files, options, findings)
    regions = find_regions(folder, files, options)
    others = {source, folder / (options.regions or "")}
    candidates = [file for file in data_files(files, options) if folder / file not in others]
    subjects = None if table is None else table["subject"]
    owners = match_files(candidates, [] if subjects is None else subjects.dropna())
    is_one_scan = len({*owners.values()}) == 1 == len(candidates)
    if len({*owners.values()}) < 2 and (
        stack := find_stack(folder, candidates, options, subjects, is_one_scan)
    ):
        rows, grids = _stack_rows(stack, table, source, options, findings)
        return assemble(folder.name, rows, grids.__getitem__, regions, options, findings)

    if not candidates:
        raise InputError(f"{folder} has no scans that can be read.{unread_formats(files)}")
    if table is None or (options.target == UNLABELLED and len(candidates) == 1 and not owners):
        table, owners = _table_from_paths(ids_in_paths(candidates))
    elif not owners:
        assert source is not None
        if table["subject"].isna().all():
            raise no_id_column(table.drop(columns=["subject", "session"]), source.name)
        raise InputError(
            f"No file in {folder} has an id from {source.name} in its name. Ids: "
            f"{listed(table['subject'], 3) or 'none'}. Files: {listed(candidates, 3)}. Check "
            "--id-column and --pattern. One file for all scans needs three dimensions, or a row "
            f"for each scan with a whole matrix or triangle.{unread_formats(files)}"
        )
    table = one_row_each(table, options, findings, source.name if source else "")
    _require_conn_numbers(candidates, table["subject"])
    rows = with_motion(join_files(table, candidates, findings, owners), folder, files)
    read = reader_of(folder.joinpath, options)
    return assemble(folder.name, rows, read, regions, options, findings)


def _table(
    folder: Path, files: Sequence[str], options: CohortOptions, findings: Findings
) -> tuple[Path | None, pd.DataFrame | None]:
    """Find and read the table. One without ids, which suits a stack, gets an empty `subject`."""
    try:
        source = find_table(folder, files, options)
    except NoTable:
        if options.target != UNLABELLED:
            raise
        return None, None
    table = read_participants(source, options, findings)
    if not (options.id_column or usual_columns(table, "subject")):
        table = table.assign(subject=pd.Series(dtype="str"))
    return source, with_ids(table, options, source.name)


def _table_from_paths(subjects: dict[str, str]) -> tuple[pd.DataFrame, dict[str, str]]:
    owners = {file: person_in(subject) for file, subject in subjects.items()}
    spelled = list({id_key(subject): subject for subject in subjects.values()}.values())
    return pd.DataFrame({"subject": spelled, "session": None}, dtype="str"), owners


def _stack_rows(
    stack: Stack,
    table: pd.DataFrame | None,
    source: Path | None,
    options: CohortOptions,
    findings: Findings,
) -> tuple[pd.DataFrame, dict[str, Grid]]:
    """The table's rows with their scans: by the stack's ids or, if it has none, by order."""
    name, count = source.name if source else "", len(stack.scans)
    if table is None:
        table = pd.DataFrame({"subject": None, "session": None}, range(1, count + 1), dtype="str")
    has_ids = table["subject"].notna().any()
    in_order = list(map(id_key, table["subject"])) == list(map(id_key, stack.ids or ()))
    if stack.ids and has_ids and not in_order:
        if repeated := [one for one, times in Counter(stack.ids).items() if times > 1]:
            raise InputError(
                f"{stack.file}: has several scans of {repeated[0]}. Add their sessions to the ids, "
                f"as in sub-01_ses-02, or sort {name} like the stack."
            )
        grids = {
            f"{stack.file}: {one}": scan for one, scan in zip(stack.ids, stack.scans, strict=True)
        }
        owners = match_files(stack.ids, table["subject"].dropna())
        if not owners:
            raise InputError(
                f"{stack.file}: its ids ({listed(stack.ids, 3)}) are not those of {name} "
                f"({listed(table['subject'], 3)}). Check --id-column."
            )
        owners = {f"{stack.file}: {one}": owner for one, owner in owners.items()}
        table = one_row_each(table, options, findings, name)
        return join_files(table, list(grids), findings, owners), grids

    if len(table) != count:
        raise InputError(
            f"{stack.file}: holds {count} scans of shape {stack.scans[0].values.shape}, but the "
            f"table has {len(table)} rows. A stack without ids needs one row per scan, in the same "
            "order: correct the table, or pick another with --participants."
        )
    if source and not in_order:
        findings.notes.append("The stack's scans are taken to be in the order of the table's rows.")
    if not has_ids:
        table = table.assign(subject=stack.ids or [f"row {number}" for number in table.index])
    grids = {f"{stack.file}, scan {n + 1}": scan for n, scan in enumerate(stack.scans)}
    rows = table.assign(**{FILES: [[scan] for scan in grids]})
    rows = findings.keep(rows, rows["subject"].notna(), "no id")
    one_row_each(rows, options, findings, name, usual_columns(rows, "target"))
    return rows, grids


def _require_conn_numbers(files: Sequence[str], subjects: pd.Series) -> None:
    """Refuse ids that aren't CONN's own numbers: its Subject002 needn't be sub-02."""
    numbers = {int(found[1]) for file in files if (found := CONN_SCAN.search(file))}
    ids = {int(key) for key in subjects.map(person_in) if key.isdigit()}
    if len(numbers) > 1 and ids and max(ids) > max(numbers) and len(ids) < max(ids):
        raise InputError(
            f"CONN numbers its subjects 1 to {max(numbers)} in the order of its project, but the "
            f"table's ids go up to {max(ids)}. Add a column of CONN's numbers, for --id-column."
        )
