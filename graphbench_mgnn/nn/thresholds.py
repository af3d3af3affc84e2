"""Thresholding dense batches of connectomes."""

import numpy as np
from torch import Tensor


def strongest_positive(matrices: Tensor, share: float) -> Tensor:
    """Mark the given share of each (N, N) matrix's positive edges. Ties are kept."""
    # NumPy's vectorised sort is several times faster than PyTorch's selection.
    ranked = np.sort(matrices.flatten(1).numpy(force=True))
    positive = (ranked > 0).sum(axis=1)
    kept = np.maximum(positive - (positive * (1 - share)).astype(int), 1)
    weakest = matrices.new_tensor(ranked[np.arange(len(ranked)), -kept])
    return (matrices >= weakest[:, None, None]) & (matrices > 0)
