"""The three tests of edges: wmd, raw and nbs."""

from dataclasses import dataclass, replace

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.groupstats import edge_wavelets
from graphbench_mgnn.groupstats.answer import Comparison
from graphbench_mgnn.groupstats.design import Design
from graphbench_mgnn.groupstats.inference import (
    Inference,
    no_progress,
    require_subjects,
    run_tests,
)
from graphbench_mgnn.groupstats.nbs import component_table, network_based_statistic

EDGE_METHODS = ("wmd", "raw", "nbs")
DENSE = 0.25  # from this share of possible edges on, a line graph has no local structure left


@dataclass(frozen=True)
class EdgeSettings:
    """The methods' own options, as `compare_edges` describes them."""

    bands: int = 2
    kernel: str = "spline"
    span: float = 1.5
    threshold: float = 3.0


def edge_tests(
    values: Array,
    pairs: Array,
    design: Design,
    method: str,
    inference: Inference,
    settings: EdgeSettings,
) -> Comparison:
    """Test (subjects, E) weights by one method. The result has no region names or notes yet."""
    design = design.with_spreads(values)
    if method == "wmd":
        return _wavelet_tests(values, pairs, design, inference, settings)
    if method == "raw":
        table = run_tests(values[..., None], values, design, inference)
        scope, components = "A finding speaks of its own edge.", None
    else:
        table = network_based_statistic(values, pairs, design, inference, settings.threshold)
        components = component_table(table, pairs, design)
        scope = (
            f"A finding speaks of a whole component of edges with |t| > {settings.threshold:g}, "
            "not of any one edge in it."
        )
        if design.contrast.signed:
            scope += " Increases and decreases form separate components, corrected together."
    statistic = table.attrs["statistic"]
    return Comparison(method, table, statistic, scope, design.contrast, components=components)


def _wavelet_tests(
    values: Array, pairs: Array, design: Design, inference: Inference, settings: EdgeSettings
) -> Comparison:
    nodes, regions = len(np.unique(pairs)), None
    if len(pairs) >= max(DENSE * nodes * (nodes - 1) / 2, 2 * nodes):
        _refuse_band_settings(settings)
        table, regions = edge_wavelets.dense_tests(values, pairs, design, inference)
        scope = (
            "These connectomes are dense, so wavelets see only edges, regions and the global mean. "
            "An edge is a finding when it differs, and differs beyond its two regions' strengths. "
            "A region's finding speaks of all its edges together."
        )
    else:
        require_subjects(design, settings.bands)
        transform = edge_wavelets.line_graph_transform(
            pairs, settings.bands, settings.kernel, settings.span
        )
        table = edge_wavelets.sparse_tests(values, transform, design, inference)
        scope = (
            f"A finding speaks of a neighbourhood of about "
            f"{edge_wavelets.neighbourhood_size(transform)} edges around its two regions (90% of "
            "the widest band's energy), not of one edge. It differs, and differs beyond the "
            "global mean."
        )
    # Every edge's descriptor would repeat the global mean, so it is tested once, apart.
    mean = edge_wavelets.standardized(values).mean(1, keepdims=True)
    overall = run_tests(mean[..., None], mean, design, replace(inference, progress=no_progress))
    overall = overall.drop(columns=design.contrast.columns)  # z-scores have no unit
    statistic = table.attrs["statistic"]
    return Comparison("wmd", table, statistic, scope, design.contrast, (), regions, overall)


def _refuse_band_settings(settings: EdgeSettings) -> None:
    names = ("bands", "span", "kernel")
    if changed := [n for n in names if getattr(settings, n) != getattr(EdgeSettings, n)]:
        raise InputError(
            "These connectomes are dense, so every choice of wavelets gives the same test of edges "
            f"and regions. Remove the option {' and '.join(changed)}."
        )
