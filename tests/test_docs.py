"""The manual's Python examples run as written."""

import re
from pathlib import Path

import pytest

from graphbench_mgnn import load_dataset, make_method

ROOT = Path(__file__).parents[1]


def run_examples(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {"__name__": "__main__"})


@pytest.mark.parametrize("page", ["README.md", "docs/your-data.md", "docs/methods.md"])
def test_examples_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    run_examples(page)


def test_the_plugin_examples_work(monkeypatch, capsys):
    pytest.importorskip("grakel")
    monkeypatch.chdir(ROOT)
    run_examples("docs/extending.md")
    printed = capsys.readouterr().out
    assert "| my-gnn" in printed
    assert "| ridge" in printed
    example = load_dataset("datasets/example")
    assert make_method("nh-svm").fit(example, example.labels).score(example, example.labels) > 0.7
