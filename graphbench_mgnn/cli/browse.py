"""The `list` and `inspect` commands."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument

from graphbench_mgnn.cli.options import DatasetOptions, Plugins, load_plugins, with_dataset_options
from graphbench_mgnn.errors import NoTarget, require_choice
from graphbench_mgnn.reporting.text import Table, say


def _summary(factory: Callable[..., Any]) -> str:
    return str(factory.__doc__ or "").strip().partition("\n")[0]


def _range(values: Any) -> str:
    if hasattr(values, "low"):
        return f"{values.low:g} to {values.high:g}" + (" (log)" if values.log else "")
    return ", ".join(map(str, getattr(values, "choices", values)))


def list_(
    what: Annotated[str, Argument(help="methods or datasets")], plugins: Plugins = None
) -> None:
    """Show the registered methods or datasets."""
    require_choice("list", what, ("methods", "datasets"))
    from graphbench_mgnn import registry

    load_plugins(plugins)
    if what == "datasets":
        rows = [[name, _summary(loader)] for name, loader in registry.datasets().items()]
        Table(["Dataset", "Description"], [*rows, ["PATH", "Your own cohort's folder."]]).show()
        return

    from graphbench_mgnn.evaluation.preflight import unavailable
    from graphbench_mgnn.pipeline.recipe import Recipe

    rows = []
    for name, method in registry.methods().items():
        recipe = Recipe(method)
        notes = [_summary(method.learner), "Heavy." * method.heavy, method.citation]
        if reason := unavailable(recipe):
            notes.append(f"Unavailable: {reason}.")
        space = "\n".join(f"{key}: {_range(values)}" for key, values in method.space.items())
        rows.append(
            [name, recipe.representation.name, space or "untuned", "\n".join(filter(None, notes))]
        )
    Table(["Method", "Inputs", "Search space", "About"], rows).show()


@with_dataset_options()
def inspect(
    reader: DatasetOptions,
    dataset: Annotated[str, Argument(help="A dataset's name, or your cohort's folder.")],
    plugins: Plugins = None,
) -> None:
    """Show what was read from a dataset, and what was left out."""
    from graphbench_mgnn.reporting.inspection import show_dataset

    load_plugins(plugins)
    try:
        show_dataset(reader.load(dataset))
    except NoTarget as hint:
        show_dataset(reader.load(dataset, target=""))
        say(str(hint), "yellow")
