"""Figures of a run's leading methods, which its report shows unfolded."""

from itertools import cycle

import numpy as np

from graphbench_mgnn.errors import InputError
from graphbench_mgnn.reporting.figures.chart import (
    Chart,
    Marks,
    Plot,
    padded,
    shortened,
    titled,
)
from graphbench_mgnn.reporting.figures.drawing import with_bars
from graphbench_mgnn.reporting.figures.predictions import (
    first_predictions,
    mean_roc,
    plot_predictions,
    predicted_rows,
    roc_chart,
)
from graphbench_mgnn.reporting.palette import COLOURS, GREY
from graphbench_mgnn.reporting.wording import METRIC_NAMES
from graphbench_mgnn.results.result import RunResult
from graphbench_mgnn.results.standings import CONFOUNDS

MOST_LEADING = 3


def leading(result: RunResult) -> dict[str, tuple[str, str]]:
    """The best imaging methods and the confounds, with their colour and line in every figure."""
    ranked = result.standings.ranked(result.standings.objective, references=False)[:MOST_LEADING]
    styles = {name: (colour, "-") for name, colour in zip(ranked, COLOURS, strict=False)}
    return styles | ({CONFOUNDS: (GREY, "--")} if ranked and CONFOUNDS in result.by_method else {})


def _scored(result: RunResult, name: str, metric: str) -> str:
    score = result.standings.score(name, metric)
    return shortened(name, 16) + (f": {METRIC_NAMES[metric]} {score['mean']:z.2f}" if score else "")


@Plot
def plot_leading_methods(result: RunResult) -> Chart:
    """The three best methods and the confounds, in one ROC or one scatter.

    The ROC is the positive class's or else the mean of all classes'. The scatter has the best
    method's predictions, and each method's least-squares line.

    Parameters
    ----------
    result : Results
        A run's results.

    Returns
    -------
    matplotlib.figure.Figure
    """
    styles, classes = leading(result), result.classes
    if not styles:
        raise InputError("No imaging method of this run has a score.")
    if not classes:
        best = next(iter(styles))
        chart = plot_predictions.chart(result, best)
        chart.title = titled(result.record, f"Predicted against true (points: {shortened(best)})")
        for name, (colour, line) in styles.items():
            true, predicted = first_predictions(result, name)
            if np.ptp(true):
                ends = np.array([true.min(), true.max()])
                fitted = np.polyval(np.polyfit(true, predicted, 1), ends)
                chart.marks.append(
                    Marks(ends, fitted, colour, line, label=_scored(result, name, "r2"))
                )
        return chart
    labels = [classes.index(result.positive)] if result.positive else range(len(classes))
    # The table's AUROC is a mean over all classes, and so not the area under one of three's curve.
    metric = "" if result.positive and len(classes) > 2 else "auroc"
    marks = [
        Marks(curve[0], curve[1], colour, line, label=_scored(result, name, metric))
        for name, (colour, line) in styles.items()
        if (curve := mean_roc(result, name, labels))
    ]
    whom = f" for {shortened(result.positive)}" if result.positive else ", mean of the classes"
    return roc_chart(result, f"ROC{whom}", marks)


@Plot
def plot_calibration(result: RunResult, method: str | None = None) -> Chart:
    """What was observed against what a method predicted, in equally filled bins, with intervals.

    Parameters
    ----------
    result : Results
        A run's results.
    method : str, optional
        By default, its best imaging method.

    Returns
    -------
    matplotlib.figure.Figure
    """
    method = method or next(iter(leading(result)), "")
    predicted_rows(result, method)
    table, marks = result.calibration, []
    curves = table[table["method"] == method].groupby("positive", sort=False)
    for (positive, bins), colour in zip(curves, cycle(COLOURS)):
        marks += with_bars(bins["predicted"], bins["observed"], bins, colour, shortened(positive))
    limits = (-0.04, 1.04) if result.classes else padded([a for m in marks for a in (m.x, m.y)])
    target = shortened(result.record["data"]["target"])
    return Chart(
        titled(result.record, f"Calibration of {shortened(method)}"),
        "predicted probability" if result.classes else f"predicted {target}",
        "observed share" if result.classes else f"true {target}",
        [Marks(limits, limits, GREY, ":"), *marks],
        size=(2.6, 2.6),
        xlim=limits,
        ylim=limits,
    )


@Plot
def plot_learning_curve(result: RunResult) -> Chart:
    """The leading methods' score against the number of training people, with intervals.

    Parameters
    ----------
    result : Results
        A run's results.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if (table := result.learning_curve).empty:
        raise InputError("This run has no learning curve. Run it with learning_curve=True.")
    metric, marks = result.task.decisive[0], []
    for name, (colour, line) in leading(result).items():
        points = table[(table["method"] == name) & (table["metric"] == metric)]
        marks += with_bars(points["people"], points["score"], points, colour, shortened(name), line)
    title = titled(result.record, "Learning curve")
    return Chart(title, "training people", METRIC_NAMES[metric], marks, size=(3.4, 2.6))
