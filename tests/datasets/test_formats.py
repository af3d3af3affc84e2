"""One made-up cohort, saved in every supported way, loads to the same arrays."""

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from graphbench_mgnn import InputError, load_dataset
from tests.cohorts import write_cohort, write_csv

SERIES = np.random.default_rng(0).normal(size=(6, 30, 8))
MATRICES = np.array([np.corrcoef(series.T) for series in SERIES])
EXPECTED = MATRICES * (1 - np.eye(8))
NAMES = [f"Région {letter}" for letter in "ABCDEFGH"]


def named(matrix):
    return pd.DataFrame(matrix, pd.Index(NAMES, name="Node"), NAMES)


def matlab_73(path, array):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["data"], file["tr"] = array.T, [[2.0]]


def edge_list(ends, header):
    def write(path, matrix):
        rows, columns = np.triu_indices(8, 1)
        table = {"source": ends[rows], "target": ends[columns], "weight": matrix[rows, columns]}
        pd.DataFrame(table).to_csv(path, index=False, header=header)

    return write


ANY_ARRAY = {
    "sub-{:02}.csv": write_csv,
    "{}.1D": lambda path, array: np.savetxt(path, array, header="made up"),
    "{:03}/data.TSV": lambda path, array: np.savetxt(path, array, delimiter="\t"),
    "s{}.npy": np.save,
    "sub-{}.npz": lambda path, array: np.savez(path, data=array, tr=2),
    "sub-{}.mat": lambda path, array: savemat(path, {"data": array, "tr": 2}),
    "sub-{}_v73.mat": matlab_73,
    "pandas_{}.csv": lambda path, array: pd.DataFrame(array).to_csv(path),
    "de_{}.csv": lambda path, array: pd.DataFrame(array).to_csv(
        path, sep=";", decimal=",", encoding="utf-16", header=False, index=False
    ),
}
MATRIX_ONLY = {
    "named_{}.csv": lambda path, matrix: named(matrix).to_csv(path, encoding="cp1252", quoting=1),
    "nilearn_{}.npy": lambda path, matrix: np.save(path, matrix[None]),
    "upper_{}.csv": lambda path, matrix: write_csv(path, np.triu(matrix)),
    "sparse_{}.npz": lambda path, matrix: sparse.save_npz(path, sparse.csr_array(matrix)),
    "from0_{}.csv": edge_list(np.arange(8), False),
    "from1_{}.csv": edge_list(np.arange(1, 9), True),
    "by_name_{}.csv": edge_list(np.array(NAMES), True),
}


def assert_same(folder, **options):
    dataset = load_dataset(folder, target="diagnosis", **options)
    np.testing.assert_allclose(dataset.matrices, EXPECTED, atol=1e-6)
    assert [dataset.classes[label] for label in dataset.labels] == ["CN", "AD"] * 3
    return dataset


@pytest.mark.parametrize("name", [*ANY_ARRAY, *MATRIX_ONLY])
def test_matrices(tmp_path, name):
    assert_same(write_cohort(tmp_path, MATRICES, name, (ANY_ARRAY | MATRIX_ONLY)[name]))


@pytest.mark.parametrize("name", ANY_ARRAY)
def test_series(tmp_path, name):
    assert_same(write_cohort(tmp_path, SERIES, name, ANY_ARRAY[name]))


@pytest.mark.parametrize("stack", [MATRICES, SERIES, np.moveaxis(MATRICES, 0, -1)])
@pytest.mark.parametrize("name", ["s{}.npy", "sub-{}.mat", "sub-{}_v73.mat"])
def test_one_stacked_array(tmp_path, name, stack):
    write_cohort(tmp_path, MATRICES, write=lambda path, matrix: None)
    ANY_ARRAY[name](tmp_path / f"all_116{name[-4:]}", stack)
    assert_same(tmp_path)


def test_xcp_d(tmp_path):
    def write(folder, matrix):
        number = int(folder.parent.name[4:])
        folder.mkdir()
        # The first person has one run. The others have two, and a file that combines them.
        runs = (
            {"run-1_": matrix}
            if number == 1
            else {"run-1_": -matrix, "run-2_": 0 * matrix, "": matrix}
        )
        for run, values in runs.items():
            stem = f"{folder}/{folder.parent.name}_task-rest_{run}space-MNI"
            for atlas, shown in {"4S156": values, "Gordon": values / 2}.items():
                named(shown).to_csv(
                    f"{stem}_seg-{atlas}_stat-pearsoncorrelation_relmat.tsv", sep="\t"
                )
                pd.DataFrame(SERIES[0], columns=NAMES).to_csv(
                    f"{stem}_seg-{atlas}_stat-mean_timeseries.tsv", sep="\t", index=False
                )
            pd.DataFrame(SERIES[1]).to_csv(f"{stem}_motion.tsv", sep="\t", index=False)
            if run:
                quality = pd.DataFrame({"sub": [number], "mean_fd": [number * int(run[4]) / 10]})
                quality.to_csv(f"{stem}_desc-linc_qc.tsv", sep="\t", index=False)

    write_cohort(tmp_path, MATRICES, "sub-{:02}/func", write)
    with pytest.raises(InputError, match=r"4S156, Gordon\. Pick one, as in --select atlas="):
        load_dataset(tmp_path)
    dataset = assert_same(tmp_path, select="atlas=4S156")
    assert dataset.regions["name"].tolist() == NAMES
    np.testing.assert_allclose(dataset.participants["motion"], [0.1, 0.3, 0.45, 0.6, 0.75, 0.9])
    assert len(load_dataset(tmp_path, select={"atlas": "4S156"}, where="mean_fd < 0.5")) == 3


def test_qsirecon(tmp_path):
    def write(path, matrix):
        arrays = {"atlas_aal_radius2_count_connectivity": matrix, "atlas_aal_region_labels": NAMES}
        savemat(path, arrays | {"atlas_aal_radius2_meanlength_connectivity": 1 - matrix})
        np.savetxt(path.with_name(f"{path.parts[-3]}_response.txt"), SERIES[0])
        path.with_name(f"{path.parts[-3]}_bundlestats.csv").write_text("bundle,n\nAF,3\n")

    write_cohort(tmp_path, MATRICES, "sub-{0}/dwi/sub-{0}_connectivity.mat", write)
    with pytest.raises(InputError, match=r"--variable: .*radius2_count.*meanlength"):
        load_dataset(tmp_path)
    assert assert_same(tmp_path, variable="*_count_*").regions["name"].tolist() == NAMES


def test_mrtrix_with_unassigned_streamlines(tmp_path):
    def write(path, matrix):
        padded = np.triu(np.pad(matrix, (1, 0), constant_values=9))
        np.savetxt(path, padded, delimiter=",", header="command_history: tck2connectome a, b")
        np.savetxt(path.with_name("assignments.txt"), np.ones((20, 2)), "%d")
        np.savetxt(path.with_name("diff2struct.txt"), np.eye(4))

    assert_same(write_cohort(tmp_path, MATRICES, "sub-{}/connectome.csv", write), regions="2-9")


def test_probtrackx(tmp_path):
    def write(path, matrix):
        np.savetxt(path, matrix + 3 + np.tri(8, k=-1) - np.tri(8, k=-1).T - 4 * np.eye(8))
        path.with_name("waytotal").write_text("5\n6\n")
        path.with_name("seeds.txt").write_text("a.nii.gz\nb.nii.gz\n")

    dataset = load_dataset(write_cohort(tmp_path, MATRICES, "{}/track/fdt_network_matrix", write))
    np.testing.assert_allclose(dataset.matrices, EXPECTED + 3 - 3 * np.eye(8), atol=1e-6)
    assert any("asymmetric" in note for note in dataset.notes)


def test_named_regions_in_another_order_are_aligned(tmp_path):
    write_cohort(tmp_path, MATRICES, write=lambda path, matrix: named(matrix).to_csv(path))
    named(MATRICES[0]).iloc[::-1, ::-1].to_csv(tmp_path / "sub-01.csv")
    assert "Regions in 1 files were reordered by name." in assert_same(tmp_path).notes
    (tmp_path / "regions.tsv").write_text(
        "name\tx\ty\tz\nRégion C\t1\t2\t3\nrégion a\t4\t5\t6\n", "utf-8"
    )
    np.testing.assert_allclose(
        load_dataset(tmp_path).matrices[:, 0, 1], EXPECTED[:, 2, 0], atol=1e-6
    )


def test_regions_by_time_is_noticed(tmp_path):
    smooth = np.random.default_rng(1).normal(size=(6, 60, 8)).cumsum(axis=1)
    write_cohort(tmp_path, smooth.transpose(0, 2, 1))
    with pytest.raises(InputError, match="--kind regions-by-time"):
        load_dataset(tmp_path)
    dataset = load_dataset(tmp_path, kind="regions-by-time", fisher_z=True)
    expected = np.arctanh(np.corrcoef(smooth[0].T)[0, 1])
    assert dataset.matrices[0, 0, 1] == pytest.approx(expected, abs=1e-5)
