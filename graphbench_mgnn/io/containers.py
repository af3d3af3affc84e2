"""What lies in .npz, .mat and AFNI files, which hold several arrays. Nothing is ever unpickled."""

import math
import re
import threading
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.io.grids import parse_grid
from graphbench_mgnn.io.memory import require_memory
from graphbench_mgnn.io.text_files import read_text

MATLAB_NUMBERS = ("double", "single", "logical", "sparse", "int", "uint")
# NumPy parses headers with `ast`, which Python 3.11 fails to keep apart between threads.
NUMPY_LOCK = threading.Lock()
POSITION = re.compile(r"\{\d+\}")


@dataclass(frozen=True)
class Stored:
    """An array of numbers that has not been loaded yet."""

    shape: tuple[int, ...]
    load: Callable[[], Array]


@dataclass
class Contents:
    """A file's arrays and its lists of text. `out.fc` is in a struct, and `fc{2}` in a cell array.

    A list that can't be read is there, but empty.
    """

    arrays: dict[str, Stored] = field(default_factory=dict)
    lists: dict[str, list[str]] = field(default_factory=dict)

    def add(self, name: str, item: Any) -> None:
        if isinstance(item, np.ndarray) and item.dtype == object and item.squeeze().ndim == 2:
            item = dict(zip(ascii_lowercase, item.squeeze().T, strict=False))  # a column each
        if isinstance(item, np.ndarray) and item.dtype.kind in "OUS":
            item = (item.astype(str) if item.dtype.kind == "S" else item).ravel().tolist()
        if isinstance(item, dict):
            for key, member in item.items():
                self.add(f"{name}.{key}".lstrip("."), member)
        elif hasattr(item, "_fieldnames"):  # a struct that SciPy has left inside a cell array
            self.add(name, {key: getattr(item, key) for key in item._fieldnames})
        elif isinstance(item, list):
            self.lists.setdefault(POSITION.sub("", name), [])
            for number, member in enumerate(item, start=1):
                self.add(f"{name}{{{number}}}", member)
        elif isinstance(item, str | int | float):
            text = item.strip() if isinstance(item, str) else f"{item:.15g}"
            self.lists.setdefault(POSITION.sub("", name), []).append(text)
        elif isinstance(item, Stored):
            self.arrays[name] = item
        elif getattr(item, "dtype", np.dtype("V")).kind in "biufc":
            self.arrays[name] = Stored(item.shape, partial(_dense, item))


def _dense(array: Any) -> Array:
    return np.asarray(array.toarray() if hasattr(array, "toarray") else array)


def npy_header(file: Any) -> tuple[tuple[int, ...], str]:
    """The shape, and the kind of the dtype, without reading the array."""
    formats = np.lib.format
    is_old = formats.read_magic(file) == (1, 0)
    read = formats.read_array_header_1_0 if is_old else formats.read_array_header_2_0
    with NUMPY_LOCK:
        shape, _, dtype = read(file)
    return shape, dtype.kind


def npz_contents(path: Path) -> Contents:
    def load(key: str) -> Array:
        with NUMPY_LOCK, np.load(path) as arrays:
            return np.asarray(arrays[key])

    with zipfile.ZipFile(path) as archive:
        headers = {m.removesuffix(".npy"): npy_header(archive.open(m)) for m in archive.namelist()}
    contents = Contents()
    if {"format", "shape", "data"} <= headers.keys():
        from scipy import sparse

        with NUMPY_LOCK:
            contents.add("data", sparse.load_npz(path))
        return contents
    for key, (shape, kind) in headers.items():
        if kind in "biufc":
            contents.add(key, Stored(shape, partial(load, key)))
        else:
            require_memory(400 * math.prod(shape), f"its list '{key}'")
            contents.add(key, load(key) if kind in "US" else [])
    return contents


def mat_contents(path: Path) -> Contents:
    from scipy.io import loadmat, whosmat

    with path.open("rb") as file:
        is_hdf5 = b"\x89HDF" in file.read(516)
    contents = Contents()
    if is_hdf5:  # MATLAB v7.3
        import h5py

        with h5py.File(path) as file:
            contents.add("", _from_hdf5(file, path))
        return contents

    def load(key: str) -> Array:
        return _dense(loadmat(path, variable_names=[key])[key])

    others = []
    for key, shape, kind in whosmat(path):
        if kind.startswith(MATLAB_NUMBERS):
            contents.add(key, Stored(shape, partial(load, key)))
        elif kind in ("struct", "cell", "char"):
            others.append(key)
    loaded = loadmat(path, variable_names=others, simplify_cells=True) if others else {}
    contents.add("", {key: loaded[key] for key in others})
    return contents


def _from_hdf5(item: Any, path: Path) -> Any:
    """Nested dicts and lists, as `loadmat` gives them. MATLAB stores arrays transposed."""
    import h5py

    if isinstance(item, h5py.Group):
        if "MATLAB_sparse" in item.attrs:
            from scipy import sparse

            shape = int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1
            return sparse.csc_array(tuple(item[key][()] for key in ("data", "ir", "jc")), shape)
        return {key: _from_hdf5(item[key], path) for key in item if not key.startswith("#")}
    if h5py.check_ref_dtype(item.dtype):
        return [_from_hdf5(item.file[reference], path) for reference in item[()].ravel()]
    kind = item.attrs.get("MATLAB_class")
    if kind == b"char":
        lines = ["".join(map(chr, line)) for line in np.atleast_2d(item[()].T)]
        return lines if len(lines) > 1 else lines[0]
    if kind == b"string" or item.dtype.kind not in "biuf":
        return []
    if item.size == 1:
        return float(np.ravel(item[()])[0])

    def load(name: str = item.name) -> Array:
        with h5py.File(path) as file:
            return np.asarray(file[name][()].T)

    return Stored(item.shape[::-1], load)


def afni_contents(path: Path) -> Contents:
    """3dNetCorr's .netcc and 3dTrackID's .grid: the regions, then a matrix under each `# NAME`."""
    head, *blocks = re.split(r"(?m)^# *(?!WITH_ROI)([A-Za-z]\w*)\s*$", read_text(path))
    contents = Contents()
    for name, block in zip(blocks[::2], blocks[1::2], strict=True):
        contents.add(name, parse_grid(block, "point").values)
    if not blocks:
        contents.add("CC", parse_grid(head).values)
    elif regions := [line.split() for line in head.splitlines() if line.strip()[:1] not in "#"]:
        contents.add("names", regions[0])
    return contents
