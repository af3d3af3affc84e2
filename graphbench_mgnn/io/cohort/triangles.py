"""A matrix that was saved as one row of numbers: whole, or as a triangle."""

import math
import re
from collections.abc import Sequence

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.io.cohort.layout import looks_like_matrix

# Each is read row by row. MATLAB, which goes by columns, turns upper into lower.
TRIANGLES = ("upper", "lower", "upper-diagonal", "lower-diagonal")
WHOLE = "whole"


def _side(length: int, order: str) -> int | None:
    """How many regions a row of this length stands for, if any number does."""
    if order == WHOLE:
        side = math.isqrt(length)
        return side if side * side == length and side > 2 else None
    side = math.isqrt(2 * length)
    if side * (side + 1) != 2 * length or side < 2:
        return None
    return side if order.endswith("diagonal") else side + 1


def is_matrix_length(length: int) -> bool:
    return any(_side(length, order) for order in (WHOLE, "upper"))


def unfold(row: Array, order: str) -> Array:
    side = _side(len(row), order)
    if side is None:
        raise InputError(f"has {len(row):,} values in a row, which fill no {order} matrix.")
    if order == WHOLE:
        return row.reshape(side, side)
    offset = 0 if order.endswith("diagonal") else 1
    is_upper = order.startswith("upper")
    rows, columns = np.triu_indices(side, offset) if is_upper else np.tril_indices(side, -offset)
    matrix = np.zeros((side, side), np.result_type(row.dtype, np.float32))
    matrix[rows, columns] = matrix[columns, rows] = row
    return matrix


def evident_order(rows: Sequence[Array], names: Sequence[str] | None = None) -> str | None:
    """The one order in which a sample of a cohort's rows make matrices."""
    length = len(rows[0])
    rows = [row for row in rows if len(row) == length]
    if _side(length, WHOLE) and all(_is_whole(unfold(row, WHOLE)) for row in rows):
        return WHOLE
    if not _side(length, "upper"):
        return None
    if names and (named := [one for one in TRIANGLES if regions_in(names, one)]):
        return named[0]
    # A diagonal is level, and correlations in their right places have no negative eigenvalue.
    for orders, fits in [(TRIANGLES[2:], _has_level_diagonal), (TRIANGLES[:2], _are_correlations)]:
        fitting = [order for order in orders if all(fits(unfold(row, order)) for row in rows)]
        if fitting:
            return fitting[0] if len(fitting) == 1 else None
    return None


def require_order(rows: Sequence[Array], names: Sequence[str] | None) -> str:
    if order := evident_order(rows, names):
        return order
    length = len(rows[0])
    if not (side := _side(length, "upper")):
        raise InputError(
            f"holds {length:,} values in a row, which are neither a matrix nor its triangle. "
            "Pick other files with --pattern, or remove what is no connection."
        )
    raise InputError(
        f"has {length:,} values for a scan: a triangle of {side} regions, or of {side - 1} with "
        "the diagonal. Say which with --triangle upper (NumPy's triu_indices, squareform), lower "
        "(nilearn, MATLAB's triu), upper-diagonal or lower-diagonal."
    )


def regions_in(names: Sequence[str], order: str) -> list[str] | None:
    """The regions, if `names` are their pairs in this order, as in `a-b`, `a-c`, `b-c`."""
    side = _side(len(names), order)
    if side is None or order == WHOLE:
        return None
    places = unfold(np.arange(len(names), dtype=float), order).astype(int)
    for mark in dict.fromkeys(re.findall(r"\W+|_+(?:to_+)?", names[0])):
        ends = [name.split(mark) for name in names]
        if all(len(pair) == 2 for pair in ends):
            shared = [
                set.intersection(*({*ends[places[n, m]]} for m in range(side) if m != n))
                for n in range(side)
            ]
            if all(len(one) == 1 for one in shared) and len(set().union(*shared)) == side:
                return [one.pop() for one in shared]
    return None


def _is_whole(matrix: Array) -> bool:
    # A sparse triangle may have a square's length, so being sparse is not enough.
    filled = np.nan_to_num(matrix) != 0
    is_mirrored = (filled == filled.T).mean() > 0.98 or not np.tril(filled, -1).any()
    return bool(is_mirrored) and looks_like_matrix(matrix)


def _has_level_diagonal(matrix: Array) -> bool:
    finite = np.nan_to_num(matrix, posinf=0)
    # In a sparse matrix, a few zeros may line up by chance.
    chance = (np.abs(finite - finite[0, 0]) < 1e-5).mean() ** len(finite)
    return bool(np.ptp(finite.diagonal()) < 1e-5 and chance < 0.01)


def _are_correlations(matrix: Array) -> bool:
    finite = np.nan_to_num(matrix.astype(float), posinf=0, neginf=0)
    tolerance = 2e-3 * math.sqrt(len(finite))  # for values rounded to three decimals
    return any(
        np.linalg.eigvalsh(one + np.eye(len(one)))[0] > -tolerance
        for one in (finite, np.tanh(finite))  # they may be Fisher's z
    )
