"""A run's aggregate record: its ranking, its verdicts and its tests of pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

ALPHA = 0.05
DONE, FAILED = "done", "failed"
CONFOUNDS = "confounds"
LOWER_IS_BETTER = ("mae",)
SIGNAL, WITHIN_SITES, TIED_WITH_BEST = "signal", "within_sites", "tied_with_best"
BETTER_THAN_CHANCE, BEATS_CONFOUNDS = "better_than_chance", "beats_confounds"
ADDS_TO_CONFOUNDS = "adds_to_confounds"
COHORT = ""  # the `method` of a verdict on the cohort itself

Verdict = dict[str, Any]


def verdict_of(
    question: str,
    method: str,
    p: float,
    metric: str,
    estimate: float,
    detectable: float | None = None,
    against: str | None = None,
) -> Verdict:
    """One answer, as a record stores it.

    estimate: the score that was tested.
    detectable: the true score that the test would find four times in five.
    against: the row of the leaderboard that it was tested against, if that is a single one.
    """
    return {
        "question": question,
        "method": method,
        "p": float(p),
        "holds": bool(p >= ALPHA if question == TIED_WITH_BEST else p < ALPHA),
        "metric": metric,
        "estimate": estimate,
        "detectable": detectable,
        "against": against,
    }


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's corrected p-values, in the same order."""
    corrected, running = [1.0] * len(p_values), 0.0
    for rank, position in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        running = max(running, (len(p_values) - rank) * p_values[position])
        corrected[position] = min(running, 1.0)
    return corrected


def with_holm(pairs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The pairs with `p_corrected`, over all those on the same metric."""
    corrected = []
    for metric in dict.fromkeys(pair["metric"] for pair in pairs):
        family = [pair for pair in pairs if pair["metric"] == metric]
        adjusted = holm([pair["p"] for pair in family])
        corrected += [pair | {"p_corrected": p} for pair, p in zip(family, adjusted, strict=True)]
    return corrected


@dataclass(frozen=True)
class Standings:
    """Looks up scores, ranks and tests in a run's record, which names nobody.

    The record has `data`, `protocol`, `methods`, `verdicts` and `pairs`.
    """

    record: dict[str, Any]

    @property
    def objective(self) -> str:
        return str(self.record["protocol"]["objective"])

    @property
    def methods(self) -> dict[str, dict[str, Any]]:
        return dict(self.record["methods"])

    def score(self, name: str, metric: str) -> dict[str, Any] | None:
        score: dict[str, Any] | None = self.record["methods"][name].get("scores", {}).get(metric)
        return score

    def ranked(self, metric: str, references: bool = True) -> list[str]:
        """The methods that have this score, best first."""
        sign = 1 if metric in LOWER_IS_BETTER else -1
        means = {
            name: sign * score["mean"]
            for name, method in self.methods.items()
            if (score := self.score(name, metric)) and (references or not method["reference"])
        }
        return sorted(means, key=lambda name: (means[name], name))

    def answers(self, question: str) -> list[Verdict]:
        """The methods' verdicts on a question, highest score first."""
        own = [v for v in self.record["verdicts"] if v["question"] == question and v["method"]]
        return sorted(own, key=lambda verdict: (-verdict["estimate"], verdict["method"]))

    def answer(self, question: str, method: str = COHORT) -> Verdict | None:
        wanted = (question, method)
        verdicts = self.record["verdicts"]
        return next((v for v in verdicts if (v["question"], v["method"]) == wanted), None)

    def holds(self, question: str, method: str = COHORT) -> bool | None:
        """Whether the answer is yes; None if the question wasn't asked."""
        verdict = self.answer(question, method)
        return None if verdict is None else bool(verdict["holds"])

    def pair(self, name: str, other: str, metric: str) -> dict[str, Any] | None:
        """The two methods' test, in which `difference` is positive if `name` is the better."""
        for pair in self.record["pairs"]:
            if pair["metric"] == metric and {pair["a"], pair["b"]} == {name, other}:
                flipped = (pair["a"] != name) != (metric in LOWER_IS_BETTER)
                return {**pair, "difference": pair["difference"] * (-1 if flipped else 1)}
        return None

    def versus(self, name: str, other: str, metric: str) -> int | None:
        """1 if `name` is better, −1 if worse, 0 if they can't be told apart, None if untested."""
        if (pair := self.pair(name, other, metric)) is None:
            return None
        return 0 if pair["p_corrected"] >= ALPHA else 1 if pair["difference"] > 0 else -1
