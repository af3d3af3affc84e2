"""`fit_model`: tuning and training a method on a whole cohort."""

import json
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from graphbench_mgnn import registry
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.datasets.load import given_cohort
from graphbench_mgnn.errors import InputError, NotApplicable
from graphbench_mgnn.evaluation import preflight
from graphbench_mgnn.evaluation.environment import environment
from graphbench_mgnn.evaluation.experiment import Experiment
from graphbench_mgnn.evaluation.protocol import Protocol, correction_rules, trial_count
from graphbench_mgnn.evaluation.splits import require_variety
from graphbench_mgnn.evaluation.train import Training, train_model
from graphbench_mgnn.io.memory import available_memory
from graphbench_mgnn.models.cohort_model import CohortModel
from graphbench_mgnn.models.linear import LinearRule, as_linear_rule
from graphbench_mgnn.models.new_scans import describe_training
from graphbench_mgnn.models.predictors import pack
from graphbench_mgnn.models.training_scans import holds_scans
from graphbench_mgnn.models.typical import Typical
from graphbench_mgnn.pipeline.adjust import impute_missing
from graphbench_mgnn.pipeline.correction import control_rows
from graphbench_mgnn.pipeline.devices import choose_device, reproducibly
from graphbench_mgnn.pipeline.features import Features
from graphbench_mgnn.pipeline.learners import example_estimator
from graphbench_mgnn.pipeline.recipe import Recipe
from graphbench_mgnn.pipeline.representations import CONFOUNDS
from graphbench_mgnn.results.folder import to_json
from graphbench_mgnn.results.samples import Split


def fit_model(
    method: str,
    dataset: Cohort | str | Path,
    *,
    task: str | None = None,
    trials: int | None = None,
    seed: int = 0,
    balance: str | None = None,
    objective: str | None = None,
    deconfound: str | Iterable[str] = (),
    harmonize: str | Iterable[str] | None = None,
    controls: str | None = None,
    settings: Mapping[str, Any] | None = None,
    quick: bool = False,
    device: str = "cpu",
) -> CohortModel:
    """Tune a method as `evaluate` does inside one training part, and train it on everyone.

    Parameters
    ----------
    method : str
        A registered method's name.
    dataset : GraphDataset, str or Path
        A loaded cohort, a dataset's name or a folder.
    task, trials, seed, balance, objective, deconfound, harmonize, controls, quick, device
        As in `evaluate`.
    settings : dict, optional
        Parameters taken out of the search, such as `{"C": 0.1}`.

    Returns
    -------
    CohortModel
        With `predict(scans)` and `save(path)`.
    """
    registered = registry.get_method(method)
    dataset = given_cohort(dataset, task, registered.needs)
    choose_device(device)
    protocol = Protocol.of(
        dataset.task,
        balance,
        objective,
        folds=1,
        trials=trial_count(trials, quick),
        seed=seed,
        quick=quick,
        **correction_rules(deconfound, harmonize, controls),
    )
    require_variety(dataset, 1)
    everyone = Split(0, 0, np.arange(len(dataset)), np.arange(0))
    given = (settings or {}).get(method, settings) or {}  # `evaluate`'s form works too
    if not isinstance(given, Mapping):
        raise InputError("A model has one value for each parameter. Compare several with `run`.")
    fixed = dict(given)
    experiment = Experiment(dataset, [registered], protocol, [everyone], {method: fixed})
    recipe = experiment.recipes[method]
    try:
        needed = preflight.memory_needed(recipe, fixed, experiment.sample, len(dataset))
    except NotApplicable as reason:
        raise InputError(f"{method} can't be fitted here: it {reason}.") from None
    if needed > available_memory():
        raise InputError(
            f"{method} needs about {needed / 2**30:.1f} GB, which is more than is free."
        )
    with reproducibly():
        training = train_model(Features(recipe, dataset), everyone, protocol, fixed, device)
        return _cohort_model(training, dataset, protocol)


def will_hold_scans(method: str, dataset: Cohort) -> bool:
    """Whether it is plain before any training that the model will contain training scans."""
    estimator = example_estimator(Recipe(registry.get_method(method)), {}, dataset.task)
    return hasattr(type(estimator), "n_support_") and estimator.kernel != "linear"


def _cohort_model(training: Training, dataset: Cohort, protocol: Protocol) -> CohortModel:
    model, fitted = training.model, training.fitted
    source = training.part.features.get(fitted.parameters)
    with fitted.sandbox:
        rule = as_linear_rule(fitted, source)
        corrected_on = control_rows(dataset, np.arange(len(dataset)), protocol.controls)
        holds_any = _holds_scans(training, rule, source, len(corrected_on))
    uses_table = fitted.recipe.representation.name == CONFOUNDS
    about = {
        "classes": dataset.classes,
        "parameters": model.parameters,
        "data": {
            "name": dataset.name,
            "target": dataset.target,
            "scans": len(dataset),
            "simulated": dataset.simulated,
            "credit": dataset.credit,
        },
        "trained_on": describe_training(
            dataset,
            dataset.confounds if uses_table else list(protocol.corrected_columns),
            fitted.recipe.method.needs,
        ),
        "uses_table": uses_table,
        "holds_scans": holds_any and not uses_table,
        "protocol": protocol.described(),
        "versions": environment()["versions"],
    }
    whole = impute_missing(dataset, model.mean).graphs
    typical = Typical.of(whole.matrices) if whole.share_nodes else None
    return CohortModel(model, json.loads(to_json(about)), typical, partial(pack, fitted, rule))


def _holds_scans(training: Training, rule: LinearRule | None, source: Any, fitted_on: int) -> bool:
    fitted, removal = training.fitted, training.model.correction.removal
    prepared, count = training.part.prepare(fitted.parameters), len(training.part.rows)
    if removal and removal.singles_out(fitted_on):
        return True
    learner = fitted.learner.network if fitted.recipe.is_network else fitted.learner.estimator
    stages = rule.before if rule else [fitted.transform, learner]
    return holds_scans(stages, {count, len(prepared.labels)}, [source, prepared.train.source])
