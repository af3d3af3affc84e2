"""Freedman–Lane permutations of Pillai's trace, as matrix products.

With U an orthonormal basis of a place's residuals, and the regressors' rows shuffled instead of
the data's, let A = interestᵀ·U and C = nuisanceᵀ·U. The trace is then tr(A·(I − CᵀC)⁻¹·Aᵀ).
"""

from collections.abc import Iterator

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.groupstats.design import Design
from graphbench_mgnn.groupstats.linear_model import pillai_p
from graphbench_mgnn.groupstats.repeats import Shuffle
from graphbench_mgnn.spectral.threads import blocks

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
    """The regressors in random orders, and the traces that they give on `whiten`'s bases.

    A test within people may have two kinds of shuffle. Each kind is drawn `permutations` times.
    """

    def __init__(self, design: Design, permutations: int, seed: int) -> None:
        self.design, self.permutations = design, permutations
        self._tested = self._width = design.interest.shape[1]
        interest, random = design.interest.astype(np.float32), np.random.default_rng(seed)
        if design.repeats is not None:
            kinds = design.repeats.draw(interest, permutations, random)
            self._kinds = [_orthogonalized(design.repeats.nuisance, kind) for kind in kinds]
        elif (families := design.families) is not None:
            donors, orders = families.draw(permutations, random)

            def of_families(block: slice) -> Array:
                return families.shuffled(interest, donors[block], orders[block])

            self._kinds = [_orthogonalized(design.nuisance, of_families)]
        else:
            orders = draw_orders(len(design.rows), permutations, seed)
            # No shuffle changes the intercept.
            regressors = np.hstack([interest, design.nuisance[:, 1:]], dtype=np.float32)
            self._kinds = [lambda block: regressors.T.take(orders[block], 1)]
            self._width = regressors.shape[1]
        self.count = permutations * len(self._kinds)

    def blocks(self, basis: Array) -> list[slice]:
        """The shuffles, so many at a time as suits these bases, and one kind after the other."""
        width = self._width * basis.shape[0] * basis.shape[1]
        return [
            slice(start + block.start, start + min(block.stop, self.permutations))
            for start in range(0, self.count, self.permutations)
            for block in blocks(self.permutations, max(16, BLOCK_VALUES // width))
        ]

    def corrected_p(self, observed: Array, null: Array) -> Array:
        """The largest of each kind's p-values, which is valid if any one kind is."""
        kinds = null.reshape(-1, self.permutations)
        return np.asarray(np.max([corrected_p(observed, kind) for kind in kinds], axis=0))

    def least_possible_p(self) -> float:
        """The p-value of a perfect effect: the share of shuffles that give the same model again."""
        perfect = self.design.interest.T[None].astype(np.float32)
        traces = [self.single_band_traces(perfect, block)[0] for block in self.blocks(perfect)]
        return float(self.corrected_p(np.array(1 / TIE_MARGIN), np.concatenate(traces).min(1)))

    def single_band_traces(self, basis: Array, block: slice) -> tuple[Array, Array]:
        """(shuffles, places) traces of float32 (1, places, subjects) bases, and where they rise."""
        products = self._products(basis, block)
        return self._bounds(products)[1], products[0, :, 0] > 0

    def smallest_p(self, basis: Array, ranks: Array) -> Array:
        """Each shuffle's largest trace as a p-value, the scale on which different ranks compare."""
        smallest, basis = np.ones(self.count), basis.astype(np.float32)
        for rank in np.unique(ranks[ranks > 0]).tolist():
            alike = np.ascontiguousarray(basis[-rank:, ranks == rank])
            largest = np.concatenate(list(self._largest_traces(alike)), dtype=float)
            smallest = np.minimum(smallest, pillai_p(TIE_MARGIN * largest, rank, self.design))
        return smallest

    def _largest_traces(self, basis: Array) -> Iterator[Array]:
        for block in self.blocks(basis):
            products = self._products(basis, block)
            lower, upper = self._bounds(products)
            if len(basis) == 1 or lower is upper:
                yield upper.max(1)
                continue
            # Only a place whose upper bound beats the best lower bound needs its inverse.
            best = lower.max(1)
            shuffle, place = np.divmod(np.flatnonzero(upper > best[:, None]), upper.shape[1])
            np.maximum.at(best, shuffle, self._traces(products[:, shuffle, :, place]))
            yield best

    def _products(self, basis: Array, block: slice) -> Array:
        """A on top of C, as (regressors, shuffles, bands, places)."""
        kind, start = divmod(block.start, self.permutations)
        shuffled = self._kinds[kind](slice(start, start + block.stop - block.start))
        subjects = basis.shape[2]
        products: Array = shuffled.reshape(-1, subjects) @ basis.reshape(-1, subjects).T
        return products.reshape(*shuffled.shape[:2], *basis.shape[:2])

    def _bounds(self, products: Array) -> tuple[Array, Array]:
        """‖A‖² ≤ trace ≤ ‖A‖² / (1 − ‖C‖²). With one band, the upper bound is the trace."""
        lower = _sum_of_squares(products[: self._tested])
        if len(products) == self._tested:
            return lower, lower
        left = _sum_of_squares(products[self._tested :])
        np.subtract(1, left, out=left).clip(NEARLY_ZERO, 1, out=left)
        return lower, np.divide(lower, left, out=left)

    def _traces(self, products: Array) -> Array:
        products = products.astype(float)
        interest, nuisance = products[:, : self._tested], products[:, self._tested :]
        left = (1 + NEARLY_ZERO) * np.eye(products.shape[2]) - nuisance.mT @ nuisance
        traces: Array = (np.linalg.solve(left, interest.mT).mT * interest).sum((1, 2))
        return traces.astype(np.float32)


def _orthogonalized(nuisance: Array, shuffle: Shuffle) -> Shuffle:
    """The shuffled interest, made orthonormal to the nuisance again (Smith's method).

    Freedman and Lane's would be too lenient where a group has the larger families.
    """
    nuisance = nuisance.astype(np.float32)

    def orthonormal(block: slice) -> Array:
        shuffled = shuffle(block)
        shuffled -= (shuffled @ nuisance) @ nuisance.T
        return np.linalg.qr(shuffled.transpose(1, 2, 0)).Q.transpose(2, 0, 1)

    return orthonormal


def _sum_of_squares(products: Array) -> Array:
    """Over regressors and bands, without an array of all the squares."""
    return np.asarray(np.einsum("rsbp,rsbp->sp", products, products))
