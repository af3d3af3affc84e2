"""One ranking over tasks that share people. docs/suite.md gives the method."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import xxhash

from graphbench_mgnn.data.relatives import number_people
from graphbench_mgnn.results.scoring import Fold, Resampled, Scorer, family_weights
from graphbench_mgnn.results.uncertainty import TINY, Contrast, Uncertainty, step_down

# Each kind of task's score, and its slope on the common scale: 2·AUROC − 1 is a rank correlation.
METRICS = {"classification": "auroc", "regression": "r"}
SLOPES = {"auroc": 2, "r": 1}
MARGIN = 1.2  # on the variance: without it, small cohorts give slightly over 5% false claims


@dataclass(frozen=True)
class TaskPredictions:
    """The predictions of the methods that finished a task. `subjects` has each scan's id."""

    cohort: str
    scorer: Scorer
    subjects: Sequence[str]
    methods: Mapping[str, Sequence[Fold]]


@dataclass(frozen=True)
class _ScoredTask:
    """One task's resampled `scores`, by method and then by metric."""

    cohort: str
    metric: str
    chance: float
    uncertainty: Uncertainty
    scores: dict[str, dict[str, Resampled]]

    def lead(self, name: str, other: str | None) -> Contrast:
        """A method's lead over another, or over chance, on the common scale."""
        own = self.scores[name][self.metric]
        rival = replace(own - own, by_repeat=np.full_like(own.by_repeat, self.chance))
        if other is not None:
            rival = self.scores[other][self.metric]
        lead, slope = self.uncertainty.between(self.metric, own, rival), SLOPES[self.metric]
        return replace(lead, difference=slope * lead.difference, error=slope * lead.error)


def rank(
    tasks: Mapping[str, TaskPredictions], unranked: Collection[str] = (), seed: int = 0
) -> dict[str, Any]:
    """Each method's standing, as `methods`, and its tests against each other, as `comparisons`.

    Every method gets its scores on the `tasks` that it has. One that has them all gets a `score`
    from `low` to `high`, and its `cohorts`' scores. Unless it is `unranked`, it also gets the
    `p` of the claim that another is better.
    """
    scored = _scored(tasks, seed)
    methods: dict[str, dict[str, Any]] = {}
    for name in sorted({name for task in scored.values() for name in task.scores}):
        own = {label: task for label, task in scored.items() if name in task.scores}
        methods[name] = {
            "tasks": {
                label: {metric: score.mean for metric, score in task.scores[name].items()}
                for label, task in own.items()
            }
        }
        if len(own) == len(tasks):
            cohorts = _by_cohort(list(own.values()), name, None)
            overall = _mean(list(cohorts.values()), independent=True)
            methods[name] |= {"score": overall.difference, **_interval(overall, limit=1)}
            methods[name]["cohorts"] = {cohort: one.difference for cohort, one in cohorts.items()}

    leads: dict[str, dict[str, Contrast]] = {name: {} for name in methods}
    for a, b in combinations(methods, 2):
        if shared := [task for task in scored.values() if {a, b} <= task.scores.keys()]:
            leads[a][b] = _mean(list(_by_cohort(shared, a, b).values()), independent=True)
            leads[b][a] = -leads[a][b]
    ranked = [name for name in methods if "score" in methods[name] and name not in unranked]
    deficits = [[leads[other][name] for other in ranked if other != name] for name in ranked]
    p_values = list(step_down(deficits)[0]) if len(ranked) > 1 else [1] * len(ranked)
    for name, p in zip(ranked, p_values, strict=True):
        methods[name]["p"] = float(p)
    comparisons = [row for name in methods for row in _against_each(name, leads[name], methods)]
    return {"methods": methods, "comparisons": comparisons}


def _scored(tasks: Mapping[str, TaskPredictions], seed: int) -> dict[str, _ScoredTask]:
    """Score each task. A family has one weight per resample, for all of its cohort's tasks."""
    scored = {}
    for cohort in {task.cohort for task in tasks.values()}:
        own = {label: tasks[label] for label in sorted(tasks) if tasks[label].cohort == cohort}
        subjects = pd.Series([subject for task in own.values() for subject in task.subjects])
        ties = [f"{label}: {n}" for label, task in own.items() for n in task.scorer.families]
        families = number_people(subjects, ties)
        own_seed = xxhash.xxh32_intdigest(repr((seed, cohort)).encode())
        weights = family_weights(families.max() + 1, own_seed)
        for label, task in own.items():
            rows, families = np.split(families, [len(task.subjects)])
            scorer = replace(task.scorer, families=rows, sites=None)
            metric = METRICS[scorer.task.name]
            scores = {name: scorer.resampled(one, weights) for name, one in task.methods.items()}
            if scores := {name: one for name, one in scores.items() if metric in one}:
                plain = Uncertainty.of_folds(scorer, task.methods[min(scores)], separate_test=False)
                uncertainty = replace(plain, factor=MARGIN * plain.factor)
                chance = scorer.task.chance(metric)
                scored[label] = _ScoredTask(cohort, metric, chance, uncertainty, scores)
    return {label: scored[label] for label in tasks if label in scored}


def _by_cohort(tasks: list[_ScoredTask], name: str, other: str | None) -> dict[str, Contrast]:
    return {
        cohort: _mean([t.lead(name, other) for t in tasks if t.cohort == cohort], independent=False)
        for cohort in dict.fromkeys(task.cohort for task in tasks)
    }


def _mean(parts: list[Contrast], independent: bool) -> Contrast:
    """The mean of cohorts, which are `independent`, or of the tasks of one, which are not."""
    errors = np.array([part.error for part in parts]) / len(parts)
    freedoms = np.array([part.freedom for part in parts])
    noise, variance = errors @ [part.noise for part in parts], (errors**2).sum()
    if independent:
        freedom = variance**2 / (errors**4 / freedoms).sum()  # Satterthwaite's
    else:
        # Where all resamples agree there is no noise to correlate, but doubt remains.
        variance, freedom = max(variance, noise.var()), freedoms.min()
    difference = float(np.mean([part.difference for part in parts]))
    return Contrast(difference, variance**0.5, freedom, noise / max(noise.std(), TINY))


def _interval(contrast: Contrast, limit: float) -> dict[str, float]:
    low, high = map(float, contrast.interval)
    return {"low": max(low, -limit), "high": min(high, limit)}


def _against_each(
    name: str, leads: Mapping[str, Contrast], methods: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """Two-sided tests, each on the tasks that both methods have, corrected for the rivals."""
    if not leads:
        return []
    p_values, _ = step_down([[lead, -lead] for lead in leads.values()])
    return [
        {
            "method": name,
            "against": other,
            "difference": lead.difference,
            **_interval(lead, limit=2),
            "p": float(p),
            "tasks": len(methods[name]["tasks"].keys() & methods[other]["tasks"].keys()),
        }
        for (other, lead), p in zip(leads.items(), p_values, strict=True)
    ]
