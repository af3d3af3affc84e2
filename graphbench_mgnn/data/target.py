"""What a target column holds: classes, or a number to predict."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.participants import clean_labels, role_of, typed_column
from graphbench_mgnn.errors import InputError, listed, option, require_choice
from graphbench_mgnn.io.cells import MISSING_NUMBERS
from graphbench_mgnn.io.tables import as_numbers
from graphbench_mgnn.tasks import TASKS

ALWAYS_CLASSES, NEVER_CLASSES = 5, 20  # counts of distinct whole numbers
CLASS_WORDS = {"diagnosis", "dx", "group", "label", "labels", "class", "condition", "subtype"}
NUMBER_WORDS = {"age", "years", "months", "score", "total", "iq"}


def encode_target(
    labels: pd.Series, name: str, task: str | None = None, order: Sequence[str] | None = None
) -> tuple[Array, list[str]]:
    """Turn cleaned labels into positions in a list of classes, or into numbers and no classes.

    `name` is the column's, or empty if it has none. `order` lists the classes, if the user did.
    """
    if task is not None:
        require_choice("task", task, TASKS)
    if task == "regression" and order:
        raise InputError(
            f"{option('classes')} makes classes, and {option('task', 'regression')} has none. "
            "Drop one."
        )
    if order or (task or _evident_task(labels, name)) == "classification":
        return _encode_classes(labels, order)
    numbers = _numbers(labels, name)
    if numbers.isna().any():
        raise InputError(
            f"A regression needs numbers, but {name or 'the target'} holds "
            f"{listed(map(repr, labels[numbers.isna()].unique()), 3)}. Correct those cells, or "
            f"name them with {option('missing')}."
        )
    return numbers.to_numpy(float), []


def _numbers(labels: pd.Series, name: str) -> pd.Series:
    if role_of(name) != "age":
        return as_numbers(labels)
    ages = typed_column(labels.to_frame(name), name)  # which knows how ages are written
    return ages if pd.api.types.is_numeric_dtype(ages) else as_numbers(labels)


def _evident_task(labels: pd.Series, name: str) -> str:
    numbers = _numbers(labels, name).dropna()
    distinct = np.unique(numbers)
    is_text = 2 * len(numbers) <= len(labels)
    if is_text or len(distinct) <= ALWAYS_CLASSES or role_of(name) in ("site", "sex"):
        return "classification"
    if len(distinct) > NEVER_CLASSES or (distinct % 1).any():
        return "regression"
    words = {word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    are_codes = not name and distinct[0] in (0, 1) and np.ptp(distinct) == len(distinct) - 1
    if are_codes or words & CLASS_WORDS:
        return "classification"
    if role_of(name) == "age" or words & NUMBER_WORDS:
        return "regression"
    raise InputError(
        f"{name or 'The target'} holds {len(distinct)} whole numbers from {distinct[0]:g} to "
        f"{distinct[-1]:g}, which could be classes or amounts. Say which with "
        f"{option('task', 'classification')} or {option('task', 'regression')}."
    )


def _encode_classes(labels: pd.Series, order: Sequence[str] | None) -> tuple[Array, list[str]]:
    present = set(labels)
    if not order:
        order = sorted(sorted(present), key=str.casefold)
        numbers = as_numbers(pd.Series(order, dtype="str"))
        if numbers.notna().all():
            order = [label for _, label in sorted(zip(numbers, order, strict=True))]
    elif present - set(order):
        raise InputError(f"Labels {listed(present - set(order))} are not among the classes.")
    classes = [label for label in order if label in present]
    return np.asarray(pd.Index(classes).get_indexer(labels), dtype=np.int64), classes


def given_labels(labels: object) -> pd.Series:
    """Clean the labels that a Python caller gave."""
    values = np.asarray(labels, dtype=object)
    if values.ndim != 1:
        raise InputError(f"Give one label per graph, not an array of shape {values.shape}.")
    cleaned = clean_labels(pd.Series(values))
    if count := (cleaned.isna() | cleaned.isin([*map(str, MISSING_NUMBERS)])).sum():
        raise InputError(
            f"{count} labels are missing, or hold a code such as -999. Leave those graphs out."
        )
    return cleaned


def other_than_target(table: pd.DataFrame, names: Sequence[str], values: Array) -> list[str]:
    """The columns that are not a regression's target again, in other units or rounded."""
    ranks = pd.Series(values, table.index).rank()

    def is_target(column: pd.Series) -> bool:
        comparable = pd.api.types.is_numeric_dtype(column) and column.nunique() > ALWAYS_CLASSES
        return bool(comparable and np.ptp(values) and abs(column.rank().corr(ranks)) > 0.98)

    return [name for name in names if not is_target(table[name])]
