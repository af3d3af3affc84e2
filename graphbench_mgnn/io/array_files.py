"""The array in a text, NumPy, MATLAB, AFNI, CIFTI or xlsx file."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, listed, reading
from graphbench_mgnn.io import containers
from graphbench_mgnn.io.cells import column_key
from graphbench_mgnn.io.containers import POSITION, Contents
from graphbench_mgnn.io.grids import Grid, parse_grid
from graphbench_mgnn.io.memory import require_memory
from graphbench_mgnn.io.text_files import read_text
from graphbench_mgnn.io.workbooks import read_sheets

CONTAINERS = {
    ".npz": containers.npz_contents,
    ".mat": containers.mat_contents,
    ".netcc": containers.afni_contents,
    ".grid": containers.afni_contents,
}
TEXT_SUFFIXES = tuple(
    suffix + packed
    for suffix in (".csv", ".tsv", ".txt", ".1d", ".edgelist")
    for packed in ("", ".gz")
)
CIFTI_SUFFIXES = (".pconn.nii", ".ptseries.nii")
ARRAY_SUFFIXES = (*TEXT_SUFFIXES, ".npy", *CONTAINERS, ".xlsx", *CIFTI_SUFFIXES)
FEWEST_REGIONS = 5  # fewer columns are more likely coordinates, or a 4×4 transform
ID_LIST = re.compile(
    r"(.*(sub|participant|patient|scan).*)?ids?(list)?|(sub(j|ject)?|participant)s?(list|names?|codes?)?|eids?"
)
REGION_LIST = re.compile(
    r"(.*(roi|region|node|parcel).*)?(name|label)s?|rois|regions|nodes|parcels"
)


class SeveralArrays(InputError):
    """A file holds more than one array that could be the data."""


def read_array(
    path: Path, variable: str | None = None, name: str | None = None, decimal: str | None = None
) -> Grid:
    """Read a file's array. `variable` picks among several, and errors start with `name`."""
    return read_arrays(path, variable, name, decimal, series_of_arrays=False)[0]


def read_arrays(
    path: Path,
    variable: str | None = None,
    name: str | None = None,
    decimal: str | None = None,
    series_of_arrays: bool = True,
) -> list[Grid]:
    """Like `read_array`, but arrays whose names differ only in their numbers all come back."""
    with reading(name or path.name):
        if path.is_symlink() and not path.is_file():
            raise InputError("is a link that leads nowhere. Fetch its content, or remove it.")
        suffix = path.suffix.lower()
        if suffix in CONTAINERS:
            return _from_contents(CONTAINERS[suffix](path), variable, series_of_arrays)
        if suffix == ".xlsx":
            return [_read_workbook(path, variable, decimal)]
        if suffix == ".nii":
            return [_read_cifti(path)]
        return [Grid(_read_npy(path)) if suffix == ".npy" else parse_grid(read_text(path), decimal)]


def _real(values: Array) -> Array:
    if values.dtype.kind not in "biuf":
        raise InputError(f"holds {values.dtype} values. Save real numbers.")
    return values


def _read_npy(path: Path) -> Array:
    with path.open("rb") as file:
        shape, kind = containers.npy_header(file)
    if kind not in "biufc":
        raise InputError("holds text or pickled objects, which are never loaded. Save numbers.")
    require_memory(8 * math.prod(shape), "its array")
    with containers.NUMPY_LOCK:
        return _real(np.load(path))


def _read_cifti(path: Path) -> Grid:
    from nibabel.cifti2.cifti2 import Cifti2Image
    from nibabel.cifti2.cifti2_axes import ParcelsAxis

    if not path.name.lower().endswith(CIFTI_SUFFIXES):
        raise InputError("is not parcellated. Save it as .pconn.nii or .ptseries.nii.")
    image = Cifti2Image.from_filename(path)
    require_memory(8 * math.prod(image.shape), "its array")
    down, across = (image.header.get_axis(axis) for axis in (0, 1))
    kind = "matrix" if isinstance(down, ParcelsAxis) else "series"
    if kind == "matrix" and list(down.name) != list(across.name):
        raise InputError("connects one set of parcels with another. Use one set for both.")
    return Grid(np.asarray(image.dataobj), list(map(str, across.name)), kind=kind)


def _read_workbook(path: Path, variable: str | None, decimal: str | None) -> Grid:
    sheets = read_sheets(path)
    # A cover sheet or a list of regions has fewer rows of numbers.
    grids = [
        name
        for name, rows in sheets.items()
        if sum(sum(cell[-1:].isdigit() for cell in row) >= FEWEST_REGIONS for row in rows) > 1
    ]
    chosen = _only(_named(list(sheets), variable) if variable else grids or list(sheets))
    text = "\n".join("\t".join(" ".join(cell.split()) for cell in row) for row in sheets[chosen])
    return replace(parse_grid(text, decimal), variable=chosen)


def _from_contents(contents: Contents, variable: str | None, several: bool) -> list[Grid]:
    sides = {name: sorted(n for n in one.shape if n > 1) for name, one in contents.arrays.items()}
    chosen = _named(list(sides), variable) if variable else _likely(sides)
    are_scans = all(len(sides[name]) < 3 for name in chosen)
    if not (several and are_scans and len({re.sub(r"\d+", "", name) for name in chosen}) == 1):
        chosen = [_only(chosen)]
    shapes = [contents.arrays[name].shape for name in chosen]
    require_memory(8 * sum(map(math.prod, shapes)), f"its array '{chosen[0]}'")
    lists = dict(contents.lists)
    for name in sides.keys() - {*chosen}:
        if len(sides[name]) == 1 and ID_LIST.fullmatch(heading_of(name)):
            lists[name] = [f"{number:.15g}" for number in contents.arrays[name].load().ravel()]
    return [_with_names(_real(contents.arrays[name].load()), name, lists) for name in chosen]


def heading_of(name: str) -> str:
    """The `column_key` of a list's name, without the struct that it is in."""
    return column_key(name.rpartition(".")[2])


def _likely(sides: dict[str, list[int]]) -> list[str]:
    """The arrays that could be scans. CONN's `Z` and AFNI's `CC` are what those tools mean."""
    if "Z" in sides and "SE" in sides:
        return ["Z"]
    if "CC" in sides and sides.keys() <= {"CC", "FZ", "PC", "PCB"}:
        return ["CC"]
    grids = [name for name in sides if len(sides[name]) > 1]
    large = [name for name in grids if sides[name][-2] >= FEWEST_REGIONS]
    vectors = [name for name in sides if sides[name] and not ID_LIST.fullmatch(heading_of(name))]
    return large or [name for name in grids if sides[name][0] == sides[name][1]] or vectors


def _named(names: Sequence[str], variable: str) -> list[str]:
    """The names that match `variable`. Failing an exact one, `fc` finds `out.fc` and `fc{1}`."""
    spellings = (
        str,
        lambda name: POSITION.sub("", name),
        lambda name: POSITION.sub("", name).rpartition(".")[2],
    )
    for spell in spellings:
        if found := [n for n in names if fnmatchcase(spell(n).casefold(), variable.casefold())]:
            return found
    raise InputError(
        f"has no array named '{variable}'. Pick one with --variable: {listed(names, 40) or 'none'}."
    )


def _only(names: list[str]) -> str:
    if not names:
        raise InputError("has no array of numbers. MATLAB's tables and objects are not read.")
    if len(names) > 1:
        raise SeveralArrays(f"has several arrays. Pick one with --variable: {listed(names, 40)}.")
    return names[0]


def _with_names(values: Array, variable: str, lists: dict[str, list[str]]) -> Grid:
    """Name the regions from the list beside the array that is as long as one of its sides."""
    rows, columns = lists.get("names", []), lists.get("names2", [])
    if values.ndim > 1 and rows and columns[: len(rows)] == rows and len(values) == len(rows):
        # CONN adds columns for regions that were targets only.
        return Grid(values[:, : len(rows)], rows, kind="matrix", variable=variable, lists=lists)
    fitting = {
        name: items
        for name, items in lists.items()
        if REGION_LIST.fullmatch(heading_of(name))
        and len(items) in values.shape
        and 2 * len({*items}) > len(items)
    }
    # QSIRecon keeps each atlas's names beside its matrices.
    own = [n for n in fitting if n.endswith("region_labels") and variable.startswith(n[:-13])]
    if any(name.endswith("region_labels") for name in fitting):
        fitting = {name: fitting[name] for name in sorted(own, key=len)[-1:]}
    names = next(iter(fitting.values())) if len(fitting) == 1 else []
    across = names if values.ndim > 1 and len(names) == values.shape[1] else None
    down = names if not across and values.ndim == 2 and len(names) == len(values) else None
    return Grid(values, across, row_names=down, variable=variable, lists=lists)
