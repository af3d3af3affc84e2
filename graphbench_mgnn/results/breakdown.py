"""One method's predictions looked at more closely: by class, by subgroup and by confidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.metrics import person_weights
from graphbench_mgnn.results.scoring import Fold, Resampled, Scorer
from graphbench_mgnn.results.uncertainty import Uncertainty, wilson
from graphbench_mgnn.tasks import RATES, Predictions

Row = dict[str, Any]
MOST_BINS, PEOPLE_PER_BIN = 10, 15
SMALLEST_SUBGROUP = 5  # people


@dataclass(frozen=True)
class Breakdown:
    """Computes a method's diagnostics, subgroups and calibration.

    `resamples` are the run's bootstrap weights, and `positive` is its positive class, if any.
    """

    scorer: Scorer
    resamples: Array
    separate_test: bool
    positive: str | None

    @property
    def _positives(self) -> Sequence[str]:
        return [self.positive] if self.positive else self.scorer.task.classes

    def diagnostics(self, folds: Sequence[Fold]) -> list[Row]:
        """The four rates, for the positive class or else for each class against the rest."""
        rows = []
        for name in self._positives:
            row: Row = {"positive": name}
            for rate, found in self._rates(folds, name).items():
                row |= dict(zip((rate, f"{rate}_low", f"{rate}_high"), found, strict=True))
            rows.append(row)
        return rows

    def _rates(self, folds: Sequence[Fold], positive: str) -> dict[str, tuple[float, ...]]:
        """Each rate that the folds define, with its interval. A repeat's folds are pooled."""
        scorer, label = self.scorer, self.scorer.task.classes.index(positive)
        shares: dict[str, list[Array]] = {rate: [] for rate in RATES}
        units = {}
        for fold in _by_repeat(folds):
            families = scorer.families[fold.rows]
            weights = person_weights(scorer.people[fold.rows]) * self.resamples[families]
            has, called = scorer.labels[fold.rows] == label, fold.predictions.predicted == label
            for rate, among in zip(RATES, (has, ~has, called, ~called), strict=True):
                if among.any():
                    shares[rate].append((among & (has == called)) @ weights / (among @ weights))
                    units[rate] = len(np.unique(families[among]))
        uncertainty = Uncertainty.of_folds(scorer, folds, self.separate_test)
        rates: dict[str, tuple[float, ...]] = {}
        for rate, count in units.items():
            score = Resampled(np.array(shares[rate]), np.zeros(0))
            rates[rate] = score.mean, *replace(uncertainty, units=count).interval(rate, score)
        return rates

    def scores(self, folds: Sequence[Fold]) -> dict[str, tuple[float, ...]]:
        """Each score that the folds define, with its interval."""
        uncertainty = Uncertainty.of_folds(self.scorer, folds, self.separate_test)
        return {
            metric: (score.mean, *uncertainty.interval(metric, score))
            for metric, score in self.scorer.resampled(folds, self.resamples).items()
        }

    def subgroups(
        self, folds: Sequence[Fold], groups: Mapping[str, Mapping[str, Array]]
    ) -> list[Row]:
        """The same predictions, scored within the rows that each column's groups mark."""
        scorer = replace(self.scorer, sites=None, pooled=True, holds_out_sites=False)
        return [
            {"by": column, "group": group} | row
            for column, members in groups.items()
            for group, member in members.items()
            for row in replace(self, scorer=scorer)._within(folds, member)
        ]

    def _within(self, folds: Sequence[Fold], member: Array) -> Iterator[Row]:
        own = [
            Fold(fold.repeat, fold.rows[kept], fold.predictions[kept])
            for fold in folds
            if (kept := member[fold.rows]).any()
        ]
        rows = np.concatenate([np.zeros(0, int), *(fold.rows for fold in own)])
        if (people := len(np.unique(self.scorer.people[rows]))) < SMALLEST_SUBGROUP:
            return
        found = self.scores(own)
        if len(np.unique(self.scorer.labels[rows])) < len(self.scorer.task.classes):
            found = {metric: found[metric] for metric in ("accuracy", "auroc") if metric in found}
        if self.positive:
            found |= self._rates(own, self.positive)
        for metric, figures in found.items():
            yield {"people": people, "metric": metric} | figures_of(figures)

    def calibration(self, folds: Sequence[Fold]) -> list[Row]:
        """The mean prediction and the mean outcome, in bins of equally many predictions."""
        (pooled,), scorer = _by_repeat([replace(fold, repeat=0) for fold in folds]), self.scorer
        labels, predictions, rows = scorer.labels[pooled.rows], pooled.predictions, []
        people = scorer.people[pooled.rows]
        weights = person_weights(people)[:, 0]
        bins = int(np.clip(weights.sum() // PEOPLE_PER_BIN, 2, MOST_BINS))
        for name in self._positives or [""]:
            label = scorer.task.classes.index(name) if name else 0
            said = predictions.scores[:, label] if name else predictions.predicted
            true = labels == label if name else labels
            place = np.sort(said).searchsorted(said) * bins // len(said)
            for number, own in enumerate(place == one for one in np.unique(place)):
                # Over repeats, a bin holds only part of most people's weight (Kish's size).
                shares = np.bincount(people[own], weights[own])
                count = round(shares.sum() ** 2 / (shares**2).sum())
                mean, observed = (np.average(x[own], weights=weights[own]) for x in (said, true))
                low, high = wilson(observed, 1.96**2 / count) if name else (observed, observed)
                if not name and count > 1:
                    half = stdtrit(count - 1, 0.975) * true[own].std() / (count - 1) ** 0.5
                    low, high = observed - half, observed + half
                rows.append(
                    {"positive": name, "bin": number + 1, "people": count, "predicted": mean}
                    | {"observed": observed, "low": low, "high": high}
                )
        return rows


def figures_of(score_and_interval: Sequence[float]) -> Row:
    return dict(zip(("score", "low", "high"), score_and_interval, strict=True))


def _by_repeat(folds: Sequence[Fold]) -> Iterator[Fold]:
    for repeat in sorted({fold.repeat for fold in folds}):
        own = [fold for fold in folds if fold.repeat == repeat]
        rows = np.concatenate([fold.rows for fold in own])
        yield Fold(repeat, rows, Predictions.joined([fold.predictions for fold in own]))
