"""`evaluate_suite`: many tasks, one pool of workers and one ranking."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from graphbench_mgnn import registry
from graphbench_mgnn.api import plan_experiment
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.description import describe
from graphbench_mgnn.data.extras import SERIES
from graphbench_mgnn.errors import InputError, option, require_choice
from graphbench_mgnn.evaluation.entrants import Entrants, Settings, entered, with_variants
from graphbench_mgnn.evaluation.resources import Resources
from graphbench_mgnn.evaluation.runner import Run, train
from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.published_rows.rivals import Rivals, published_names
from graphbench_mgnn.reporting.inspection import show_findings
from graphbench_mgnn.reporting.progress import progress_bar
from graphbench_mgnn.reporting.run_results import Results
from graphbench_mgnn.reporting.suite.score_tables import chosen_columns
from graphbench_mgnn.reporting.suite.suite_results import RECORD, SuiteResults
from graphbench_mgnn.reporting.text import say
from graphbench_mgnn.reporting.wording import data_sentence
from graphbench_mgnn.results.folder import RunFolder, another_out, slug, to_json
from graphbench_mgnn.suite.cohort_names import cohort_names
from graphbench_mgnn.suite.suite_record import suite_record
from graphbench_mgnn.suite.task_list import OPEN, SuiteTask, Tasks, read_suite

Names = str | Iterable[str]
REPEATS = {200: 5, 500: 3}  # for cohorts with fewer families than this; larger ones get one


def evaluate_suite(
    methods: Entrants = (),
    tasks: Tasks = OPEN,
    *,
    against: str | None = None,
    only: Names | None = None,
    focus: str | None = None,
    data_dir: str | Path | None = None,
    repeats: int | None = None,
    trials: int | None = None,
    seed: int | None = None,
    settings: Settings | None = None,
    quick: bool = False,
    retrain: Names | None = None,
    jobs: int | None = None,
    memory: float | None = None,
    device: str = "cpu",
    scheduler: Any = None,
    debug: bool = False,
    out: str | Path | None = None,
    columns: Names | None = None,
    report: bool = True,
    progress: bool = True,
) -> SuiteResults:
    """Run methods on every task of a suite, and rank them.

    Parameters
    ----------
    methods : str, dict or list of these, optional
        As in `evaluate`. With none, `against` gives the published ranking.
    tasks : str, Path or list of dict, default "open"
        `open`, a TOML file, or a list of dictionaries like its `[[task]]` tables.
    against : {"published"}, optional
        Add the open suite's published methods, without training them.
    only : str or list of str, optional
        The names of the tasks to run and rank. By default, all.
    focus : str, optional
        The method to test against each other one. By default, the first that is named.
    data_dir : str or Path, optional
        Holds a folder for each named dataset, as in `load_dataset`.
    repeats, trials, seed : int, optional
        Replace the suite's own, in every task.
    settings, quick, retrain, jobs, memory, device, scheduler, debug
        As in `evaluate`.
    out : str or Path, optional
        A folder that stores each result as it finishes, and from which a suite continues.
    columns : str or list of str, optional
        Of the Markdown and LaTeX tables there: tasks, `score` and `time`.
    report : bool, default True
        Whether to write `report.html` there too.
    progress : bool, default True
        Whether to describe each task and show a progress bar.

    Returns
    -------
    SuiteResults
        The ranking, and each task's scores.
    """
    suite = read_suite(tasks)
    selected, names = entered(_names(methods) if isinstance(methods, str) else methods, quick)
    series = any(SERIES in method.needs for method in selected)
    if not (selected or against):
        raise InputError(f"Name the methods to run, with {option('methods')}.")
    resources = Resources.of(jobs, memory, device, scheduler, debug)
    chosen = suite.chosen(_names(only or ()))
    columns = chosen_columns(columns, [task.name for task in chosen])
    variants = with_variants(selected, settings)[0]
    if focus is not None:
        known = [*(method.name for method in variants), *(published_names() if against else ())]
        require_choice("method to focus on", focus, known)
    folder = None if out is None else _suite_folder(Path(out).expanduser())
    given = {"repeats": repeats, "trials": trials, "seed": seed}

    runs: dict[str, Run] = {}
    rivals: dict[str, Rivals | None] = {}
    for task in chosen:
        with _naming(task):
            dataset = task.load(data_dir, series)
            experiment, rivals[task.name] = plan_experiment(
                selected, names, dataset, against, settings, **_rules(task, dataset, given, quick)
            )
            own = None if folder is None else RunFolder(folder / "tasks" / slug(task.name))
            runs[task.name] = Run(experiment, resources, own, retrain or (), task.name)
        if progress:
            say(f"{task.name}: {data_sentence(describe(dataset))}", error=True)
            if isinstance(task.dataset, Path):
                show_findings(dataset)
    cohorts = cohort_names(chosen, {name: run.experiment.dataset for name, run in runs.items()})

    with ExitStack() as locks:
        if folder is not None and not (folder / RECORD).exists():
            write_atomically(folder / RECORD, to_json({}))
        for run in runs.values():
            if run.folder:
                locks.enter_context(run.folder.locked())
        with progress_bar(progress, resources.workers) as watch:
            train(list(runs.values()), watch)
        by_task = {name: _finished(run) for name, run in runs.items()}
        first = variants[0].name if names and names[0] not in registry.METHOD_SETS else None
        record = suite_record(suite, cohorts, by_task, rivals) | {"focus": focus or first}
        results = SuiteResults(record, by_task, folder)
        if folder is not None:
            results.save(folder, columns)
            if report:
                results.write_report(folder)
    return results


def _names(given: Names) -> list[str]:
    names = given.split(",") if isinstance(given, str) else given
    return [name.strip() for name in names if name.strip()]


@contextmanager
def _naming(task: SuiteTask) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"Task {task.name}: {error}") from error


def _suite_folder(folder: Path) -> Path:
    if folder.is_file() or (not (folder / RECORD).exists() and any(folder.glob("[!.]*"))):
        raise InputError(f"{folder} exists and is not a suite's folder. {another_out()}")
    return folder


def _rules(
    task: SuiteTask, dataset: Cohort, given: Mapping[str, int | None], quick: bool
) -> dict[str, Any]:
    """A task's protocol: the caller's rules, then the list's. Classes are ranked by AUROC."""
    rules = {"objective": "auroc" if dataset.classes else None, "quick": quick} | task.rules
    if rules.get("split") != "site":  # held-out sites would be the same in every repeat
        families = len(np.unique(dataset.families))
        rules.setdefault("repeats", next((REPEATS[n] for n in REPEATS if families < n), 1))
    if quick:
        rules |= {"repeats": 1, "trials": None}
    return rules | {rule: value for rule, value in given.items() if value is not None}


def _finished(run: Run) -> Results:
    # The permutation test of a cohort's signal says nothing about methods, and takes time.
    result = run.result(test_signal=False)
    results = Results(result.record, result.samples, result.by_method)
    if run.folder:
        results.folder = run.folder.path
        results.save(run.folder.path)
    return results
