"""Figures that set the methods of a run side by side."""

from itertools import cycle

import numpy as np

from graphbench_mgnn.errors import require_choice
from graphbench_mgnn.reporting.figures.chart import Chart, Marks, Plot, shortened, titled
from graphbench_mgnn.reporting.palette import COLOURS, GREY, VERMILION
from graphbench_mgnn.reporting.wording import METRIC_NAMES
from graphbench_mgnn.results.result import RunResult
from graphbench_mgnn.results.standings import CONFOUNDS

LINE_HEIGHT = 0.24  # inches


def _shown(result: RunResult, metric: str) -> list[str]:
    return result.standings.ranked(metric, references=False) or result.standings.ranked(metric)


@Plot
def plot_intervals(result: RunResult, metric: str | None = None) -> Chart:
    """Each method's score and 95% interval, with the references as lines.

    Parameters
    ----------
    result : Results
        A run's results.
    metric : str, optional
        Such as `auroc`. By default, the run's objective.

    Returns
    -------
    matplotlib.figure.Figure
    """
    standings, metric = result.standings, metric or result.standings.objective
    require_choice("score of this run", metric, filter(standings.ranked, METRIC_NAMES))
    names = _shown(result, metric)
    scores = [result.record["methods"][name]["scores"][metric] for name in names]
    places = np.arange(len(names))
    marks = [
        Marks(np.ravel([[s["low"], s["high"], np.nan] for s in scores]), places.repeat(3)),
        Marks([score["mean"] for score in scores], places, line="", marker="o"),
    ]
    for name in standings.ranked(metric):
        if name not in names:
            mean = result.record["methods"][name]["scores"][metric]["mean"]
            colour, line = (VERMILION, "--") if name == CONFOUNDS else (GREY, ":")
            ends = [-0.5, len(names) - 0.5]
            marks.append(Marks([mean, mean], ends, colour, line, label=shortened(name)))
    return Chart(
        titled(result.record, f"95% intervals of {METRIC_NAMES[metric]}"),
        METRIC_NAMES[metric],
        marks=marks,
        size=(3.6, 0.3 + LINE_HEIGHT * len(names)),
        rows=[shortened(name) for name in names],
    )


@Plot
def plot_score_against_time(result: RunResult) -> Chart:
    """Each method's ranking score against the time that it took.

    Parameters
    ----------
    result : Results
        A run's results.

    Returns
    -------
    matplotlib.figure.Figure
    """
    metric = result.standings.objective
    methods = {name: result.record["methods"][name] for name in _shown(result, metric)}
    points = {name: (m["seconds"], m["scores"][metric]["mean"]) for name, m in methods.items()}
    title = titled(result.record, "Score against time")
    return time_scatter(title, "seconds on one core, all folds", METRIC_NAMES[metric], points)


def time_scatter(
    title: str, xlabel: str, ylabel: str, points: dict[str, tuple[float, float]]
) -> Chart:
    """A marker at each method's (seconds, score), on a logarithmic axis of time."""
    seconds = [max(time, 0.01) for time, _ in points.values()]
    styles = zip(points.items(), seconds, cycle(COLOURS), cycle("os^Dvx"))
    marks = [
        Marks([time], [score], colour, "", marker, shortened(name))
        for (name, (_, score)), time, colour, marker in styles
    ]
    size, xlim = (3.1, max(2.3, 0.17 * len(points))), (min(seconds) / 3.3, max(seconds) * 3.3)
    return Chart(title, xlabel, ylabel, marks, size=size, xlim=xlim, log_x=True)
