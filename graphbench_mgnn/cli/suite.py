"""The `suite` command."""

from pathlib import Path
from typing import Annotated

import typer
import xxhash
from typer import Option

from graphbench_mgnn.cli import training_options as training
from graphbench_mgnn.cli.options import DATASET_OPTIONS, Plugins, load_plugins
from graphbench_mgnn.reporting.text import say
from graphbench_mgnn.results.folder import slug


def suite(
    methods: Annotated[str, Option(help="Names with commas, or all, or paper.")] = "",
    tasks: Annotated[str, Option(help="open, or a TOML file that lists your own.")] = "open",
    against: training.Against = None,
    only: Annotated[str, Option(help="Run and rank only these tasks, with commas.")] = "",
    focus: Annotated[
        str | None, Option(help="The method to test against each other. Default: the first.")
    ] = None,
    columns: Annotated[
        str, Option(help="Of tasks.md and tasks.tex, with commas: tasks, score and time.")
    ] = "",
    repeats: Annotated[
        int | None, Option(help="For every task. Default: 5 for a small cohort, 1 for a large.")
    ] = None,
    trials: training.Trials = None,
    seed: Annotated[int | None, Option(help="Default: the suite's own.")] = None,
    assignments: training.Assignments = None,
    quick: training.Quick = False,
    retrain: training.Retrain = None,
    jobs: training.Jobs = None,
    memory: training.Memory = None,
    device: training.Device = "cpu",
    scheduler: training.Scheduler = None,
    debug: training.Debug = False,
    plugins: Plugins = None,
    data_dir: Annotated[Path | None, Option(help=DATASET_OPTIONS["data_dir"][1])] = None,
    out: Annotated[Path | None, Option(help="The folder. Default: one under runs/.")] = None,
) -> None:
    """Rank methods over many tasks. The same command continues an interrupted suite."""
    settings = training.parse_settings(assignments)

    from graphbench_mgnn.reporting.suite import score_tables
    from graphbench_mgnn.suite.evaluate_suite import evaluate_suite
    from graphbench_mgnn.suite.task_list import read_suite

    load_plugins(plugins)
    if out is None:
        listed = read_suite(tasks)
        rules = sorted({repr(task.rules) for task in listed.tasks})
        identity = (listed.version, rules, repeats, trials, seed, quick, sorted(assignments or []))
        number = xxhash.xxh32_hexdigest(repr(identity).encode())
        out = Path("runs", f"suite-{slug(listed.name)}-{number}")
    say(f"Suite folder: {out}")
    results = evaluate_suite(
        methods,
        tasks,
        against=against,
        only=only,
        focus=focus,
        data_dir=data_dir,
        repeats=repeats,
        trials=trials,
        seed=seed,
        settings=settings,
        quick=quick,
        retrain=retrain,
        jobs=jobs,
        memory=memory,
        device=device,
        scheduler=scheduler,
        debug=debug,
        out=out,
        columns=columns,
    )
    score_tables.show(results.summary)
    say(f"\nSaved in {out}: open report.html")
    if results.failures:
        tracebacks = Path(out, "tasks", "TASK", "methods", "NAME", "error.txt")
        say(f"Tracebacks are in {tracebacks}", error=True)
        raise typer.Exit(1)
