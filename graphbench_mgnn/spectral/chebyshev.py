"""Chebyshev approximation of spectral filters."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor


def chebyshev_coefficients(
    response: Callable[[Tensor], Tensor], order: int, largest_eigenvalue: float
) -> Tensor:
    """Interpolate filters on [0, largest_eigenvalue].

    `response` maps eigenvalues (M,) to (filters, M). Returns (filters, order + 1), in float64.
    """
    degrees = torch.arange(order + 1, dtype=torch.float64)
    angles = torch.pi * (degrees + 0.5) / (order + 1)
    values = response(largest_eigenvalue / 2 * (angles.cos() + 1))
    weights = torch.where(degrees == 0, 1.0, 2.0).double() / (order + 1)
    return values @ (angles[:, None] * degrees).cos() * weights


def chebyshev_terms(
    shifted: Callable[[Tensor], Tensor], start: Tensor, order: int
) -> Iterator[Tensor]:
    """Yield T₀(M)·start … T_order(M)·start, where `shifted` applies M, of spectrum in [−1, 1]."""
    previous, current = start, start
    yield current
    for degree in range(1, order + 1):
        product = shifted(current)
        previous, current = current, product if degree == 1 else 2 * product - previous
        yield current
