"""A cohort as a PyTorch Geometric dataset."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch_geometric.data import Data, Dataset

from graphbench_mgnn.data import extras
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.graphs import Graph
from graphbench_mgnn.data.pyg import from_pyg, to_pyg
from graphbench_mgnn.errors import InputError


class GraphDataset(Cohort, Dataset):  # type: ignore[misc]
    """A cohort as a PyG dataset. Make one with `load_dataset`, `from_matrices` or `from_graphs`.

    A number as an index gives a PyG `Data`. A slice, a mask or a list of rows gives a cohort.

    Attributes
    ----------
    labels : array of shape (n,)
        Each scan's position in `classes` or, in a regression, its value.
    classes : list of str
        The classes' names. A regression has none.
    participants : pandas.DataFrame
        A row per scan, with at least `subject`.
    confounds : list of str
        The columns of `participants` that the `confounds` method sees.
    regions : pandas.DataFrame or None
        A row per region, with its `name` and whatever else is known.
    missing : array of shape (n, N, N), or None
        Marks the connections that were not measured. `matrices` holds 0 there.
    notes : list of str
        What reading repaired or assumed.
    excluded : dict
        For each reason, the subjects left out.
    credit : str
        What to cite for the data, and its terms of use.
    """

    def __post_init__(self) -> None:
        Dataset.__init__(self)
        super().__post_init__()

    @classmethod
    def from_graphs(
        cls,
        graphs: Iterable[Data],
        labels: Any = None,
        participants: pd.DataFrame | None = None,
        **details: Any,
    ) -> Self:
        """A dataset of PyG graphs of any sizes, whose attributes all reach a network as they are.

        Parameters
        ----------
        graphs : iterable of torch_geometric.data.Data
            A list, or a PyG dataset.
        labels : array-like of shape (n,), optional
            Each graph's class or value. By default, its `y`.
        participants : pandas.DataFrame, optional
            A row per graph. Rows with the same id stay in one fold.
        **details
            `task`, `family`, `confounds`, and attributes such as `name`.

        Returns
        -------
        GraphDataset
        """
        items = list(graphs)
        collection = from_pyg(items)
        if labels is None:
            if not all(data.y is not None and np.size(np.asarray(data.y)) == 1 for data in items):
                raise InputError(
                    "Each graph's `y` must be one class or value. For any other target, pass "
                    "labels to GraphDataset.from_graphs."
                )
            labels = [np.asarray(data.y).item() for data in items]
        return cls.labelled(collection, labels, participants, **details)

    def with_series(self, series: Sequence[Any]) -> Self:
        """Add time series, for methods that need `series`. They replace any earlier amplitudes.

        Parameters
        ----------
        series : sequence of arrays of shape (time, N)
            One per scan. Their lengths may differ.

        Returns
        -------
        GraphDataset
        """
        return extras.with_series(extras.without_amplitudes(self), series)

    def also(self, name: str, other: Cohort) -> Self:
        """Add a second connectome, such as another atlas or modality.

        Parameters
        ----------
        name : str
            What methods call it in `needs=`.
        other : GraphDataset
            Its people are matched by id.

        Returns
        -------
        GraphDataset
            The people that both have.
        """
        return extras.with_connectomes(self, name, other)

    def len(self) -> int:
        return len(self.labels)

    def get(self, idx: int) -> Data:
        """A connectome's node features are its rows; other graphs have their own, or degrees."""
        item = self.graphs.items[idx]
        if isinstance(item, Graph):
            data = to_pyg(item, self.graphs.node_label_count)
        else:
            data = to_pyg(Graph(sparse.csr_array(item), attributes={"x": item}))
        data.y = torch.tensor([self.labels[idx].item()])
        return data
