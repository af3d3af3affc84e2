"""Scans that a Python caller hands over without labels, as a cohort."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pandas as pd

from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.errors import InputError


def as_cohort(graphs: Any) -> Cohort:
    """Make a cohort from a cohort, a list of PyG graphs, (n, N, N) matrices or one matrix.

    A DataFrame's columns name its regions.
    """
    if isinstance(graphs, Cohort):
        return Cohort.of(graphs)
    if not hasattr(graphs, "__len__") or isinstance(graphs, Mapping | Set):
        raise InputError(
            f"Expected matrices, PyG graphs or a dataset, not {type(graphs).__name__}."
        )
    graphs = [graphs] if isinstance(graphs, pd.DataFrame) else graphs
    if len(graphs) and hasattr(graphs[0], "edge_index"):
        from graphbench_mgnn.data.dataset import GraphDataset

        return Cohort.of(GraphDataset.from_graphs(graphs, np.zeros(len(graphs), int)))
    matrices = [graphs] if len(graphs) and np.ndim(graphs[0]) == 1 else graphs
    names = getattr(matrices[0], "columns", None) if len(matrices) else None
    if names is None or not all(isinstance(name, str) for name in names):
        return Cohort.from_matrices(matrices, np.zeros(len(matrices), int))
    if not all(names.equals(getattr(one, "columns", None)) for one in matrices):
        raise InputError("The matrices' columns differ. Give them the same regions, in one order.")
    return Cohort.from_matrices(matrices, np.zeros(len(matrices), int), regions=names)
