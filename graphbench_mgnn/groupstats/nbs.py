"""The network-based statistic (Zalesky, Fornito and Bullmore, 2010)."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import fdtri, stdtr

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.groupstats.design import Design
from graphbench_mgnn.groupstats.inference import Inference, judge
from graphbench_mgnn.groupstats.linear_model import pillai_trace, whiten
from graphbench_mgnn.groupstats.permutation import corrected_p


def network_based_statistic(
    values: Array, pairs: Array, design: Design, inference: Inference, threshold: float
) -> pd.DataFrame:
    """A row per edge of (subjects, E) values, with the p-value of the component it lies in.

    Edges whose |t| passes `threshold` form components, which are judged by their number of edges.
    With more than two groups, F must have the p-value that this t would.
    """
    if not 0 < threshold < np.inf:
        raise InputError(f"The threshold of nbs must be a positive t, not {threshold:g}.")
    inference.require_permutations(inference.alpha)
    tested, error_df = design.interest.shape[1], design.error_df
    ratio = fdtri(tested, error_df, 1 - 2 * stdtr(error_df, -threshold))
    least_trace = 1 / (1 + error_df / (tested * ratio))

    basis, _ = whiten(values[..., None], design)
    advance = inference.progress("Permutations", inference.permutations)
    largest = []
    for traces in inference.shuffles(design).single_band_traces(basis.float()):
        largest.append(_components(traces.numpy() > least_trace, pairs)[1].max(1))
        advance(len(traces))
    passed = pillai_trace(basis, design) > least_trace
    labels, sizes = _components(passed[None], pairs)
    own = labels[pairs[:, 0]]
    corrected = corrected_p(np.where(passed, sizes[0, own], 0), np.concatenate(largest))

    table = judge(values[..., None], values, design, Inference("bonferroni"))
    numbers = np.argsort(np.argsort(-sizes[0], kind="stable")) + 1  # the largest is 1
    return table.assign(
        p_corrected=corrected,
        significant=corrected <= inference.alpha,
        component=np.where(passed, numbers[own], 0),
    )


def _components(passed: Array, pairs: Array) -> tuple[Array, Array]:
    """Label the nodes of all (graphs, E) graphs at once, as one graph.

    Returns the labels, and (graphs, nodes) edge counts of each graph's components.
    """
    nodes = int(pairs.max()) + 1
    graph, edge = np.nonzero(passed)
    ends = pairs[edge].T + graph * nodes
    links = sparse.coo_array((np.ones(len(edge)), tuple(ends)), (len(passed) * nodes,) * 2)
    labels = connected_components(links, directed=False)[1]
    # Name a component by its first node, so that its label tells its graph.
    labels = np.unique(labels, return_index=True)[1][labels]
    return labels, np.bincount(labels[ends[0]], minlength=len(labels)).reshape(-1, nodes)
