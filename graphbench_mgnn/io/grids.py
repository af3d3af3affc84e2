"""A text file of numbers, with whatever title, header and row labels it came with."""

from dataclasses import dataclass, field
from statistics import median_low

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.io import headers
from graphbench_mgnn.io.cells import (
    column_key,
    find_separator,
    is_value,
    parse_cells,
    split_cells,
    split_labels,
    split_rows,
)
from graphbench_mgnn.io.edge_lists import parse_edge_list


@dataclass(frozen=True)
class Grid:
    """Numbers, with what their file says about them.

    names, row_names: of the columns and of the rows.
    edges: for an edge list, the (k, 2) names of the ends; `values` then holds the weights.
    kind: `matrix` or `series`, if the format says.
    variable: the array's name in a file that can hold several.
    lists: the label columns, or the lists that lie beside the array, by heading.
    """

    values: Array
    names: list[str] | None = None
    edges: Array | None = None
    row_names: list[str] | None = None
    kind: str | None = None
    variable: str | None = None
    lists: dict[str, list[str]] = field(default_factory=dict)


def parse_grid(text: str, decimal: str | None = None) -> Grid:
    """Parse a text file's numbers and labels. A triangle of unequal rows becomes one row."""
    all_lines = text.splitlines() if "\r" in text else text.split("\n")
    lines = [line for line in all_lines if line.lstrip(' \t,;"`\x1a')]
    while lines and (headers.COMMENT.match(lines[-1]) or headers.is_summary(lines[-1])):
        lines.pop()
    if not lines:
        raise InputError("is empty. Regenerate or exclude it.")
    middle = lines[len(lines) // 2]
    separator = find_separator([middle, lines[-1]])
    last = split_cells(lines[-1], separator)
    if edge_list := parse_edge_list(lines, separator, len(last), decimal):
        return Grid(edge_list[0], edges=edge_list[1])
    if headers.label_columns(last) == len(last):
        raise InputError(f"ends with '{lines[-1][:40]}', which is not a row of numbers.")
    # One bad cell makes no column of labels, and one region called NA unmakes none.
    counts = [headers.label_columns(split_cells(line[:200], separator)) for line in lines[-3:]]
    labels = median_low(counts) if len(lines) > 3 else counts[-1]
    if (triangle := _triangle(lines, separator, len(last), decimal)) is not None:
        return Grid(triangle)

    start = headers.first_data_row(lines, separator, last, labels)
    values, columns = _parse_rows(lines[start:], separator, len(last), labels, decimal)
    # Of several header rows, such as networks or units, the one that tells columns apart.
    above = [split_cells(line.lstrip("# "), separator) for line in lines[max(start - 3, 0) : start]]
    header = max(
        reversed(above), key=lambda cells: headers.distinct_names(cells, len(last)), default=[]
    )
    if not labels and (blank_rows := all_lines.count(separator * (len(last) - 1))):
        values = _with_blank_rows(values, blank_rows)
    # A separator that ends every line makes no column, unless the header names one.
    while not last[-1] and np.isnan(values[:, -1]).all() and not (header and header[-1]):
        if len(values) == values.shape[1] and np.isnan(values[-1, :-1]).all():
            break  # the last region of a square matrix is missing
        values, last, header = values[:, :-1], last[:-1], header[:-1]
    if not values.shape[1] - 1 <= len(header) <= len(last) or not any(header[labels + 1 :]):
        header = []  # a title
    if headers.has_numeric_header(
        values, lines[start].lstrip('"')[:1] == separator, labels > 0, bool(header)
    ):
        header = header or split_cells(lines[start], separator)[: len(last)]
        values, columns = values[1:], [column[1:] for column in columns]

    if header:
        header = [""] * (len(last) - len(header)) + [name.lstrip("#") for name in header]
    while values.shape[1] > 1 and headers.is_index(values, header[len(columns) :], bool(columns)):
        columns.append([f"{number:.15g}" for number in values[:, 0].tolist()])
        values = values[:, 1:]
    return _labelled(values, header, columns)


def _triangle(lines: list[str], separator: str, width: int, decimal: str | None) -> Array | None:
    if len(lines) < 3 or width not in (1, len(lines)):
        return None
    if {len(split_cells(lines[0], separator)), width} != {1, len(lines)}:
        return None
    rows = split_rows(lines, separator)
    if (np.abs(np.diff(rows.offsets.to_numpy(), 2)) != 1).any():
        return None
    return parse_cells(rows.flatten(), decimal)[None]


def _parse_rows(
    lines: list[str], separator: str, width: int, labels: int, decimal: str | None
) -> tuple[Array, list[list[str]]]:
    """The numbers, and the columns of labels before them."""
    columns, lines = split_labels(lines, separator, labels)
    rows = split_rows(lines, separator)
    widths = np.diff(rows.offsets.to_numpy()) + labels
    if (widths != width).any():
        usual = np.bincount(widths).argmax()
        odd = int(np.argmax(widths != usual))
        raise InputError(
            f"row {odd + 1} of its numbers has {widths[odd]} cells, but others have {usual}. "
            "Regenerate or exclude it."
        )
    return parse_cells(rows.flatten(), decimal, width - labels).reshape(len(lines), -1), columns


def _labelled(values: Array, header: list[str], columns: list[list[str]]) -> Grid:
    """Attach the labels. Rows named like the columns make a matrix, in the columns' order."""
    names = header[len(columns) :] or None
    headings = header[: len(columns)] or [""] * len(columns)
    lists = {heading or f"column {n + 1}": columns[n] for n, heading in enumerate(headings)}
    named = [column for column in columns if not all(map(is_value, column[-2:]))]
    row_names = (named or columns)[-1] if columns else None
    if not (names and row_names) or (
        len(names) != len(row_names) and {*names}.isdisjoint(row_names)
    ):
        return Grid(values, names, row_names=row_names, lists=lists)
    across, down = (list(map(column_key, one)) for one in (names, row_names))
    if not named and len(across) == len(down) and sorted(across) == sorted(down):
        return Grid(values[[down.index(key) for key in across]], names, row_names=names)
    if not named or 2 * len({*across} & {*down}) <= len({*across}):
        return Grid(values, names, row_names=row_names, lists=lists)
    if headers.SUMMARY.fullmatch(across[-1]):
        values, names, across = values[:, :-1], names[:-1], across[:-1]
    if absent := [name for name, key in zip(names, across, strict=True) if key not in down]:
        raise InputError(f"has a column for '{absent[0]}' but no row. Regenerate or exclude it.")
    if extra := [name for name, key in zip(row_names, down, strict=True) if key not in across]:
        raise InputError(f"has a row for '{extra[0]}' but no column. Regenerate or exclude it.")
    if across != down:
        if len({*across}) < len(down):
            raise InputError("repeats a region's name, and orders rows and columns differently.")
        values = values[[down.index(key) for key in across]]
    return Grid(values, names, row_names=names, kind="matrix")


def _with_blank_rows(values: Array, blank_rows: int) -> Array:
    """Restore a matrix's empty rows, which are missing regions if their columns are empty too."""
    empty = np.isnan(values).all(axis=0)
    if not 0 < empty.sum() <= blank_rows or len(values) != (~empty).sum():
        return values
    square = np.full((empty.size, empty.size), np.nan)
    square[~empty] = values
    return square
