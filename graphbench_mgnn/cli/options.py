"""The options that say which dataset to read, and how. Several commands share them."""

import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graphbench_mgnn.errors import InputError

if TYPE_CHECKING:
    from graphbench_mgnn.data.cohort import Cohort

Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", help="A Python file or folder that registers methods or datasets."),
]
Text, Texts = str | None, list[str] | None
DATASET_OPTIONS: dict[str, tuple[Any, str]] = {
    "data_dir": (
        Path | None,
        "Holds a folder per dataset. Default: $GRAPHBENCH_DATA, else datasets.",
    ),
    "target": (Text, "The column to predict: classes, or a number."),
    "task": (Text, "classification or regression. Default: what the target's values suggest."),
    "family": (Text, "The column of family ids, or none. Default: one with a usual name."),
    "classes": (Texts, "Labels to keep and merge, as in CN+EMCI,late=LMCI+AD."),
    "where": (Texts, "Keep rows that meet a condition, as in 'mean_fd < 0.2'."),
    "exclude": (Texts, "Subjects to leave out."),
    "confounds": (Texts, "Columns for the confounds method. Default: site, age, sex and motion."),
    "missing": (Texts, "Further codes that mean missing in the table."),
    "participants": (Text, "The participants table, if it isn't found in the folder."),
    "id_column": (Text, "The table's column of subject ids."),
    "session_column": (Text, "The table's column of sessions."),
    "pattern": (Text, "Which files to read, as in '*_connectome.csv'."),
    "select": (Texts, "BIDS name parts that files must have, as in atlas=Gordon or desc=none."),
    "variable": (Text, "Which array or sheet to read, where a file has several."),
    "regions": (
        Text,
        "A table of regions, an atlas (aal116, destrieux148) or ranges (1-74,90-163).",
    ),
    "kind": (Text, "What files hold: auto, matrix, series or regions-by-time."),
    "triangle": (
        Text,
        "For a row of edges: upper, lower, upper-diagonal or lower-diagonal, row by row.",
    ),
    "decimal": (Text, "point or comma, where a number such as 1,050 leaves it open."),
    "connectivity": (Text, "For time series: pearson (default) or partial."),
    "fisher_z": (bool | None, "Apply Fisher's z to correlations."),
    "runs": (Text, "Runs of one session: average (default), first or separate."),
    "also": (Texts, "Second connectomes of these people: NAME=DATASET[,OPTION=VALUE]."),
    "option": (Texts, "A dataset's own option, as in size=500 for synthetic."),
}


def parse_value(text: str) -> Any:
    """A number, true, false, none or a list if the text spells one; else the text."""
    try:
        return json.loads(
            {"none": "null"}.get(text.lower(), text.lower() if text.isalpha() else text)
        )
    except ValueError:
        try:
            return float(text)
        except ValueError:
            return text


def parse_assignments(items: Sequence[str] | None, flag: str, shape: str) -> dict[str, Any]:
    values = {}
    for item in items or []:
        name, _, value = (part.strip() for part in item.partition("="))
        if not (name and value) or ("." in shape and "." not in name):
            raise InputError(f"{flag} {item} must look like {flag} {shape}.")
        if name in values:
            raise InputError(f"{flag} {name} was given twice, but takes one value. Give it once.")
        values[name] = parse_value(value)
    return values


def load_plugins(paths: Sequence[Path] | None) -> None:
    from graphbench_mgnn.plugins import load_plugin

    for path in paths or []:
        load_plugin(path)


@dataclass(frozen=True)
class DatasetOptions:
    """The options that the user gave, by their names in `load_dataset`."""

    given: dict[str, Any]

    def load(self, dataset: str, **overrides: Any) -> "Cohort":
        from graphbench_mgnn.datasets.load import load_cohort

        return load_cohort(dataset, **(self.keywords() | overrides))

    def keywords(self) -> dict[str, Any]:
        """The keywords of `load_dataset`, with a dataset's own from `--option` among them."""
        options = dict(self.given)
        if "also" in options:
            others = parse_assignments(options["also"], "--also", "NAME=DATASET").items()
            options["also"] = {name: _dataset_and_options(str(text)) for name, text in others}
        return parse_assignments(options.pop("option", None), "--option", "NAME=VALUE") | options


def _dataset_and_options(text: str) -> dict[str, Any]:
    dataset, *options = text.split(",")
    return parse_assignments(options, "--also", "NAME=DATASET,OPTION=VALUE") | {"dataset": dataset}


def with_dataset_options(*left_out: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the dataset options, which it receives as `reader: DatasetOptions`."""
    names = [name for name in DATASET_OPTIONS if name not in left_out]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_reader(**arguments: Any) -> None:
            given = {name: value for name in names if (value := arguments.pop(name)) is not None}
            command(reader=DatasetOptions(given), **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "reader"]
        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[kind, typer.Option(help=text, rich_help_panel="Reading data")],
            )
            for name, (kind, text) in DATASET_OPTIONS.items()
            if name in names
        ]
        with_reader.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        with_reader.__annotations__ = {p.name: p.annotation for p in [*own, *added]}
        return with_reader

    return decorate
