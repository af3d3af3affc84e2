"""Small meshes for tests."""

import numpy as np
from scipy.spatial import ConvexHull

from graphbench_mgnn.spectral import Mesh


def sphere(vertices=300, radius=30.0):
    """Evenly spread points, on Fibonacci's spiral."""
    steps = np.arange(vertices) + 0.5
    z, angles = 1 - 2 * steps / vertices, np.pi * (1 + 5**0.5) * steps
    ring = np.sqrt(1 - z**2)
    coords = radius * np.column_stack([ring * np.cos(angles), ring * np.sin(angles), z])
    return Mesh(coords, ConvexHull(coords).simplices)


def sheet(side, edge):
    """A flat rhombus of equilateral triangles."""
    rows, columns = np.divmod(np.arange(side**2), side)
    coords = edge * np.column_stack([columns + rows / 2, rows * 0.75**0.5, 0 * rows])
    corner = np.flatnonzero((rows < side - 1) & (columns < side - 1))[:, None]
    return Mesh(
        coords, np.vstack([corner + np.array(f) for f in ([0, 1, side], [1, side + 1, side])])
    )
