"""How many of a method's top ten connections are planted ones.

Usage: python -m benchmarks.planted_edges [adni-sim] [abide]     (data under $GRAPHBENCH_DATA)

For `abide`, a random half of the real controls get 30 random edges raised by 0.6 SD.
"""

import sys

import numpy as np

from graphbench_mgnn import GraphDataset, evaluate, load_dataset

EDGES, EFFECT = 30, 0.6
RANKINGS = [("mgnn", "gradient"), ("mgnn", "first-layer"), ("lr", "gradient")]


def planted_in_abide_controls():
    abide, rng = load_dataset("abide"), np.random.default_rng(0)
    complete = ~abide.missing.any(axis=(1, 2))
    matrices = abide.matrices[complete & (abide.labels == abide.classes.index("control"))]
    labels = rng.permutation(len(matrices)) % 2
    pairs = rng.choice(np.column_stack(np.triu_indices(116, 1)), EDGES, replace=False)
    for a, b in pairs:
        matrices[:, a, b] += EFFECT * matrices[:, a, b].std() * labels
        matrices[:, b, a] = matrices[:, a, b]
    return GraphDataset.from_matrices(matrices, labels, planted=pairs, simulated=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["adni-sim", "abide"]:
        dataset = planted_in_abide_controls() if name == "abide" else load_dataset(name)
        results = evaluate("mgnn,lr", dataset, progress=False)
        for method, ranking in RANKINGS:
            found = results.explain(method, 10, ranking).edges["planted"].sum()
            accuracy = results.leaderboard.set_index("method")["accuracy"][method]
            print(f"{name}, {method} (accuracy {accuracy:.3f}), {ranking}: {found} of 10")
