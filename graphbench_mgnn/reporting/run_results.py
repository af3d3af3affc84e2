"""A run's results, with the ways to read them."""

from pathlib import Path

import pandas as pd

from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.io.spreadsheet import write_csv
from graphbench_mgnn.reporting.conclusion import conclusion
from graphbench_mgnn.reporting.leaderboards import board
from graphbench_mgnn.reporting.wording import title
from graphbench_mgnn.results.explanation import Explanation, explain
from graphbench_mgnn.results.privacy import shareable
from graphbench_mgnn.results.result import RunResult
from graphbench_mgnn.results.standings import Standings


class Results(RunResult):
    """A run's scores, verdicts and predictions, as `evaluate` and `load_run` return them."""

    @property
    def leaderboard(self) -> pd.DataFrame:
        """A row per method, best first, with each score's mean, `_sd`, `_low` and `_high`."""
        rows = []
        for name in self.standings.ranked(self.standings.objective):
            method, row = self.record["methods"][name], {"method": name}
            for metric, score in method["scores"].items():
                row[metric] = score["mean"]
                row |= {f"{metric}_{part}": score[part] for part in ("sd", "low", "high")}
            rows.append(row | {"seconds": method["seconds"]})
        return pd.DataFrame(rows)

    @property
    def conclusion(self) -> str:
        """The verdicts in words, a line for each question."""
        return "\n".join(conclusion(self.standings))

    def explain(
        self, method: str | None = None, top: int = 10, ranking: str | None = None
    ) -> Explanation:
        """The connections behind a method's predictions.

        Parameters
        ----------
        method : str, optional
            By default, the run's best imaging method.
        top : int, default 10
            How many connections to list.
        ranking : str, optional
            `haufe`, `gradient`, or one of the method's own. By default, the one that it names.

        Returns
        -------
        Explanation
            With the tables `edges` and `networks`.
        """
        return explain(self, method, top, ranking)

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
        from graphbench_mgnn.reporting.report import write_report

        return write_report(self, Path(folder).expanduser())

    def to_markdown(self) -> str:
        """The leaderboard and the verdicts, as Markdown."""
        return board.markdown(Standings(shareable(self.record)))

    def to_latex(self) -> str:
        """The leaderboard as a LaTeX table."""
        table = board.table(Standings(shareable(self.record))).latex()
        return f"% {title(self.record)!a}\n{table}"

    def save(self, run: Path) -> None:
        super().save(run)
        write_atomically(run / "leaderboard.md", self.to_markdown())
        write_atomically(run / "leaderboard.tex", self.to_latex())
        write_csv(self.labelled(self.leaderboard), run / "leaderboard.csv")

    def __repr__(self) -> str:
        return board.markdown(self.standings)

    def _repr_html_(self) -> str:
        notes = [*conclusion(self.standings), *board.unscored(self.standings)]
        return board.table(self.standings).html(title(self.record), notes)


def load_run(run: str | Path) -> Results:
    """Open a finished run. Neither the data nor the methods are needed.

    Parameters
    ----------
    run : str or Path
        The folder that was its `out`.

    Returns
    -------
    Results
    """
    return Results.load(run)
