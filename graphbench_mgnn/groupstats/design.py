"""Who is compared with whom: the linear model's regressors, checked before any test."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import orth

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, listed

MOST_NUMBERED_GROUPS = 5  # a column of more distinct numbers is a continuous variable
DISGUISED, ENTANGLED = 0.999, 0.8  # shares of the group's variance that covariates explain


@dataclass(frozen=True)
class Design:
    """The scans to use, and orthonormal regressors with a row for each of them."""

    scans: int  # how many were given
    rows: Array
    name: str
    values: Array  # the tested variable
    levels: tuple[str, ...]  # empty for a continuous variable
    regressors: Array  # the variable, or an indicator of each level but the first
    nuisance: Array  # the intercept, then the covariates
    interest: Array  # what the nuisance leaves of the regressors
    notes: tuple[str, ...]

    @property
    def error_df(self) -> int:
        return int(len(self.rows) - self.nuisance.shape[1] - self.interest.shape[1])

    def residuals(self, values: Array) -> Array:
        """What the nuisance leaves of (subjects, ...) values."""
        return np.asarray(values - self.nuisance @ (self.nuisance.T @ values))

    def select(self, data: Array) -> Array:
        """The rows of the scans in use."""
        if len(data) != self.scans:
            raise InputError(f"There are {len(data)} scans but {self.scans} group labels.")
        return data if len(self.rows) == self.scans else data[self.rows]


def make_design(
    groups: Any,
    covariates: Any = None,
    people: Any = None,
    continuous: bool | None = None,
    drop_incomplete: bool = False,
) -> Design:
    """Check and code the model. Everything has one row per scan, and is matched by position.

    `groups` holds labels or numbers; more than five distinct numbers are a continuous variable,
    unless `continuous` says which. `covariates` is a table or an array, in which text, pandas
    categories and a column named `site` are categories. Of scans that share a value of `people`,
    the first is used. Scans that lack a value are refused, or left out with `drop_incomplete`.
    """
    if np.ndim(groups) != 1:
        raise InputError(f"Give one group label per scan, not an array of {np.shape(groups)}.")
    variable = pd.Series(groups)
    name = "group" if variable.name is None else str(variable.name)
    table = pd.DataFrame(index=range(len(variable)))
    if covariates is not None:
        table = pd.DataFrame(covariates).rename(columns=_covariate_name).infer_objects()
    for kind, column in (("rows of covariates", table), ("people", people)):
        if column is not None and len(column) != len(variable):
            raise InputError(f"There are {len(variable)} group labels but {len(column)} {kind}.")
    rows, notes = _usable_rows(variable.rename(name), table, people, drop_incomplete)
    variable, table = variable.iloc[rows].infer_objects(), table.iloc[rows]
    levels, regressors = _code_variable(variable, name, continuous)
    sizes = regressors.sum(0).astype(int).tolist()
    if levels:
        counts = zip(levels, [len(rows) - sum(sizes), *sizes], strict=True)
        notes.insert(0, f"Compared by {name}: {', '.join(f'{g} ({n})' for g, n in counts)}.")
    else:
        notes.insert(0, f"{name} is taken as a continuous variable, in {len(rows)} subjects.")
    coded = {str(column): _code_covariate(values) for column, values in table.items()}
    nuisance = _centred_basis(np.hstack([np.empty((len(rows), 0)), *coded.values()]))
    if len(rows) - nuisance.shape[1] - regressors.shape[1] < 3:
        widths = listed(f"{column}: {block.shape[1]}" for column, block in coded.items())
        raise InputError(
            f"{len(rows)} subjects are too few for this model (regressors per covariate: "
            f"{widths or 'none'}). Use fewer covariates, and check that numbers are not text."
        )
    tested = _centred_basis(regressors)
    notes += _describe_covariates(table) + _check_overlap(tested, nuisance, coded, name)
    interest = orth(tested - nuisance @ (nuisance.T @ tested))
    nuisance = np.column_stack([np.full(len(rows), len(rows) ** -0.5), nuisance])
    values = variable.to_numpy()
    return Design(
        len(groups), rows, name, values, levels, regressors, nuisance, interest, tuple(notes)
    )


def _covariate_name(column: object) -> str:
    return f"covariate {column + 1}" if isinstance(column, int) else str(column)


def _usable_rows(
    variable: pd.Series, table: pd.DataFrame, people: Any, drop_incomplete: bool
) -> tuple[Array, list[str]]:
    complete, gaps = np.ones(len(variable), bool), {}
    for name, column in [(variable.name, variable), *table.items()]:
        missing = (column.isna() | column.astype(object).isin(["", np.inf, -np.inf])).to_numpy()
        complete &= ~missing
        if missing.any():
            rows = "rows " if pd.api.types.is_integer_dtype(column.index) else ""
            gaps[name] = f"{name} is missing for {rows}{listed(column.index[missing])}"
    if gaps and not drop_incomplete:
        raise InputError(
            f"{'; '.join(gaps.values())}. Fill in the values, or leave those scans out with "
            "--drop-incomplete (drop_incomplete=True in Python)."
        )
    notes = (
        [f"Left out {(~complete).sum()} incomplete scans, which lack {listed(gaps)}."]
        if gaps
        else []
    )
    usable = np.flatnonzero(complete)
    if people is not None:
        persons = pd.Series(np.asarray(people)[usable])
        repeated = (persons.duplicated() & persons.notna()).to_numpy()
        usable = usable[~repeated]
        if repeated.any():
            notes.append(
                f"Left out {repeated.sum()} repeated scans, which are not independent: only each "
                "person's first is used."
            )
    return usable, notes


def _code_variable(
    variable: pd.Series, name: str, continuous: bool | None
) -> tuple[tuple[str, ...], Array]:
    numeric = pd.api.types.is_numeric_dtype(variable)
    if variable.nunique() < 2:
        found = listed(variable.unique()) or "nothing"
        raise InputError(f"{name} holds only {found}. A comparison needs two different values.")
    if continuous and not numeric:
        raise InputError(f"{name} is not all numbers ({listed(variable.unique())}).")
    if continuous or (continuous is None and numeric and variable.nunique() > MOST_NUMBERED_GROUPS):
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
    return not pd.api.types.is_numeric_dtype(column) or str(column.name).casefold() == "site"


def _code_covariate(column: pd.Series) -> Array:
    if _is_categorical(column):
        return np.asarray(_indicators(column).to_numpy(float)[:, 1:])
    return np.asarray(column.to_numpy(float)[:, None])


def _describe_covariates(table: pd.DataFrame) -> list[str]:
    kinds = [
        f"{name} ({column.nunique()} categories)" if _is_categorical(column) else f"{name} (linear)"
        for name, column in table.items()
    ]
    return [f"Adjusted for {', '.join(kinds)}."] if kinds else []


def _centred_basis(columns: Array) -> Array:
    """An orthonormal basis of the centred columns, whatever their units."""
    varying = columns[:, np.ptp(columns, axis=0) > 0]
    if not varying.size:
        return varying
    return np.asarray(orth((varying - varying.mean(0)) / varying.std(0), rcond=1e-7))


def _overlap(tested: Array, nuisance: Array) -> float:
    """The largest share of any contrast of the groups that the nuisance explains."""
    return float(np.linalg.svd(nuisance.T @ tested, compute_uv=False).max(initial=0) ** 2)


def _check_overlap(tested: Array, nuisance: Array, coded: dict[str, Array], name: str) -> list[str]:
    share = _overlap(tested, nuisance)
    if share > DISGUISED:
        alone = [c for c in coded if _overlap(tested, _centred_basis(coded[c])) > DISGUISED]
        raise InputError(
            f"The covariate {listed(alone) or 'set ' + listed(coded)} is {name} in disguise: it "
            f"tells a subject's {name}, so their effects can't be told apart. Remove it from the "
            "covariates."
        )
    if share > ENTANGLED:
        return [
            f"The covariates explain {share:.0%} of {name}, which leaves the test little power."
        ]
    return []
