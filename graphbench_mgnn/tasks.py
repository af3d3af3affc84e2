"""What is predicted: classes or a number. A task owns its strata, scores and reference method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from graphbench_mgnn import metrics
from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import unknown

BALANCES = ("smote", "none", "oversample", "undersample")
RATES = ("sensitivity", "specificity", "ppv", "npv")
MOST_BINS, PEOPLE_PER_BIN = 10, 6


@dataclass(frozen=True)
class Predictions:
    """A class or a value for each scan.

    scores: (n, classes) probabilities. Under regression, (n, 1) copies of the training part's
    mean, which is what R² is measured against.
    """

    predicted: Array
    scores: Array

    def __getitem__(self, rows: Array) -> "Predictions":
        return Predictions(self.predicted[rows], self.scores[rows])

    @classmethod
    def joined(cls, parts: list["Predictions"]) -> "Predictions":
        return cls(*(np.concatenate([vars(one)[name] for one in parts]) for name in vars(parts[0])))


@dataclass(frozen=True)
class Classification:
    """Predicting a class. Labels are positions in `classes`."""

    classes: tuple[str, ...]

    name: ClassVar[str] = "classification"
    reference: ClassVar[str] = "majority"
    balance: ClassVar[str] = "smote"
    objectives: ClassVar[tuple[str, ...]] = (
        *("balanced_accuracy", "accuracy", "weighted_precision", "weighted_recall", "auroc"),
    )
    # Scores from different models can't be ranked against each other.
    never_pooled: ClassVar[tuple[str, ...]] = ("auroc", "within_site_auroc")
    # Verdicts rest on the first of these that the folds define: AUROC is the less noisy.
    decisive: ClassVar[tuple[str, ...]] = ("auroc", "balanced_accuracy")
    within_site: ClassVar[str] = "within_site_auroc"

    @property
    def outputs(self) -> int:
        return len(self.classes)

    def strata(self, labels: Array) -> Array:
        return labels

    def can_score(self, true: Array) -> bool:
        """Whether one fold with these labels is enough for every score."""
        return len(np.unique(true)) == len(self.classes)

    def chance(self, metric: str) -> float:
        """What guessing gets on a decisive or within-site score."""
        return 1 / len(self.classes) if metric == "balanced_accuracy" else 0.5

    def freedom(self, true: Array, families: Array) -> float:
        """The degrees of freedom of a score's variance, which the smallest class limits."""
        return max(min(len(np.unique(families[true == c])) for c in np.unique(true)) - 1, 1)

    def score(
        self, true: Array, predictions: Predictions, weights: Array, sites: Array | None = None
    ) -> dict[str, Array]:
        """Every score, under each column of (n, weightings) weights."""
        scores = metrics.label_metrics(true, predictions.predicted, weights)
        scores["auroc"] = metrics.auroc(true, predictions.scores, weights)
        if sites is not None:
            scores["within_site_auroc"] = metrics.auroc(true, predictions.scores, weights, sites)
        return scores


@dataclass(frozen=True)
class Regression:
    """Predicting a number. Labels are the target's own values."""

    classes: ClassVar[tuple[str, ...]] = ()
    name: ClassVar[str] = "regression"
    reference: ClassVar[str] = "mean"
    balance: ClassVar[str] = "none"
    objectives: ClassVar[tuple[str, ...]] = ("r2", "r", "mae")
    never_pooled: ClassVar[tuple[str, ...]] = ()
    decisive: ClassVar[tuple[str, ...]] = ("r2",)
    within_site: ClassVar[str] = "within_site_r"
    outputs: ClassVar[int] = 1

    def strata(self, labels: Array) -> Array:
        """Bins of the target, with about equally many scans in each."""
        bins = min(max(len(labels) // PEOPLE_PER_BIN, 1), MOST_BINS)
        return np.asarray(np.sort(labels).searchsorted(labels) * bins // len(labels))

    def can_score(self, true: Array) -> bool:
        """Whether one fold with these labels is enough for every score."""
        return len(true) >= 10 and bool(np.ptp(true))

    def chance(self, metric: str) -> float:
        """What guessing gets on a decisive or within-site score."""
        return 0.0

    def freedom(self, true: Array, families: Array) -> float:
        """The degrees of freedom of a score's variance: few, if few families hold the spread."""
        squares = np.bincount(families, (true - true.mean()) ** 2)
        return max(float(squares.sum() ** 2 / (squares**2).sum()), 2) if squares.any() else 2

    def score(
        self, true: Array, predictions: Predictions, weights: Array, sites: Array | None = None
    ) -> dict[str, Array]:
        """Every score, under each column of (n, weightings) weights."""
        baseline = predictions.scores[:, 0]
        true, predicted = true - baseline, predictions.predicted - baseline
        scores = {
            "r2": metrics.explained_share(true, predicted, weights),
            "r": metrics.correlation(true, predicted, weights),
            "mae": metrics.absolute_error(true, predicted, weights),
        }
        if sites is not None:
            scores["within_site_r"] = metrics.correlation(true, predicted, weights, sites)
        return scores


Task = Classification | Regression
TASKS = (Classification.name, Regression.name)


def task_of(classes: list[str] | tuple[str, ...]) -> Task:
    """The task for a target with these classes: a regression if there are none."""
    return Classification(tuple(classes)) if classes else Regression()


def class_named(classes: Sequence[str], name: str) -> str:
    """The class with this name, in any letter case."""
    same = [one for one in classes if one.casefold() == name.strip().casefold()]
    if not same:
        raise unknown("class", name, classes)
    return name if name in same else same[0]
