"""Test every vertex or edge, and correct for their number."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, option, require_choice
from graphbench_mgnn.groupstats.design import Design
from graphbench_mgnn.groupstats.linear_model import (
    effects,
    pillai_p,
    reported_statistic,
    whiten,
)
from graphbench_mgnn.groupstats.local_spread import allow_for_excess, excess_variance
from graphbench_mgnn.groupstats.permutation import Shuffles
from graphbench_mgnn.spectral.threads import blocks, in_threads

CORRECTIONS = ("permutation", "fdr", "bonferroni")
MOST_PERMUTATIONS = 100_000
COLUMNS_AT_ONCE = 2048  # places times bands

# Starts a named task of so many steps, and returns the function that advances it.
Progress = Callable[[str, int], Callable[[int], object]]


def no_progress(task: str, steps: int) -> Callable[[int], object]:
    return lambda done: None


@dataclass(frozen=True)
class Inference:
    """How p-values are corrected, and which count as significant."""

    correction: str = "permutation"
    permutations: int = 5000
    alpha: float = 0.05
    seed: int = 0
    progress: Progress = field(default=no_progress, repr=False, compare=False)
    shared_by: int = 1  # the number of tables that share alpha, as edges and regions do

    def __post_init__(self) -> None:
        require_choice("correction", self.correction, CORRECTIONS)
        if not 0 < self.alpha < 1:
            raise InputError(f"alpha must lie between 0 and 1, not {self.alpha}.")
        if self.seed < 0:
            raise InputError(f"The seed must not be negative, but is {self.seed}.")
        if self.permutations > MOST_PERMUTATIONS:
            raise InputError(f"Use at most {MOST_PERMUTATIONS:,} permutations.")
        needed = int(np.ceil(self.shared_by / self.alpha)) - 1
        if self.correction == "permutation" and self.permutations < needed:
            raise InputError(
                f"With {self.permutations} permutations nothing can be significant at "
                f"{self.alpha:g}. Use at least {needed}, and better thousands."
            )

    def shuffles(self, design: Design) -> Shuffles:
        """Draw the permutations. Refuses so few people that no effect could be significant."""
        shuffles = Shuffles(design, self.permutations, self.seed)
        least = self.shared_by * shuffles.least_possible_p()
        if least > self.alpha:
            raw = f"{option('method', 'raw')}, which halves that, or " * (self.shared_by > 1)
            raise InputError(
                f"These {len(design.rows)} scans are too few for a permutation test at "
                f"{self.alpha:g}: with {self.permutations:,} permutations, no effect could get a "
                f"corrected p below {min(least, 1):.2g}. Add people, or try {raw}"
                f"{option('correction', 'fdr')}, which assumes normal data."
            )
        return shuffles

    def describe(self, design: Design) -> str:
        repeats = design.repeats
        assumed = "normal data" + (repeats.textbook_assumptions if repeats else "")
        how = {
            "permutation": f"family-wise, by {self.permutations:,} permutations",
            "fdr": f"for the false discovery rate, assuming {assumed}",
            "bonferroni": f"by Bonferroni, assuming {assumed}",
        }
        sentence = f"Corrected {how[self.correction]}; significant at {self.alpha:g}."
        if repeats and self.correction == "permutation":
            return f"{sentence} {repeats.describe()}"
        return sentence


def require_subjects(design: Design, bands: int) -> None:
    if design.error_df <= bands:
        needed = len(design.rows) - design.error_df + bands + 1
        raise InputError(
            f"{len(design.rows)} {'scans' if design.repeats else 'subjects'} are too few for "
            f"{bands} bands: this model needs at least "
            f"{needed}. Use fewer bands or covariates, or the method raw."
        )


def run_tests(
    features: Array, values: Array, design: Design, inference: Inference, multivariate: bool = False
) -> pd.DataFrame:
    """Test each place of (subjects, places, bands) features, and correct for all: a row each.

    Effect sizes are those of the (subjects, places) `values`. `attrs["statistic"]` names the test.
    """
    places = features.shape[1]
    shuffles = inference.shuffles(design) if inference.correction == "permutation" else None
    advance = inference.progress("Permutations" if shuffles else "Tests", places)

    def test(chunk: slice) -> tuple[Array, Array, Array, Array]:
        basis, ranks = whiten(features[:, chunk], design)
        least = shuffles.smallest_p(basis, ranks) if shuffles else np.empty(0)
        return basis @ design.interest, ranks, excess_variance(basis, design), least

    parts = []
    for part in in_threads(test, blocks(places, COLUMNS_AT_ONCE // features.shape[2])):
        parts.append(part)
        advance(len(part[1]))
    contrasts, ranks, excesses, least = zip(*parts, strict=True)
    contrast, rank = np.hstack(contrasts), np.hstack(ranks)
    trace = allow_for_excess(np.square(contrast).sum((0, 2)), rank, np.hstack(excesses), design)
    p = pillai_p(trace, rank, design)
    if shuffles:
        corrected = shuffles.corrected_p(-p, -np.min(least, axis=0))
    elif inference.correction == "fdr":
        corrected = np.atleast_1d(false_discovery_control(p))
    else:
        corrected = p * places
    corrected = np.minimum(inference.shared_by * corrected, 1)
    name, statistic = reported_statistic(trace, np.sign(contrast[-1, :, 0]), multivariate, design)
    tests = {"statistic": statistic, "rank": rank, "p": p, "p_corrected": corrected}
    table = pd.DataFrame({**tests, "significant": corrected <= inference.alpha})
    table = table.join(effects(values, design))
    table.attrs["statistic"] = name
    return table
