"""Wavelet kernels: functions of a Laplacian's eigenvalues."""

import torch
from torch import Tensor

BAND_PASS_ADMISSIBILITY = 0.25  # the integral of band_pass(x)² / x over x > 0


def band_pass(x: Tensor) -> Tensor:
    """MGNN's kernel, k(x) = x·exp(−x)."""
    return x * (-x).exp()


def resolution_filter(eigenvalues: Tensor, scales: Tensor) -> Tensor:
    """g(λ) = λ·k(sλ)², the filter of MGNN's equation 18: (..., N) and (S,) give (..., S, N)."""
    eigenvalues = eigenvalues[..., None, :]
    return eigenvalues * band_pass(scales[:, None] * eigenvalues) ** 2


def cubic_spline(x: Tensor) -> Tensor:
    """Hammond's kernel: x² below 1, 4 / x² above 2, and the cubic that joins them smoothly."""
    cubic = ((x - 6) * x + 11) * x - 5
    return torch.where(x < 1, x**2, torch.where(x < 2, cubic, 4 / x**2))


def low_pass(x: Tensor) -> Tensor:
    """Hammond's scaling function, exp(−x⁴)."""
    return (-(x**4)).exp()


# Each band-pass kernel, with the place of its peak.
KERNELS = {"spline": (cubic_spline, 2 - 3**-0.5), "mgnn": (band_pass, 1.0)}
