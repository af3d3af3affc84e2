"""Which scans are of one person, and which people are of one family."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.participants import clean_labels, find_column, usual_columns
from graphbench_mgnn.io.cells import column_key
from graphbench_mgnn.io.ids import id_key
from graphbench_mgnn.io.tables import as_text, without_missing

NO_FAMILIES = "none"
# What follows the person in sub-01_ses-02, S01_visit2, 002_S_0729_m12 or OAS30001_MR_d0129.
OCCASION = re.compile(
    r"(?<=\d)[-_. /]?(?:(?:ses|sess|session|visit|run|scan|tp|timepoint|wave)[-_ ]?\d|ses-).*"
    r"|(?<=.)[-_. /](?:ses|session|visit|run|task|acq)(?:[-_ ]\w|\d).*"
    r"|(?<=\d)[-_. /](?:(?:[vtmd]|mr|mr_d|fu|time|rest|day|month|year)\d+|bl|baseline"
    r"|follow-?up\d*|pre|post|test|retest)",
    re.IGNORECASE,
)


def person_key(subject: object) -> str:
    """One spelling per person, without any session or run that the id holds."""
    text = str(subject).strip()
    ends = (start for start in range(1, len(text)) if OCCASION.fullmatch(text, start))
    return id_key(text[: next(ends, None)] if OCCASION.search(text) else text)


def number_people(subjects: pd.Series, scans: Sequence[object]) -> Array:
    """A number per scan, shared by all that an id or a scan's hash links, even through others."""
    return _linked(pd.factorize(subjects.map(person_key))[0], pd.factorize(np.array(scans))[0])


def family_column(table: pd.DataFrame, choice: str | None, target: str = "") -> str | None:
    """The column of family ids: the one chosen, or else one with a usual name."""
    if choice:
        return None if choice.casefold() == NO_FAMILIES else find_column(table, choice)
    usual = usual_columns(table, "family")
    return next((name for name in usual if column_key(name) != column_key(target)), None)


def number_families(table: pd.DataFrame, people: Array, column: str | None) -> Array:
    """A number per scan, shared by relatives. Someone without a family id is a family of one."""
    if column is None:
        return people
    family = pd.factorize(family_names(table, people, column))[0]
    return _linked(people, np.where(family < 0, len(people) + np.arange(len(people)), family))


def family_names(table: pd.DataFrame, people: Array, column: str) -> pd.Series:
    """Each scan's family id, in one spelling; missing where it is unknown."""
    names = clean_labels(without_missing(as_text(table[column])))
    sizes = pd.Series(people).groupby(names.to_numpy()).nunique()
    # Genetics files write 0 for everyone whose family is unknown.
    if sizes.get("0", 0) > 3 * max(sizes.drop("0", errors="ignore"), default=1):
        return names.mask(names == "0")
    return names


def _linked(first: Array, second: Array) -> Array:
    """Number the sets of rows that share a value of either column, in order of appearance."""
    numbers = pd.Series(np.arange(len(first)))
    while True:
        merged = numbers.groupby(first).transform("min").groupby(second).transform("min")
        if merged.equals(numbers):
            return np.asarray(pd.factorize(numbers)[0])
        numbers = merged
