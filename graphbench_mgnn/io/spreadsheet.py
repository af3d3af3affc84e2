"""CSV that a spreadsheet opens without running any of it."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from graphbench_mgnn.io.files import write_atomically

FORMULA = re.compile(r"\s*[=@+\-]|[\t\r]")
NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def _inert(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that would be read as a formula gets a leading apostrophe."""
    text = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{name: text[name].map(_inert) for name in text}).rename(columns=_inert)
    write_atomically(path, safe.to_csv(index=False, lineterminator="\n"))
