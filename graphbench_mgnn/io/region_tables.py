"""Reading what `--regions` names: an atlas, ranges, a table, or a lookup table without a header."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from graphbench_mgnn.data.networks import network_column
from graphbench_mgnn.data.regions import ATLASES, MOST_REGIONS, Regions, atlas
from graphbench_mgnn.errors import InputError, listed, reading
from graphbench_mgnn.io.cells import NUMBER, column_key, find_separator, split_cells
from graphbench_mgnn.io.tables import (
    as_numbers,
    named_header,
    read_rows,
    read_table,
    without_missing,
)
from graphbench_mgnn.io.text_files import read_text

HEADINGS = {
    "name": "name label region roi regionname roiname labelname structure structurename parcel "
    "parcelname nodename node",
    "index": "index number roiindex roinumber regionindex regionnumber labelindex",
    "code": "id no code roiid regionid labelid nodeid label roilabel value roi region node",
    "x": "x xmni mnix",
    "y": "y ymni mniy",
    "z": "z zmni mniz",
}
KEYS = {heading for usual in HEADINGS.values() for heading in usual.split()}
BACKGROUND = re.compile(r"background|unknown|unassigned|unlabell?ed|clearlabel|none|bg|")
RANGES = re.compile(r"\d+(-\d+)?(,\d+(-\d+)?)*")


def read_regions(choice: str, folder: Path) -> Regions:
    """Read the regions that `choice` names: an atlas, ranges such as `1-74,90-163`, or a file."""
    if choice.lower() in ATLASES:
        return Regions(choice.lower(), atlas(choice.lower()))
    if RANGES.fullmatch(ranges := choice.replace(" ", "")):
        ends = [[int(end) for end in part.split("-")] for part in ranges.split(",")]
        if not all(span[0] <= span[-1] <= MOST_REGIONS for span in ends):
            raise InputError(f"--regions {choice}: ranges go upwards, to {MOST_REGIONS} at most.")
        numbers = np.concatenate([np.arange(span[0], span[-1] + 1) for span in ends])
        return Regions(choice, numbers=np.asarray(pd.unique(numbers)))
    path = folder / choice
    if not path.is_file():
        raise InputError(
            f"--regions {choice} is not a file, ranges like 1-74,90-163, or {listed(ATLASES)}."
        )
    with reading(path.name):
        rows = read_rows(path, KEYS)
    start = named_header(rows, KEYS)
    is_headed = start is not None and not any(map(NUMBER.fullmatch, rows[start]))
    raw = read_table(path, KEYS) if is_headed else None
    with reading(path.name):
        return _regions(path.name, _unheaded(path, rows) if raw is None else _headed(raw))


def _headed(raw: pd.DataFrame) -> dict[str, pd.Series]:
    by_key = {column_key(column): raw[column] for column in raw}
    found = {}
    for role, usual in HEADINGS.items():
        offered = [by_key[heading] for heading in usual.split() if heading in by_key]
        # `label` holds names in one table, and codes in the next.
        words = [one for one in offered if not one.str.fullmatch(r"\d+", na=True).all()]
        if role == "code":
            offered = [one for one in offered if all(one is not other for other in words)]
        if chosen := words if role == "name" else offered:
            found[role] = chosen[0]
    if grouping := network_column(raw):
        found["lobe" if "lobe" in grouping.lower() else "network"] = raw[grouping]
    others = [raw[name] for name in raw if all(name != one.name for one in found.values())]
    if "name" not in found:
        texts = [one for one in others if one.is_unique and as_numbers(one, "point").isna().all()]
        found |= {"name": texts[0]} if texts else {}
    return found


def _unheaded(path: Path, rows: list[list[str]]) -> dict[str, pd.Series]:
    """A name a line, perhaps after its number and before its colour, as in FreeSurfer's tables."""
    if path.suffix.lower() != ".xlsx":
        lines = [line.strip() for line in read_text(path).splitlines()]
        lines = [line for line in lines if line.strip(',;"') and line[0] != "#"]
        numbered = [
            re.fullmatch(r"(\d+) +(.*?\D.*?)((?: +[-\d.]+){4,}| +\d{4,})?", x) for x in lines
        ]
        separator = find_separator(lines or [""]).replace(" ", "\t")
        if len(lines) > 1 and separator == "," and not re.search(r",\S|, *\d|\d,", "".join(lines)):
            separator = "\t"  # as in Insula, anterior
        rows = [split_cells(line, separator) for line in lines]
        if separator == "\t" and all(numbered):
            rows = [[found[1], found[2].strip('"')] for found in numbered if found]
    rows = [[cell for cell in row if cell] for row in rows if any(row)]
    if not rows:
        raise InputError("is empty. List the regions, or remove it.")
    rows = rows if len(rows) > 1 else [[cell] for cell in rows[0]]
    table = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype="str")
    texts = [n for n in table if as_numbers(table[n], "point").isna().all()]
    if len(table.columns) == 1:
        return {"name": table[0]}
    if not texts or table[texts[0]].isna().any() or not table[texts[0]][1:].is_unique:
        raise InputError("doesn't show which column has the names. Add a header: index, name.")
    is_numbered = texts[0] == 1 and table[0].str.fullmatch(r"\d+").all()
    return {"name": table[texts[0]]} | ({"index": table[0]} if is_numbered else {})


def _regions(source: str, found: dict[str, pd.Series]) -> Regions:
    rows = next(iter(found.values())).index
    numbered = pd.Series([f"region {n + 1}" for n in range(len(rows))], rows, dtype="str")
    table = pd.DataFrame({"name": found.get("name", numbered).fillna(numbered)})
    for role in {"network", "lobe"} & found.keys():
        table[role] = without_missing(found[role])
    doubt = None
    if "index" not in found and "code" in found and found["code"].is_unique:
        found["index"] = found["code"]
        if not as_numbers(found["code"]).is_monotonic_increasing:
            doubt = str(found["code"].name)
    for role in [role for role in ("index", "x", "y", "z") if role in found]:
        text = without_missing(found[role])
        # No coordinate is in the thousands.
        is_comma = text.str.contains(",").any() == (role != "index")
        table[role] = as_numbers(text, "comma" if is_comma else "point")
        wrong = table[role] % 1 != 0 if role == "index" else table[role].isna() & text.notna()
        if wrong.any():
            raise InputError(f"row {wrong.idxmax()} has no valid {role}. Correct it.")
    if "index" in table:
        if table["index"].duplicated().any():
            raise InputError("two regions have the same index. Correct it.")
        table = table if doubt else table.sort_values("index")
    if table.empty:
        raise InputError("lists no regions. Add them, or remove it.")
    first = table.iloc[0]
    has_background = (
        bool(BACKGROUND.fullmatch(column_key(first["name"]))) and first.get("index", 0) < 2
    )
    table = table.iloc[int(has_background) :].reset_index(drop=True)
    numbers = table.pop("index").to_numpy(int) if "index" in table else None
    return Regions(source, table, numbers, has_background, doubt)
