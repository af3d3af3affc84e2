"""The `fit` and `predict` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from graphbench_mgnn.cli import training_options as training
from graphbench_mgnn.cli.options import DatasetOptions, Plugins, load_plugins, with_dataset_options
from graphbench_mgnn.errors import InputError, listed, require_choice
from graphbench_mgnn.reporting.text import Table, say

ROWS_SHOWN = 10


@with_dataset_options()
def fit(
    reader: DatasetOptions,
    method: Annotated[str, Option(help="One name from `list methods`.")],
    dataset: Annotated[str, Option(help="A name from `list datasets`, or your cohort's folder.")],
    out: Annotated[Path, Option(help="The model's file.")],
    trials: training.Trials = None,
    seed: int = 0,
    balance: training.Balance = None,
    objective: training.Objective = None,
    deconfound: training.Deconfound = "",
    harmonize: training.Harmonize = "",
    controls: training.Controls = None,
    assignments: training.Assignments = None,
    quick: training.Quick = False,
    device: training.Device = "cpu",
    include_scans: Annotated[
        bool, Option("--include-scans", help="Save even a model that contains training scans.")
    ] = False,
    plugins: Plugins = None,
) -> None:
    """Tune a method as `run` does, train it on everyone, and save it."""
    from graphbench_mgnn.models.cohort_model import holds_scans_error, require_replaceable
    from graphbench_mgnn.models.fit import fit_model, will_hold_scans
    from graphbench_mgnn.registry import get_method
    from graphbench_mgnn.reporting.inspection import show_findings

    settings = training.parse_settings(assignments)
    for name in settings:
        require_choice("method of this model", name, [method])
    require_replaceable(out)
    load_plugins(plugins)
    needs = get_method(method).needs
    cohort = reader.load(dataset, series="series" in needs)
    show_findings(cohort)
    if not include_scans and will_hold_scans(method, cohort):
        raise holds_scans_error(method)
    model = fit_model(
        method,
        cohort,
        trials=trials,
        seed=seed,
        balance=balance,
        objective=objective,
        deconfound=deconfound,
        harmonize=harmonize,
        controls=controls,
        settings=settings,
        quick=quick,
        device=device,
    )
    model.save(out, include_scans)
    chosen = listed(f"{name}={_short(value)}" for name, value in model.about["parameters"].items())
    say(f"{model}{f', with {chosen}' * bool(chosen)}.")
    if model.about["holds_scans"]:
        say("The file contains training scans.", "yellow")
    say(f"Saved in {out}. To learn how well it predicts new people, use `run`.")


@with_dataset_options("target", "task", "classes", "family", "confounds")
def predict(
    reader: DatasetOptions,
    model: Annotated[Path, Argument(help="A file that `fit` wrote.")],
    dataset: Annotated[str, Option(help="A folder of scans, one file, or a dataset's name.")],
    out: Annotated[Path | None, Option(help="The CSV file. Default: print every row.")] = None,
    plugins: Plugins = None,
) -> None:
    """Apply a saved model to new scans, which need no labels."""
    from graphbench_mgnn.io.files import holds_predictions
    from graphbench_mgnn.io.spreadsheet import write_csv
    from graphbench_mgnn.models.cohort_model import load_model
    from graphbench_mgnn.reporting.inspection import show_findings

    if out and out.exists() and out.stat().st_size and not holds_predictions(out):
        raise InputError(f"{out} exists, and `predict` didn't write it. Pass another --out.")
    load_plugins(plugins)
    loaded = load_model(model)
    cohort = loaded.read(dataset, **reader.keywords())
    table = loaded.predict_cohort(cohort)
    say(f"{loaded}.")
    show_findings(cohort)
    shown = table.head(ROWS_SHOWN) if out else table
    Table(list(shown), [list(map(_short, row)) for row in shown.itertuples(index=False)]).show()
    if len(strange := table["subject"][table["outlier"]]):
        say(
            f"{len(strange)} of {len(table)} scans are far outside the training data, so don't "
            f"trust their predictions: {listed(strange, 5)}",
            "yellow",
        )
    if "harmonized" in table and (new := (~table["harmonized"]).sum()):
        say(f"{new} scans are of no site that the model knows, so weren't harmonised.", "yellow")
    if out:
        is_simulated = cohort.simulated or loaded.about["data"]["simulated"]
        write_csv(table.assign(data="simulated") if is_simulated else table, out)
        say(f"Saved {len(table)} predictions in {out}")


def _short(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) and abs(value) < 1000 else str(value)
