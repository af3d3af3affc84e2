"""Running a list of tasks, and what it writes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier

from graphbench_mgnn import InputError, evaluate, evaluate_suite, register_method
from graphbench_mgnn.evaluation import runner
from graphbench_mgnn.evaluation.execution import local
from graphbench_mgnn.suite.task_list import read_suite
from tests.cohorts import aged, cohort, write_cohort

CHEAP = {"trials": 0, "repeats": 1, "jobs": 1, "progress": False}
LIST = """
name = "lab"
trials = 0
repeats = 1

[[task]]
name = "rest_&_task"
dataset = "first"
cohort = "study"

[[task]]
dataset = "second"
target = "age"
cohort = "study"
"""
SUITE = ["suite", "--tasks", "lab/suite.toml", "--jobs", 1, "--out", "out"]


def two_tasks():
    return [
        {"name": "classes", "dataset": cohort(effect=0.1)},
        {"name": "age", "dataset": aged(seed=1, effect=0.1)},
    ]


@pytest.fixture
def lab(tmp_path):
    values = aged(36)
    write_cohort(tmp_path / "lab/first", cohort((18, 18)).matrices)
    write_cohort(tmp_path / "lab/second", values.matrices, age=values.labels)
    (tmp_path / "lab/suite.toml").write_text(LIST)
    return tmp_path / "lab/suite.toml"


def test_a_suite_writes_its_tables_and_resumes(cli, lab):
    register_method("=classes_only")(lambda: RidgeClassifier())
    code, printed = cli(*SUITE, "--methods", "krr,=classes_only")
    assert code == 0, printed
    assert "2 tasks from 1 cohort" in printed
    assert "=classes_only is not ranked. It lacks second-age (not applicable" in printed
    ranking = pd.read_csv("out/ranking.csv", index_col="method")
    tasks = pd.read_csv("out/tasks.csv", index_col="method")
    auroc, r = tasks.loc["krr"]
    assert ranking.loc["krr", "score"] == pytest.approx((2 * auroc - 1 + r) / 2)
    assert ranking.loc["krr", "low"] < ranking.loc["krr", "score"] < ranking.loc["krr", "high"]
    assert ranking.loc["'=classes_only"].isna()[["score", "rank"]].all()
    assert tasks.loc["'=classes_only"].isna().tolist() == [False, True]
    for file in Path("out").glob("*.*"):
        assert not re.search(r"sub-\d|lab/", file.read_text("utf-8")), file

    code, printed = cli(*SUITE, "--methods", "lr", "--columns", "rest_&_task,time")
    assert "[0/6] 6 folds to train" in printed
    assert pd.read_csv("out/tasks.csv", index_col="method").loc["krr"].equals(tasks.loc["krr"])
    latex = Path("out/tasks.tex").read_text()
    assert "\\toprule\nMethod & rest\\_\\&\\_task & Time \\\\\n" in latex
    best = pd.read_csv("out/tasks.csv")["rest_&_task"].max()
    assert set(re.findall(r"\\textbf\{(.*?)\}", latex)) == {f"{best:.3f}"}
    Path("out/report.html").unlink()
    assert cli("report", "out")[0] == 0
    assert Path("out/report.html").read_text("utf-8").count("<img") == 3


def test_a_task_gives_what_a_run_gives():
    results = evaluate_suite("krr", two_tasks(), **CHEAP)
    for task, metric in zip(two_tasks(), ["auroc", "r"], strict=True):
        run = evaluate("krr", task["dataset"], **CHEAP).leaderboard.set_index("method")
        own = results.tasks.set_index("method").loc["krr", task["name"]]
        assert own == pytest.approx(run.loc["krr", metric])
    assert results.plot_ranking().axes[0].get_yticklabels()[0].get_text() == "krr"


def test_all_tasks_share_one_pool(monkeypatch):
    started = []

    class Counted(local._Process):
        def __init__(self):
            started.append(super().__init__())

    monkeypatch.setattr(local, "_Process", Counted)
    pooled = evaluate_suite("krr", two_tasks(), **CHEAP | {"jobs": 2})
    assert len(started) == 2
    assert pooled.tasks.equals(evaluate_suite("krr", two_tasks(), **CHEAP).tasks)


def test_all_tasks_share_one_cluster():
    distributed = pytest.importorskip("distributed")
    expected = evaluate_suite("krr", two_tasks(), **CHEAP).tasks
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None):
        assert evaluate_suite("krr", two_tasks(), **CHEAP | {"jobs": None}).tasks.equals(expected)


def test_a_failure_on_one_task_spares_the_others():
    class Picky(RidgeClassifier):
        def fit(self, features, labels):
            if features.shape[1] > 50:
                raise ValueError("sub-007 is too large")
            return super().fit(features, labels)

    register_method("picky")(lambda: Picky())
    tasks = [{"name": f"n{nodes}", "dataset": cohort(nodes=nodes, seed=nodes)} for nodes in (12, 8)]
    results = evaluate_suite("picky", tasks, **CHEAP)
    assert list(results.failures) == ["n12"]
    assert results.tasks.set_index("method").loc["picky"].isna().tolist() == [True, False]
    assert "sub-007" not in results.to_markdown()


def test_two_versions_of_a_method_are_not_ranked_as_one(tmp_path):
    for task, alpha in (("classes", 1), ("age", 2)):
        settings = {"krr": {"alpha": alpha}}
        evaluate_suite("krr", two_tasks(), only=task, settings=settings, out=tmp_path, **CHEAP)
    results = evaluate_suite("lr", two_tasks(), out=tmp_path, **CHEAP)
    assert np.isnan(results.ranking.set_index("method").loc["krr", "score"])


def test_small_cohorts_get_more_repeats(monkeypatch):
    def stop(runs, watch):
        raise KeyboardInterrupt([run.experiment.protocol.repeats for run in runs])

    monkeypatch.setattr("graphbench_mgnn.suite.evaluate_suite.train", stop)
    tasks = [{"name": f"n{n}", "dataset": cohort((n, n), 4, seed=n)} for n in (20, 150, 260)]
    with pytest.raises(KeyboardInterrupt, match=re.escape("[5, 3, 1]")):
        evaluate_suite("krr", tasks, progress=False)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('cohort = "study"', "", "share 36 ids"),
        ('"second"\ntarget = "age"\ncohort = "study"', '"first"\ncohort = "x"', "the same people"),
        ('"rest_&_task"', '"second-age"', "second-age is taken"),
        ("trials", "trails", "Did you mean 'trials'"),
        ("repeats = 1", 'repeats = "5"', "Task rest_&_task: --repeats must be"),
        ('dataset = "first"', "", "dataset = "),
        ('"second"', '"./third"', "There is no folder"),
        ('target = "age"', "target = age", "suite.toml: can't be read"),
    ],
)
def test_a_faulty_list_is_refused_before_any_training(cli, lab, monkeypatch, old, new, cause):
    monkeypatch.setattr(runner.Run, "start", None)
    lab.write_text(LIST.replace(old, new))
    code, printed = cli(*SUITE, "--methods", "krr")
    assert (code, cause in printed) == (2, True), printed
    assert not Path("out").exists()


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "tasks.csv").write_text("mine")
    with pytest.raises(InputError, match="not a suite's folder"):
        evaluate_suite("krr", two_tasks(), out=tmp_path)


def test_a_folder_is_not_taken_for_the_open_cohort_of_its_name(lab):
    (lab.parent / "first").rename(lab.parent / "pain")
    lab.write_text(LIST.replace('"first"', '"pain"'))
    with pytest.raises(InputError, match=r"write \./pain"):
        read_suite(lab).tasks[0].load("elsewhere")
    lab.write_text(LIST.replace('"first"', '"./pain"'))
    assert len(read_suite(lab).tasks[0].load(None)) == 36


def test_a_method_that_needs_further_data_is_one_method_on_every_task():
    results = evaluate_suite("mgnn-plus", two_tasks(), **CHEAP)
    assert list(results.ranking["method"]).count("mgnn-plus") == 1
    assert not results.record["methods"]["mgnn-plus"]["lacks"]


@pytest.mark.parametrize("rule", ["split", "balance", "deconfound"])
def test_a_rule_of_the_wrong_type_is_refused_by_name(rule):
    with pytest.raises(InputError, match=rule.rstrip("e")):
        evaluate_suite("krr", [{"dataset": cohort(), rule: 3}], **CHEAP)


def test_a_damaged_ranking_is_refused_by_name(cli, tmp_path):
    (tmp_path / "suite.json").write_text('{"methods": {}}')
    code, printed = cli("report", tmp_path)
    assert (code, "suite.json: is damaged" in printed) == (2, True)
