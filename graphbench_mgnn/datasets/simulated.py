"""Simulated cohorts with the MGNN paper's sizes, atlases and class counts, and known effects.

The effect sizes were set by looking at `lr` alone, so that the tasks are about as hard as the
paper's. Everything else follows the usual statistics of such data.
"""

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.connectivity import connectivity
from graphbench_mgnn.data.graphs import to_matrices
from graphbench_mgnn.data.regions import atlas
from graphbench_mgnn.datasets.adni import STAGE_OF_GROUP
from graphbench_mgnn.errors import InputError, require_choice
from graphbench_mgnn.registry import register_dataset

# Subjects, mean age, SD of age and men, from the paper's Tables 1 and 2.
ADNI_GROUPS = {
    "CN": (109, 73.9, 5.8, 57),
    "EMCI": (167, 72.0, 7.48, 106),
    "LMCI": (94, 72.6, 6.46, 51),
    "AD": (77, 76.1, 7.05, 47),
}
ADHD_GROUPS = {
    "TDC": (487, 12.2, 3.3, 258),
    "ADHD-C": (159, 11.2, 3.0, 130),
    "ADHD-I": (110, 12.0, 2.6, 85),
}
ADNI_SEVERITY = {"CN": 0.0, "EMCI": 0.25, "LMCI": 0.9, "AD": 1.3}
PLANTED_EDGES = 30
FIBRE_LOSS = 0.46  # in log counts, at severity 1
COUPLING = 0.08  # of the signal that a planted pair of regions shares
SITES, NETWORKS, TIME_POINTS = 8, 10, 170


@register_dataset("adni-sim")
def adni_sim(target: str = "binary", seed: int = 0) -> Cohort:
    """Simulated fibre counts: 447 people, Destrieux-148. Targets: binary, four-class, age."""
    from scipy.spatial.distance import pdist

    require_choice("target of adni-sim", target, ("binary", "four-class", "age"))
    rng = random_generator(seed)
    regions = atlas("destrieux148")
    people = _people(ADNI_GROUPS, rng)
    count, nodes = len(people), len(regions)
    rows, columns = np.triu_indices(nodes, 1)

    hubs = rng.normal(0, 0.4, nodes)
    distance = pdist(regions[["x", "y", "z"]])
    typical = 7.5 - distance / 8 + hubs[rows] + hubs[columns] + rng.normal(0, 1.0, len(rows))
    planted = rng.choice(np.flatnonzero(typical > np.log(20)), PLANTED_EDGES, replace=False)
    region_size = rng.normal(0, 0.15, (count, nodes))
    log_counts = typical + region_size[:, rows] + region_size[:, columns]
    log_counts += rng.normal(0, 0.45, log_counts.shape) + rng.normal(0, 0.1, (count, 1))
    log_counts += rng.normal(0, 0.1, (SITES, len(rows)))[people["site"] - 1]
    log_counts -= 0.005 * (people["age"].to_numpy()[:, None] - 73)
    severity = people["group"].map(ADNI_SEVERITY).to_numpy() + rng.normal(0, 0.25, count)
    log_counts[:, planted] -= FIBRE_LOSS * severity[:, None]
    matrices = to_matrices(rng.poisson(np.exp(log_counts)).astype(np.float32), nodes)

    if target == "age":  # which thins every connection a little, so none is planted
        return _dataset(matrices, people["age"], [], people, regions, None, target)
    labels = people["group"].map(STAGE_OF_GROUP) if target == "binary" else people["group"]
    pairs = np.column_stack([rows[planted], columns[planted]])
    order = list(dict.fromkeys(STAGE_OF_GROUP.values() if target == "binary" else ADNI_GROUPS))
    return _dataset(matrices, labels, order, people, regions, pairs, target)


@register_dataset("adhd200-sim")
def adhd200_sim(target: str = "diagnosis", seed: int = 0) -> Cohort:
    """Simulated correlations: 756 subjects on AAL-116. Targets: diagnosis, binary."""
    from scipy.signal import lfilter
    from scipy.spatial.distance import pdist, squareform

    require_choice("target of adhd200-sim", target, ("diagnosis", "binary"))
    rng = random_generator(seed)
    regions = atlas("aal116")
    people = _people(ADHD_GROUPS, rng)
    nodes = len(regions)

    # Networks are mirrored across the hemispheres, and neighbouring regions share noise.
    centres = regions[["x", "y", "z"]].to_numpy()
    mirrored = squareform(pdist(np.column_stack([np.abs(centres[:, 0]), centres[:, 1:]])))
    networks = np.exp(-((mirrored[rng.choice(nodes, NETWORKS, replace=False)] / 30) ** 2))
    blur = np.exp(-((squareform(pdist(centres)) / 14) ** 2))
    scanners = rng.normal(0, 0.08, (SITES, NETWORKS, nodes))
    pairs = np.sort(rng.permutation(nodes)[: 2 * PLANTED_EDGES].reshape(-1, 2), axis=1)
    # The subtypes share the middle third of the planted edges.
    affected = {"TDC": pairs[:0], "ADHD-C": pairs[:20], "ADHD-I": pairs[10:]}

    matrices = np.empty((len(people), nodes, nodes), np.float32)
    for row, (group, site) in enumerate(zip(people["group"], people["site"], strict=True)):
        loadings = networks + scanners[site - 1] + rng.normal(0, 0.15, networks.shape)
        series = rng.normal(size=(TIME_POINTS, NETWORKS)) @ loadings
        series += rng.normal(size=(TIME_POINTS, nodes)) @ blur
        shared = rng.normal(size=(TIME_POINTS, len(affected[group]), 1))
        series[:, affected[group]] += np.sqrt(2 * COUPLING) * shared
        matrices[row] = connectivity(lfilter([1], [1, -0.5], series, axis=0))

    labels = people["group"].str[:4] if target == "binary" else people["group"]
    order = ["TDC", "ADHD"] if target == "binary" else list(ADHD_GROUPS)
    return _dataset(matrices, labels, order, people, regions, pairs, target)


def random_generator(seed: int) -> np.random.Generator:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"A simulation's seed must be a whole number from 0, not {seed!r}.")
    return np.random.default_rng(seed)


def _people(
    groups: dict[str, tuple[int, float, float, int]], rng: np.random.Generator
) -> pd.DataFrame:
    tables = [
        pd.DataFrame(
            {
                "group": group,
                "age": rng.normal(age, spread, count).clip(min=age - 2 * spread).round(1),
                "sex": np.where(np.arange(count) < men, "male", "female"),
                "site": rng.integers(1, SITES + 1, count),
            }
        )
        for group, (count, age, spread, men) in groups.items()
    ]
    people = pd.concat(tables).sample(frac=1, random_state=rng, ignore_index=True)
    return people.assign(subject=[f"sim-{number + 1:03}" for number in people.index])


def _dataset(
    matrices: Array,
    labels: pd.Series,
    classes: list[str],
    people: pd.DataFrame,
    regions: pd.DataFrame,
    planted: Array | None,
    target: str,
) -> Cohort:
    return Cohort.from_matrices(
        matrices,
        labels,
        people,
        classes=classes,
        regions=regions,
        planted=planted,
        target=target,
        simulated=True,
    )
