"""The model behind the test for signal: a ridge with nothing to tune, fitted in closed form."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from threadpoolctl import threadpool_limits

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.graphs import Graph, Graphs, to_edges
from graphbench_mgnn.spectral.correlation import matrix_function

MOST_REGIONS_FOR_LOGARITHM = 300  # its cost grows with their cube
DEGREE_BINS = 32


@dataclass(frozen=True)
class Views:
    """Two descriptions of each graph, which get equal weight. Neither looks at a target."""

    graphs: Graphs
    missing: Array | None
    usual: Array | None
    is_signed: bool
    is_bounded: bool

    @classmethod
    def of(cls, dataset: Cohort, train: Array) -> "Views":
        if (matrices := dataset.matrices) is None:
            return cls(dataset.graphs, None, None, False, False)
        usual = None if dataset.missing is None else dataset.measured_mean(train)
        low, high = matrices.min(axis=(1, 2))[train].min(), matrices.max(axis=(1, 2))[train].max()
        return cls(dataset.graphs, dataset.missing, usual, low < 0, max(high, -low) <= 1)

    def __call__(self, groups: list[Array]) -> list[Array]:
        """(groups, features) arrays. The scans of a group are averaged."""
        views: list[Array] = []
        # SciPy's and NumPy's threads would fight over the cores at every scan.
        with threadpool_limits(1):
            for place, rows in enumerate(groups):
                vectors = list(self._vectors(rows))
                views = views or [np.empty((len(groups), len(one)), np.float32) for one in vectors]
                for view, vector in zip(views, vectors, strict=True):
                    view[place] = vector
        return views

    def _vectors(self, rows: Array) -> Iterator[Array]:
        items = self.graphs.items
        if isinstance(items, list):
            counts = [_counts(items[row], self.graphs.node_label_count) for row in rows]
            yield np.log1p(counts).mean(axis=0)
            if items[0].attributes:
                yield np.mean([_summary(items[row]) for row in rows], axis=0)
            return
        scans = items[rows]
        if self.missing is not None and self.usual is not None:
            scans = np.where(self.missing[rows], self.usual, scans)
        matrix = scans.mean(axis=0)
        yield to_edges(matrix)
        if not self.is_signed:
            yield np.log1p(to_edges(matrix).clip(min=0))
        elif len(matrix) <= MOST_REGIONS_FOR_LOGARITHM:
            # log(C + I), of correlations that are stored with a zero diagonal or as Fisher's z
            bounded = matrix if self.is_bounded else np.tanh(matrix)
            yield to_edges(matrix_function(lambda own: np.log((own + 2).clip(min=0.5)), bounded))


def _counts(graph: Graph, node_labels: int) -> Array:
    """A graph's nodes and edges, in all, by degree and by label."""
    degrees = graph.degrees
    bins = np.minimum(3 * np.log2(1 + degrees), DEGREE_BINS - 1).astype(int)
    parts = [np.array([len(degrees), degrees.sum()]), np.bincount(bins, minlength=DEGREE_BINS)]
    if node_labels:
        parts.append(np.bincount(graph.labels_or_degrees, minlength=node_labels))
    return np.concatenate(parts)


def _summary(graph: Graph) -> Array:
    """The mean and spread of each feature, and how far the edges go one way."""
    own, nodes, parts = graph.attributes or {}, len(graph.degrees), []
    for name in filter(own.__contains__, ("x", "edge_attr", "pos")):
        values = own[name].reshape(len(own[name]), int(np.prod(own[name].shape[1:])))
        values = values if len(values) else np.zeros((1, values.shape[1]))
        parts += [values.mean(axis=0), values.std(axis=0)]
    out, into = (np.bincount(ends, minlength=nodes) for ends in own["edge_index"])
    return np.concatenate([*parts, [out.std(), into.std(), np.abs(out - into).mean()]])


class FixedRidge:
    """Its penalty is the mean eigenvalue of the training graphs' kernel. It overwrites `views`."""

    def __init__(self, views: list[Array]) -> None:
        self.views, self.scales = views, [_standardise(view) for view in views]
        kernel = np.sum([view @ view.T for view in views], axis=0, dtype=float)
        self.inverse = linalg.inv(kernel + len(views) * np.eye(len(kernel)), assume_a="pos")

    def _dual(self, design: Array) -> Array:
        """From targets to dual coefficients, with the design's columns free of penalty."""
        spread = self.inverse @ design
        return np.asarray(self.inverse - spread @ np.linalg.solve(design.T @ spread, spread.T))

    def held_out(self, design: Array, families: Array) -> Array:
        """The matrix from targets to what the graphs add to each family's prediction.

        A family is predicted from all the others. `design` has orthonormal columns.
        """
        without_graphs = np.eye(len(design)) - design @ design.T
        return _errors(without_graphs, families) - _errors(self._dual(design), families)

    def weights(self, design: Array, targets: Array) -> Array:
        """(features of all views, targets) weights, for views as they come."""
        dual = (self._dual(design) @ targets).astype(np.float32)
        each = zip(self.views, self.scales, strict=True)
        return np.concatenate([view.T @ dual / scale[:, None] for view, scale in each])


def _standardise(view: Array) -> Array:
    """Centre and scale in place, to rows of mean square 1. Returns what each feature lost."""
    view -= view.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", view, view) / len(view))
    # Damping keeps a connection that few people have from counting as much as the others.
    scale = spread + (0.5 * spread.mean() or 1)
    scale *= np.linalg.norm(spread / scale) or 1
    view /= scale
    return np.asarray(scale)


def _errors(dual: Array, families: Array) -> Array:
    """The matrix from targets to the errors of predicting each family from the others."""
    errors = np.empty_like(dual)
    order, sizes = np.argsort(families, kind="stable"), np.bincount(families)[families]
    for size in np.unique(sizes):
        rows = order[sizes[order] == size].reshape(-1, size)
        values, vectors = np.linalg.eigh(dual[rows[:, :, None], rows[:, None, :]])
        # A family that is alone at its site can't be predicted there.
        inverse = np.divide(1, values, out=np.zeros_like(values), where=values > 1e-9)
        errors[rows] = (vectors * inverse[:, None]) @ (vectors.transpose(0, 2, 1) @ dual[rows])
    return errors
