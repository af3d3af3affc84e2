"""Does imaging add to the covariates? Both together, against a model of the covariates alone.

The combination needs only test predictions, so it is the same for every method and trains none.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.metrics import person_weights
from graphbench_mgnn.results.covariate_model import Terms, predicted, unexplained
from graphbench_mgnn.results.samples import Split, has_separate_test
from graphbench_mgnn.results.scoring import Fold, Scorer, family_weights
from graphbench_mgnn.results.standings import ADDS_TO_CONFOUNDS, Verdict, verdict_of
from graphbench_mgnn.results.uncertainty import Uncertainty, step_down
from graphbench_mgnn.tasks import Predictions

USUAL_WEIGHT, WEIGHT_SPREAD = 1.0, 0.4  # the prior of the weight that imaging gets
PEOPLE_FOR_A_CURVE = 12  # set by simulation
SMALLEST_FOLD = 4  # families: among fewer, nothing of a prediction is left unexplained


def adds_verdicts(
    scorer: Scorer,
    splits: Sequence[Split],
    methods: Mapping[str, Sequence[Fold]],
    covariates: pd.DataFrame,
    seed: int = 0,
) -> list[Verdict]:
    """A verdict for each method, with its `gain` over the covariates alone."""
    size = float(np.mean([len(np.unique(scorer.families[split.test])) for split in splits]))
    if size < SMALLEST_FOLD:
        return []
    metric, terms = scorer.task.decisive[0], Terms.of(covariates)
    scorer = replace(scorer, sites=None)  # within-site scores aren't needed, and take longest
    resamples = family_weights(scorer.families.max() + 1, seed)
    by_split = [
        alone_and_combined(scorer, split, folds, terms)
        for split, *folds in zip(splits, *methods.values(), strict=True)
    ]
    alone, *together = zip(*by_split, strict=True)
    if (baseline := scorer.resampled(alone, resamples).get(metric)) is None:
        return []
    # The gain's variance isn't doubled: that allows for luck which folds share without signal.
    uncertainty = Uncertainty.of_folds(scorer, alone, separate_test=True)
    uncertainty = replace(uncertainty, factor=uncertainty.factor * _allowance(covariates, size))
    scores = [scorer.resampled(folds, resamples)[metric] for folds in together]
    # A gain differs between folds with the room that the covariates leave, which is no instability.
    steady = replace(baseline, by_fold=np.zeros(0))
    gains = [uncertainty.between(metric, replace(s, by_fold=np.zeros(0)), steady) for s in scores]
    p_values, level = step_down([[gain] for gain in gains])
    # Where the covariates hold no signal, such luck would pass for a gain. So the combination
    # must also beat chance, by the usual test.
    chance = scorer.task.chance(metric)
    usual = Uncertainty.of_folds(scorer, alone, has_separate_test(splits))
    leads = [usual.above_chance(metric, score, chance) for score in scores]
    p_values = np.maximum(p_values, step_down([[lead] for lead in leads])[0])
    needed = [
        max(baseline.mean + gain.detectable(level), chance + lead.detectable(level))
        for gain, lead in zip(gains, leads, strict=True)
    ]
    return [
        verdict_of(ADDS_TO_CONFOUNDS, name, p, metric, score.mean, detectable)
        | {"gain": gain.difference}
        | dict(zip(("low", "high"), gain.interval, strict=True))
        for name, score, gain, p, detectable in zip(
            methods, scores, gains, p_values, needed, strict=True
        )
    ]


def _allowance(covariates: pd.DataFrame, families: float) -> float:
    """A factor on the variance, for curves that a fold has too few people at each site to fit."""
    sites = max([1, *covariates.select_dtypes(exclude="number").nunique()])
    return float(1 + min(PEOPLE_FOR_A_CURVE * (sites - 1) / families, 2))


def alone_and_combined(
    scorer: Scorer, split: Split, methods: Sequence[Fold], terms: Terms
) -> list[Fold]:
    """The covariates' predictions for a split, and then those with each method's added.

    Only what the covariates don't explain of a method's predictions is added, and that is found
    without labels. Its weight is fitted for each family on the others.
    """
    task, train, test = scorer.task, split.train, split.test

    def shares(rows: Array) -> Array:
        return person_weights(scorer.people[rows])[:, 0]

    def fold(outputs: Array) -> Fold:
        if task.classes:
            return Fold(split.repeat, test, Predictions(outputs.argmax(axis=1), outputs))
        return Fold(split.repeat, test, Predictions(outputs[:, 0], methods[0].predictions.scores))

    targets = np.eye(task.outputs)[scorer.labels] if task.classes else scorer.labels[:, None]
    known = predicted(terms, targets[train], shares(train), train, test)
    own = terms[test].beside(known)
    families = np.unique(scorer.families[test], return_inverse=True)[1]
    folds = [fold(known)]
    for predictions in (method.predictions for method in methods):
        outputs = predictions.scores if task.classes else predictions.predicted[:, None]
        new = unexplained(own, outputs, shares(test))
        folds.append(fold(known + _weights(new, targets[test] - known, families)[:, None] * new))
    return folds


def _weights(new: Array, errors: Array, families: Array) -> Array:
    """For each scan, the slope of the `errors` on what is `new`, in the other families."""
    sizes = np.bincount(families)

    def over_others(a: Array, b: Array) -> Array:
        each = np.bincount(families, (a * b).sum(axis=1)) / sizes
        return np.asarray(each.sum() - each)

    noise = over_others(errors, errors) / max(len(sizes) - 1, 1)
    prior = noise.clip(min=1e-100) / WEIGHT_SPREAD**2
    slopes = (over_others(new, errors) + prior * USUAL_WEIGHT) / (over_others(new, new) + prior)
    return np.asarray(slopes.clip(min=0)[families])
