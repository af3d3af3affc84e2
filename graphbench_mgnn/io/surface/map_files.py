"""Which of a folder's files are its maps, and which template their names point to."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from graphbench_mgnn.errors import InputError, listed
from graphbench_mgnn.io.cohort.data_files import SIDECAR, data_files, unread_formats
from graphbench_mgnn.io.cohort.options import CohortOptions
from graphbench_mgnn.io.surface.formats import MAP_SUFFIXES
from graphbench_mgnn.io.surface.meshes import BUNDLED, MeshOptions

TEMPLATE_FOLDER = re.compile(r"(.*/)?fsaverage\w*/(surf|label|mri|xhemi)/")
RESAMPLED = re.compile(r"(?:^|/)[lr]h\.(.+?)(?:\.fwhm(\d+))?\.(fsaverage\w*)\.mg[hz]$")
NATIVE = re.compile(r"(^|/)[lr]h\.(thickness|area|curv|sulc|volume)$")


def map_files(
    files: Sequence[str], options: CohortOptions, measure: str, meshes: MeshOptions
) -> list[str]:
    files = [file for file in files if not TEMPLATE_FOLDER.match(file)]
    native = [file for file in files if NATIVE.search(file)]
    files = sorted(set(files) - set(native))
    resampled = {file: found for file in files if (found := RESAMPLED.search(file))}
    if options.pattern is None and resampled:
        return _unsmoothed(resampled, measure, meshes)
    if native and options.pattern is None:
        raise InputError(
            f"{native[0]} is on the subject's own mesh, so it can't be compared across people. "
            "Run recon-all -qcache to resample the maps to fsaverage."
        )
    maps = [f for f in files if f.lower().endswith(MAP_SUFFIXES) and ".surf.gii" not in f.lower()]
    if all(map(SIDECAR.search, maps)):
        raise InputError(f"There is no map that can be read.{unread_formats(files, MAP_SUFFIXES)}")
    return data_files(maps, replace(options, pattern=options.pattern or "*"))


def _unsmoothed(
    resampled: dict[str, re.Match[str]], measure: str, meshes: MeshOptions
) -> list[str]:
    """One kind of file from `recon-all -qcache`: the unsmoothed, which keeps the fine bands."""
    kinds = {found.groups("") for found in resampled.values()}
    usable = [kind for kind in kinds if kind[0] == measure and kind[1] in ("", "0")]
    if not usable:
        offered = sorted(f"{name}{width and '.fwhm' + width}" for name, width, _ in kinds)
        raise InputError(
            f"There is no unsmoothed {measure} map, only {listed(offered)}. Name another with "
            "--measure, or pick smoothed maps with, say, --pattern '*.thickness.fwhm10.*'."
        )
    named = [Path(mesh).name for mesh in meshes.mesh]
    chosen = min(usable, key=lambda kind: (kind[2] not in named, kind[2], kind[1]))
    return [file for file, found in resampled.items() if found.groups("") == chosen]


def with_template(meshes: MeshOptions, folder: Path, maps: Sequence[str]) -> MeshOptions:
    """Without --mesh, the template that the maps are named after."""
    if meshes.mesh:
        return meshes
    template = found[3] if (found := RESAMPLED.search(maps[0])) else None
    if template and (folder / template).is_dir():
        return replace(meshes, mesh=[str(folder / template)])
    if template == BUNDLED:
        return replace(meshes, mesh=[BUNDLED])
    hint = (
        f"the folder $FREESURFER_HOME/subjects/{template}" if template else f"a file or {BUNDLED}"
    )
    raise InputError(f"Say which mesh the maps are on: pass --mesh with {hint}.")
