"""Choosing rows and classes: `--where` and `--classes`."""

import operator
import re
from collections.abc import Sequence

import pandas as pd

from graphbench_mgnn.data.participants import SEXES, clean_labels, find_column, typed_column
from graphbench_mgnn.errors import InputError, unknown
from graphbench_mgnn.io.tables import as_numbers

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
CONDITION = re.compile(r"\s*`?(.+?)`?\s*(<=|>=|!=|==|=|<|>)\s*(.+?)\s*")


def rows_where(table: pd.DataFrame, conditions: str) -> pd.Series:
    """Evaluate `COLUMN OP VALUE [and …]`. `=` and `!=` take a list. Missing values fail."""
    passed = pd.Series(True, index=table.index)
    for condition in re.split(r"\s+and\s+|\s*&+\s*", conditions, flags=re.IGNORECASE):
        parts = CONDITION.fullmatch(condition)
        if not parts or re.search(r"[<>=|]", parts[3]):
            raise InputError(
                f"Can't read --where '{condition}'. Write it like 'mean_fd < 0.2', "
                "'qc = pass' or 'site != 3,7', and join conditions with 'and'."
            )
        name, relation, wanted = parts.groups()
        passed &= _compare(table, name, relation, wanted)
    return passed


def _compare(table: pd.DataFrame, name: str, relation: str, wanted: str) -> pd.Series:
    values = typed_column(table, name)
    numeric = pd.api.types.is_numeric_dtype(values)
    if relation in ORDERINGS:
        limit = as_numbers(pd.Series([wanted]))[0]
        numbers = values if numeric else as_numbers(values)
        if pd.isna(limit) or numbers.count() < values.count():
            raise InputError(f"--where '{name} {relation} {wanted}' needs numbers on both sides.")
        return ORDERINGS[relation](numbers, limit)
    choices = clean_labels(pd.Series([choice.strip(" '\"") for choice in wanted.split(",")]))
    if numeric:
        equal = values.isin(as_numbers(choices))
    else:
        known = set(values.dropna().str.casefold())
        folded = [c if c in known else SEXES.get(c, c) for c in choices.dropna().str.casefold()]
        equal = values.str.casefold().isin(folded)
    if relation != "!=" and not equal.any():
        present = map(str, values.dropna().unique())
        raise unknown(f"value of {find_column(table, name)}", wanted, present)
    return values.notna() & (~equal if relation == "!=" else equal)


def merge_classes(labels: pd.Series, classes: Sequence[str]) -> tuple[pd.Series, list[str]]:
    """Apply entries like `AD`, `CN+EMCI` or `early=CN+EMCI`. Other labels become missing."""
    spelling = {label.casefold(): label for label in labels.dropna().unique()}
    class_of: dict[str, str] = {}
    for entry in classes:
        name, _, merged = (part.strip() for part in entry.rpartition("="))
        members = [merged] if merged.casefold() in spelling else merged.split("+")
        members = [member.strip() for member in members]
        for member in members:
            if member.casefold() not in spelling:
                raise unknown("label", member, spelling.values())
        members = [spelling[member.casefold()] for member in members]
        if repeated := class_of.keys() & set(members):
            raise InputError(f"--classes names '{min(repeated)}' twice. Put it in one class.")
        class_of |= dict.fromkeys(members, name or "+".join(members))
    return labels.map(class_of).astype("str"), list(dict.fromkeys(class_of.values()))
