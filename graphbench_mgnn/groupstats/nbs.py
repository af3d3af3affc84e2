"""The network-based statistic (Zalesky, Fornito and Bullmore, 2010)."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import fdtri, stdtr

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.groupstats.design import Design
from graphbench_mgnn.groupstats.inference import Inference, run_tests
from graphbench_mgnn.groupstats.linear_model import whiten
from graphbench_mgnn.spectral.threads import in_threads


def network_based_statistic(
    values: Array, pairs: Array, design: Design, inference: Inference, threshold: float
) -> pd.DataFrame:
    """A row per edge of (subjects, E) values, with the p-value of the component it lies in.

    Edges whose t is above `threshold` form components, and so do those below its negative. Each is
    judged by its number of edges, against a shuffle's largest in either direction. With more than
    two groups there is no direction, and F must have the p-value that this t would.
    """
    if not 0 < threshold < np.inf:
        raise InputError(f"The threshold of nbs must be a positive t, not {threshold:g}.")
    tested, error_df = design.interest.shape[1], design.error_df
    most_p = 2 * stdtr(error_df, -threshold)
    ratio = fdtri(tested, error_df, 1 - most_p)
    least_trace = 1 / (1 + error_df / (tested * ratio))

    basis = whiten(values[..., None], design)[0].astype(np.float32)
    shuffles = inference.shuffles(design)

    def largest_components(block: slice) -> Array:
        traces, rises = shuffles.single_band_traces(basis, block)
        _, sizes = _components(traces > least_trace, rises if tested == 1 else None, pairs)
        return np.asarray(sizes.max(1))

    advance = inference.progress("Permutations", shuffles.count)
    largest = []
    for part in in_threads(largest_components, shuffles.blocks(basis)):
        largest.append(part)
        advance(len(part))
    table = run_tests(values[..., None], values, design, Inference("bonferroni"))
    passed, rises = table["p"].to_numpy() < most_p, table["statistic"].to_numpy() > 0
    labels, sizes = _components(passed[None], rises[None], pairs)
    size, component = np.zeros((2, len(pairs)), int)
    size[passed] = sizes[0, labels]
    component[passed] = np.argsort(np.argsort(-sizes[0], kind="stable"))[labels] + 1  # largest: 1
    corrected = shuffles.corrected_p(size, np.concatenate(largest))
    significant = corrected <= inference.alpha
    return table.assign(p_corrected=corrected, significant=significant, component=component)


def component_table(table: pd.DataFrame, pairs: Array, design: Design) -> pd.DataFrame:
    """A row for each component in `network_based_statistic`'s table, the largest first."""
    columns = ["component", "direction", "edges", "regions", "p_corrected", "significant"]
    rows = []
    for number, edges in table[table["component"] > 0].groupby("component"):
        first, direction = edges.iloc[0], "groups differ"
        if design.contrast.signed:
            direction = design.contrast.directions[int(first["statistic"] > 0)]
        sizes = len(edges), len(np.unique(pairs[edges.index]))
        rows.append((number, direction, *sizes, first["p_corrected"], first["significant"]))
    return pd.DataFrame(rows, columns=columns).astype({"significant": bool})


def _components(passed: Array, rises: Array | None, pairs: Array) -> tuple[Array, Array]:
    """Label all (graphs, E) graphs at once, as one graph with a node for each direction.

    Returns a label for each edge that passed, and each graph's row of its components' edge counts.
    """
    nodes = int(pairs.max()) + 1
    graph, edge = np.divmod(np.flatnonzero(passed), len(pairs))
    layer = 2 * graph + (0 if rises is None else rises[graph, edge])
    ends = pairs[edge].T + layer * nodes
    links = sparse.coo_array((np.ones(len(edge)), tuple(ends)), (2 * len(passed) * nodes,) * 2)
    labels = connected_components(links, directed=False)[1]
    # Name a component by its first node, so that its label tells its graph.
    labels = np.unique(labels, return_index=True)[1][labels[ends[0]]]
    return labels, np.bincount(labels, minlength=links.shape[0]).reshape(-1, 2 * nodes)
