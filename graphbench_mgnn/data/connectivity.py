"""Time series to connectivity, and the repairs every matrix goes through."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError

CONNECTIVITY_KINDS = ("pearson", "partial")
FEWEST_TIME_POINTS = 3
LEAST_UNEVENNESS = 0.05  # of the logarithms of amplitudes. A brain's regions differ by about 0.3


def connectivity(series: Array, kind: str = "pearson") -> Array:
    """Correlate the columns of a (time, regions) array. Constant or empty regions get NaN.

    Time points with a missing value (censored frames) are dropped. Partial correlation uses
    Ledoit-Wolf shrinkage, since scans often have fewer independent time points than regions.
    """
    measured = np.isfinite(series)
    regions = np.ones(series.shape[1], bool)
    if not measured.all():
        regions = 2 * measured.sum(axis=0) > measured.any(axis=1).sum()
        series = series[measured[:, regions].all(axis=1)]
    if len(series) < FEWEST_TIME_POINTS:
        raise InputError(f"only {len(series)} usable time points. Exclude this scan.")
    if (series[0] == series[-1]).any():
        regions &= (series != series[0]).any(axis=0)
    series = series if regions.all() else series[:, regions]
    values = series - series.mean(axis=0)
    values /= np.sqrt(np.einsum("tr,tr->r", values, values))
    matrix = _partial(values) if kind == "partial" and regions.any() else values.T @ values
    if regions.all():
        return np.asarray(matrix)
    whole = np.full((len(regions), len(regions)), np.nan)
    whole[np.ix_(regions, regions)] = matrix
    return whole


def amplitudes(series: Array) -> Array:
    """The logarithm of each region's standard deviation over the median region's.

    Constant regions get NaN. So do all, if the series were scaled to one variance.
    """
    series = series.astype(np.result_type(series, np.float32), copy=False)  # integers would wrap
    if np.isfinite(series).all():
        spreads = (series - series[0]).std(axis=0)  # so that a constant gives exactly zero
    else:
        measured = np.ma.masked_invalid(series)
        spreads = (measured - measured.min(axis=0)).std(axis=0).filled(0)
    varies = spreads > 0
    logarithms = np.log(spreads[varies])
    found = np.full(series.shape[1], np.nan, np.float32)
    if varies.any() and logarithms.std() >= LEAST_UNEVENNESS:
        found[varies] = logarithms - np.median(logarithms)
    return found


def _partial(standardized: Array) -> Array:
    from sklearn.covariance import LedoitWolf

    precision = LedoitWolf().fit(standardized).precision_
    scale = np.sqrt(precision.diagonal())
    partial = -precision / np.outer(scale, scale)
    np.fill_diagonal(partial, 1)
    return np.asarray(partial)


def fisher_z(correlations: Array) -> Array:
    if (np.abs(correlations) > 1 + 1e-5).any():
        raise InputError("has weights beyond ±1, so they aren't correlations. Drop --fisher-z.")
    return np.asarray(np.arctanh(np.clip(correlations, -1 + 1e-7, 1 - 1e-7)))


def repair(matrix: Array) -> tuple[Array, set[str]]:
    """A symmetric float32 copy with a zero diagonal and NaN for missing, and what was wrong."""
    matrix = matrix.astype(np.float32)
    defects = set()
    diagonal = matrix.diagonal()
    if not np.isfinite(diagonal).all():
        defects.add("NaN or infinity on the diagonal, which was set to zero")
    elif diagonal.any() and (np.abs(diagonal - 1) > 1e-5).any():
        defects.add("self-connections, which were removed")
    np.fill_diagonal(matrix, 0)
    complete = np.isfinite(matrix).all()
    if not complete:
        matrix[np.isinf(matrix)] = np.nan
    if not np.array_equal(matrix, matrix.T, equal_nan=not complete):
        matrix = _symmetrize(matrix, defects)
    if not complete and np.isnan(matrix).any():
        defects.add(
            "missing regions or connections, which a predictive model takes at their training mean"
        )
    if (matrix < 0).any():
        defects.add("negative weights, which were kept")
    if not matrix.any(axis=0).all():
        defects.add("isolated regions, which were kept")
    matrix += 0  # turns −0 into 0, so that equal matrices have equal bytes
    return matrix, defects


def _symmetrize(matrix: Array, defects: set[str]) -> Array:
    upper, lower = np.triu(matrix, 1), np.tril(matrix, -1)
    filled = [half for half in (upper, lower) if np.nan_to_num(half).any()]
    if len(filled) == 1:
        defects.add("only one triangle, which was mirrored")
        return np.asarray(filled[0] + filled[0].T)
    if not np.allclose(matrix, matrix.T, rtol=1e-4, atol=1e-6, equal_nan=True):
        defects.add("asymmetric weights, which were averaged over both directions")
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    return np.asarray((matrix + matrix.T) / 2)


def average(matrices: list[Array]) -> Array:
    """The mean of each entry over the matrices that measured it."""
    if len(matrices) == 1:
        return matrices[0]
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(matrices, axis=0) / np.isfinite(matrices).sum(axis=0))


def describe_defects(defects: Iterable[set[str]]) -> list[str]:
    counts = Counter(defect for found in defects for defect in found)
    return [
        f"{count} {'scan has' if count == 1 else 'scans have'} {defect}."
        for defect, count in sorted(counts.items())
    ]
