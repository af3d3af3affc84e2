"""Simulated graphs of different sizes, with a random-graph family per class."""

import numpy as np

from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.graphs import Graph, Graphs
from graphbench_mgnn.datasets.simulated import random_generator
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.registry import register_dataset

MEAN_DEGREE = 4
FAMILIES = {
    "small-world": lambda nx, n, seed: nx.watts_strogatz_graph(n, MEAN_DEGREE, 0.1, seed),
    "scale-free": lambda nx, n, seed: nx.barabasi_albert_graph(n, MEAN_DEGREE // 2, seed),
    "random": lambda nx, n, seed: nx.gnm_random_graph(n, n * MEAN_DEGREE // 2, seed),
}
LIMITS = {
    "size": (6, 100_000),
    "nodes": (10, 2000),
    "difficulty": (0, 1),
    "imbalance": (1, 100),
    "families": (2, len(FAMILIES)),
}


@register_dataset("synthetic")
def synthetic(
    size: int = 300,
    nodes: int = 30,
    difficulty: float = 0.6,
    imbalance: float = 1.0,
    families: int = 3,
    seed: int = 0,
) -> Cohort:
    """Simulated random graphs. Options: size, nodes, difficulty, imbalance, families, seed.

    Graphs have `nodes` ± 50% nodes and two edges per node. `difficulty` is the share of edges
    moved at random, so at 1 the classes are alike. The first class is `imbalance` times as large
    as each other one.
    """
    for (name, (low, high)), value in zip(
        LIMITS.items(), (size, nodes, difficulty, imbalance, families), strict=True
    ):
        kind = int | float if name in ("difficulty", "imbalance") else int
        if not (isinstance(value, kind) and low <= value <= high):
            raise InputError(f"{name} of synthetic must be from {low} to {high}, not {value!r}.")
    rng = random_generator(seed)
    names = list(FAMILIES)[:families]
    minority = round(size / (imbalance + families - 1))
    counts = [size - minority * (families - 1)] + [minority] * (families - 1)
    labels = rng.permutation(np.repeat(names, counts))
    sizes = rng.integers(nodes // 2 + 1, nodes * 3 // 2 + 1, size)
    graphs = [_graph(str(f), int(n), difficulty, rng) for f, n in zip(labels, sizes, strict=True)]
    return Cohort.labelled(Graphs(graphs), labels, target="family", simulated=True)


def _graph(family: str, nodes: int, difficulty: float, rng: np.random.Generator) -> Graph:
    import networkx as nx
    from scipy import sparse

    edges = np.array(FAMILIES[family](nx, nodes, int(rng.integers(2**31))).edges)
    kept = edges[rng.random(len(edges)) >= difficulty]
    pairs = {tuple(sorted(pair)) for pair in kept.tolist()}
    while len(pairs) < nodes * MEAN_DEGREE // 2:
        first, second = sorted(rng.integers(nodes, size=2).tolist())
        if first != second:
            pairs.add((first, second))
    ends = np.array(sorted(pairs), np.int32).T
    upper = sparse.csr_array((np.ones(len(pairs), np.float32), tuple(ends)), (nodes, nodes))
    return Graph(upper + upper.T)
