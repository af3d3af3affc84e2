import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphbench_mgnn import InputError
from graphbench_mgnn.io.ids import id_key, match_files

NAMES = [
    "sub-{:03}.csv",
    "{}.txt",
    "sub-{0}/ses-1/sub-{0}_ses-1_run-2_atlas-100_relmat.tsv",
    "{:04}/connectome_84.csv",
    "schaefer_100_subject{}.npy",
    "site2/sfnwmrda{:07}_session_1_rest_1_aal_TCs.1D",
]


@given(
    listed=st.sets(st.integers(1, 120), min_size=4, max_size=15),
    strangers=st.sets(st.integers(121, 1200), max_size=3),
    name=st.sampled_from(NAMES),
    spelling=st.sampled_from(["{}", "sub-{:03}", "{:05}", "{}.0", "SUB_{}"]),
)
def test_each_file_finds_its_own_subject_and_no_other(listed, strangers, name, spelling):
    # 1, 2, 84 and 100 also occur in the names as sessions, runs, sites and atlases.
    ids = [spelling.format(number) for number in listed | {1, 2, 84, 100}]
    matched = match_files([name.format(number) for number in listed | strangers], ids)
    assert matched == {name.format(number): str(number) for number in listed}


def test_an_id_never_matches_part_of_another():
    files = ["sub-10.csv", "sub-1a.csv", "ASD82B_m.txt", "ASD82_m.txt"]
    assert match_files(files, ["sub-1", "ASD82"]) == {"ASD82_m.txt": id_key("ASD82")}


def test_an_id_matches_after_bids_has_dropped_its_separators():
    matched = match_files(["sub-NDARINV1A3X_ses-1.csv", "sub-11.csv"], ["NDAR_INV1A3X", "1_1"])
    assert matched == {"sub-NDARINV1A3X_ses-1.csv": id_key("NDAR_INV1A3X")}


def test_a_name_with_two_ids_is_refused():
    with pytest.raises(InputError, match="could belong to subjects 1, 2"):
        match_files(["1_2.csv"], [1, 2])
