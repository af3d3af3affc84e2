"""The objects that a user's code can reach: its globals, closures and attributes, and theirs."""

import dis
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache, partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from graphbench_mgnn.plugins import ENTRY_POINT_GROUP, PACKAGE, is_users

PLAIN = (str, bytes, int, float, type(None))


def is_tensor(thing: Any) -> bool:
    return "torch" in sys.modules and isinstance(thing, sys.modules["torch"].Tensor)


def is_model(thing: Any) -> bool:
    """Whether it can hold what was learned: a tensor, network, optimiser or estimator."""
    return is_tensor(thing) or any(hasattr(type(thing), name) for name in ("fit", "state_dict"))


def reachable(roots: Iterable[Any]) -> Iterator[Any]:
    """The roots and all that they refer to. The code of libraries is not looked into."""
    return _walk(roots, lambda thing: [*_parts(thing), *_referred_to(thing)])


def parts_of(roots: Iterable[Any]) -> Iterator[Any]:
    """The roots and the data inside them, down through containers and attributes."""
    return _walk(roots, _parts)


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        yield from nested_code(constant) if isinstance(constant, CodeType) else ()


def closure_values(function: FunctionType) -> dict[str, Any]:
    """The variables that a function takes from the functions around it."""
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            values[name] = cell.cell_contents
    return values


def _walk(roots: Iterable[Any], following: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
    waiting, seen = list(roots), {}
    while waiting:
        thing = waiting.pop()
        if not (isinstance(thing, PLAIN) or id(thing) in seen or is_library_code(thing)):
            seen[id(thing)] = thing
            yield thing
            waiting += following(thing)


def is_library_code(thing: Any) -> bool:
    return isinstance(thing, ModuleType) or (
        isinstance(thing, type | FunctionType) and not _is_users(thing.__module__)
    )


def _parts(thing: Any) -> Iterable[Any]:
    if isinstance(thing, dict | list | tuple | set):
        return list(thing.values() if isinstance(thing, dict) else thing)
    if isinstance(thing, type | FunctionType) or not hasattr(thing, "__dict__"):
        return []
    module = type(thing).__module__
    is_open = is_model(thing) or _is_users(module) or module == "types"
    return [vars(thing)] if is_open else []


def _referred_to(thing: Any) -> Iterable[Any]:
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, type):
        return [*vars(thing).values(), *thing.__bases__]
    if isinstance(thing, FunctionType):
        return _used_by(thing)
    wrapped = ("__wrapped__", "fget", "func") if hasattr(type(thing), "__get__") else ()
    return [type(thing), *(getattr(thing, name, None) for name in wrapped)]


def _used_by(function: FunctionType) -> list[Any]:
    names, imports = _names_in(function.__code__)
    used = [function.__globals__.get(name) for name in names]
    used += closure_values(function).values()
    for name in imports:
        with suppress(ImportError, ValueError):
            # PyTorch too, so that it is there to be seeded before the function imports it.
            used += [import_module(name)] if _is_users(name) or name.startswith("torch") else []
    modules = []
    for one in used:
        if isinstance(one, ModuleType) and one not in modules and _is_users(one.__name__):
            modules.append(one)
            used += [vars(one).get(name) for name in names]
    return [*used, function.__defaults__, function.__kwdefaults__]


@lru_cache(maxsize=4096)
def _names_in(code: CodeType) -> tuple[list[str], list[str]]:
    """The global and attribute names that some code uses, and the modules that it imports."""
    codes = list(nested_code(code))
    steps = [step for one in codes for step in dis.get_instructions(one)]
    imports = [step.argval for step in steps if step.opname == "IMPORT_NAME"]
    return [name for one in codes for name in one.co_names], imports


@cache
def _is_users(module: str | None) -> bool:
    """Whether a module is a script, a plugin or a file of the user's, and not a library."""
    package = (module or "__main__").partition(".")[0]
    if package == PACKAGE or package in sys.stdlib_module_names - {"__main__"}:
        return False
    found = None if package in sys.modules else find_spec(package)
    file = getattr(sys.modules.get(package), "__file__", found and found.origin) or ""
    return not file or is_users(Path(file)) or package in _installed_plugins()


@cache
def _installed_plugins() -> set[str]:
    from importlib.metadata import entry_points

    return {one.module.partition(".")[0] for one in entry_points(group=ENTRY_POINT_GROUP)}
