"""Tables of participants or regions, as people save them, to data frames of text."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphbench_mgnn.errors import InputError, reading
from graphbench_mgnn.io.cells import (
    DECIMAL_MARKS,
    MISSING_NUMBERS,
    MISSING_WORDS,
    column_key,
    find_separator,
    parse_numbers,
    shows_decimals,
)
from graphbench_mgnn.io.text_files import read_text
from graphbench_mgnn.io.workbooks import read_sheets

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".csv.gz", ".tsv.gz")
ERROR_VALUES = ("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
SAMPLE_ROWS = 50

Rows = list[list[str]]


def as_text(values: pd.Series) -> pd.Series:
    text = values.astype("str").str.normalize("NFKC").str.strip()
    return text.str.replace(r"\s+", " ", regex=True).replace("", None)


def as_numbers(text: pd.Series, decimal: str | None = None) -> pd.Series:
    """Floats from text, with a decimal point or comma; NaN for anything else."""
    if pd.api.types.is_numeric_dtype(text) and not pd.api.types.is_bool_dtype(text):
        numbers = text.astype(float)
    else:
        with reading("A number" if text.name is None else f"Column '{text.name}'"):
            values = parse_numbers(_cells(text.astype("str")), decimal)
        numbers = pd.Series(values, text.index, name=text.name)
    return numbers.where(np.isfinite(numbers))


def _cells(text: pd.Series) -> pa.Array:
    return pa.array(text.to_numpy(object), pa.string(), from_pandas=True)


def with_plain_numbers(table: pd.DataFrame, decimal: str | None) -> pd.DataFrame:
    """Respell columns like 950, 1,050 by the decimal mark that is given or that the others show."""
    cells = _flat(table)
    shown = [name for name, mark in DECIMAL_MARKS.items() if shows_decimals(_cells(cells), mark)]
    if decimal is None and len(shown) != 1:
        return table
    is_open = cells.str.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}").to_numpy().reshape(table.shape)
    table = table.copy()
    for name in table.columns[is_open.any(axis=0)]:
        one, other = as_numbers(table[name], "point"), as_numbers(table[name], "comma")
        if not one.equals(other):
            numbers = (one if (decimal or shown[0]) == "point" else other).dropna()
            spelling = "{:.4f}" if (numbers % 1).any() else "{:.0f}"
            table.loc[numbers.index, name] = numbers.map(spelling.format)
    return table


def _flat(text: pd.Series | pd.DataFrame) -> pd.Series:
    """All cells in one column, since a call for each of a table's columns would be slow."""
    return pd.Series(text.to_numpy(object).ravel(), dtype="str")


def without_missing(text: pd.Series | pd.DataFrame, codes: Iterable[str] = ()) -> Any:
    """Mask the missing-value codes in a column or a table. `-` is a label where `+` is too."""
    words = {*MISSING_WORDS, *ERROR_VALUES, *(code.strip().lower() for code in codes)}
    whole = [*map(str, MISSING_NUMBERS), *(word for word in words if re.fullmatch(r"-?\d+", word))]
    cells = _flat(text).str.lower().str.replace("−", "-").str.replace("–", "-")
    is_number = cells.str.fullmatch(rf"({'|'.join(whole)})([.,]0+)?|-9[., ]999")
    absent, minus, plus = (
        mask.to_numpy().reshape(text.shape)
        for mask in (cells.isin(words) | is_number, cells == "-", cells == "+")
    )
    return text.mask(absent & ~(minus & plus.any(axis=0)))


def read_table(path: Path, expected: Iterable[str] = ()) -> pd.DataFrame:
    """Every cell as stripped text, or missing if empty. The index holds row numbers in the file.

    The header is the row with the most `expected` names, or else the first full row.
    """
    keys = {column_key(name) for name in expected}
    with reading(path.name):
        return _frame(read_rows(path, keys), keys)


def read_rows(path: Path, keys: set[str]) -> Rows:
    """The cells of a text file, or of a workbook's table. `keys` are headings that it may have."""
    if path.suffix.lower() == ".xlsx":
        return _table_sheet(read_sheets(path), keys)
    text = read_text(path)
    lines = [line for line in text.splitlines()[:SAMPLE_ROWS] if line.strip(' \t,;"')] or [""]
    uncommented = [line for line in lines if not line.startswith("# ")] or lines
    separator = find_separator(uncommented, lambda cells: _named(cells, keys) > 0)
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    return [list(map(str.strip, row)) for row in rows]


def _table_sheet(sheets: dict[str, Rows], keys: set[str]) -> Rows:
    headers = {
        name: {column_key(cell) for cell in rows[start] if cell}
        for name, rows in sheets.items()
        if (start := named_header(rows, keys)) is not None
    }

    def is_codebook(name: str) -> bool:
        """Whether this sheet lists another's headings downwards."""
        columns = pd.DataFrame(sheets[name]).iloc[:, :3].map(column_key)
        others = [header for other, header in headers.items() if other != name]
        return any(len(header & {*columns[n]}) > 1 for header in others for n in columns)

    tables = [name for name in headers if not is_codebook(name)]
    if len(tables) > 1:
        raise InputError(f"sheets {', '.join(tables)} could each be the table. Save one by itself.")
    return sheets[tables[0]] if tables else next(iter(sheets.values()), [])


def _named(row: list[str], keys: set[str]) -> int:
    return len(keys.intersection(map(column_key, row[:500])))


def named_header(rows: Rows, keys: set[str]) -> int | None:
    """The fullest row with the most `keys`. A title may have one too, and so may a label."""
    sample = [row if not "".join(row[:1]).startswith("# ") else [] for row in rows[:SAMPLE_ROWS]]
    wide, candidates = [row for row in sample if sum(map(bool, row)) > 1], []
    for number, row in enumerate(sample):
        # A heading doesn't come again in its column, unless the whole header does.
        others = [other for other in wide if other != row]
        headings = [
            cell
            for n, cell in enumerate(row[:500])
            if column_key(cell) in keys and all(other[n : n + 1] != [cell] for other in others)
        ]
        if headings:
            candidates.append((_named(headings, keys), _fullness(row), -number))
    return -max(candidates)[2] if candidates else None


def _fullness(row: list[str]) -> int:
    return sum(map(bool, row)) + (any(row) and not row[0])  # a saved index has no heading


def _frame(rows: Rows, keys: set[str]) -> pd.DataFrame:
    if not any(map(any, rows)):
        raise InputError("is empty.")
    start = named_header(rows, keys)
    if start is None:
        full = max(sum(map(bool, row)) for row in rows[:SAMPLE_ROWS])
        start = next(n for n, row in enumerate(rows) if any(row) and _fullness(row) >= full)
    header = rows[start]
    body = {
        number + 1: row
        for number, row in enumerate(rows)
        if number > start and any(row) and row != header and not row[0].startswith("# ")
    }
    if body and all(len(row) == len(header) + 1 and row[-1] for row in body.values()):
        header = ["", *header]  # R leaves its row names without a heading
    for number, row in body.items():
        if any(row[len(header) :]):
            raise InputError(
                f"row {number} has {len(row)} cells, but the header has {len(header)}. "
                "Put quotes around cells that contain the separator."
            )
    cells = [
        [cell or None for cell in (row + [""] * len(header))[: len(header)]]
        for row in body.values()
    ]
    names = [name or f"column {position + 1}" for position, name in enumerate(header)]
    table = pd.DataFrame(cells, index=list(body), columns=names, dtype="str")
    for name in table.columns[table.columns.duplicated()]:
        if (table[name].nunique(axis=1) > 1).any():
            raise InputError(f"two different columns are named '{name}'. Rename one.")
    return table.loc[:, ~table.columns.duplicated()]
