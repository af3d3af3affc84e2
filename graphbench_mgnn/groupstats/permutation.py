"""Freedman–Lane permutations of Pillai's trace, as matrix products.

With U an orthonormal basis of a place's residuals, and the regressors' rows shuffled instead of
the data's, let A = interestᵀ·U and C = nuisanceᵀ·U. The trace is then tr(A·(I − CᵀC)⁻¹·Aᵀ).
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.groupstats.design import Design
from graphbench_mgnn.groupstats.linear_model import pillai_p

BLOCK_VALUES = 2**20  # the size of one product
# Shuffles run in float32. One that ties with the data must not fall below it by rounding.
TIE_MARGIN = 1 + 1e-4
NEARLY_ZERO = 1e-6


def draw_orders(subjects: int, permutations: int, seed: int) -> Array:
    """(permutations, subjects) random orders of the subjects."""
    rows = np.tile(np.arange(subjects), (permutations, 1))
    return np.random.default_rng(seed).permuted(rows, axis=1)


def corrected_p(observed: Array, null: Array) -> Array:
    """The share of shuffles, the data counted as one, whose `null` is at least `observed`."""
    reached = len(null) - np.searchsorted(np.sort(null), observed, side="left")
    return np.asarray((1 + reached) / (1 + len(null)))


class Shuffles:
    """The regressors in every order, and the largest trace that each order has given so far."""

    def __init__(self, design: Design, orders: Array) -> None:
        self.design, self.orders = design, torch.from_numpy(orders)
        # The intercept is left out: no shuffle changes it.
        regressors = np.hstack([design.interest, design.nuisance[:, 1:]])
        self._regressors = torch.from_numpy(regressors.T.astype(np.float32, order="C"))
        self._tested = design.interest.shape[1]
        self._largest: dict[int, Tensor] = {}

    def single_band_traces(self, basis: Tensor) -> Iterator[Tensor]:
        """(shuffles, places) traces of (places, 1, subjects) bases, a block at a time."""
        for _, products in self._products(basis):
            yield self._bounds(products)[1]

    def update(self, basis: Tensor, ranks: Tensor) -> None:
        """Take `whiten`'s bases of some more places into each shuffle's maximum."""
        for rank in ranks[ranks > 0].unique().tolist():
            largest = self._largest.setdefault(rank, torch.zeros(len(self.orders)))
            for block, products in self._products(basis.float()[ranks == rank, -rank:]):
                lower, upper = self._bounds(products)
                if rank == 1 or lower is upper:
                    largest[block] = largest[block].maximum(upper.amax(1))
                    continue
                # Only a place whose upper bound beats the best lower bound needs its inverse.
                best = largest[block].maximum(lower.amax(1))
                shuffle, place = (upper > best[:, None]).nonzero().T
                traces = self._traces(products[:, shuffle, :, place])
                largest[block] = best.scatter_reduce(0, shuffle, traces, "amax")

    def smallest_p(self) -> Array:
        """Each shuffle's maximum as a p-value, the scale on which different ranks compare."""
        p = [
            pillai_p(TIE_MARGIN * largest.double().numpy(), rank, self.design)
            for rank, largest in self._largest.items()
        ]
        return np.asarray(np.min([np.ones(len(self.orders)), *p], axis=0))

    def _products(self, basis: Tensor) -> Iterator[tuple[slice, Tensor]]:
        """A on top of C, as (regressors, shuffles, bands, places)."""
        places, bands, subjects = basis.shape
        columns = basis.float().transpose(0, 1).flatten(0, 1).T
        size = max(16, BLOCK_VALUES // (len(self._regressors) * bands * places))
        for start in range(0, len(self.orders), size):
            block = slice(start, start + size)
            shuffled = self._regressors.index_select(1, self.orders[block].flatten())
            shuffled = shuffled.unflatten(1, (-1, subjects))
            yield block, (shuffled @ columns).unflatten(2, (bands, places))

    def _bounds(self, products: Tensor) -> tuple[Tensor, Tensor]:
        """‖A‖² ≤ trace ≤ ‖A‖² / (1 − ‖C‖²). With one band, the upper bound is the trace."""
        lower = _sum_of_squares(products[: self._tested])
        if len(products) == self._tested:
            return lower, lower
        left = (1 - _sum_of_squares(products[self._tested :])).clamp_(min=NEARLY_ZERO)
        return lower, lower / left

    def _traces(self, products: Tensor) -> Tensor:
        interest, nuisance = products[:, : self._tested], products[:, self._tested :]
        left = (1 + NEARLY_ZERO) * torch.eye(products.shape[2]) - nuisance.mT @ nuisance
        solved: Tensor = torch.linalg.solve_ex(left, interest.mT).result
        return (solved.mT * interest).sum((1, 2))


def _sum_of_squares(products: Tensor) -> Tensor:
    """Over regressors and bands, without an array of all the squares."""
    first, *others = (band for regressor in products for band in regressor.unbind(1))
    total: Tensor = first.square()
    for band in others:
        total.addcmul_(band, band)
    return total
