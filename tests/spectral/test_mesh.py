import numpy as np
import pytest

from graphbench_mgnn.errors import InputError
from graphbench_mgnn.spectral import Mesh, bank_of_widths, wavelet_descriptors
from graphbench_mgnn.spectral.harmonics import spherical_smoothing
from tests.surface_samples import sheet, sphere


@pytest.mark.parametrize("kernel", ["spline", "mgnn"])
@pytest.mark.parametrize(("side", "edge"), [(61, 2.0), (121, 1.0)])
def test_a_width_in_millimetres_is_the_same_at_any_resolution(kernel, side, edge):
    mesh, widths = sheet(side, edge), (24, 12)
    centre = side**2 // 2
    point = (np.arange(side**2) == centre)[None].astype(float)
    responses = wavelet_descriptors(mesh.adjacency, point, bank_of_widths(mesh, widths, kernel))
    for width, profile in zip(widths, responses[0, centre : centre + side // 2].T, strict=True):
        last = np.argmax(profile < profile[0] / 2)
        radius = edge * np.interp(profile[0] / 2, profile[[last, last - 1]], [last, last - 1])
        assert 2 * radius == pytest.approx(width, rel=0.06)


def test_widths_that_the_mesh_cannot_show_are_refused():
    with pytest.raises(InputError, match="mean edge, 2 mm"):
        bank_of_widths(sheet(20, 2.0), (10, 1))


def test_faces_numbered_from_one_are_refused():
    mesh = sphere()
    with pytest.raises(InputError, match="Subtract 1"):
        Mesh(mesh.coords, mesh.faces + 1)


def test_spherical_smoothing_weights_each_degree_as_the_heat_kernel_does():
    mesh, width = sphere(3000, 1.0), 0.6
    x, y, z = mesh.coords.T
    harmonics, degrees = np.array([z, x * y, x * (x**2 - 3 * y**2)]), np.array([[1], [2], [3]])
    weights = np.exp(-degrees * (degrees + 1) * width**2 / (16 * np.log(2)))
    found = spherical_smoothing(harmonics, mesh, width, np.ones(3000, bool))
    np.testing.assert_allclose(found, weights * harmonics, atol=3e-3)


def test_a_hole_does_not_pull_spherical_smoothing_to_zero():
    mesh = sphere(1000)
    valid = mesh.coords[:, 0] < 20
    found = spherical_smoothing(np.where(valid, 2.5, 0)[None], mesh, 0.5, valid)
    np.testing.assert_allclose(found, np.full((1, valid.sum()), 2.5))


def test_a_sphere_that_is_not_round_is_refused():
    mesh = sphere()
    egg = Mesh(mesh.coords * (1, 1, 2), mesh.faces)
    with pytest.raises(InputError, match="not round"):
        spherical_smoothing(np.ones((1, 300)), egg, 1.0, np.ones(300, bool))
