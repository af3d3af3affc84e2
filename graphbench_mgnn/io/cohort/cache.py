"""Cohorts are processed once, and read again when a file, an option or the reader changes."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import platformdirs
import pyarrow as pa
import xxhash

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.extras import AMPLITUDES
from graphbench_mgnn.data.graphs import Graphs
from graphbench_mgnn.io.cohort.options import CohortOptions
from graphbench_mgnn.io.files import atomic_file, list_files

Reader = Callable[[Path, Sequence[str], CohortOptions], Cohort]
DETAILS = (
    *("classes", "confounds", "name", "target", "simulated", "notes", "excluded"),
    *("family_column", "has_ids", "reading", "credit"),
)


def cache_folder() -> Path:
    """The cache's folder, made private to the user since it holds subjects' data."""
    folder = Path(
        os.environ.get("GRAPHBENCH_CACHE") or platformdirs.user_cache_dir("graphbench-mgnn")
    )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def cached(
    folder: Path, options: CohortOptions, read: Reader, files: Sequence[str] | None = None
) -> Cohort:
    """What `read` makes of the folder's `files`: by default, all of them."""
    files = list_files(folder) if files is None else files
    if options.series:  # they are as large as their files
        return read(folder, files, options)
    package = Path(__file__).parents[2]
    readers = [package / part for part in ("io", "data", "datasets")]
    code = sorted(str(file) for reader in readers for file in reader.rglob("*.py"))
    named = [name for name in (options.participants, options.regions) if name]
    state = _state(os.path.join(folder, file) for file in [*files, *named, *code])  # noqa: PTH118
    entry = xxhash.xxh3_128_hexdigest(repr((folder.resolve(), options, read.__module__)).encode())
    # A cache that is absent, damaged or can't be written only costs time.
    with suppress(Exception), np.load(cache_folder() / f"{entry}.npz") as stored:
        if str(stored["state"]) == state:
            return _restore(stored)
    dataset = read(folder, files, options)
    with suppress(OSError):
        _store(dataset, state, cache_folder() / f"{entry}.npz")
    return dataset


def _state(paths: Iterable[str]) -> str:
    digest = xxhash.xxh3_128()
    for path in paths:
        digest.update(os.fsencode(path))
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116
            digest.update(f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode())
    return digest.hexdigest()


def _store(dataset: Cohort, state: str, path: Path) -> None:
    arrays = {"matrices": dataset.graphs.matrices, "labels": dataset.labels, **dataset.extras}
    arrays["participants"] = _to_bytes(dataset.participants)
    if dataset.regions is not None:
        arrays["regions"] = _to_bytes(dataset.regions)
    if dataset.missing is not None:
        arrays["missing"] = np.flatnonzero(dataset.missing)
    details = json.dumps({name: getattr(dataset, name) for name in DETAILS})
    with atomic_file(path, durable=False) as file:
        np.savez(file, allow_pickle=False, state=state, details=details, **arrays)


def _restore(stored: np.lib.npyio.NpzFile) -> Cohort:
    matrices, missing = stored["matrices"], None
    if "missing" in stored:
        missing = np.zeros(matrices.shape, bool)
        missing.ravel()[stored["missing"]] = True
    return Cohort(
        Graphs(matrices),
        stored["labels"],
        participants=_to_table(stored["participants"]),
        regions=_to_table(stored["regions"]) if "regions" in stored else None,
        missing=missing,
        extras={AMPLITUDES: stored[AMPLITUDES]} if AMPLITUDES in stored else {},
        **json.loads(str(stored["details"])),
    )


def _to_bytes(table: pd.DataFrame) -> Array:
    return np.frombuffer(pa.ipc.serialize_pandas(table), np.uint8)


def _to_table(content: Array) -> pd.DataFrame:
    return pa.ipc.deserialize_pandas(content.tobytes())
