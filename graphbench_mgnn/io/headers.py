"""Telling a text file's titles, headers, labels and index columns from its numbers."""

import re

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.io.cells import NUMBER, column_key, is_value, split_cells

INDEX_HEADING = re.compile(r"|time|t|tr|frame|volume|timepoint|index|level0|unnamed\d+")
SUMMARY = re.compile(r"(grand)?totals?|sums?|means?|averages?|sd|std")
MOST_LABEL_COLUMNS = 3
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # not a spreadsheet's error value


def is_summary(line: str) -> bool:
    first = re.match(r"\W*([^\W\d]+( total)?)\W*[\t,;| ]", line[:40], re.IGNORECASE)
    return bool(first and SUMMARY.fullmatch(column_key(first[1])))


def distinct_names(cells: list[str], width: int) -> tuple[bool, bool]:
    """Whether a row tells the columns apart, and whether it does so in words."""
    fits = width - MOST_LABEL_COLUMNS < len(cells) <= width
    is_distinct = fits and 4 * len({*cells} - {""}) > 3 * (width - MOST_LABEL_COLUMNS)
    return is_distinct, is_distinct and not cells[-1].isdigit()


def label_columns(cells: list[str]) -> int:
    words = [n for n, cell in enumerate(cells[:MOST_LABEL_COLUMNS]) if not is_value(cell)]
    return words[-1] + 1 if words else 0


def first_data_row(lines: list[str], separator: str, last: list[str], labels: int) -> int:
    """Where the numbers start. A lone label is a title or, below the header, a missing region."""
    start, below_header = None, False
    for number, line in enumerate(lines):
        cells = split_cells(line, separator)
        has_values = any(cells[max(labels, 1) :]) or len(last) == 1
        if COMMENT.match(line) or not _is_data(cells, last, labels):
            start, below_header = None, has_values
        elif has_values:
            # DSI Studio puts a row of the regions' sizes above their names.
            following = "".join(lines[number + 1 : number + 2])
            is_whole = not below_header and all(map(str.isdigit, cells[labels:]))
            names = split_cells(following, separator)[labels:] if is_whole else []
            if len(names) < 3 or any(map(is_value, names)):
                return number if start is None else start
        elif below_header and start is None:
            start = number
    return 0


def _is_data(cells: list[str], last: list[str], labels: int) -> bool:
    """Whether a row holds numbers. One with a bad cell or too few does, so that it is reported."""
    values = cells[labels:][:12]
    if 2 * len(cells) <= len(last) or 2 * sum(map(is_value, values)) <= len(values):
        return False
    if not all(map(is_value, values)) and not any(map(NUMBER.fullmatch, cells[labels:])):
        return False  # a heading over several columns
    # Region numbers, after a named corner or none, are a header.
    numbers = cells if is_value(cells[0]) else cells[1:]
    if len(numbers) == len(last) - 1 and all(map(str.isdigit, numbers)):
        codes, has_corner = np.array(numbers, dtype=float), numbers != cells
        return not (_are_codes(codes) and not labels if has_corner else _counts_up(codes))
    return True


def _are_codes(values: Array) -> bool:
    if len(values) < 3 or not (float(values[0]).is_integer() and float(values[-1]).is_integer()):
        return False
    return bool(((values == values.round()) & (values >= 0)).all()) and len({*values}) == len(
        values
    )


def _counts_up(values: Array) -> bool:
    return _are_codes(values) and bool((np.diff(values) > 0).all())


def _numbers_from_start(values: Array) -> bool:
    return values[0] in (0, 1) and _counts_up(values) and values[-1] - values[0] == len(values) - 1


def _has_fractions(values: Array) -> bool:
    """Whether most cells that aren't zero are fractions, which no header or index has."""
    cells = values[np.isfinite(values) & (values != 0)]
    return bool(2 * np.count_nonzero(cells % 1) > len(cells))


def has_numeric_header(values: Array, has_corner: bool, has_labels: bool, has_header: bool) -> bool:
    """Whether the first row holds region numbers or atlas codes, perhaps after a corner cell."""
    first, body = values[0], values[1:]
    blank = 0 if has_labels else int(np.argmax(~np.isnan(first)))
    codes = first[blank:]
    if not (len(body) and _are_codes(codes)):
        return False
    if _has_fractions(body[:8, blank + 1 :]):
        return True
    if blank and np.isnan(values.diagonal()).all():
        return False
    # Counts are whole numbers too, but don't count up, and have no empty corner.
    is_framed = np.array_equal(first, values[:, 0], equal_nan=True)
    if not _counts_up(codes):
        return is_framed and has_corner and blank == 1
    if blank or len(body) == len(codes):
        return True
    return (
        not has_header
        and len(codes) > 4
        and (_numbers_from_start(codes) or (is_framed and len(codes) > 6))
    )


def is_index(values: Array, header: list[str], has_labels: bool) -> bool:
    rows, columns = values.shape
    first = values[:, 0]
    if header and INDEX_HEADING.fullmatch(column_key(header[0])):
        return rows != columns or (not has_labels and bool((np.diff(first) > 0).all()))
    if np.isnan(first[0]):
        return columns == rows + 1 and bool(np.isnan(first).all())
    if not _are_codes(first):
        return False
    if _has_fractions(values[:, 1:9]):
        return True
    if columns == rows:
        return rows > 4 and _numbers_from_start(first) and not np.array_equal(first, values[0])
    return _counts_up(first) if columns == rows + 1 else _numbers_from_start(first)
