"""A text file of numbers, with whatever title, header and row labels it came with."""

import re
from dataclasses import dataclass

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.io.cells import find_separator, is_value, parse_rows, split_cells
from graphbench_mgnn.io.edge_lists import parse_edge_list
from graphbench_mgnn.io.tables import column_key

INDEX_HEADINGS = ("time", "t", "tr", "frame", "volume", "timepoint", "index")
MOST_LABEL_COLUMNS = 3
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # not a spreadsheet's error value


@dataclass(frozen=True)
class Grid:
    """Numbers, with the names of their columns if known.

    For an edge list, `values` holds the weights and `edges` the (k, 2) names of their ends.
    """

    values: Array
    names: list[str] | None = None
    edges: Array | None = None


def parse_grid(text: str) -> Grid:
    all_lines = text.splitlines() if "\r" in text else text.split("\n")
    lines = [line for line in all_lines if line.strip(' \t,;"`\x1a')]
    while lines and COMMENT.match(lines[-1]):
        lines.pop()
    if not lines:
        raise InputError("is empty. Regenerate or exclude it.")
    separator = find_separator(lines[-1], lines[len(lines) // 2])
    last = split_cells(lines[-1], separator)
    if edge_list := parse_edge_list(lines, separator, len(last)):
        return Grid(edge_list[0], edges=edge_list[1])
    labels = _label_columns(last)
    if labels == len(last):
        raise InputError(f"ends with '{lines[-1][:40]}', which is not a row of numbers.")
    start = _first_data_row(lines, separator, last, labels)
    values = parse_rows(lines[start:], separator, len(last), labels)
    header = split_cells(lines[start - 1].lstrip("# "), separator) if start else []
    if not labels and (blank_rows := all_lines.count(separator * (len(last) - 1))):
        values = _with_blank_rows(values, blank_rows)
    # A separator that ends every line makes no column, unless the header names one.
    while not last[-1] and np.isnan(values[:, -1]).all() and not (header and header[-1]):
        if len(values) == values.shape[1] and np.isnan(values[-1, :-1]).all():
            break  # the last region of a square matrix is missing
        values, last, header = values[:, :-1], last[:-1], header[:-1]
    if not values.shape[1] - 1 <= len(header) <= len(last) or not any(header[labels + 1 :]):
        header = []  # a title
    if not header and _is_numeric_header(values, has_labels=labels > 0):
        header, values = split_cells(lines[start], separator)[: len(last)], values[1:]
        start += 1
    if not labels and _is_index(values, header):
        values = values[:, 1:]
    names = [name.lstrip("#") for name in header[-values.shape[1] :]]
    if labels == 1:
        row_names = [split_cells(line, separator)[0] for line in lines[start:]]
        values = _in_column_order(values, names, row_names)
        names = names or row_names * (len(values) == values.shape[1])
    if names[:1] in (["0"], ["1"]) and names == [str(int(names[0]) + n) for n in range(len(names))]:
        names = []  # mere positions
    return Grid(values, names if len(names) == values.shape[1] else None)


def _in_column_order(values: Array, names: list[str], row_names: list[str]) -> Array:
    """Rows named like the columns make a matrix. Other rows, such as totals, are no part of it."""
    columns, rows = [column_key(name) for name in names], [column_key(name) for name in row_names]
    if columns == rows or 2 * len({*columns} & {*rows}) <= len({*columns}):
        return values
    if absent := [name for name, key in zip(names, columns, strict=True) if key not in rows]:
        raise InputError(f"has a column for '{absent[0]}' but no row. Regenerate or exclude it.")
    if len({*columns}) < len(columns):
        return np.asarray(values[np.isin(rows, columns)])
    return values[[rows.index(key) for key in columns]]


def _with_blank_rows(values: Array, blank_rows: int) -> Array:
    """In a matrix, a row of empty cells is a missing region if its column is empty too."""
    empty = np.isnan(values).all(axis=0)
    if not 0 < empty.sum() <= blank_rows or len(values) != (~empty).sum():
        return values
    square = np.full((empty.size, empty.size), np.nan)
    square[~empty] = values
    return square


def _label_columns(cells: list[str]) -> int:
    words = [n for n, cell in enumerate(cells[:MOST_LABEL_COLUMNS]) if not is_value(cell)]
    return words[-1] + 1 if words else 0


def _first_data_row(lines: list[str], separator: str, last: list[str], labels: int) -> int:
    """A label without values is a title above the header, and a missing region below it."""
    start, below_header = None, False
    for number, line in enumerate(lines):
        cells = split_cells(line, separator)
        has_values = any(cells[max(labels, 1) :]) or len(last) == 1
        if COMMENT.match(line) or not _is_data(cells, last, labels):
            start, below_header = None, has_values
        elif has_values:
            return number if start is None else start
        elif below_header and start is None:
            start = number
    return 0


def _is_data(cells: list[str], last: list[str], labels: int) -> bool:
    """A row with one bad cell or too few is still data, so that it gets reported."""
    values = cells[labels:][:12]
    if 2 * len(cells) <= len(last) or 2 * sum(map(is_value, values)) <= len(values):
        return False
    # Region numbers, after a named corner or none, are a header.
    numbers = cells if is_value(cells[0]) else cells[1:]
    if len(numbers) == len(last) - 1 and all(map(str.isdigit, numbers)):
        return not _counts_up(np.array(numbers, dtype=float)) or (labels > 0 and numbers != cells)
    return True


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
        return columns == rows + 1 and bool(np.isnan(first).all())
    if columns == rows:
        return rows > 4 and _numbers_from_start(first) and not np.array_equal(first, values[0])
    return _counts_up(first) if columns == rows + 1 else _numbers_from_start(first)
