"""A scaling function and band-pass kernels (Hammond, Vandergheynst and Gribonval, 2011)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from graphbench_mgnn.errors import InputError, require_choice
from graphbench_mgnn.spectral.kernels import KERNELS, low_pass

MOST_BANDS = 16


@dataclass(frozen=True)
class FilterBank:
    """Band 0 passes eigenvalues below `cutoff`; band b is kernel(scales[b − 1]·λ)."""

    cutoff: float
    scales: tuple[float, ...]
    kernel: str = "spline"

    def __post_init__(self) -> None:
        require_choice("wavelet kernel", self.kernel, KERNELS)
        if not all(0 < value < np.inf for value in (self.cutoff, *self.scales)):
            raise InputError(f"A filter bank's cutoff and scales must be positive: {self}.")

    def __call__(self, eigenvalues: Tensor) -> Tensor:
        """The gain of each band: (M,) gives (bands, M)."""
        kernel, peak = KERNELS[self.kernel]
        height = kernel(eigenvalues.new_tensor(peak))
        scaling = height * low_pass(eigenvalues / self.cutoff)
        return torch.stack([scaling, *(kernel(scale * eigenvalues) for scale in self.scales)])


def hammond_bank(
    largest_eigenvalue: float, bands: int, kernel: str = "spline", span: float = 20.0
) -> FilterBank:
    """Hammond's design: log-spaced bands from largest_eigenvalue / span to the largest."""
    if not 1 <= bands <= MOST_BANDS:
        raise InputError(f"The number of bands must be 1 to {MOST_BANDS}, not {bands}.")
    lowest = largest_eigenvalue / span
    scales = np.geomspace(2 / lowest, 1 / largest_eigenvalue, bands - 1)
    return FilterBank(0.6 * lowest, tuple(scales.tolist()), kernel)
