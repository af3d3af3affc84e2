"""The software and hardware behind a result."""

import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import psutil
import xxhash
from joblib import cpu_count

LIBRARIES = (
    "graphbench-mgnn torch torch-geometric numpy scipy scikit-learn imbalanced-learn optuna "
    "gensim grakel"
)


@cache
def environment() -> dict[str, Any]:
    """The versions of Python and the libraries, and a line on the hardware."""
    versions = {"python": platform.python_version()}
    for library in LIBRARIES.split():
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    memory = psutil.virtual_memory().total / 2**30
    hardware = f"{platform.system()} {platform.machine()}, {cpu_count()} cores, {memory:.0f} GB"
    return {"versions": versions, "hardware": hardware}


@cache
def installation() -> str:
    """A hash of this package's source and Python's version, which pickled code depends on."""
    files = Path(__file__).parents[1].rglob("*.py")
    texts = sorted(file.read_text(encoding="utf-8") for file in files)
    return xxhash.xxh3_64_hexdigest(ascii([platform.python_version_tuple()[:2], texts]).encode())
