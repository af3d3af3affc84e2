"""Meshes and the maps on them, in GIFTI, FreeSurfer and NIfTI formats."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from nibabel import loadsave
from nibabel.freesurfer import io as freesurfer
from nibabel.freesurfer.mghformat import MGHImage
from nibabel.gifti.gifti import GiftiDataArray, GiftiImage, GiftiMetaData
from nibabel.nifti1 import intent_codes

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, reading
from graphbench_mgnn.io.array_files import TEXT_SUFFIXES, read_array
from graphbench_mgnn.io.grids import Grid
from graphbench_mgnn.io.memory import require_memory

GIFTI_SUFFIXES, IMAGE_SUFFIXES = (".gii", ".gii.gz"), (".mgh", ".mgz", ".nii", ".nii.gz")
PLAIN_SUFFIXES = (*TEXT_SUFFIXES, ".npy", ".npz", ".mat", ".xlsx")
MAP_SUFFIXES = (*GIFTI_SUFFIXES, *IMAGE_SUFFIXES, *PLAIN_SUFFIXES)
FORMATS = ("gifti", "freesurfer")
STRUCTURES = {"lh": "CortexLeft", "rh": "CortexRight"}
HEMISPHERE = re.compile(
    r"(?<![^\W_])(?:(lh|rh|left|right)|hemi-([LR])|(?<=\.)([LR]))(?![^\W_])", re.I
)


def hemisphere_of(path: str) -> str | None:
    """`lh` or `rh`, from the last such part of a path: `lh.`, `_left`, `hemi-L` or `.L.`."""
    found = HEMISPHERE.findall(path)
    return "".join(found[-1])[0].lower() + "h" if found else None


def read_mesh(path: Path) -> tuple[Array, Array]:
    """Coordinates and faces from GIFTI, FreeSurfer, or an .npz or .mat of `coords` and `faces`."""
    if path.suffix.lower() in (".npz", ".mat"):
        return read_array(path, "coords").values, read_array(path, "faces").values.astype(np.int64)
    with reading(path.name):
        if not path.name.lower().endswith(GIFTI_SUFFIXES):
            coords, faces = freesurfer.read_geometry(path)
            return coords, faces
        coords, faces = GiftiImage.from_filename(path).agg_data(("pointset", "triangle"))
        if not (len(coords) and len(faces)):
            raise InputError("holds no mesh. Pass a surface, such as a .surf.gii file.")
        return coords, faces


def read_maps(path: Path, variable: str | None = None, name: str | None = None) -> Array:
    """A file's maps as a two-dimensional float32 array. Errors start with `name`.

    Images give (maps, vertices). A plain array or a text file keeps its own orientation.
    """
    return read_labelled_maps(path, variable, name).values


def read_labelled_maps(
    path: Path, variable: str | None, name: str | None, decimal: str | None = None
) -> Grid:
    """The same, with the labels that a plain array or a text file has."""
    name, lowered = name or path.name, path.name.lower()
    if lowered.endswith(PLAIN_SUFFIXES):
        grid = read_array(path, variable, name, decimal)
    else:
        with reading(name):
            if lowered.endswith(GIFTI_SUFFIXES):
                grid = Grid(_read_gifti(path))
            elif lowered.endswith(IMAGE_SUFFIXES):
                grid = Grid(_read_image(path))
            else:
                grid = Grid(freesurfer.read_morph_data(path))
    values = np.atleast_2d(np.squeeze(grid.values))
    if values.ndim != 2:
        raise InputError(f"{name}: has shape {values.shape}. Save one value per vertex and map.")
    return replace(grid, values=np.asarray(values, np.float32))


def _read_gifti(path: Path) -> Array:
    """CAT12 keeps a map's values in one file with its mesh."""
    arrays = GiftiImage.from_filename(path).darrays
    geometry = [intent_codes.code[name] for name in ("pointset", "triangle", "vector")]
    maps = [array.data for array in arrays if array.intent not in geometry]
    if not maps:
        raise InputError("is a mesh, not a map. Pass it as --mesh, or pick maps with --pattern.")
    return np.column_stack(maps).T


def _read_image(path: Path) -> Array:
    image: Any = loadsave.load(path)
    if not hasattr(image, "affine"):
        raise InputError("is CIFTI, which is not read as a map. Split it with -cifti-separate.")
    if len(image.shape) > 2 and min(image.shape[:3]) > 20:
        raise InputError("is a volume, not a map on a surface. Pick maps with --pattern.")
    shape = [int(side) for side in image.shape]
    require_memory(8 * math.prod(shape), "its array")
    # FreeSurfer may fold the vertices into three axes, in Fortran order.
    return np.asarray(image.dataobj).reshape(math.prod(shape[:3]), -1, order="F").T


def read_mask(path: Path, vertices: int) -> Array:
    """True at the vertices that a FreeSurfer .label lists, or where a map is not zero."""
    if path.suffix.lower() == ".label":
        with reading(path.name):
            listed = np.atleast_1d(freesurfer.read_label(path))
        fits, mask = listed.max(initial=0) < vertices, np.isin(np.arange(vertices), listed)
    else:
        mask = np.nan_to_num(read_maps(path).ravel()) != 0
        fits = len(mask) == vertices
    if not fits:
        raise InputError(f"{path.name}: is not a mask of this mesh of {vertices:,} vertices.")
    return np.asarray(mask)


def write_maps(stem: Path, maps: Mapping[str, Array], file_format: str, hemisphere: str) -> None:
    """STEM.NAME.shape.gii, or STEM.NAME.mgh, for each named (V,) map."""
    for name, values in maps.items():
        values = values.astype(np.float32)
        if file_format == "gifti":
            array = GiftiDataArray(values, "shape", meta=GiftiMetaData(Name=name))
            _gifti([array], hemisphere).to_filename(f"{stem}.{name}.shape.gii")
        else:
            MGHImage(values[:, None, None], np.eye(4)).to_filename(f"{stem}.{name}.mgh")


def write_mesh(stem: Path, coords: Array, faces: Array, file_format: str, hemisphere: str) -> None:
    """STEM.surf.gii, or the FreeSurfer surface STEM.surf."""
    coords, faces = coords.astype(np.float32), faces.astype(np.int32)
    if file_format == "gifti":
        meta = GiftiMetaData(**_structure(hemisphere), GeometricType="Anatomical")
        arrays = [GiftiDataArray(coords, "pointset", meta=meta), GiftiDataArray(faces, "triangle")]
        _gifti(arrays, hemisphere).to_filename(f"{stem}.surf.gii")
    else:
        freesurfer.write_geometry(f"{stem}.surf", coords, faces, "created by graphbench-mgnn")


def _gifti(arrays: list[GiftiDataArray], hemisphere: str) -> GiftiImage:
    return GiftiImage(darrays=arrays, meta=GiftiMetaData(**_structure(hemisphere)))


def _structure(hemisphere: str) -> dict[str, str]:
    """Connectome Workbench looks for this in a map's file, and in a surface's points."""
    return {"AnatomicalStructurePrimary": STRUCTURES.get(hemisphere, "Other")}
