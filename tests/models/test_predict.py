"""`fit` and `predict` on folders, files and arrays."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graphbench_mgnn import GraphDataset, InputError, fit_model, load_dataset, load_model
from tests.cohorts import aged, cohort, write_cohort

NAMES = np.array([f"area_{letter}" for letter in "abcdefghijkl"])


def with_header(names, order=slice(None)):
    def write(path, matrix):
        pd.DataFrame(matrix[order][:, order], columns=names[order]).to_csv(path, index=False)

    return write


def unlabelled(folder, matrices, write):
    write_cohort(folder, matrices, write=write)
    (folder / "participants.csv").unlink()
    return folder


@pytest.fixture
def fitted(cli, tmp_path):
    dataset = cohort()
    labels = np.array(["=CN", "AD"])[dataset.labels]
    write_cohort(tmp_path / "train", dataset.matrices, write=with_header(NAMES), diagnosis=labels)
    assert cli("fit", "--method", "lr", "--dataset", "train", "--trials", 3, "--out", "m")[0] == 0
    return load_model("m")


def test_new_scans_need_no_table_and_are_aligned_by_name(cli, fitted, tmp_path):
    new = cohort(seed=1)
    unlabelled(tmp_path / "new", new.matrices, with_header(NAMES, np.roll(np.arange(12), 5)))
    assert cli("predict", "m", "--dataset", "new", "--out", "p.csv")[0] == 0
    table = pd.read_csv("p.csv")
    assert " ".join(table) == "subject predicted probability_=CN probability_AD outlier"
    assert (table["predicted"] == np.array(["'=CN", "AD"])[new.labels]).mean() > 0.9
    expected = fitted.predict(new.matrices)["probability_AD"]
    np.testing.assert_allclose(table["probability_AD"], expected, atol=1e-5)
    frame = pd.read_csv("new/sub-03.csv")
    for one in ("new/sub-03.csv", new.matrices[2], frame, [frame]):
        assert fitted.predict(one)["probability_AD"].tolist() == pytest.approx([expected[2]], 1e-4)
    assert table["subject"][2] == "sub-03"
    assert not any(text in Path("m").read_bytes() for text in (bytes(tmp_path), b"sub-"))


def test_another_atlas_or_measure_is_refused(fitted, tmp_path):
    matrices = cohort(seed=1).matrices[:4]
    renamed = unlabelled(tmp_path / "other", matrices, with_header(np.char.add(NAMES, "2")))
    for scans, cause in [
        (renamed, "name their regions differently"),
        (matrices[:, :9, :9], "12 regions"),
        (np.round(np.abs(matrices) * 900), "another kind of connectivity"),
    ]:
        with pytest.raises(InputError, match=cause):
            fitted.predict(scans)


def time_series(count, regions=40, seed=0):
    mixing = np.eye(regions) + np.random.default_rng(9).normal(0, 0.25, (regions, regions))
    mixing[:8, 0] = 4
    return np.random.default_rng(seed).normal(size=(count, 150, regions)) @ mixing.T


def test_series_are_read_as_the_training_cohorts_were(tmp_path):
    folder = write_cohort(tmp_path / "c", time_series(20))
    dataset = load_dataset(folder, connectivity="partial")
    fit_model("lr", dataset, trials=0).save(tmp_path / "m")
    model = load_model(tmp_path / "m")
    ready = write_cohort(tmp_path / "ready", dataset.matrices)
    for scans in (folder, ready):
        pd.testing.assert_frame_equal(model.predict(scans), model.predict(dataset), rtol=1e-4)
    with pytest.raises(InputError, match="connectivity is partial"):
        model.predict(folder, connectivity="pearson")


def test_series_that_lie_on_their_side_are_read_so_again(tmp_path):
    folder = write_cohort(tmp_path / "c", time_series(20).mT[:, :, :45])
    dataset = load_dataset(folder, kind="regions-by-time")
    model = fit_model("lr", dataset, trials=0)
    pd.testing.assert_frame_equal(model.predict(folder), model.predict(dataset))


def correlations(count, seed):
    return np.array([np.corrcoef(one.T) - np.eye(40) for one in time_series(count, seed=seed)])


def test_strange_scans_are_flagged_and_usual_ones_are_not():
    train = GraphDataset.from_matrices(correlations(30, 0), [0, 1] * 15)
    model, new = fit_model("krr", train, trials=0), correlations(100, 1)
    new[0] *= 10
    new[1] *= 0.1
    new[2] = new[2][::-1, ::-1]
    new[3, :25] = new[3, :, :25] = np.nan
    new[4, 7] = new[4, :, 7] = np.nan
    assert np.flatnonzero(model.predict(new)["outlier"]).tolist() == [0, 1, 2, 3]
    with pytest.raises(InputError, match="as Fisher's z has"):
        model.predict(np.arctanh(new[5:]))


def test_a_regression_predicts_in_the_targets_units():
    train, new = aged(90), aged(seed=1)
    table = fit_model("krr", replace(train, labels=12 * train.labels), trials=5).predict(new)
    assert list(table) == ["subject", "predicted", "outlier"]
    assert np.abs(table["predicted"] - 12 * new.labels).mean() < 12 * 4.5


def test_nothing_of_the_users_is_overwritten_or_given_away(cli, fitted):
    table = Path("train/participants.csv")
    before, fit = table.read_bytes(), ["fit", "--dataset", "train", "--trials", 0, "--method"]
    assert cli(*fit, "lr", "--out", table)[0] == 2
    assert cli("predict", "m", "--dataset", "train", "--out", table)[0] == 2
    assert table.read_bytes() == before
    code, printed = cli(*fit, "svm", "--out", "svm")
    assert (code, "--include-scans" in printed, Path("svm").exists()) == (2, True, False)
    assert cli(*fit, "svm", "--out", "svm", "--include-scans")[0] == 0
    assert cli(*fit, "lr", "--out", "m", "--set", "svm.C=1")[0] == 2


def test_commands_without_a_network_load_no_pytorch(fitted):
    script = """
import sys, contextlib
from graphbench_mgnn.cli.main import main
for command in sys.argv[1:]:
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(sys.stderr):
        main(command.split())
    print(sorted({"scipy", "sklearn", "torch", "torch_geometric"} & set(sys.modules)))
"""
    light = ["list methods", "inspect train", "predict m --dataset train --out p.csv"]
    run = "run --methods lr,svm,krr,tangent-lr,mgnn-plus,wl-svm --dataset train --quick --out r"
    printed = subprocess.check_output([sys.executable, "-c", script, *light, run], text=True)
    assert printed.splitlines() == ["[]"] * 3 + ["['scipy', 'sklearn']"]
    assert all(Path(file).exists() for file in ("p.csv", "r/report.html"))


def test_the_array_of_training_is_read_although_another_is_the_default(tmp_path):
    plain, partial = cohort(seed=1).matrices, cohort().matrices
    folder = write_cohort(
        tmp_path / "c",
        list(zip(plain, partial, strict=True)),
        "sub-{:02}.npz",
        lambda path, both: np.savez(path, CC=both[0], PC=both[1]),
    )
    model = fit_model("krr", load_dataset(folder, variable="PC"), trials=0)
    for scans, rows in [(folder, slice(None)), (folder / "sub-03.npz", [2])]:
        np.testing.assert_array_equal(model.read(scans).matrices, partial[rows])
    np.savez(folder / "sub-03.npz", CC=plain[2])
    with pytest.raises(InputError, match=r"sub-03\.npz: has no array named 'PC'"):
        model.predict(folder)


def test_the_files_of_training_are_read_if_there_are_any_such(tmp_path):
    series = time_series(8, regions=12)
    folder = write_cohort(tmp_path / "c", series, "sub-{:02}_signals.csv")
    write_cohort(folder, cohort().matrices[:8], "sub-{:02}_other.csv")
    for options in ({"kind": "series"}, {"pattern": "*signals*", "fisher_z": True}):
        dataset = load_dataset(folder, **options)
        model = fit_model("krr", dataset, trials=0)
        np.testing.assert_array_equal(model.read(folder).matrices, dataset.matrices)
    ready = model.read(write_cohort(tmp_path / "ready", dataset.matrices))
    np.testing.assert_array_equal(ready.matrices, dataset.matrices)
    assert "pattern= doesn't apply" in ready.notes[0]


def test_ranges_pick_regions_whichever_way_time_runs(tmp_path):
    def named_rows(path, series):
        pd.DataFrame(series.T, NAMES).to_csv(path, header=False)

    series = time_series(8, regions=12)
    dataset = load_dataset(write_cohort(tmp_path / "c", series), regions="2-10")
    model = fit_model("krr", dataset, trials=0)
    sideways = write_cohort(tmp_path / "sideways", series, write=named_rows)
    for scans in (sideways, write_cohort(tmp_path / "picked", dataset.matrices)):
        np.testing.assert_allclose(model.read(scans).matrices, dataset.matrices, atol=1e-6)


def test_no_new_scan_is_lost_to_earlier_predictions_or_in_silence(cli, fitted, tmp_path):
    for count in (3, 4):
        unlabelled(tmp_path / "new", cohort(seed=1).matrices[:count], with_header(NAMES))
        assert cli("predict", "m", "--dataset", "new", "--out", "new/result.csv")[0] == 0
        assert len(pd.read_csv("new/result.csv")) == count
    Path("new/participants.csv").write_text("id,age\n1,20\n2,30\n3,40\n")
    with pytest.warns(UserWarning, match="no row in the participants table: sub-04"):
        assert len(fitted.predict("new")) == 3
