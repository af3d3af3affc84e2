"""From the columns that the user named to the model of a comparison."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.cli.group_options import comma_separated
from graphbench_mgnn.data.participants import clean_labels, find_column, typed_column
from graphbench_mgnn.data.relatives import number_families
from graphbench_mgnn.errors import InputError, listed


@dataclass(frozen=True)
class Scans:
    """Who each scan is of, and the column to test."""

    participants: pd.DataFrame
    tested: str
    people: Array
    family_column: str | None

    @property
    def relatives(self) -> str | None:
        """The family column, unless it is what is compared."""
        tested = find_column(self.participants, self.tested)
        return None if self.family_column == tested else self.family_column

    def describe_relatives(self) -> str:
        if self.relatives is None:
            return "No family column was used, so different people are taken to be unrelated."
        return f"People who share a value of {self.relatives} are taken to be relatives."

    def model(
        self, time: str | None, covariates: str, categorical: str, continuous: bool
    ) -> dict[str, Any]:
        """The columns to pass to `compare_edges` or `compare_surface`, indexed by subject."""
        table = self.participants
        tested = find_column(table, self.tested)
        adjusted = [find_column(table, name) for name in comma_separated(covariates)]
        timing = None if time is None else find_column(table, time)
        if timing == tested:
            raise InputError(
                f"{tested} can't be both --group and --time. For a paired test, drop --time."
            )
        codes = [find_column(table, name) for name in comma_separated(categorical)]
        if unused := [name for name in codes if name not in (tested, timing, *adjusted)]:
            raise InputError(
                f"--categorical {listed(unused)} would have no effect: it is neither the group nor "
                "a covariate. Add it to --covariates too."
            )
        if continuous and tested in codes:
            raise InputError(f"{tested} can't be both --continuous and --categorical. Drop one.")

        def column(name: str) -> pd.Series:
            values = table[name]
            # Classes are categories in the user's order already.
            if values.dtype != "category" or (continuous and name == tested):
                values = clean_labels(values) if name in codes else typed_column(table, name)
            return values.set_axis(table["subject"]).rename(name)

        columns = [column(name) for name in dict.fromkeys(adjusted)]
        return {
            "groups": column(tested),
            "time": None if timing is None else column(timing),
            "covariates": pd.concat(columns, axis=1) if columns else None,
            "continuous": continuous or None,
            "people": self.people,
            "families": number_families(table, self.people, self.relatives),
        }
