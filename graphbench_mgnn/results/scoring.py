"""Every score of a method, on the sample itself and on bootstrap resamples of its families."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphbench_mgnn import metrics
from graphbench_mgnn.arrays import Array
from graphbench_mgnn.results.outcome import FoldResult
from graphbench_mgnn.results.samples import RunSamples, Split
from graphbench_mgnn.tasks import Predictions, Task, task_of

RESAMPLES = 1000
Scores = dict[str, Array]


@dataclass(frozen=True)
class Fold:
    """One method's predictions for the test `rows` of one fold."""

    repeat: int
    rows: Array
    predictions: Predictions

    @classmethod
    def of(cls, split: Split, result: FoldResult) -> "Fold":
        return cls(split.repeat, split.test, Predictions(result.predicted, result.scores))


@dataclass(frozen=True)
class Resampled:
    """One score of one method, or the difference between two methods.

    by_repeat: (repeats, 1 + resamples). Column 0 is the sample itself.
    by_fold: each fold's own score; empty if the folds were pooled.
    by_site: if the folds are sites, the jackknife's pseudo-value for each.
    """

    by_repeat: Array
    by_fold: Array
    by_site: Array = field(default_factory=lambda: np.zeros(0))

    @property
    def mean(self) -> float:
        return float(self.by_repeat[:, 0].mean())

    @property
    def replicates(self) -> Array:
        """The mean over repeats, in each resample."""
        return np.asarray(self.by_repeat[:, 1:].mean(axis=0))

    def __sub__(self, other: "Resampled") -> "Resampled":
        mine, theirs = vars(self), vars(other)
        return Resampled(**{name: mine[name] - theirs[name] for name in mine})


def family_weights(families: int, seed: int) -> Array:
    """(families, 1 + resamples) weights of a Bayesian bootstrap. Column 0 is the sample itself."""
    # Smooth weights never leave a small class empty.
    weights = np.random.default_rng(seed).exponential(size=(families, RESAMPLES + 1))
    weights[:, 0] = 1
    return weights


def is_pooled(task: Task, labels: Array, splits: Sequence[Split], kind: str) -> bool:
    """Whether folds are scored together: if they are sites, or any is too small to score."""
    return kind == "site" or not all(task.can_score(labels[split.test]) for split in splits)


@dataclass(frozen=True)
class Scorer:
    """Scores in which each person counts once. `pooled` scores a repeat's folds together."""

    task: Task
    labels: Array
    people: Array
    families: Array
    sites: Array | None = None
    pooled: bool = False
    holds_out_sites: bool = False

    @classmethod
    def of(cls, header: Mapping[str, Any], samples: RunSamples) -> "Scorer":
        """A run's scorer."""
        task, kind = task_of(list(header["data"]["classes"])), header["protocol"]["split"]
        pooled = is_pooled(task, samples.labels, samples.splits, kind)
        groups = samples.people, samples.families, samples.sites
        return cls(task, samples.labels, *groups, pooled, kind == "site")

    def fold_scores(self, fold: Fold, resamples: Array | None = None) -> Scores:
        weights = metrics.person_weights(self.people[fold.rows])
        if resamples is not None:
            weights = weights * resamples[self.families[fold.rows]]
        sites = None if self.sites is None else self.sites[fold.rows]
        return self.task.score(self.labels[fold.rows], fold.predictions, weights, sites)

    def resampled(self, folds: Sequence[Fold], resamples: Array) -> dict[str, Resampled]:
        """Each score that the folds define, under the weights from `family_weights`."""
        by_repeat, by_fold = [], []
        for repeat in sorted({fold.repeat for fold in folds}):
            own = [fold for fold in folds if fold.repeat == repeat]
            each = [self.fold_scores(fold, resamples) for fold in own]
            if self.pooled:
                by_repeat.append(self._pooled_scores(own, each, resamples))
                continue
            by_fold += [{name: values[0] for name, values in one.items()} for one in each]
            by_repeat.append(
                {m: metrics.mean_of_defined([one[m] for one in each]) for m in each[0]}
            )
        scores, by_site = {}, self._jackknife(own) if self.holds_out_sites else {}
        for name in by_repeat[0]:
            repeats, fits = (np.array([one[name] for one in part]) for part in (by_repeat, by_fold))
            if (defined := ~np.isnan(repeats[:, 0])).any():
                scores[name] = Resampled(
                    repeats[defined], fits[~np.isnan(fits)], by_site.get(name, np.zeros(0))
                )
        return scores

    def _pooled_scores(
        self, folds: Sequence[Fold], each: Sequence[Scores], resamples: Array | None = None
    ) -> Scores:
        """`each` has the folds' own scores, of which those that can't be pooled are averaged."""
        rows = np.concatenate([fold.rows for fold in folds])
        together = Fold(0, rows, Predictions.joined([fold.predictions for fold in folds]))
        scores, sizes = self.fold_scores(together, resamples), [float(len(f.rows)) for f in folds]
        return scores | {
            name: metrics.mean_of_defined([one[name] for one in each], sizes)
            for name in self.task.never_pooled
            if name in scores
        }

    def _jackknife(self, folds: list[Fold]) -> Scores:
        """Values whose mean varies as the pooled score would with other folds."""
        each, count = [self.fold_scores(fold) for fold in folds], len(folds)
        without = [
            self._pooled_scores(folds[:n] + folds[n + 1 :], each[:n] + each[n + 1 :])
            for n in range(count)
        ]
        values = {name: np.concatenate([one[name] for one in without]) for name in without[0]}
        return {name: (1 - count) * own[~np.isnan(own)] for name, own in values.items()}
