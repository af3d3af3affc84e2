"""Small meshes, and cohorts on them, for tests."""

import nibabel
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


SUBJECTS = [f"{number:03d}" for number in range(1, 25)]


def cohort_maps(hemispheres=2):
    """24 maps on `sphere()` for each hemisphere. AD is thinner at the first 30 vertices."""
    maps = np.random.default_rng(0).normal(2.5, 0.2, (24, 300 * hemispheres)).astype(np.float32)
    maps[::2, :30] -= 0.8
    return maps


def write_participants(folder, order=slice(None)):
    rows = [
        f"{s},{'CN' if n % 2 else 'AD'},{60 + n * 7 % 11},{n % 3}" for n, s in enumerate(SUBJECTS)
    ]
    text = "\n".join(["participant_id,diagnosis,age,wave_code", *rows[order]])
    (folder / "participants.csv").write_text(text + "\n")


def write_mgh(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    stack = np.atleast_2d(values).T[:, None, None].astype(np.float32)
    nibabel.MGHImage(stack if stack.shape[3] > 1 else stack[..., 0], np.eye(4)).to_filename(path)


def write_subjects_folder(folder):
    """What recon-all -qcache leaves, with a template whose last 20 vertices are medial wall."""
    mesh, maps = sphere(), cohort_maps()
    template = folder / "fsaverage"
    for part in ("surf", "label"):
        (template / part).mkdir(parents=True)
    for hemisphere, own in zip(("lh", "rh"), np.hsplit(maps, 2), strict=True):
        for kind, size in (("white", 1), ("sphere", 3)):
            path = template / "surf" / f"{hemisphere}.{kind}"
            nibabel.freesurfer.write_geometry(path, size * mesh.coords, mesh.faces, "test")
        lines = ["#!ascii label", "280", *(f"{vertex} 0 0 0 0" for vertex in range(280))]
        (template / "label" / f"{hemisphere}.cortex.label").write_text("\n".join(lines))
        for subject, values in zip(SUBJECTS, own, strict=True):
            stem = folder / subject / "surf" / hemisphere
            write_mgh(stem.with_suffix(".thickness.fsaverage.mgh"), values)
            for other in ("thickness.fwhm10", "area"):
                write_mgh(stem.with_suffix(f".{other}.fsaverage.mgh"), values + len(other))
            nibabel.freesurfer.write_morph_data(stem.with_suffix(".thickness"), values[:250])
    write_participants(folder)
    return maps
