"""Wavelet tests of connections, through the line graph (Kim et al., ISBI 2015, section 3.3)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, option
from graphbench_mgnn.groupstats.design import Design
from graphbench_mgnn.groupstats.inference import Inference, run_tests
from graphbench_mgnn.spectral import WaveletTransform, hammond_bank, line_graph_laplacian
from graphbench_mgnn.spectral.sparse_laplacian import incidence_matrix

SAMPLED_EDGES = 64
ENERGY_SHARE = 0.9


def standardized(values: Array) -> Array:
    """Each edge's z-scores, so that the heaviest edges don't drown their neighbours."""
    deviations = values.std(0, dtype=float)  # in float32, the squares of tiny units are zero
    return np.asarray((values - values.mean(0)) / deviations.astype(values.dtype))


def line_graph_transform(pairs: Array, bands: int, kernel: str, span: float) -> WaveletTransform:
    """Hammond's bands up to twice the mean degree, which a single hub can't move.

    A line graph is a small world: bands as wide as a mesh's would reach the whole brain.
    """
    if not 0 < span < np.inf:
        raise InputError(f"{option('span', span)} must be a positive number.")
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


def sparse_tests(
    values: Array, transform: WaveletTransform, design: Design, inference: Inference
) -> pd.DataFrame:
    """Test the neighbourhood of each edge of (subjects, E) weights."""
    scores = standardized(values)
    whole, detail = (transform.forward(x) for x in (scores, scores - scores.mean(1, keepdims=True)))
    return _weaker_test(whole, detail, values, design, inference)


def dense_tests(
    values: Array, pairs: Array, design: Design, inference: Inference
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Test the edges and the regions of (subjects, E) weights, each at half of alpha.

    A complete graph's line graph has three eigenspaces, so any bands span only the global mean,
    the regions' strengths, and what is left of each edge. These are the last two.
    """
    inference, scores = replace(inference, shared_by=2), standardized(values)
    incidence, nodes = incidence_matrix(pairs), np.unique(pairs)
    sums = incidence @ scores.T.astype(float)
    strengths = (sums[nodes] / incidence.sum(1)[nodes, None]).T
    fitted = incidence.T @ (np.linalg.pinv((incidence @ incidence.T).toarray(), 1e-9) @ sums)
    edges = _weaker_test(
        scores[..., None], (scores - fitted.T)[..., None], values, design, inference
    )
    beyond_mean = strengths - scores.mean(1, keepdims=True)
    regions = _weaker_test(
        strengths[..., None], beyond_mean[..., None], strengths, design, inference
    )
    regions.insert(0, "node", nodes)
    return edges, regions.drop(columns=design.contrast.columns)  # z-scores have no unit


def _weaker_test(
    whole: Array, detail: Array, values: Array, design: Design, inference: Inference
) -> pd.DataFrame:
    """The weaker of two tests: the place differs, and differs beyond the coarser levels.

    The second alone won't do: subtracting an affected mean plants its opposite everywhere else.
    """
    # Where the coarser levels explain everything, only rounding error is left.
    detail = detail * (detail.std(0) > 1e-4 * whole.std(0))
    own, beyond = (
        run_tests(x, values, design, inference, multivariate=True) for x in (whole, detail)
    )
    return own.assign(
        statistic=np.minimum(own["statistic"], beyond["statistic"]),
        rank=beyond["rank"],
        p=np.maximum(own["p"], beyond["p"]),
        p_corrected=np.maximum(own["p_corrected"], beyond["p_corrected"]),
        significant=own["significant"] & beyond["significant"],
    )
