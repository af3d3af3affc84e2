"""Figures of how a method was tuned and trained in each fold."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from graphbench_mgnn.errors import InputError
from graphbench_mgnn.reporting.figures.chart import Chart, Marks, Plot, titled
from graphbench_mgnn.reporting.palette import COLOURS
from graphbench_mgnn.results.result import RunResult
from graphbench_mgnn.results.standings import LOWER_IS_BETTER

INNER_SCORE = "inner score"


@Plot
def plot_tuning(result: RunResult, method: str) -> Chart:
    """Every trial's inner score, and the best so far in each fold. Crosses were pruned.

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
    marks, better = [], np.fmin if result.standings.objective in LOWER_IS_BETTER else np.fmax
    for fold, colour in zip(result.folds_of(method), cycle(COLOURS)):
        values = np.array([trial["value"] for trial in fold.trials], dtype=float)
        complete = np.array([trial["state"] == "complete" for trial in fold.trials], dtype=bool)
        trials = np.arange(1, len(values) + 1)
        best = better.accumulate(np.where(complete, values, np.nan))
        marks += [
            Marks(trials[complete], values[complete], colour, "", "o", size=2.5, alpha=0.6),
            Marks(trials[~complete], values[~complete], colour, "", "x", size=3, alpha=0.4),
            Marks(trials.repeat(2)[1:], best.repeat(2)[:-1], colour),
        ]
    title = titled(result.record, "Tuning: best so far, by fold")
    return Chart(title, "trial (× pruned)", INNER_SCORE, marks, whole_x=True)


@Plot
def plot_training(result: RunResult, method: str) -> Chart:
    """The refitted network's loss in each fold.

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
    curves = [[epoch["loss"] for epoch in fold.curve] for fold in result.folds_of(method)]
    return _by_epoch(result, "Training, by fold", "loss", curves)


@Plot
def plot_validation(result: RunResult, method: str) -> Chart:
    """The chosen trial's inner score in each fold, from which the stopping epoch was picked.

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
    curves = [fold.validation_curve for fold in result.folds_of(method)]
    return _by_epoch(result, "Validation, by fold", INNER_SCORE, curves)


@Plot
def plot_scales(result: RunResult, method: str) -> Chart:
    """MGNN's scales against epoch, as in its paper's Figure 3.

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
    return _by_epoch(result, "Learned scales, by fold", "scale", learned_scales(result, method))


def has_scales(result: RunResult, method: str) -> bool:
    """Whether a method learned scales, as MGNN does."""
    curve = result.folds_of(method)[0].curve
    return bool(curve) and "scales" in curve[0]


def learned_scales(result: RunResult, method: str) -> list[list[list[float]]]:
    """The scales of each fold, after each epoch."""
    if not has_scales(result, method):
        raise InputError(f"{method} learned no scales in this run. Name a method such as mgnn.")
    return [[epoch["scales"] for epoch in fold.curve] for fold in result.folds_of(method)]


def _by_epoch(result: RunResult, title: str, label: str, curves: Sequence[Sequence[Any]]) -> Chart:
    marks = [
        Marks(
            np.arange(len(curve)) + 1, values, colour, "-", "o" * (len(curve) < 40), width=1, size=2
        )
        for curve, colour in zip(curves, cycle(COLOURS))
        for values in np.atleast_2d(np.array(curve, dtype=float).T)
    ]
    return Chart(titled(result.record, title), "epoch", label, marks, whole_x=True)
