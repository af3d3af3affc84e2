"""Choosing rows and classes: `--where` and `--classes`."""

import operator
import re
from collections.abc import Iterator, Sequence

import pandas as pd

from graphbench_mgnn.data.participants import (
    SEXES,
    clean_labels,
    find_column,
    role_of,
    typed_column,
)
from graphbench_mgnn.errors import InputError, option, unknown
from graphbench_mgnn.io.cells import is_value
from graphbench_mgnn.io.tables import as_numbers, without_missing

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MOST_CODES = 30
CONDITION = re.compile(r"\s*`?(.+?)`?\s*(<=|>=|!=|==|=|<|>)\s*(.+?)\s*")


def _parts(conditions: str) -> Iterator[tuple[str, str, str]]:
    for condition in re.split(r"\s+and\s+|\s*&+\s*", conditions, flags=re.IGNORECASE):
        parts = CONDITION.fullmatch(condition)
        if not parts or re.search(r"[<>=|]", parts[3]):
            raise InputError(
                f"Can't read the condition '{condition}'. Write it like 'mean_fd < 0.2', "
                "'qc = pass' or 'site != 3,7', and join conditions with 'and'."
            )
        yield parts[1], parts[2], parts[3]


def rows_where(table: pd.DataFrame, conditions: str) -> pd.Series:
    """Evaluate `COLUMN OP VALUE [and …]`. `=` and `!=` take a list. Missing values fail."""
    passed = pd.Series(True, index=table.index)
    for name, relation, wanted in _parts(conditions):
        passed &= _compare(table, name, relation, wanted)
    return passed


def describe_condition(table: pd.DataFrame, conditions: str) -> str:
    """The conditions for a report, unless they quote a value that could identify someone."""
    for name, relation, _ in _parts(conditions):
        column = find_column(table, name)
        values = table[column].dropna()
        if role_of(column) in ("subject", "family") or table[column].equals(table["subject"]):
            return "a condition on the id"
        if relation not in ORDERINGS and 2 * values.nunique() > max(len(values), 10):
            return f"a condition on {column}"
    return conditions


def _compare(table: pd.DataFrame, name: str, relation: str, wanted: str) -> pd.Series:
    values = typed_column(table, name)
    numeric = pd.api.types.is_numeric_dtype(values)
    if relation in ORDERINGS:
        limit = as_numbers(pd.Series([wanted]))[0]
        numbers = values if numeric else as_numbers(values)
        if pd.isna(limit) or numbers.count() < values.count():
            raise InputError(f"'{name} {relation} {wanted}' needs numbers on both sides.")
        return ORDERINGS[relation](numbers, limit)
    choices = pd.Series([choice.strip(" '\"") for choice in wanted.split(",")], dtype="str")
    equal = pd.Series(False, index=table.index)
    for choice in without_missing(choices).dropna() if relation == "!=" else choices:
        same = _equal(values, choice)
        # A measurement needn't occur; a code or a word that doesn't is a slip.
        is_measured = numeric and values.nunique() > MOST_CODES and is_value(choice)
        if not same.any() and not (is_measured and relation == "!="):
            present = [f"{one:g}" if numeric else one for one in values.dropna().unique()]
            raise unknown(f"value of {find_column(table, name)}", choice, present)
        equal |= same
    return values.notna() & (~equal if relation == "!=" else equal)


def _equal(values: pd.Series, choice: str) -> pd.Series:
    typed = pd.Series([choice], dtype="str")
    if pd.api.types.is_numeric_dtype(values):
        return values == as_numbers(typed)[0]
    label = str(clean_labels(typed)[0])
    if (exact := values == label).any():
        return exact
    return (
        values.str.casefold().isin([label.casefold(), SEXES.get(label.casefold())]) & values.notna()
    )


def class_members(classes: Sequence[str]) -> list[str]:
    """Every label that `--classes` may mean: `a+b` is one label, or two."""
    merged = [entry.rpartition("=")[2].strip() for entry in classes]
    return [*merged, *(member.strip() for one in merged for member in one.split("+") if member)]


def merge_classes(labels: pd.Series, classes: Sequence[str]) -> tuple[pd.Series, list[str]]:
    """Apply entries like `AD`, `CN+EMCI` or `early=CN+EMCI`. Other labels become missing."""
    present = list(labels.dropna().unique())
    spelling = {label.casefold(): label for label in present}

    def spelled(member: str) -> str | None:
        return member if member in present else spelling.get(member.casefold())

    class_of: dict[str, str] = {}
    for entry in classes:
        name, _, merged = (part.strip() for part in entry.rpartition("="))
        typed = [merged] if spelled(merged) else [one.strip() for one in merged.split("+")]
        if absent := [member for member in typed if not spelled(member)]:
            raise unknown("label", absent[0], present)
        members = [label for member in typed if (label := spelled(member))]
        if repeated := class_of.keys() & set(members):
            raise InputError(
                f"{option('classes')} names '{min(repeated)}' twice. Put it in one class."
            )
        class_of |= dict.fromkeys(members, name or "+".join(members))
    return labels.map(class_of).astype("str"), list(dict.fromkeys(class_of.values()))
