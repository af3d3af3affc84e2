"""From table rows and their files to a dataset. Every real cohort comes through here."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from graphbench_mgnn.data import participants as columns
from graphbench_mgnn.data.cohort import Cohort, split_missing
from graphbench_mgnn.data.extras import AMPLITUDES, with_series
from graphbench_mgnn.data.regions import Regions
from graphbench_mgnn.data.relatives import family_column
from graphbench_mgnn.data.selection import (
    class_members,
    describe_condition,
    merge_classes,
    rows_where,
)
from graphbench_mgnn.data.target import encode_target
from graphbench_mgnn.errors import InputError, NoTarget, listed, refuse
from graphbench_mgnn.io.array_files import read_array
from graphbench_mgnn.io.cohort.findings import Findings
from graphbench_mgnn.io.cohort.join import FILES
from graphbench_mgnn.io.cohort.matrices import MatrixReader
from graphbench_mgnn.io.cohort.options import UNLABELLED, CohortOptions
from graphbench_mgnn.io.cohort.reading import describe_reading
from graphbench_mgnn.io.cohort.scan_files import choose_files
from graphbench_mgnn.io.grids import Grid
from graphbench_mgnn.io.ids import id_key, person_in
from graphbench_mgnn.io.region_tables import read_regions

REGIONS_FILE = re.compile(r"regions\.(tsv|csv|txt|xlsx)", re.IGNORECASE)
LABEL = "class label"


class NoColumn(InputError):
    """The table lacks the column that was named as the target."""


def find_regions(folder: Path, files: Sequence[str], options: CohortOptions) -> Regions | None:
    choice = options.regions or next(filter(REGIONS_FILE.fullmatch, files), None)
    return None if choice is None else read_regions(choice, folder)


def reader_of(locate: Callable[[str], Path], options: CohortOptions) -> Callable[[str], Grid]:
    return lambda file: read_array(locate(file), options.variable, file, options.decimal)


def assemble(
    name: str,
    rows: pd.DataFrame,
    read: Callable[[str], Grid],
    regions: Regions | None,
    options: CohortOptions,
    findings: Findings,
) -> Cohort:
    """Build the cohort from `rows` with `subject`, `session` and `FILES`, which `read` opens."""
    target = _target_column(rows, options)
    task = None if target == UNLABELLED else options.task
    rows, order = select_rows(rows, target, options, findings)
    rows = choose_files(rows, read, options, findings)
    if rows.empty:
        refuse(findings.problems)
        counts = listed(f"{len(names)} {reason}" for reason, names in findings.excluded.items())
        raise InputError(f"No scan of {name} is left to use. Left out: {counts}.")
    with findings.collecting():
        encode_target(rows[LABEL], target, task, order)
    with findings.collecting():
        table, confounds = columns.with_standard_columns(rows, options.confounds, target)

    reader = MatrixReader(
        read,
        {
            file: row
            for row, files in zip(rows["subject"], rows[FILES], strict=True)
            for file in files
        },
        options,
        regions,
        findings,
    )
    stack, region_table, scan = reader.cohort(list(rows[FILES]))
    measured = (np.fmax.reduce(np.abs(matrix), axis=None) > 0 for matrix in stack)
    table = findings.keep(table, measured, "no connection was measured")
    if table.empty:
        raise InputError(f"Every scan of {name} is all zeros or missing. Check the files.")
    graphs, missing = split_missing(stack if len(table) == len(stack) else stack[table.index])
    labels, classes = encode_target(table.pop(LABEL), target, task, order)
    table["files"] = table.pop(FILES).map(", ".join).astype("str")
    cohort = Cohort(
        graphs,
        labels,
        classes,
        table.reset_index(drop=True),
        confounds,
        region_table,
        missing,
        name=name,
        target=target,
        simulated=options.simulated,
        notes=findings.notes,
        excluded=findings.excluded,
        family_column=family_column(table, options.family, target),
        has_ids=not table["subject"].str.fullmatch(r"row \d+").all(),
        reading=describe_reading(options, scan, regions, reader.owners),
    )
    if np.isfinite(amplitudes := np.array(reader.amplitudes, np.float32)[table.index]).any():
        cohort.extras[AMPLITUDES] = amplitudes
    series = [reader.series[row] for row in table.index] if reader.series else []
    return with_series(cohort, series) if series else cohort


def _target_column(rows: pd.DataFrame, options: CohortOptions) -> str:
    if options.target is not None:
        try:
            return options.target and columns.find_column(rows.drop(columns=FILES), options.target)
        except InputError as error:
            raise NoColumn(str(error)) from None
    usual = columns.usual_columns(rows, "target")
    if len(usual) != 1:
        choices = [c for c in rows if c != FILES and 1 < rows[c].nunique() <= len(rows) / 2]
        raise NoTarget(f"Say which column to predict with --target: {listed(usual or choices)}.")
    return usual[0]


def select_rows(
    rows: pd.DataFrame, target: str, options: CohortOptions, findings: Findings
) -> tuple[pd.DataFrame, list[str] | None]:
    """Apply `exclude`, `where` and `classes`. Adds the column `LABEL`; returns the class order."""
    tests = {"named in --exclude": ~_named(rows["subject"], options.exclude, findings)}
    for condition in options.where:
        # A value that only people without a scan have is no slip.
        everyone = pd.concat([rows, *findings.dropped_rows], ignore_index=True).drop(columns=FILES)
        reason = f"fails {describe_condition(everyone, condition)}"
        passed = rows_where(everyone, condition)[: len(rows)]
        tests[reason] = tests.get(reason, True) & passed.set_axis(rows.index)
    labels = pd.Series("all", rows.index)
    if target != UNLABELLED:
        labels = columns.clean_labels(rows[target], apart=class_members(options.classes))
        findings.notes += columns.merged_spellings(rows[target], labels)
    tests["no label"] = labels.notna()
    order = None
    if options.classes:
        merged, order = merge_classes(labels, options.classes)
        for label in sorted(labels[merged.isna()].dropna().unique()):
            tests[f"label {label} is not among the classes"] = labels != label
        labels = merged
    rows = rows.assign(**{LABEL: labels})
    for reason, passed in tests.items():
        rows = findings.keep(rows, passed[rows.index], reason)
    return rows, order


def _named(subjects: pd.Series, exclude: Sequence[str], findings: Findings) -> pd.Series:
    """Whom `--exclude` names. `sub-01` stands for `sub-01_ses-02` too."""
    if not exclude:
        return pd.Series(False, subjects.index)
    left_out = [name for names in findings.excluded.values() for name in names]
    known = {spell(one) for one in [*subjects, *left_out] for spell in (id_key, person_in)}
    known |= {id_key(one) for rows in findings.dropped_rows for one in rows["subject"]}
    if unknown := [subject for subject in exclude if id_key(subject) not in known]:
        raise InputError(
            f"--exclude {unknown[0]} names nobody. Ids look like {listed(subjects, 3)}."
        )
    keys = list(map(id_key, exclude))
    return subjects.map(id_key).isin(keys) | subjects.map(person_in).isin(keys)
