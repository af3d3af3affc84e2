"""A linear model as one weight per feature, in place of stages that hold the training scans."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.pipeline.plan import Plan, Samples
from graphbench_mgnn.pipeline.target_scale import Target
from graphbench_mgnn.tasks import Predictions

if TYPE_CHECKING:
    from graphbench_mgnn.pipeline.fitting import Fitted
    from graphbench_mgnn.pipeline.recipe import Recipe

TOLERANCE, EXAMPLES = 1e-4, 12


@dataclass(frozen=True)
class LinearRule:
    """A predictor with (outputs, features) `weights`, after any nonlinear stages in `before`."""

    represent: Callable[[Cohort], Any]
    before: list[Any]
    weights: Array
    intercepts: Array
    target: Target

    def apply(self, dataset: Cohort) -> Predictions:
        rows = _transformed(self.before, self.represent(dataset))
        outputs = _flat(rows) @ self.weights.T + self.intercepts
        return self.target.predictions(outputs.argmax(axis=1), outputs)


def as_linear_rule(fitted: "Fitted", features: Any) -> LinearRule | None:
    """The same model with its linear stages multiplied out, if it ends in any.

    `features` is its representation of some scans, on which the result is checked.
    """
    from graphbench_mgnn.pipeline.importance import NoGradient, coefficients, pull_back, stages_of

    recipe = fitted.recipe
    if recipe.is_network or not isinstance(features, np.ndarray) or features.dtype.kind != "f":
        return None
    *stages, last = stages_of(fitted.transform, fitted.learner.estimator)
    learner = type(fitted.learner)(last, fitted.target.outputs)
    for start in range(len(stages) + 1):
        with suppress(NoGradient, ValueError), np.errstate(all="ignore"):
            weights = _flat(pull_back(stages[start:], coefficients(last)))
            if len(weights) == 1 < fitted.target.outputs:
                weights = np.outer([-0.5, 0.5], weights)
            rows = np.asarray(_transformed(stages[:start], features[:EXAMPLES]))
            rows = np.concatenate([rows, 4 * rows - 3 * rows[::-1]])  # a stage may clip outliers
            final = Samples(_transformed(stages[start:], rows), Plan.of(np.arange(len(rows))))
            decided, outputs = learner.outputs(final)
            rests = outputs - _flat(rows) @ weights.T
            is_affine = np.ptp(rests, axis=0).max() <= TOLERANCE * np.abs(outputs).max()
            if is_affine and (outputs.shape[1] == 1 or (decided == outputs.argmax(axis=1)).all()):
                represent = representation_of(recipe, fitted.parameters)
                return LinearRule(represent, stages[:start], weights, rests.mean(0), fitted.target)
    return None


def representation_of(recipe: "Recipe", parameters: Any) -> Callable[[Cohort], Any]:
    from graphbench_mgnn.pipeline.features import Features

    return lambda dataset: Features(recipe, dataset).get(parameters)


def _transformed(stages: list[Any], rows: Any) -> Any:
    for stage in stages:
        rows = stage.transform(rows)
    return rows


def _flat(rows: Any) -> Array:
    return np.asarray(rows, float).reshape(len(rows), -1)
