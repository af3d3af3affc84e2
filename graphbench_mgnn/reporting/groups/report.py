"""The report of a comparison. It names no subject."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from graphbench_mgnn.groupstats import Comparison
from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.reporting.groups.summary import Study, counts, headline, remarks, tested_tables
from graphbench_mgnn.reporting.page import Picture, Section, render
from graphbench_mgnn.reporting.text import Table

FINDINGS_SHOWN = 10
PATCHES = (
    *("component", "cluster", "hemisphere", "direction", "edges", "regions", "vertices", "area"),
    *("x", "y", "z", "p_corrected", "peak_p_corrected", "mean_effect_size"),
)
PLACES = ("region_a", "name_a", "region_b", "name_b", "region", "name")
VALUES = ("statistic", "p_corrected", "effect_size", "direction")
CITATIONS = {
    "wmd": "Kim et al. (2015), Multi-resolution statistical analysis on graph structured data in "
    "neuroimaging; Hammond et al. (2011), Wavelets on graphs via spectral graph theory",
    "spharm": "Chung et al. (2008), Tensor-based cortical surface morphometry via weighted "
    "spherical harmonic representation",
    "nbs": "Zalesky et al. (2010), Network-based statistic",
}


def write_report(
    study: Study, pictures: Sequence[Picture], effects: Sequence[Section], folder: Path
) -> None:
    """`pictures` show the findings, and `effects` follow them. All are saved in the folder too."""
    software = f"Software: graphbench-mgnn {version('graphbench-mgnn')}."
    cited = [CITATIONS[result.method] for result in study.results if result.method in CITATIONS]
    sections = [
        Section("Findings", table=counts(study), pictures=pictures),
        *(section for result in study.results for section in _findings(result)),
        *effects,
        Section("Methods", [*remarks(study), software], small_print=cited),
    ]
    write_atomically(folder / "report.html", render(study.title, headline(study), sections, folder))


def _findings(result: Comparison) -> Iterator[Section]:
    method = result.method
    if result.components is not None:
        found = result.components[result.components["significant"]]
        yield from _section(f"The components found by {method}", found, PATCHES)
    if result.clusters is not None:
        yield from _section(f"The largest clusters found by {method}", result.clusters, PATCHES)
        return
    for level, table in tested_tables(result).items():
        found = table[table["significant"]].sort_values("p")
        yield from _section(f"The strongest {level} found by {method}", found, (*PLACES, *VALUES))


def _section(title: str, table: pd.DataFrame, columns: Sequence[str]) -> list[Section]:
    if table.empty:
        return []
    rows = table.head(FINDINGS_SHOWN).filter(columns).rename(columns={"area": "area (mm²)"})
    headings = [column.replace("_", " ") for column in rows]
    rest = [f"The first {len(rows)} of {len(table):,}."] * (len(rows) < len(table))
    cells = Table(headings, rows.map(_cell).to_numpy().tolist())
    return [Section(title, table=cells, small_print=rest, level=3)]


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
