"""Labels, numbers and conditions in the participants table."""

import numpy as np
import pandas as pd
import pytest

from graphbench_mgnn import InputError
from graphbench_mgnn.datasets.load import load_cohort
from tests.cohorts import symmetric, write_cohort

MATRICES = symmetric(6)


def labels(cohort):
    return [cohort.classes[label] for label in cohort.labels]


@pytest.mark.parametrize("values", [["AA", "Aa", "aa"], ["+", "-", "+"], ["Aβ+", "Aβ-", "é"]])
def test_labels_stay_as_they_are(tmp_path, values):
    assert labels(load_cohort(write_cohort(tmp_path, MATRICES, diagnosis=values * 2))) == values * 2


def test_merged_and_missing_labels_are_noted_and_can_be_kept(tmp_path):
    write_cohort(tmp_path, MATRICES, diagnosis=["NA", "B", "B", "b", "C", "C"])
    cohort = load_cohort(tmp_path)
    assert labels(cohort) == list("BBBCC")
    assert all(words in " ".join(cohort.notes) for words in ("'NA' was taken", "b as B"))
    assert labels(load_cohort(tmp_path, classes="NA,B,b")) == ["NA", "B", "B", "b"]


def test_ages_with_units(tmp_path):
    write_cohort(tmp_path, MATRICES, age=["020Y", "018M", "31 years", "89+", "40", "7,5 y"])
    assert load_cohort(tmp_path).participants["age"].tolist() == [20, 1.5, 31, 89, 40, 7.5]


@pytest.mark.parametrize(("mark", "decimal"), [(",", "point"), (".", "comma")])
def test_thousands_need_evidence_or_the_option(tmp_path, mark, decimal):
    expected = [950, 1050, 1200, 990, 1431, 870]
    volumes = [f"{volume:,}".replace(",", mark) for volume in expected]
    assert len(load_cohort(write_cohort(tmp_path, MATRICES, icv=volumes))) == 6
    with pytest.raises(InputError, match=r"'icv'.*--decimal point or --decimal comma"):
        load_cohort(tmp_path, confounds="icv")
    cohort = load_cohort(tmp_path, confounds="icv", decimal=decimal)
    assert cohort.participants["icv"].tolist() == expected
    write_cohort(tmp_path, MATRICES, icv=volumes, age=["20.5" if mark == "," else "20,5"] * 6)
    assert load_cohort(tmp_path, confounds="icv").participants["icv"].tolist() == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"where": "qc != failed"}, "Choices: pass, fail"),
        ({"where": "qc = pass,borderlin"}, "'borderlin'"),
        ({"where": "rating != 0"}, "Choices: 1, 2"),
        ({"select": "task=a,task=b"}, "twice"),
        ({"confounds": "empty"}, "has no values"),
        ({"kind": "series"}, "is a matrix, not a time series"),
        ({"triangle": "upper"}, "Drop --triangle"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(tmp_path, options, cause):
    write_cohort(tmp_path, MATRICES, qc=["pass", "fail"] * 3, rating=[1, 2] * 3, empty=np.nan)
    with pytest.raises(InputError, match=cause):
        load_cohort(tmp_path, **options)


def test_a_harmless_option_without_effect_is_noted(tmp_path):
    notes = load_cohort(write_cohort(tmp_path, MATRICES), variable="fc", missing="unknwn").notes
    assert sum("had no effect" in note for note in notes) == 2


def test_a_condition_may_name_what_only_people_without_scans_have(tmp_path):
    write_cohort(tmp_path, MATRICES, site=list("AAABBC"))
    (tmp_path / "sub-06.csv").unlink()
    assert len(load_cohort(tmp_path, where="site != C")) == 5


def test_nothing_that_goes_into_a_report_names_anyone(tmp_path):
    secrets = [f"zq{number}x" for number in range(12)]
    table = pd.DataFrame({"participant_id": secrets, "dx": ["a", "b"] * 6})
    table.assign(surname=[f"{one}son" for one in secrets]).to_csv(tmp_path / "participants.csv")
    for secret, matrix in zip(secrets, symmetric(12), strict=True):
        np.save(tmp_path / f"{secret}_fc.npy", matrix)
    where = ["Participant ID != zq1x", "surname != zq2xson"]
    cohort = load_cohort(tmp_path, where=where, exclude="zq3x", pattern="*_fc.npy")
    assert len(cohort) == 9
    shared = str([cohort.notes, list(cohort.excluded), cohort.reading])
    assert "zq" not in shared
    assert tmp_path.name not in shared


def test_round_thousands_are_never_taken_for_ones(tmp_path):
    write_cohort(tmp_path, MATRICES, dose=["300", "1,000", "450", "2,000", "150", "600"])
    with pytest.raises(InputError, match="could mark decimals or thousands"):
        load_cohort(tmp_path, target="dose", task="regression")
    cohort = load_cohort(tmp_path, target="dose", task="regression", decimal="point")
    assert cohort.labels.tolist() == [300, 1000, 450, 2000, 150, 600]
    ids = [f"1,00{number}" for number in range(6)]
    write_cohort(tmp_path / "ids", MATRICES, "sub-100{}.csv", participant_id=ids)
    (tmp_path / "ids/sub-1006.csv").rename(tmp_path / "ids/sub-1000.csv")
    assert len(load_cohort(tmp_path / "ids")) == 6


@pytest.mark.parametrize("codes", [["0.000", "1.000"], ["1.000", "2.000"], ["0,000", "1,000"]])
def test_codes_with_three_decimals_are_those_codes(tmp_path, codes):
    sites = [number + codes[0][1:] for number in "111122"]
    write_cohort(tmp_path, MATRICES, diagnosis=codes * 3, site=sites)
    cohort = load_cohort(tmp_path, where="site = 1")
    assert (cohort.classes, len(cohort)) == ([code[0] for code in codes], 4)


def test_confounds_are_found_under_headings_with_units(tmp_path):
    columns = {"Mean FD (mm)": np.arange(6) / 8, "Sex [1=M]": [1, 2] * 3, "Age (y)": range(6)}
    cohort = load_cohort(write_cohort(tmp_path, MATRICES, **columns))
    assert cohort.confounds == ["age", "sex", "motion"]
    assert load_cohort(tmp_path, target="Sex [1=M]").confounds == ["age", "motion"]


def test_lists_may_come_from_numpy_or_pandas(tmp_path):
    write_cohort(tmp_path, MATRICES)
    for exclude in (np.array([1, 2]), pd.Series(["sub-01", "sub-02"]), {1, 2}):
        np.testing.assert_array_equal(load_cohort(tmp_path, exclude=exclude).matrices, MATRICES[2:])


def test_a_matrix_that_rounding_left_asymmetric_is_not_correlated_again(tmp_path):
    write_cohort(tmp_path, MATRICES + np.triu(np.full((8, 8), 1e-6), 1))
    with pytest.raises(InputError, match="is a matrix, not a time series"):
        load_cohort(tmp_path, kind="series")
