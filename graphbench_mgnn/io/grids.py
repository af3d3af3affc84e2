"""A text file of numbers, with whatever title, header and row labels it came with."""

import csv
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.io.tables import MISSING_NUMBERS, MISSING_WORDS, column_key

EDGE_HEADINGS = ("source", "from", "i", "row", "node1", "nodea", "region1", "regiona", "roi1")
INDEX_HEADINGS = ("time", "t", "tr", "frame", "volume", "timepoint", "index")
MOST_LABEL_COLUMNS = 3
NUMBER = re.compile(r"[-+−]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|inf|infinity)", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    """Numbers, with the names of their columns if known.

    For an edge list, `values` holds the weights and `edges` the (k, 2) names of their ends.
    """

    values: Array
    names: list[str] | None = None
    edges: Array | None = None


def parse_grid(text: str) -> Grid:
    all_lines = text.splitlines()
    lines = [line for line in all_lines if line.strip(' \t,;"\x1a')]
    while lines and lines[-1].startswith("#"):
        lines.pop()
    if not lines:
        raise InputError("is empty. Regenerate or exclude it.")
    separator = _separator(lines[-1], lines[len(lines) // 2])
    last = _cells(lines[-1], separator)
    if len(last) == 3 and (edge_list := _edge_list(lines, separator)):
        return edge_list
    labels = _label_columns(last)
    start = next((n for n, line in enumerate(lines) if _is_data(line, separator, last, labels)), 0)
    values = _numbers(lines[start:], separator, len(last), labels)
    header = _cells(lines[start - 1].lstrip("# "), separator) if start else []
    if len(lines) < len(all_lines) and not labels:
        values = _with_blank_rows(values, all_lines.count(separator * (len(last) - 1)))
    # A separator that ends every line makes no column, unless the header names one.
    while not last[-1] and np.isnan(values[:, -1]).all() and not (header and header[-1]):
        if len(values) == values.shape[1] and np.isnan(values[-1, :-1]).all():
            break  # the last region of a square matrix is missing
        values, last, header = values[:, :-1], last[:-1], header[:-1]
    if not values.shape[1] - 1 <= len(header) <= len(last) or not any(header[labels + 1 :]):
        header = []  # a title
    if not header and _is_numeric_header(values, has_labels=labels > 0):
        header, values = _cells(lines[start], separator)[: len(last)], values[1:]
        start += 1
    if not labels and _is_index(values, header):
        values = values[:, 1:]
    names = [name.lstrip("#") for name in header[-values.shape[1] :]]
    if labels == 1 and len(values) == values.shape[1]:
        row_names = [_cells(line, separator)[0] for line in lines[start:]]
        if len(set(names)) == len(names) and set(names) == set(row_names):
            values = values[[row_names.index(name) for name in names]]
        names = names or row_names
    return Grid(values, names if len(names) == values.shape[1] else None)


def _with_blank_rows(values: Array, blank_rows: int) -> Array:
    """In a matrix, a row of empty cells is a missing region if its column is empty too."""
    empty = np.isnan(values).all(axis=0)
    if not 0 < empty.sum() <= blank_rows or len(values) != (~empty).sum():
        return values
    square = np.full((empty.size, empty.size), np.nan)
    square[~empty] = values
    return square


def _separator(*lines: str) -> str:
    unquoted = [re.sub(r'"[^"]*"', "0", line).strip(" ") for line in lines]
    for separator in "\t;|":
        if all(separator in line for line in unquoted):
            return separator
    spaced = re.search(r"\d +[-+−]?\d[^ ]* +[-+−]?\d", unquoted[0])
    return "," if "," in unquoted[0] and not spaced else " "


def _cells(line: str, separator: str) -> list[str]:
    line = line.strip(" ")
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    return [cell.strip() for cell in cells]


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) or cell.casefold() in MISSING_WORDS


def _label_columns(cells: list[str]) -> int:
    words = [n for n, cell in enumerate(cells[:MOST_LABEL_COLUMNS]) if not _is_value(cell)]
    return words[-1] + 1 if words else 0


def _is_data(line: str, separator: str, last: list[str], labels: int) -> bool:
    """A row with one bad cell or too few is still data, so that it gets reported."""
    if line.startswith("#"):
        return False
    cells = _cells(line, separator)
    values = cells[labels:][:12]
    if 2 * len(cells) <= len(last) or 2 * sum(map(_is_value, values)) <= len(values):
        return False
    if len(cells) == len(last) - 1 and all(map(str.isdigit, cells)):
        return not _counts_up(np.array(cells, dtype=float))  # region numbers without a corner
    if labels:
        return True
    # A title padded with separators, or a named corner above numbered regions, is no data.
    return _is_value(cells[0]) and any(cells)


def _numbers(lines: list[str], separator: str, width: int, labels: int) -> Array:
    # Arrow splits and converts all cells in one call each, faster than numpy.loadtxt.
    if any('"' in line for line in lines):
        rows = pa.array([_cells(line, separator) for line in lines])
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
        numbers = _respelled(cells)
    values = numbers.to_numpy(zero_copy_only=False).reshape(len(lines), -1)
    if values.min() > max(MISSING_NUMBERS):
        return np.asarray(values)
    return np.where(np.isin(values, MISSING_NUMBERS), np.nan, values)


def _respelled(cells: pa.Array) -> pa.Array:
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
        word = next((cell for cell in cells.to_pylist() if not _is_value(cell)), "a cell")
        raise InputError(f"'{word[:40]}' is not a number. Correct or exclude the file.") from None


def _counts_up(values: Array) -> bool:
    return len(values) > 2 and bool((values % 1 == 0).all() and (np.diff(values) > 0).all())


def _numbers_from_start(values: Array) -> bool:
    return _counts_up(values) and values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1


def _is_numeric_header(values: Array, has_labels: bool) -> bool:
    """Region numbers or atlas codes above the data, perhaps after an empty corner."""
    first, body = values[0], values[1:]
    cornered = np.isnan(first[0]) and not has_labels
    codes = first[1:] if cornered else first
    if not (np.isfinite(codes).all() and _counts_up(codes)):
        return False
    if cornered:
        return not np.isnan(values.diagonal()).all()
    if len(body) == len(codes):
        return True
    return (len(codes) > 4 and _numbers_from_start(codes)) or bool(np.nanmax(body % 1, initial=0))


def _is_index(values: Array, header: list[str]) -> bool:
    rows, columns = values.shape
    if header and (len(header) < columns or column_key(header[0]) in ("", *INDEX_HEADINGS)):
        return True
    first = values[:, 0]
    if not np.isfinite(first).all():
        return False
    if columns == rows:
        return rows > 4 and _numbers_from_start(first) and not np.array_equal(first, values[0])
    return _counts_up(first) if columns == rows + 1 else _numbers_from_start(first)


def _edge_list(lines: list[str], separator: str) -> Grid | None:
    """Rows of two regions, by name or whole number, and a weight."""
    rows = [_cells(line, separator) for line in lines if not line.startswith("#")]
    start = next((n for n, row in enumerate(rows) if len(row) == 3 and NUMBER.match(row[2])), 0)
    headed = start > 0 and column_key(rows[start - 1][0]) in EDGE_HEADINGS
    rows = rows[start:]
    if any(len(row) != 3 for row in rows) or (len(rows) == 3 and not headed):
        return None
    ends = np.array([row[:2] for row in rows])
    distinct, positions = np.unique(ends, return_inverse=True)
    names = list(distinct)
    if all(map(_is_value, names)):
        numbers = _respelled(pa.array(names)).to_numpy()
        if not ((numbers >= 0) & (numbers % 1 == 0)).all():
            return None
        ends = numbers.astype(np.int64).astype(str)[positions].reshape(-1, 2)
    elif all(map(_is_value, ends[:, 1])):
        return None  # labelled rows of two values
    return Grid(_respelled(pa.array([row[2] for row in rows])).to_numpy(), edges=ends)
