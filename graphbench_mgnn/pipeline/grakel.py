"""Any GraKeL kernel as a representation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from itertools import combinations
from typing import Any

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.graphs import Graph, Graphs
from graphbench_mgnn.errors import NotApplicable

NODES_PER_BLOCK = 3500


@dataclass(frozen=True)
class KernelRows:
    """Graphs that `Span` can take inner products of."""

    graphs: list[Any]
    rows: Array
    make_kernel: Callable[[], Any]
    whole_gram: Callable[[], Array] | None

    def __getitem__(self, rows: Array) -> "KernelRows":
        return replace(self, rows=self.rows[rows])

    def gram(self, other: "KernelRows") -> Array:
        if self.whole_gram is not None and other.graphs is self.graphs:
            return np.asarray(self.whole_gram()[np.ix_(self.rows, other.rows)])
        kernel, known = self.make_kernel(), [other.graphs[row] for row in other.rows]
        if other is self:
            values = kernel.fit_transform(known)
        else:
            values = kernel.fit(known).transform([self.graphs[row] for row in self.rows])
        return np.asarray(np.nan_to_num(values))

    def squared_norms(self) -> Array:
        return np.ones(len(self.rows))


def grakel_kernel(
    graphs: Graphs, name: str, density: float, pairwise: bool = False, **arguments: Any
) -> KernelRows:
    """The normalised kernel `grakel.kernels.<name>(**arguments)`. Use it with `transform=Span`.

    It is fitted on each training part. Pass `pairwise=True` only if its value for two graphs
    depends on no other graph: then it is computed once for the whole dataset.
    """
    if find_spec("grakel") is None:
        raise NotApplicable("needs GraKeL, which installs only on Python 3.12 or older")
    converted = [_to_grakel(graph) for graph in graphs.thresholded(density)]

    def make_kernel() -> Any:
        from grakel import kernels

        return getattr(kernels, name)(normalize=True, **arguments)

    @cache
    def whole_gram() -> Array:
        # GraKeL's cost per pair grows with the number of graphs it is given, so give it few.
        nodes = sum(len(labels) for _, labels in converted)
        count = min(-(-nodes // NODES_PER_BLOCK), len(converted))
        blocks = np.array_split(np.arange(len(converted)), max(count, 2))
        gram = np.empty((len(converted), len(converted)))
        for rows in map(np.concatenate, combinations(blocks, 2)):
            gram[np.ix_(rows, rows)] = make_kernel().fit_transform([converted[r] for r in rows])
        return np.nan_to_num(gram)

    return KernelRows(
        converted, np.arange(len(graphs)), make_kernel, whole_gram if pairwise else None
    )


def _to_grakel(graph: Graph) -> list[Any]:
    neighbours = np.split(graph.adjacency.indices, graph.adjacency.indptr[1:-1])
    edges = {node: dict.fromkeys(own.tolist(), 1.0) for node, own in enumerate(neighbours)}
    return [edges, dict(enumerate(graph.labels_or_degrees.tolist()))]
