"""Intervals and tests from resampled scores. docs/validation.md gives their calibration."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.results.scoring import Fold, Resampled, Scorer

TINY = 1e-12
# A class that is seldom predicted has a precision of 0 or 1 in every resample.
UNDERESTIMATED = ("weighted_precision",)
Transform = Callable[[Array], Array]
FISHER: tuple[Transform, Transform] = (lambda r: np.arctanh(r.clip(TINY - 1, 1 - TINY)), np.tanh)
# To and from a scale on which a score's error is about normal. The other scores are shares.
SCALES: dict[str, tuple[Transform, Transform]] = {
    "r2": (lambda r2: -np.log((1 - r2).clip(min=TINY)), lambda value: 1 - np.exp(-value)),
    "r": FISHER,
    "within_site_r": FISHER,
    "mae": (lambda mae: np.log(mae.clip(min=1e-100)), np.exp),
}
# A bootstrap knows nothing of the extreme values that the sample happens to lack. These allowances
# for a long-tailed target were set by simulation.
LONG_TAILS = {"r2": 12, "r": 12, "within_site_r": 12, "mae": 24}


@dataclass(frozen=True)
class Contrast:
    """How far a score lies above another, or above chance. `noise` is its bootstrap's, as z."""

    difference: float
    error: float
    freedom: float
    noise: Array

    @property
    def p(self) -> float:
        """The one-sided p-value."""
        return float(stdtr(self.freedom, -self.difference / self.error))

    @property
    def interval(self) -> tuple[float, float]:
        """The difference's 95% interval."""
        half = float(stdtrit(self.freedom, 0.975)) * self.error
        return self.difference - half, self.difference + half

    def __neg__(self) -> "Contrast":
        return Contrast(-self.difference, self.error, self.freedom, -self.noise)

    def detectable(self, level: float) -> float:
        """The difference that a test at this level finds four times in five."""
        return float(stdtrit(self.freedom, [1 - level, 0.8]).sum() * self.error)


@dataclass(frozen=True)
class Uncertainty:
    """What turns a bootstrap's spread into an error.

    units: the number of families tested.
    factor: about 2 in cross-validation, where each person also trains the other folds' models,
    which a bootstrap of the predictions can't see.
    """

    units: int
    freedom: float
    factor: float

    @classmethod
    def of_folds(cls, scorer: Scorer, folds: Sequence[Fold], separate_test: bool) -> "Uncertainty":
        """The uncertainty of scores on these folds, which may be any one method's."""
        rows = np.unique(np.concatenate([fold.rows for fold in folds]))
        units = len(np.unique(scorer.families[rows]))
        freedom = scorer.task.freedom(scorer.labels[rows], scorer.families[rows])
        parts = 1 if scorer.pooled else len(folds) / len({fold.repeat for fold in folds})
        # A Bayesian bootstrap of a mean of m finds only (m − 1) / (m + 1) of its variance.
        fewest = max((freedom + 1 if scorer.task.classes else units) / parts, 5)
        return cls(units, freedom, (1 if separate_test else 2) * (fewest + 1) / (fewest - 1))

    def _sampling(self, score: Resampled) -> float:
        return self.factor * float(score.replicates.var())

    def _variance(self, score: Resampled) -> tuple[float, float]:
        """A score's variance, and its degrees of freedom.

        Folds or sites add the spread between them that their test sets don't explain.
        """
        sampling, parts, repeats = self._sampling(score), score.by_fold, len(score.by_repeat)
        if len(score.by_site):
            parts, repeats = score.by_site, 1
        if len(parts) < 2:
            return sampling, self.freedom
        explained = score.by_repeat[:, 1:].var(axis=1).mean() * self.factor / repeats
        unstable = float(parts.var(ddof=1) / len(parts) - explained)
        if unstable <= TINY:
            return sampling, self.freedom
        total = sampling + unstable
        satterthwaite = total**2 / (sampling**2 / self.freedom + unstable**2 / (len(parts) - 1))
        return total, min(satterthwaite, self.freedom)

    def _inverse_size(self, share: float, variance: float) -> float:
        """One over the number of coin tosses that would have this variance."""
        spread = share * (1 - share)
        return variance / spread if spread > TINY else self.factor / self.units

    def interval(self, metric: str, score: Resampled) -> tuple[float, float]:
        """A score's 95% interval. For a share it is Wilson's, at the effective sample size."""
        if metric in SCALES:
            there, back = SCALES[metric]
            moved = there(score.by_repeat)
            slope = moved.std(axis=1).mean() / (score.by_repeat.std(axis=1).mean() or 1)
            scaled = Resampled(moved, slope * score.by_fold, slope * score.by_site)
            variance, freedom = self._variance(scaled)
            # A normal target has a third as many degrees of freedom as families.
            tails = max(1 / self.freedom - 2.5 / self.units, 0)
            half = stdtrit(freedom, 0.975) * (variance * (1 + LONG_TAILS[metric] * tails)) ** 0.5
            low, high = back(there(np.array(score.mean)) + np.array([-half, half])) + 0.0
            return min(float(low), score.mean), max(float(high), score.mean)
        mean, (variance, freedom) = score.mean, self._variance(score)
        inverse_size = self._inverse_size(mean, variance)
        if metric in UNDERESTIMATED:
            inverse_size = max(inverse_size, self.factor / self.units)
        return wilson(mean, float(stdtrit(freedom, 0.975)) ** 2 * inverse_size)

    def above_chance(self, metric: str, score: Resampled, chance: float) -> Contrast:
        """A score's lead over chance.

        Without signal no fit is better than another, so the spread between folds is left out.
        """
        variance, freedom = self._variance(replace(score, by_fold=np.zeros(0)))
        if metric not in SCALES:  # a share varies more at chance than near 1
            variance = self._inverse_size(score.mean, variance) * chance * (1 - chance)
        return self._contrast(score.mean - chance, score, variance, freedom, 1)

    def between(self, metric: str, first: Resampled, second: Resampled) -> Contrast:
        """The first score's lead over the second."""
        difference = first - second
        unit = (first.mean + second.mean) / 2 if metric == "mae" else 1
        return self._contrast(difference.mean, difference, *self._variance(difference), unit)

    def _contrast(
        self, difference: float, score: Resampled, variance: float, freedom: float, unit: float
    ) -> Contrast:
        # One family's worth of doubt remains even where every resample agrees.
        error = (variance + (unit / self.units) ** 2) ** 0.5 or TINY
        noise = score.replicates - score.replicates.mean()
        return Contrast(difference, error, freedom, noise / max(noise.std(), TINY))


def wilson(share: float, pull: float) -> tuple[float, float]:
    """Wilson's interval. `pull` is the squared critical value over the sample size."""
    centre = (share + pull / 2) / (1 + pull)
    half = (pull * max(share * (1 - share), 0) + pull**2 / 4) ** 0.5 / (1 + pull)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def step_down(claims: list[list[Contrast]]) -> tuple[Array, float]:
    """Romano and Wolf's p-values for claims that each hold if any of their contrasts is positive.

    Also the level that a single contrast's own p-value has to reach for the first claim, at 5%.
    """
    own = np.array([min(contrast.p for contrast in claim) for claim in claims])
    order = np.argsort(-own, kind="stable")
    noise = (np.array([contrast.noise for contrast in claims[n]]) for n in order)
    # The mirror image of a resample is as likely as the resample.
    largest = np.maximum.accumulate([np.append(z.max(axis=0), -z.min(axis=0)) for z in noise])
    exceeded = (largest >= -ndtri(own[order, None])).mean(axis=1)
    # Bonferroni's bound is finer than the resamples, far in the tail.
    counts = np.cumsum([len(claims[n]) for n in order])
    bound = np.minimum(own[order] * counts, 1)
    adjusted = np.where(exceeded < 0.005, bound.clip(max=0.005), exceeded).clip(own[order], bound)
    p = np.empty(len(claims))
    p[order] = np.maximum.accumulate(adjusted[::-1])[::-1]
    level = float(ndtr(-np.quantile(largest[-1], 0.95)))
    return p, float(np.clip(level, 0.05 / counts[-1], 0.05))
