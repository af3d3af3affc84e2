import numpy as np
import pandas as pd
import pytest

from graphbench_mgnn.errors import InputError
from graphbench_mgnn.groupstats.design import make_design

GROUPS = np.array(["AD", "CN"] * 10)
AGES = np.linspace(60, 80, 20)


def test_missing_covariates_are_named_or_left_out():
    table = pd.DataFrame({"age": AGES}, index=[f"s{n}" for n in range(20)])
    table.loc[["s3", "s8"], "age"] = np.nan
    with pytest.raises(InputError, match=r"age is missing for s3, s8.*drop_incomplete=True"):
        make_design(GROUPS, table)
    design = make_design(GROUPS, table, drop_incomplete=True)
    assert set(range(20)) - set(design.rows) == {3, 8}


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        ({"age": AGES, "drug": GROUPS == "AD"}, "covariate drug is group in disguise"),
        ({"site": np.arange(20) % 4}, "covariate site is group in disguise"),
        ({"SITE_ID": np.arange(20) % 4}, "covariate SITE_ID is group in disguise"),
        (pd.DataFrame(np.eye(20, 2), columns=["a", "a"]), "its own name"),
        ({"a": AGES, "b": AGES + (GROUPS == "AD")}, "set a, b is group in disguise"),
        ({"name": list("abcdefghijklmnopqrst")}, "too few.*name: 19"),
        ({"age": AGES[:5]}, "20 group labels but 5 rows"),
    ],
)
def test_impossible_covariates_are_refused(covariates, message):
    with pytest.raises(InputError, match=message):
        make_design(GROUPS, covariates)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (["a"] * 9, "holds only a"),
        ([*GROUPS, "MCI"], "only one subject: MCI"),
        ([[1, 2]], "per scan"),
    ],
)
def test_impossible_groups_are_refused(groups, message):
    with pytest.raises(InputError, match=message):
        make_design(groups)


def test_only_the_first_scan_of_a_person_is_used():
    design = make_design(np.tile(GROUPS, 3), people=np.tile(np.arange(20), 3))
    assert design.rows.tolist() == list(range(20))
    assert "Left out 40 repeated scans" in design.notes[1]


def test_few_numbers_are_groups_and_many_are_continuous_unless_told():
    assert make_design(np.arange(20.0) % 3).levels == ("0", "1", "2")
    assert make_design(np.arange(20) % 3, continuous=True).levels == ()
    assert make_design(AGES).levels == ()
    assert len(make_design(np.arange(20) % 7, continuous=False).levels) == 7


def test_constant_and_repeated_covariates_cost_no_degrees_of_freedom():
    covariates = np.column_stack([AGES, 12e6 * AGES, np.ones(20)])
    assert make_design(GROUPS, covariates).error_df == 17
