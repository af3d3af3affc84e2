"""The published methods that a run is set against, once it is sure to be their experiment."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.errors import InputError, listed, option, require_choice
from graphbench_mgnn.evaluation.protocol import Protocol
from graphbench_mgnn.published_rows.signature import differences, fold_hashes, signature
from graphbench_mgnn.published_rows.store import PublishedTask, published_tasks
from graphbench_mgnn.results.outcome import FoldResult
from graphbench_mgnn.results.samples import Split
from graphbench_mgnn.results.standings import CONFOUNDS

# Trials may differ: the folds still pair the methods, and the tables give both budgets.
SHARED_RULES = ("split", "folds", "seed", "balance", "objective", "deconfound")


def _refusal(message: str) -> InputError:
    return InputError(f"{message}, or leave out {option('against')}.")


@dataclass(frozen=True)
class Rivals:
    """`names` are those of the task's methods that hold for the user's cohort."""

    task: PublishedTask
    names: list[str]

    @classmethod
    def find(cls, against: str, dataset: Cohort) -> Self:
        """The task is known by its data, whatever the cohort is called."""
        require_choice("set of rivals", against, ["published"])
        own, tasks = signature(dataset), published_tasks()
        for task in tasks:
            if not differences(own, task.signature):
                is_same = own["confounds"] == task.signature["confounds"]
                return cls(task, [name for name in task.methods if is_same or name != CONFOUNDS])
        modality = dataset.reading.get("modality")
        namesakes = [
            task
            for task in tasks
            if task.dataset == dataset.name and task.options.get("modality", modality) == modality
        ]
        if not namesakes:
            raise _refusal(
                f"{dataset.name} is none of the tasks with published results: "
                f"{listed([task.name for task in tasks], len(tasks))}. Use one of them"
            )
        task = min(namesakes, key=lambda one: len(differences(own, one.signature)))
        options = listed(f"{key}={value!r}" for key, value in task.options.items())
        raise _refusal(
            f"This {dataset.name} differs from the published task {task.name} in its "
            f"{' and '.join(differences(own, task.signature))}. Read the downloaded files with "
            f"{f'only the options {options}' if options else 'no options'}"
        )

    def require_same_experiment(self, protocol: Protocol, splits: Sequence[Split]) -> None:
        """Fewer repeats will do, since they are the first of the published ones."""
        stored, own = self.task.protocol, vars(protocol) | {"deconfound": [*protocol.deconfound]}
        other = [rule for rule in SHARED_RULES if own[rule] != stored[rule]]
        other += ["repeats"] * (protocol.repeats > stored["repeats"])
        if other:
            rules = (f"{rule} {stored[rule]}, not {own[rule]}" for rule in other)
            raise _refusal(
                f"The published results of {self.task.name} have {'; '.join(rules)}. Keep to theirs"
            )
        if fold_hashes(splits) != self.task.folds[: len(splits)]:
            raise _refusal(
                f"The folds differ from the published ones of {self.task.name}, because other "
                "scans count as one person or family. Keep the cohort's own ids"
            )

    def rows(
        self, splits: Sequence[Split], taken: Collection[str]
    ) -> Iterator[tuple[dict[str, Any], list[FoldResult]]]:
        """Each method's entry and results, under a name that none of the user's has `taken`.

        A method that doesn't apply has no results.
        """
        origin = {"version": self.task.version, "trials": self.task.protocol["trials"]}
        for name in self.names:
            entry = {key: value for key, value in self.task.methods[name].items() if key != "folds"}
            label = name
            while label in taken:
                label += " (published)"
            if label == name or not entry["reference"]:
                results = [] if "reason" in entry else self.task.results(name, splits)
                yield entry | {"name": label, "published": origin}, results


def published_names() -> list[str]:
    return sorted({name for task in published_tasks() for name in task.methods})
