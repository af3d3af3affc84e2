"""The text that defined a function, which may be in a file, a notebook's cell or nowhere."""

import ast
import copy
import linecache
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import CodeType

from graphbench_mgnn.reach import nested_code

Definition = ast.FunctionDef | ast.Lambda


def definition(code: CodeType) -> Definition | None:
    """A function's syntax tree, without the decorator that registers it.

    None if there is no source, or if the file was edited after it was run.
    """
    linecache.checkcache(code.co_filename)
    with suppress(SyntaxError, ValueError):
        tree, compiled = _parsed("".join(linecache.getlines(code.co_filename)))
        found = [
            node for node in ast.walk(tree) if _start(node) == (code.co_name, code.co_firstlineno)
        ]
        is_current = code in compiled or not Path(code.co_filename).is_file()  # cells don't change
        if len(found) == 1 and is_current and isinstance(node := copy.copy(found[0]), Definition):
            if isinstance(node, ast.FunctionDef):
                node.decorator_list = [d for d in node.decorator_list if not _registers(d)]
            return node
    return None


def as_compiled(code: CodeType) -> str:
    """Bytecode as text, for a function without source. It depends on the version of Python."""
    return ascii(
        [
            (one.co_code, one.co_names, one.co_varnames, [_constant(c) for c in one.co_consts])
            for one in nested_code(code)
        ]
    )


def _constant(value: object) -> object:
    if isinstance(value, frozenset):
        return sorted(map(ascii, value))
    return None if isinstance(value, CodeType) else value


@lru_cache(maxsize=64)
def _parsed(text: str) -> tuple[ast.Module, list[CodeType]]:
    compiled = compile(text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return ast.parse(text), list(nested_code(compiled))


def _start(node: ast.AST) -> tuple[str, int] | None:
    if isinstance(node, ast.FunctionDef):
        return node.name, min([node.lineno, *(one.lineno for one in node.decorator_list)])
    return ("<lambda>", node.lineno) if isinstance(node, ast.Lambda) else None


def _registers(decorator: ast.expr) -> bool:
    return "register_method" in ast.unparse(getattr(decorator, "func", decorator))
