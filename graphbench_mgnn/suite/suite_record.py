"""From the runs of a suite's tasks to its record, which holds aggregates alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from graphbench_mgnn.published_rows.rivals import Rivals
from graphbench_mgnn.results.folder import FORMAT_VERSION, FURTHER_DATA
from graphbench_mgnn.results.outcome import FoldResult
from graphbench_mgnn.results.privacy import shareable
from graphbench_mgnn.results.ranking import METRICS, TaskPredictions, rank
from graphbench_mgnn.results.result import RunResult
from graphbench_mgnn.results.scoring import Fold, Scorer
from graphbench_mgnn.suite.task_list import Suite
from graphbench_mgnn.tasks import Classification, Regression

# Each applies to one kind of task, and scores 0 there by definition.
GUESSES = (Classification.reference, Regression.reference)


@dataclass(frozen=True)
class _Row:
    """A method on a task. Without `results`, its entry has a `status` and a `reason`."""

    entry: dict[str, Any]
    results: list[FoldResult]


def suite_record(
    suite: Suite,
    cohorts: Mapping[str, str],
    runs: Mapping[str, RunResult],
    rivals: Mapping[str, Rivals | None],
) -> dict[str, Any]:
    """Rank the methods, and give the suite's record. All three mappings are by task."""
    rows = _rows(runs, rivals)
    predictions = {
        task: TaskPredictions(
            cohorts[task],
            Scorer.of(run.record, run.samples),
            run.samples.subjects,
            {
                name: list(map(Fold.of, run.samples.splits, own[task].results))
                for name, own in rows.items()
                if task in own and own[task].results
            },
        )
        for task, run in runs.items()
    }
    references = [name for name, own in rows.items() if _first(own)["reference"]]
    ranking = rank(predictions, references)
    return {
        "format_version": FORMAT_VERSION,
        "suite": {"name": suite.name, "version": suite.version, "size": len(suite.tasks)},
        "tasks": {
            task: {"cohort": cohorts[task], "metric": METRICS[run.task.name]}
            | {part: run.record[part] for part in ("data", "protocol")}
            for task, run in runs.items()
        },
        "methods": {
            name: _described(own, ranking["methods"].get(name, {"tasks": {}}), list(runs))
            for name, own in rows.items()
        },
        "comparisons": ranking["comparisons"],
    }


def _rows(
    runs: Mapping[str, RunResult], rivals: Mapping[str, Rivals | None]
) -> dict[str, dict[str, _Row]]:
    """The rows by method, then by task. None mixes two methods that have the same name."""
    rows: dict[str, dict[str, _Row]] = {}
    for task, run in runs.items():
        for name, entry in shareable(run.record)["methods"].items():
            own, results = rows.setdefault(name, {}), run.by_method.get(name, [])
            first = next((other for other in own if own[other].results), None)
            if results and first and _definition(own[first].entry) != _definition(entry):
                reason = f"its code or settings differ from those on {first}"
                entry, results = entry | {"status": "out of date", "reason": reason}, []
            own[task] = _Row(entry, results)
    taken = {name for name, own in rows.items() if not _first(own)["reference"]}
    for task, published in rivals.items():
        splits, trained = runs[task].samples.splits, runs[task].record["methods"]
        for entry, results in published.rows(splits, {*taken, *trained}) if published else ():
            rows.setdefault(entry["name"], {})[task] = _Row(entry, results)
    return {name: rows[name] for name in sorted(rows) if name not in GUESSES}


def _definition(entry: Mapping[str, Any]) -> dict[str, Any]:
    """What of a method's identity is the same on every task."""
    return {part: own for part, own in entry["identity"].items() if part != FURTHER_DATA}


def _first(rows: Mapping[str, _Row]) -> dict[str, Any]:
    return next(iter(rows.values())).entry


def _described(
    rows: Mapping[str, _Row], standing: dict[str, Any], tasks: list[str]
) -> dict[str, Any]:
    def reason(task: str) -> str:
        if task not in rows:
            return "not run"
        return "{status}: {reason}".format_map(
            {"status": "no score", "reason": "the folds don't define one"}
            if rows[task].results
            else rows[task].entry
        )

    entry = _first(rows)
    return standing | {
        **{key: entry.get(key) for key in ("reference", "published", "tuned", "citation")},
        "settings": entry["identity"]["settings"],
        "seconds": sum(result.seconds for row in rows.values() for result in row.results),
        "lacks": {task: reason(task) for task in tasks if task not in standing["tasks"]},
    }
