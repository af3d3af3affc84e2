"""Listing and writing files."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

CLUTTER = re.compile(r"\.|~\$|__MACOSX$|(readme|licen[cs]e|changes|thumbs\.db)", re.IGNORECASE)


def list_files(folder: Path) -> list[str]:
    """Sorted relative paths, with `/`, of all but hidden files, READMEs and the like."""
    return sorted(_walk(str(folder), "", {os.path.realpath(folder)}))


def _walk(folder: str, prefix: str, ancestors: set[str]) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if CLUTTER.match(entry.name):
                continue
            if not entry.is_dir():
                yield prefix + entry.name
            elif (real := os.path.realpath(entry.path)) not in ancestors:
                yield from _walk(entry.path, f"{prefix}{entry.name}/", ancestors | {real})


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
