"""Chebyshev approximation of spectral filters."""

from collections.abc import Callable, Iterator
from itertools import cycle

import torch
from numpy.polynomial.chebyshev import chebval
from torch import Tensor

from graphbench_mgnn.errors import InputError

Response = Callable[[Tensor], Tensor]  # eigenvalues (M,) to gains (filters, M)
Step = Callable[[Tensor, Tensor, Tensor], Tensor]  # writes 2·M·first − second into the third

LARGEST_ORDER = 3000
TERMS_KEPT = 8  # terms summed by one matrix product


def chebyshev_coefficients(response: Response, order: int, largest_eigenvalue: float) -> Tensor:
    """Interpolate filters on [0, largest_eigenvalue].

    `response` maps eigenvalues (M,) to (filters, M). Returns (filters, order + 1), in float64.
    """
    degrees = torch.arange(order + 1, dtype=torch.float64)
    angles = torch.pi * (degrees + 0.5) / (order + 1)
    values = response(largest_eigenvalue / 2 * (angles.cos() + 1))
    weights = torch.where(degrees == 0, 1.0, 2.0).double() / (order + 1)
    return values @ (angles[:, None] * degrees).cos() * weights


def chebyshev_response(coefficients: Tensor, largest_eigenvalue: float) -> Response:
    """The filters that these polynomials really apply."""
    return lambda eigenvalues: torch.as_tensor(
        chebval(2 * eigenvalues.numpy() / largest_eigenvalue - 1, coefficients.numpy().T)
    )


def chebyshev_order(response: Response, largest_eigenvalue: float, tolerance: float) -> int:
    """An order at which every filter is within `tolerance` of its own peak, close to the lowest."""
    angles = torch.linspace(0, torch.pi, 4 * LARGEST_ORDER, dtype=torch.float64)
    grid = largest_eigenvalue / 2 * (1 - angles.cos())
    exact = response(grid)
    allowed = tolerance * exact.abs().amax(1, keepdim=True)
    order = 4
    while order <= LARGEST_ORDER:
        coefficients = chebyshev_coefficients(response, order, largest_eigenvalue)
        approximate = chebyshev_response(coefficients, largest_eigenvalue)(grid)
        if ((approximate - exact).abs() <= allowed).all():
            return order
        order += max(2, order // 6)
    raise InputError(
        f"No polynomial up to order {LARGEST_ORDER} is within {tolerance:g} of these wavelets: the "
        "widest band is too wide for a graph this fine. Use narrower bands or a larger tolerance."
    )


def chebyshev_terms(
    shifted: Callable[[Tensor], Tensor],
    start: Tensor,
    order: int,
    advance: Callable[[Tensor, Tensor], Tensor] | None = None,
) -> Iterator[Tensor]:
    """Yield T₀(M)·start … T_order(M)·start, where `shifted` applies M, of spectrum in [−1, 1].

    `advance(current, previous)` is an optional faster way to 2·M·current − previous.
    """
    advance = advance or (lambda current, previous: 2 * shifted(current) - previous)
    previous, current = start, start
    yield current
    for degree in range(1, order + 1):
        previous, current = current, shifted(current) if degree == 1 else advance(current, previous)
        yield current


def chebyshev_filter(step: Step, coefficients: Tensor, ring: Tensor, total: Tensor) -> None:
    """Filter the signals in ring[0] by all the polynomials, with one recurrence, into `total`.

    `ring` is (TERMS_KEPT, V, signals) and `total` (filters, V, signals). The terms go round the
    ring, because allocating them would take longer than computing them.
    """
    slots = cycle(ring)
    order = coefficients.shape[1] - 1
    terms = chebyshev_terms(
        lambda start: step(start, start, next(slots)).add_(start).mul_(0.5),
        next(slots),
        order,
        lambda current, previous: step(current, previous, next(slots)),
    )
    for degree, _ in enumerate(terms):
        filled = degree % len(ring) + 1
        if filled == len(ring) or degree == order:
            weights = coefficients[:, degree + 1 - filled : degree + 1]
            total.flatten(1).addmm_(weights, ring[:filled].flatten(1), beta=degree >= len(ring))
