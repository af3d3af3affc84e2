"""Figures of connections, on a glass brain or a circle."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Curve

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.reporting.palette import BLUE, VERMILION

POSITIVE, NEGATIVE = VERMILION, BLUE
MOST_CONNECTIONS, MOST_NAMED, LONGEST_NAME = 300, 12, 32


def plot_connections(
    pairs: Array,
    weights: Array,
    regions: pd.DataFrame | None,
    title: str = "",
    labels: tuple[str, str] = ("positive", "negative"),
    marked: Mapping[int, float] | None = None,
    caption: str = "",
) -> Figure:
    """Draw (k, 2) node pairs, coloured by the sign of their weights and as thick as their size.

    `regions` has a row per node. With x, y and z in MNI millimetres the figure is a glass brain,
    otherwise a circle. `labels` explain the two colours; `marked` nodes are coloured by sign too.
    """
    pairs, weights, marked = (
        np.asarray(pairs, int).reshape(-1, 2),
        np.asarray(weights),
        marked or {},
    )
    if len(pairs) > MOST_CONNECTIONS:
        caption = f"The strongest {MOST_CONNECTIONS} of {len(pairs):,} connections. {caption}"
    strongest = np.argsort(abs(weights))[-MOST_CONNECTIONS:]
    pairs, weights = pairs[strongest], weights[strongest]
    nodes = np.union1d(pairs, list(marked)).astype(int)
    names = [str(n + 1) if regions is None else str(regions["name"].iloc[n]) for n in nodes]
    drawing = _Drawing(
        np.searchsorted(nodes, pairs),
        [POSITIVE if weight >= 0 else NEGATIVE for weight in weights],
        0.5 + 3 * abs(weights) / (abs(weights).max(initial=0) or 1),
        [name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…" for name in names],
        ["0.25" if n not in marked else POSITIVE if marked[n] >= 0 else NEGATIVE for n in nodes],
        np.where(np.isin(nodes, list(marked)), 90, 12),
    )
    if regions is not None and regions.reindex(columns=["x", "y", "z"]).notna().all(axis=None):
        figure = _glass_brain(drawing, regions[["x", "y", "z"]].to_numpy(float)[nodes])
    else:
        figure = _circle(drawing)
    signs = set(np.append(weights, list(marked.values())) >= 0)
    keys = [(POSITIVE, labels[0], True), (NEGATIVE, labels[1], False)]
    shown = [(colour, label) for colour, label, sign in keys if sign in signs]
    if shown:
        handles = [Line2D([], [], color=colour, linewidth=3) for colour, _ in shown]
        legend = figure.legend(handles, ["-"] * len(shown), loc="upper right", frameon=False)
        for text, (_, label) in zip(legend.get_texts(), shown, strict=True):
            text.set(text=label, parse_math=False)
    figure.suptitle(title, x=0.01, ha="left", parse_math=False)
    figure.text(0.01, 0.01, caption, fontsize=9, va="bottom", parse_math=False)
    return figure


@dataclass(frozen=True)
class _Drawing:
    pairs: Array
    colours: list[str]
    widths: Array
    names: list[str]
    node_colours: list[str]
    node_sizes: Array


def _glass_brain(drawing: _Drawing, centres: Array) -> Figure:
    from nilearn.plotting import plot_glass_brain

    figure = Figure((12, 6), dpi=130)
    area = figure.add_axes((0, 0.22, 1, 0.68))
    display = plot_glass_brain(None, display_mode="ortho", figure=figure, axes=area, colorbar=False)
    load = np.bincount(drawing.pairs.ravel(), np.repeat(drawing.widths, 2), len(centres))
    named = np.lexsort((-load, -drawing.node_sizes))[:MOST_NAMED]
    for direction, columns in (("x", [1, 2]), ("z", [0, 1]), ("y", [0, 2])):
        axes, points = display.axes[direction].ax, centres[:, columns]
        for pair, colour, width in zip(drawing.pairs, drawing.colours, drawing.widths, strict=True):
            axes.add_artist(Line2D(*points[pair].T, color=colour, linewidth=width, alpha=0.8))
        axes.scatter(*points.T, drawing.node_sizes, drawing.node_colours, zorder=3, edgecolors="w")
        for number, node in enumerate(named, 1):
            disc = {"boxstyle": "circle,pad=0.15", "facecolor": "w", "linewidth": 0.5}
            axes.annotate(
                number, points[node], (5, 5), textcoords="offset points", size=7, bbox=disc
            )
    for place, node in enumerate(named):
        x, y = 0.02 + 0.245 * (place // 3), 0.18 - 0.04 * (place % 3)
        figure.text(x, y, f"{place + 1}  {drawing.names[node]}", fontsize=9, parse_math=False)
    return figure


def _circle(drawing: _Drawing) -> Figure:
    figure = Figure((9, 9), dpi=130)
    axes = figure.add_axes((0.02, 0.04, 0.96, 0.9), xlim=(-1.7, 1.7), ylim=(-1.7, 1.7), aspect=1)
    axes.set_axis_off()
    angles = np.linspace(0, 2 * np.pi, len(drawing.names), endpoint=False)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    for (i, j), colour, width in zip(drawing.pairs, drawing.colours, drawing.widths, strict=True):
        bend = [points[i], (points[i] + points[j]) / 8, points[j]]
        curve = Curve(bend, [Curve.MOVETO, Curve.CURVE3, Curve.CURVE3])
        axes.add_patch(PathPatch(curve, fill=False, color=colour, linewidth=width, alpha=0.8))
    axes.scatter(points[:, 0], points[:, 1], drawing.node_sizes, drawing.node_colours, zorder=3)
    for name, (x, y), angle in zip(drawing.names, 1.04 * points, np.degrees(angles), strict=True):
        axes.text(
            x,
            y,
            name,
            rotation=angle + 180 * (x < 0),
            rotation_mode="anchor",
            ha="right" if x < 0 else "left",
            va="center",
            fontsize=min(9, 900 / len(points)),
            parse_math=False,
        )
    return figure
