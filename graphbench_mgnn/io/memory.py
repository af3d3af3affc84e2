"""How much memory is free, and refusing what wouldn't fit in it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from graphbench_mgnn.errors import InputError

ALWAYS_FITS = 2**24  # bytes; a cohort's thousands of small files aren't each worth a look-up
OWN_CGROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By the controller that OWN_CGROUPS names: a group's limit and use, and its counts of file cache.
MEMORY_FILES = {
    "": ("memory.max", "memory.current", ("active_file", "inactive_file")),  # version 2
    "memory": (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}


def require_memory(byte_count: float, what: str) -> None:
    if byte_count > ALWAYS_FITS and byte_count > (available := available_memory()):
        raise InputError(
            f"{what} would need {byte_count / 2**30:,.1f} GB of memory, and "
            f"{available / 2**30:,.1f} GB is free. Use fewer subjects or regions, or a larger "
            "machine."
        )


def available_memory() -> float:
    """Free bytes. A container or a cluster's job may be allowed less than its host has."""
    return min([psutil.virtual_memory().available, *_room_in_cgroups()])


def _room_in_cgroups() -> Iterator[int]:
    """What is left in this process's control group and in each above it, where they set a limit."""
    lines: list[str] = []
    with suppress(OSError):
        lines = OWN_CGROUPS.read_text().splitlines()
    for _, controllers, path in (line.split(":", 2) for line in lines):
        for controller in MEMORY_FILES.keys() & controllers.split(","):
            limit, used, cache_names = MEMORY_FILES[controller]
            own = Path(path.lstrip("/"))
            for group in (CGROUPS / controller / folder for folder in (own, *own.parents)):
                with suppress(OSError, ValueError):  # no such group here, or a limit of "max"
                    yield max(
                        int((group / limit).read_text()) - _in_use(group, used, cache_names), 0
                    )


def _in_use(group: Path, used: str, cache_names: tuple[str, ...]) -> int:
    """A group's bytes in use, without cached files, which the kernel drops when it must."""
    total = 0
    with suppress(OSError):
        total = int((group / used).read_text())
        counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        total -= sum(int(counts.get(name, 0)) for name in cache_names)
    return max(total, 0)
