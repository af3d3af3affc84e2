"""Wavelet tests of connections, through the line graph (Kim et al., ISBI 2015, section 3.3)."""

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.groupstats.design import Design
from graphbench_mgnn.groupstats.inference import Inference, judge
from graphbench_mgnn.spectral import WaveletTransform, hammond_bank, line_graph_laplacian
from graphbench_mgnn.spectral.sparse_laplacian import incidence_matrix

SAMPLED_EDGES = 64
ENERGY_SHARE = 0.9


def standardized(values: Array) -> Array:
    """Each edge on one scale, whatever the groups, or the heaviest would drown their neighbours."""
    return np.asarray((values - values.mean(0)) / values.std(0))


def line_graph_transform(pairs: Array, bands: int, kernel: str, span: float) -> WaveletTransform:
    """Hammond's bands up to twice the mean degree, which a single hub can't move.

    A line graph is a small world: bands as wide as a mesh's would reach the whole brain.
    """
    laplacian = line_graph_laplacian(pairs)
    mean_degree = max(laplacian.matrix.diagonal().mean() - 2, 1)
    return WaveletTransform(laplacian, hammond_bank(2 * mean_degree, bands, kernel, span))


def neighbourhood_size(transform: WaveletTransform) -> int:
    """How many edges hold 90% of the widest band's energy, for the median edge."""
    edges = transform.laplacian.size
    sample = np.linspace(0, edges - 1, min(edges, SAMPLED_EDGES)).astype(int)
    impulses = (np.arange(edges) == sample[:, None]).astype(np.float32)
    energy = np.sort(transform.forward(impulses)[..., 0] ** 2)[:, ::-1].cumsum(1)
    return int(np.median((energy < ENERGY_SHARE * energy[:, -1:]).sum(1))) + 1


def judge_dense(
    scores: Array, pairs: Array, design: Design, inference: Inference
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tables of edges and of regions, from (subjects, E) standardized weights.

    A complete graph's line graph has three eigenspaces, so any bands span only the global mean,
    the regions' strengths, and what is left of each edge. These are the last two.
    """
    incidence = incidence_matrix(pairs)
    nodes = np.unique(pairs)
    sums = incidence @ scores.T.astype(float)
    strengths = (sums[nodes] / incidence.sum(1)[nodes, None]).T
    fitted = incidence.T @ (np.linalg.pinv((incidence @ incidence.T).toarray(), 1e-9) @ sums)
    edges = _judge_level(scores - fitted.T, scores, design, inference)
    regions = _judge_level(strengths - scores.mean(1, keepdims=True), strengths, design, inference)
    regions.insert(0, "node", nodes)
    return edges, regions


def _judge_level(detail: Array, whole: Array, design: Design, inference: Inference) -> pd.DataFrame:
    """The weaker of two tests: the place differs, and differs beyond the coarser levels.

    The second alone won't do: subtracting an affected mean plants its opposite everywhere else.
    """
    # Where the coarser levels explain everything, only rounding error is left.
    detail = detail * (detail.std(0) > 1e-4 * whole.std(0))
    own, beyond = (judge(x[..., None], whole, design, inference, True) for x in (whole, detail))
    # Edges and regions are two families, so each gets half of alpha.
    corrected = np.minimum(2 * np.maximum(own["p_corrected"], beyond["p_corrected"]), 1)
    return own.assign(
        statistic=np.minimum(own["statistic"], beyond["statistic"]),
        rank=beyond["rank"],
        p=np.maximum(own["p"], beyond["p"]),
        p_corrected=corrected,
        significant=corrected <= inference.alpha,
    )
