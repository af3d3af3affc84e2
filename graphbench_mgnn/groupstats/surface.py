"""Where do groups differ on a surface? (Kim et al., ISBI 2015, section 3.2)"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import require_choice
from graphbench_mgnn.groupstats.answer import Comparison
from graphbench_mgnn.groupstats.design import make_design
from graphbench_mgnn.groupstats.incomplete import MAX_LOST, design_for_incomplete
from graphbench_mgnn.groupstats.inference import (
    Inference,
    Progress,
    no_progress,
    require_subjects,
    run_tests,
)
from graphbench_mgnn.groupstats.linear_model import effects
from graphbench_mgnn.groupstats.patches import find_clusters
from graphbench_mgnn.groupstats.surface_methods import (
    SURFACE_METHODS,
    SurfaceSettings,
    surface_features,
)
from graphbench_mgnn.groupstats.surface_values import (
    as_mask,
    as_mesh,
    as_signals,
    valid_vertices,
    vertex_gaps,
)
from graphbench_mgnn.spectral import Mesh


def compare_surface(
    signals: Array,
    mesh: Mesh | tuple[Array, Array],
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
    mask: Array | None = None,
    widths: Sequence[float] | None = None,
    kernel: str = "spline",
    fwhm: float | None = None,
    sphere: Any = None,
    correction: str = "permutation",
    permutations: int = 5000,
    alpha: float = 0.05,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Comparison:
    """Find where on a surface groups differ, or people change.

    Everything that has a row per scan is matched by position.

    Parameters
    ----------
    signals : array of shape (scans, V)
        A map for each scan, such as cortical thickness. Zero and NaN mark what was not measured.
    mesh : Mesh or tuple of arrays
        The (V, 3) coordinates in millimetres and the (F, 3) triangles.
    groups : array-like of shape (scans,)
        The variable to test: labels, or numbers.
    covariates : pandas.DataFrame or array of shape (scans, k), optional
        What to adjust for. Text, pandas categories and a column named like ``site`` are categories.
    method : {"wmd", "raw", "spharm"}, default "wmd"
        Hotelling's T² on wavelet descriptors (Kim et al., ISBI 2015), a t-test of each vertex, or
        a t-test after weighted spherical harmonics (Chung et al., 2008).
    people, families, time : array-like of shape (scans,), optional
        Who each scan is of, who is related, and the session whose interaction with `groups` is
        tested. See :func:`compare_edges`.
    paired, continuous : bool, optional
        Whether `groups` is tested within people, and as an amount. By default, the data decide.
    drop_incomplete, equal_spread : bool, default False
        Whether to leave out scans that lack a value, and to assume that groups vary alike.
    max_lost : float, default 0.2
        The share of each group that may be left out so that the vertices they lack can be tested.
    mask : boolean array of shape (V,), optional
        True where a vertex may be tested.
    widths : sequence of float, optional
        The full widths at half maximum of the bands of ``wmd``, in millimetres. By default they
        follow the mesh's size: 20 and 10 on a cortex.
    kernel : {"spline", "mgnn"}, default "spline"
        The wavelet.
    fwhm : float, optional
        The smoothing of ``spharm``, in millimetres. By default, 20 on a cortex.
    sphere : array of shape (V, 3) or tuple of arrays, optional
        The mesh on a sphere, which ``spharm`` needs.
    correction : {"permutation", "fdr", "bonferroni"}, default "permutation"
        Family-wise by the maximum statistic, or by one of the two that assume normal data.
    permutations : int, default 5000
        At most 100,000.
    alpha : float, default 0.05
        The corrected p-value up to which a test is significant.
    seed : int, default 0
        Of the permutations.
    progress : callable, optional
        See :func:`compare_edges`.

    Returns
    -------
    Comparison
        Its ``table`` has a row per tested ``vertex``, from 0, with signed and unthresholded
        effects. Its ``clusters`` has a row per patch of significant vertices.
    """
    require_choice("surface method", method, SURFACE_METHODS)
    inference = Inference(correction, permutations, alpha, seed, progress)
    settings = SurfaceSettings(widths, kernel, fwhm, sphere)
    mesh = as_mesh(mesh)
    signals, inside = as_signals(signals, mesh), as_mask(mask, mesh)
    model = (groups, covariates, people, continuous, drop_incomplete, families, equal_spread)
    design, losses = design_for_incomplete(
        signals,
        partial(make_design, *model, time=time, paired=paired),
        partial(vertex_gaps, inside=inside),
        max_lost,
        "vertices",
    )
    signals = design.select(signals)
    valid, masking = valid_vertices(signals, inside)
    design = design.with_spreads(signals[:, valid])
    if method == "wmd":
        require_subjects(design, len(settings.widths_on(mesh)))
    features, scope = surface_features(signals, mesh, valid, method, settings, progress)
    values = features[..., 0] if method != "wmd" else signals[:, valid]
    table = run_tests(features, values, design, inference, multivariate=method == "wmd")
    table.insert(0, "vertex", np.flatnonzero(valid))
    # The widest band gives the direction: single vertices' noise would shatter a cluster.
    directions = effects(features[:, table["significant"], 0], design)["direction"].to_numpy()
    table["cluster"], clusters = find_clusters(table, directions, mesh, design.contrast)
    notes = (*design.notes, masking, inference.describe(design), design.contrast.describe())
    statistic = table.attrs["statistic"]
    return Comparison(
        method, table, statistic, scope, design.contrast, notes, clusters=clusters, losses=losses
    )
