"""What a Python file registers, imports and does, read without running it."""

import ast
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

COMPUTED: Any = type("Computed", (), {})()  # an argument that is known only once the file runs
STANDARD_LIBRARY = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib"))
WITHOUT_EFFECT = ("annotation", "returns", "type_comment", "type_ignores", "kind", "ctx")


@dataclass(frozen=True)
class Declaration:
    """A call of `register_method` or `register_dataset`, with the docstring of what it wraps."""

    name: Any
    options: dict[str, Any]
    docstring: str


def syntax_tree(file: Path) -> ast.Module:
    """A file's syntax tree. It is empty for invalid Python, whose error shows when it is run."""
    try:
        return _parsed(file.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return ast.Module([], [])


@cache
def _parsed(source: bytes) -> ast.Module:
    return ast.parse(source)


def declarations(file: Path, kind: str) -> tuple[Declaration, ...]:
    """The methods or datasets that a file registers. `kind` is `method` or `dataset`."""
    return _declarations(syntax_tree(file), f"register_{kind}")


@cache
def _declarations(tree: ast.Module, decorator: str) -> tuple[Declaration, ...]:
    found = []
    docstrings: dict[ast.AST, str] = {}
    for node in ast.walk(tree):  # outside in, so a definition comes before its decorators
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            docstrings |= dict.fromkeys(node.decorator_list, ast.get_docstring(node) or "")
        elif isinstance(node, ast.Call) and decorator in _names(node.func):
            options = {word.arg or "**": _literal(word.value) for word in node.keywords}
            name = _literal(node.args[0]) if node.args else options.get("name", COMPUTED)
            found.append(Declaration(name, options, docstrings.get(node, "")))
    return tuple(found)


def _names(node: ast.AST) -> tuple[str, str]:
    return getattr(node, "id", ""), getattr(node, "attr", "")


def _literal(node: ast.expr) -> Any:
    with suppress(ValueError, TypeError):
        return ast.literal_eval(node)
    return COMPUTED


def quotes(file: Path, text: str) -> bool:
    """Whether a file holds this text as a string of its own."""
    nodes = ast.walk(syntax_tree(file))
    return any(isinstance(node, ast.Constant) and node.value == text for node in nodes)


@cache
def imported_modules(tree: ast.AST) -> tuple[str, ...]:
    """Dotted names that may be modules, wherever they are imported. Relative ones keep dots."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            names += [module, *(module + "." * bool(node.module) + one.name for one in node.names)]
    return tuple(dict.fromkeys(names))


def library_of(file: Path) -> str | None:
    """The installed package that a file belongs to, or `python` for the standard library."""
    for folder, name in pairwise(file.with_suffix("").parts):
        if folder in ("site-packages", "dist-packages"):
            return name
    return "python" if str(file).startswith(STANDARD_LIBRARY) else None


def with_imports(files: list[Path], follow: Callable[[Path], bool]) -> list[Path]:
    """The files, and those that they import, directly or not, as far as `follow` allows."""
    reached = list(dict.fromkeys(files))
    for file in reached:
        for module in imported_modules(syntax_tree(file)):
            reached += [
                one for one in module_files(module, file) if one not in reached and follow(one)
            ]
    return reached


def module_files(module: str, importer: Path) -> list[Path]:
    """The files that importing a module runs, be it beside the importer or installed."""
    parts = module.lstrip(".").split(".")
    dots = len(module) - len(module.lstrip("."))
    folders = [*importer.parents[dots - 1 : dots]] if dots else [importer.parent, *_roots(parts[0])]
    for folder in folders:
        stems = [folder.joinpath(*parts[: depth + 1]) for depth in range(len(parts))]
        files = [file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py"))]
        if found := [file for file in files if file.is_file()]:
            return found
    return []


def _roots(package: str) -> list[Path]:
    """The folders that Python would import a top-level name from."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(package):
            places = spec.submodule_search_locations or [spec.origin or ""]
            return [Path(place).parent for place in places if place]
    return []


def essence(node: Any) -> str:
    """Code as text without what can't change a result, in the same words under any Python.

    Comments, layout, docstrings, annotations, citations and the messages of errors are left out.
    """
    if isinstance(node, list):
        return f"[{','.join(essence(item) for item in node if not _is_docstring(item))}]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = dict(ast.iter_fields(node))
    if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
        fields["exc"] = node.exc.func
    elif isinstance(node, ast.keyword) and node.arg == "citation":
        fields["value"] = None
    elif isinstance(node, ast.Assert):
        fields["msg"] = None
    elif isinstance(node, ast.JoinedStr):  # some versions add empty pieces
        fields["values"] = [piece for piece in node.values if getattr(piece, "value", 0) != ""]
    kept = [
        f"{name}={essence(value)}"
        for name, value in sorted(fields.items())
        if name not in WITHOUT_EFFECT and value not in (None, [])  # newer versions add fields
    ]
    return f"{type(node).__name__}({','.join(kept)})"


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
