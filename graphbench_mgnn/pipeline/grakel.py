"""Any GraKeL kernel as a representation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.graphs import Graph, Graphs
from graphbench_mgnn.errors import NotApplicable

Pairwise = Callable[[Any, list[Any]], Array]


@dataclass(frozen=True)
class KernelRows:
    """Graphs that `Span` can take inner products of."""

    graphs: list[Any]
    rows: Array
    make_kernel: Callable[[], Any]
    pairwise: Pairwise | None
    whole_gram: Callable[[], Array]

    def __getitem__(self, rows: Array) -> "KernelRows":
        return replace(self, rows=self.rows[rows])

    def gram(self, other: "KernelRows") -> Array:
        if self.pairwise and other.graphs is self.graphs:
            return np.asarray(self.whole_gram()[np.ix_(self.rows, other.rows)])
        own, known = ([one.graphs[row] for row in one.rows] for one in (self, other))
        if self.pairwise:
            values = self.pairwise(self.make_kernel(), own + known)[: len(own), len(own) :]
        elif other is self:
            values = self.make_kernel().fit_transform(known)
        else:
            values = self.make_kernel().fit(known).transform(own)
        return np.asarray(np.nan_to_num(values))

    def squared_norms(self) -> Array:
        return np.ones(len(self.rows))


def grakel_kernel(
    graphs: Graphs, name: str, density: float, pairwise: Pairwise | None = None, **arguments: Any
) -> KernelRows:
    """The normalised kernel `grakel.kernels.<name>(**arguments)`. Use it with `transform=Span`.

    It is fitted on each training part. If its value for two graphs depends on no other graph, pass
    `pairwise(kernel, graphs)`, which returns their Gram matrix: it is called once for the dataset.
    """
    if find_spec("grakel") is None:
        raise NotApplicable("needs GraKeL, which installs only on Python 3.12 or older")
    converted = [_to_grakel(graph) for graph in graphs.thresholded(density)]

    def make_kernel() -> Any:
        from grakel import kernels

        return getattr(kernels, name)(normalize=True, **arguments)

    @cache
    def whole_gram() -> Array:
        assert pairwise is not None
        return np.nan_to_num(pairwise(make_kernel(), converted))

    return KernelRows(converted, np.arange(len(graphs)), make_kernel, pairwise, whole_gram)


def _to_grakel(graph: Graph) -> list[Any]:
    neighbours = np.split(graph.adjacency.indices, graph.adjacency.indptr[1:-1])
    edges = {node: dict.fromkeys(own.tolist(), 1.0) for node, own in enumerate(neighbours)}
    return [edges, dict(enumerate(graph.labels_or_degrees.tolist()))]
