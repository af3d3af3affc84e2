"""Keeping subjects and paths out of the files that people share."""

import re
from typing import Any

from graphbench_mgnn.results.standings import FAILED

FOLDERS = re.compile(
    r"""(?<![\w:/\\.…)])(?:[A-Za-z]:|~|\.\.?)?[\\/]+(?!\s)(?:[^\\/'"\n]+[\\/]+)+"""
)


def without_folders(value: Any) -> Any:
    """A parameter's value, or a collection of them, with only the last part of each path."""
    if isinstance(value, dict):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(without_folders, value))
    is_text = isinstance(value, str) or hasattr(value, "__fspath__")
    return FOLDERS.sub("…/", str(value)) if is_text else value


def error_type(error: str) -> str:
    """An error's type, without its message, which can quote anything."""
    return error.partition(":")[0]


def shareable(record: dict[str, Any]) -> dict[str, Any]:
    """The record without error messages, and without the folders that parameters name."""
    methods = {}
    for name, method in record["methods"].items():
        methods[name] = method | {"identity": without_folders(method["identity"])}
        if "variant_failure" in method:
            methods[name]["variant_failure"] = error_type(method["variant_failure"])
        if "reason" in method:
            hide = error_type if method["status"] == FAILED else without_folders
            methods[name]["reason"] = hide(method["reason"])
    return record | {"methods": methods}
