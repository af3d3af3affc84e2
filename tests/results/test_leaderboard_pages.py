"""What leaderboards are called, and a suite's place among them."""

import shlex
from pathlib import Path

from graphbench_mgnn import evaluate, evaluate_suite, load_run
from tests.cohorts import cohort, symmetric, write_cohort

QUIETLY = {"jobs": 1, "progress": False, "report": False, "trials": 0}


def test_boards_are_named_for_their_data_and_protocol(cli):
    runs = [
        evaluate("lr", cohort(), out="a", **QUIETLY),
        evaluate("lr", cohort(), out="b", folds=4, objective="accuracy", **QUIETLY),
        evaluate("lr", cohort((31, 30)), out="c", **QUIETLY),
        evaluate("krr", cohort(), out="d", **QUIETLY),
    ]
    assert cli("leaderboard", *(run.folder for run in runs))[0] == 0
    assert {page.name for page in Path("leaderboards").glob("*.md")} == {
        "README.md",
        "cohort-0-trials.md",
        "cohort-0-trials-2.md",
        "cohort-4-folds-0-trials-objective-accuracy.md",
    }
    assert "| krr" in Path("leaderboards/cohort-0-trials.md").read_text("utf-8")


def test_a_pages_command_repeats_a_corrected_run(cli):
    write_cohort(Path("datasets/mine"), symmetric(48), site=list("aab") * 16, age=range(20, 68))
    rules = {"harmonize": "site", "deconfound": "age", "controls": "age < 60", "fold_seed": 2}
    first = evaluate("krr", "mine", out="first", **rules, **QUIETLY)
    cli("leaderboard", "first")
    page = next(Path("leaderboards").glob("mine*.md")).read_text("utf-8")
    words = shlex.split(page.partition("python -m graphbench_mgnn")[2].splitlines()[0])
    assert cli(*words, "--out", "again", "--jobs", 1)[0] == 0
    assert load_run("again").predictions.equals(first.predictions)


def test_a_suite_is_the_front_page_and_is_replaced_only_when_asked(cli):
    tasks = [{"dataset": cohort(), "repeats": 1}]
    first = evaluate_suite("lr,krr", tasks, out="first", **QUIETLY)
    evaluate_suite("lr", tasks, out="second", **QUIETLY)
    assert cli("leaderboard", "first")[0] == cli("leaderboard", "--check")[0] == 0
    front = Path("leaderboards/README.md")
    for name, score in first.ranking.set_index("method")["score"][["lr", "krr"]].items():
        assert any(
            f"| {name} " in row and f"{score:.3f}" in row
            for row in front.read_text("utf-8").splitlines()
        )
    assert "(suite-custom.svg)" in front.read_text("utf-8")
    assert ">krr<" in Path("leaderboards/suite-custom.svg").read_text("utf-8")

    code, printed = cli("leaderboard", "second")
    assert code != 0
    assert "--replace" in printed
    assert "krr" in front.read_text("utf-8")
    assert cli("leaderboard", "second", "--replace")[0] == 0
    assert "krr" not in front.read_text("utf-8")
