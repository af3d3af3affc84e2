"""Which connections differ between groups?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.networks import by_network, edge_columns, region_columns
from graphbench_mgnn.errors import require_choice
from graphbench_mgnn.groupstats.answer import Comparison
from graphbench_mgnn.groupstats.design import make_design
from graphbench_mgnn.groupstats.edge_methods import EDGE_METHODS, EdgeSettings, edge_tests
from graphbench_mgnn.groupstats.edge_values import (
    MIN_PRESENCE,
    edge_gaps,
    edge_weights,
    region_table,
    tested_edges,
)
from graphbench_mgnn.groupstats.incomplete import MAX_LOST, design_for_incomplete
from graphbench_mgnn.groupstats.inference import (
    Inference,
    Progress,
    no_progress,
)


def compare_edges(
    matrices: Array,
    groups: Any,
    covariates: Any = None,
    method: str = "wmd",
    *,
    people: Any = None,
    families: Any = None,
    time: Any = None,
    paired: bool | None = None,
    continuous: bool | None = None,
    drop_incomplete: bool = False,
    equal_spread: bool = False,
    max_lost: float = MAX_LOST,
    regions: pd.DataFrame | None = None,
    names: Sequence[str] | None = None,
    missing: Array | None = None,
    min_presence: float = MIN_PRESENCE,
    bands: int = EdgeSettings.bands,
    kernel: str = EdgeSettings.kernel,
    span: float = EdgeSettings.span,
    threshold: float = EdgeSettings.threshold,
    correction: str = "permutation",
    permutations: int = 5000,
    alpha: float = 0.05,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Comparison:
    """Find the connections that differ between groups, or change within people.

    Everything that has a row per scan is matched by position.

    Parameters
    ----------
    matrices : array of shape (scans, N, N)
        Symmetric connectivity matrices. NaN marks what was not measured.
    groups : array-like of shape (scans,)
        The variable to test: labels, or numbers.
    covariates : pandas.DataFrame or array of shape (scans, k), optional
        What to adjust for. Text, pandas categories and a column named like ``site`` are categories.
    method : {"wmd", "raw", "nbs"}, default "wmd"
        Wavelets on the line graph [1]_, a t-test of each edge, or the network-based statistic
        [2]_, which is always judged by permutation.
    people : array-like of shape (scans,), optional
        Who each scan is of, such as ``cohort.people``. By default, every scan is of another person.
    families : array-like of shape (scans,), optional
        A value that relatives share, such as ``cohort.families``.
    time : array-like of shape (scans,), optional
        Each scan's session, or its time as a number. With it, the test is whether people's change
        over time differs by `groups`. Needs `people`.
    paired : bool, optional
        Whether to test `groups` within people, or between their first scans. By default, within
        people if that is where it varies, as a session does.
    continuous : bool, optional
        Whether `groups` is an amount. By default, it is if it has over five distinct numbers.
    drop_incomplete : bool, default False
        Leave out scans that lack the group, the time or a covariate, instead of refusing them.
    equal_spread : bool, default False
        Assume that groups, or people's changes, vary alike, as the textbook tests do.
    max_lost : float, default 0.2
        The share of each group that may be left out so that the edges they lack can be tested.
    regions : pandas.DataFrame, optional
        A row per node, such as ``cohort.regions``, with ``name`` and perhaps ``network``.
    names : sequence of str, optional
        The nodes' names, if you have no table of `regions`.
    missing : boolean array of shape (scans, N, N), optional
        True where nothing was measured, such as ``cohort.missing``.
    min_presence : float, default 0.5
        The share of scans in which an edge must not be zero, to be tested.
    bands : int, default 2
        The number of bands of ``wmd``. This and the next two are for sparse connectomes.
    kernel : {"spline", "mgnn"}, default "spline"
        The wavelet.
    span : float, default 1.5
        Larger makes the widest band wider.
    threshold : float, default 3.0
        The size of t from which ``nbs`` joins edges of one direction.
    correction : {"permutation", "fdr", "bonferroni"}, default "permutation"
        Family-wise by the maximum statistic, or by one of the two that assume normal data.
    permutations : int, default 5000
        At most 100,000.
    alpha : float, default 0.05
        The corrected p-value up to which a test is significant.
    seed : int, default 0
        Of the permutations.
    progress : callable, optional
        Called with a task's name and number of steps. Returns a function of the steps just done.

    Returns
    -------
    Comparison
        Its ``table`` has a row per tested edge. ``region_a`` and ``region_b`` count from 1, as in
        ``explain``; ``i`` and ``j`` count from 0, for ``matrices[:, i, j]``.

    References
    ----------
    .. [1] Kim et al. (2015). Multi-resolution statistical analysis on graph structured data in
       neuroimaging. ISBI.
    .. [2] Zalesky, Fornito and Bullmore (2010). Network-based statistic: identifying differences in
       brain networks. NeuroImage.
    """
    require_choice("edge method", method, EDGE_METHODS)
    inference = Inference(correction, permutations, alpha, seed, progress)
    if method == "nbs":
        inference = replace(inference, correction="permutation")
    matrices = np.asarray(matrices)
    values, pairs = edge_weights(matrices, missing)
    regions = region_table(regions, names, matrices.shape[1])
    model = (groups, covariates, people, continuous, drop_incomplete, families, equal_spread)
    design, losses = design_for_incomplete(
        values,
        partial(make_design, *model, time=time, paired=paired),
        partial(edge_gaps, min_presence=min_presence),
        max_lost,
        "edges",
    )
    values = design.select(values)
    kept, selection = tested_edges(values, min_presence)
    values, pairs = values[:, kept], pairs[kept]
    settings = EdgeSettings(bands, kernel, span, threshold)
    result = edge_tests(values, pairs, design, method, inference, settings)
    notes = (*design.notes, selection, inference.describe(design), design.contrast.describe())
    return replace(_with_regions(result, pairs, regions), notes=notes, losses=losses)


def _with_regions(result: Comparison, pairs: Array, regions: pd.DataFrame | None) -> Comparison:
    table = edge_columns(pairs, regions).join(result.table)
    found, size = table["significant"].to_numpy(), table["effect_size"].to_numpy()
    shares = {"share_significant": found}
    if result.contrast.signed:
        shares |= {"share_increased": found & (size > 0), "share_decreased": found & (size < 0)}
    networks = by_network(pairs, regions, effect_size=size, **shares)
    nodes = result.regions
    if nodes is not None:
        nodes = region_columns(nodes["node"].to_numpy(), regions).join(nodes)
    return replace(result, table=table, regions=nodes, networks=networks)
