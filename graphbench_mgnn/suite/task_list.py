"""A suite's tasks, from a TOML file or from Python."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphbench_mgnn import registry
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.datasets.load import data_root, load_cohort
from graphbench_mgnn.errors import InputError, listed, reading, require_choice
from graphbench_mgnn.io.cohort.options import FILES
from graphbench_mgnn.io.text_files import read_text

OPEN = "open"
RULES = ("folds", "repeats", "trials", "seed", "split", "balance", "deconfound")
RESERVED = ("method", "score", "time", "data")  # the other columns of the tables
Tasks = str | Path | Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class SuiteTask:
    """One task of a suite. `rules` are keywords of `evaluate`, and `options` of `load_dataset`."""

    name: str
    dataset: str | Path | Cohort
    cohort: str | None
    rules: dict[str, Any]
    options: dict[str, Any]
    folder: Path  # where the list is

    def load(self, data_dir: str | Path | None, series: bool = False) -> Cohort:
        if isinstance(self.dataset, Cohort):
            return Cohort.of(self.dataset)
        beside = self.folder / self.dataset
        is_own_folder = beside.resolve() == (data_root(data_dir) / self.dataset).resolve()
        if isinstance(self.dataset, str) and beside.is_dir() and not is_own_folder:
            raise InputError(
                f"'{self.dataset}' is both a dataset and the folder {beside}. For the folder, "
                f"write ./{self.dataset}. For the dataset, move or rename the folder."
            )
        options: dict[str, Any] = {"data_dir": data_dir, "series": series} | self.options
        return load_cohort(self.dataset, **options)


@dataclass(frozen=True)
class Suite:
    name: str
    version: str
    tasks: list[SuiteTask]

    def chosen(self, only: Iterable[str]) -> list[SuiteTask]:
        """The tasks with these names, or all if there are none."""
        names = list(only)
        for name in names:
            require_choice(f"task of {self.name}", name, [task.name for task in self.tasks])
        return [task for task in self.tasks if task.name in names or not names]


def read_suite(tasks: Tasks = OPEN) -> Suite:
    """The `open` suite, a TOML file, or a list of what its `[[task]]` tables would hold."""
    if not isinstance(tasks, str | Path):
        return _suite({"task": list(tasks)}, "custom", Path())
    file = Path(__file__).with_name("open.toml") if tasks == OPEN else Path(tasks).expanduser()
    if not file.is_file():
        raise InputError(f"There is no file {file}. Name a TOML list of tasks, or '{OPEN}'.")
    with reading(file.name):
        return _suite(tomllib.loads(read_text(file)), file.stem, file.parent)


def _keys(table: Mapping[str, Any]) -> dict[str, Any]:
    return {str(key).lower().replace("-", "_"): value for key, value in table.items()}


def _suite(content: Mapping[str, Any], name: str, folder: Path) -> Suite:
    content = _keys(content)
    for key in content:
        require_choice("key of a suite", key, ["name", "version", "task", "tasks", *RULES])
    lists = [content[key] for key in ("task", "tasks") if key in content]
    tables = [one for part in lists for one in (part if isinstance(part, list) else [part])]
    if not tables or not all(
        isinstance(one, Mapping) and "dataset" in _keys(one) for one in tables
    ):
        raise InputError(
            'A suite needs tasks, each a [[task]] table with dataset = "NAME or PATH".'
        )
    shared = {rule: content[rule] for rule in RULES if rule in content}
    tasks = [_task(shared | _keys(table), folder) for table in tables]
    counts = Counter([*RESERVED, *(task.name for task in tasks)])
    if twice := [name for name, count in counts.items() if count > 1]:
        raise InputError(f"The name {listed(twice)} is taken. Give each task a `name` of its own.")
    return Suite(str(content.get("name", name)), str(content.get("version", "")), tasks)


def _task(table: dict[str, Any], folder: Path) -> SuiteTask:
    dataset, name, cohort = (table.pop(key, None) for key in ("dataset", "name", "cohort"))
    rules = {rule: table.pop(rule) for rule in RULES if rule in table}
    if not isinstance(rules.get("deconfound", ""), str | list | tuple | None):
        raise InputError('deconfound must name columns, as in deconfound = "age,site".')
    if isinstance(dataset, Cohort):
        if table:
            raise InputError(f"{listed(table)} can't apply to a dataset that is already loaded.")
        stem = dataset.name
    else:
        dataset = _located(dataset, folder)
        stem = dataset.name if isinstance(dataset, Path) else dataset
    for key in FILES:
        if key in table and (folder / str(table[key])).is_file():
            table[key] = folder / str(table[key])
    usual = "-".join([stem, *(str(table[key]) for key in ("modality", "target") if key in table)])
    return SuiteTask(str(name or usual), dataset, cohort and str(cohort), rules, table, folder)


def _located(dataset: Any, folder: Path) -> str | Path:
    """A dataset's name, or its path from the list's folder. A known name needs `./` for that."""
    if not isinstance(dataset, str | Path) or dataset == "":
        raise InputError(f"dataset must be a name or a path, not {dataset!r}.")
    path, known = folder / Path(dataset).expanduser(), registry.datasets()
    if isinstance(dataset, str):
        is_name = dataset in known or f"{dataset.partition('/')[0]}/NAME" in known
        if is_name or (Path(dataset).name == dataset and not path.exists()):
            return dataset
    return path.resolve()
