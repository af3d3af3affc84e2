"""The `run` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from graphbench_mgnn.cli import training_options as training
from graphbench_mgnn.cli.options import (
    DatasetOptions,
    Plugins,
    load_plugins,
    with_dataset_options,
)
from graphbench_mgnn.reporting.leaderboards import board
from graphbench_mgnn.reporting.leaderboards.records import experiment_name
from graphbench_mgnn.reporting.text import say
from graphbench_mgnn.results.folder import RunFolder

if TYPE_CHECKING:
    from graphbench_mgnn.evaluation.experiment import Experiment


@with_dataset_options()
def run(
    reader: DatasetOptions,
    dataset: Annotated[str, Option(help="A name from `list datasets`, or your cohort's folder.")],
    methods: Annotated[str, Option(help="all, paper, or names with commas.")] = "paper",
    folds: Annotated[
        int | None, Option(help="Default: 3, or with --split site, one per site.")
    ] = None,
    repeats: Annotated[int | None, Option(help="Of the cross-validation. Default: 1.")] = None,
    trials: training.Trials = None,
    seed: int = 0,
    fold_seed: Annotated[
        int | None, Option(help="Of the folds alone, to keep them while --seed varies.")
    ] = None,
    split: Annotated[
        str, Option(help="stratified, or site to hold out whole sites.")
    ] = "stratified",
    test_dataset: Annotated[
        str | None, Option(help="Train on --dataset and score on this one.")
    ] = None,
    unrelated: Annotated[
        bool, Option("--unrelated", help="Ids that both cohorts have belong to different people.")
    ] = False,
    balance: training.Balance = None,
    objective: training.Objective = None,
    deconfound: training.Deconfound = "",
    harmonize: training.Harmonize = "",
    controls: training.Controls = None,
    positive: Annotated[
        str | None, Option(help="The class that sensitivity is of. Default: the patients.")
    ] = None,
    by: Annotated[
        list[str] | None, Option(help="Also score within this column's groups, as in sex.")
    ] = None,
    permutations: Annotated[
        int, Option(help="Repeat everything on this many shuffles of the labels, for a p-value.")
    ] = 0,
    learning_curve: Annotated[
        bool, Option("--learning-curve", help="Also train on fewer people.")
    ] = False,
    assignments: training.Assignments = None,
    quick: training.Quick = False,
    against: training.Against = None,
    retrain: training.Retrain = None,
    jobs: training.Jobs = None,
    memory: training.Memory = None,
    device: training.Device = "cpu",
    scheduler: training.Scheduler = None,
    debug: training.Debug = False,
    plugins: Plugins = None,
    out: Annotated[Path | None, Option(help="The run folder. Default: one under runs/.")] = None,
) -> None:
    """Benchmark methods on a dataset. The same command continues an interrupted run."""
    settings = training.parse_settings(assignments)

    from graphbench_mgnn.api import evaluate
    from graphbench_mgnn.registry import select_methods
    from graphbench_mgnn.reporting.inspection import show_findings

    load_plugins(plugins)
    series = any("series" in method.needs for method in select_methods(methods))
    cohort = reader.load(dataset, series=series)
    test = None
    if test_dataset is not None:
        test = reader.load(test_dataset, participants=None, exclude=None, series=series)

    def folder(experiment: "Experiment") -> Path:
        path = out or Path(
            "runs", experiment_name(experiment.header(), *sorted(map(repr, assignments or [])))
        )
        show_findings(experiment.dataset)
        stored = RunFolder(path).stored_folds()
        say(f"Run folder: {path}" + f", which already holds {stored} finished folds" * bool(stored))
        return path

    results = evaluate(
        methods,
        cohort,
        folds=folds,
        repeats=repeats,
        trials=trials,
        seed=seed,
        fold_seed=fold_seed,
        split=split,
        test_dataset=test,
        unrelated=unrelated,
        balance=balance,
        objective=objective,
        deconfound=deconfound,
        harmonize=harmonize,
        controls=controls,
        positive=positive,
        by=by,
        permutations=permutations,
        learning_curve=learning_curve,
        settings=settings,
        quick=quick,
        against=against,
        retrain=retrain,
        jobs=jobs,
        memory=memory,
        device=device,
        scheduler=scheduler,
        debug=debug,
        out=folder,
    )
    board.show(results.standings)
    say(f"\nSaved in {results.folder}: open report.html")
    if results.failures:
        say(
            f"Tracebacks are in {Path(str(results.folder), 'methods', 'NAME', 'error.txt')}",
            error=True,
        )
        raise typer.Exit(1)
