"""Who is compared with whom: the linear model's regressors, checked before any test."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, listed, option
from graphbench_mgnn.groupstats import coding, pairing
from graphbench_mgnn.groupstats.bases import basis_beyond, centred_basis, check_overlap
from graphbench_mgnn.groupstats.contrast import Contrast, contrast_of
from graphbench_mgnn.groupstats.families import Families
from graphbench_mgnn.groupstats.repeats import Repeats
from graphbench_mgnn.groupstats.scans import Sample, complete_sample
from graphbench_mgnn.groupstats.spread import Spreads, measure_spreads
from graphbench_mgnn.groupstats.within import WithinModel, interaction_model, paired_model

SPREAD_NOTES = {
    False: "Each subject's map was divided by its own spread, so groups may differ in spread.",
    True: "The groups are assumed to have the same spread.",
}


@dataclass(frozen=True)
class Design:
    """The scans to use, and orthonormal regressors with a row for each of them."""

    scans: int  # how many were given
    rows: Array
    contrast: Contrast
    values: Array  # the tested variable
    levels: tuple[str, ...]  # empty for a continuous variable
    regressors: Array  # the variable, or an indicator of each level but the first
    covariates: Array  # the intercept first, or within people one for each
    nuisance: Array  # the covariates, or with relatives their part that the test uses
    interest: Array  # what the nuisance leaves of the regressors
    families: Families | None  # None if nobody in use is related
    equal_spread: bool
    spreads: Spreads  # all alike, until `with_spreads` has seen the maps
    notes: tuple[str, ...]
    repeats: Repeats | None = None  # for a test within people
    unpaired: tuple[int, ...] = ()  # the scans that such a test can't use, for lack of a second

    @property
    def independent_values(self) -> int:
        return len(self.rows) if self.families is None else int(self.families.dimensions.sum())

    @property
    def error_df(self) -> int:
        return int(self.independent_values - self.nuisance.shape[1] - self.interest.shape[1])

    def with_spreads(self, maps: Array) -> "Design":
        """The design for testing these (subjects, places) maps, or anything linear in them."""
        spreads = measure_spreads(maps, self.covariates, self.families, self.equal_spread)
        if self.families is None:
            return replace(self, spreads=spreads)
        # Generalized least squares: the regressors are weighed as a family of that size is.
        tested, nuisance = (
            self.families.divide(basis, *spreads.expected)
            for basis in (self.interest, self.nuisance)
        )
        nuisance = np.linalg.qr(nuisance).Q
        interest = basis_beyond(nuisance, tested, tested)
        return replace(self, spreads=spreads, nuisance=nuisance, interest=interest)

    def residuals(self, values: Array) -> Array:
        """What the covariates leave of (subjects, ...) values."""
        return np.asarray(values - self.covariates @ (self.covariates.T @ values))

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
    families: Any = None,
    equal_spread: bool = False,
    *,
    time: Any = None,
    paired: bool | None = None,
    without: Array | None = None,
) -> Design:
    """Check and code the model that `compare_edges` describes. `without` lists scans to omit."""
    sample = complete_sample(groups, covariates, time, people, families, drop_incomplete)
    if without is not None:
        sample = sample.keep(~np.isin(sample.rows, without))
    continuous = coding.is_continuous(sample.variable, continuous)
    if sample.time is not None:
        if paired is not None:
            raise InputError("paired would have no effect: time= always tests people's changes.")
        model = interaction_model(sample, sample.time, continuous, equal_spread)
        return _within_people(model, len(groups))
    if paired or (paired is None and pairing.changes_within_people(sample, continuous)):
        changing = pairing.changing_people(sample.variable, sample.people)
        if not changing.any() or pairing.links_all_levels(sample, continuous):
            return _within_people(paired_model(sample, continuous, equal_spread), len(groups))
        sample = sample.first_scans(sample.variable)  # which then count as relatives
    else:
        sample = sample.first_scans().noting(*_describe_unused_changes(sample))
    return _between_people(sample, continuous, equal_spread, len(groups))


def _within_people(model: WithinModel, scans: int) -> Design:
    sample = model.sample
    members = sample.people[:, None] == np.arange(sample.people.max() + 1)
    nuisance = np.hstack([members / np.sqrt(members.sum(0)), model.repeats.nuisance])
    return Design(
        scans=scans,
        rows=sample.rows,
        contrast=model.contrast,
        values=sample.variable.to_numpy(),
        levels=model.levels,
        regressors=model.regressors,
        covariates=nuisance,
        nuisance=nuisance,
        interest=model.interest,
        families=None,
        equal_spread=True,  # no map is scaled: the shuffles allow for unequal spreads
        spreads=Spreads(nuisance, np.ones((len(nuisance), 1))),
        notes=sample.notes,
        repeats=model.repeats,
        unpaired=tuple(model.unpaired.tolist()),
    )


def _between_people(sample: Sample, continuous: bool, equal_spread: bool, scans: int) -> Design:
    name, count, notes = sample.name, len(sample.rows), list(sample.notes)
    levels, regressors = coding.code_variable(sample.variable, name, continuous)
    if levels:
        notes.insert(0, f"Compared by {name}: {coding.describe_levels(levels, regressors)}.")
    else:
        notes.insert(0, f"{name} is taken as a continuous variable, in {count} subjects.")
    coded = {str(key): coding.code_covariate(values) for key, values in sample.covariates.items()}
    adjusted = centred_basis(np.hstack([np.empty((count, 0)), *coded.values()]))
    if count - adjusted.shape[1] - regressors.shape[1] < 3:
        widths = listed(f"{column}: {block.shape[1]}" for column, block in coded.items())
        raise InputError(
            f"{count} subjects are too few for this model (regressors per covariate: "
            f"{widths or 'none'}). Use fewer covariates, and check that numbers are not text."
        )
    tested = centred_basis(regressors)
    nuisance = adjusted = np.column_stack([np.full(count, count**-0.5), adjusted])
    related, units = None, sample.families
    if units.max() + 1 < count:
        related = Families.of(units, regressors)
        tested, nuisance = (_tested_basis(basis, related) for basis in (tested, adjusted))
        _require_families(related, tested.shape[1] + nuisance.shape[1])
        only_people = sample.people.max() == units.max()
        notes.append(_describe_families(related, "people" if only_people else "families"))
    notes += coding.describe_covariates(sample.covariates)
    notes += [*check_overlap(tested, nuisance, coded, name), SPREAD_NOTES[bool(equal_spread)]]
    return Design(
        scans=scans,
        rows=sample.rows,
        contrast=contrast_of(name, levels),
        values=sample.variable.to_numpy(),
        levels=levels,
        regressors=regressors,
        covariates=adjusted,
        nuisance=nuisance,
        interest=basis_beyond(nuisance, tested, regressors),
        families=related,
        equal_spread=equal_spread,
        spreads=Spreads(adjusted, np.ones((count, 1)), related),
        notes=tuple(notes),
    )


def _describe_unused_changes(sample: Sample) -> list[str]:
    if changing := pairing.changing_people(sample.variable, sample.people).sum():
        return [
            f"{sample.name} was compared between people, though it changes within {changing} of "
            f"them. {option('paired', True)} tests those changes instead."
        ]
    if (np.bincount(sample.people) > 1).sum() > len(set(sample.people)) / 2:
        return [f"To compare people's changes, name the sessions with {option('time')}."]
    return []


def _tested_basis(basis: Array, families: Families) -> Array:
    directions, sizes, _ = np.linalg.svd(families.tested_part(basis), full_matrices=False)
    return np.asarray(directions[:, sizes > 1e-7])


def _require_families(families: Families, regressors: int) -> None:
    if families.dimensions.sum() - regressors < 2:
        raise InputError(
            f"{len(families.sizes)} families are too few for this model. Use fewer covariates, "
            "or check that only relatives share a family."
        )


def _describe_families(families: Families, units: str) -> str:
    several = families.sizes[families.sizes > 1]
    how = [f"whole {units}"] * families.between + ["scans within each"] * families.within
    return (
        f"{units.capitalize()} were kept together: {several.sum():,} scans come from "
        f"{len(several):,} {units} with more than one. The test compares {' and '.join(how)}."
    )
