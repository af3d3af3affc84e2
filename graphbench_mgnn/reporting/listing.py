"""The tables of methods and datasets.

Importing every method takes seconds, so the built-in ones' rows are kept in `methods/rows.json`.
Write it anew with `python -m graphbench_mgnn.reporting.listing`.
"""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from graphbench_mgnn import discovery, plugins, registry
from graphbench_mgnn.reporting.text import Table
from graphbench_mgnn.sources import COMPUTED, Declaration

STORED_ROWS = Path(registry.__file__).parent / "methods" / "rows.json"
UNREAD = "known once the plugin is run"


def method_table() -> Table:
    stored = json.loads(STORED_ROWS.read_bytes())
    names = registry.built_in_methods()
    rows = {name: stored.get(name) or _row(registry.get_method(name)) for name in names}
    if find_spec("grakel") is None:
        rows["wl-oa-svm"][-1] += "\nUnavailable: needs GraKeL, and so Python 3.12 or older."
    plugins.load_installed_plugins()
    rows |= {name: _row(method) for name, method in registry.loaded_methods().items()}
    for name, (file, declared) in discovery.project_declarations("method").items():
        rows.setdefault(name, _declared_row(file, declared))
    headings = ["Method", "Inputs", "Search space", "About"]
    return Table(headings, [[name, *rows[name]] for name in sorted(rows)])


def dataset_table() -> Table:
    about = {
        name: _lines(_summary(loader.__doc__), getattr(loader, "credit", ""))
        for name, loader in registry.datasets().items()
    }
    for name, (file, declared) in discovery.project_declarations("dataset").items():
        about.setdefault(name, _lines(_summary(declared.docstring), f"From {file.name}."))
    rows = [*sorted(about.items()), ("PATH", "Your own cohort's folder.")]
    return Table(["Dataset", "Description"], rows)


def built_in_rows() -> dict[str, list[str]]:
    """What `STORED_ROWS` should hold."""
    return {name: _row(registry.get_method(name)) for name in registry.built_in_methods()}


def _row(method: registry.Method) -> list[str]:
    from graphbench_mgnn.pipeline.representations import resolve

    about = _lines(_summary(method.learner.__doc__), "Heavy." * method.heavy, method.citation)
    return [resolve(method.inputs).name, _space(method.space), about]


def _declared_row(file: Path, declared: Declaration) -> list[str]:
    """The row of a project's plugin, from its text: listing runs none of them."""
    inputs, space = declared.options.get("inputs", "edges"), declared.options.get("space") or {}
    citation = declared.options.get("citation")
    return [
        inputs if isinstance(inputs, str) else UNREAD,
        UNREAD if space is COMPUTED else _space(space),
        _lines(
            _summary(declared.docstring),
            citation if isinstance(citation, str) else "",
            f"From {file.name}.",
        ),
    ]


def _summary(docstring: str | None) -> str:
    return (docstring or "").strip().partition("\n")[0]


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _space(space: Any) -> str:
    return _lines(*(f"{name}: {_range(values)}" for name, values in space.items())) or "untuned"


def _range(values: Any) -> str:
    if hasattr(values, "low"):
        return f"{values.low:g} to {values.high:g}" + (" (log)" if values.log else "")
    return ", ".join(map(str, getattr(values, "choices", values)))


if __name__ == "__main__":
    STORED_ROWS.write_text(json.dumps(built_in_rows(), indent=1) + "\n")
