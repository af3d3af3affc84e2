"""The data behind the group statistics benchmarks, and the effects planted in them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import dijkstra

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.datasets.load import load_cohort
from graphbench_mgnn.datasets.surface.thinning import patch_profile
from graphbench_mgnn.groupstats.design import Design
from graphbench_mgnn.groupstats.edge_methods import EDGE_METHODS, EdgeSettings, edge_tests
from graphbench_mgnn.groupstats.edge_values import MIN_PRESENCE, edge_weights, tested_edges
from graphbench_mgnn.groupstats.inference import Inference, run_tests
from graphbench_mgnn.groupstats.surface_methods import SurfaceSettings, surface_features
from graphbench_mgnn.spectral import Mesh

MOST_SUBJECTS = 120  # in one draw
KINSHIP = 0.5  # the correlation between simulated relatives


def data_folder() -> Path:
    return Path(os.environ["GRAPHBENCH_TEST_DATA"])


def thalamus() -> tuple[Array, Mesh, pd.DataFrame]:
    """Real thickness maps, their mesh, and age and sex, of the 136 subjects who have both."""
    arrays = np.load(data_folder() / "surfaces" / "thalamus.npz")
    covariates = pd.read_csv(data_folder() / "surfaces" / "thalamus_participants.csv")
    covariates = covariates[["age", "sex"]].dropna()
    mesh = Mesh(arrays["coords"], arrays["faces"])
    return arrays["thickness"][covariates.index], mesh, covariates


def connectomes(name: str) -> tuple[Array, Array, pd.DataFrame]:
    """A real cohort's tested edges, their nodes, and what it has of age, sex and site."""
    cohort = load_cohort(data_folder() / name if name == "ucla_dti" else name, data_folder())
    covariates = cohort.participants.filter(["age", "sex", "site"]).dropna()
    values, pairs = edge_weights(cohort.matrices[covariates.index])
    kept, _ = tested_edges(values, MIN_PRESENCE)
    return values[:, kept], pairs[kept], covariates


@dataclass(frozen=True)
class RealMaps:
    """A real cohort's (subjects, places) maps, on a mesh or on (places, 2) pairs of regions."""

    maps: Array
    places: Mesh | Array
    covariates: pd.DataFrame

    @property
    def methods(self) -> Sequence[str]:
        return ("wmd", "raw") if isinstance(self.places, Mesh) else EDGE_METHODS

    def draw(self, random: np.random.Generator) -> tuple[Array, pd.DataFrame]:
        rows = random.permutation(len(self.maps))[:MOST_SUBJECTS]
        return self.maps[rows], self.covariates.iloc[rows]

    def test(
        self, maps: Array, designs: Sequence[Design], method: str, inference: Inference
    ) -> Iterator[pd.DataFrame]:
        """For each design, a table of all that the method tests."""
        if isinstance(self.places, Mesh):
            valid = np.ones(maps.shape[1], bool)
            features, _ = surface_features(maps, self.places, valid, method, SurfaceSettings())
            yield from (run_tests(features, maps, d.with_spreads(maps), inference) for d in designs)
            return
        for design in designs:
            result = edge_tests(maps, self.places, design, method, inference, EdgeSettings())
            yield pd.concat([result.table, result.regions])


def real_maps(name: str) -> RealMaps:
    return RealMaps(*(thalamus() if name == "thalamus" else connectomes(name)))


def stretched(maps: Array, group: Array, spread: Array | float) -> Array:
    """The group's maps moved to `spread` times their distance from everyone's mean."""
    factors = np.where(group[:, None], spread, 1).astype(maps.dtype)
    return maps.mean(0) + factors * (maps - maps.mean(0))


def as_relatives(maps: Array, families: Array) -> Array:
    """Simulated relatives: each family's real maps are mixed until they correlate by `KINSHIP`."""
    related = families[:, None] == families
    sizes, axes = np.linalg.eigh(KINSHIP * related + (1 - KINSHIP) * np.eye(len(maps)))
    mixing = ((axes * np.sqrt(sizes)) @ axes.T).astype(maps.dtype)
    return maps.mean(0) + mixing @ (maps - maps.mean(0))


def shuffled_groups(subjects: int, share: float, random: np.random.Generator) -> Array:
    """True for a random `share` of the subjects."""
    return random.permutation(subjects) < round(share * subjects)


def plant_patch(
    mesh: Mesh, valid: Array, share: float, sharp: bool, random: np.random.Generator
) -> tuple[Array, Array]:
    """A disc that covers `share` of one piece of the mesh: its profile, and distances from it.

    The profile is 1 throughout, or falls to 0 over the outer half of the radius.
    """
    centre = random.choice(np.flatnonzero(valid))
    distances = dijkstra(mesh.edge_lengths, indices=centre)
    radius = np.quantile(distances[valid & np.isfinite(distances)], share)
    inside = (distances < radius) & valid
    taper = patch_profile(distances, radius)
    return inside * (1.0 if sharp else taper), np.maximum(distances - radius, 0)
