"""Figures of one method's predictions. Each person counts once."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from graphbench_mgnn import metrics
from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.reporting.figures.chart import (
    Chart,
    Marks,
    Note,
    Plot,
    padded,
    shortened,
    titled,
)
from graphbench_mgnn.reporting.figures.drawing import cell
from graphbench_mgnn.reporting.palette import BLACK, BLUE, COLOURS, GREY
from graphbench_mgnn.results.result import RunResult

MOST_POINTS = 2000


def predicted_rows(result: RunResult, method: str, task: str | None = None) -> tuple[Array, Array]:
    """The rows that were tested, in all repeats, and their predictions."""
    folds = result.folds_of(method)
    if task not in (None, result.task.name):
        raise InputError(f"This figure is for a {task}, and the run is not one.")
    rows = np.concatenate([split.test for split in result.samples.splits])
    return rows, np.concatenate([fold.predicted for fold in folds])


def _weights(result: RunResult, rows: Array) -> Array:
    return metrics.person_weights(result.samples.people[rows])


@Plot
def plot_confusion(result: RunResult, method: str) -> Chart:
    """The share of each true class that was given each label.

    Parameters
    ----------
    result : Results
        A run's results.
    method : str
        One of its methods.

    Returns
    -------
    matplotlib.figure.Figure
    """
    rows, predicted = predicted_rows(result, method, "classification")
    names = [shortened(name) for name in result.classes]
    counts = np.zeros((len(names), len(names)))
    np.add.at(counts, (result.samples.labels[rows], predicted), _weights(result, rows)[:, 0])
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1e-12)
    notes = [
        Note(column, row, f"{share:.0%}", colour="#ffffff" if share > 0.7 else BLACK)
        for (row, column), share in np.ndenumerate(shares)
    ]
    return Chart(
        titled(result.record, "Confusion: true class by row"),
        "predicted",
        marks=[cell(row, column, BLUE, share) for (row, column), share in np.ndenumerate(shares)],
        notes=notes if len(names) <= 8 else [],
        size=(max(2.8, 0.3 * len(names)), max(2.3, 0.16 * len(names))),
        rows=names,
        columns=names,
    )


def roc_curve(positive: Array, scores: Array, weights: Array) -> tuple[Array, Array]:
    """The false and true positive rates, at each threshold from the highest down."""
    _, level = np.unique(-scores, return_inverse=True)
    false, true = (np.bincount(level, weights * side).cumsum() for side in (~positive, positive))
    return np.append(0, false / false[-1]), np.append(0, true / true[-1])


def mean_roc(result: RunResult, method: str, labels: Sequence[int]) -> tuple[Array, Array] | None:
    """Each of these classes against the rest, averaged over them and over the folds."""
    samples, grid, curves = result.samples, np.linspace(0, 1, 201), []
    for split, fold in zip(samples.splits, result.by_method[method], strict=True):
        for label in labels:
            positive, weights = samples.labels[split.test] == label, _weights(result, split.test)
            if 0 < positive.sum() < len(positive):
                rates = roc_curve(positive, fold.scores[:, label], weights[:, 0])
                curves.append(np.interp(grid, *rates))
    return (np.append(0, grid), np.append(0, np.mean(curves, axis=0))) if curves else None


def roc_chart(result: RunResult, title: str, marks: list[Marks]) -> Chart:
    marks = [Marks([0, 1], [0, 1], GREY, ":"), *marks]
    return Chart(
        titled(result.record, title), "1 − specificity", "sensitivity", marks, size=(2.6, 2.6)
    )


@Plot
def plot_roc(result: RunResult, method: str) -> Chart:
    """The positive class or, of three or more, each against the rest, averaged over the folds.

    Parameters
    ----------
    result : Results
        A run's results.
    method : str
        One of its methods.

    Returns
    -------
    matplotlib.figure.Figure
    """
    predicted_rows(result, method, "classification")
    classes = result.classes
    shown = [result.positive] if len(classes) == 2 and result.positive else classes
    marks = [
        Marks(curve[0], curve[1], colour, label=shortened(name))
        for name, colour in zip(shown, cycle(COLOURS))
        if (curve := mean_roc(result, method, [classes.index(name)]))
    ]
    return roc_chart(result, "ROC, mean of the folds", marks)


def first_predictions(result: RunResult, method: str) -> tuple[Array, Array]:
    """The true and predicted values of each scan, from its first test."""
    rows, predicted = predicted_rows(result, method, "regression")
    _, first = np.unique(rows, return_index=True)
    return result.samples.labels[rows[first]], predicted[first]


@Plot
def plot_predictions(result: RunResult, method: str) -> Chart:
    """A regression's predicted against its true values, with each scan's first prediction.

    Parameters
    ----------
    result : Results
        A run's results.
    method : str
        One of its methods.

    Returns
    -------
    matplotlib.figure.Figure
    """
    true, predicted = first_predictions(result, method)
    step = 1 + len(true) // MOST_POINTS
    limits, target = padded([true, predicted]), shortened(result.record["data"]["target"])
    size, alpha = (4, 0.7) if len(true) < 200 else (2, 0.35)
    return Chart(
        titled(result.record, "Predicted against true"),
        f"true {target}",
        f"predicted {target}",
        [
            Marks(limits, limits, GREY, ":"),
            Marks(true[::step], predicted[::step], line="", marker="o", size=size, alpha=alpha),
        ],
        size=(2.6, 2.6),
        xlim=limits,
        ylim=limits,
    )


@Plot
def plot_sites(result: RunResult, method: str) -> Chart:
    """Each site's balanced accuracy or, under regression, its mean absolute error.

    A hollow point is a site with one class: its recall.

    Parameters
    ----------
    result : Results
        A run's results.
    method : str
        One of its methods.

    Returns
    -------
    matplotlib.figure.Figure
    """
    (rows, predicted), samples = predicted_rows(result, method), result.samples
    if samples.sites is None:
        raise InputError("This run's cohort has no sites.")
    names, marks, sites = [], [], samples.sites[rows]
    for place, site in enumerate(np.unique(sites[sites >= 0])):
        own, guessed = rows[sites == site], predicted[sites == site]
        true, weights = samples.labels[own], _weights(result, own)
        if result.classes:
            score = metrics.label_metrics(true, guessed, weights)["balanced_accuracy"]
        else:
            score = metrics.absolute_error(true, guessed, weights)
        single = bool(result.classes) and len(np.unique(true)) == 1
        marks.append(Marks(score, [place], line="", marker="o", hollow=single))
        names.append(f"{shortened(samples.site_names[site], 15)} ({round(weights.sum())})")
    label, end = "mean absolute error", 1.1 * max((one.x[0] for one in marks), default=1) or 1
    if result.classes:
        label, end = "balanced accuracy" + " (○ one class)" * any(m.hollow for m in marks), 1
        marks.insert(0, Marks([1 / len(result.classes)] * 2, [-0.5, len(names) - 0.5], GREY, ":"))
    title, size = (
        titled(result.record, "By site, with its size"),
        (2.6, max(2.3, 0.16 * len(names))),
    )
    return Chart(title, label, marks=marks, size=size, xlim=(0, end), rows=names)
