"""Metrics under many weightings of the samples at once, as a bootstrap needs.

`weights` has shape (samples, weightings), and every metric comes back with shape (weightings,).
A metric that the samples don't define is NaN.
"""

import numpy as np

from graphbench_mgnn.arrays import Array


def person_weights(people: Array) -> Array:
    """(samples, 1) weights under which each person counts once."""
    _, person, scans = np.unique(people, return_inverse=True, return_counts=True)
    return np.asarray(1 / scans[person, None])


def label_metrics(true: Array, predicted: Array, weights: Array) -> dict[str, Array]:
    """Accuracy, balanced accuracy, and precision and recall weighted by class size."""
    classes = np.unique(true)[:, None]
    is_true, is_predicted = true == classes, predicted == classes
    support, claimed, hits = (
        mask @ weights for mask in (is_true, is_predicted, is_true & is_predicted)
    )
    precision = np.divide(hits, claimed, out=np.zeros_like(hits), where=claimed > 0)
    accuracy = hits.sum(axis=0) / support.sum(axis=0)
    return {
        "accuracy": accuracy,
        "weighted_precision": (precision * support).sum(axis=0) / support.sum(axis=0),
        "weighted_recall": accuracy,
        "balanced_accuracy": (hits / support).mean(axis=0),
    }


def auroc(true: Array, scores: Array, weights: Array, sites: Array | None = None) -> Array:
    """The mean of one-against-rest AUROCs. With `sites`, only pairs from one site count."""
    sites = np.zeros(len(true), int) if sites is None else sites
    cells = [np.flatnonzero(sites == site) for site in np.unique(sites[sites >= 0])]
    by_class = []
    for label in np.unique(true):
        counted = [_ordered_pairs(true[c] == label, scores[c, label], weights[c]) for c in cells]
        if counted and (totals := np.sum(counted, axis=0))[1].all():
            by_class.append(totals[0] / totals[1])
    return np.asarray(np.mean(by_class, axis=0)) if by_class else np.full(weights.shape[1], np.nan)


def _ordered_pairs(positive: Array, scores: Array, weights: Array) -> tuple[Array, Array]:
    """The weight of (positive, negative) pairs in the right order, ties at half, and of all."""
    order = np.flatnonzero(~positive)[np.argsort(scores[~positive])]
    below = np.zeros((len(order) + 1, weights.shape[1]))
    np.cumsum(weights[order], axis=0, out=below[1:])
    ranked, own = scores[order], scores[positive]
    beaten = below[ranked.searchsorted(own, "left")] + below[ranked.searchsorted(own, "right")]
    return (weights[positive] * beaten).sum(axis=0) / 2, weights[positive].sum(axis=0) * below[-1]


def explained_share(true: Array, predicted: Array, weights: Array) -> Array:
    """R², of values from which the baseline has been subtracted."""
    total = true**2 @ weights
    return np.asarray(1 - (true - predicted) ** 2 @ weights / np.where(total > 0, total, np.nan))


def absolute_error(true: Array, predicted: Array, weights: Array) -> Array:
    return np.asarray(np.abs(true - predicted) @ weights / weights.sum(axis=0))


def correlation(true: Array, predicted: Array, weights: Array, sites: Array | None = None) -> Array:
    """Pearson's r, which is 0 for a constant prediction. With `sites`, about each site's means."""
    sites = np.zeros(len(true), int) if sites is None else sites
    sums = np.zeros((3, weights.shape[1]))
    for site in np.unique(sites[sites >= 0]):
        there = sites == site
        x, y = (values[there] - values[there][0] for values in (true, predicted))
        count, sum_x, sum_y = np.array([np.ones_like(x), x, y]) @ weights[there]
        sums += np.array([x * y, x * x, y * y]) @ weights[there]
        sums -= np.array([sum_x * sum_y, sum_x**2, sum_y**2]) / count
    spread = np.sqrt((sums[1] * sums[2]).clip(min=0))
    r = np.divide(sums[0], spread, out=np.zeros_like(spread), where=spread > 1e-12 * sums[1])
    return np.where(sums[1] > 0, r.clip(-1, 1), np.nan)


def mean_of_defined(values: list[Array], sizes: list[float] | None = None) -> Array:
    """The mean of the values that aren't NaN, weighted by `sizes` if those are given."""
    defined = [n for n, value in enumerate(values) if not np.isnan(value[0])]
    if not defined:
        return values[0]
    weights = None if sizes is None else [sizes[n] for n in defined]
    return np.asarray(np.average([values[n] for n in defined], axis=0, weights=weights))
