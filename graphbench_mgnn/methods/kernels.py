"""Graph kernels with a support vector machine.

On complete weighted graphs every subject would look the same, so connectomes keep their strongest
edges, and degrees are the node labels.
"""

import numpy as np
from optuna.distributions import FloatDistribution
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from sklearn.metrics.pairwise import linear_kernel
from sklearn.svm import SVC

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.graphs import DENSITIES, Graph, Graphs
from graphbench_mgnn.pipeline.grakel import KernelRows, grakel_kernel
from graphbench_mgnn.pipeline.subtrees import subtree_labels, unit_histograms
from graphbench_mgnn.pipeline.transforms import Span
from graphbench_mgnn.registry import register_method

SPACE = {"C": FloatDistribution(1e-2, 1e3, log=True), "density": DENSITIES}


def subtree_counts(graphs: Graphs, density: float = 0.1, rounds: int = 3) -> sparse.csr_array:
    return unit_histograms(subtree_labels(graph, rounds) for graph in graphs.thresholded(density))


def path_counts(graphs: Graphs, density: float = 0.1) -> sparse.csr_array:
    return unit_histograms(map(_paths, graphs.thresholded(density)))


def _paths(graph: Graph) -> Array:
    """A number for each shortest path, which spells the labels at its ends and its length."""
    lengths = shortest_path(abs(graph.adjacency), method="D", unweighted=True)
    labels = graph.labels_or_degrees.astype(np.int64)
    connected = (lengths > 0) & np.isfinite(lengths)
    ends = (labels[:, None] << 40 | labels << 20)[connected]
    return np.asarray(ends.astype(np.uint64) | lengths[connected].astype(np.uint64))


def optimal_assignments(graphs: Graphs, density: float = 0.1, rounds: int = 2) -> KernelRows:
    name = "WeisfeilerLehmanOptimalAssignment"
    return grakel_kernel(graphs, name, density, pairwise=True, n_iter=rounds)


@register_method(
    "wl-oa-svm",
    inputs=optimal_assignments,
    transform=Span,
    space=SPACE,  # each further setting would cost minutes in GraKeL
    citation="Kriege, Giscard and Wilson (2016), On valid optimal assignment kernels",
)
@register_method(
    "sp-svm",
    inputs=path_counts,
    transform=Span,
    space=SPACE,
    sets=["paper"],
    citation="Borgwardt and Kriegel (2005), Shortest-path kernels on graphs",
)
@register_method(
    "wl-svm",
    inputs=subtree_counts,
    transform=Span,
    space={**SPACE, "rounds": [1, 2, 3]},
    sets=["paper"],
    citation="Shervashidze et al. (2011), Weisfeiler-Lehman graph kernels",
)
def kernel_svm(C: float = 10.0) -> SVC:
    """A support vector machine on a normalised graph kernel."""
    return SVC(C=C, kernel=linear_kernel)
