"""Figures of a suite's ranking."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphbench_mgnn.reporting.figures.chart import Chart, Marks, shortened
from graphbench_mgnn.reporting.figures.scores import LINE_HEIGHT, time_scatter
from graphbench_mgnn.reporting.palette import BLUE, GREY
from graphbench_mgnn.reporting.suite.summary import Summary
from graphbench_mgnn.reporting.text import printable
from graphbench_mgnn.results.standings import ALPHA

SCORE_LABEL = "score (0 is chance)"


def _forest(
    rows: Sequence[dict[str, Any]], middle: str, solid: Sequence[bool], labels: tuple[str, str]
) -> list[Marks]:
    """A point and an interval a row. `labels` name the solid points and the hollow ones."""
    places, values = np.arange(len(rows)), np.array([row[middle] for row in rows])
    ends = np.ravel([[row["low"], row["high"], np.nan] for row in rows])
    marks = [Marks(ends, places.repeat(3))]
    for hollow, label in zip([False, True], labels, strict=True):
        chosen = np.array(solid) != hollow
        if any(chosen):
            marks.append(Marks(values[chosen], places[chosen], BLUE, "", "o", label, hollow=hollow))
    return marks


def _titled(summary: Summary, title: str) -> str:
    return printable(title) + " (simulated)" * summary.simulated


def ranking_chart(summary: Summary) -> Chart:
    """A forest plot of the ranked methods' scores."""
    names, methods = summary.ranked, summary.methods
    tied = [name in summary.tied for name in names]
    return Chart(
        _titled(summary, "Scores with 95% intervals"),
        SCORE_LABEL,
        marks=_forest([methods[n] for n in names], "score", tied, ("could be best", "trails")),
        size=(3.6, 0.3 + LINE_HEIGHT * len(names)),
        rows=[shortened(name) for name in names],
    )


def rivals_chart(summary: Summary) -> Chart:
    """A forest plot of the named method's lead over each other one."""
    rows, focus = summary.rivals, shortened(str(summary.focus))
    differs = [row["p"] < ALPHA for row in rows]
    zero = Marks([0, 0], [-0.5, len(rows) - 0.5], GREY, ":")
    fewer = [f" ({r['tasks']} of {len(summary.tasks)})" for r in rows]
    return Chart(
        _titled(summary, f"{focus} against each rival"),
        f"lead of {focus}, with 95% interval",
        marks=[zero, *_forest(rows, "difference", differs, ("differs", "no gap shown"))],
        size=(3.6, 0.3 + LINE_HEIGHT * len(rows)),
        rows=[
            shortened(row["against"]) + part * (row["tasks"] < len(summary.tasks))
            for row, part in zip(rows, fewer, strict=True)
        ],
    )


def time_chart(summary: Summary) -> Chart:
    """Each ranked method's score against the time that it took."""
    methods = summary.methods
    points = {name: (methods[name]["seconds"], methods[name]["score"]) for name in summary.ranked}
    title = _titled(summary, "Score against time")
    return time_scatter(title, "seconds on one core, all tasks", SCORE_LABEL, points)
