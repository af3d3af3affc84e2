"""How often does a method find anything in real data whose group labels were shuffled?

GRAPHBENCH_TEST_DATA=DIR python benchmarks/group_errors.py DATA METHOD [SHUFFLES]

DATA is thalamus, ucla_dti or adhd200.
"""

import sys
from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from group_data import connectomes, shuffled_groups, thalamus

from graphbench_mgnn.groupstats.design import Design, make_design
from graphbench_mgnn.groupstats.edges import EdgeSettings, judge_edges
from graphbench_mgnn.groupstats.inference import Inference, judge
from graphbench_mgnn.groupstats.surface import SurfaceSettings, surface_features, valid_vertices

SHUFFLES = {"thalamus": 200, "ucla_dti": 600, "adhd200": 100}
PERMUTATIONS = 199
SHARES = (1 / 2, 12 / 94)  # of the subjects in the smaller group

Test = Callable[[Design, Inference], pd.DataFrame]


def prepare(dataset: str, method: str) -> tuple[Test, pd.DataFrame]:
    """A function from a design to all of a method's tests, and the dataset's covariates."""
    if dataset == "thalamus":
        signals, mesh, covariates = thalamus()
        valid, _ = valid_vertices(signals, None)
        features, _ = surface_features(signals, mesh, valid, method, SurfaceSettings())
        return lambda design, how: judge(features, signals[:, valid], design, how), covariates
    values, pairs, covariates = connectomes(dataset)

    def test(design: Design, inference: Inference) -> pd.DataFrame:
        result = judge_edges(values, pairs, design, method, inference, EdgeSettings())
        return pd.concat([result.table, result.regions])

    return test, covariates


def main(dataset: str, method: str, shuffles: str = "") -> None:
    print("| Data | Method | Groups | Covariates | Permutation | Bonferroni |")
    test, covariates = prepare(dataset, method)
    for condition, (share, adjusted) in enumerate(product(SHARES, (False, True))):
        random, found = np.random.default_rng(condition), []
        for seed in range(int(shuffles or SHUFFLES[dataset])):
            groups = shuffled_groups(len(covariates), share, random)
            design = make_design(groups, covariates if adjusted else None)
            table = test(design, Inference(permutations=PERMUTATIONS, seed=10 + seed))
            found.append([table["significant"].any(), table["p"].min() * len(table) <= 0.05])
        permutation, bonferroni = (f"{rate:.1%}" for rate in np.mean(found, axis=0))
        print(
            f"| {dataset} | {method} | {groups.sum()} and {(~groups).sum()} | "
            f"{', '.join(covariates) if adjusted else 'none'} | {permutation} | "
            f"{'' if method == 'nbs' else bonferroni} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
