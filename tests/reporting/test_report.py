import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from benchmarks.stock import classical
from graphbench_mgnn import InputError, evaluate, load_run, make_method, register_method
from graphbench_mgnn.pipeline.features import Features
from graphbench_mgnn.pipeline.importance import edge_rankings
from graphbench_mgnn.pipeline.recipe import Recipe
from graphbench_mgnn.reporting.text import Table
from tests.cohorts import PLANTED, cohort, write_cohort

HERE = {"jobs": 1, "progress": False}
HOSTILE = ['<img src="http://127.0.0.1:9/x">', r"$\frac{$ & 100%_"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    names = [f"={HOSTILE[n % 2]}{n}" for n in range(12)]
    places = np.random.default_rng(0).uniform(-40, 40, (12, 3))
    regions = pd.DataFrame(places, columns=list("xyz")).assign(name=names)
    dataset = replace(cohort((60, 45)), classes=HOSTILE, regions=regions, name=HOSTILE[0])
    dataset.excluded = {"no label": ["sub-0999x"]}
    folder = tmp_path_factory.mktemp("run")
    evaluate("mgnn,lr,dnn,svm", dataset, trials=2, out=folder, **HERE)
    return folder


@pytest.mark.parametrize("method", ["mgnn", "lr", "dnn"])
def test_explain_finds_planted_edges_from_the_run_folder(run, cli, method):
    code, printed = cli("explain", run, "--method", method, "--top", 6, "--ranking", "gradient")
    edges = pd.read_csv(run / "explain" / method / "edges.csv")
    assert (code, "noise" in printed) == (0, False)
    assert " ".join(edges.columns[:7]) == "region_a region_b name_a name_b i j importance"
    assert (
        len(set(zip(edges["region_a"] - 1, edges["region_b"] - 1, strict=True)) & set(PLANTED)) >= 5
    )
    assert edges["importance"].is_monotonic_decreasing
    assert (edges["stronger_in"][0], edges["name_a"][0][:2]) == (HOSTILE[1], "'=")


def test_mgnn_is_explained_by_its_first_layer_by_default(run):
    explanation = load_run(run).explain("mgnn", top=3)
    pairs = explanation.edges[["region_a", "region_b"]].to_numpy() - 1
    assert explanation.ranking == "first-layer"
    assert set(map(tuple, pairs)) <= set(PLANTED)


@pytest.mark.parametrize("method", ["mgnn", "dnn", "lr"])
def test_the_gradient_ranking_equals_finite_differences(method):
    dataset = cohort((8, 8), nodes=5)
    model = make_method(method).fit(dataset.matrices, dataset.labels)
    features = Features(Recipe(model.method), dataset)
    ours = edge_rankings(model.fitted_, features, np.arange(16))["gradient"]
    slopes = []
    for a, b in zip(*np.triu_indices(5, 1), strict=True):
        nudge = np.zeros((5, 5))
        nudge[a, b] = nudge[b, a] = 2e-4
        up, down = (np.log(model.predict_proba(dataset.matrices + n)) for n in (nudge, -nudge))
        slopes.append(np.diff(up - down).mean())
    expected = np.abs(slopes) * classical.edge_vectors(dataset.matrices).std(axis=0)
    np.testing.assert_allclose(ours / ours.max(), expected / expected.max(), atol=0.03)


def test_noise_is_called_noise_and_plugins_can_rank_edges():
    @register_method("bayes")
    class Bayes(GaussianNB):
        def edge_rankings(self, matrices):
            return {"gap": abs(self.theta_[0] - self.theta_[1])}

    results = evaluate("bayes,svm", cohort(nodes=40, effect=0), trials=0, **HERE)
    explanation = results.explain("bayes", top=5, ranking="gap")
    assert "not shown to be better than chance" in explanation.cautions[0]
    assert "unstable" in explanation.cautions[1]
    with pytest.raises(InputError, match=r"ranking of svm 'gap'.* Choices: haufe\."):
        results.explain("svm", ranking="gap")


def test_the_report_names_nobody_and_keeps_text_as_text(run):
    page = (run / "report.html").read_text("utf-8")
    assert "sub-0" not in page
    assert "Left out, no label: 1." in page
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', page))
    for figure in ("mgnn-scales.svg", "mgnn-resolutions.svg", "mgnn-connections.svg", "lr-roc.svg"):
        assert (run / "figures" / figure).is_file()
    assert HOSTILE[1].replace("&", "&amp;") in (run / "figures/lr-confusion.svg").read_text("utf-8")
    assert HOSTILE[0] not in load_run(run)._repr_html_()
    assert r"\$\textbackslash{}frac\{\$ \& 100\%\_" in Table(["a"], [HOSTILE[1:]]).latex()


def test_explain_and_compare_join_on_the_same_regions(cli, tmp_path):
    dataset = cohort()
    write_cohort(tmp_path / "c", dataset.matrices, diagnosis=np.array(["CN", "AD"])[dataset.labels])
    names = [f"7Networks_LH_{'Vis' if n < 4 else 'Default'}_{n}" for n in range(12)]
    (tmp_path / "c/regions.tsv").write_text("\n".join(["name", *names]))
    cli("run", "--dataset", "c", "--methods", "svm", "--trials", 0, "--jobs", 1, "--out", "r")
    cli("explain", "r", "--top", 6)
    cli("compare", "edges", "--dataset", "c", "--method", "raw", "--permutations", 99, "--out", "o")
    top, tested = pd.read_csv("r/explain/svm/edges.csv"), pd.read_csv("o/raw_edges.csv")
    assert list(top)[:8] == list(tested)[:8]
    joined = top.merge(tested, on=list(top)[:8])
    assert (len(joined), joined["significant"].all(), set(joined["network_b"])) == (
        6,
        True,
        {"Vis"},
    )
    assert pd.read_csv("r/explain/svm/networks.csv")["pattern"].idxmax() == 0


def test_a_comparisons_report_names_nobody(cli, tmp_path):
    write_cohort(tmp_path / "c", cohort().matrices, age=[None, *range(41)])
    (tmp_path / "c/sub-02.csv").unlink()
    options = ["--covariates", "age", "--drop-incomplete", "--permutations", 99, "--out", "o"]
    assert "sub-02" in cli("compare", "edges", "--dataset", "c", *options)[1]
    page = (tmp_path / "o/report.html").read_text("utf-8")
    assert ("no scan file: 1." in page, "1 incomplete" in page, "sub-0" in page) == (
        True,
        True,
        False,
    )


def test_the_report_opens_in_a_browser_without_errors_or_requests(run, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        pytest.skip("no Chromium")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update --enable-logging=stderr"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)

    def console_messages(page):
        command = [browser, *flags.split(), f"--user-data-dir={tmp_path}/profile", page.as_uri()]
        shown = subprocess.run(command, capture_output=True, check=True, timeout=120)
        assert b"<h2>Methods paragraph</h2>" in shown.stdout
        return re.findall(rb"CONSOLE.*", shown.stderr)

    assert console_messages(run / "report.html") == []
    # The page's policy turns any outside request into a console error.
    leaky = tmp_path / "leaky.html"
    leaky.write_bytes((run / "report.html").read_bytes() + HOSTILE[0].encode())
    assert console_messages(leaky)
