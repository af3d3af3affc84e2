"""When a stored result may be reused."""

import ast
import json
import linecache
import sys
from pathlib import Path

import pytest
import torch
from sklearn.linear_model import RidgeClassifier

from graphbench_mgnn import InputError, evaluate, plugins, register_method, registry
from graphbench_mgnn.evaluation import identity
from graphbench_mgnn.evaluation.identity import describe, method_fingerprint
from graphbench_mgnn.sources import essence
from tests.cohorts import cohort, write_cohort

HERE = {"jobs": 1, "progress": False, "report": False, "trials": 0}
FILES = {
    "plugin.py": '''
import copy, pathlib, torch
from torch_geometric.nn import GCNConv, MessagePassing
from graphbench_mgnn import register_method
import _tools

ENCODER = GCNConv(4, 4)
ENCODER.bias.data += 0.25
LAZY = GCNConv(-1, 4)
WIDTH = 8
LOG = pathlib.Path(__file__).name + ".log"

class Hop(MessagePassing):
    def forward(self, x, edges):
        return self.propagate(edges, x=x)

class Scale(torch.nn.Module):
    def __init__(self, factor):
        super().__init__()
        self._factor = factor

SCALE = Scale(0.75)

@register_method("own", inputs="graphs", citation="Someone", replace=True)
class Own(torch.nn.Module):
    """A docstring."""

    def __init__(self, num_classes, start="start.dat"):
        super().__init__()
        if num_classes < 1:
            raise ValueError(f"too few: {num_classes}")
        self.encoder, self.lazy, self.hop = copy.deepcopy(ENCODER), copy.deepcopy(LAZY), Hop()
        self.out = torch.nn.Linear(WIDTH, num_classes)

    @staticmethod
    def restore():
        from _late import SHIFT

        open(LOG, "a").close()
        return torch.load("weights.pt"), SHIFT

    @torch.no_grad()
    def forward(self, batch):
        return self.out(_tools.scaled(SCALE(batch.x)))

def unrelated():
    return 1
''',
    "_tools.py": "from _deeper import FACTOR\ndef scaled(x):\n    assert len(x), 'empty'\n"
    "    return x * FACTOR\n",
    "_deeper.py": "FACTOR = 2\n",
    "_late.py": "SHIFT = 1\n",
    "start.dat": "first",
    "weights.pt": "trained",
    "plugin.py.log": "one fit",
}


@pytest.fixture
def fingerprint(tmp_path_factory, monkeypatch):
    """Of the plugin above after an edit, in a new folder and as a new process would see it."""

    def after(old="", new=""):
        assert any(old in text for text in FILES.values())
        monkeypatch.chdir(folder := tmp_path_factory.mktemp("plugin"))
        for name, text in FILES.items():
            (folder / name).write_text(text.replace(old, new))
            sys.modules.pop(name.removesuffix(".py"), None)
        plugins.load_plugin(folder / "plugin.py")
        return method_fingerprint(registry.get_method("own"))

    return after


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("too few: {num_classes}", "needs a class", False),
        ("'empty'", "'no nodes'", False),
        ('"""A docstring."""', "# a comment\n\n", False),
        ("Someone", "Someone (2020)", False),
        ("return 1", "return 2", False),
        ("one fit", "two fits", False),
        ("< 1", "< 2", True),
        ("WIDTH = 8", "WIDTH = 9", True),
        ("+= 0.25", "+= 0.5", True),
        ("GCNConv(4, 4)", "GCNConv(4, 4, improved=True)", True),
        ("Scale(0.75)", "Scale(0.7)", True),
        ("x=x", "x=-x", True),
        ("x * FACTOR", "x / FACTOR", True),
        ("FACTOR = 2", "FACTOR = 3", True),
        ("SHIFT = 1", "SHIFT = 2", True),
        ("first", "second", True),
        ("trained", "trained longer", True),
    ],
)
def test_only_what_can_change_a_result_changes_the_fingerprint(fingerprint, old, new, matters):
    assert (fingerprint() != fingerprint(old, new)) == matters


def test_using_a_method_leaves_its_fingerprint_and_a_new_evaluator_changes_it(
    fingerprint, monkeypatch
):
    before, method = fingerprint(), registry.get_method("own")
    method.learner(2).hop(torch.ones(2, 4), torch.tensor([[0], [1]]))
    assert method_fingerprint(method) == before
    monkeypatch.setattr(identity, "EVALUATOR_VERSION", -1)
    assert method_fingerprint(method) != before


def test_code_that_was_edited_but_not_run_again_does_not_pass_for_the_new_code(fingerprint):
    edited = fingerprint("< 1", "< 2")
    fingerprint()
    Path("plugin.py").write_text(FILES["plugin.py"].replace("< 1", "< 2") + "\n")
    assert method_fingerprint(registry.get_method("own")) != edited


def test_a_notebooks_cell_counts_by_its_source(monkeypatch):
    def of(cell):
        name = f"<cell {len(cell)}>"
        monkeypatch.setitem(linecache.cache, name, (0, None, cell.splitlines(True), name))
        exec(compile(cell, name, "exec"), space := {"__name__": "__main__"})
        return method_fingerprint(registry.Method("own", space["own"]))

    cell = "x = 1\ndef own(batch):\n    if batch.x > 10:\n        raise ValueError('big')\n"
    assert of(cell) == of(cell.replace("big", "too large").replace("x = 1", "x = 22"))
    assert of(cell) != of(cell.replace("10", "100"))


def test_fields_that_a_later_python_adds_change_nothing():
    tree = ast.parse("def f(x):\n    return f'{x:>{x}}'")
    before, function = essence(tree), tree.body[0]
    function._fields = (*function._fields, "added")
    function.added = []
    function.body[0].value.values.append(ast.Constant(""))
    assert essence(tree) == before


def test_parameters_are_described_by_what_they_hold(tmp_path):
    from optuna.distributions import CategoricalDistribution

    file = tmp_path / "encoder.pt"
    values = [file, str(file), tmp_path, {"a": [file]}, CategoricalDistribution([str(file)])]
    file.write_text("first")
    before = list(map(describe, values))
    assert before == list(map(describe, values))
    file.write_text("other")
    assert not set(before) & set(map(describe, values))
    assert describe(torch.zeros(2000)) != describe(torch.arange(2000).eq(999).float())
    assert [describe(value) for value in (0.5, "adam", [1, None])] == ["0.5", "'adam'", "[1, None]"]


def test_a_folder_of_another_evaluator_is_refused_and_left_whole(tmp_path):
    evaluate("lr", cohort(), out=tmp_path, **HERE)
    header = json.loads((tmp_path / "run.json").read_text())
    del header["evaluator"]  # as in the first release
    (tmp_path / "run.json").write_text(json.dumps(header | {"format_version": 1}))
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*") if file.name != ".lock"}
    with pytest.raises(InputError, match="another version of graphbench-mgnn"):
        evaluate("lr", cohort(), out=tmp_path, **HERE)
    assert before == {file: file.read_bytes() for file in before}


def stored(run, name):
    return {file: file.read_bytes() for file in run.glob(f"methods/{name}/*")}


def test_a_corrected_confound_column_is_another_experiment(cli, tmp_path):
    command = ["run", "--dataset", "cohort", "--methods", "lr", "--trials", 0]
    for first in (70, 7):
        write_cohort(tmp_path / "cohort", cohort().matrices, weight=[first, *range(50, 91)])
        assert cli(*command, "--deconfound", "weight")[0] == 0
    runs = sorted(tmp_path.glob("runs/*/run.json"), key=lambda file: file.stat().st_mtime_ns)
    assert len(runs) == 2
    assert (
        "differs in its data" in cli(*command, "--deconfound", "weight", "--out", runs[0].parent)[1]
    )


def test_retraining_replaces_one_method_and_loses_nothing_if_refused(tmp_path):
    strength, run = tmp_path / "strength.txt", tmp_path / "run"

    @register_method("own")
    def own(file=str(strength)):
        return RidgeClassifier(float(Path(file).read_text()))

    strength.write_text("1")
    first = evaluate("own,lr", cohort(), out=run, **HERE)
    before, others = stored(run, "own"), stored(run, "lr")
    strength.write_text("1000")
    for options, cause in [
        ({}, "retrain='own'"),
        ({"retrain": "onw"}, "Did you mean 'own'"),
        ({"retrain": "own", "seed": 1}, "another experiment"),
        ({"retrain": "own", "settings": {"lr": {"C": 5}}}, "results of lr differ"),
    ]:
        with pytest.raises(InputError, match=cause):
            evaluate("own,lr", cohort(), out=run, **options, **HERE)
    evaluate("own", cohort(), out=run, retrain="own", memory=1e-6, **HERE)  # is skipped
    assert stored(run, "own") == before

    again = evaluate("own,lr", cohort(), out=run, retrain="own", **HERE)
    assert again.predictions.equals(evaluate("own,lr", cohort(), **HERE).predictions)
    assert not again.predictions.equals(first.predictions)
    assert stored(run, "lr") == others
    evaluate("own", cohort(), out=run, **HERE)


def test_damaged_files_are_trained_again_or_named(tmp_path):
    expected = evaluate("lr", cohort(), out=tmp_path, **HERE).predictions
    (tmp_path / "methods/lr/repeat0-fold1.npz").write_bytes(b"PK")
    assert evaluate("lr", cohort(), out=tmp_path, **HERE).predictions.equals(expected)
    (tmp_path / "methods/lr/method.json").write_text("{}")
    with pytest.raises(InputError, match=r"method\.json is missing or damaged"):
        evaluate("lr", cohort(), out=tmp_path, **HERE)
    assert evaluate("lr", cohort(), out=tmp_path, retrain="all", **HERE).predictions.equals(
        expected
    )
