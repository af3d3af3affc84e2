"""Bringing a stored record up to the present format, with the claims that it made."""

from pathlib import Path
from typing import Any

from graphbench_mgnn.errors import reading
from graphbench_mgnn.results.shapes import require_record
from graphbench_mgnn.results.standings import (
    BEATS_CONFOUNDS,
    BETTER_THAN_CHANCE,
    CONFOUNDS,
    TIED_WITH_BEST,
    WITHIN_SITES,
    Standings,
    Verdict,
    verdict_of,
    with_holm,
)


def upgraded(record: dict[str, Any], file: Path) -> dict[str, Any]:
    """The record in the present format, and checked. Its protocol, which names a board, stays."""
    with reading(str(file)):
        if record["format_version"] == 1:
            data = {"families": record["data"]["people"], "credit": ""} | record["data"]
            record = record | {"format_version": 2, "data": data}
            record["pairs"] = with_holm(record["pairs"])
            record["verdicts"] = _verdicts_from_pairs(Standings(record))
        require_record(record)
        return record


def _verdicts_from_pairs(standings: Standings) -> list[Verdict]:
    """Format 1 read every verdict from its Holm-corrected pairs, on the objective."""
    objective, classes = standings.objective, len(standings.record["data"]["classes"])

    def p_better(name: str, other: str, metric: str) -> float | None:
        pair = standings.pair(name, other, metric)
        return None if pair is None else pair["p_corrected"] if pair["difference"] > 0 else 1.0

    def p_chance(name: str, metric: str) -> float | None:
        p, score = p_better(name, "majority", metric), standings.score(name, metric)
        # With sites held out, `majority` can fall below chance.
        below = metric == "balanced_accuracy" and score and score["low"] <= 1 / classes
        return 1.0 if below and p is not None else p

    verdicts, ranked = [], standings.ranked(objective, references=False)
    for name in ranked:
        chance, ahead = p_chance(name, objective), p_better(name, CONFOUNDS, objective)
        both = None if chance is None or ahead is None else max(chance, ahead)
        behind = 1.0 if name == ranked[0] else p_better(ranked[0], name, objective)
        for question, metric, p in (
            (BETTER_THAN_CHANCE, objective, chance),
            (BEATS_CONFOUNDS, objective, both),
            (WITHIN_SITES, "within_site_auroc", p_chance(name, "within_site_auroc")),
            (TIED_WITH_BEST, objective, behind),
        ):
            if p is not None and (score := standings.score(name, metric)):
                against = CONFOUNDS if question == BEATS_CONFOUNDS else None
                verdict = verdict_of(question, name, p, metric, score["mean"], against=against)
                verdicts.append(verdict | {"from_pairs": True})
    return verdicts
