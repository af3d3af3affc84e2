"""What each method tests on a surface: wmd, raw and spharm."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, option
from graphbench_mgnn.groupstats.inference import (
    Progress,
    no_progress,
)
from graphbench_mgnn.spectral import Mesh, WaveletTransform, bank_of_widths, graph_laplacian
from graphbench_mgnn.spectral.harmonics import spherical_smoothing

SURFACE_METHODS = ("wmd", "raw", "spharm")
WIDEST_SHARE = 0.08  # of the mesh's extent: 20 mm on a hemisphere, 4 mm on a thalamus


@dataclass(frozen=True)
class SurfaceSettings:
    """Widths are full widths at half maximum, in millimetres."""

    widths: Sequence[float] | None = None  # wmd's bands
    kernel: str = "spline"
    fwhm: float | None = None  # spharm's smoothing
    sphere: Any = None  # for spharm: the mesh's (V, 3) coordinates on a sphere, or (coords, faces)

    def widths_on(self, mesh: Mesh) -> list[float]:
        return default_widths(mesh) if self.widths is None else sorted(self.widths, reverse=True)


def default_widths(mesh: Mesh) -> list[float]:
    """Widths that follow the size of the structure, and its resolution only where they must."""
    # One significant digit, so that fsaverage5 and fsaverage, white or pial, get the same.
    widest = max(float(f"{WIDEST_SHARE * mesh.extent:.1g}"), 2 * mesh.mean_edge)
    return [widest, widest / 2]


def surface_features(
    signals: Array,
    mesh: Mesh,
    valid: Array,
    method: str,
    settings: SurfaceSettings,
    progress: Progress = no_progress,
) -> tuple[Array, str]:
    """What a method tests, (subjects, valid vertices, bands), and what a finding speaks of."""
    if method == "raw":
        return signals[:, valid, None], "A finding speaks of its own vertex."
    if method == "spharm":
        fwhm = default_widths(mesh)[0] if settings.fwhm is None else settings.fwhm
        smoothed = _spherical_features(signals, mesh, valid, settings.sphere, fwhm)
        return smoothed, f"A finding speaks of a neighbourhood {fwhm:.3g} mm wide (FWHM)."
    widths = settings.widths_on(mesh)
    bank = bank_of_widths(mesh, widths, settings.kernel)
    transform = WaveletTransform(graph_laplacian(mesh.adjacency[valid][:, valid]), bank)
    # Without the mean map, float32 spends its digits on the differences between subjects.
    centred = signals[:, valid]
    centred -= centred.mean(0)
    return transform.forward(centred, progress("Wavelets", len(signals))), (
        f"A finding speaks of a neighbourhood about {widths[0]:.3g} mm wide, not of one vertex "
        f"(bands of {', '.join(f'{width:.3g}' for width in widths)} mm FWHM). A strong effect also "
        "shows beyond its own border."
    )


def _spherical_features(
    signals: Array, mesh: Mesh, valid: Array, sphere: Any, fwhm: float
) -> Array:
    if sphere is None:
        raise InputError(
            f"spharm needs the mesh's sphere. Pass {option('sphere')}, or use wmd or raw."
        )
    coords = np.asarray(sphere[0] if isinstance(sphere, tuple | list) else sphere)
    if coords.shape != mesh.coords.shape:
        raise InputError(f"The sphere has shape {coords.shape}, but the mesh {mesh.coords.shape}.")
    if not 0 < fwhm <= mesh.extent:
        raise InputError(f"{option('fwhm', fwhm)} must lie between 0 and {mesh.extent:.3g} mm.")
    smoothed = np.zeros_like(signals)
    for part in np.unique(mesh.parts[valid]):
        own = mesh.parts == part
        faces = (np.cumsum(own) - 1)[mesh.faces[own[mesh.faces[:, 0]]]]
        radius = (mesh.vertex_areas[own].sum() / (4 * np.pi)) ** 0.5
        smoothed[:, own & valid] = spherical_smoothing(
            signals[:, own], Mesh(coords[own], faces), fwhm / radius, valid[own]
        )
    return smoothed[:, valid, None]
