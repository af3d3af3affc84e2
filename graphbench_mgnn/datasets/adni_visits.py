"""ADNI's tables as one row per visit, and the matching of scans to visits."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

import pandas as pd

from graphbench_mgnn.data.participants import clean_labels, find_column
from graphbench_mgnn.errors import InputError, listed, reading
from graphbench_mgnn.io.cells import column_key
from graphbench_mgnn.io.cohort.options import CohortOptions
from graphbench_mgnn.io.cohort.table import read_participants
from graphbench_mgnn.io.ids import id_key, session_of
from graphbench_mgnn.io.tables import as_numbers

PTID = re.compile(r"(?<!\d)(\d{3})[_-]?S[_-]?(\d{4,5})(?!\d)", re.IGNORECASE)
VISIT = re.compile(
    r"(?<![^\W_])((?:4_?|t_)?(?:bl|baseline|sc|screening|scmri|init|m(?:\d{2,3}|[036]))"
    r"|v\d\d|y\d|uns\d|nv)(?![^\W_])",
    re.IGNORECASE,
)
DATE = re.compile(r"(?<!\d)(20\d\d)[-_]?([01]\d)[-_]?([0-3]\d)")
BASELINE = ("bl", "sc", "scmri")  # in order of preference
# The visits of people who joined in ADNI2 or ADNI4, in the month form that VISCODE2 has.
MONTH_FORM = {"v01": "sc", "v02": "scmri", "v03": "bl", "v04": "m3", "v05": "m6"}
MONTH_FORM |= {"4sc": "sc", "4bl": "bl"}
ADNI2_YEARS = {f"m{12 * year}": f"v{year}1" for year in range(1, 6)}
WINDOW_DAYS = 90
STATUS = {"1": "CN", "2": "MCI", "3": "Dementia", "cn": "CN", "nl": "CN", "mci": "MCI"}
STATUS |= {"dementia": "Dementia", "ad": "Dementia"}
# DXCHANGE has three conversions and three reversions, of which only the outcome matters.
CHANGES = {"4": "MCI", "5": "Dementia", "6": "Dementia", "7": "CN", "8": "MCI", "9": "CN"}
NO_DIAGNOSIS = ("10", "team_nodx")
STATUS_OF_GROUP = {"CN": "CN", "SMC": "CN", "EMCI": "MCI", "LMCI": "MCI", "AD": "Dementia"}


def ptid_in(text: str) -> str | None:
    found = PTID.search(text)
    return f"{found[1]}_S_{int(found[2]):04}" if found else None


def visit_code(text: str) -> str:
    """One spelling per visit: `M012` is `m12`, and month 0 is the baseline."""
    code = re.sub(r"m0*(\d+)$", r"m\1", text.lower().replace("_", ""))
    return {"m0": "bl", "baseline": "bl", "screening": "sc"}.get(code, code)


def visit_in(path: str) -> str | None:
    """The visit code in a file's path or, without one, its date or its later session."""
    rest = PTID.sub("/", path)
    # SC also stands for structural connectivity, so anything else goes before it.
    codes = [visit_code(code) for code in reversed(VISIT.findall(rest))]
    session = id_key(session_of(rest) or "1")
    later = None if session == "1" else session
    return next((code for code in codes if code != "sc"), date_in(rest) or next(iter(codes), later))


def date_in(path: str) -> str | None:
    date = DATE.search(PTID.sub("/", path))
    return "-".join(date.groups()) if date else None


def find_download(root: Path, files: Sequence[str], table: str) -> Path | None:
    """The one download of a table, such as DXSUM_02Jan2027.csv."""
    found = [f for f in files if re.search(rf"{table}[^/]*\.(csv|tsv|xlsx)$", f, re.IGNORECASE)]
    found = [file for file in found if "dict" not in Path(file).name.lower()]  # a data dictionary
    if len(found) > 1:
        raise InputError(f"{listed(found)} are all {table} tables. Keep only one in {root}.")
    return root / found[0] if found else None


def _read_table(path: Path, options: CohortOptions, ptids: Iterable[str]) -> pd.DataFrame:
    """Column names in upper case, ids in `subject`, and ADNI's missing codes removed.

    Older tables have only the RID, which is the last part of one of the `ptids`.
    """
    table = read_participants(path, replace(options, missing=(*options.missing, "-1", "-4")))
    table = table.rename(columns=lambda name: column_key(name).upper())
    table = table.loc[:, ~table.columns.duplicated()]
    if "PTID" not in table and "RID" not in table:
        raise InputError(f"{path.name} has neither a PTID nor an RID column. Download it again.")
    by_rid = _column(table, "RID").map(id_key).map({id_key(one[6:]): one for one in ptids})
    ids = _column(table, "PTID").map(ptid_in, na_action="ignore").astype("str").fillna(by_rid)
    return table.assign(subject=ids).dropna(subset="subject")


def from_adnimerge(path: Path, options: CohortOptions, ptids: Iterable[str]) -> pd.DataFrame:
    table = _visits(_read_table(path, options, ptids), ["DX"], path)
    # Only for those who joined in ADNI2 do its yearly visits count from the baseline.
    yearly = table["code"].map(ADNI2_YEARS).where(_column(table, "ORIGPROT") == "ADNI2")
    table["other_code"] = yearly.astype("str").fillna(table["other_code"])
    with reading(path.name):
        group = table[find_column(table, "DX_bl")].str.upper()
    at_baseline = table["code"] == "bl"
    return table.assign(
        baseline_group=group,
        status=table["status"].fillna(group.map(STATUS_OF_GROUP).where(at_baseline)),
        age=as_numbers(_column(table, "AGE")) + as_numbers(_column(table, "YEARSBL")).fillna(0),
        sex=_column(table, "PTGENDER"),
    ).drop(columns=["AGE", "DX"], errors="ignore")


def from_dxsum(
    path: Path, demographics: Path | None, options: CohortOptions, ptids: Collection[str]
) -> pd.DataFrame:
    """DXSUM's visits. Older downloads have DXCHANGE (ADNI GO and 2) and DXCURREN (ADNI1)."""
    table = _read_table(path, options, ptids)
    table = _visits(table, ["DIAGNOSIS", "DXCHANGE", "DXCURREN"], path)
    table = table.drop(columns="DIAGNOSIS", errors="ignore")
    if demographics is None:
        return table
    people = _read_table(demographics, options, ptids).groupby("subject").first()
    born = _column(people, "PTDOB").fillna(_column(people, "PTDOBYY"))
    year = as_numbers(born.str.extract(r"(\d{4})")[0].fillna(_column(people, "PTDOBYY").str[:4]))
    month = as_numbers(born.str.extract(r"^(\d\d?)/\d{4}$")[0].fillna(_column(people, "PTDOBMM")))
    birth = year + (month.fillna(6.5) - 0.5) / 12
    dates = table["date"].dt
    sex = clean_labels(_column(people, "PTGENDER")).replace({"1": "male", "2": "female"})
    return table.assign(
        age=(dates.year + dates.day_of_year / 365.25 - table["subject"].map(birth)).round(1),
        sex=table["subject"].map(sex),
    )


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    return table[name] if name in table else pd.Series(index=table.index, dtype="str")


def _status(table: pd.DataFrame, name: str) -> pd.Series:
    """The diagnosis at each visit, from codes or from text such as `Conversion: NL to MCI`."""
    codes = clean_labels(table[name]).str.casefold().str.replace(r".*[ :]", "", regex=True)
    meanings = STATUS | CHANGES if name == "DXCHANGE" else STATUS
    if unexpected := set(codes.dropna()) - {*meanings, *NO_DIAGNOSIS}:
        raise InputError(
            f"{name} '{min(unexpected)}' is not one of ADNI's. Correct it, or name it in --missing."
        )
    return codes.map(meanings).astype("str")


def _visits(table: pd.DataFrame, diagnoses: list[str], path: Path) -> pd.DataFrame:
    with reading(path.name):
        names = [name for name in diagnoses if name in table] or [find_column(table, diagnoses[0])]
        status = reduce(pd.Series.fillna, (_status(table, name) for name in names))
        first = table[find_column(table, "VISCODE" if "VISCODE" in table else "VISCODE2")]
        dates = _dates(_column(table, "EXAMDATE"))
    months = _column(table, "VISCODE2").fillna(first).fillna("")
    return table.assign(
        status=status,
        code=months.map(visit_code).replace(MONTH_FORM),
        other_code=first.fillna("").map(visit_code),
        date=dates,
        site=table["subject"].str[:3],
    ).drop(columns=["SITE", "SITEID"], errors="ignore")


def _dates(text: pd.Series) -> pd.Series:
    """Parse dates that a spreadsheet may have respelled. A day above 12 tells which way."""
    parts = text.str.extract(r"^(\d\d?)[/.-](\d\d?)[/.-]\d\d").astype(float)
    day_first, month_first = (parts[0] > 12).any(), (parts[1] > 12).any()
    if day_first == month_first and (parts[0] != parts[1])[parts[0].notna()].any():
        example = text[parts[0].notna()].iloc[0]
        raise InputError(f"EXAMDATE '{example}' could be day or month first. Save as YYYY-MM-DD.")
    parse = partial(pd.to_datetime, format="mixed", errors="coerce")  # a few are incomplete
    respelled = parse(text.where(parts[0].notna()), dayfirst=day_first)
    return parse(text.where(parts[0].isna())).fillna(respelled)


def match_visit(visits: pd.DataFrame, visit: str | None) -> pd.DataFrame:
    """The rows among one person's `visits` that a scan belongs to. No visit means baseline."""
    diagnosed = visits[visits["status"].notna()]
    visit = visit or "bl"
    if DATE.fullmatch(visit):
        return _nearest(diagnosed, pd.to_datetime(visit, errors="coerce"))
    month = MONTH_FORM.get(visit, visit)
    for code in [visit, month, *(BASELINE if month in BASELINE else ())]:
        for column in ("code", "other_code"):
            if (same := diagnosed[column] == code).any():
                return diagnosed[same]
    undiagnosed = visits[(visits["code"] == month) | (visits["other_code"] == visit)]
    return _nearest(diagnosed, undiagnosed["date"].min())


def _nearest(visits: pd.DataFrame, date: pd.Timestamp) -> pd.DataFrame:
    days = (visits["date"] - date).dt.days.abs() if pd.notna(date) else pd.Series(dtype=float)
    close = days[days <= WINDOW_DAYS]
    return visits.loc[close.index[close == close.min()]]
