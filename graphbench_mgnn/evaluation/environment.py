"""The software and hardware behind a result."""

import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import psutil
from loky import cpu_count

LIBRARIES = (
    "graphbench-mgnn torch torch-geometric numpy scipy scikit-learn imbalanced-learn optuna "
    "gensim grakel"
)
CGROUP_MEMORY = Path("/sys/fs/cgroup/memory.max")


@cache
def environment() -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES.split():
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    memory = psutil.virtual_memory().total / 2**30
    hardware = f"{platform.system()} {platform.machine()}, {cpu_count()} cores, {memory:.0f} GB"
    return {"versions": versions, "hardware": hardware}


def available_memory() -> float:
    """In bytes. A container may allow less than its host has free."""
    available = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        return min(available, int(CGROUP_MEMORY.read_text()))
    return available
