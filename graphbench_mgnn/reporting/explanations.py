"""Showing the connections behind a method, and MGNN's view of a connectome."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from graphbench_mgnn.data.graphs import to_edges
from graphbench_mgnn.data.networks import networks_of
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.io.spreadsheet import write_csv
from graphbench_mgnn.reporting.figures.brain import Connection, connections_chart
from graphbench_mgnn.reporting.figures.chart import Chart, Plot, shortened, titled
from graphbench_mgnn.reporting.figures.networks import plot_chord, plot_network_matrix
from graphbench_mgnn.reporting.figures.svg import to_svg
from graphbench_mgnn.reporting.palette import BLUE, COLOURS, sign_colour
from graphbench_mgnn.reporting.text import Table, escape_markdown
from graphbench_mgnn.reporting.training_figures import learned_scales
from graphbench_mgnn.results.explanation import Explanation
from graphbench_mgnn.results.folder import slug
from graphbench_mgnn.results.result import RunResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EDGES_DRAWN = 120


def heading(explanation: Explanation) -> str:
    count = len(explanation.edges)
    return f"The top {count} connections of {explanation.method} ({explanation.ranking} ranking)"


def edge_table(explanation: Explanation) -> Table:
    edges = explanation.edges
    ends = [edges[f"region_{end}"].astype(str) + " " + edges[f"name_{end}"] for end in "ab"]
    ends = [end.str.replace(r"^(\d+) region \1$", r"\1", regex=True) for end in ends]
    columns = [("Region", ends[0]), ("Region", ends[1])]
    if "network_a" in edges:
        columns.append(("Between", edges["network_a"] + " – " + edges["network_b"]))
    columns.append(("Importance", edges["importance"].map("{:.2f}".format)))
    by_class = [name for name in edges if name.startswith("pattern_")]
    for name in by_class or ["pattern"] * ("pattern" in edges):
        towards = name.partition("_")[2] or explanation.towards
        columns.append((f"Pattern, {towards}", edges[name].map("{:+z.2f}".format)))
    columns.append(("Stronger in", edges["stronger_in"]))
    columns.append(("Folds", edges["folds"].astype(str) + f" of {explanation.fold_count}"))
    if "planted" in edges:
        columns.append(("Planted", edges["planted"].map({True: "yes", False: "no"})))
    headings, cells = zip(*columns, strict=True)
    return Table(headings, list(zip(*cells, strict=True)))


def legend(explanation: Explanation) -> str:
    by_class = any(name.startswith("pattern_") for name in explanation.edges)
    whom = "that class" if by_class else explanation.towards
    pattern = (
        "Pattern is its correlation with the model's output in training (Haufe's pattern): "
        f"above 0, a stronger connection speaks for {whom}. "
    )
    return (
        f"Importance is by the {explanation.ranking} ranking, and 1 for the average connection. "
        f"{pattern * ('pattern' in explanation.edges)}"
        "Folds counts the folds whose own top list has it. This describes a model, and is no test "
        "of any connection."
    )


def _signs(explanation: Explanation) -> tuple[str, str]:
    towards = shortened(explanation.towards)
    return f"stronger for {towards}", f"weaker for {towards}"


@Plot
def plot_top_connections(
    result: RunResult, explanation: Explanation, stacked: bool = False
) -> Chart:
    """On a glass brain as in the MGNN paper's Figure 4 or, without coordinates, a circle.

    Thicker lines matter more to the model.

    Parameters
    ----------
    result : Results
        A run's results.
    explanation : Explanation
        From `result.explain()`.
    stacked : bool, default False
        Put the brain's views under each other, for a narrow page.

    Returns
    -------
    matplotlib.figure.Figure
    """
    edges, groups = explanation.edges, result.groups
    if "pattern" in edges and len(groups) == 2:
        keys = [(sign_colour(one), _signs(explanation)[one < 0]) for one in edges["pattern"]]
    else:
        keys = [
            (COLOURS[groups.index(group) % len(COLOURS)], f"stronger in {shortened(group)}")
            for group in edges["stronger_in"]
        ]
    connections = [
        Connection((edge.i, edge.j), colour, abs(edge.importance), label)
        for edge, (colour, label) in zip(edges.itertuples(), keys, strict=True)
    ]
    title = titled(result.record, f"{explanation.method}: top {len(edges)} connections")
    return connections_chart(title, connections, result.samples.regions, stacked=stacked)


def _by_network(result: RunResult, explanation: Explanation) -> tuple[Any, ...]:
    networks = networks_of(result.samples.regions)
    if networks is None or explanation.networks is None:
        raise InputError("The regions have no networks. Give their table a `network` column.")
    column = "pattern" if "pattern" in explanation.networks else "importance"
    title = titled(result.record, f"{explanation.method}: {column} by {networks.name}")
    labels = _signs(explanation) if column == "pattern" else ("1 is the average connection", "")
    return explanation.networks, column, title, labels


@Plot
def plot_networks(result: RunResult, explanation: Explanation) -> Chart:
    """The mean pattern within and between networks or lobes, as a matrix.

    Parameters
    ----------
    result : Results
        A run's results.
    explanation : Explanation
        From `result.explain()`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    return plot_network_matrix.chart(*_by_network(result, explanation))


@Plot
def plot_network_chords(result: RunResult, explanation: Explanation) -> Chart:
    """The same means, as a chord plot.

    Parameters
    ----------
    result : Results
        A run's results.
    explanation : Explanation
        From `result.explain()`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    return plot_chord.chart(*_by_network(result, explanation))


def plot_resolutions(result: RunResult, method: str) -> "Figure":
    """The mean connectome at each scale that the first fold learned, as in the paper's Figure 1.

    Parameters
    ----------
    result : Results
        A run's results.
    method : str
        One that learns scales, such as `mgnn`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure

    from graphbench_mgnn.spectral import multiresolution

    if result.samples.class_means is None:
        raise InputError("These graphs don't share their nodes, so they have no mean connectome.")
    mean, regions = result.samples.class_means.mean(axis=0), result.samples.regions
    scales = sorted(learned_scales(result, method)[0][-1])
    # A Laplacian has its edges with the opposite sign.
    views = [mean, *(-multiresolution(mean.astype(float), scales))]
    titles = ["mean connectome", *(f"scale {scale:.3g}" for scale in scales)]
    centres = (
        np.full((1, 2), np.nan)
        if regions is None
        else regions.reindex(columns=["x", "y"]).to_numpy(float)
    )
    placed = bool(np.isfinite(centres).all())
    figure = Figure((1.9 * len(views), 4.7 if placed else 2.6))
    grid = figure.subplots(
        1 + placed,
        len(views),
        squeeze=False,
        gridspec_kw={
            "left": 0.01,
            "right": 0.99,
            "bottom": 0.02,
            "top": 0.87 if placed else 0.76,
            "hspace": 0.05,
            "wspace": 0.08,
        },
    )
    pairs = np.column_stack(np.triu_indices(len(mean), 1))
    drawn = min(EDGES_DRAWN, len(pairs) // 4 + 1)
    for column, view, title in zip(grid.T, views, titles, strict=True):
        edges = np.abs(to_edges(view))
        limit = np.percentile(edges, 99) or 1
        column[0].imshow(view * (1 - np.eye(len(view))), cmap="RdBu_r", vmin=-limit, vmax=limit)
        column[0].set_title(title, size=10)
        if placed:
            column[1].add_collection(
                LineCollection(
                    list(centres[pairs[np.argsort(edges)[-drawn:]]]),
                    colors=BLUE,
                    linewidths=0.7,
                )
            )
            column[1].scatter(*centres.T, 3, "0.3")
            column[1].set_aspect(1)
        for axes in column:
            axes.set_axis_off()
    below = f"; below, the {drawn} strongest edges seen from above" * placed
    simulated = "Simulated data. " * result.record["data"]["simulated"]
    figure.suptitle(
        f"{simulated}Red is positive and blue negative, each panel on its own scale{below}", size=10
    )
    return figure


def write_explanation(result: RunResult, explanation: Explanation, run: Path) -> Path:
    folder, table = run / "explain" / slug(explanation.method), edge_table(explanation)
    write_csv(result.labelled(explanation.edges), folder / "edges.csv")
    comments = "".join(f"% {caution!a}\n" for caution in explanation.cautions)
    write_atomically(folder / "edges.tex", comments + table.latex())
    parts = [
        f"# {escape_markdown(heading(explanation))}",
        table.markdown(),
        *map(escape_markdown, [legend(explanation), *explanation.cautions]),
    ]
    write_atomically(folder / "edges.md", "\n\n".join(part.strip() for part in parts) + "\n")
    plots: dict[str, Plot[...]] = {"edges": plot_top_connections}
    if explanation.networks is not None:
        write_csv(result.labelled(explanation.networks), folder / "networks.csv")
        plots |= {"networks": plot_networks, "chord": plot_network_chords}
    for name, plot in plots.items():
        write_atomically(folder / f"{name}.svg", to_svg(plot.chart(result, explanation)))
    return folder
