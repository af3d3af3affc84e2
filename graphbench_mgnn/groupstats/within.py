"""Models of change within people: a paired test, and the interaction of group and time.

Both are least squares with an intercept for each person. With two scans each, they are the paired
t-test and the two-sample t-test of the changes.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, listed
from graphbench_mgnn.groupstats import pairing
from graphbench_mgnn.groupstats.bases import basis_beyond, centred_basis, check_overlap
from graphbench_mgnn.groupstats.coding import (
    code_covariate,
    code_variable,
    describe_covariates,
    describe_levels,
)
from graphbench_mgnn.groupstats.contrast import Contrast, contrast_of, interaction_of
from graphbench_mgnn.groupstats.repeats import Repeats, interaction_columns
from graphbench_mgnn.groupstats.scans import Sample


@dataclass(frozen=True)
class WithinModel:
    """Arrays have a row for each scan of the sample, and are centred in each person."""

    sample: Sample
    levels: tuple[str, ...]
    contrast: Contrast
    regressors: Array
    interest: Array  # orthonormal, and beyond `repeats.nuisance`
    repeats: Repeats
    unpaired: Array  # the positions of the scans of those who have no second


def paired_model(sample: Sample, continuous: bool, equal_spread: bool) -> WithinModel:
    """Model how each person's scans change with the variable."""
    once = sample.first_scans(sample.variable)
    sample = pairing.repeated_people(once, once.variable)
    name, people = sample.name, sample.people
    levels, coded = code_variable(pairing.in_time_order(sample.variable), name, continuous)
    sample = pairing.with_first_ages(sample, coded)
    regressors = pairing.deviations(coded, people)
    changing, constant = _covariates(sample)
    nuisance = _joint_basis(changing, len(people))
    interest, overlap = _interest(regressors, nuisance, changing, sample)
    repeats = Repeats(people, sample.families, nuisance, equal_spread)
    values = describe_levels(levels, coded) if levels else "a continuous variable"
    notes = [
        f"A paired test of {name}, within {people.max() + 1} people: {values}.",
        *sample.notes,
        *describe_covariates(sample.covariates[list(changing)]),
        *[f"Pairing removes what is constant in a person: {listed(constant)}."] * bool(constant),
        *overlap,
    ]
    contrast, unpaired = contrast_of(name, levels, True), np.setdiff1d(once.rows, sample.rows)
    sample = replace(sample, notes=tuple(notes))
    return WithinModel(sample, levels, contrast, regressors, interest, repeats, unpaired)


def interaction_model(
    sample: Sample, time: pd.Series, continuous: bool, equal_spread: bool
) -> WithinModel:
    """Model how the change over time differs between groups, or with a continuous trait."""
    once = sample.first_scans(time)
    sample = pairing.repeated_people(once, pd.Series(once.time))
    time, people = pairing.in_time_order(pd.Series(sample.time)), sample.people
    trend = pd.api.types.is_numeric_dtype(time) and time.nunique() > 2
    occasions, coded_time = code_variable(time, str(time.name), trend)
    sample = pairing.with_first_ages(sample, coded_time)
    first = np.unique(people, return_index=True)[1]
    _require_one_group_each(sample, str(time.name))
    if sample.variable.nunique() < min(2, once.variable.nunique()):
        raise InputError(
            f"In {sample.name}, only {sample.variable.iloc[0]} has people with repeated scans, "
            f"so no changes can be compared. For that group's own change, test {time.name} itself."
        )
    levels, groups = code_variable(sample.variable.iloc[first], sample.name, continuous)

    steps = pairing.deviations(coded_time, people)
    changing, constant = _covariates(sample)
    # What a person keeps, such as their sex, can only bear on how much they change.
    adjusted = changing | {
        name: interaction_columns(block, steps) for name, block in constant.items()
    }
    nuisance = _joint_basis(adjusted | {"": steps}, len(people))
    regressors = interaction_columns(groups[people], steps)
    _require_every_time(regressors, steps, sample.name, str(time.name))
    beyond_time = centred_basis(steps)
    interest, overlap = _interest(
        _without(beyond_time, regressors),
        nuisance,
        {name: _without(beyond_time, block) for name, block in adjusted.items()},
        sample,
    )
    traits = _joint_basis({name: block[first] for name, block in constant.items()}, len(first))
    traded = _without(traits, groups - groups.mean(0))[people]
    repeats = Repeats(people, sample.families, nuisance, equal_spread, traded, steps)
    notes = [
        f"Tested whether the change over {time.name} differs by {sample.name}, in {len(first)} "
        f"people: {describe_levels(levels, groups) if levels else 'a continuous variable'}.",
        f"Scans by {time.name}: {describe_levels(occasions, coded_time)}."
        if occasions
        else f"The change is a straight line in {time.name}, through {len(people)} scans.",
        *sample.notes,
        *describe_covariates(sample.covariates),
        *overlap,
    ]
    change = contrast_of(str(time.name), occasions, True)
    contrast = interaction_of(contrast_of(sample.name, levels), change)
    unpaired, sample = np.setdiff1d(once.rows, sample.rows), replace(sample, notes=tuple(notes))
    return WithinModel(sample, levels, contrast, regressors, interest, repeats, unpaired)


def _covariates(sample: Sample) -> tuple[dict[str, Array], dict[str, Array]]:
    """Those that change within people, as deviations from each one's mean, and the others."""
    changing, constant = {}, {}
    for name, column in sample.covariates.items():
        coded = code_covariate(column)
        if (own := pairing.deviations(coded, sample.people)).any():
            changing[str(name)] = own
        else:
            constant[str(name)] = coded - coded.mean(0)
    return changing, constant


def _joint_basis(blocks: dict[str, Array], rows: int) -> Array:
    return centred_basis(np.hstack([np.empty((rows, 0)), *blocks.values()]))


def _without(basis: Array, columns: Array) -> Array:
    return np.asarray(columns - basis @ (basis.T @ columns))


def _interest(
    regressors: Array, nuisance: Array, covariates: dict[str, Array], sample: Sample
) -> tuple[Array, list[str]]:
    people = sample.people.max() + 1
    if len(regressors) - people - nuisance.shape[1] - regressors.shape[1] < 2:
        raise InputError(
            f"{people} people with repeated scans are too few for this model. Use fewer "
            "covariates, and check that numbers are not text."
        )
    tested = centred_basis(regressors)
    notes = check_overlap(tested, nuisance, covariates, sample.name)
    return basis_beyond(nuisance, tested, regressors), notes


def _require_one_group_each(sample: Sample, time: str) -> None:
    changing = pairing.changing_people(sample.variable, sample.people)
    if changing.any():
        who = sample.variable.index[changing[sample.people]].unique()
        raise InputError(
            f"To compare changes over {time}, each person needs one {sample.name}, but it differs "
            f"between the scans of {listed(who)}. Correct it, or use a column with its value at "
            "the first scan."
        )


def _require_every_time(regressors: Array, steps: Array, group: str, time: str) -> None:
    model = np.hstack([steps, regressors])
    if centred_basis(model).shape[1] < model.shape[1]:
        raise InputError(
            f"Some {group} has nobody at some {time}, so their changes can't be compared. Keep "
            f"the values of {time} that all groups have."
        )
