"""Running users' files and installed packages, so that they register what they define."""

import random
import sys
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType

import xxhash

from graphbench_mgnn import sources
from graphbench_mgnn.errors import InputError

PACKAGE = "graphbench_mgnn"
ENTRY_POINT_GROUP = f"{PACKAGE}.plugins"
PLUGIN_MODULE = "graphbench_plugin_"  # how the name of a plugin file's module starts

files_run: list[Path] = []


def load_plugin(path: str | Path) -> None:
    """Run a Python file, or each one in a folder whose name doesn't start with `_`, once."""
    for file in _python_files(Path(path)):
        if file not in files_run:
            print(f"Running plugin {str(file)!r}", file=sys.stderr)
            _run_file(file)
            files_run.append(file)


def _python_files(path: Path) -> list[Path]:
    path = path.resolve()
    if not (path.is_dir() or (path.is_file() and path.suffix == ".py")):
        raise InputError(f"Plugin {path} is not a Python file or a folder. Check the path.")
    return sorted(path.glob("[!_.]*.py")) if path.is_dir() else [path]


def _run_file(file: Path) -> None:
    import cloudpickle

    name = f"{PLUGIN_MODULE}{xxhash.xxh64_hexdigest(str(file).encode())}"
    own_files = sources.with_imports([file], is_users)
    already_imported = set(sys.modules)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    sys.path.append(str(file.parent))
    try:
        with _loading(f"Plugin {file}", "Correct it."), _seeded(own_files):
            # From source: cached bytecode can miss an edit made within the same second.
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
    finally:
        sys.path.remove(str(file.parent))
    _refuse_namesakes(file, own_files[1:])
    # Workers may not see this folder, so the plugin and the files beside it travel by value.
    for imported in set(sys.modules) - already_imported:
        source = Path(getattr(sys.modules[imported], "__file__", None) or "")
        if file.parent in (source.parent, source.parent.parent) and PACKAGE not in imported:
            cloudpickle.register_pickle_by_value(sys.modules[imported])


def _refuse_namesakes(plugin: Path, helpers: list[Path]) -> None:
    """Stop if Python gave a plugin another folder's module for a helper of the same name."""
    for helper in (one for one in helpers if one.is_relative_to(plugin.parent)):
        beside = plugin.parent / helper.relative_to(plugin.parent).parts[0]
        imported = getattr(sys.modules.get(beside.stem), "__file__", None)
        used = Path(imported or beside).resolve()
        if is_users(used) and not used.is_relative_to(beside.resolve()):
            raise InputError(
                f"Plugin {plugin} imports {beside.stem}, but got {used} instead of the one beside "
                "it. Rename one of the two."
            )


@contextmanager
def _loading(plugin: str, way_out: str) -> Iterator[None]:
    """Name the plugin in whatever stops it."""
    try:
        yield
    except SystemExit as error:
        raise InputError(
            f"{plugin} called sys.exit({error.code!r}) while loading. "
            'Put its script part under `if __name__ == "__main__":`.'
        ) from error
    except Exception as error:
        raise InputError(
            f"{plugin} failed to load: {type(error).__name__}: {error}. {way_out}"
        ) from error


@contextmanager
def _seeded(files: list[Path]) -> Iterator[None]:
    """Seed the generators while these files load, so every process draws the same weights."""
    import numpy as np

    trees = map(sources.syntax_tree, files)
    imported = [module for tree in trees for module in sources.imported_modules(tree)]
    with ExitStack() as afterwards:
        if any(module.startswith(("torch", f"{PACKAGE}.nn")) for module in imported):
            import torch

            afterwards.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(0)
        afterwards.callback(random.setstate, random.getstate())
        afterwards.callback(np.random.set_state, np.random.get_state())
        random.seed(0)
        np.random.seed(0)
        yield


def is_users(file: Path) -> bool:
    """Whether a file belongs neither to this package nor to an installed one."""
    return not file.is_relative_to(Path(__file__).parent) and not sources.library_of(file)


@cache
def load_installed_plugins() -> None:
    """Import the packages that have an entry point for us."""
    from importlib.metadata import entry_points

    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        with _loading(f"Installed plugin '{entry_point.name}'", "Repair or uninstall its package."):
            entry_point.load()


def project_plugins() -> list[Path]:
    """The files that the nearest `pyproject.toml`, at or above the current folder, names."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        project = folder / "pyproject.toml"
        if project.is_file():
            try:
                tools = tomllib.loads(project.read_text(encoding="utf-8-sig")).get("tool", {})
            except ValueError as error:
                raise InputError(f"{project} is not valid TOML: {error}") from error
            paths = tools.get("graphbench-mgnn", {}).get("plugins", [])
            if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
                raise InputError(f'{project}: write `plugins` as a list, such as ["methods"].')
            return [file for path in paths for file in _python_files(folder / path)]
    return []
