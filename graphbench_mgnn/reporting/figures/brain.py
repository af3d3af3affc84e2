"""Charts of connections, on a glass brain or a circle. Regions count from 1, as in tables."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.reporting.figures.chart import Chart, Marks, Note, Plot, shortened
from graphbench_mgnn.reporting.figures.drawing import (
    bezier,
    free_places,
    on_circle,
    radial_label,
    with_key,
)
from graphbench_mgnn.reporting.palette import sign_colour

DARK, OUTLINE = "#404040", "#c4c4c4"
MOST_CONNECTIONS, MOST_NAMED, LONGEST_NAME = 300, 40, 34
OUTLINE_FILE = "plotting/glass_brain_files/brain_schematics_{}.json"
MILLIMETRES = 58  # to an inch
NUMBER_SIZE = 7.5  # points


@dataclass(frozen=True)
class Connection:
    """Two regions, counted from 0, the line between them, and what its colour means."""

    ends: tuple[int, int]
    colour: str
    weight: float
    label: str


@dataclass(frozen=True)
class View:
    """One projection of the glass brain.

    `axes` are the MNI axes seen. `scale` and `origin` put nilearn's outline in MNI space.
    """

    axes: list[int]
    scale: tuple[float, float]
    origin: tuple[float, float]
    place: tuple[float, float]
    stacked_place: tuple[float, float]


VIEWS = {
    "back": View([0, 2], (0.39, 0.39), (-73, -73), (0, -20), (15, -20)),
    "side": View([1, 2], (0.38, 0.38), (-108, -70), (200, -20), (30, -195)),
    "top": View([0, 1], (0.36, 0.37), (-71, -107), (365, 0), (15, -365)),
}


@cache
def outline(name: str) -> Array:
    """A view's (points, 2) in millimetres, from nilearn's files: importing it takes a second."""
    nilearn = find_spec("nilearn")
    assert nilearn is not None
    file = Path(str(nilearn.origin)).parent / OUTLINE_FILE.format(name)
    points = []
    for path in json.loads(file.read_bytes())["paths"]:
        points += [bezier(np.array(piece["pts"]), 4) for piece in path["items"]]
        points.append(np.full((1, 2), np.nan))
    return np.asarray(np.concatenate(points) * VIEWS[name].scale + VIEWS[name].origin)


@Plot
def plot_connections(
    pairs: Array,
    weights: Array,
    regions: pd.DataFrame | None,
    title: str = "",
    labels: tuple[str, str] = ("positive", "negative"),
    marked: Mapping[int, float] | None = None,
    caption: str = "",
) -> Chart:
    """Draw (k, 2) node pairs, coloured by the sign of their weights and as thick as their size.

    `regions` has a row per node. With x, y and z in MNI millimetres the figure is a glass brain,
    otherwise a circle. `labels` explain the two colours; `marked` nodes are coloured by sign too.
    """
    pairs, weights = np.asarray(pairs, int).reshape(-1, 2), np.asarray(weights, float)
    connections = [
        Connection((a, b), sign_colour(weight), abs(weight), labels[weight < 0])
        for (a, b), weight in zip(pairs.tolist(), weights.tolist(), strict=True)
    ]
    dots = {
        int(node): (sign_colour(value), labels[bool(value < 0)])
        for node, value in (marked or {}).items()
    }
    return connections_chart(title, connections, regions, caption, dots)


def connections_chart(
    title: str,
    connections: list[Connection],
    regions: pd.DataFrame | None,
    caption: str = "",
    dots: Mapping[int, tuple[str, str]] | None = None,
    stacked: bool = False,
) -> Chart:
    """Connections on a glass brain or, without coordinates, on a circle.

    `dots` gives some regions a large dot's colour and meaning. `stacked` suits a phone.
    """
    dots, count = dots or {}, len(connections)
    connections = sorted(connections, key=lambda one: -one.weight)[:MOST_CONNECTIONS]
    if count > MOST_CONNECTIONS:
        caption = f"The strongest {MOST_CONNECTIONS} of {count:,} connections. {caption}"
    nodes = list(dict.fromkeys([*dots, *(node for one in connections for node in one.ends)]))
    named = None if regions is None else regions["name"].tolist()
    names = {
        node: shortened(f"{node + 1} {named[node] if named else ''}".strip(), LONGEST_NAME)
        for node in nodes
    }
    drawing = _Drawing(connections[::-1], names, {node: dot[0] for node, dot in dots.items()})
    centres = None if regions is None else regions.reindex(columns=list("xyz")).to_numpy(float)
    if centres is not None and np.isfinite(centres).all():
        chart = drawing.glass_brain(centres, stacked)
        if len(nodes) > MOST_NAMED:
            caption += f" The first {MOST_NAMED} regions are numbered."
    else:
        chart = drawing.circle()
    chart.title = title
    keys = [*((one.colour, one.label) for one in connections), *dots.values()]
    return with_key(chart, sorted(set(keys), reverse=True), caption.strip())


@dataclass(frozen=True)
class _Drawing:
    """What to draw: the regions' `names`, most important first, and some `dots`' colours."""

    connections: list[Connection]
    names: dict[int, str]
    dots: dict[int, str]

    def line(self, points: Array, connection: Connection) -> Marks:
        width = 0.5 + 2.5 * connection.weight / (self.connections[-1].weight or 1)
        return Marks(points[:, 0], points[:, 1], connection.colour, width=width, alpha=0.8)

    def nodes(self, points: Mapping[int, Array]) -> list[Marks]:
        x, y = np.reshape([points[node] for node in self.names], (-1, 2)).T
        large = [
            Marks(points[node][:1], points[node][1:], colour, "", "o", size=8)
            for node, colour in self.dots.items()
        ]
        return [Marks(x, y, DARK, "", "o", size=3), *large]

    def glass_brain(self, centres: Array, stacked: bool) -> Chart:
        marks, notes, named = [], [], sorted(list(self.names)[:MOST_NAMED])
        numbers, height = [str(node + 1) for node in named], NUMBER_SIZE / 72 * MILLIMETRES
        sizes = np.reshape([[0.65 * height * len(text), height] for text in numbers], (-1, 2))
        for name, view in VIEWS.items():
            across, up = at = view.stacked_place if stacked else view.place
            points, edge = centres[:, view.axes] + at, outline(name) + at
            marks.append(Marks(edge[:, 0], edge[:, 1], OUTLINE, width=0.8))
            marks += [self.line(points[list(one.ends)], one) for one in self.connections]
            marks += self.nodes(dict(enumerate(points)))
            lines = [bezier(points[list(one.ends)], 20) for one in self.connections[-MOST_NAMED:]]
            places = free_places(points[named], sizes, np.reshape(lines, (-1, 2)))
            for point, place, number in zip(points[named], places, numbers, strict=True):
                notes.append(Note(place[0], place[1], number, size=NUMBER_SIZE))
                if (distance := np.hypot(*(place - point))) > 1.7 * height:
                    end = place + (point - place) * 0.7 * height / distance
                    marks.append(Marks([point[0], end[0]], [point[1], end[1]], DARK, width=0.4))
            if 0 in view.axes:
                notes += [Note(across + x, up + 72, side) for x, side in ((-72, "L"), (72, "R"))]
        columns, below = (1, -490) if stacked else (3, -124)
        rows = -(-len(named) // columns)
        notes += [
            Note(-85 + 178 * (n // rows), below - 10 * (n % rows), self.names[node], "left", 8.5)
            for n, node in enumerate(named)
        ]
        xlim, ylim = (-85, 115 if stacked else 450), (below + 4 - 10 * rows, 86)
        size = (xlim[1] - xlim[0]) / MILLIMETRES, (ylim[1] - ylim[0]) / MILLIMETRES
        return Chart("", marks=marks, notes=notes, size=size, xlim=xlim, ylim=ylim, bare=True)

    def circle(self) -> Chart:
        """The regions on a circle, in inches. It grows until its labels have room."""
        nodes = sorted(self.names)
        radius = max(1.4, 0.021 * len(nodes))
        angles = np.linspace(0, 2 * np.pi, len(nodes), endpoint=False)
        points = dict(zip(nodes, radius * on_circle(angles), strict=True))
        ring = radius * on_circle(np.linspace(0, 2 * np.pi, 100))
        marks = [Marks(ring[:, 0], ring[:, 1], OUTLINE, width=0.5)]
        for connection in self.connections:
            a, b = (points[node] for node in connection.ends)
            marks.append(self.line(bezier(np.array([a, (a + b) / 8, b]), 16), connection))
        notes = [
            radial_label(self.names[node], radius + 0.08, angle)
            for node, angle in zip(nodes, angles, strict=True)
        ]
        reach = radius + 0.15 + 0.066 * max(map(len, self.names.values()), default=0)
        limits, size = (-reach, reach), (2 * reach, 2 * reach)
        marks += self.nodes(points)
        return Chart("", marks=marks, notes=notes, size=size, xlim=limits, ylim=limits, bare=True)
