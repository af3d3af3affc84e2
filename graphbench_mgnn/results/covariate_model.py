"""A Bayesian linear model of the covariates' curves, and of their interactions in pairs."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from graphbench_mgnn.arrays import Array

WAVES, SMOOTH_WAVES, WAVES_IN_PAIRS = np.arange(1, 25), 8, 5
MOST_CATEGORIES, MOST_PAIRED_TERMS = 100, 800
UPDATES = 7
# In degrees of freedom: what each block is charged, and below which it is dropped.
BLOCK_PENALTY, NEGLIGIBLE = 0.5, 0.1
MOST_JUMPS = 12
# The squared z that a jump needs, where the curves explain everything and where they explain
# nothing: the more they explain, the likelier it is that the rest is misfit, and not noise.
JUMP_EVIDENCE = (5, 14)
MOST_CANDIDATE_ENTRIES = 1e6


@dataclass(frozen=True)
class Terms:
    """The covariates, their (scans, terms) `values`, and the `block` that each term belongs to."""

    table: pd.DataFrame
    values: Array
    block: Array

    @classmethod
    def of(cls, covariates: pd.DataFrame) -> Self:
        """The terms of these covariates. They use no label, so they may come from every scan."""
        alone, paired = zip(*(_blocks(column) for _, column in covariates.items()), strict=True)
        products = [
            _products(first[min(n, len(first) - 1)], second[min(n, len(second) - 1)])
            for n in range(2)
            for first, second in combinations(paired, 2)
            if n < max(len(first), len(second))
        ]
        fitting = np.cumsum([one.shape[1] for one in products]) <= MOST_PAIRED_TERMS
        blocks = [one for own in alone for one in own] + products[: fitting.sum()]
        numbers = np.repeat(range(len(blocks)), [one.shape[1] for one in blocks])
        return cls(covariates, np.hstack(blocks), numbers)

    def __getitem__(self, rows: Array) -> "Terms":
        return Terms(self.table.iloc[rows], self.values[rows], self.block)

    def beside(self, columns: Array) -> "Terms":
        """With these columns as a further block."""
        block = np.append(self.block, np.full(columns.shape[1], self.block[-1] + 1))
        return Terms(self.table, np.hstack([self.values, columns]), block)

    @cached_property
    def jumps(self) -> Array:
        """(scans, candidates) indicators of a number above a cut, in everyone or in a category."""
        numbers = [own.to_numpy(float) for _, own in self.table.items() if is_numeric_dtype(own)]
        groups = [_members(own) for _, own in self.table.items() if not is_numeric_dtype(own)]
        scans, found = len(self.table), [np.zeros((len(self.table), 0), bool)]
        share = MOST_CANDIDATE_ENTRIES / (scans**2 * max(len(numbers), 1) * (1 + len(groups)))
        for group in np.hstack([np.ones((scans, 1)), *groups]).T > 0:
            for values in numbers:
                cuts = np.unique(values[group])[: -1 : int(1 / share) + 1]
                found.append(group[:, None] & (values[:, None] > cuts))
        return np.hstack(found).astype(float)


def _members(column: pd.Series) -> Array:
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    commonest = np.argsort(-np.bincount(codes), kind="stable")[:MOST_CATEGORIES]
    return np.asarray(codes[:, None] == commonest, float)


def _products(first: Array, second: Array) -> Array:
    return np.asarray(first[:, :, None] * second[:, None]).reshape(len(first), -1)


def _blocks(column: pd.Series) -> tuple[list[Array], list[Array]]:
    """A covariate's own blocks; and for its interactions a plain one and, of a number, a curve."""
    if not is_numeric_dtype(column):
        members = _members(column)
        centred = members - members.mean(axis=0)
        return [members], [centred[:, :1] if members.shape[1] == 2 else centred]
    line = ((column - column.mean()) / column.std()).fillna(0).to_numpy(float)[:, None]
    ranks = column.rank(pct=True).fillna(0.5).to_numpy(float)[:, None]
    waves = np.cos(np.pi * WAVES * ranks) / WAVES
    bends = np.hstack([line**2, line * abs(line)])  # ranks can't follow a curve into the tails
    smooth, unknown = (waves / WAVES)[:, :SMOOTH_WAVES], column.isna().to_numpy(float)[:, None]
    curve = np.hstack([waves[:, :WAVES_IN_PAIRS], line**2 / 4])
    return [line, bends, smooth, waves[:, 2:], unknown], [line, curve]


class CovariateModel:
    """A linear model of the terms, fitted to (scans, columns) `targets` with a weight per scan.

    Each block gets its likeliest prior spread, by MacKay's updates, so most blocks vanish.
    """

    def __init__(self, terms: Terms, targets: Array, weights: Array) -> None:
        self.weights, people = weights, weights.sum()
        self.centre, self.mean = weights @ terms.values / people, weights @ targets / people
        centred, targets = terms.values - self.centre, targets - self.mean
        products, projections = centred.T * weights @ centred, centred.T * weights @ targets
        self.total = total = float(weights @ (targets**2).sum(axis=1)) or 1.0
        sizes = np.bincount(terms.block, products.diagonal() / people)[terms.block]
        kept = np.flatnonzero(sizes > 1e-12)
        variances = 0.1 / sizes[kept]
        for _ in range(UPDATES):
            own, block = products[np.ix_(kept, kept)], terms.block[kept]
            self.kept, self.inverse = kept, np.linalg.inv(own + np.diag(1 / variances))
            self.slopes = slopes = self.inverse @ projections[kept]
            determined = np.bincount(block, 1 - self.inverse.diagonal() / variances)
            left = total - (slopes * (2 * projections[kept] - own @ slopes)).sum()
            noise = max(left / max(people - 1 - determined.sum(), 1), 1e-6 * total / people)
            spreads = (
                np.bincount(block, (slopes**2).sum(axis=1)) / (determined + BLOCK_PENALTY) / noise
            )
            stays = ((determined > NEGLIGIBLE) & (spreads > 1e-12))[block]
            kept, variances = kept[stays], spreads[block][stays]
        self.centred = centred[:, self.kept]

    def predict(self, terms: Terms) -> Array:
        return np.asarray(self.mean + (terms.values - self.centre)[:, self.kept] @ self.slopes)

    def residuals(self, values: Array) -> Array:
        """What the same priors leave of any columns of values for the fitted scans."""
        values = values - self.weights @ values / self.weights.sum()
        slopes = self.inverse @ (self.centred.T * self.weights @ values)
        return np.asarray(values - self.centred @ slopes)

    def unexplained_squares(self, indicators: Array) -> Array:
        """Each column's weighted product with its own residuals."""
        counts, along = self.weights @ indicators, self.centred.T * self.weights @ indicators
        explained = np.einsum("ij,ij->j", along, self.inverse @ along)
        return np.asarray(counts - counts**2 / self.weights.sum() - explained)


def predicted(terms: Terms, targets: Array, weights: Array, train: Array, test: Array) -> Array:
    """Predictions for the `test` rows, from the `train` rows' targets and weights."""
    model = CovariateModel(terms[train], targets, weights)
    if found := _chosen_jumps(model, terms.jumps[train], targets):
        terms = terms.beside(terms.jumps[:, found])
        model = CovariateModel(terms[train], targets, weights)
    return model.predict(terms[test])


def unexplained(terms: Terms, targets: Array, weights: Array) -> Array:
    """What the covariates leave of the targets."""
    model = CovariateModel(terms, targets, weights)
    if found := _chosen_jumps(model, terms.jumps, targets):
        model = CovariateModel(terms.beside(terms.jumps[:, found]), targets, weights)
    return model.residuals(model.residuals(targets))  # once leaves a shrunken copy of each effect


def _chosen_jumps(model: CovariateModel, jumps: Array, targets: Array) -> list[int]:
    """The jumps that explain what curves can't, chosen one by one."""
    found: list[int] = []
    directions = np.zeros((len(jumps), 0))
    rest, weighted = model.residuals(targets), jumps.T * model.weights
    sizes, along = model.unexplained_squares(jumps), weighted @ rest
    left = float(model.weights @ (rest * (targets - model.mean)).sum(axis=1))
    needed = np.interp(left / model.total, [0, 1], JUMP_EVIDENCE)
    while jumps.size and len(found) < MOST_JUMPS and left > 1e-9 * model.total:
        gains = (along**2).sum(axis=1) / np.where(sizes > 1e-3, sizes, np.inf)
        best = int(gains.argmax())
        if model.weights.sum() * gains[best] / left < needed:
            break
        found.append(best)
        new = model.residuals(jumps[:, [best]])[:, 0] - directions @ (weighted[best] @ directions)
        directions = np.column_stack([directions, new / sizes[best] ** 0.5])
        shared = weighted @ directions[:, -1]
        along -= np.outer(shared, along[best] / sizes[best] ** 0.5)
        sizes, left = sizes - shared**2, left - gains[best]
    return found
