import re

from graphbench_mgnn import evaluate
from graphbench_mgnn.reporting.leaderboards import board
from tests.cohorts import cohort


def test_80_columns_hold_the_ranking_first_and_a_line_for_each_question(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    results = evaluate("lr,krr", cohort(effect=0), trials=0, jobs=1, progress=False)
    board.show(results.standings)
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80
    headings = [" ".join(line.split()) for line in lines if line.startswith("Method")]
    assert headings[0] == "Method Balanced accuracy Accuracy Weighted precision Weighted recall"
    said = results.conclusion.splitlines()
    assert " ".join(said) in " ".join(" ".join(lines).split())
    assert len(said) == 8
    assert all(re.search(r"\d\.\d\d.*p [=<≤] \d", line) for line in said[:-1])
    assert "sensitivity" in said[-1]
    assert said[0].startswith("No signal is shown")
    assert all("The test can miss a true score below about 0." in line for line in said[:2])
