"""The connections behind a method's predictions, from the importances its folds stored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.graphs import to_edges
from graphbench_mgnn.data.networks import by_network, edge_columns
from graphbench_mgnn.errors import InputError, option, require_choice
from graphbench_mgnn.pipeline.patterns import HAUFE, pattern_names
from graphbench_mgnn.results.positive import names_controls
from graphbench_mgnn.results.result import RunResult
from graphbench_mgnn.results.standings import BETTER_THAN_CHANCE, WITHIN_SITES


@dataclass(frozen=True)
class Explanation:
    """The connections that a method's predictions go with.

    Attributes
    ----------
    edges : pandas.DataFrame
        A row per connection, best first. `importance` is relative: 1 is the average connection.
        `pattern` is its correlation with the model's output for `towards`. `folds` counts the
        folds whose own top list has it, out of `fold_count`.
    networks : pandas.DataFrame or None
        The means over all connections of each pair of networks or lobes, if those are known.
    towards : str
        The class, or the high values, that a positive pattern goes with.
    """

    method: str
    ranking: str
    edges: pd.DataFrame
    fold_count: int
    cautions: list[str]
    networks: pd.DataFrame | None
    towards: str


def rankings_of(result: RunResult, method: str) -> list[str]:
    patterns = pattern_names(len(result.classes))
    names = (name for fold in result.by_method[method] for name in fold.rankings)
    return list(dict.fromkeys(HAUFE if name in patterns else name for name in names))


def best_explained(result: RunResult) -> str | None:
    """The run's best imaging method, among those that rank connections."""
    ranked = result.standings.ranked(result.standings.objective, references=False)
    return next((name for name in ranked if rankings_of(result, name)), None)


def explain(
    result: RunResult, method: str | None = None, top: int = 10, ranking: str | None = None
) -> Explanation:
    means, regions = result.samples.class_means, result.samples.regions
    if means is None:
        raise InputError("These graphs don't share their nodes, so no connection can be named.")
    if not isinstance(top, int | np.integer) or top < 1:
        raise InputError(f"{option('top')} must be a whole number of at least 1, not {top}.")
    method, ranking = _chosen(result, method, ranking)
    patterns = _patterns(result, method)
    if ranking == HAUFE:
        stored = np.linalg.norm(patterns, axis=1)
        # Signed patterns are averaged first, so that folds which disagree cancel.
        importance = _relative(np.linalg.norm(patterns.mean(axis=0), axis=0))
    else:
        folds = result.by_method[method]
        stored = np.array([one.rankings[ranking] for one in folds if ranking in one.rankings])
        # Folds choose different hyperparameters, so only relative importances can be averaged.
        importance = _relative(stored.astype(float)).mean(axis=0)
    best = np.argsort(-importance, kind="stable")[:top]
    listed = np.argsort(-stored, axis=1, kind="stable")[:, :top]
    pairs = np.column_stack(np.triu_indices(means.shape[-1], 1))
    towards, signed = _signed(result, patterns)
    values = {"importance": importance} | signed
    edges = edge_columns(pairs[best], regions).assign(
        **{name: column[best] for name, column in values.items()},
        stronger_in=np.array(result.groups)[to_edges(means)[:, best].argmax(axis=0)],
        folds=np.bincount(listed.ravel(), minlength=len(importance))[best],
    )
    if (planted := result.samples.planted) is not None:
        known = {frozenset(pair) for pair in planted.tolist()}
        edges["planted"] = [frozenset(pair) in known for pair in pairs[best].tolist()]
    cautions = _cautions(result, method, edges, len(stored))
    networks = by_network(pairs, regions, **values)
    return Explanation(method, ranking, edges, len(stored), cautions, networks, towards)


def _chosen(result: RunResult, method: str | None, ranking: str | None) -> tuple[str, str]:
    method = method or best_explained(result)
    if method is not None:
        require_choice("finished method of this run", method, result.by_method)
    if method is None or not (available := rankings_of(result, method)):
        able = [name for name in result.by_method if rankings_of(result, name)]
        raise InputError(
            f"{method or 'This run'} has no ranking of connections: it is a reference, its output "
            f"is constant, or an earlier release trained it (then run it into a new folder). "
            f"These have one: {', '.join(able) or 'none'}."
        )
    usual = result.record["methods"][method]["ranking"]
    ranking = ranking or (usual if usual in available else available[0])
    require_choice(f"ranking of {method}", ranking, available)
    return method, ranking


def _relative(values: Array) -> Array:
    mean = np.abs(values).mean(axis=-1, keepdims=True)
    return np.asarray(values / np.where(mean > 0, mean, 1))


def _patterns(result: RunResult, method: str) -> Array:
    """(folds, outputs, edges), of the folds that have patterns."""
    names = pattern_names(len(result.classes))
    stored = [fold.rankings for fold in result.by_method[method]]
    whole = [[own[name] for name in names] for own in stored if {*names} <= own.keys()]
    return np.array(whole, float)


def _signed(result: RunResult, patterns: Array) -> tuple[str, dict[str, Array]]:
    """Whom `pattern` points to, and the columns of patterns: with 3 classes or more, one each."""
    towards = result.positive or result.groups[-1]
    if not len(patterns):
        return towards, {}
    mean, place = patterns.mean(axis=0), result.groups.index(towards)
    if len(mean) == 1:
        return towards, {"pattern": mean[0] if place else -mean[0]}
    each = {f"pattern_{name}": own for name, own in zip(result.classes, mean, strict=True)}
    controls = list(filter(names_controls, result.classes))
    if len(controls) == 1 and not result.positive:  # all the other classes are the patients
        return f"all but {controls[0]}", {"pattern": -each[f"pattern_{controls[0]}"]} | each
    return towards, {"pattern": mean[place]} | each


def _cautions(result: RunResult, method: str, edges: pd.DataFrame, folds: int) -> list[str]:
    standings, cautions = result.standings, []
    if result.record["data"]["simulated"]:
        found = (
            f" {edges['planted'].sum()} of these {len(edges)} connections were planted."
            if "planted" in edges
            else ""
        )
        cautions.append(f"The data are simulated.{found}")
    if not standings.holds(BETTER_THAN_CHANCE, method):
        cautions.append(
            f"{method} is not shown to be better than chance, so these connections may be noise."
        )
    elif standings.holds(WITHIN_SITES, method) is False:
        cautions.append(
            f"Within sites, {method} is not shown to beat chance: "
            "these connections may mark the scanner."
        )
    if folds < len(result.samples.splits):
        cautions.append(
            f"Only {folds} of the {len(result.samples.splits)} folds' models rank connections."
        )
    recurring = int((2 * edges["folds"] > folds).sum())
    if folds == 1:
        cautions.append("With a single fold, the ranking's stability is unknown.")
    elif 2 * recurring <= len(edges):
        cautions.append(
            f"The ranking is unstable: {recurring} of these {len(edges)} connections "
            "made the list in most folds."
        )
    return cautions
