"""What every comparison writes: its tables, and a summary with the methods side by side.

No file names a subject: only the terminal says who was left out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import listed
from graphbench_mgnn.groupstats import Comparison
from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.io.spreadsheet import write_csv
from graphbench_mgnn.reporting.text import Table, escape_markdown, say, spoken_list


@dataclass(frozen=True)
class Study:
    """The comparisons of one dataset, by one or more methods."""

    name: str
    simulated: bool
    notes: Sequence[str]  # from reading the data
    excluded: Mapping[str, list[str]]
    results: Sequence[Comparison]
    credit: str = ""  # the data's citation and terms

    @property
    def title(self) -> str:
        return f"{self.name} (simulated data)" if self.simulated else self.name


def minus_log_p(p: pd.Series) -> Array:
    """−log10 p, at most 300 where p has underflowed to zero."""
    return np.asarray(np.log10(1 / p.to_numpy(float).clip(min=1e-300)))


def headline(study: Study) -> str:
    """What was compared, what each method found, and what incomplete scans cost."""
    first = study.results[0]
    sentences = [first.notes[0]]
    for result in study.results:
        found = [
            f"{table['significant'].sum():,} of {len(table):,} {level}"
            for level, table in tested_tables(result).items()
        ]
        sentences.append(
            f"{result.method} finds a difference at {spoken_list(found)}{_in_patches(result)}."
        )
        if result.overall is not None and result.overall["significant"].any():
            sentences.append("The global mean, tested apart, differs.")
    return " ".join([*sentences, first.losses.summary]).strip()


def _in_patches(result: Comparison) -> str:
    count, kind = 0, "cluster"
    if result.components is not None:
        count, kind = result.components["significant"].sum(), "component"
    elif result.clusters is not None:
        count = len(result.clusters)
    return f", in {count:,} {kind}{'s' * int(count > 1)}" if count else ""


def counts(study: Study) -> Table:
    """A row per method and level. Where `planted` is known, how many findings lie in it."""
    rows = []
    for result in study.results:
        for level, table in tested_tables(result).items():
            found = table[table["significant"]]
            row = {
                "method": result.method,
                "level": level,
                "statistic": result.statistic,
                "tested": f"{len(table):,}",
                "significant": f"{len(found):,}",
                "least corrected p": f"{table['p_corrected'].min():.2g}",
            }
            if "planted" in table:
                row["planted ones found"] = (
                    f"{found['planted'].sum():,} of {table['planted'].sum():,}"
                )
            rows.append(row)
    cells = pd.DataFrame(rows).fillna("")
    return Table(list(cells.columns), cells.to_numpy().tolist())


def remarks(study: Study, naming: bool = False) -> list[str]:
    """The notes that methods share, then each method's own. `naming` lists who was left out."""
    left_out = [
        f"Left out, {why}: {len(who)}{f' ({listed(who, 5)})' * naming}."
        for why, who in study.excluded.items()
    ]
    shared = [n for n in study.results[0].notes if all(n in r.notes for r in study.results)]
    lines = [*study.notes, *left_out, *shared]
    for result in study.results:
        own = [note for note in result.notes if note not in shared]
        if result.overall is not None:
            mean = result.overall.iloc[0]
            own.append(
                f"The global mean, tested apart: effect size {mean['effect_size']:.2f} "
                f"({mean['direction']}), p = {mean['p_corrected']:.2g}."
            )
        lines.append(" ".join([f"{result.method}: {result.scope}", *own]))
    if len(study.results) > 1:
        lines.append("Each method is corrected by itself: choose yours before you look.")
    return [*lines, *filter(None, [study.credit])]


def show_study(study: Study, subjects: pd.Series, folder: Path) -> None:
    say(study.title, "bold")
    say(headline(study))
    counts(study).show()
    say()
    first = study.results[0]
    for line in remarks(study, naming=True):
        if line != first.notes[0]:  # which the headline has
            say(line)
    if unpaired := list(first.losses.unpaired):
        say(f"Those left out for lack of a second scan: {listed(subjects.iloc[unpaired], 5)}.")
    if incomplete := list(first.losses.scans):
        say(f"The incomplete scans that were left out: {listed(subjects.iloc[incomplete], 5)}.")
    say(f"\nSaved in {folder}: open report.html")


def write_tables(study: Study, folder: Path) -> None:
    for result in study.results:
        summaries = {
            "global": result.overall,
            "components": result.components,
            "networks": result.networks,
            "clusters": result.clusters,
        }
        for level, table in (tested_tables(result) | summaries).items():
            if table is not None:
                labelled = table.assign(data="simulated") if study.simulated else table
                write_csv(labelled, folder / f"{result.method}_{level}.csv")
    lines = [f"- {escape_markdown(line)}" for line in remarks(study)]
    write_atomically(folder / "summary.tex", counts(study).latex())
    top = [f"# {escape_markdown(study.title)}", escape_markdown(headline(study))]
    parts = [*top, counts(study).markdown(), "\n".join(lines)]
    write_atomically(folder / "summary.md", "\n\n".join(part.strip() for part in parts) + "\n")


def tested_tables(result: Comparison) -> dict[str, pd.DataFrame]:
    """The tables of tests, by what their rows are: vertices, edges or regions."""
    tables = {"vertices" if "vertex" in result.table else "edges": result.table}
    return tables if result.regions is None else {**tables, "regions": result.regions}
