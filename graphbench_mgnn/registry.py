"""The two decorators, and look-up by name.

Looking a method up imports only the module that registers it, since some take seconds to load.
The plugins that a `pyproject.toml` names are run only for a name that nothing else has.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from graphbench_mgnn import plugins
from graphbench_mgnn.discovery import (
    files_declaring,
    import_datasets,
    import_methods,
    likely_files,
    method_files,
    project_declarations,
)
from graphbench_mgnn.errors import InputError, unknown
from graphbench_mgnn.plugins import PACKAGE
from graphbench_mgnn.sources import COMPUTED, declarations

Factory = TypeVar("Factory", bound=Callable[..., Any])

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
    ranking: str = "haufe"
    needs: tuple[str, ...] = ()
    suggest: Callable[[Any], Any] | None = None


_methods: dict[str, Method] = {}
_datasets: dict[str, Callable[..., Any]] = {}


def register_method(
    name: str,
    *,
    inputs: Any = "edges",
    transform: Callable[..., Any] | None = None,
    needs: str | Iterable[str] = (),
    space: Mapping[str, Any] | Callable[[Any], Any] | None = None,
    defaults: Mapping[str, Any] | None = None,
    balance: str | None = None,
    heavy: bool = False,
    sets: Iterable[str] = (),
    citation: str = "",
    ranking: str = "haufe",
    replace: bool = False,
) -> Callable[[Factory], Factory]:
    """Register a function that returns a scikit-learn estimator, or a `torch.nn.Module` class.

    Parameters
    ----------
    name : str
        What `--methods` and `evaluate` call it.
    inputs : str or callable, default "edges"
        `edges`, `matrices`, `graphs`, `dense`, a PyG transform, or a function from `Graphs` to a
        row or a PyG `Data` for each graph.
    transform : callable, optional
        Makes a scikit-learn transformer, which is fitted on the training part only.
    needs : str or list of str, optional
        What `inputs` finds in `graphs.extras`: `series`, `amplitudes`, `coordinates`, or the name
        of a second connectome.
    space : dict or callable, optional
        For each tuned parameter, an Optuna distribution or a list of choices; or a function that
        draws the parameters from an Optuna trial.
    defaults : dict, optional
        Values that differ from the stages' own, such as a network's `lr` or `max_epochs`.
    balance : str, optional
        How this method's classes are always balanced, whatever the run asks for.
    heavy : bool, default False
        Leave it out of `--quick` runs unless it is named.
    sets : list of str, optional
        The sets that it belongs to, such as `paper`.
    citation : str, optional
        Where it was published.
    ranking : str, default "haufe"
        What `explain` ranks connections by, unless told: `haufe`, `gradient` or one of its own.
    replace : bool, default False
        Allow the name to exist already, as when a notebook cell runs again.

    Returns
    -------
    callable
        A decorator, which gives the function or class back unchanged.
    """

    if not isinstance(name, str):
        raise InputError('register_method needs a name, as in @register_method("my-model").')

    def decorate(learner: Factory) -> Factory:
        _check_name("method", name, _methods, learner, replace)
        _methods[name] = Method(
            name,
            learner,
            inputs,
            transform,
            {} if callable(space) else _checked_space(name, space or {}),
            dict(defaults or {}),
            balance,
            heavy,
            tuple(sets),
            citation,
            ranking,
            (needs,) if isinstance(needs, str) else tuple(needs),
            space if callable(space) else None,
        )
        return learner

    return decorate


def _checked_space(name: str, space: Mapping[str, Any]) -> dict[str, Any]:
    for parameter, values in space.items():
        is_choice = hasattr(values, "__len__") and len(values) and not isinstance(values, str)
        if not (is_choice or type(values).__module__.startswith("optuna.")):
            raise InputError(
                f"The space of {name} gives {parameter} as {values!r}. Give a list of choices, or "
                "an Optuna distribution; a single value belongs in defaults=."
            )
    return dict(space)


def register_dataset(name: str, *, replace: bool = False) -> Callable[[Factory], Factory]:
    """Register a function that returns a `GraphDataset`.

    It is given `root` (the folder DATA_DIR/NAME) if it asks for it, and the user's options.

    Parameters
    ----------
    name : str
        What `--dataset` and `load_dataset` call it.
    replace : bool, default False
        Allow the name to exist already, as when a notebook cell runs again.

    Returns
    -------
    callable
        A decorator, which gives the function back unchanged.
    """

    def decorate(loader: Factory) -> Factory:
        _check_name("dataset", name, _datasets, loader, replace)
        _datasets[name] = loader
        return loader

    return decorate


def _check_name(
    kind: str, name: str, taken: Mapping[str, Any], factory: Callable[..., Any], replace: bool
) -> None:
    """Refuse a name that is reserved or taken, even by a built-in that isn't imported yet."""
    if not getattr(factory, "__module__", "").startswith(f"{PACKAGE}."):
        _load_built_in(kind, name)
    if not name.strip() or "," in name or name in METHOD_SETS:
        raise InputError(f"'{name}' can't name a {kind}: it is empty, reserved or has a comma.")
    if name in taken and not replace:
        raise InputError(
            f"A {kind} named '{name}' is already registered. Choose another name, "
            "or pass replace=True to redefine it."
        )


def methods() -> dict[str, Method]:
    """Every method. This imports them all, and runs the project's plugins."""
    for file in method_files():
        import_methods(file)
    plugins.load_installed_plugins()
    for file in plugins.project_plugins():
        plugins.load_plugin(file)
    return loaded_methods()


def loaded_methods() -> dict[str, Method]:
    """The methods whose files have been run so far."""
    return dict(sorted(_methods.items()))


def datasets() -> dict[str, Callable[..., Any]]:
    """Every dataset but those of the project's plugins that haven't been run."""
    import_datasets()
    plugins.load_installed_plugins()
    return dict(sorted(_datasets.items()))


def find_method(name: str) -> Method | None:
    """The method of this name, if there is one."""
    _load_built_in("method", name)
    if name not in _methods:
        plugins.load_installed_plugins()
        load_project_plugin("method", name)
    return _methods.get(name)


def get_method(name: str) -> Method:
    """The method of this name. If there is none, the error suggests the nearest."""
    if method := find_method(name):
        return method
    names = {*_methods, *built_in_methods(), *project_declarations("method")}
    raise unknown("method", name, [*sorted(names), *METHOD_SETS])


def select_methods(names: str | Iterable[str], skip_heavy: bool = False) -> list[Method]:
    """Expand names and sets (`all`, `paper`). A heavy method that is named is always kept."""
    selected: dict[str, Method] = {}
    for name in map(str.strip, names.split(",") if isinstance(names, str) else names):
        if name in METHOD_SETS:
            selected |= {one.name: one for one in _members(name) if not (skip_heavy and one.heavy)}
        else:
            selected[name] = get_method(name)
    return list(selected.values())


def _members(method_set: str) -> Iterable[Method]:
    if method_set == "all":
        return methods().values()
    for file in method_files():
        for declared in declarations(file, "method"):
            sets = declared.options.get("sets", declared.options.get("**", ()))
            if sets is COMPUTED or method_set in sets:
                import_methods(file)
    return [method for method in loaded_methods().values() if method_set in method.sets]


def load_project_plugin(kind: str, name: str) -> None:
    """Run as few of the project's plugins as it takes to register this method or dataset."""
    registered = _methods if kind == "method" else _datasets
    if name not in registered:
        for file in likely_files(plugins.project_plugins(), kind, name):
            plugins.load_plugin(file)
            if name in registered:
                return


def built_in_methods() -> list[str]:
    """The built-in methods' names. A module is imported only if it computes those it registers."""
    names = {one.name for file in method_files() for one in declarations(file, "method")}
    for file in files_declaring(method_files(), "method", COMPUTED):
        before = set(_methods)
        import_methods(file)
        names |= set(_methods) - before
    return sorted(names - {COMPUTED})


def _load_built_in(kind: str, name: str) -> None:
    if kind == "dataset":
        import_datasets()
    elif name not in _methods:
        files = method_files()
        for file in files_declaring(files, kind, name) or files_declaring(files, kind, COMPUTED):
            import_methods(file)
