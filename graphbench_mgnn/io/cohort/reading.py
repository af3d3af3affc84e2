"""How a cohort's scans were read, in terms that name no subject and no path."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from graphbench_mgnn.data.regions import ATLASES, Regions
from graphbench_mgnn.io.cohort.measures import FISHER_Z, MEASURE_PARTS
from graphbench_mgnn.io.cohort.options import CohortOptions
from graphbench_mgnn.io.cohort.scan import Scan
from graphbench_mgnn.io.ids import entities, match_files


def describe_reading(
    options: CohortOptions, scan: Scan, regions: Regions | None, owners: Mapping[str, str]
) -> dict[str, Any]:
    """The options that would read other scans in the same way, with `measure` and `atlas`.

    `scan` is any of the cohort's, and `owners` has the subject of each file that was read.
    """
    ids = set(owners.values())
    file = next(iter(owners))
    named = entities(file)
    unnamed = "fisher z" if FISHER_Z.search(file) or scan.variable == "Z" else None
    measure = next((named[key] for key in MEASURE_PARTS if key in named), unnamed)
    atlas = regions.source if regions and regions.source in ATLASES else None

    def general(text: str | None) -> str | None:
        is_private = not text or "sub-" in text.lower() or match_files([text], ids)
        return None if is_private else text

    pattern = general(options.pattern)
    reading = {
        "kind": scan.kind,
        "triangle": options.triangle,
        "connectivity": None if scan.kind == "matrix" else options.connectivity,
        "fisher_z": options.fisher_z,
        "runs": options.runs,
        "variable": general(options.variable),
        "select": [part for part in options.select if general(part.replace("=", "-"))] or None,
        "pattern": pattern if pattern and "*" in pattern and pattern[0] != "/" else None,
        "regions": atlas or _ranges(scan, regions),
        "measure": measure if scan.kind == "matrix" else None,
        "atlas": named.get("atlas") or atlas,
    }
    return {key: value for key, value in reading.items() if value is not None}


def _ranges(scan: Scan, regions: Regions | None) -> str | None:
    """The regions that were picked by position, as in `1-74,90-163`."""
    if not (regions and scan.match and scan.match.by == "position"):
        return None
    if regions.table is not None and len(scan.matrix) == scan.found:
        return None
    steps = groupby(enumerate((scan.match.columns + 1).tolist()), lambda item: item[1] - item[0])
    spans = [[number for _, number in span] for _, span in steps]
    return ",".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)
