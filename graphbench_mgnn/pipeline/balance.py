"""Stage 3: even out the classes of a training part."""

from typing import Any

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from scipy import sparse

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import require_choice
from graphbench_mgnn.pipeline.batches import SparseBatches
from graphbench_mgnn.pipeline.plan import Plan, Samples
from graphbench_mgnn.pipeline.transforms import Span

BALANCES = ("smote", "none", "oversample", "undersample")
NEIGHBOURS = 5


def balance(samples: Samples, labels: Array, how: str, seed: int) -> tuple[Samples, Array, str]:
    """The balanced samples, their labels, and the kind of balancing that was possible."""
    require_choice("balancing", how, BALANCES)
    counts = np.unique(labels, return_counts=True)[1]
    if how == "none" or counts.min() == counts.max():
        return samples, labels, how
    features = _mixable(samples) if how == "smote" and counts.min() > 1 else None
    if features is not None:
        plan, labels = smote_plan(features, labels, seed)
        return Samples(samples.source, plan.within(samples.plan.first)), labels, how
    sampler = RandomUnderSampler if how == "undersample" else RandomOverSampler
    rows, labels = sampler(random_state=seed).fit_resample(np.arange(len(labels))[:, None], labels)
    return samples[rows[:, 0]], labels, "oversample" if how == "smote" else how


def _mixable(samples: Samples) -> Any:
    source = samples.source
    if isinstance(source, SparseBatches) and source.graphs.share_nodes:
        source = source.graphs.matrices
    if isinstance(source, np.ndarray) and source.dtype.kind == "f":
        whole = len(source) == len(samples) and (np.diff(samples.plan.first) > 0).all()
        return (source if whole else source[samples.plan.first]).reshape(len(samples), -1)
    return source[samples.plan.first] if sparse.issparse(source) else None


def smote_plan(features: Any, labels: Array, seed: int) -> tuple[Plan, Array]:
    """Which rows imbalanced-learn's SMOTE mixes, and how.

    It is given the features with an identity matrix appended. That adds the same amount to every
    distance, so the neighbours stay the same, and each new row's last columns spell its recipe.
    """
    count = len(labels)
    coordinates = np.asarray(Span().fit_transform(features), dtype=float)
    coordinates = coordinates / (np.abs(coordinates).max() or 1)
    smallest = np.unique(labels, return_counts=True)[1].min()
    smote = SMOTE(k_neighbors=min(NEIGHBOURS, smallest - 1), random_state=seed)
    mixed, labels = smote.fit_resample(np.hstack([coordinates, np.eye(count)]), labels)
    recipes, rows = mixed[:, -count:], np.arange(len(mixed))
    first = recipes.argmax(axis=1)
    recipes[rows, first] = 0
    second = recipes.argmax(axis=1)
    weight = recipes[rows, second]
    return Plan(first, np.where(weight > 0, second, first), weight), labels
