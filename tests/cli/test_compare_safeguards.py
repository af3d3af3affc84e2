"""Relatives, incomplete scans, privacy, and options that would do nothing."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from graphbench_mgnn.reporting.groups import edges, surfaces
from tests import surface_samples as samples
from tests.cohorts import symmetric, write_cohort, write_csv

QUICK = ("--permutations", 99, "--out", "out")
IDS = [f"ZQX{number:03}" for number in range(24)]


@pytest.fixture
def _no_figures(monkeypatch):
    for module in (edges, surfaces):
        monkeypatch.setattr(module, "write_report", lambda *arguments: None)


def write_study(folder, kind, **columns):
    """24 people's connectomes or maps. The second lacks a part, and a 25th has no row."""
    folder.mkdir(parents=True)
    table = {"participant_id": IDS, "diagnosis": np.repeat(["AD", "CN"], 12), "age": range(50, 74)}
    pd.DataFrame(table | columns).to_csv(folder / "participants.csv", index=False)
    scans = symmetric(25) if kind == "edges" else np.random.default_rng(0).normal(3, 0.2, (25, 300))
    scans[1, :3] = np.nan
    if kind == "edges":
        scans[1, :, :3] = np.nan
    else:
        scans[1, :90] = 0
    for subject, scan in zip([*IDS, "ZQX999"], scans, strict=True):
        write_csv(folder / f"sub-{subject}.csv", scan)
    mesh = samples.sphere()
    np.savez(folder.parent / "mesh.npz", coords=mesh.coords, faces=mesh.faces)
    on_mesh = ("--mesh", folder.parent / "mesh.npz") * (kind == "surface")
    return "compare", kind, "--dataset", folder, *on_mesh


def summary():
    return Path("out/summary.md").read_text("utf-8").replace("\\", "")


@pytest.mark.usefixtures("_no_figures")
@pytest.mark.parametrize("kind", ["edges", "surface"])
@pytest.mark.parametrize(
    ("column", "options", "related"),
    [
        ("Family_ID", [], True),
        ("litter", ["--family", "litter"], True),
        ("family_id", ["--family", "none"], False),
    ],
)
def test_relatives_are_kept_together(cli, tmp_path, kind, column, options, related):
    command = write_study(tmp_path / "c", kind, **{column: np.arange(24) // 2 + 1})
    assert cli(*command, *options, *QUICK)[0] == 0
    assert ("22 scans come from 11 families" in summary()) == related
    assert (f"share a value of {column}" in summary()) == related


@pytest.mark.usefixtures("_no_figures")
def test_sessions_inside_ids_are_one_person(cli, tmp_path):
    ids = [f"sub-{n // 2:02}_ses-0{n % 2 + 1}" for n in range(24)]
    folder = write_cohort(tmp_path / "c", [], participant_id=ids, diagnosis=np.arange(24) // 12)
    np.save(folder / "all.npy", symmetric(24))
    assert cli("compare", "edges", "--dataset", folder, *QUICK)[0] == 0
    assert "0 (6), 1 (6)" in summary()


@pytest.mark.usefixtures("_no_figures")
@pytest.mark.parametrize("kind", ["edges", "surface"])
@pytest.mark.parametrize("model", ["--group session", "--time session", "--equal-spread"])
def test_sessions_in_file_names_are_paired_or_the_baseline_is_used(cli, tmp_path, kind, model):
    command = write_study(tmp_path / "c", kind)
    scans = symmetric(48) if kind == "edges" else np.random.default_rng(0).normal(3, 0.2, (48, 300))
    for subject, pre, post in zip(IDS, scans[::2], scans[1::2], strict=True):
        (tmp_path / f"c/sub-{subject}.csv").unlink()
        write_csv(tmp_path / f"c/sub-{subject}_ses-pre.csv", pre)
        if subject != IDS[0]:
            write_csv(tmp_path / f"c/sub-{subject}_ses-post.csv", post)
    code, printed = cli(*command, *model.split(), "--method", "raw", *QUICK)
    assert code == 0, printed
    assert (f"lack of a second scan: {IDS[0]}" in printed) == ("session" in model)
    assert IDS[0] not in summary()
    table = pd.read_csv(next(Path("out").glob("raw_[ev]*.csv")))
    places = (table["i"], table["j"]) if kind == "edges" else (table["vertex"],)
    change = (scans[1::2] - scans[::2])[1:, *places]
    expected = stats.ttest_1samp(change, 0)
    if "--time" in model:
        expected = stats.ttest_ind(change[11:], change[:11])
    elif "session" not in model:
        expected = stats.ttest_ind(scans[24::2, *places], scans[:24:2, *places])
    np.testing.assert_allclose(table["statistic"], expected.statistic, atol=1e-3)


def test_groups_are_compared_at_the_session_with_the_lowest_number(cli, tmp_path):
    command, scans = write_study(tmp_path / "c", "edges"), symmetric(48)
    for subject, early, late in zip(IDS, scans[::2], scans[1::2], strict=True):
        (tmp_path / f"c/sub-{subject}.csv").unlink()
        write_csv(tmp_path / f"c/sub-{subject}_ses-3.csv", early)
        write_csv(tmp_path / f"c/sub-{subject}_ses-12.csv", late)
    assert cli(*command, "--group", "diagnosis", "--method", "raw", *QUICK)[0] == 0
    table = pd.read_csv("out/raw_edges.csv")
    difference = scans[24::2].mean(0) - scans[:24:2].mean(0)
    np.testing.assert_allclose(table["estimate"], difference[table["i"], table["j"]], atol=1e-3)


def test_a_map_of_another_mesh_is_not_smoothed(cli):
    np.save("short.npy", np.ones(100))
    code, printed = cli("smooth", "--mesh", "fsaverage5", "--signal", "short.npy")
    assert code == 2
    assert "has 100 values" in printed


@pytest.mark.parametrize("kind", ["edges", "surface"])
def test_the_headline_tells_of_incomplete_scans_and_no_file_names_anyone(cli, tmp_path, kind):
    command = write_study(tmp_path / "private" / "c", kind, family_id=[f"F{i}" for i in IDS])
    dropping = ("--exclude", IDS[4], "--where", f"participant_id != {IDS[20]}")
    code, printed = cli(*command, *dropping, "--permutations", 99, "--out", tmp_path / "out")
    assert code == 0
    assert f"incomplete scans that were left out: {IDS[1]}" in printed
    lost = "Left out 1 incomplete scan and used 21"
    assert lost in summary().splitlines()[2]
    assert lost in Path("out/report.html").read_text("utf-8").split("<h2")[0]
    assert_anonymous(tmp_path)


def test_smooth_names_no_file(cli, tmp_path):
    write_study(tmp_path / "private" / "c", "surface")
    signal = tmp_path / f"private/c/sub-{IDS[0]}.csv"
    options = ("--signal", signal, "--what", "both", "--bands", 2, "--out", tmp_path / "out")
    assert cli("smooth", "--mesh", tmp_path / "private/mesh.npz", *options)[0] == 0
    assert_anonymous(tmp_path)


def assert_anonymous(folder):
    files = [path for path in (folder / "out").rglob("*") if path.is_file()]
    assert len(files) > 4
    for path in files:
        content = path.name.encode() + path.read_bytes()
        assert not re.search(rb"ZQX\d{3}|private|" + folder.name.encode(), content), path.name


@pytest.mark.usefixtures("_no_figures")
@pytest.mark.parametrize("kind", ["edges", "surface"])
@pytest.mark.parametrize(
    ("settings", "options", "said"),
    [
        ('target = "age"', [], "age is taken as a continuous"),
        ('target = "age"\ntask = "regression"', ["--group", "diagnosis"], "AD (11), CN (12)"),
        ('target = "stage"', ["--continuous"], "stage is taken as a continuous"),
        ('classes = ["AD"]\ntarget = "diagnosis"', ["--group", "age"], "in 11 subjects"),
        ("simulated = true", [], "(simulated data)"),
    ],
)
def test_a_folders_settings_are_honoured(cli, tmp_path, kind, settings, options, said):
    command = write_study(tmp_path / "c", kind, stage=np.arange(24) % 3)
    (tmp_path / "c/dataset.toml").write_text(settings)
    code, printed = cli(*command, *options, *QUICK)
    assert code == 0, printed
    assert said in summary()


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("edges", "--threshold 2", "--threshold would have no effect"),
        ("edges", "--method raw --bands 3 --span 2", "--bands and --span would have no effect"),
        ("edges", "--bands 3", "dense"),
        ("edges", "--method nbs --correction fdr", "--correction would have no effect"),
        ("edges", "--correction fdr --seed 3", "--seed would have no effect"),
        ("edges", "--categorical age", "neither the group nor a covariate"),
        ("edges", "--group age --categorical age --continuous", "can't be both"),
        ("edges", "--group age --target diagnosis", "--target diagnosis would have no effect"),
        ("edges", "--time age --paired", "--paired would have no effect"),
        ("surface", "--time diagnosis", "can't be both --group and --time"),
        ("surface", "--fwhm 10", "--fwhm would have no effect"),
        ("surface", "--method raw --widths 9,5", "--widths would have no effect"),
        ("surface", "--measure area", "--measure would have no effect"),
        ("surface", "--family clan", "Unknown column 'clan'"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(cli, tmp_path, kind, options, message):
    code, printed = cli(*write_study(tmp_path / "c", kind), *options.split(), "--out", "out")
    assert (code, message in printed, Path("out").exists()) == (2, True, False), printed


@pytest.mark.parametrize(
    "command",
    [
        "smooth --mesh fsaverage5 --keep-zeros",
        "smooth --mesh fsaverage5 --mask lh.cortex.label",
        "compare surface --dataset thinning-sim --measure area",
    ],
)
def test_an_option_without_its_files_is_refused(cli, command):
    code, printed = cli(*command.split())
    assert (code, "would have no effect" in printed) == (2, True)


def test_comparing_and_smoothing_need_no_torch(tmp_path):
    command = [str(word) for word in write_study(tmp_path / "c", "edges")]
    program = f"""
import sys
from graphbench_mgnn.cli.main import app
from graphbench_mgnn.reporting.groups import surfaces
app({[*command, "--permutations", "99"]}, standalone_mode=False)
assert not {{"torch", "torch_geometric"}} & set(sys.modules)
"""
    root = str(Path(__file__).parents[2])
    program = f"import sys; sys.path.insert(0, {root!r})\n{program}"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


@pytest.mark.usefixtures("_no_figures")
def test_a_named_datasets_target_need_not_be_a_column(cli):
    options = ("--target", "binary", "--method", "raw", *QUICK)
    assert cli("compare", "edges", "--dataset", "adhd200-sim", *options)[0] == 0
    assert re.search(r"TDC \(\d+\), ADHD \(\d+\)\.", summary())
