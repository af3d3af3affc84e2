"""How the scans of a test within people may be shuffled.

Reordering a person's scans, or trading groups between people, is exact if they are exchangeable.
They are not if close visits are more alike than distant ones, or one group's changes vary more.
Reversing the sign of a person's changes allows for both, but needs symmetric errors, which counts
don't have. So a finding must pass both kinds. For a paired test of two scans they are the same.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.groupstats.families import Families

# From a block of the shuffles to their (regressors, shuffles, scans).
Shuffle = Callable[[slice], Array]


def interaction_columns(first: Array, second: Array) -> Array:
    """Each of the (..., scans, a) columns times each of the (scans, b): (..., scans, a·b)."""
    return np.asarray((first[..., None] * second[:, None]).reshape(*first.shape[:-1], -1))


@dataclass(frozen=True)
class Repeats:
    """Arrays have a row per scan. `groups` and `steps` are the two factors of an interaction."""

    people: Array
    families: Array
    nuisance: Array  # orthonormal, and centred in each person
    equal_spread: bool
    groups: Array | None = None
    steps: Array | None = None

    @property
    def _are_pairs(self) -> bool:
        return self.groups is None and bool(np.bincount(self.people).max() == 2)

    @property
    def _has_relatives(self) -> bool:
        return bool(self.families.max() < self.people.max())

    @property
    def _reverses(self) -> bool:
        return self._are_pairs or self._has_relatives or not self.equal_spread

    def draw(self, interest: Array, count: int, random: np.random.Generator) -> list[Shuffle]:
        """`count` shuffles of each kind that applies."""
        signs = random.choice(np.array([-1, 1], np.int8), (count, self.families.max() + 1))
        donors, orders = Families(self.people).draw(count, random)

        def reverse(block: slice) -> Array:
            return np.asarray(interest.T[:, None] * signs[block][:, self.families])

        def exchange(block: slice) -> Array:
            if self.groups is None or self.steps is None:
                return interest.T.take(orders[block], 1)
            traded = interaction_columns(self.groups[donors[block]], self.steps)
            return traded.transpose(2, 0, 1).astype(np.float32)

        return [reverse] * self._reverses + [exchange] * (not self._are_pairs)

    @property
    def textbook_assumptions(self) -> str:
        """What normal theory assumes besides, to end a sentence."""
        alike = "" if self._are_pairs else " and changes that all vary alike"
        return alike + " and that relatives change independently" * self._has_relatives

    def describe(self) -> str:
        whose = "family" if self._has_relatives else "person"
        if self._are_pairs:
            together = ", together with their relatives'" * self._has_relatives
            return f"A permutation swaps or keeps each person's two scans{together}."
        exchange = "reorder each person's scans"
        if self.groups is not None:
            exchange = "trade groups between whole people"
        if not self._reverses:
            return f"The permutations {exchange}, which assumes that all changes vary alike."
        return (
            f"The permutations {exchange}. As many others reverse or keep each {whose}'s changes, "
            "and the larger p-value counts."
        )
