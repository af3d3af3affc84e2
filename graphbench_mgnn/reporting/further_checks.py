"""The report's sections on what a reviewer asks next, each if the run has it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from graphbench_mgnn.reporting import figures
from graphbench_mgnn.reporting.figures.leaders import leading
from graphbench_mgnn.reporting.page import Picture, Section
from graphbench_mgnn.reporting.text import Table, spoken_list
from graphbench_mgnn.reporting.wording import METRIC_NAMES, estimate, heading, number, p_cell
from graphbench_mgnn.results.result import RunResult

DIAGNOSTICS = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
}


def check_sections(result: RunResult) -> Iterator[Section]:
    if leading(result):
        for sections in (_added_value, _permutations, _diagnostics, _subgroups, _learning_curve):
            yield from sections(result)


def _rows(result: RunResult, table: Any) -> list[dict[str, Any]]:
    """A table's rows in the leaderboard's order, without the plain guess."""
    ranked = result.standings.ranked(result.standings.objective)
    rows = table.to_dict("records")
    return [
        row
        for name in ranked
        if name != result.task.reference
        for row in rows
        if row["method"] == name
    ]


def _picture(result: RunResult, name: str, draw: Callable[[RunResult], Any]) -> list[Picture]:
    return [Picture(f"{name}.svg", name.replace("-", " ").capitalize(), partial(draw, result))]


def _added_value(result: RunResult) -> Iterator[Section]:
    if not (rows := _rows(result, result.added_value)):
        return
    metric, columns = rows[0]["metric"], spoken_list(result.record["data"]["confounds"])
    cells = [
        [
            row["method"],
            *(number(row[part], metric) for part in ("confounds", "combined")),
            estimate(row["gain"], row["low"], row["high"], metric, 3),
            p_cell(row["p"]),
        ]
        for row in rows
    ]
    yield Section(
        "Does imaging add to the confounds?",
        [f"{heading(metric)} from {columns} alone, and together with each method's predictions."],
        Table(["Method", "Confounds alone", "With imaging", "Gain (95% interval)", "p"], cells),
        [
            "Here the confounds may also interact, and imaging gets no credit for what it knows of "
            "them, so the scores differ from those above. In a small cohort this understates the "
            "gain, and a high p is no evidence that there is none. p is one-sided and corrected "
            "for the number of methods; the intervals are neither."
        ],
    )


def _permutations(result: RunResult) -> Iterator[Section]:
    if not (rows := _rows(result, result.permutations)):
        return
    metric, within = rows[0]["metric"], ", within sites" * bool(rows[0]["within_sites"])
    cells = [
        [
            row["method"],
            *(number(row[part], metric) for part in ("score", "null_mean", "null_high")),
            f"{row['permutations']:,}",
            *(p_cell(row[part]) for part in ("p", "p_corrected")),
            row["procedure"],
        ]
        for row in rows
    ]
    headings = ["Method", heading(metric), "Shuffled: mean", "95th percentile", "Shuffles"]
    closed = (
        " A closed form is scored in that form on the true labels too, so its score may differ a "
        "little from the one above."
    )
    yield Section(
        "Against shuffled labels",
        [f"Each method again, on labels that were shuffled between people{within}."],
        Table([*headings, "p", "Corrected p", "Procedure"], cells),
        [
            "With N shuffles, p is never below 1 / (N + 1). The correction is for the number of "
            "methods." + closed * any(row["procedure"] == "closed form" for row in rows)
        ],
    )


def _diagnostics(result: RunResult) -> Iterator[Section]:
    calibration = _picture(result, "calibration", figures.plot_calibration.chart)
    if not result.classes:
        text = "The mean true value among people with similar predictions, with its 95% interval."
        yield Section("Calibration", [text], pictures=calibration)
        return
    cells = [
        [
            row["method"],
            row["positive"],
            *(estimate(row[name], row[f"{name}_low"], row[f"{name}_high"]) for name in DIAGNOSTICS),
        ]
        for row in _rows(result, result.diagnostics)
    ]
    yield Section(
        "Sensitivity, specificity and calibration",
        table=Table(["Method", "Positive", *DIAGNOSTICS.values()], cells),
        small_print=[
            "With 95% intervals. The positive and negative predictive values (PPV, NPV) and the "
            "calibration hold only where the classes are as common as in this cohort."
        ],
        pictures=calibration,
    )


def _subgroups(result: RunResult) -> Iterator[Section]:
    rows = _rows(result, result.subgroups)
    wanted = [result.task.decisive[0], result.standings.objective, "r", "mae"]
    wanted += ["sensitivity", "specificity"]
    for by in dict.fromkeys(row["by"] for row in rows):
        scores: dict[tuple[str, ...], dict[str, str]] = {}
        for row in (row for row in rows if row["by"] == by):
            cell = estimate(row["score"], row["low"], row["high"], row["metric"])
            key = row["method"], str(row["group"]), f"{row['people']:.0f}"
            scores.setdefault(key, {})[row["metric"]] = cell
        metrics = [m for m in dict.fromkeys(wanted) if any(m in own for own in scores.values())]
        names = [heading(m) if m in METRIC_NAMES else DIAGNOSTICS[m] for m in metrics]
        cells = [[*key, *(own.get(m, "–") for m in metrics)] for key, own in scores.items()]
        yield Section(
            f"By {by}",
            ["The same test predictions, scored for each group apart, with 95% intervals."],
            Table(["Method", by, "People", *names], cells),
        )


def _learning_curve(result: RunResult) -> Iterator[Section]:
    if len(result.learning_curve):
        text = "The same test folds, after training on fewer people. Bars are 95% intervals."
        pictures = _picture(result, "learning-curve", figures.plot_learning_curve.chart)
        yield Section("Would more people help?", [text], pictures=pictures)
