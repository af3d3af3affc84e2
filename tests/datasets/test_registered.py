import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind
from torch_geometric.loader import DataLoader

from graphbench_mgnn import InputError, evaluate, load_dataset

SERIES = np.random.default_rng(0).normal(size=(5, 20, 116))


def counts(dataset):
    return dict(zip(dataset.classes, np.bincount(dataset.labels).tolist(), strict=True))


def athena(folder):
    scans = [("0010001", 1), ("0010001", 2), ("0010002", 1), ("1000003", 1), ("1000004", 1)]
    for (subject, run), series in zip(scans, SERIES, strict=True):
        (folder / "NYU" / subject).mkdir(parents=True, exist_ok=True)
        for prefix, values in {"sfnwmrda": series, "snwmrda": series**2}.items():
            table = pd.DataFrame(values).add_prefix("Mean_")
            table.insert(0, "Sub-brick", [f"{t}[?]" for t in range(20)])
            table.insert(0, "File", "scan.nii.gz")
            name = f"{prefix}{subject}_session_1_rest_{run}_aal_TCs.1D"
            table.to_csv(folder / "NYU" / subject / name, sep="\t", index=False)
    rows = "10001,5,1,9,0\n10002,5,0,8,pending\n1000003,5,1,-999,2\n1000004,5,1,7,1\n"
    (folder / "NYU/NYU_phenotypic.csv").write_text("ScanDir ID,Site,Gender,Age,DX\n" + rows)


@pytest.mark.parametrize("packed", [False, True])
def test_adhd200_as_downloaded(tmp_path, packed):
    root = tmp_path / "adhd200"
    athena(root)
    if packed:
        with tarfile.open(root / "ADHD200_AAL_TCs_filtfix.tar.gz", "w:gz") as archive:
            archive.add(root / "NYU", "NYU")
            archive.addfile(tarfile.TarInfo("NYU/0010002/sfnwmrda0010002*rest*_aal_TCs.1D"))
        shutil.rmtree(root / "NYU")
    (root / "allSubs_testSet_phenotypic_dx.csv").write_text(
        "ID,DX,Site,Age,Gender\n10002,3,5,8,0\n"
    )
    dataset = load_dataset("adhd200", tmp_path)
    assert [dataset.classes[label] for label in dataset.labels] == ["TDC", "ADHD-I", "ADHD-C"]
    expected = (np.corrcoef(SERIES[0].T) + np.corrcoef(SERIES[1].T)) / 2 - np.eye(116)
    np.testing.assert_allclose(dataset.matrices[0], expected, atol=1e-6)
    assert dataset.participants["sex"].tolist() == ["male", "female", "male"]
    assert counts(load_dataset("adhd200", tmp_path, "binary")) == {"TDC": 1, "ADHD": 2}


@pytest.mark.parametrize("column", ["QC_Rest_1", "QC_S1_Rest_1", "QC_Athena"])
def test_adhd200s_quality_filter_has_one_name(tmp_path, column):
    athena(tmp_path / "adhd200")
    (tmp_path / "adhd200/WashU_phenotypic.csv").write_text(
        f"ScanDirID,Site,Gender,DX,{column}\n10001,5,1,0,1\n1000004,5,1,1,0\n"
    )
    kept = load_dataset("adhd200", tmp_path, where="QC_Rest_1 = 1").participants["subject"]
    assert kept.tolist() == ["0010001"]


def test_abide_copied_in_after_a_failed_download_is_used(tmp_path, monkeypatch):
    def fetch(data_dir, **options):
        table = "SUB_ID,DX_GROUP,SEX\n50001,1,1\n50002,2,2\n"
        (data_dir / "ABIDE_pcp").mkdir()
        (data_dir / "ABIDE_pcp/Phenotypic_V1_0b_preprocessed1.csv").write_text(table)
        np.savetxt(data_dir / "ABIDE_pcp/A_0050001_rois_aal.1D", SERIES[1])
        raise ConnectionError

    monkeypatch.setattr("nilearn.datasets.fetch_abide_pcp", fetch)
    with pytest.raises(InputError, match="download failed"):
        load_dataset("abide", tmp_path)
    for number in (1, 2):
        np.savetxt(tmp_path / f"abide/A_005000{number}_rois_aal.1D", SERIES[number])
    assert counts(load_dataset("abide", tmp_path)) == {"autism": 1, "control": 1}


def test_an_interrupted_abide_download_continues(tmp_path, monkeypatch):
    calls = []

    def fetch(data_dir, **options):
        calls.append(options)
        scans = data_dir / "ABIDE_pcp/dparsf/filt_global"
        scans.mkdir(parents=True, exist_ok=True)
        table = "subject,SUB_ID,SITE_ID,DX_GROUP,SEX\n9,50001,A,1,1\n8,50002,B,2,2\n"
        (data_dir / "ABIDE_pcp/Phenotypic_V1_0b_preprocessed1.csv").write_text(table)
        np.savetxt(scans / f"UM_1_005000{len(calls)}_rois_aal.1D", SERIES[len(calls)])
        if len(calls) == 1:
            raise ConnectionError

    monkeypatch.setattr("nilearn.datasets.fetch_abide_pcp", fetch)
    with pytest.raises(InputError, match="again to continue"):
        load_dataset("abide", tmp_path)
    for _ in range(2):
        assert counts(load_dataset("abide", tmp_path)) == {"autism": 1, "control": 1}
    assert len(calls) == 2


@pytest.mark.parametrize(
    ("name", "expected", "regions"),
    [
        ("adni-sim", {"CN+EMCI": 276, "LMCI+AD": 171}, 148),
        ("adhd200-sim", {"TDC": 487, "ADHD-C": 159, "ADHD-I": 110}, 116),
    ],
)
def test_simulations_have_the_papers_sizes_and_planted_edges(name, expected, regions):
    dataset = load_dataset(name)
    assert (counts(dataset), len(dataset.regions), dataset.simulated) == (expected, regions, True)
    assert dataset.fingerprint == load_dataset(name).fingerprint
    planted = dataset.matrices[:, dataset.planted[:, 0], dataset.planted[:, 1]]
    controls = dataset.labels == 0
    assert np.median(np.abs(ttest_ind(planted[controls], planted[~controls]).statistic)) > 2.5


def test_synthetic_options():
    easy = load_dataset("synthetic", size=60, families=2, imbalance=2, difficulty=0)
    assert sorted(counts(easy).values()) == [20, 40]
    assert len(set(next(iter(DataLoader(easy, 60))).ptr.diff().tolist())) > 5
    hard = load_dataset("synthetic", size=60, families=2, difficulty=1)
    scores = [evaluate("wl-svm", data, trials=0, jobs=1).leaderboard for data in (easy, hard)]
    easy_score, hard_score = (table.set_index("method")["auroc"]["wl-svm"] for table in scores)
    assert easy_score > 0.95 > 0.75 > hard_score


def test_real_cohorts_have_their_documented_counts(real_data):
    adhd = load_dataset("adhd200", real_data)
    assert counts(adhd) == {"TDC": 364, "ADHD-C": 118, "ADHD-I": 97}
    abide = load_dataset("abide", real_data)
    assert counts(abide) == {"autism": 531, "control": 571}
    assert (abide.participants["site"].nunique(), abide.missing.any(axis=(1, 2)).sum()) == (20, 47)
    ucla = load_dataset(real_data / "ucla_dti", target="diagnosis")
    assert (list(counts(ucla).values()), len(ucla.regions)) == ([51, 43], 264)


@pytest.mark.parametrize("name", ["synthetic", "adni-sim", "adhd200-sim"])
def test_a_simulation_refuses_what_is_no_seed(name):
    for seed in (-1, "abc"):
        with pytest.raises(InputError, match="whole number from 0"):
            load_dataset(name, seed=seed)
