"""A suite's results, with the ways to read them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from graphbench_mgnn.errors import InputError, reading
from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.io.spreadsheet import write_csv
from graphbench_mgnn.reporting.figures.chart import Chart, Plot
from graphbench_mgnn.reporting.run_results import Results
from graphbench_mgnn.reporting.suite import charts, score_tables
from graphbench_mgnn.reporting.suite.summary import Summary
from graphbench_mgnn.results.folder import read_json, to_json
from graphbench_mgnn.results.shapes import SUITE, require_shape

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RECORD = "suite.json"
TABLES = ("ranking", "tasks", "scores", "comparisons")
Columns = str | Iterable[str] | None


@dataclass(repr=False)
class SuiteResults:
    """A suite's ranking and scores, as `evaluate_suite` returns them.

    Attributes
    ----------
    runs : dict of Results
        For each task, the results of the methods that were trained here.
    """

    record: dict[str, Any]
    runs: dict[str, Results] = field(default_factory=dict)
    folder: Path | None = None

    @classmethod
    def load(cls, folder: Path) -> "SuiteResults":
        """The ranking in a suite's folder, without `runs`."""
        if "methods" not in (record := read_json(folder / RECORD)):
            raise InputError(f"{folder} is unfinished. Repeat its `suite` command to continue it.")
        with reading(str(folder / RECORD)):
            require_shape(record, SUITE)
        return cls(record, folder=folder)

    @property
    def summary(self) -> Summary:
        return Summary(self.record)

    @property
    def ranking(self) -> pd.DataFrame:
        """A row per method, best first. One that lacks a task has no score and no rank."""
        summary, ranked = self.summary, self.summary.ranked
        rows = [
            {"method": name}
            | {part: method.get(part) for part in ("score", "low", "high")}
            | {"rank": ranked.index(name) + 1 if name in ranked else None}
            | {"tied_with_best": name in summary.tied if name in ranked else None}
            | {"p": method.get("p"), "tasks": len(method["tasks"]), "seconds": method["seconds"]}
            | {"published": bool(method["published"])}
            for name, method in summary.methods.items()
        ]
        kinds = dict.fromkeys(["score", "low", "high", "p"], "float64")
        return pd.DataFrame(rows).astype(kinds | {"rank": "Int64", "tied_with_best": "boolean"})

    @property
    def tasks(self) -> pd.DataFrame:
        """A row per method, and a column per task with its AUROC or r."""
        summary = self.summary
        values = {t: [summary.value(name, t) for name in summary.methods] for t in summary.tasks}
        table = pd.DataFrame(values, dtype=float)
        table.insert(0, "method", list(summary.methods))
        return table

    @property
    def scores(self) -> pd.DataFrame:
        """A row per method and task, with all its scores, such as accuracy and R²."""
        rows = [
            {"method": name, "task": task, "cohort": self.record["tasks"][task]["cohort"], **scores}
            for name, method in self.summary.methods.items()
            for task, scores in method["tasks"].items()
        ]
        return pd.DataFrame(rows or {"method": [], "task": [], "cohort": []})

    @property
    def comparisons(self) -> pd.DataFrame:
        """Each method's lead over each other one. `p` is corrected for that method's rivals."""
        columns = ["method", "against", "difference", "low", "high", "p", "tasks"]
        return pd.DataFrame(self.record["comparisons"], columns=columns)

    @property
    def conclusion(self) -> str:
        """The ranking in words."""
        return "\n".join(self.summary.conclusion())

    @property
    def failures(self) -> dict[str, dict[str, str]]:
        """For each task on which any method failed, each one's error."""
        return {task: run.failures for task, run in self.runs.items() if run.failures}

    def to_markdown(self, columns: Columns = None) -> str:
        """The ranking, and a table of methods by tasks, as Markdown.

        Parameters
        ----------
        columns : str or list of str, optional
            Any of the tasks, `score` and `time`. By default, the score and all tasks.
        """
        return score_tables.markdown(
            self.summary, score_tables.chosen_columns(columns, self.record["tasks"])
        )

    def to_latex(self, columns: Columns = None) -> str:
        """A LaTeX table of methods by tasks, with booktabs.

        Parameters
        ----------
        columns : str or list of str, optional
            Any of the tasks, `score` and `time`. By default, the score and all tasks.
        """
        return score_tables.latex(
            self.summary, score_tables.chosen_columns(columns, self.record["tasks"])
        )

    def plot_ranking(self) -> "Figure":
        """A forest plot of the ranked methods' scores."""
        return self._figure(charts.ranking_chart, self.summary.ranked)

    def plot_rivals(self) -> "Figure":
        """A forest plot of the named method's lead over each other one."""
        return self._figure(charts.rivals_chart, self.summary.rivals)

    def plot_score_against_time(self) -> "Figure":
        """Each ranked method's score against the time that it took."""
        return self._figure(charts.time_chart, self.summary.ranked)

    def _figure(self, chart: Callable[[Summary], Chart], rows: list[Any]) -> "Figure":
        if not rows:
            raise InputError("Nothing to draw: no method is ranked, or none is named by focus=.")
        return Plot(chart)(self.summary)

    def write_report(self, folder: str | Path) -> Path:
        """Write `report.html` and `figures/` in the folder.

        Parameters
        ----------
        folder : str or Path
            Where to write them.

        Returns
        -------
        Path
            The page.
        """
        from graphbench_mgnn.reporting.suite.report import write_report

        return write_report(self.summary, Path(folder).expanduser())

    def save(self, folder: Path, columns: Columns = None) -> None:
        for name in TABLES:
            table = getattr(self, name)
            labelled = table.assign(data="simulated") if self.summary.simulated else table
            write_csv(labelled, folder / f"{name}.csv")
        write_atomically(folder / "tasks.md", self.to_markdown(columns))
        write_atomically(folder / "tasks.tex", self.to_latex(columns))
        write_atomically(folder / RECORD, to_json(self.record))

    def __repr__(self) -> str:
        return self.to_markdown()

    def _repr_html_(self) -> str:
        notes = [*self.summary.conclusion(), *self.summary.lacking()]
        return score_tables.ranking_table(self.summary).html(self.summary.title, notes)
