"""A run's verdicts in plain words: a short line for each question."""

from typing import Any

from graphbench_mgnn.reporting.text import spoken_list
from graphbench_mgnn.reporting.wording import (
    METRIC_NAMES,
    class_name,
    estimate,
    number,
    p_value,
    with_interval,
)
from graphbench_mgnn.results.standings import (
    ADDS_TO_CONFOUNDS,
    ALPHA,
    BEATS_CONFOUNDS,
    BETTER_THAN_CHANCE,
    SIGNAL,
    TIED_WITH_BEST,
    WITHIN_SITES,
    Standings,
    Verdict,
)

MOST_NAMED, MOST_SUBGROUPS = 5, 4


def conclusion(standings: Standings) -> list[str]:
    imaging = standings.ranked(standings.objective, references=False)
    lines = [
        _signal(standings.answer(SIGNAL), "signal"),
        _chance(standings) if imaging else "No imaging method has a score.",
        _confounds(standings),
        _added_value(standings),
        _signal(standings.answer(WITHIN_SITES), "signal within sites"),
        _within_sites(standings),
        *([_best(standings, imaging), *_further_checks(standings, imaging[0])] if imaging else []),
    ]
    if standings.record["data"]["simulated"]:
        lines.append("The data are simulated: this says nothing about real brains.")
    return [line for line in lines if line]


def _score(verdict: Verdict) -> str:
    return f"{METRIC_NAMES[verdict['metric']]} {number(verdict['estimate'], verdict['metric'], 2)}"


def _evidence(verdict: Verdict, who: str = "", rival: str = "") -> str:
    """The figure and p-value and, after a no, the effects that remain possible."""
    said = f"({who or verdict['method']}: {_score(verdict)}{rival}, {p_value(verdict['p'])})."
    if verdict["holds"] or verdict["detectable"] is None:
        return said
    if verdict["detectable"] >= 0.995:
        return f"{said} In this cohort, the test can miss even a near-perfect score."
    return f"{said} The test can miss a true score below about {verdict['detectable']:.2f}."


def _strongest(verdicts: list[Verdict]) -> Verdict:
    """The highest score among those that hold, or else of all."""
    return max(verdicts, key=lambda verdict: verdict["holds"])


def _holders(verdicts: list[Verdict]) -> str:
    yes, no = ([v["method"] for v in verdicts if v["holds"] is side] for side in (True, False))
    if len(yes) <= max(MOST_NAMED, len(no)):
        return spoken_list(yes)
    return f"all but {spoken_list(no)}" if no else f"all {len(yes)} methods"


def _are(verdicts: list[Verdict]) -> str:
    return f"{_holders(verdicts)} {'is' if sum(v['holds'] for v in verdicts) == 1 else 'are'}"


def _signal(verdict: Verdict | None, what: str) -> str:
    if verdict is None:
        return ""
    claim = f"There is {what}" if verdict["holds"] else f"No {what} is shown"
    return f"{claim} {_evidence(verdict, 'a fixed ridge model')}"


def _chance(standings: Standings) -> str:
    if not (verdicts := standings.answers(BETTER_THAN_CHANCE)):
        return "No method could be tested against chance on these test scans."
    best = _strongest(verdicts)
    guess = best["metric"] in ("accuracy", "weighted_precision", "weighted_recall")
    chance = "always guessing the largest class" if guess else "chance"
    if best["holds"]:
        claim = f"{_are(verdicts)} better than {chance}"
        claim = f"A{claim[1:]}" if claim.startswith("all ") else claim
    elif standings.holds(SIGNAL):
        claim = "No method of this run is shown to capture it"
    else:
        claim = f"No method is shown to be better than {chance}"
    return f"{claim} {_evidence(best)}"


def _confounds(standings: Standings) -> str:
    if not (verdicts := standings.answers(BEATS_CONFOUNDS)):
        return ""
    best = _strongest(verdicts)
    metric, columns = best["metric"], spoken_list(standings.record["data"]["confounds"] or ["them"])
    rival = standings.methods[best["against"]]["scores"][metric]["mean"]
    alone = f" against {number(rival, metric, 2)} from {columns}"
    if best["holds"]:
        return f"Imaging beats the confounds: {_holders(verdicts)} {_evidence(best, rival=alone)}"
    pair = standings.pair(best["method"], best["against"], metric)
    if pair and standings.versus(best["method"], best["against"], metric) == -1:
        best = best | {"p": pair["p_corrected"], "detectable": None}
        return f"Imaging does worse than the confounds {_evidence(best, rival=alone)}"
    return f"Imaging is not shown to beat the confounds {_evidence(best, rival=alone)}"


def _added_value(standings: Standings) -> str:
    if not (verdicts := standings.answers(ADDS_TO_CONFOUNDS)):
        return ""
    best = _strongest(verdicts)
    if not best["holds"]:  # a method that learned nothing loses least, and has the narrowest bounds
        order = standings.ranked(best["metric"], references=False)
        best = next((v for name in order for v in verdicts if v["method"] == name), best)
    gain = with_interval(best | {"mean": best["gain"]}, best["metric"])
    name, detectable = METRIC_NAMES[best["metric"]], best["detectable"]
    evidence = f"({best['method']}: a gain in {name} of {gain}, one-sided {p_value(best['p'])})."
    if not best["holds"] and detectable is not None:
        least = detectable - best["estimate"] + best["gain"]
        evidence += f" The test can miss a gain below about {least:.2f}."
    if best["holds"]:
        return f"Imaging adds to the confounds: {_holders(verdicts)} {evidence}"
    return f"Imaging is not shown to add to the confounds {evidence}"


def _within_sites(standings: Standings) -> str:
    if not (verdicts := standings.answers(WITHIN_SITES)):
        return ""
    best = _strongest(verdicts)
    if best["holds"]:
        return f"Within sites, {_are(verdicts)} better than chance {_evidence(best)}"
    found = "capture it" if standings.holds(WITHIN_SITES) else "be better than chance"
    return f"Within sites, no method is shown to {found} {_evidence(best)}"


def _best(standings: Standings, imaging: list[str]) -> str:
    first, metric = imaging[0], standings.objective
    score = with_interval(standings.methods[first]["scores"][metric], metric)
    if len(imaging) == 1:
        return f"{first} has {METRIC_NAMES[metric]} {score}."
    sentences = [f"{first} ranks first ({METRIC_NAMES[metric]} {score})."]
    verdicts = standings.answers(TIED_WITH_BEST)
    if len(verdicts) > 1 and any(verdict["holds"] for verdict in verdicts):
        behind = [verdict["p"] for verdict in verdicts if not verdict["holds"]]
        p = p_value(max(behind) if behind else min(verdict["p"] for verdict in verdicts))
        gaps = f"the rest trail, {p.replace('=', '≤')}" if behind else f"no gap is shown, {p}"
        by = METRIC_NAMES[verdicts[0]["metric"]]
        sentences.append(f"By {by}, {_holders(verdicts)} could be the best ({gaps}).")
    untested = [name for name in imaging if standings.answer(TIED_WITH_BEST, name) is None]
    if verdicts and untested:
        sentences.append(
            f"From another run, {spoken_list(untested)} wasn't tested against the rest."
        )
    return " ".join(sentences)


def _further_checks(standings: Standings, best: str) -> list[str]:
    """A line for each check that the run has. All but the shuffles speak of the best method."""
    method, classes = standings.methods[best], standings.record["data"]["classes"]
    groups = [
        row for row in method.get("subgroups", []) if row["metric"] == ("auroc" if classes else "r")
    ]
    return [
        _shuffled(standings),
        _diagnostics(best, method.get("diagnostics", [])),
        *(
            _subgroups(best, [row for row in groups if row["by"] == by])
            for by in dict.fromkeys(row["by"] for row in groups)
        ),
        _learning_curve(best, method.get("learning_curve", []), "auroc" if classes else "r2"),
    ]


def _shuffled(standings: Standings) -> str:
    tests = [
        test | {"method": name, "holds": test["p_corrected"] < ALPHA}
        for name in standings.ranked(standings.objective, references=False)
        if (test := standings.methods[name].get("permutations"))
    ]
    if not tests:
        return ""
    best = _strongest(tests)
    count, null = best["permutations"], number(best["null_mean"], best["metric"], 2)
    verdict = best | {"estimate": best["score"], "p": best["p_corrected"], "detectable": None}
    evidence = _evidence(verdict, rival=f" against {null} on average")
    shuffles = f"{count:,} shuffles of the labels{' within sites' * best['within_sites']}"
    if best["holds"]:
        return f"Against {shuffles}, {_are(tests)} better {evidence}"
    if 1 / (count + 1) >= ALPHA:
        return f"{shuffles} are too few to give p < {ALPHA} {evidence}"
    return f"Against {shuffles}, no method is shown to be better {evidence}"


def _diagnostics(name: str, rows: list[dict[str, Any]]) -> str:
    if len(rows) != 1:  # several classes, of which none is the positive one
        return ""
    (row,) = rows
    found = [
        f"{part} {estimate(row[part], row[f'{part}_low'], row[f'{part}_high'])}"
        for part in ("sensitivity", "specificity")
        if part in row  # a test set of one class defines only one of them
    ]
    return f"For {class_name(row['positive'])}, {name} has {spoken_list(found)}."


def _subgroups(name: str, rows: list[dict[str, Any]]) -> str:
    by, metric = rows[0]["by"], rows[0]["metric"]
    many = len(rows) > MOST_SUBGROUPS
    if many:
        rows = [pick(rows, key=lambda row: row["score"]) for pick in (min, max)]
    parts = [f"{estimate(r['score'], r['low'], r['high'], metric)} for {r['group']}" for r in rows]
    scores = f"from {' to '.join(parts)}" if many else spoken_list(parts)
    return f"By {by}, {name} has {METRIC_NAMES[metric]} {scores}."


def _learning_curve(name: str, rows: list[dict[str, Any]], metric: str) -> str:
    points = [row for row in rows if row["metric"] == metric]
    if not points:
        return ""
    scores = [f"{number(r['score'], metric, 2)} with {r['people']:,.0f}" for r in points]
    return f"{name} reaches {METRIC_NAMES[metric]} {spoken_list(scores)} training people."
