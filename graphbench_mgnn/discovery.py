"""Which files register a method or dataset, found by reading them, and importing our own."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from graphbench_mgnn.plugins import PACKAGE, project_plugins
from graphbench_mgnn.sources import COMPUTED, Declaration, declarations, quotes


def project_declarations(kind: str) -> dict[str, tuple[Path, Declaration]]:
    """What the project's plugins would register, as far as reading them tells."""
    return {
        declared.name: (file, declared)
        for file in project_plugins()
        for declared in declarations(file, kind)
        if isinstance(declared.name, str)
    }


def likely_files(files: list[Path], kind: str, name: str) -> Iterator[Path]:
    """The files that register the name, then those that quote it, then any that compute names."""
    yield from files_declaring(files, kind, name)
    yield from (file for file in files if quotes(file, name))
    yield from files_declaring(files, kind, COMPUTED)


def files_declaring(files: list[Path], kind: str, name: Any) -> list[Path]:
    """The files that register this name, which may be `COMPUTED`."""
    if isinstance(name, str) and name.isascii():  # searching is much quicker than parsing
        files = [file for file in files if name.encode() in file.read_bytes()]
    return [file for file in files if any(one.name == name for one in declarations(file, kind))]


def method_files() -> list[Path]:
    """The modules of the built-in methods, and their helpers."""
    return sorted((Path(__file__).parent / "methods").glob("[!_]*.py"))


def import_methods(file: Path) -> None:
    import_module(f"{PACKAGE}.methods.{file.stem}")


@cache
def import_datasets() -> None:
    """Register the built-in datasets. Their modules leave slow imports to the loaders."""
    for path in sorted((Path(__file__).parent / "datasets").iterdir()):
        is_package = (path / "__init__.py").is_file()
        if is_package or (path.suffix == ".py" and declarations(path, "dataset")):
            import_module(f"{PACKAGE}.datasets.{path.stem}")
