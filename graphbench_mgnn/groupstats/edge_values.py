"""From connectivity matrices to the edges that can be tested."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, option

MIN_PRESENCE = 0.5


def region_table(regions: Any, names: Sequence[str] | None, nodes: int) -> pd.DataFrame | None:
    """The table of regions, from whichever the caller gave."""
    if names is not None:
        if regions is not None:
            raise InputError("Give the regions' names in regions= or in names=, not in both.")
        regions = pd.DataFrame({"name": np.array(names, str)})
    if regions is None:
        return None
    if not isinstance(regions, pd.DataFrame) or "name" not in regions:
        raise InputError("regions= takes a table with a column 'name'. Pass a list as names=.")
    if len(regions) != nodes:
        raise InputError(f"There are {nodes} regions but {len(regions)} names.")
    return regions.reset_index(drop=True)


def edge_weights(matrices: Array, missing: Array | None = None) -> tuple[Array, Array]:
    """(scans, E) weights, which are NaN where they were not measured, and their (E, 2) nodes."""
    if matrices.ndim != 3 or matrices.shape[1] != matrices.shape[2] or matrices.shape[1] < 2:
        raise InputError(f"Expected (subjects, N, N) matrices, not shape {matrices.shape}.")
    rows, columns = np.triu_indices(matrices.shape[1], 1)
    values = matrices[:, rows, columns].astype(np.float32, order="C")
    scale = np.abs(values).max(initial=0, where=np.isfinite(values))
    if not np.allclose(values, matrices[:, columns, rows], atol=1e-5 * scale, equal_nan=True):
        raise InputError(
            "The matrices are not symmetric. Pass (A + Aᵀ) / 2, or read them with load_dataset."
        )
    values[np.isinf(values)] = np.nan
    if missing is not None:
        if np.shape(missing) != matrices.shape:
            raise InputError(
                f"missing= must have the matrices' shape, {matrices.shape}, "
                f"not {np.shape(missing)}."
            )
        values[np.asarray(missing, bool)[:, rows, columns]] = np.nan
    return values, np.column_stack([rows, columns])


def tested_edges(values: Array, min_presence: float) -> tuple[Array, str]:
    """Which of the (subjects, E) weights' edges to test, and a sentence on the group-blind rule."""
    measured = ~np.isnan(values).any(0)
    kept = measured & _present(values, min_presence) & (values != values[0]).any(0)
    sentence = (
        f"Tested {kept.sum():,} of {len(kept):,} edges: {(measured & ~kept).sum():,} are constant "
        f"or present in under {min_presence:.0%} of subjects"
    )
    if not measured.all():
        sentence += f", and {(~measured).sum():,} were not measured in every scan"
    if not kept.any():
        raise InputError(
            f"{sentence}. Check the matrices, lower {option('min_presence')} or raise "
            f"{option('max_lost')}."
        )
    return kept, f"{sentence}."


def _present(values: Array, min_presence: float) -> Array:
    if not 0 <= min_presence <= 1:
        raise InputError(f"{option('min_presence', min_presence)} must be a share from 0 to 1.")
    measured = ~np.isnan(values)
    share = (measured & (values != 0)).sum(0) / measured.sum(0).clip(min=1)
    return np.asarray(share >= min_presence)


def edge_gaps(values: Array, min_presence: float) -> Array:
    """Where weights are missing, among the edges that would be tested otherwise."""
    return np.asarray(np.isnan(values)[:, _present(values, min_presence)])
