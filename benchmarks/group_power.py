"""Power and localisation on effects planted in a random half of the subjects.

GRAPHBENCH_TEST_DATA=DIR python benchmarks/group_power.py DATA [bands|textbook]

DATA is thalamus, ucla_dti, adhd200 (all real) or fsaverage5 (simulated). With `bands`, other
settings of wmd are compared with the default instead of other methods. `textbook` assumes equal
spreads, on the same draws.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from group_data import connectomes, plant_patch, shuffled_groups, thalamus
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.datasets.surface.thinning import simulated_thickness
from graphbench_mgnn.groupstats.design import make_design
from graphbench_mgnn.groupstats.edge_methods import EDGE_METHODS, EdgeSettings, edge_tests
from graphbench_mgnn.groupstats.inference import Inference, run_tests
from graphbench_mgnn.groupstats.surface_methods import (
    SurfaceSettings,
    default_widths,
    surface_features,
)
from graphbench_mgnn.io.surface.geometry import fsaverage5

REPEATS, PERMUTATIONS, SEED = 30, 199, 1
# The share of a hemisphere or thalamus, the depth in standard deviations, and a sharp border.
PATCHES = {
    "focal": (0.02, 1.0, False),
    "focal, sharp": (0.02, 1.0, True),
    "diffuse": (0.2, 0.5, False),
    "diffuse, sharp": (0.2, 0.5, True),
    "strong": (0.05, 2.0, False),
}
# Which edges, how many of them or of their regions, and the effect in standard deviations.
NETWORKS = {
    "ucla_dti": {
        "focal": ("scattered", 10, 1.0),
        "diffuse": ("among", 20, 0.5),
        "regional": ("of", 3, 0.5),
        "strong": ("among", 20, 1.0),
    },
    "adhd200": {
        "focal": ("scattered", 10, 0.4),
        "diffuse": ("among", 20, 0.2),
        "regional": ("of", 3, 0.2),
        "strong": ("among", 20, 1.0),
    },
}


@dataclass(frozen=True)
class Trial:
    effect: str
    method: str
    table: pd.DataFrame
    planted: Array
    near: Array  # in or next to the planted area

    def counts(self) -> dict[str, object]:
        found, p = self.table["significant"].to_numpy(), self.table["p"].to_numpy()
        ranked = self.method != "nbs" and not self.planted.all()
        limit = np.quantile(p[~self.planted], 0.01) if ranked else np.nan
        return {
            "effect": self.effect,
            "method": self.method,
            "true": found[self.planted].mean(),
            "matched": (p[self.planted] < limit).mean() if ranked else np.nan,
            "found": found.sum(),
            "outside": found[~self.planted].sum(),
            "far": found[~self.near].sum(),
        }


def surface_trials(data: str, mode: str) -> Iterator[Trial]:
    random = np.random.default_rng(SEED)
    if data == "thalamus":
        signals, mesh, _ = thalamus()
        valid, sphere = np.ones(len(mesh.coords), bool), None
    else:
        surface = fsaverage5("lh")
        signals = simulated_thickness(surface, 120, random)
        mesh, valid, sphere = surface.mesh, surface.cortex, surface.sphere
    width = default_widths(mesh)[0]
    methods = {name: (name, SurfaceSettings(sphere=sphere)) for name in ("wmd", "raw", "spharm")}
    if sphere is None:
        del methods["spharm"]
    if mode == "bands":
        choices = (1,), (1, 1 / 2), (1, 1 / 2, 1 / 4), (1.5, 0.75), (2, 1, 1 / 2, 1 / 4)
        widths = [[width * factor for factor in factors] for factors in choices]
        methods = {f"{each} mm": ("wmd", SurfaceSettings(each)) for each in widths}
    deviations = signals.std(0)
    effects, plans = [], []
    for effect, (share, depth, sharp) in PATCHES.items():
        for _ in range(REPEATS):
            profile, distances = plant_patch(mesh, valid, share, sharp, random)
            effects.append(depth * np.median(deviations[profile > 0]) * profile)
            groups = shuffled_groups(len(signals), 0.5, random)
            plans.append((effect, groups, profile[valid] > 0, distances[valid] <= width / 2))
    stacked = np.vstack([signals, np.zeros(len(valid)), effects], dtype=np.float32)
    for name, (method, settings) in methods.items():
        # Every method is linear, so the data and the effects are transformed once.
        features, _ = surface_features(stacked, mesh, valid, method, settings)
        noise, changes = (
            features[: len(signals)],
            features[len(signals) + 1 :] - features[len(signals)],
        )
        for seed, (effect, groups, planted, near) in enumerate(plans):
            both = noise - groups[:, None, None] * changes[seed]
            maps = signals[:, valid] - groups[:, None] * effects[seed][valid]
            design = make_design(groups, equal_spread=mode == "textbook").with_spreads(maps)
            inference = Inference(permutations=PERMUTATIONS, seed=seed)
            table = run_tests(both, maps, design, inference)
            yield Trial(effect, name, table, planted, near)


def plant_edges(
    kind: str, count: int, pairs: Array, lengths: sparse.sparray, random: np.random.Generator
) -> tuple[Array, Array]:
    """Scattered edges, those among strongly linked regions, or all those of a few regions."""
    if kind == "scattered":
        planted = random.permutation(len(pairs)) < count
        return planted, pairs[planted]
    if kind == "of":
        nodes = random.choice(np.unique(pairs), count, replace=False)
        return np.isin(pairs, nodes).any(1), nodes
    nodes = dijkstra(lengths, directed=False, indices=random.choice(pairs.ravel())).argsort()[
        :count
    ]
    return np.isin(pairs, nodes).all(1), nodes


def edge_trials(data: str, mode: str) -> Iterator[Trial]:
    random = np.random.default_rng(SEED)
    values, pairs, _ = connectomes(data)
    lengths = sparse.csr_array((1 / abs(values.mean(0)), pairs.T), (pairs.max() + 1,) * 2)
    methods = {name: (name, EdgeSettings()) for name in EDGE_METHODS}
    if mode == "bands":
        choices = (1, 1.5), (2, 1.5), (4, 1.5), (2, 3), (4, 20)
        methods = {
            f"{b} bands, span {s}": ("wmd", EdgeSettings(bands=b, span=s)) for b, s in choices
        }
    for effect, (kind, count, size) in NETWORKS[data].items():
        for seed in range(REPEATS):
            planted, nodes = plant_edges(kind, count, pairs, lengths, random)
            groups = shuffled_groups(len(values), 0.5, random)
            changed = values + groups[:, None] * (planted * size * values.std(0))
            design = make_design(groups, equal_spread=mode == "textbook")
            inference = Inference(permutations=PERMUTATIONS, seed=seed)
            near = np.isin(pairs, nodes).any(1)
            for name, (method, settings) in methods.items():
                result = edge_tests(changed, pairs, design, method, inference, settings)
                yield Trial(effect, name, result.table, planted, near)
                if result.regions is not None:
                    affected = np.isin(result.regions["node"], nodes)
                    yield Trial(effect, "wmd, regions", result.regions, affected, affected)


def main(data: str, mode: str = "methods") -> None:
    trials = (edge_trials if data in NETWORKS else surface_trials)(data, mode)
    counts = pd.DataFrame(trial.counts() for trial in trials)
    print("| Data | Effect | Method | True positives | At 1% false | Outside | Far |")
    for effect, rows in counts.groupby("effect", sort=False):
        for method, row in rows.groupby("method", sort=False).mean(numeric_only=True).iterrows():
            shares = row[["outside", "far"]] / (row["found"] or np.nan)
            cells = [
                "" if np.isnan(x) else f"{x:.1%}" for x in (*row[["true", "matched"]], *shares)
            ]
            print(f"| {data} | {effect} | {method} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
