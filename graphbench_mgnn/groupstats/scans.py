"""Which scans a comparison can use, and which of them belong together."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, listed, option
from graphbench_mgnn.groupstats.coding import covariate_name


@dataclass(frozen=True)
class Sample:
    """The scans that are still in use. Everything but the notes has a row for each."""

    rows: Array  # their positions among all that were given
    variable: pd.Series
    covariates: pd.DataFrame
    time: pd.Series | None
    people: Array  # numbered from 0
    relatives: Array  # the family column's values, numbered
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return str(self.variable.name)

    @property
    def families(self) -> Array:
        """Numbers from 0. All of a person's scans share one, even where the cell is empty."""
        family = pd.Series(self.relatives).groupby(self.people).transform("min")
        return np.asarray(pd.factorize(family)[0])

    def keep(self, kept: Array, note: str = "") -> "Sample":
        """Those scans that are `kept`. If any is not, the note is added."""
        return Sample(
            self.rows[kept],
            self.variable[kept].infer_objects(),
            self.covariates[kept],
            None if self.time is None else self.time[kept].infer_objects(),
            pd.factorize(self.people[kept])[0],
            self.relatives[kept],
            self.notes if kept.all() or not note else (*self.notes, note),
        )

    def noting(self, *notes: str) -> "Sample":
        return replace(self, notes=(*self.notes, *notes))

    def first_scans(self, occasion: pd.Series | None = None) -> "Sample":
        """Each person's first scan, or their first for each value of `occasion`."""
        scans = pd.DataFrame({"person": self.people})
        if occasion is not None:
            scans["occasion"] = occasion.to_numpy()
        repeated = scans.duplicated().to_numpy()
        note = (
            f"Left out {repeated.sum()} repeated scans, which are not independent: only each "
            f"person's first{'' if occasion is None else f' for each {occasion.name}'} is used."
        )
        return self.keep(~repeated, note)


def complete_sample(
    groups: Any, covariates: Any, time: Any, people: Any, families: Any, drop_incomplete: bool
) -> Sample:
    """The scans that have the variable, the time and every covariate. Matched by position."""
    variable = _column(groups, "group")
    times = None if time is None else _column(time, "time")
    table = pd.DataFrame(index=range(len(variable)))
    if covariates is not None:
        table = pd.DataFrame(covariates).rename(columns=covariate_name).infer_objects()
    if not table.columns.is_unique:
        raise InputError(f"Give each covariate its own name, not {listed(table.columns)}.")
    given = {"rows of covariates": table, "times": times, "people": people, "families": families}
    for kind, column in given.items():
        if column is not None and len(column) != len(variable):
            raise InputError(f"There are {len(variable)} group labels but {len(column)} {kind}.")
    complete, gaps = np.ones(len(variable), bool), {}
    for column in [variable, *([] if times is None else [times]), *(table[name] for name in table)]:
        missing = (column.isna() | column.astype(object).isin(["", np.inf, -np.inf])).to_numpy()
        complete &= ~missing
        if missing.any():
            rows = "rows " if pd.api.types.is_integer_dtype(column.index) else ""
            gaps[column.name] = (
                f"{column.name} is missing for {rows}{listed(column.index[missing])}"
            )
    if gaps and not drop_incomplete:
        raise InputError(
            f"{'; '.join(gaps.values())}. Fill in the values, or leave those scans out with "
            f"{option('drop_incomplete', True)}."
        )
    people, families = (_numbered(labels, len(variable)) for labels in (people, families))
    everyone = Sample(np.arange(len(variable)), variable, table, times, people, families)
    note = f"Left out {(~complete).sum()} incomplete scans, which lack {listed(gaps)}."
    return everyone.keep(complete, note)


def _column(values: Any, unnamed: str) -> pd.Series:
    if np.ndim(values) != 1:
        found = repr(values) if isinstance(values, str) else f"an array of {np.shape(values)}"
        raise InputError(f"Give one {unnamed} label per scan, not {found}.")
    column = pd.Series(values)
    return column.rename(unnamed if column.name is None else str(column.name))


def _numbered(labels: Any, scans: int) -> Array:
    """A number for each distinct label, and a higher one for each scan without."""
    if labels is None:
        return np.arange(scans)
    chosen = pd.Series(np.asarray(labels, object))
    numbers = pd.factorize(chosen.mask(chosen.isin([""])))[0]
    return np.where(numbers < 0, scans + np.arange(scans), numbers)
