"""CSV that a spreadsheet opens without running any of it."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from graphbench_mgnn.io.files import write_atomically

FORMULA = re.compile(r"\s*[=@+\-]|[\t\r]")
NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def _escape_formula(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Save a table, with an apostrophe before any text that would be read as a formula."""
    text = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{name: text[name].map(_escape_formula) for name in text}).rename(
        columns=_escape_formula
    )
    write_atomically(path, safe.to_csv(index=False, lineterminator="\n"))
