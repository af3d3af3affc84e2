"""One leaderboard, from an aggregate record."""

from typing import Any

from graphbench_mgnn.reporting.conclusion import conclusion
from graphbench_mgnn.reporting.text import Table, escape_markdown, say, say_wrapped, terminal
from graphbench_mgnn.reporting.wording import (
    METRIC_NAMES,
    data_sentence,
    heading,
    number,
    protocol_sentence,
    title,
)
from graphbench_mgnn.results.standings import DONE, TIED_WITH_BEST, Standings

WIDE_TERMINAL = 140
MARKS = {True: "≈", False: "", None: "?"}
SIGNED = ("r2", "r", "within_site_r")  # a dash in their intervals would read as a minus
BLIND_TO_REGIONS = ("wl-svm", "sp-svm", "wl-oa-svm", "graph2vec")


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{seconds < 10:d}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _metrics(standings: Standings) -> list[str]:
    return [metric for metric in METRIC_NAMES if standings.ranked(metric)]


def _marks(standings: Standings) -> dict[str, str]:
    imaging = standings.ranked(standings.objective, references=False)
    marks = {name: MARKS[standings.holds(TIED_WITH_BEST, name)] for name in imaging}
    marks = marks if standings.answers(TIED_WITH_BEST) else dict.fromkeys(imaging, "")
    return marks | {name: "★" + " ?" * (marks[name] == "?") for name in imaging[:1]}


def table(standings: Standings, interval_separator: str = " ") -> Table:
    ranked = standings.ranked(standings.objective)
    ranked += [n for n, m in standings.methods.items() if m["status"] == DONE and n not in ranked]
    metrics, marks, rows = _metrics(standings), _marks(standings), []
    for name in ranked:
        cells = [score_cell(standings.score(name, m), m, interval_separator) for m in metrics]
        method, label = standings.methods[name], f"{name} {marks.get(name, '')}".strip()
        rows.append([label, *cells, duration(method["seconds"]), _notes(standings.record, method)])
    return Table(["Method", *map(heading, metrics), "Time", "Notes"], rows)


def score_cell(score: dict[str, Any] | None, metric: str, separator: str) -> str:
    if score is None:
        return "–"
    spread = "" if score["sd"] is None else f" ± {number(score['sd'], metric)}"
    ends = (number(score[end], metric, 2) for end in ("low", "high"))
    interval = (" to " if metric in SIGNED else "–").join(ends)
    return f"{number(score['mean'], metric)}{spread}{separator}({interval})"


def _notes(record: dict[str, Any], method: dict[str, Any]) -> str:
    protocol = record["protocol"]
    notes = ["reference"] * method["reference"] + ["untuned"] * (not method["tuned"])
    if origin := method.get("published"):
        is_other = method["tuned"] and origin["trials"] != protocol["trials"]
        notes.append("published" + f", with {origin['trials']} trials" * is_other)
    notes += [f"{name}={value}" for name, value in method["identity"]["settings"].items()]
    if ignored := method.get("ignores"):
        notes.append(f"ignores {', '.join(ignored)}")
    # A variant's name goes on with its settings. A user's estimator of that name has no citation.
    is_blind = method["name"].partition(" ")[0] in BLIND_TO_REGIONS and method["citation"]
    if record["data"]["regions"] and is_blind:
        notes.append("labels nodes by degree, so can't tell which region is which")
    if single := method["single_class_folds"]:
        folds = protocol["folds"] * protocol["repeats"]
        notes.append(
            f"predicted a single {'class' if record['data']['classes'] else 'value'}"
            + (f" in {single} of {folds} folds" if single < folds else "")
        )
    if protocol["balance"] == "smote" and "oversample" in method["balanced_by"]:
        notes.append("graphs repeated, as SMOTE can't mix them")
    return "; ".join(notes + ["GPU"] * ("cuda" in method["devices"]))


def legend(standings: Standings) -> str:
    has_classes, cells = bool(standings.record["data"]["classes"]), "mean ± SD over folds"
    if standings.record["pooled"]:
        cells = "scores of all folds' predictions pooled"
        cells += " (AUROC: the folds' mean, by size)" * has_classes
    marks = "★ ranks first among the imaging methods"
    if ties := standings.answers(TIED_WITH_BEST):
        by = METRIC_NAMES[ties[0]["metric"]]
        test = "Holm-corrected over all pairs, " * bool(ties[0].get("from_pairs"))
        marks += f"; ≈ could be the best by {by} (paired bootstrap, {test}5% level)"
    marks += "; ? not tested against the rest" * any("?" in m for m in _marks(standings).values())
    scores = "R² is measured against the training mean."
    scores = "Weighted recall equals accuracy by definition." if has_classes else scores
    return (
        f"Cells: {cells}, and 95% interval. {marks}. {scores} "
        "Time is summed over folds, on one core each."
    )


def unscored(standings: Standings) -> list[str]:
    return [
        f"{name}: {method['status']}: {method['reason']}"
        for name, method in standings.methods.items()
        if method["status"] != DONE
    ]


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {escape_markdown(line)}" for line in lines)


def markdown(standings: Standings) -> str:
    record = standings.record
    blocks = [
        f"# {escape_markdown(title(record))}",
        escape_markdown(f"{data_sentence(record['data'])} {protocol_sentence(record)}"),
        table(standings).markdown().rstrip(),
        _bullets(conclusion(standings)),
        *map(escape_markdown, unscored(standings)),
        escape_markdown(legend(standings)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def show(standings: Standings) -> None:
    record = standings.record
    say_wrapped(f"\n{title(record)}", "bold")
    say_wrapped(f"{data_sentence(record['data'])} {protocol_sentence(record)}\n")
    whole = table(standings, "\n")
    if terminal().width >= WIDE_TERMINAL or not whole.rows:
        whole.show()
    else:
        metrics, columns = _metrics(standings), range(1, len(whole.headings) - 1)
        ranking_first = sorted(columns, key=lambda n: metrics[n - 1 : n] != [standings.objective])
        for block in whole.columns([0, *ranking_first]).blocks(terminal().width):
            block.show()
            say()
        say_wrapped("\n".join(f"{row[0]}: {row[-1]}" for row in whole.rows if row[-1]), "dim")
    say()
    for line in conclusion(standings):
        say_wrapped(line, indent="  ")
    say()
    for line in unscored(standings):
        say(line, "yellow")
    say_wrapped(legend(standings), "dim")
