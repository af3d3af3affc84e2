import numpy as np
import pandas as pd
import pytest
from torch_geometric.loader import DataLoader
from torch_geometric.utils import to_dense_adj

from graphbench_mgnn import GraphDataset, InputError
from graphbench_mgnn.data.regions import atlas
from tests.cohorts import cohort, symmetric


def test_a_data_loader_gives_back_the_matrices_and_labels():
    dataset = cohort()[5:15]
    batch = next(iter(DataLoader(dataset, batch_size=10)))
    adjacency = to_dense_adj(batch.edge_index, batch.batch, batch.edge_attr[:, 0])
    np.testing.assert_array_equal(adjacency, cohort().matrices[5:15])
    assert batch.y.tolist() == cohort().labels[5:15].tolist()


def test_identical_scans_and_shared_ids_are_one_person():
    matrices = symmetric(5)
    matrices[3] = matrices[1]
    table = pd.DataFrame({"Subject ID": ["sub-01", "1", "2", "3", "4"]})
    dataset = GraphDataset.from_matrices(matrices, [0, 0, 1, 1, 0], table)
    assert dataset.people.tolist() == [0, 0, 1, 0, 2]


@pytest.mark.parametrize(
    ("matrices", "labels", "cause"),
    [
        (np.ones((4, 3, 2)), [0, 1, 0, 1], "square"),
        (symmetric(4), [0, 1, 0], "4 graphs, 3 labels"),
        (symmetric(4), [0, 1, None, 1], "missing"),
        (symmetric(8), range(20, 28), "could be classes or amounts"),
    ],
)
def test_bad_arrays_name_the_cause(matrices, labels, cause):
    with pytest.raises(InputError, match=cause):
        GraphDataset.from_matrices(matrices, labels)


def test_region_numbers_agree_with_the_mgnn_paper():
    aal = {6: "Frontal_Sup_Orb_R", 9: "Frontal_Mid_Orb_L", 24: "Frontal_Sup_Medial_R"}
    aal |= {31: "Cingulum_Ant_L", 70: "Paracentral_Lobule_R", 107: "Cerebelum_10_L"}
    destrieux = {2: "lG_and_S_occipital_inf", 74: "lS_temporal_transverse", 115: "rLat_Fis-post"}
    destrieux |= {37: "lG_temporal_inf", 106: "rG_subcallosal", 144: "rS_suborbital"}
    for name, expected in {"aal116": aal, "destrieux148": destrieux}.items():
        assert {number: atlas(name)["name"][number - 1] for number in expected} == expected


@pytest.mark.parametrize(
    ("name", "file", "millimetres"), [("aal116", "aal116", 4), ("destrieux148", "destrieux", 11)]
)
def test_centres_lie_near_an_independent_table(real_data, name, file, millimetres):
    reference = pd.read_csv(real_data / "atlases" / f"{file}.csv")
    offsets = atlas(name)[["x", "y", "z"]].to_numpy() - reference.filter(like="mni").to_numpy()
    assert np.linalg.norm(offsets, axis=1).max() < millimetres


def test_regions_and_confounds_may_be_given_plainly_but_must_fit():
    matrices, names = symmetric(4), [*"abcdefgh"]
    table = {"id": ["OAS1_MR_d0129", "OAS1_MR_d0757", "OAS2", "OAS3"], "iq": [90, 95, 100, 99]}
    dataset = GraphDataset.from_matrices(matrices, [0, 1] * 2, table, "iq", regions=names)
    assert (dataset.regions["name"].tolist(), dataset.confounds) == (names, ["iq"])
    assert dataset.people.tolist() == [0, 0, 1, 2]
    with pytest.raises(InputError, match="9 entries"):
        GraphDataset.from_matrices(matrices, [0, 1] * 2, regions=["background", *names])
    with pytest.raises(InputError, match="1 labels are missing"):
        GraphDataset.from_matrices(matrices, [0.5, 1.5, -999.0, 2.5])


def test_new_series_bring_their_own_amplitudes():
    series = np.random.default_rng(0).normal(size=(42, 30, 12))
    louder = series * np.arange(1, 13)
    logarithms = np.log(louder.std(axis=1))
    found = cohort().with_series(series).with_series(louder).extras["amplitudes"]
    expected = logarithms - np.median(logarithms, axis=1, keepdims=True)
    np.testing.assert_allclose(found, expected, atol=1e-5)
