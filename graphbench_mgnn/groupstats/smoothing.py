"""Coarse-to-fine reconstructions of a surface or a map on it (Kim et al., ISBI 2015, 3.1)."""

from dataclasses import dataclass

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, option
from graphbench_mgnn.groupstats.surface_values import as_mask, as_mesh
from graphbench_mgnn.spectral import (
    FilterBank,
    Mesh,
    WaveletTransform,
    bank_of_widths,
    graph_laplacian,
)
from graphbench_mgnn.spectral.filterbank import MOST_BANDS
from graphbench_mgnn.spectral.polynomials import Response

COARSEST_SHARE = 0.16  # of the mesh's extent: 41 mm for a hemisphere
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Smoothing:
    """A map or a shape at each level of detail.

    Attributes
    ----------
    levels : array of shape (bands, V) or (bands, V, columns)
        ``levels[k]`` is the inverse transform of bands 0 to k. The last is the input.
    widths : list of float
        The full width at half maximum of a Gaussian blur like each level's, in millimetres. The
        last is 0.
    """

    levels: Array
    widths: list[float]


def smooth_surface(
    values: Array,
    mesh: Mesh | tuple[Array, Array],
    bands: int = 5,
    coarsest: float | None = None,
    kernel: str = "spline",
    mask: Array | None = None,
) -> Smoothing:
    """Rebuild a map, or a surface's shape, from coarse to fine wavelet bands.

    Parameters
    ----------
    values : array of shape (V,) or (V, columns)
        A map, or several, such as the mesh's coordinates. NaN marks what was not measured.
    mesh : Mesh or tuple of arrays
        The (V, 3) coordinates in millimetres and the (F, 3) triangles.
    bands : int, default 5
        The number of levels.
    coarsest : float, optional
        The widest band's full width at half maximum, in millimetres. By default it follows the
        mesh's size: about 40 on a cortex.
    kernel : {"spline", "mgnn"}, default "spline"
        The wavelet.
    mask : boolean array of shape (V,), optional
        True where to smooth. Other vertices, and missing ones, leave the graph and keep their
        values.

    Returns
    -------
    Smoothing
        The ``levels``, from coarse to fine, and the ``widths`` of their blurs.
    """
    mesh, values = as_mesh(mesh), np.asarray(values, float)
    if len(values) != len(mesh.coords):
        raise InputError(f"The mesh has {len(mesh.coords):,} vertices, the map {len(values):,}.")
    columns = values.reshape(len(values), -1)
    valid = np.isfinite(columns).all(1) & as_mask(mask, mesh)
    if not valid.any():
        raise InputError("Every vertex is masked, zero or missing, so there is nothing to smooth.")
    response = partial_inverses(smoothing_bank(mesh, bands, coarsest, kernel))
    laplacian = graph_laplacian(mesh.adjacency[valid][:, valid])
    # The polynomial's small error then does not grow with the distance from zero.
    centre = columns[valid].mean(0)
    smoothed = WaveletTransform(laplacian, response, TOLERANCE).forward((columns[valid] - centre).T)
    levels = np.repeat(columns[None], bands, axis=0)
    levels[:, valid] = smoothed.T + centre
    return Smoothing(levels.reshape(bands, *values.shape), _blurs(response, mesh))


def _blurs(response: Response, mesh: Mesh) -> list[float]:
    """The FWHM of the Gaussian that halves the same wavelength as each level does."""
    waves = np.logspace(-5, 2, 10_000) / mesh.mean_edge
    halved = response(mesh.diffusivity * waves**2) < 0.5
    return [4 * np.log(2) / waves[row.argmax()].item() if row.any() else 0.0 for row in halved]


def smoothing_bank(mesh: Mesh, bands: int, coarsest: float | None, kernel: str) -> FilterBank:
    """Widths in equal ratios, from `coarsest` to the mesh's mean edge."""
    if not 2 <= bands <= MOST_BANDS:
        raise InputError(f"The number of bands must be 2 to {MOST_BANDS}, not {bands}.")
    if coarsest is None:
        coarsest = min(max(COARSEST_SHARE * mesh.extent, 4 * mesh.mean_edge), mesh.extent)
    if not mesh.mean_edge < coarsest <= mesh.extent:
        raise InputError(
            f"{option('coarsest', coarsest)} must lie between the mesh's mean edge, "
            f"{mesh.mean_edge:.3g} mm, and its size, {mesh.extent:.3g} mm."
        )
    return bank_of_widths(mesh, np.geomspace(coarsest, mesh.mean_edge, bands).tolist(), kernel)


def partial_inverses(bank: FilterBank) -> Response:
    """The filters that transform, drop the finer bands and invert, each in one step."""

    def response(eigenvalues: Array) -> Array:
        energy = bank(eigenvalues) ** 2
        energy[-1] += 1e-300  # far above the bands every gain is 0, and that is the finest detail
        kept = energy.cumsum(0)
        return np.asarray(kept / kept[-1])

    return response
