"""One file's numbers to one connectivity matrix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.connectivity import amplitudes, connectivity, fisher_z, repair
from graphbench_mgnn.data.participants import role_of
from graphbench_mgnn.data.regions import MOST_REGIONS, Match, Regions
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.io.cells import column_key
from graphbench_mgnn.io.cohort import layout, triangles
from graphbench_mgnn.io.cohort.options import CohortOptions
from graphbench_mgnn.io.grids import Grid

NUISANCE = re.compile(
    r"time(s|sec|point|stamp)?|seconds?|unnamed\d+|background|glob(al)?sig(nal)?|global|csf|wm|csfwm"
    r"|whitematter|(std)?dvars|fd|framewisedisplacement|rmsd|(trans|rot)[xyz](derivative1)?(power2)?"
    r"|[atcw]compcor\d+|cosine\d+|(motion|nonsteadystate)outlier\d+|censor(ed)?|tmask"
)
COUNTERS = ("tr", "frame", "volume", "index", "run")
BACKGROUND = ("background", "unassigned", "unknown")


@dataclass
class Scan:
    """A file's connectome, with NaN for missing. `found` counts its regions before selection."""

    matrix: Array
    names: list[str] | None
    kind: str
    found: int
    defects: set[str]
    match: Match | None
    variable: str | None
    diagonal: float  # its mean before it was cleared
    amplitudes: Array  # NaN for a file that holds a matrix
    series: Array | None = None


def squeezed(grid: Grid) -> Grid:
    """Drop the axes of length 1, such as nilearn leaves on a single matrix."""
    values = grid.values.squeeze()
    if grid.edges is None and (values.ndim not in (1, 2) or not values.size):
        raise InputError(
            f"holds an array of shape {grid.values.shape}, which is neither a matrix nor time by "
            "regions. Pick other files with --pattern, or exclude it."
        )
    if values.ndim == 1 and grid.names and len(grid.names) != len(values):
        return replace(grid, values=values, names=grid.row_names)
    return grid if values.shape == grid.values.shape else replace(grid, values=values)


class ScanMaker:
    """Turns a cohort's arrays into scans. What one array leaves open, the `sample` settles."""

    def __init__(
        self, sample: Sequence[Grid], options: CohortOptions, regions: Regions | None
    ) -> None:
        self.options, self.regions = options, regions
        arrays = [grid for grid in sample if grid.edges is None]
        rows = [grid for grid in arrays if grid.values.ndim == 1]
        oblong = [g for g in arrays if len({*g.values.shape}) == 2 and g.kind is None]
        self.order, self.orientation = options.triangle, None
        if self.order and sample and not rows:
            raise InputError("is no row of edges. Drop --triangle.")
        if self.order is None and 2 * len(rows) > len(sample):
            self.order = triangles.require_order([grid.values for grid in rows], rows[0].names)
        self.pairs = (
            triangles.regions_in(rows[0].names, self.order)
            if rows and rows[0].names and self.order
            else None
        )
        if options.kind == "auto" and oblong and 2 * len(oblong) >= len(sample):
            self.orientation = layout.orientation(oblong, regions)

    def kind_of(self, grid: Grid) -> str:
        values, given = grid.values, self.options.kind
        if given == "matrix" and values.shape[0] != values.shape[1]:
            raise InputError(f"is {values.shape[0]} by {values.shape[1]}, but a matrix is square.")
        if given != "auto":
            is_matrix = grid.kind == "matrix" or layout.looks_like_matrix(values)
            if is_matrix and given != "matrix" and np.nan_to_num(values).any():
                raise InputError(f"is a matrix, not a time series. Drop --kind {given}.")
            return given
        if grid.kind or np.array_equal(values, values.T):
            return grid.kind or "matrix"
        if abs(values.shape[0] - values.shape[1]) <= layout.MOST_EXTRA or not self.orientation:
            layout.require_no_matrix_inside(values)
        if layout.looks_like_matrix(values):
            return "matrix"
        if values.shape[0] == values.shape[1] and not self.orientation:
            raise InputError(
                "is square but not symmetric, so it could be a matrix or a time series. "
                "Say which with --kind matrix, --kind series or --kind regions-by-time."
            )
        return self.orientation or "series"

    def scan(self, grid: Grid) -> Scan:
        if grid.values.ndim == 1:
            order = self.order or triangles.require_order([grid.values], None)
            matrix = triangles.unfold(grid.values, order)
            grid = replace(grid, values=matrix, names=self.pairs, kind="matrix")
        kind, values, names = self.kind_of(grid), grid.values, grid.names
        if kind == "regions-by-time":
            values, names = values.T, grid.row_names
        elif kind == "matrix" and not names and layout.axis_kind(grid.row_names) == "regions":
            names = grid.row_names
        defects, found = set(), values.shape[1]
        columns = np.arange(found)
        # Ranges count a file's columns as they are; a table lists only its regions.
        if not (self.regions and self.regions.table is None):
            if kind != "matrix":
                columns = _region_columns(values, names)
            elif names and column_key(names[0]) in BACKGROUND:
                columns = columns[1:]
            if len(columns) < found:
                defects.add("columns that are no regions, such as time, which were not used")
                names, found = names and [names[n] for n in columns], len(columns)
        if found > MOST_REGIONS:
            raise InputError(f"has {found:,} regions; the limit is {MOST_REGIONS:,}. Use an atlas.")
        match = self.regions.match(names, found) if self.regions else None
        if match:
            columns, names = columns[match.columns], names and [names[n] for n in match.columns]
            match = replace(match, columns=columns)  # as the file counts them
            if match.by != "position" and self.regions:
                names, found = self.regions.names(match), len(columns)
        if not np.array_equal(columns, np.arange(values.shape[1])):
            values = values[np.ix_(columns, columns)] if kind == "matrix" else values[:, columns]
        diagonal = float(np.abs(values.diagonal()).mean())
        matrix = self._matrix(values, kind, defects)
        series = values.astype(np.float32) if self.options.series and kind != "matrix" else None
        sizes = np.full(len(matrix), np.nan) if kind == "matrix" else amplitudes(values)
        return Scan(
            matrix, names, kind, found, defects, match, grid.variable, diagonal, sizes, series
        )

    def _matrix(self, values: Array, kind: str, defects: set[str]) -> Array:
        if kind != "matrix":
            if not np.isfinite(values).all():
                defects.add("gaps in the time series; those time points or regions were not used")
            values = connectivity(np.asarray(values, dtype=float), self.options.connectivity)
            np.fill_diagonal(values, 0)
        elif self.options.connectivity != "pearson":
            raise InputError("is a matrix already, not a time series. Drop --connectivity.")
        matrix, repaired = repair(values)
        defects |= repaired
        return fisher_z(matrix) if self.options.fisher_z else matrix


def _region_columns(series: Array, names: list[str] | None) -> Array:
    """The columns that are regions: not named as something else, nor counting up as time does."""
    nuisance, described = _named_otherwise(tuple(names or [""] * series.shape[1]))
    kept = ~nuisance
    # Sub may be the subiculum, so a column named like the table's must also look like one.
    for column in described:
        kept[column] &= bool(np.ptp(series[:, column]) and (series[:, column] % 1).any())
    if not names and series[0, 0] >= 1 and (series[:, 0] == np.floor(series[0, 0])).all():
        kept[0] = False  # the subject's number
    # Censored frames leave gaps in a count, so most steps need to be equal, not all.
    steps = np.diff(series[:24].astype(float), axis=0)
    is_even = np.abs(np.diff(steps, axis=0)) <= 0.02 * steps[1:]
    kept &= ~((steps > 0).all(axis=0) & (2 * is_even.sum(axis=0) > len(is_even)))
    return np.flatnonzero(kept)


@lru_cache(maxsize=8)
def _named_otherwise(names: tuple[str, ...]) -> tuple[Array, list[int]]:
    keys = list(map(column_key, names))
    described = [n for n, key in enumerate(keys) if key in COUNTERS or (key and role_of(key))]
    return np.array([bool(NUISANCE.fullmatch(key)) for key in keys]), described
