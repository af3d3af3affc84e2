"""Head motion from the quality tables that XCP-D writes beside each run."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from graphbench_mgnn.data.participants import USUAL_NAMES, typed_column, usual_columns
from graphbench_mgnn.io.cohort.join import FILES
from graphbench_mgnn.io.ids import (
    entities,
    match_files,
    person_in,
    run_of,
)
from graphbench_mgnn.io.tables import read_table

QUALITY_TABLE = re.compile(r"_qc\.[ct]sv$", re.IGNORECASE)


def with_motion(rows: pd.DataFrame, folder: Path, files: Sequence[str]) -> pd.DataFrame:
    """Add `mean_fd`, averaged over each scan's runs, unless the participants table has motion."""
    tables = [file for file in files if QUALITY_TABLE.search(file)]
    if not tables or usual_columns(rows, "motion"):
        return rows
    tables_of = defaultdict(list)
    for file, subject in match_files(tables, rows["subject"]).items():
        tables_of[subject].append(file)
    motion = []
    for subject, scans in zip(rows["subject"], rows[FILES], strict=True):
        own = [
            qc
            for qc in tables_of[person_in(subject)]
            if any(_same_entities(qc, scan) for scan in scans)
        ]
        values = [_mean_fd(folder / qc) for qc in [qc for qc in own if run_of(qc)] or own]
        motion.append(pd.Series(values, dtype=float).mean())
    return rows.assign(mean_fd=motion)


def _same_entities(first: str, second: str) -> bool:
    one, other = entities(first), entities(second)
    return all(one[key] == other[key] for key in one.keys() & other.keys() - {"desc"})


def _mean_fd(path: Path) -> float:
    table = read_table(path, USUAL_NAMES["motion"].split())
    columns = usual_columns(table, "motion")
    return float(typed_column(table, columns[0]).mean()) if columns else np.nan
