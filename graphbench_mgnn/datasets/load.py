"""Loading a dataset by name or path."""

import inspect
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphbench_mgnn import discovery, registry
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.extras import SERIES, with_connectomes
from graphbench_mgnn.data.relatives import family_column
from graphbench_mgnn.datasets.open_cohorts import OPEN_COHORTS
from graphbench_mgnn.errors import InputError, option, require_choice, unknown
from graphbench_mgnn.io.cohort.from_folder import load_folder
from graphbench_mgnn.io.cohort.options import naming_keywords
from graphbench_mgnn.io.files import holds_results, list_files

if TYPE_CHECKING:
    from graphbench_mgnn.data.dataset import GraphDataset


def load_dataset(
    dataset: str | Path,
    data_dir: str | Path | None = None,
    target: str | None = None,
    **options: Any,
) -> "GraphDataset":
    """Load a named dataset, or the cohort in a folder, as a PyG dataset.

    Parameters
    ----------
    dataset : str or Path
        A registered name, such as `lausanne`, or a folder. Open cohorts download on first use.
    data_dir : str or Path, optional
        A name's files are in `data_dir/NAME`. By default, `$GRAPHBENCH_DATA` or else `datasets`.
    target : str, optional
        The column to predict. By default, the dataset's own, or one named like a diagnosis.
    **options
        The reading options, such as `where="mean_fd < 0.2"`, or the dataset's own, such as
        `modality="dti"`. `series=True` keeps the time series, and `also={name: dataset}` adds
        second connectomes, for the methods that need them.

    Returns
    -------
    GraphDataset
    """
    from graphbench_mgnn.data.dataset import GraphDataset

    return GraphDataset.of(load_cohort(dataset, data_dir, target, **options))


@naming_keywords()
def load_cohort(
    dataset: str | Path,
    data_dir: str | Path | None = None,
    target: str | None = None,
    **options: Any,
) -> Cohort:
    """The same as `load_dataset`, without loading PyTorch.

    `target=""` reads scans without labels, and then a folder needs no table. `dataset` may also
    be one scan or a stack. Add `classes=[]` to ignore the classes in the folder's dataset.toml.
    """
    if others := options.pop("also", None):
        cohort = load_cohort(dataset, data_dir, target, **options)
        for name, other in others.items():
            if not isinstance(other, Cohort):
                own: dict[str, Any] = {"data_dir": data_dir, "target": ""}
                own |= other if isinstance(other, dict) else {"dataset": other}
                other = load_cohort(**own)
            cohort = with_connectomes(cohort, name, other)
        return cohort
    options[SERIES] = options.get(SERIES) or None
    options = {k: v for k, v in {"target": target, **options}.items() if v is not None}
    root = data_root(data_dir)
    name = dataset if isinstance(dataset, str) else ""
    family, _, member = name.partition("/")
    known = _known_datasets(name)
    if name in OPEN_COHORTS and name in _declared_by_project():
        raise InputError(f"This project's plugins register '{name}', an open cohort. Rename it.")
    if name in OPEN_COHORTS and data_dir is None:
        _require_no_namesake(name, root)
    if name in known:
        loader = known[name]
    elif member and f"{family}/NAME" in known:
        loader, options = known[f"{family}/NAME"], options | {"name": member}
    elif str(dataset) and Path(dataset).expanduser().exists():
        return load_folder(Path(dataset).expanduser(), **options)
    elif not isinstance(dataset, str) or Path(dataset).name != dataset:
        raise InputError(f"There is no folder {dataset}. Check the path.")
    elif name and (root / name).is_dir():
        return load_folder(root / name, **options)
    else:
        raise unknown("dataset or folder", dataset, [*known, *_declared_by_project()])
    return _load_registered(name, loader, root / family, options)


def _load_registered(
    name: str, loader: Callable[..., Any], root: Path, options: dict[str, Any]
) -> Cohort:
    """Call a dataset's loader. The task and the family apply afterwards, unless it takes them."""
    accepted = inspect.signature(loader).parameters
    afterwards = {}
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        afterwards = {
            key: options.pop(key) for key in {"task", "family", SERIES} & {*options} - {*accepted}
        }
        if not options.get("target"):
            options.pop("target", None)
        for key in options:
            require_choice(f"option of {name}", key, sorted(accepted.keys() - {"root"}))
    if "root" in accepted:
        options["root"] = root
    loaded = loader(**options)
    if not isinstance(loaded, Cohort):
        raise InputError(f"Dataset '{name}' returned {type(loaded).__name__}, not a GraphDataset.")
    if "family" in afterwards:
        column = family_column(loaded.participants, afterwards["family"])
        loaded = replace(loaded, family_column=column)
    return replace(loaded.with_task(afterwards.get("task", loaded.task.name)), name=name)


def given_cohort(dataset: Any, task: str | None = None, needs: Collection[str] = ()) -> Cohort:
    """The cohort that a caller means, without anything cached: its arrays may have changed.

    `needs` is what the methods need besides the graphs.
    """
    if isinstance(dataset, str | Path):
        return load_cohort(dataset, task=task, series=SERIES in needs)
    if isinstance(dataset, Cohort):
        return Cohort.of(dataset).with_task(task or dataset.task.name)
    if not (
        hasattr(dataset, "__len__") and len(dataset) and hasattr(next(iter(dataset)), "edge_index")
    ):
        raise InputError(
            "Pass a dataset's name, a folder, a PyG dataset, or GraphDataset.from_matrices(...)."
        )
    from graphbench_mgnn.data.dataset import GraphDataset

    name = str(getattr(dataset, "name", "graphs"))
    return Cohort.of(GraphDataset.from_graphs(dataset, task=task, name=name))


def _known_datasets(name: str) -> dict[str, Callable[..., Any]]:
    """The registered datasets, with any project plugin of this name. A folder loads none."""
    known, family = registry.datasets(), f"{name.partition('/')[0]}/NAME"
    if name and not {name, family} & {*known}:
        if not Path(name).expanduser().exists():
            registry.load_project_plugin("dataset", name)
            if "/" in name and family in discovery.project_declarations("dataset"):
                registry.load_project_plugin("dataset", family)
        elif name in _declared_by_project():
            raise InputError(
                f"'{name}' is both a folder and a dataset of this project's plugins. Write "
                f"./{name} for the folder, or load the plugin yourself for the dataset."
            )
    return registry.datasets()


def data_root(data_dir: str | Path | None) -> Path:
    """The folder that holds a folder for each named dataset."""
    return Path(data_dir or os.environ.get("GRAPHBENCH_DATA") or "datasets").expanduser()


def _declared_by_project() -> list[str]:
    with suppress(InputError):  # a broken project is no reason to refuse a folder
        return list(discovery.project_declarations("dataset"))
    return []


def _require_no_namesake(name: str, data_dir: Path) -> None:
    """Refuse an open cohort's name if the user's own cohort is in a folder of that name."""
    folder = Path(name)
    if not folder.is_dir() or folder.resolve() == (data_dir / name).resolve():
        return
    if not holds_results(folder) and list_files(folder):
        raise InputError(
            f"'{name}' is both a folder here and an open cohort. For the folder, write ./{name}. "
            f"For the open cohort, pass {option('data_dir', str(data_dir))}."
        )
