"""The two decorators, look-up by name, and plugin loading."""

import pkgutil
import sys
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import cloudpickle
import xxhash

from graphbench_mgnn.errors import InputError, require_choice, unknown

Factory = TypeVar("Factory", bound=Callable[..., Any])

PACKAGE = "graphbench_mgnn"
ENTRY_POINT_GROUP = "graphbench_mgnn.plugins"
REFERENCES = "references"  # the set of methods that joins every run
METHOD_SETS = ("all", "paper", REFERENCES)


@dataclass(frozen=True)
class Method:
    """A registered method. `register_method` describes the fields."""

    name: str
    learner: Callable[..., Any]
    inputs: Any = "edges"
    transform: Callable[..., Any] | None = None
    space: Mapping[str, Any] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    balance: str | None = None
    heavy: bool = False
    sets: tuple[str, ...] = ()
    citation: str = ""
    ranking: str = "gradient"


_methods: dict[str, Method] = {}
_datasets: dict[str, Callable[..., Any]] = {}


def register_method(
    name: str,
    *,
    inputs: Any = "edges",
    transform: Callable[..., Any] | None = None,
    space: Mapping[str, Any] | None = None,
    defaults: Mapping[str, Any] | None = None,
    balance: str | None = None,
    heavy: bool = False,
    sets: Iterable[str] = (),
    citation: str = "",
    ranking: str = "gradient",
    replace: bool = False,
) -> Callable[[Factory], Factory]:
    """Register a function that returns a scikit-learn classifier, or a `torch.nn.Module` class.

    inputs: `edges`, `matrices`, `graphs`, `dense`, or a function from `Graphs` to one row a graph.
    transform: makes a scikit-learn transformer, which is fitted on the training part only.
    space: for each tuned parameter, an Optuna distribution or a list of choices.
    defaults: values that differ from the stages' own, such as a network's `lr` or `max_epochs`.
    balance: how this method's classes are always balanced, whatever the run asks for.
    heavy: leave it out of `--quick` runs unless it is named.
    ranking: which of its rankings of connections `explain` shows by default.
    replace: allow the name to exist already, as when a notebook cell runs again.
    """

    def decorate(learner: Factory) -> Factory:
        _claim("method", name, _methods, learner, replace)
        _methods[name] = Method(
            name,
            learner,
            inputs,
            transform,
            dict(space or {}),
            dict(defaults or {}),
            balance,
            heavy,
            tuple(sets),
            citation,
            ranking,
        )
        return learner

    return decorate


def register_dataset(name: str, *, replace: bool = False) -> Callable[[Factory], Factory]:
    """Register a function that returns a `GraphDataset`.

    It is given `root` (the folder DATA_DIR/NAME) if it asks for it, and the user's options.
    """

    def decorate(loader: Factory) -> Factory:
        _claim("dataset", name, _datasets, loader, replace)
        _datasets[name] = loader
        return loader

    return decorate


def _claim(
    kind: str, name: str, taken: Mapping[str, Any], factory: Callable[..., Any], replace: bool
) -> None:
    if not getattr(factory, "__module__", "").startswith(f"{PACKAGE}."):
        _load_built_ins(f"{kind}s")
    if not name.strip() or "," in name or name in METHOD_SETS:
        raise InputError(f"'{name}' can't name a {kind}: it is empty, reserved or has a comma.")
    if name in taken and not replace:
        raise InputError(
            f"A {kind} named '{name}' is already registered. Choose another name, "
            "or pass replace=True to redefine it."
        )


def methods() -> dict[str, Method]:
    _load_built_ins("methods")
    _load_installed_plugins()
    return dict(sorted(_methods.items()))


def datasets() -> dict[str, Callable[..., Any]]:
    _load_built_ins("datasets")
    _load_installed_plugins()
    return dict(sorted(_datasets.items()))


def get_method(name: str) -> Method:
    known = methods()
    require_choice("method", name, known)
    return known[name]


def select_methods(names: str | Iterable[str], skip_heavy: bool = False) -> list[Method]:
    """Expand names and sets (`all`, `paper`). A heavy method that is named is always kept."""
    known = methods()
    selected: dict[str, Method] = {}
    for name in map(str.strip, names.split(",") if isinstance(names, str) else names):
        if name in known:
            selected[name] = known[name]
        elif name in METHOD_SETS:
            selected |= {
                method.name: method
                for method in known.values()
                if name in ("all", *method.sets) and not (skip_heavy and method.heavy)
            }
        else:
            raise unknown("method", name, [*known, *METHOD_SETS])
    return list(selected.values())


def load_plugin(path: str | Path) -> None:
    """Run a Python file, or each one in a folder whose name doesn't start with `_`, once."""
    path = Path(path).resolve()
    if not (path.is_dir() or (path.is_file() and path.suffix == ".py")):
        raise InputError(f"Plugin {path} is not a Python file or a folder. Check the path.")
    for file in sorted(path.glob("[!_.]*.py")) if path.is_dir() else [path]:
        _run_plugin_file(file)


@cache
def _run_plugin_file(file: Path) -> None:
    name = f"graphbench_plugin_{xxhash.xxh64_hexdigest(str(file).encode())}"
    already_imported = set(sys.modules)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    sys.path.append(str(file.parent))
    try:
        # From source: cached bytecode can miss an edit made within the same second.
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except Exception as error:
        raise InputError(
            f"Plugin {file} failed to load: {type(error).__name__}: {error}"
        ) from error
    finally:
        sys.path.remove(str(file.parent))
    # Workers may not see this folder, so the plugin and the files beside it travel by value.
    for imported in set(sys.modules) - already_imported:
        source = Path(getattr(sys.modules[imported], "__file__", None) or "")
        if file.parent in (source.parent, source.parent.parent) and PACKAGE not in imported:
            cloudpickle.register_pickle_by_value(sys.modules[imported])


@cache
def _load_built_ins(subpackage: str) -> None:
    package = import_module(f"{PACKAGE}.{subpackage}")
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        import_module(module.name)


@cache
def _load_installed_plugins() -> None:
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry_point.load()
        except Exception as error:
            raise InputError(
                f"Installed plugin '{entry_point.name}' failed to load: {error}. "
                "Repair or uninstall its package."
            ) from error
    for folder in _project_plugin_folders():
        load_plugin(folder)


def _project_plugin_folders() -> list[Path]:
    for folder in (Path.cwd(), *Path.cwd().parents):
        project = folder / "pyproject.toml"
        if project.is_file():
            try:
                tools = tomllib.loads(project.read_text(encoding="utf-8-sig")).get("tool", {})
            except ValueError as error:
                raise InputError(f"{project} is not valid TOML: {error}") from error
            return [folder / path for path in tools.get("graphbench-mgnn", {}).get("plugins", [])]
    return []
