import json
import subprocess
import sys

import pytest

from graphbench_mgnn import (
    InputError,
    load_dataset,
    make_method,
    register_dataset,
    register_method,
    registry,
)
from graphbench_mgnn.plugins import load_plugin
from graphbench_mgnn.registry import select_methods
from graphbench_mgnn.reporting import listing
from tests.cohorts import cohort, symmetric, write_cohort

PLUGIN = """
from sklearn.naive_bayes import GaussianNB
from graphbench_mgnn import register_method
register_method("{}")(GaussianNB)
"""


def test_duplicates_are_errors_and_typos_get_suggestions():
    with pytest.raises(InputError, match="'svm' is already registered"):
        register_method("svm")(lambda: None)
    with pytest.raises(InputError, match="Did you mean 'graph2vec'"):
        make_method("grap2vec")
    with pytest.raises(InputError, match="Did you mean 'adhd200'"):
        load_dataset("ADHD-200")


def test_quick_leaves_out_heavy_methods_unless_named():
    def names(wanted):
        return {method.name for method in select_methods(wanted, skip_heavy=True)}

    assert names("paper") == {"mgnn", "dnn", "dgcnn", "graph2vec", "wl-svm", "sp-svm", "svm", "lr"}
    assert names("all,mgnn-paper") - names("all") == {"mgnn-paper"}


def test_a_registered_dataset_gets_its_folder_and_options(tmp_path):
    @register_dataset("mine")
    def mine(root, size=4):
        assert root == tmp_path / "mine"
        return cohort((size, size))

    assert len(load_dataset("mine", tmp_path, size=5)) == 10


def test_a_broken_plugin_is_named(tmp_path):
    (tmp_path / "bad.py").write_text("import no_such_library")
    with pytest.raises(InputError, match=r"bad\.py failed to load: ModuleNotFoundError"):
        load_plugin(tmp_path)


def test_a_plugin_is_not_given_another_folders_helper_of_the_same_name(tmp_path):
    for version in ("old", "new"):
        (tmp_path / version).mkdir()
        (tmp_path / version / "_blocks.py").write_text(f"VERSION = {version!r}")
        (tmp_path / version / "model.py").write_text("from _blocks import VERSION")
    load_plugin(tmp_path / "old")
    with pytest.raises(InputError, match=r"imports _blocks.*old._blocks\.py"):
        load_plugin(tmp_path / "new")


def test_plugins_load_from_paths_entry_points_and_the_project(tmp_path):
    files = {
        "pyproject.toml": '[tool.graphbench-mgnn]\nplugins = ["ours"]',
        "ours/one.py": PLUGIN.format("from-project"),
        "loose.py": PLUGIN.format("from-path"),
        "installed.py": PLUGIN.format("from-package"),
        "installed-1.dist-info/METADATA": "Name: installed\nVersion: 1",
        "installed-1.dist-info/entry_points.txt": "[graphbench_mgnn.plugins]\nx = installed",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "graphbench_mgnn", "list", "methods", "--plugin", "loose.py"]
    printed = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")
    assert all(name in printed for name in ("from-project", "from-path", "from-package"))


def test_the_stored_list_of_methods_is_current():
    stored = json.loads(listing.STORED_ROWS.read_bytes())
    assert stored == listing.built_in_rows(), "run: python -m graphbench_mgnn.reporting.listing"
    assert set(stored) == set(registry.methods()) - {"cpm"}


def test_listing_and_inspecting_import_no_learning_library(tmp_path):
    script = """
import contextlib, sys
from graphbench_mgnn import registry
from graphbench_mgnn.cli.main import main
for command in (["list", "methods"], ["list", "datasets"], ["inspect", "datasets/example"]):
    with contextlib.suppress(SystemExit):
        main(command)
print("slow:", *{"torch", "sklearn", "optuna"} & {*sys.modules})
print(*(method.name for method in registry.select_methods("lr,references")))
print("networks:", *(one for one in sys.modules if one.endswith(("methods.mgnn", "methods.dnn"))))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], encoding="utf-8")
    assert all(word in printed for word in ("cpm", "mgnn-paper", "adhd200", "No regions"))
    slow, selected, networks = printed.splitlines()[-3:]
    assert (slow, networks) == ("slow:", "networks:")
    assert {"lr", "majority", "confounds"} <= set(selected.split())


@pytest.fixture
def project(tmp_path, cli):
    """Returns the names of the project's plugins that have been run."""
    (tmp_path / "pyproject.toml").write_text('[tool.graphbench-mgnn]\nplugins = ["ours"]')
    (tmp_path / "ours").mkdir()
    dataset = "from graphbench_mgnn import *\nfrom tests.cohorts import cohort\n"
    for name, text in {
        "a": PLUGIN.format("first"),
        "b": PLUGIN.format("second"),
        "c": dataset + "register_dataset('own')(lambda: cohort())",
        "d": "",
    }.items():
        (tmp_path / f"ours/{name}.py").write_text(f"{text}\nopen('{name}.ran', 'w').close()")
    write_cohort(tmp_path / "scans", symmetric(8))
    return lambda: sorted(file.stem for file in tmp_path.glob("*.ran"))


def test_a_projects_plugins_run_only_for_their_own_names(project, cli, tmp_path):
    assert cli("inspect", "scans")[0] == cli("inspect", "synthetic")[0] == 0
    assert "Did you mean 'own'" in cli("inspect", "owm")[1]
    assert "second" in cli("list", "methods")[1]
    assert "From c.py" in cli("list", "datasets")[1]
    select_methods("lr,paper,references")
    with pytest.raises(InputError, match="Did you mean 'second'"):
        select_methods("secnod")
    (tmp_path / "own").mkdir()
    assert "both a folder and a dataset" in cli("inspect", "own")[1]
    (tmp_path / "own").rmdir()
    assert project() == []

    code, printed = cli("inspect", "own")
    assert (code, project()) == (0, ["c"])
    assert f"Running plugin {str(tmp_path.resolve() / 'ours' / 'c.py')!r}" in printed
    assert [method.name for method in select_methods("second")] == ["second"]
    assert project() == ["b", "c"]
    assert "first" in {method.name for method in select_methods("all")}


def test_a_projects_plugin_may_compute_its_names(project, tmp_path):
    looped = PLUGIN.replace('register_method("{}")', 'for n in "12": register_method(f"nb{n}")')
    (tmp_path / "ours/e.py").write_text(looped)
    assert registry.get_method("nb2").name == "nb2"
    assert project() == []


def test_a_plugin_that_exits_is_an_error(tmp_path, cli):
    (tmp_path / "script.py").write_text("import sys\nsys.exit(0)")
    code, printed = cli("run", "--dataset", "synthetic", "--plugin", "script.py")
    assert code == 2
    assert "script.py called sys.exit(0)" in printed


def test_weights_drawn_while_a_plugin_loads_are_always_the_same(tmp_path):
    import torch

    source = """
import numpy, torch
from graphbench_mgnn import register_method
weights = [torch.rand(1).item(), numpy.random.rand()]
register_method("{}")(lambda: weights)
"""
    for name in "ab":
        (tmp_path / f"{name}.py").write_text(source.format(name))
        torch.rand(3)
        before = torch.get_rng_state()
        load_plugin(tmp_path / f"{name}.py")
        assert torch.get_rng_state().equal(before)
    assert registry.get_method("a").learner() == registry.get_method("b").learner()
