"""The meaning of a participants table: its columns, labels and confounds."""

import re
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from graphbench_mgnn.errors import InputError, listed, option, unknown
from graphbench_mgnn.io.cells import column_key
from graphbench_mgnn.io.tables import as_numbers, as_text, without_missing

# In order of preference, as `column_key` spells them.
USUAL_NAMES = {
    "subject": "participantid subjectid subid scandirid ptid subject participant subjid subj sub "
    "patientid patient srcsubjectid personid id eid rid",
    "session": "sessionid session sesid ses visitid visit viscode2 viscode timepoint wave",
    "target": "diagnosis dx dxgroup group label class target condition",
    "site": "site siteid sitename scansite center centre scanner scannerid",
    "age": "age ageatscan ageyears ageinyears ageyrs ageinyrs scanage interviewage patientage "
    "agemonths ageinmonths",
    "sex": "sex gender ptgender",
    "motion": "motion meanfd funcmeanfd fdmean fd meanframewisedisplacement "
    "framewisedisplacement headmotion meanmotion meanfdmm fdmm meanfdpower meanfdjenkinson",
    "family": "familyid relfamilyid famid fid familynumber familyno famnum famno family fam "
    "pedigreeid pedigree twinpairid twinpair twinid sibshipid sibship householdid",
}
ROLE_OF_KEY = {key: role for role, usual in USUAL_NAMES.items() for key in usual.split()}
REMARK = re.compile(r"[(\[].*[)\]]\s*$")  # as in Mean FD (mm), or Sex [1=M, 2=F]
CONFOUND_ROLES = ("site", "age", "sex", "motion")
AGE = re.compile(r"(?<![a-z])age(?![a-z])", re.IGNORECASE)
AGE_WITH_UNIT = (
    r"^([\d.,]+) ?(?:\+|(y|yo|yrs?|years?(?: old)?|m|mos?|months?|w|wks?|weeks?|d|days?)\.?)$"
)
UNITS_PER_YEAR = {"y": 1, "m": 12, "w": 365.25 / 7, "d": 365.25}
SEXES = {"m": "male", "male": "male", "f": "female", "female": "female"}


def usual_columns(table: pd.DataFrame, role: str) -> list[str]:
    """The columns with a usual name for this role, the likeliest first."""
    by_key = {column_key(name): name for name in reversed(table.columns)}
    plain = [by_key[key] for key in USUAL_NAMES[role].split() if key in by_key]
    return plain or [name for name in table.columns if role_of(name) == role]


def role_of(name: str) -> str | None:
    """What a column with this name usually holds, such as `age`."""
    if role := ROLE_OF_KEY.get(column_key(name)):
        return role
    role = ROLE_OF_KEY.get(column_key(REMARK.sub("", str(name))))
    return role if role in (*CONFOUND_ROLES, "target") else None


def find_column(table: pd.DataFrame, name: str) -> str:
    """The column the user means: any letter case or spacing, or a role such as `site`."""
    if name in table:
        return name
    matches = [column for column in table if column_key(column) == column_key(name)]
    if not matches and column_key(name) in CONFOUND_ROLES:
        matches = usual_columns(table, column_key(name))
    if not matches:
        raise unknown("column", name, map(str, table.columns))
    return str(matches[0])


def clean_labels(values: pd.Series, apart: Collection[str] = ()) -> pd.Series:
    """One spelling per label, the commonest: `AD` and `ad ` are one, and so are `1` and `1.0`.

    Genotypes such as `AA`, `Aa` and `aa` stay apart, and so do spellings that `apart` both has.
    """
    text = as_text(values)
    text = text.where(
        _may_be_thousands(text), text.str.replace(r"^([-+]?\d+)[.,]0+$", r"\1", regex=True)
    )
    text = text.str.replace("−", "-")
    counts = text.value_counts()
    variants: dict[str, list[str]] = {}
    for label in sorted(counts.index, key=lambda label: (-counts[label], label)):
        variants.setdefault(label.casefold().rstrip(".") or label, []).append(label)
    spelling: dict[str, str] = {}
    for own in variants.values():
        is_genotype = any(len(label) == 2 and label[0] == label[1].swapcase() for label in own)
        is_apart = is_genotype or sum(label in apart for label in own) > 1
        spelling |= {label: label if is_apart else own[0] for label in own}
    return text.map(spelling).astype("str")


def _may_be_thousands(text: pd.Series) -> pd.Series:
    """Mark values such as `1,000`, unless they are codes with decimals, as 1.000 and 2.000 are."""
    numbers = text[text.str.fullmatch(r"[-+]?\d[\d.,]*")]
    are_codes = numbers.str.fullmatch(r"[-+]?\d(\.0+)?").all() or numbers.eq("0,000").any()
    return text.str.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]000") & (not are_codes)


def merged_spellings(values: pd.Series, labels: pd.Series) -> list[str]:
    """A note if `clean_labels` took different spellings for one label."""
    pairs = pd.DataFrame({"typed": as_text(values), "label": labels}).dropna().drop_duplicates()
    recased = pairs[(pairs["typed"] != pairs["label"]) & pairs["label"].str.contains(r"\pL")]
    merged = [f"{typed} as {label}" for typed, label in recased.to_numpy()]
    remedy = f"To keep them apart, name each in {option('classes')}."
    return [f"Labels that are spelled alike were merged: {listed(merged)}. {remedy}"] * bool(merged)


def typed_column(table: pd.DataFrame, name: str) -> pd.Series:
    """A column as numbers if it holds numbers, else as categories. Site and sex are categories."""
    column = find_column(table, name)
    values = without_missing(as_text(table[column]))
    if column in usual_columns(table, "sex"):
        labels = clean_labels(values)
        return labels.str.casefold().map(SEXES).astype("str").fillna(labels)
    if column in usual_columns(table, "site"):
        return clean_labels(values)
    if pd.api.types.is_float_dtype(table[column]):
        return as_numbers(table[column]).where(values.notna())
    numbers = (
        _years(values) if AGE.search(column) or role_of(column) == "age" else as_numbers(values)
    )
    words = values[values.notna() & numbers.isna()]
    if words.empty:
        return numbers
    if numbers.count() > len(words) and numbers.nunique() > 2:
        raise InputError(
            f"Column '{column}' holds numbers, but also {listed(map(repr, words.unique()), 3)}. "
            f"Correct those cells, or name them with {option('missing')}."
        )
    return clean_labels(values)


def _years(ages: pd.Series) -> pd.Series:
    """Ages as DICOM writes them (020Y, 018M), with a unit in words, or capped as BIDS's 89+."""
    parts = ages.str.lower().str.extract(AGE_WITH_UNIT)
    per_year = parts[1].str[:1].map(UNITS_PER_YEAR).astype(float).fillna(1)
    return as_numbers(parts[0].fillna(ages).rename(ages.name)) / per_year


def with_standard_columns(
    table: pd.DataFrame, confounds: Sequence[str] | None, target: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """Add `subject` and typed `site`, `age`, `sex` and `motion`; name the usable confounds."""
    table = table.reset_index(drop=True).rename(columns=str)
    ids = usual_columns(table, "subject")
    if "subject" in table or ids:
        table["subject"] = as_text(table["subject" if "subject" in table else ids[0]])
    else:
        table["subject"] = [str(row + 1) for row in table.index]
    if table["subject"].isna().any():
        raise InputError("Some participants have no id. Give every row one.")
    roles = {role: found[0] for role in CONFOUND_ROLES if (found := usual_columns(table, role))}
    renamed = {column: role for role, column in roles.items()}
    wanted = list(renamed) if confounds is None else [find_column(table, c) for c in confounds]
    # The target may be there under a second name, as `age` is beside `interview_age`.
    own = {column_key(target or ""), column_key(roles.get(role_of(target or "") or "", ""))}
    wanted = [column for column in wanted if column_key(column) not in own]
    typed = {renamed.get(column, column): typed_column(table, column) for column in wanted}
    known = [name for name, values in typed.items() if values.notna().any()]
    if confounds is not None and (empty := typed.keys() - {*known}):
        raise InputError(f"The confound '{min(empty)}' has no values. Leave it out.")
    if "site" in roles:
        typed["site"] = typed_column(table, roles["site"])
    return table.assign(**typed), known


def typed_columns(table: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame({name: typed_column(table, name) for name in names}, index=table.index)
