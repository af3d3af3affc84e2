"""Weighted spherical harmonic smoothing (Chung, Dalton and Davidson, 2008)."""

from collections.abc import Iterator

import numpy as np
from scipy.special import sph_legendre_p_all

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.spectral.mesh import Mesh

SMALLEST_WEIGHT = 0.01  # the series ends where its weights fall below this
LARGEST_DEGREE = 120
CHUNK_VALUES = 2**23


def spherical_smoothing(signals: Array, sphere: Mesh, width: float, valid: Array) -> Array:
    """Smooth (subjects, V) signals by the heat kernel whose FWHM is `width` radians.

    Degree l is weighted by exp(−l·(l + 1)·σ). Only the `valid` vertices contribute, and only they
    are returned.
    """
    bandwidth = width**2 / (16 * np.log(2))
    degree = int(np.ceil((-np.log(SMALLEST_WEIGHT) / bandwidth) ** 0.5))
    if degree > min(LARGEST_DEGREE, len(valid) ** 0.5):
        raise InputError(
            f"Smoothing this narrow needs harmonics up to degree {degree}, too many for a sphere "
            f"of {len(valid):,} vertices (and at most {LARGEST_DEGREE}). Choose a larger fwhm."
        )
    directions = _directions(sphere)[valid]
    # The last row smooths the mask. Dividing by it keeps holes from pulling their borders to zero.
    values = np.vstack([signals[:, valid], np.ones(valid.sum(), signals.dtype)])
    areas = (sphere.vertex_areas / sphere.vertex_areas.sum())[valid]
    series = np.zeros((len(values), (degree + 1) ** 2))
    for chunk, harmonics in _harmonics(directions, degree):
        series += (values[:, chunk] * areas[chunk]) @ harmonics.T
    degrees = np.sqrt(np.arange(series.shape[1])).astype(int)
    series *= np.exp(-degrees * (degrees + 1) * bandwidth)
    for chunk, harmonics in _harmonics(directions, degree):
        smoothed = series @ harmonics
        values[:, chunk] = smoothed / smoothed[-1]
    return values[:-1]


def _directions(sphere: Mesh) -> Array:
    coords = sphere.coords.astype(float)
    centred = coords - np.average(coords, 0, sphere.vertex_areas)
    radii = np.linalg.norm(centred, axis=1, keepdims=True)
    if radii.min() < 0.9 * radii.max():
        raise InputError(
            f"The sphere is not round: its radius runs from {radii.min():.3g} to "
            f"{radii.max():.3g}. Pass the mesh's spherical version, such as lh.sphere."
        )
    return np.asarray(centred / radii)


def _harmonics(directions: Array, degree: int) -> Iterator[tuple[slice, Array]]:
    """Real orthonormal harmonics, ((degree + 1)², vertices), a chunk of vertices at a time."""
    degrees = np.repeat(np.arange(degree + 1), 2 * np.arange(degree + 1) + 1)
    orders = np.arange(len(degrees)) - degrees * (degrees + 1)
    each_order = np.arange(-degree, degree + 1)[:, None]
    size = CHUNK_VALUES // len(degrees)
    for start in range(0, len(directions), size):
        x, y, z = directions[start : start + size].T
        legendre = sph_legendre_p_all(degree, degree, np.arccos(z.clip(-1, 1)))[0]
        angles = each_order * np.arctan2(y, x)
        waves = 2**0.5 * np.where(each_order < 0, np.sin(angles), np.cos(angles))
        waves[degree] = 1
        yield slice(start, start + size), legendre[degrees, abs(orders)] * waves[orders + degree]
