"""A suite's record in order and in words."""

from dataclasses import dataclass
from typing import Any

from graphbench_mgnn.errors import listed
from graphbench_mgnn.reporting.text import spoken_list
from graphbench_mgnn.reporting.wording import number, p_value, with_interval
from graphbench_mgnn.results.scoring import RESAMPLES
from graphbench_mgnn.results.standings import ALPHA

MOST_PARTIAL_RIVALS = 3  # in the conclusion; the table has them all
SCALE = (
    "The score is 2·AUROC − 1 for classes and r for values, averaged within each cohort and then "
    "over cohorts: 0 is chance and 1 is perfect."
)
STATISTICS = (
    f"Intervals and tests come from a Bayesian bootstrap ({RESAMPLES:,} resamples) that gives each "
    "person or family one weight for all tasks and methods of their cohort, with its variance "
    "enlarged for cross-validation. A step-down test of the maximum statistic holds each "
    "question's family-wise error at 5%. They speak of these cohorts, not of others."
)


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


@dataclass(frozen=True)
class Summary:
    """Looks up ranks and comparisons in a suite's record, which names nobody, and words them."""

    record: dict[str, Any]

    @property
    def tasks(self) -> dict[str, dict[str, Any]]:
        return dict(self.record["tasks"])

    @property
    def methods(self) -> dict[str, dict[str, Any]]:
        """The methods, best first, and last those that lack a task."""

        def place(item: tuple[str, dict[str, Any]]) -> tuple[Any, ...]:
            name, method = item
            return "score" not in method, -method.get("score", len(method["tasks"])), name

        return dict(sorted(self.record["methods"].items(), key=place))

    @property
    def ranked(self) -> list[str]:
        """The imaging methods that have every task, best first."""
        return [name for name, method in self.methods.items() if "p" in method]

    @property
    def tied(self) -> list[str]:
        return [name for name in self.ranked if self.record["methods"][name]["p"] >= ALPHA]

    @property
    def simulated(self) -> bool:
        return any(task["data"]["simulated"] for task in self.tasks.values())

    @property
    def rivals(self) -> list[dict[str, Any]]:
        """The named method's comparisons, in the order of the ranking."""
        own = {c["against"]: c for c in self.record["comparisons"] if c["method"] == self.focus}
        return [own[name] for name in self.methods if name in own]

    @property
    def focus(self) -> str | None:
        name: str | None = self.record["focus"]
        return name

    @property
    def title(self) -> str:
        suite, tasks = self.record["suite"], self.tasks.values()
        size = counted(suite["size"], "task")
        size = size if suite["size"] == len(tasks) else f"{len(tasks)} of {size}"
        labels = ["simulated data"] * self.simulated
        labels += ["quick run"] * any(task["protocol"]["quick"] for task in tasks)
        return (
            f"The {suite['name']} suite{', version ' * bool(suite['version'])}{suite['version']}: "
            f"{size} from {counted(len({task['cohort'] for task in tasks}), 'cohort')}"
            + f" ({', '.join(labels)})"
            * bool(labels)
        )

    def value(self, name: str, task: str) -> float | None:
        """A method's AUROC or r on a task."""
        scores = self.record["methods"][name]["tasks"].get(task, {})
        value: float | None = scores.get(self.record["tasks"][task]["metric"])
        return value

    def conclusion(self) -> list[str]:
        lines = [*self._best(), *self._named()]
        return lines + ["Simulated data says nothing about real brains."] * self.simulated

    def _best(self) -> list[str]:
        if not (ranked := self.ranked):
            return ["No imaging method has every task, so none is ranked."]
        methods, first = self.methods, ranked[0]
        score = with_interval(methods[first] | {"mean": methods[first]["score"]}, "score")
        if len(ranked) == 1:
            return [f"On these cohorts, {first} scores {score}."]
        behind = [methods[name]["p"] for name in ranked if name not in self.tied]
        rest = f"The rest trail ({p_value(max(behind)).replace('=', '≤')})." if behind else ""
        others = [name for name in self.tied if name != first]
        tied = f"{spoken_list(others)} can't be told from the best. " if others else ""
        return [f"On these cohorts, {first} ranks first (score {score}).", f"{tied}{rest}".strip()]

    def _named(self) -> list[str]:
        """A line for the rivals on all tasks, and one for each rival on fewer."""
        groups: dict[str, list[str]] = {}
        partial = []
        for row in self.rivals:
            if row["tasks"] == len(self.tasks):
                groups.setdefault(outcome(row), []).append(row["against"])
            else:
                claim = f"{self.focus} {outcome(row)} {row['against']}"
                partial.append(f"On the {counted(row['tasks'], 'task')} that both have, {claim}.")
        claims = "; ".join(f"{claim} {spoken_list(names)}" for claim, names in groups.items())
        whole = [f"Tested against each rival, {self.focus} {claims}."] * bool(claims)
        return whole + partial * (len(partial) <= MOST_PARTIAL_RIVALS)

    def lacking(self) -> list[str]:
        """Which tasks some methods lack, and why. Those with the same gaps share a line."""
        by_gaps: dict[str, list[str]] = {}
        for name, method in self.methods.items():
            by_reason: dict[str, list[str]] = {}
            for task, reason in method["lacks"].items():
                by_reason.setdefault(reason.rstrip("."), []).append(task)
            if by_reason:
                gaps = (f"{listed(tasks, 12)} ({reason})" for reason, tasks in by_reason.items())
                by_gaps.setdefault("; ".join(gaps), []).append(name)
        one, several = "is not ranked. It lacks", "are not ranked. They lack"
        return [
            f"{spoken_list(names)} {several if names[1:] else one} {gaps}."
            for gaps, names in by_gaps.items()
        ]

    def legend(self) -> str:
        published = any(method["published"] for method in self.methods.values())
        return (
            f"{SCALE} ★ ranks first; ≈ can't be told from the best (5% level). Time is summed over "
            f"folds, on one core each{'; published times are from another machine' * published}."
        )


def outcome(comparison: dict[str, Any]) -> str:
    if comparison["p"] >= ALPHA:
        return "can't be told from"
    return "is ahead of" if comparison["difference"] > 0 else "is behind"


def interval(score: dict[str, Any]) -> str:
    return f"{number(score['low'], 'score')} to {number(score['high'], 'score')}"
