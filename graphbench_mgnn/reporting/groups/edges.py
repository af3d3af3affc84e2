"""The files of `compare edges`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.groupstats import Comparison
from graphbench_mgnn.reporting.connection_figures import plot_connections
from graphbench_mgnn.reporting.groups.report import write_report
from graphbench_mgnn.reporting.groups.summary import Study, minus_log_p, write_tables
from graphbench_mgnn.reporting.page import Picture


def write_edge_study(study: Study, regions: pd.DataFrame | None, folder: Path) -> None:
    write_tables(study, folder)
    pictures = [
        Picture(
            f"{result.method}_edges.png",
            f"{result.method}: significant connections",
            partial(plot_findings, result, regions, study.title),
        )
        for result in study.results
    ]
    write_report(study, pictures, folder)


def with_planted(result: Comparison, planted: Array) -> Comparison:
    """Mark the edges of a simulation's (k, 2) planted pairs."""
    pairs = pd.MultiIndex.from_frame(result.table[["i", "j"]])
    marks = pairs.isin([tuple(sorted(pair)) for pair in planted])
    return replace(result, table=result.table.assign(planted=marks))


def plot_findings(result: Comparison, regions: pd.DataFrame | None, title: str) -> Figure:
    """The significant connections, coloured by direction as in the paper's Figure 3."""
    found = result.table[result.table["significant"]]
    title = f"{title}, {result.method}: {len(found):,} of {len(result.table):,} edges significant"
    caption = "Thicker lines have smaller p."
    every, marked = result.table, {}
    if result.regions is not None:
        nodes = result.regions[result.regions["significant"]]
        marked = dict(zip(nodes["node"], nodes["effect_size"], strict=True))
        every = pd.concat([every, result.regions])
        title += f", and {len(nodes)} of {len(result.regions)} regions"
        caption += " Large dots are significant regions."
    rising = every["effect_size"] >= 0
    up, down = (every.loc[rows, "direction"].unique() for rows in (rising, ~rising))
    # More than two groups have no two directions.
    labels = tuple(
        str(d[0]) if len(d) == 1 else "groups differ (see the table)" for d in (up, down)
    )
    weights = np.copysign(minus_log_p(found["p"]), found["effect_size"].to_numpy())
    pairs = found[["i", "j"]].to_numpy()
    return plot_connections(pairs, weights, regions, title, (labels[0], labels[1]), marked, caption)
