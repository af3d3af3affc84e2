"""Lines of text to cells, and cells to numbers."""

import csv
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.io.tables import MISSING_NUMBERS, MISSING_WORDS

NUMBER = re.compile(r"[-+−]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|inf|infinity)", re.IGNORECASE)


def find_separator(*lines: str) -> str:
    unquoted = [re.sub(r'"[^"]*"', "0", line).strip(" ") for line in lines]
    for separator in "\t;|":
        if all(separator in line for line in unquoted):
            return separator
    spaced = re.search(r"\d +[-+−]?\d[^ ]* +[-+−]?\d", unquoted[0])
    return "," if "," in unquoted[0] and not spaced else " "


def split_cells(line: str, separator: str) -> list[str]:
    line = line.strip(" ")
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    return list(map(str.strip, cells))


def is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) or cell.casefold() in MISSING_WORDS


def parse_rows(lines: list[str], separator: str, width: int, labels: int) -> Array:
    # Arrow splits and converts all cells in one call each, faster than numpy.loadtxt.
    if any('"' in line for line in lines):
        rows = pa.array([split_cells(line, separator) for line in lines])
    elif separator == " ":
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(pa.array(lines, pa.string())))
    else:
        rows = pc.split_pattern(pa.array(lines, pa.string()), separator)
    widths = np.diff(rows.offsets.to_numpy())
    if (widths != width).any():
        usual = np.bincount(widths).argmax()
        odd = int(np.argmax(widths != usual))
        raise InputError(
            f"row {odd + 1} of its numbers has {widths[odd]} cells, but others have {usual}. "
            "Regenerate or exclude it."
        )
    cells = (pc.list_slice(rows, labels) if labels else rows).flatten()
    try:
        numbers = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = parse_numbers(cells)
    values = numbers.to_numpy(zero_copy_only=False).reshape(len(lines), -1)
    if values.min() > max(MISSING_NUMBERS):
        return np.asarray(values)
    return np.where(np.isin(values, MISSING_NUMBERS), np.nan, values)


def parse_numbers(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    grouped = pc.match_substring_regex(cells, r"^[1-9]\d{0,2},\d{3}$")
    commas = pc.match_substring(cells, ",")
    if pc.any(commas).as_py() and grouped.equals(commas):
        raise InputError(
            f"the comma in '{cells.filter(grouped)[0]}' could mark decimals or thousands. "
            "Save the numbers with a decimal point and no thousands separator."
        )
    cells = pc.replace_substring(pc.replace_substring(cells, ",", "."), "−", "-")
    cells = pc.if_else(pc.is_in(cells, pa.array(MISSING_WORDS)), "nan", cells)
    try:
        return cells.cast(pa.float64())
    except pa.ArrowInvalid:
        word = next((cell for cell in cells.to_pylist() if not is_value(cell)), "a cell")
        raise InputError(f"'{word[:40]}' is not a number. Correct or exclude the file.") from None
