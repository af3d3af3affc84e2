import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.text import Text

from graphbench_mgnn.reporting.connection_figures import (
    NEGATIVE,
    POSITIVE,
    plot_connections,
)
from graphbench_mgnn.reporting.surface_figures import Panel, plot_surfaces
from tests.surface_samples import sphere

BAD_MATH = r"$\nosuch{$"
REGIONS = pd.DataFrame(
    {"name": [BAD_MATH, "b", "c"], "x": [-40, 30, 10], "y": [5, -60, 20], "z": [0, 15, 50]}
)


def texts(figure):
    figure.savefig(io.BytesIO(), dpi=30)
    return " ".join(text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize("regions", [REGIONS, REGIONS[["name"]]], ids=["glass", "circle"])
def test_users_text_stays_text_and_pyplot_is_untouched(regions):
    before = pyplot.get_fignums()
    figure = plot_connections([[0, 1], [1, 2]], [2, -1], regions, BAD_MATH, (BAD_MATH, "_down"))
    assert texts(figure).count(BAD_MATH) == 3
    assert "_down" in texts(figure)
    assert pyplot.get_fignums() == before


def test_connections_are_drawn_at_their_regions_in_the_colour_of_their_sign():
    figure = plot_connections([[0, 1], [1, 2]], [2, -1], REGIONS)
    drawn = {
        (to_hex(line.get_color()).upper(), *np.ravel(line.get_data()))
        for line in figure.findobj(Line2D)
    }
    assert {(POSITIVE, -40, 30, 5, -60), (NEGATIVE, -60, 20, 15, 50)} <= drawn


@pytest.mark.parametrize("regions", [REGIONS, None])
def test_no_connections_still_make_a_figure(regions):
    assert "none" in texts(plot_connections(np.empty((0, 2)), np.empty(0), regions, "none"))


def test_a_crowded_figure_says_what_it_left_out():
    pairs = np.column_stack(np.triu_indices(30, 1))
    assert "strongest 300 of 435" in texts(plot_connections(pairs, np.arange(435), None))


@pytest.mark.parametrize(("side", "seen"), [("left", True), ("right", False)])
def test_a_patch_on_the_left_shows_only_from_the_left(side, seen):
    mesh = sphere()
    values = np.where(mesh.coords[:, 0] < -20, 1, np.nan)
    figure = plot_surfaces({"": [Panel("", mesh.coords, mesh.faces, values, side)]}, "", None)
    nearest = figure.axes[0].collections[0].get_facecolor()[-1]
    assert (np.ptp(nearest[:3]) > 0.1) == seen
