"""The results of a run, as tables and as an aggregate record."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from graphbench_mgnn.errors import InputError, reading, require_choice
from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.io.spreadsheet import write_csv
from graphbench_mgnn.results.folder import RECORD, RunFolder, read_record, to_json
from graphbench_mgnn.results.outcome import FoldResult
from graphbench_mgnn.results.positive import positive_class
from graphbench_mgnn.results.privacy import error_type, shareable, without_folders
from graphbench_mgnn.results.samples import RunSamples, Split, has_separate_test
from graphbench_mgnn.results.scoring import Fold, Scorer, family_weights
from graphbench_mgnn.results.shapes import require
from graphbench_mgnn.results.standings import ADDS_TO_CONFOUNDS, DONE, FAILED, Standings
from graphbench_mgnn.tasks import RATES, Task, task_of

if TYPE_CHECKING:  # it loads SciPy, which reading a run doesn't need
    from graphbench_mgnn.results.breakdown import Breakdown

Row = dict[str, Any]
TABLES = (
    *("scores", "verdicts", "comparisons", "hyperparameters", "trials"),
    *("predictions", "folds", "excluded"),
)
# These are written only if they have rows.
FURTHER_TABLES = (
    *("added_value", "diagnostics", "calibration"),
    *("subgroups", "permutations", "learning_curve"),
)


@dataclass
class RunResult:
    """A run's record, with the predictions behind it, as tables.

    by_method: each finished method's results, in the order of `samples.splits`.
    """

    record: dict[str, Any]
    samples: RunSamples
    by_method: dict[str, list[FoldResult]]
    folder: Path | None = None

    @classmethod
    def load(cls, run: str | Path) -> Self:
        folder = RunFolder(Path(run).expanduser())
        record, samples = read_record(folder.path), RunSamples.load(folder.path)
        classes = len(record["data"]["classes"])
        with reading(str(folder.path / RECORD)):
            are_classes = samples.labels.dtype.kind == "i"
            require(classes == (samples.labels.max() + 1) * are_classes, "its classes")

        def fold(name: str, split: Split) -> FoldResult:
            is_published = "published" in record["methods"][name]
            if not (
                file := folder.fold_file(name, split.repeat, split.fold, is_published)
            ).exists():
                raise InputError(f"{file} is missing. Repeat the `run` command to train it again.")
            result = FoldResult.load(file)
            with reading(str(file)):
                result.require_fits(len(split.test), classes, samples.edges)
            return result

        by_method = {
            name: [fold(name, split) for split in samples.splits]
            for name, method in record["methods"].items()
            if method["status"] == DONE
        }
        return cls(record, samples, by_method, folder.path)

    def save(self, run: Path) -> None:
        self.samples.save(run)
        for name in (*TABLES, *FURTHER_TABLES):
            if len(table := getattr(self, name)) or name in TABLES:
                write_csv(self.labelled(table), run / f"{name}.csv")
            else:
                (run / f"{name}.csv").unlink(missing_ok=True)
        write_atomically(run / RECORD, to_json(shareable(self.record)))

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table, with a column that says so if the data are simulated: files travel alone."""
        return table.assign(data="simulated") if self.record["data"]["simulated"] else table

    @property
    def classes(self) -> list[str]:
        """The classes' names. A regression has none."""
        return list(self.record["data"]["classes"])

    @property
    def task(self) -> Task:
        return task_of(self.classes)

    @property
    def groups(self) -> list[str]:
        """Whose mean connectomes `samples.class_means` holds."""
        target = self.record["data"]["target"]
        return self.classes or [f"low {target}", f"high {target}"]

    @cached_property
    def standings(self) -> Standings:
        return Standings(self.record)

    @property
    def failures(self) -> dict[str, str]:
        """The error of each method that failed."""
        methods = self.record["methods"].items()
        failed = {name: one["reason"] for name, one in methods if one["status"] == FAILED}
        return failed | {
            n: one["variant_failure"] for n, one in methods if "variant_failure" in one
        }

    def folds_of(self, method: str) -> list[FoldResult]:
        """A finished method's results, in the order of `samples.splits`."""
        require_choice("finished method of this run", method, self.by_method)
        return self.by_method[method]

    def _each_fold(self) -> Iterator[tuple[dict[str, Any], Split, FoldResult]]:
        for name, results in self.by_method.items():
            for split, result in zip(self.samples.splits, results, strict=True):
                yield {"method": name, "repeat": split.repeat, "fold": split.fold}, split, result

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per method, repeat and fold."""
        scorer = Scorer.of(self.record, self.samples)
        return _table(
            key
            | {name: value[0] for name, value in scorer.fold_scores(Fold.of(split, result)).items()}
            | {"seconds": result.seconds}
            for key, split, result in self._each_fold()
        )

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row per method, repeat and test sample, with a `score_CLASS` column per class."""
        classes, subjects = np.array(self.classes), np.array(self.samples.subjects)
        named: Any = classes.take if self.classes else np.asarray
        tables = [
            pd.DataFrame(
                key
                | {"sample": split.test, "subject": subjects[split.test]}
                | {"true": named(self.samples.labels[split.test])}
                | {"predicted": named(result.predicted)}
                | {f"score_{name}": result.scores[:, n] for n, name in enumerate(classes)}
            )
            for key, split, result in self._each_fold()
        ]
        return pd.concat(tables or [_table(iter([]))], ignore_index=True)

    @cached_property
    def hyperparameters(self) -> pd.DataFrame:
        """What each fold chose."""
        return _table(
            _with_parameters(key, result.parameters) for key, _, result in self._each_fold()
        )

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Every trial. `value` is its inner score: AUROC, or a regression's objective."""
        return _table(
            _with_parameters(
                key
                | {"trial": number}
                | {name: trial[name] for name in ("state", "value", "epochs")}
                | {"error": trial["error"] and error_type(trial["error"])},
                trial["parameters"],
            )
            for key, _, result in self._each_fold()
            for number, trial in enumerate(result.trials)
        )

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """`difference` is a minus b; `p_corrected` is Holm's, over all pairs on that metric."""
        columns = ["metric", "a", "b", "difference", "p", "p_corrected"]
        return pd.DataFrame(self.record["pairs"], columns=columns)

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """A row per question and method. `method` is empty where the cohort itself is asked."""
        columns = ["question", "method", "p", "holds", "metric", "estimate", "detectable"]
        return pd.DataFrame(self.record["verdicts"], columns=columns)

    @cached_property
    def added_value(self) -> pd.DataFrame:
        """Each method's `gain`, together with the covariates, over the covariates alone."""
        rows = [
            one | {"confounds": one["estimate"] - one["gain"], "combined": one["estimate"]}
            for one in self.standings.answers(ADDS_TO_CONFOUNDS)
        ]
        columns = ["method", "metric", "confounds", "combined", "gain", "low", "high", "p", "holds"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def positive(self) -> str | None:
        """The class that sensitivity and the ROC are of. With three or more, none unless named."""
        return positive_class(self.classes, self.record.get("positive"))

    @cached_property
    def breakdown(self) -> "Breakdown":
        from graphbench_mgnn.results.breakdown import Breakdown

        scorer, seed = Scorer.of(self.record, self.samples), self.record["protocol"]["seed"]
        resamples = family_weights(scorer.families.max() + 1, seed)
        return Breakdown(scorer, resamples, has_separate_test(self.samples.splits), self.positive)

    def scored_folds(self, method: str) -> list[Fold]:
        return list(map(Fold.of, self.samples.splits, self.by_method[method]))

    def _per_method(self, rows_of: Callable[[str], list[Row]], columns: str) -> pd.DataFrame:
        rows = [{"method": name} | row for name in self.by_method for row in rows_of(name)]
        return pd.DataFrame(rows, columns=["method", *columns.split()])

    def _recorded(self, part: str, columns: str) -> pd.DataFrame:
        def rows_of(name: str) -> list[Row]:
            rows = self.record["methods"][name].get(part, [])
            return rows if isinstance(rows, list) else [rows]

        return self._per_method(rows_of, columns)

    @cached_property
    def diagnostics(self) -> pd.DataFrame:
        """Sensitivity, specificity and the two predictive values, each with its interval."""

        def rows_of(name: str) -> list[Row]:
            stored: list[Row] = self.record["methods"][name].get("diagnostics", [])
            return stored or self.breakdown.diagnostics(self.scored_folds(name))

        columns = " ".join(f"{rate} {rate}_low {rate}_high" for rate in RATES)
        return self._per_method(rows_of, f"positive {columns}")

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """The mean prediction against the mean outcome, in up to ten equally filled bins."""
        return self._per_method(
            lambda name: self.breakdown.calibration(self.scored_folds(name)),
            "positive bin people predicted observed low high",
        )

    @cached_property
    def subgroups(self) -> pd.DataFrame:
        """The scores within each group of the `by` columns."""
        return self._recorded("subgroups", "by group people metric score low high")

    @cached_property
    def permutations(self) -> pd.DataFrame:
        """Each method's `score` against its scores on shuffled labels."""
        figures = "p p_corrected permutations metric score null_mean null_high"
        return self._recorded("permutations", f"{figures} procedure within_sites")

    @cached_property
    def learning_curve(self) -> pd.DataFrame:
        """The scores after training on so many `people`."""
        return self._recorded("learning_curve", "people metric score low high")

    @cached_property
    def folds(self) -> pd.DataFrame:
        """A row per repeat, fold and sample, with the `part` that it was in."""
        subjects = np.array(self.samples.subjects)
        return pd.concat(
            [
                pd.DataFrame(
                    {
                        "repeat": split.repeat,
                        "fold": split.fold,
                        "part": part,
                        "sample": rows,
                        "subject": subjects[rows],
                    }
                )
                for split in self.samples.splits
                for part, rows in (
                    ("train", split.train),
                    ("validation", split.validation),
                    ("test", split.test),
                )
                if rows is not None
            ],
            ignore_index=True,
        )

    @property
    def excluded(self) -> pd.DataFrame:
        """The subjects that were left out, with the `reason`."""
        rows = [(name, why) for why, names in self.samples.excluded.items() for name in names]
        return pd.DataFrame(rows, columns=["subject", "reason"])


def _with_parameters(row: Row, parameters: Row) -> Row:
    """The row with a column per parameter. One named like a column, as `method`, gets `param_`."""
    shown = without_folders(parameters).items()
    return row | {f"param_{name}" if name in row else name: value for name, value in shown}


def _table(rows: Iterator[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows) or {"method": [], "repeat": [], "fold": []})
