"""A manuscript's sentences on scores, intervals, tests and further checks."""

from typing import Any

from graphbench_mgnn.reporting.bibliography import Bibliography
from graphbench_mgnn.reporting.text import spoken_list
from graphbench_mgnn.reporting.wording import METRIC_NAMES, has_relatives
from graphbench_mgnn.results.scoring import RESAMPLES
from graphbench_mgnn.results.standings import (
    ADDS_TO_CONFOUNDS,
    BETTER_THAN_CHANCE,
    CONFOUNDS,
    SIGNAL,
    Standings,
)


def tested_in_pairs(standings: Standings) -> bool:
    """Whether the run is the first release's, which tuned and tested in other ways."""
    return any(verdict.get("from_pairs") for verdict in standings.record["verdicts"])


def _units(standings: Standings) -> str:
    data = standings.record["data"]
    return "families" if has_relatives(data) else "people" if data["regions"] else "graphs"


def statistics_sentences(
    standings: Standings, positive: str | None, works: Bibliography
) -> list[str]:
    record, units = standings.record, _units(standings)
    doubled = "" if record.get("separate_test") else ", with its variance at least doubled"
    sentences = [
        f"Methods were ranked by {METRIC_NAMES[standings.objective]}"
        + (f", and {positive} was the positive class." if positive else "."),
        "R² was measured against the training part's mean." * (not record["data"]["classes"]),
        f"The 95% intervals and tests came from a Bayesian bootstrap over {units} "
        f"({RESAMPLES:,} resamples; {works.cite('rubin1981')}){doubled}.",
    ]
    if record["protocol"]["split"] == "site" and not tested_in_pairs(standings):
        sentences.append("Intervals include the variation between sites, by a jackknife.")
    if tested_in_pairs(standings):
        sentences.append(
            f"Following {works.cite('holm1979')}, tests were Holm-corrected over all pairs."
        )
    elif verdicts := standings.answers(BETTER_THAN_CHANCE):
        rivals = [
            "chance",
            *["the confounds"] * (CONFOUNDS in standings.ranked(standings.objective)),
            *["the best method"] * (len(verdicts) > 1),
        ]
        sentences.append(
            f"Methods were tested on {METRIC_NAMES[verdicts[0]['metric']]} against "
            f"{spoken_list(rivals)}, one-sided, with each question's family-wise error held at "
            f"5% by a step-down test of the maximum statistic ({works.cite('romano2005')})."
        )
    if signal := standings.answer(SIGNAL):
        sentences.append(
            f"The presence of signal was tested by {signal['permutations']:,} permutations of "
            f"the target between {units}, with a fixed ridge model."
        )
    if standings.answers(ADDS_TO_CONFOUNDS):
        sentences.append(
            "To test whether imaging adds to the confounds, the part of each method's test "
            "predictions that the confounds and their interactions did not explain was added "
            "to the confound model's predictions, with a weight fitted without the person "
            "being scored. The variance of that gain was not doubled, but enlarged for the number "
            "of sites."
        )
    return sentences


def check_sentences(standings: Standings) -> list[str]:
    sentences, units = [], _units(standings)
    imaging = {name: one for name, one in standings.methods.items() if not one["reference"]}
    shuffled: dict[tuple[Any, ...], list[str]] = {}
    for name, method in imaging.items():
        if test := method.get("permutations"):
            way = test["procedure"], test["permutations"], test["within_sites"]
            shuffled.setdefault(way, []).append(name)
    for (procedure, count, within), names in shuffled.items():
        what = (
            "the whole pipeline, tuning included,"
            if procedure == "retrained"
            else "a closed form of the model"
        )
        sentences.append(
            f"For {spoken_list(names)}, {what} was repeated on {count:,} permutations of the "
            f"target between {units}{', within sites' * within}."
        )
    if columns := {row["by"] for m in imaging.values() for row in m.get("subgroups", [])}:
        sentences.append(
            f"The test predictions were also scored by {spoken_list(sorted(columns))}."
        )
    if curve := next(filter(None, (m.get("learning_curve") for m in imaging.values())), None):
        sizes = dict.fromkeys(f"{row['people']:,.0f}" for row in curve)
        sentences.append(
            f"For the learning curve, models were trained on {spoken_list(sizes)} people on "
            "average, and scored on the same test folds."
        )
    return sentences
