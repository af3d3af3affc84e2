"""Columns of a table as regressors: numbers as they are, and categories as indicators."""

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.participants import role_of
from graphbench_mgnn.errors import InputError, listed

MOST_NUMBERED_GROUPS = 5  # a column of more distinct numbers is a continuous variable


def covariate_name(column: object) -> str:
    return f"covariate {column + 1}" if isinstance(column, int) else str(column)


def is_continuous(variable: pd.Series, continuous: bool | None) -> bool:
    numeric = pd.api.types.is_numeric_dtype(variable)
    if continuous and not numeric:
        raise InputError(f"{variable.name} is not all numbers ({listed(variable.unique())}).")
    if continuous is not None:
        return continuous
    return bool(numeric and variable.nunique() > MOST_NUMBERED_GROUPS)


def code_variable(
    variable: pd.Series, name: str, continuous: bool
) -> tuple[tuple[str, ...], Array]:
    """The tested variable's levels (none if it is continuous), and its regressors."""
    if variable.nunique() < 2:
        found = listed(variable.unique()) or "nothing"
        raise InputError(f"{name} holds only {found}. A comparison needs two different values.")
    if continuous:
        return (), variable.to_numpy(float)[:, None]
    indicators = _indicators(variable)
    levels = [f"{x:g}" if isinstance(x, float) else str(x) for x in indicators.columns]
    if lone := [level for level, size in zip(levels, indicators.sum(), strict=True) if size < 2]:
        raise InputError(
            f"These groups of {name} have only one subject: {listed(lone)}. Leave them out or "
            "merge them. If it is a continuous variable, make every value a number."
        )
    return tuple(levels), indicators.to_numpy(float)[:, 1:]


def _indicators(column: pd.Series) -> pd.DataFrame:
    return pd.get_dummies(column.astype("category").cat.remove_unused_categories())


def _is_categorical(column: pd.Series) -> bool:
    # Sites are often numbered, and a trend over their numbers would not adjust for them.
    return not pd.api.types.is_numeric_dtype(column) or role_of(str(column.name)) == "site"


def code_covariate(column: pd.Series) -> Array:
    return code_column(column, _is_categorical(column))


def code_column(column: pd.Series, categorical: bool) -> Array:
    if categorical:
        return np.asarray(_indicators(column).to_numpy(float)[:, 1:])
    return np.asarray(column.to_numpy(float)[:, None])


def describe_levels(levels: tuple[str, ...], indicators: Array) -> str:
    sizes = indicators.sum(0).astype(int).tolist()
    counts = zip(levels, [len(indicators) - sum(sizes), *sizes], strict=True)
    return ", ".join(f"{level} ({count})" for level, count in counts)


def describe_covariates(table: pd.DataFrame) -> list[str]:
    kinds = [
        f"{name} ({column.nunique()} categories)" if _is_categorical(column) else f"{name} (linear)"
        for name, column in table.items()
    ]
    return [f"Adjusted for {', '.join(kinds)}."] if kinds else []
