"""Memory, processes, locks, and options that would be ignored."""

import errno
import os

import pytest
from sklearn.linear_model import RidgeClassifier

from graphbench_mgnn import evaluate, register_method
from graphbench_mgnn.evaluation import resources, runner
from graphbench_mgnn.evaluation.execution import local
from graphbench_mgnn.io import memory
from tests.cohorts import cohort, write_cohort

HERE = {"progress": False, "report": False, "trials": 0}
RUN = ["run", "--dataset", "synthetic", "--methods", "lr", "--trials", 0]


@pytest.mark.parametrize(
    ("membership", "files", "room"),
    [
        (
            "0::/slurm/job/step",
            {
                "slurm/job/step/memory.max": "max",
                "slurm/job/memory.max": "4000",
                "slurm/job/memory.current": "1500",
                "slurm/job/memory.stat": "anon 1000\nactive_file 200\ninactive_file 300",
                "slurm/memory.max": "9000",
                "slurm/other/memory.max": "10",
            },
            3000,
        ),
        (
            "5:cpu,cpuacct:/\n4:memory:/slurm/job\n0::/",
            {
                "memory/memory.limit_in_bytes": "9223372036854771712",
                "memory/slurm/job/memory.limit_in_bytes": "4000",
                "memory/slurm/job/memory.usage_in_bytes": "1500",
                "memory/slurm/job/memory.stat": "inactive_file 1\ntotal_inactive_file 100",
            },
            2600,
        ),
        ("0::/as/the/host/sees/a/container", {"memory.max": "700"}, 700),
    ],
)
def test_memory_is_what_the_own_control_group_has_left(
    tmp_path, monkeypatch, membership, files, room
):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "membership")
    assert memory.available_memory() == room


def test_workers_start_only_for_work_that_repays_them(monkeypatch):
    handed_over = []

    def workers(datasets, units, jobs, memory):
        handed_over.append(len(units))
        return local.in_this_process(datasets, units)

    monkeypatch.setattr(resources, "cpu_count", lambda: 8)
    monkeypatch.setattr(local, "in_worker_processes", workers)
    monkeypatch.setattr(local, "WORKER_START_SECONDS", 600)
    expected = evaluate("lr", cohort(), **HERE).predictions
    assert handed_over == []
    evaluate("lr", cohort(), jobs=2, **HERE)
    monkeypatch.setattr(local, "WORKER_START_SECONDS", 0)
    assert evaluate("lr", cohort(), **HERE).predictions.equals(expected)
    monkeypatch.setattr(runner, "SMALL_COHORT", 100)
    evaluate("lr", cohort(), **HERE)
    assert handed_over == [9, 8, 9]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*RUN, "--dataset=adni-sim"], "--dataset was given 2 times"),
        ([*RUN, "--methods", "svm"], "Join the names with commas"),
        ([*RUN, "--set", "lr.C=1", "--set", "lr.C=2"], "lr.C was given twice"),
        ([*RUN, "--scheduler", "tcp://127.0.0.1:1", "--memory", 4], "Omit --jobs and --memory"),
        ([*RUN, "--scheduler", ""], "--scheduler is empty"),
        ([*RUN, "--memory", "nan"], "must be above 0"),
        (["inspect", "synthetic", "--target", "a", "--target", "b"], "--target was given 2"),
        (["compare", "edges", "--dataset", "a", "--dataset", "b"], "--dataset was given 2"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(cli, arguments, cause):
    code, printed = cli(*arguments)
    assert code == 2
    assert cause in printed


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_works(tmp_path, monkeypatch, code):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    for method in ("lr", "svm"):
        result = evaluate(method, cohort(), out=tmp_path, **HERE)
    assert {"lr", "svm"} <= set(result.scores["method"])


def test_ctrl_c_says_how_to_continue(cli, tmp_path):
    class Interrupted(RidgeClassifier):
        def fit(self, *data):
            if len(data[0]) > 16:  # not while the method is merely tried out
                raise KeyboardInterrupt
            return super().fit(*data)

    write_cohort(tmp_path / "cohort", cohort().matrices)
    register_method("stopped")(lambda: Interrupted())
    code, printed = cli("run", "--dataset", "cohort", "--methods", "stopped", "--out", "r")
    assert code == 130
    assert "Finished folds are kept in r. Repeat the command to continue." in printed
