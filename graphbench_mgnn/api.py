"""`evaluate`: the benchmark in one call."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from graphbench_mgnn import registry
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.datasets.load import given_cohort
from graphbench_mgnn.errors import InputError, option, require_choice
from graphbench_mgnn.evaluation.entrants import Entrants, Settings, entered, with_variants
from graphbench_mgnn.evaluation.experiment import Experiment
from graphbench_mgnn.evaluation.external import joined
from graphbench_mgnn.evaluation.protocol import (
    Protocol,
    column_names,
    correction_rules,
    trial_count,
)
from graphbench_mgnn.evaluation.questions import Questions
from graphbench_mgnn.evaluation.resources import Resources
from graphbench_mgnn.evaluation.runner import Run, train
from graphbench_mgnn.evaluation.splits import given_splits, outer_splits, site_numbers
from graphbench_mgnn.published_rows.rivals import Rivals
from graphbench_mgnn.registry import Method
from graphbench_mgnn.reporting.progress import progress_bar
from graphbench_mgnn.reporting.run_results import Results
from graphbench_mgnn.results.folder import RunFolder
from graphbench_mgnn.results.samples import Split


def evaluate(
    methods: Entrants,
    dataset: Any,
    *,
    folds: int | None = None,
    repeats: int | None = None,
    trials: int | None = None,
    seed: int = 0,
    fold_seed: int | None = None,
    split: str = "stratified",
    splits: Iterable[Any] | None = None,
    test_dataset: Cohort | str | Path | None = None,
    unrelated: bool = False,
    task: str | None = None,
    balance: str | None = None,
    objective: str | None = None,
    deconfound: str | Iterable[str] = (),
    harmonize: str | Iterable[str] | None = None,
    controls: str | None = None,
    positive: str | int | None = None,
    by: str | Iterable[str] | None = None,
    permutations: int = 0,
    learning_curve: bool = False,
    settings: Settings | None = None,
    quick: bool = False,
    against: str | None = None,
    retrain: str | Iterable[str] | None = None,
    jobs: int | None = None,
    memory: float | None = None,
    device: str = "cpu",
    scheduler: Any = None,
    debug: bool = False,
    out: str | Path | Callable[[Experiment], Path] | None = None,
    report: bool = True,
    progress: bool = True,
) -> Results:
    """Tune and score methods on one cohort, under nested cross-validation.

    Two references join every run: `majority` (or `mean`), and `confounds`, which sees only the
    covariates.

    Parameters
    ----------
    methods : str, dict or list of these
        Names, the sets `all` and `paper`, or dictionaries of named scikit-learn estimators.
    dataset : GraphDataset, str, Path or PyG dataset
        A loaded cohort, a dataset's name, a folder, or any PyG dataset or list of graphs.
    folds : int, optional
        Outer folds: 3 by default or, with `split="site"`, one per site.
    repeats : int, default 1
        How often to draw the folds anew. Repeats narrow the intervals.
    trials : int, optional
        The most tuning trials per fold: 20, or 2 if `quick`. With 0, methods keep their defaults.
    seed : int, default 0
        Of all that is random.
    fold_seed : int, optional
        Of the folds alone, to keep them as `seed` varies.
    split : {"stratified", "site"}, default "stratified"
        `site` holds out whole sites.
    splits : list, optional
        Your own (train, test) or (train, validation, test) rows, or OGB's dictionary.
    test_dataset : GraphDataset, str or Path, optional
        Train on all of `dataset`, and score on this one.
    unrelated : bool, default False
        The ids and family ids that both cohorts have belong to different people.
    task : {"classification", "regression"}, optional
        By default, the dataset's own.
    balance : {"smote", "none", "oversample", "undersample"}, optional
        How each training part's classes are evened out: `smote` by default, `none` in a regression.
    objective : str, optional
        The score that ranks the methods: `balanced_accuracy` by default, or `r2`.
    deconfound : str or list of str, optional
        Columns whose linear effect is removed from every connection.
    harmonize : str or list of str, optional
        The column of sites that ComBat makes alike, then any columns whose effect it is to keep.
    controls : str, optional
        A class, or a condition such as `dx = HC`. Only these people fit `harmonize` and
        `deconfound`.
    positive : str, optional
        The class that sensitivity and the ROC are of. By default, the patients.
    by : str or list of str, optional
        Columns within whose groups the same predictions are scored again.
    permutations : int, default 0
        How many times to repeat everything, tuning included, on shuffled labels.
    learning_curve : bool, default False
        Also train on an eighth, a quarter, a half and three quarters of each training part.
    settings : dict, optional
        Parameters taken out of the search, such as `{"mgnn": {"epochs": 10}}`. A list of
        dictionaries gives the method a row for each.
    quick : bool, default False
        Few trials and epochs, and no heavy methods unless named. It is for trying things out.
    against : {"published"}, optional
        Add the published methods of an open task, without training them. The task's own repeats
        and objective are then the defaults.
    retrain : str or list of str, optional
        Methods whose results in `out` are to be replaced, or `all`.
    jobs : int, optional
        The processes to use. By default, one per free core.
    memory : float, optional
        The gigabytes to use. By default, all that are free.
    device : {"cpu", "cuda", "auto"}, default "cpu"
        Where networks are trained.
    scheduler : str or distributed.Client, optional
        A Dask cluster. By default, the active client if there is one.
    debug : bool, default False
        Work in this process, and raise a method's first error.
    out : str or Path, optional
        A folder that stores each result as it finishes, and from which a run continues.
    report : bool, default True
        Whether to write `report.html` there too.
    progress : bool, default True
        Whether to show a progress bar.

    Returns
    -------
    Results
        The scores, verdicts and predictions. Print it for the leaderboard.
    """
    selected, names = entered(methods, skip_heavy=quick)
    needs = {need for method in selected for need in method.needs}
    resources = Resources.of(jobs, memory, device, scheduler, debug)
    named = None if positive is None else str(positive)
    questions = Questions(named, column_names(by), permutations, learning_curve)
    experiment, rivals = plan_experiment(
        selected,
        names,
        given_cohort(dataset, task, needs),
        against,
        settings,
        folds=folds,
        repeats=repeats,
        trials=trials,
        seed=seed,
        fold_seed=fold_seed,
        split=split,
        splits=splits,
        test=None if test_dataset is None else given_cohort(test_dataset, task, needs),
        unrelated=unrelated,
        balance=balance,
        objective=objective,
        deconfound=deconfound,
        harmonize=harmonize,
        controls=controls,
        quick=quick,
    )
    path = out(experiment) if callable(out) else out
    folder = None if path is None else RunFolder(Path(path).expanduser())
    run = Run(experiment, resources, folder, retrain or (), questions=questions)
    with folder.locked() if folder else nullcontext():
        with progress_bar(progress, resources.workers) as watch:
            train([run], watch)
        for entry, stored in rivals.rows(experiment.splits, set(run.entries)) if rivals else ():
            run.adopt(entry, stored)
        result = run.result()
        results = Results(result.record, result.samples, result.by_method)
        if folder:
            results.folder = folder.path
            results.save(folder.path)
            if report:
                results.write_report(folder.path)
    return results


def plan_experiment(
    selected: list[Method],
    named: list[str],
    dataset: Cohort,
    against: str | None,
    settings: Settings | None,
    *,
    folds: int | None = None,
    repeats: int | None = None,
    trials: int | None = None,
    seed: int = 0,
    fold_seed: int | None = None,
    split: str = "stratified",
    splits: Iterable[Any] | None = None,
    test: Cohort | None = None,
    unrelated: bool = False,
    balance: str | None = None,
    objective: str | None = None,
    deconfound: str | Iterable[str] = (),
    harmonize: str | Iterable[str] | None = None,
    controls: str | None = None,
    quick: bool = False,
) -> tuple[Experiment, Rivals | None]:
    """What the keywords of `evaluate` ask to train, and the published methods that join it."""
    require_choice("split", split, ("stratified", "site"))
    rivals = None if against is None else Rivals.find(against, dataset)
    usual: dict[str, Any] = rivals.task.protocol if rivals else {"repeats": 1, "objective": None}
    protocol = Protocol.of(
        dataset.task,
        balance,
        objective or usual["objective"],
        folds=3 if folds is None else folds,
        repeats=usual["repeats"] if repeats is None else repeats,
        trials=trial_count(trials, quick),
        seed=seed,
        fold_seed=fold_seed,
        split=split,
        quick=quick,
        **correction_rules(deconfound, harmonize, controls),
    )
    if split == "site" and folds is None:
        protocol = replace(protocol, folds=len(np.unique(site_numbers(dataset))))
    for keyword, value in {"folds": folds, "fold_seed": fold_seed}.items():
        if value is not None and (splits is not None or test is not None):
            given = option("splits" if test is None else "test_dataset")
            raise InputError(f"{option(keyword)} has no effect with {given}. Leave it out.")
    dataset, protocol, outer = _split(dataset, protocol, splits, test, unrelated)
    if rivals and protocol.harmonize:
        raise InputError(
            f"The published results were not harmonised. Leave out {option('harmonize')} or "
            f"{option('against')}."
        )
    if rivals:
        rivals.require_same_experiment(protocol, outer)
    methods = _with_references(selected, named, dataset, rivals.names if rivals else [])
    methods, fixed = with_variants(methods, settings)
    return Experiment(dataset, methods, protocol, outer, fixed), rivals


def _with_references(
    selected: list[Method], named: list[str], dataset: Cohort, published: list[str]
) -> list[Method]:
    """Add the task's references, unless they are published. Others stay only if named."""
    kept = [m for m in selected if registry.REFERENCES not in m.sets or m.name in named]
    lacking = [name for name in (dataset.task.reference, "confounds") if name not in published]
    references = registry.select_methods(lacking)
    return list({method.name: method for method in [*kept, *references]}.values())


def _split(
    dataset: Cohort,
    protocol: Protocol,
    pairs: Iterable[Any] | None,
    test: Cohort | None,
    unrelated: bool,
) -> tuple[Cohort, Protocol, list[Split]]:
    ways = [option("split", "site")] * (protocol.split == "site")
    ways += [option("test_dataset")] * (test is not None) + [option("splits")] * (pairs is not None)
    if len(ways) > 1:
        raise InputError(f"{' and '.join(ways)} each decide the folds. Use one.")
    if unrelated and test is None:
        raise InputError(f"{option('unrelated', True)} needs {option('test_dataset')}.")
    if test is not None:
        both = joined(dataset, test, unrelated)
        sides = np.split(np.arange(len(both)), [len(dataset)])
        outer = given_splits([sides], both, protocol.repeats)
        return both, replace(protocol, split="test-dataset", folds=1), outer
    if pairs is None:
        return dataset, protocol, outer_splits(dataset, protocol)
    outer = given_splits(pairs, dataset, protocol.repeats)
    folds, repeats = max(split.fold for split in outer) + 1, outer[-1].repeat + 1
    return dataset, replace(protocol, split="given", folds=folds, repeats=repeats), outer
