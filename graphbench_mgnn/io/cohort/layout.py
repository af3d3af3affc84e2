"""What an array is: a matrix, a time series, or a matrix's triangle. Each needs evidence."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import product
from statistics import median

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.regions import Regions, are_positions, codes_of
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.io.array_files import FEWEST_REGIONS
from graphbench_mgnn.io.grids import Grid

SHORTEST_EVIDENT_SERIES = 10  # time points, for an array to pass as a series unasked
MOST_EXTRA = 3  # rows or columns on each side of a matrix
LIKELY, CLEAR = 1, 2
TIME_LABEL = re.compile(
    r"(t|tp|tr|time|timepoint|vol|volume|frame|scan|sample)[\W_]*[\d.]+s?|\d+\[.*\]", re.I
)
PLACEHOLDER = re.compile(r"(v|x|c|var|col|column|row|unnamed|data)?[\W_]*[\d.,]*", re.IGNORECASE)
EITHER_WAY = "Say which with --kind series (time runs down) or --kind regions-by-time."


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0).astype(float, copy=False)


def looks_like_matrix(values: Array) -> bool:
    """Whether an array is square, and symmetric, triangular, sparse or of constant diagonal."""
    if values.shape[0] != values.shape[1]:
        return False
    finite = _finite(values)
    if len(finite) < 2 or _is_plain_matrix(finite):
        return True
    above = np.triu_indices(len(finite), 1)
    upper, lower = finite[above], finite.T[above]
    used = finite[finite.any(axis=1)][:, finite.any(axis=0)]
    if (used == 0).mean() > 0.3:
        return True
    spread = upper.std() * lower.std()
    return len(finite) > 4 and np.mean(upper * lower) - upper.mean() * lower.mean() > 0.8 * spread


def require_no_matrix_inside(values: Array) -> None:
    """Refuse a matrix with rows or columns too many or too few, lest it be correlated."""
    rows, columns = values.shape
    finite = _finite(values)
    if rows == columns and _is_plain_matrix(finite):
        return
    last = max(rows - columns, 0), max(columns - rows, 0)
    for down, across in [*product(range(MOST_EXTRA + 1), repeat=2), last]:
        side = min(rows - down, columns - across)
        size = max(side - MOST_EXTRA, FEWEST_REGIONS)
        block = finite[down : down + size, across : across + size]
        # Censored frames and missing regions make blocks of zeros.
        if (
            size <= side
            and _is_plain_matrix(block)
            and min(block.any(0).mean(), block.any(1).mean()) > 0.5
        ):
            raise InputError(
                f"is {rows} by {columns}, but holds a matrix with other rows or columns around it, "
                "or with some missing. Save the matrix alone. If it is a time series, pass --kind "
                "series."
            )


def _is_plain_matrix(block: Array) -> bool:
    """Level along its diagonal, a triangle, or mirrored. The first values rule out most series."""
    diagonal, above, below = (block.diagonal(offset)[:8].tolist() for offset in (0, 1, -1))
    starts_mirrored = math.isclose(above[0], below[0], abs_tol=1e-5, rel_tol=1e-3)
    return bool(
        (max(diagonal) - min(diagonal) < 1e-6 and np.ptp(block.diagonal()) < 1e-6)
        or (not any(above) and not np.triu(block, 1).any())
        or (not any(below) and not np.tril(block, -1).any())
        or (starts_mirrored and np.allclose(block, block.T, 1e-3, 1e-5))
    )


def axis_kind(names: Sequence[str] | None) -> str | None:
    """Whether an axis's labels are those of `time` or of `regions`, if they tell."""
    if not names or 2 * len({*names}) <= len(names):
        return None
    if sum(bool(TIME_LABEL.fullmatch(name)) for name in names) > len(names) / 2:
        return "time"
    if sum(bool(PLACEHOLDER.fullmatch(name)) for name in names) > len(names) / 2:
        return None
    return None if all(re.match(r"\d+[-:/]\d", name) for name in names) else "regions"


def orientation(grids: Sequence[Grid], regions: Regions | None) -> str:
    """`series` or `regions-by-time`, for a sample of a cohort's arrays that are not square."""
    grid = grids[0]
    rows, columns = grid.values.shape
    for one in grids:
        require_no_matrix_inside(one.values)
    across, down = axis_kind(grid.names), axis_kind(grid.row_names)
    if [name.casefold()[-1:] for name in grid.names or ()] == ["x", "y", "z"]:
        raise InputError("holds coordinates, not a scan. Pick other files with --pattern.")
    if across == down == "regions":
        raise InputError(
            f"is {rows} by {columns}, and names both its rows and its columns. Save a matrix "
            "square. If it is a time series, pass --kind series or --kind regions-by-time."
        )
    if across == "regions" or (down == "time" and across is None):
        return "series"
    if down == "regions" or (across == "time" and down is None):
        return "regions-by-time"
    has_ends = columns == 4 and (_finite(grid.values) % 1 == 0).all(axis=0).sum() > 1
    if min(rows, columns) < 4 or has_ends or max(rows, columns) < SHORTEST_EVIDENT_SERIES:
        raise InputError(
            f"is {rows} by {columns}: too small to be sure that it is a time series. If it is an "
            "edge list, head its columns source, target and weight. If it is a series, pass --kind "
            "series."
        )

    if median(_time_evidence(one.values) for one in grids) == CLEAR:
        return "series"
    smooth_across = median(_time_evidence(one.values.T) for one in grids) > 0
    # Scans differ in length, but not in their regions.
    lengths = [Counter(one.values.shape[axis] for one in grids) for axis in (0, 1)]
    varies = [len(grids) - max(counts.values()) > 1 for counts in lengths]
    listed = 0 if regions is None or regions.table is None else len(regions.table)
    codes = codes_of(grid.names or ())
    if listed == columns or (varies[0] and not varies[1]) or (codes and _are_atlas_codes(codes)):
        return "series"
    if listed == rows:
        return "regions-by-time"
    # Every tool writes time downwards, so an array that is taller than wide needs no more.
    is_tall = 2 * sum(one.values.shape[0] > columns for one in grids) >= len(grids)
    if is_tall and not varies[1] and not (smooth_across and columns >= 3 * SHORTEST_EVIDENT_SERIES):
        return "series"
    seems = "time seems to run across" if smooth_across else "nothing shows which way time runs"
    raise InputError(f"has {rows} rows and {columns} columns, and {seems}. {EITHER_WAY}")


def _are_atlas_codes(codes: list[int]) -> bool:
    return not are_positions(codes) and len({*np.diff(codes)}) > 1


def _time_evidence(values: Array) -> int:
    """How sure it is that time runs down: 0, `LIKELY` or `CLEAR`.

    BOLD signals are smooth in time. Neighbouring regions are alike too, but only some of them.
    """
    values = _finite(values)
    values = values[values.any(axis=1)][:, values.any(axis=0)]
    if min(values.shape) < FEWEST_REGIONS:
        return 0
    centred = values - values.mean(0) - values.mean(1, keepdims=True) + values.mean()
    spread = centred.std() or math.inf
    down = (centred[1:] * centred[:-1]).mean() / spread**2
    across = (centred[:, 1:] * centred[:, :-1]).mean() / spread**2
    if down - max(across, 0) < 0.1:
        return 0
    unit = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-30)
    neighbours = (unit[1:] * unit[:-1]).sum(axis=1)
    is_steady = (neighbours < np.median(neighbours) / 4).mean() < 0.02
    # Preprocessing centres each region's signal; without it, each has a level of its own.
    levels, moments = (values.mean(axis).std() / spread for axis in (0, 1))
    if is_steady or levels < moments / 5 < 0.5 or levels > 3 * max(moments, 1):
        return CLEAR
    return LIKELY if across > 0.1 else 0
