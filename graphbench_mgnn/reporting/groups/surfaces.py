"""The files of `compare surface` and `smooth`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.groupstats import Comparison, Smoothing
from graphbench_mgnn.groupstats.contrast import Contrast
from graphbench_mgnn.io.surface.formats import write_maps, write_mesh
from graphbench_mgnn.io.surface.geometry import HEMISPHERES, Surface, split_by_surface
from graphbench_mgnn.reporting.groups.report import write_report
from graphbench_mgnn.reporting.groups.summary import Study, minus_log_p, write_tables
from graphbench_mgnn.reporting.page import Picture, Section
from graphbench_mgnn.reporting.surface_figures import (
    SIGNED_EFFECTS,
    SIGNED_FINDINGS,
    Panel,
    plot_surfaces,
)

MOST_ROWS = 6


def write_surface_study(
    study: Study, surfaces: Sequence[Surface], folder: Path, file_format: str
) -> None:
    named = replace(study, results=[_by_hemisphere(result, surfaces) for result in study.results])
    write_tables(named, folder)
    prefix = "simulated." if study.simulated else ""
    (folder / "maps").mkdir(exist_ok=True)
    for result in study.results:
        maps = {name: _as_maps(result.table, v, surfaces, 0) for name, v in _maps(result).items()}
        for number, surface in enumerate(surfaces):
            own = {name: parts[number] for name, parts in maps.items()}
            stem = folder / "maps" / f"{surface.name}.{prefix}{result.method}"
            write_maps(stem, own, file_format, surface.name)
    found = Picture("surface.png", "Significant vertices", lambda: plot_p_maps(study, surfaces))
    effects = Picture("effects.png", "Unthresholded effects", lambda: plot_effects(study, surfaces))
    text = "The effect at every tested vertex, significant or not."
    write_report(named, [found], [Section("Effects", [text], pictures=[effects])], folder)


def _maps(result: Comparison) -> dict[str, Array]:
    table = result.table
    columns = ["statistic", "effect_size", *result.contrast.columns, "significant", "cluster"]
    maps = {column: table[column].to_numpy() for column in columns}
    return maps | {
        "logp": minus_log_p(table["p"]),
        "logp_corrected": minus_log_p(table["p_corrected"]),
    }


def plot_p_maps(study: Study, surfaces: Sequence[Surface]) -> Figure:
    """A row per method, as in the paper's Figure 2, and coloured by direction if there are two."""
    rows, shown, contrast = {}, [], study.results[0].contrast
    for result in study.results:
        assert result.clusters is not None
        found = result.table[result.table["significant"]]
        directions = result.clusters["direction"].to_numpy()[found["cluster"] - 1]
        falls = contrast.signed & (directions == contrast.directions[0])
        shown.append(np.where(falls, -1, 1) * minus_log_p(found["p"]))
        rows[f"{result.method}\n{len(found):,} significant"] = _panels(found, shown[-1], surfaces)
    every = abs(np.concatenate(shown))
    if not len(every):
        return plot_surfaces(rows, f"{study.title}: nothing significant", None)
    label, most = (
        "−log10 p (uncorrected), where\nsignificant after correction",
        np.ceil(every.max()),
    )
    if not contrast.signed:
        return plot_surfaces(rows, study.title, label, (np.floor(every.min()), most))
    title = f"{study.title}\n{_colour_key(contrast)}"
    return plot_surfaces(rows, title, f"Signed {label}", (-most, most), SIGNED_FINDINGS)


def plot_effects(study: Study, surfaces: Sequence[Surface]) -> Figure:
    """Signed maps without a threshold: the effect size or, for several groups, each difference."""
    result = min(study.results, key=lambda one: one.method == "spharm")  # the others are unsmoothed
    table, contrast = result.table, result.contrast
    columns = dict(zip(contrast.estimates, contrast.columns, strict=True))
    title, label = study.title, "In the data's units"
    if contrast.signed:
        columns, label = {"": "effect_size"}, contrast.measure
        title += f"\n{_colour_key(contrast)}"
    rows = {
        fill(name, 22): _panels(table, table[column].to_numpy(), surfaces)
        for name, column in list(columns.items())[:MOST_ROWS]
    }
    most = float(np.percentile(abs(table[list(columns.values())]), 99.9)) or 1
    return plot_surfaces(rows, title, label, (-most, most), SIGNED_EFFECTS)


def _colour_key(contrast: Contrast) -> str:
    return "Blue: {}. Red: {}.".format(*contrast.directions)


def _panels(table: pd.DataFrame, values: Array, surfaces: Sequence[Surface]) -> list[Panel]:
    return [
        Panel(name, s.mesh.coords if s.inflated is None else s.inflated, s.mesh.faces, part, side)
        for s, part in zip(surfaces, _as_maps(table, values, surfaces, np.nan), strict=True)
        for name, side in _views(s.name).items()
    ]


def write_smoothing(
    surface: Surface,
    shape: Smoothing | None,
    signal: Smoothing | None,
    folder: Path,
    file_format: str,
) -> list[str]:
    """A file for each level, and a picture like the paper's Figure 1. Returns each one's blur."""
    folder.mkdir(parents=True, exist_ok=True)
    widths = next(result.widths for result in (shape, signal) if result)
    outside = False if surface.cortex is None else ~surface.cortex
    rows: dict[str, list[Panel]] = {}
    blurs = [f"{width:.1f} mm" if width else "none" for width in widths]
    for level, blur in enumerate(blurs):
        stem = folder / f"{surface.name}.level{level + 1}"
        coords = shape.levels[level] if shape else surface.mesh.coords
        values = np.full(len(coords), np.nan)
        if shape:
            write_mesh(stem, coords, surface.mesh.faces, file_format, surface.name)
        if signal:
            write_maps(stem, {"signal": signal.levels[level]}, file_format, surface.name)
            values = np.where(outside, np.nan, signal.levels[level])
        title = f"level {level + 1}, blur: {blur}"
        for name, side in list(_views(surface.name).items())[:2]:
            rows.setdefault(name, []).append(Panel(title, coords, surface.mesh.faces, values, side))
    low, high = np.nanpercentile(values, (2, 98)) if signal else (0, 1)
    what = " and ".join(name for name, result in (("shape", shape), ("signal", signal)) if result)
    figure = plot_surfaces(
        rows, f"The {what}, from coarse to fine", "signal" if signal else None, (low, high)
    )
    figure.savefig(folder / f"{surface.name}.levels.png")
    return blurs


def _views(name: str) -> dict[str, str]:
    """Captions, and the side each looks from."""
    if name not in HEMISPHERES:
        # Such a mesh may lie in any orientation, so its views are named by axis.
        return {"from −x": "left", "from +x": "right", "from +z": "above", "from −z": "below"}
    own = HEMISPHERES[name]
    return {f"{own} lateral": own, f"{own} medial": "right" if own == "left" else "left"}


def _as_maps(
    table: pd.DataFrame, values: Array, surfaces: Sequence[Surface], outside: float
) -> list[Array]:
    """Values of a table's rows, as a whole map of each surface."""
    whole = np.full(sum(len(surface.mesh.coords) for surface in surfaces), outside, float)
    whole[table["vertex"]] = values
    return split_by_surface(whole, surfaces)


def _by_hemisphere(result: Comparison, surfaces: Sequence[Surface]) -> Comparison:
    """Number vertices within their own surface, as viewers do, and say where they are."""
    assert result.clusters is not None
    places = pd.concat(
        pd.DataFrame(surface.mesh.coords.astype(float).round(2), columns=["x", "y", "z"])
        .reset_index(names="vertex")
        .assign(hemisphere=surface.name)
        for surface in surfaces
    )
    rows = places.iloc[result.table["vertex"]].reset_index(drop=True)
    table = rows[["hemisphere", "vertex", "x", "y", "z"]].join(result.table.drop(columns="vertex"))
    peaks = places.iloc[result.clusters["peak_vertex"]].reset_index(drop=True)
    clusters = result.clusters.assign(peak_vertex=peaks["vertex"])
    clusters.insert(1, "hemisphere", peaks["hemisphere"])
    return replace(result, table=table, clusters=clusters)
