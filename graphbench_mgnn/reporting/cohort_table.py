"""The report's account of a cohort: who was left out, and how the groups differ."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from graphbench_mgnn.data.description import EVERYONE
from graphbench_mgnn.reporting.page import Section
from graphbench_mgnn.reporting.text import Table
from graphbench_mgnn.reporting.wording import data_sentence, has_relatives, p_cell

MOST_CATEGORIES_SHOWN = 6  # further ones are folded away


def cohort_sections(data: dict[str, Any]) -> Iterator[Section]:
    left_out = [f"Left out, {reason}: {count}." for reason, count in data["excluded"].items()]
    text = [f"{data_sentence(data)} {' '.join(left_out) or 'Nobody was left out.'}"]
    headings, credit = (
        ["", *(data["classes"] or [EVERYONE])],
        [data["credit"]] * bool(data["credit"]),
    )
    if "variables" not in data:  # an earlier release's run, which tested nothing
        yield Section("Cohort", text, Table(headings, data["by_class"]), credit)
        return
    sizes, stored = data["people_by_class"], iter(data["by_class"])
    shown, folded = [["people" if data["regions"] else "graphs", *map(str, sizes), "", ""]], []
    if not data["classes"]:
        of_scans = " at all scans" * (data["scans"] > data["people"])
        shown.append([f"{data['target']}{of_scans}, mean (SD)", data["values"], "", ""])
    for variable in data["variables"]:
        name, own = variable["name"], list(islice(stored, variable["rows"]))
        test = [variable["test"], p_cell(variable["p"])] if "p" in variable else ["", ""]
        is_amount = bool(own) and own[0][0] == f"{name}, mean (SD)"
        counts = [_with_shares(name, row, sizes) for row in own[is_amount:]]
        if own:
            shown.append(
                [*(own[0] if is_amount else [f"{name}, n (%)", *[""] * len(sizes)]), *test]
            )
        if len(counts) > MOST_CATEGORIES_SHOWN:
            shown[-1][0] = f"{name} (listed below)"
            table = Table([name, *headings[1:]], counts)
            folded.append(Section(f"People by {name}", table=table, level=3, folded=True))
        else:
            shown += [[f"    {label}", *cells, "", ""] for label, *cells in counts]
    table, notes = Table([*headings, "Test", "p"], shown), [_legend(data)]
    if not any("p" in variable for variable in data["variables"]):
        table, notes = table.columns(range(len(headings))), []
    yield Section("Cohort", text, table, notes + credit)
    yield from folded


def _with_shares(name: str, row: list[str], sizes: list[int]) -> list[str]:
    cells = [f"{n} ({int(n) / max(size, 1):.0%})" for n, size in zip(row[1:], sizes, strict=True)]
    return [row[0].removeprefix(f"{name} "), *cells]


def _legend(data: dict[str, Any]) -> str:
    asked = "differs between the classes" if data["classes"] else f"goes with {data['target']}"
    return (
        f"Each test asks whether a variable {asked}. They are two-sided and uncorrected."
        + " Each person counts once, with their first scan." * bool(data["scans"] > data["people"])
        + " Relatives are taken as independent here, so p may be too small." * has_relatives(data)
    )
