"""Listing a folder's files, and writing files safely."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from graphbench_mgnn.errors import InputError

CLUTTER = re.compile(r"\.|~\$|__MACOSX$|lost\+found$|readme|licen[cs]e|changes|thumbs\.db", re.I)
RESULT_MARKERS = ("run.json", "suite.json")


def list_files(folder: Path, subfolders: bool = True) -> list[str]:
    """Sorted relative paths, with `/`, of all but hidden files, READMEs and runs' results."""
    real = Path(os.path.realpath(folder))
    return sorted(_walk(str(folder), "", {*map(str, [real, *real.parents])}, subfolders))


def holds_results(folder: str | Path) -> bool:
    """Whether `run` or `suite` wrote this folder, which people often do beside their scans."""
    return any(Path(folder, marker).is_file() for marker in RESULT_MARKERS)


def holds_predictions(path: Path) -> bool:
    """Whether `predict` wrote this file, which is then neither a scan nor a participants table."""
    with suppress(OSError), path.open("rb") as file:
        return {b"subject", b"predicted", b"outlier"} <= {
            *file.readline(10_000).strip().split(b",")
        }
    return False


def _walk(folder: str, prefix: str, ancestors: set[str], subfolders: bool) -> Iterator[str]:
    """Yield the paths. A link to a folder above is skipped, and a broken one counts as a file."""
    try:
        entries = [entry for entry in os.scandir(folder) if not CLUTTER.match(entry.name)]
    except OSError as error:
        raise InputError(f"{folder} can't be listed ({error.strerror}). Move it away.") from error
    for entry in entries:
        if not (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()):  # noqa: PTH112
            yield prefix + entry.name
        elif subfolders and not holds_results(entry.path):
            real = os.path.realpath(entry.path)
            if real not in ancestors:
                yield from _walk(entry.path, f"{prefix}{entry.name}/", ancestors | {real}, True)


@contextmanager
def atomic_file(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that appears at `path` whole, or not at all. `durable` outlasts a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
