import html
import json
import re
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.svm import LinearSVR

from graphbench_mgnn import evaluate, registry
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.description import describe
from graphbench_mgnn.datasets import credit
from graphbench_mgnn.reporting.bibliography import Bibliography, works_in
from graphbench_mgnn.reporting.manuscript import Manuscript
from tests.cohorts import aged, cohort, symmetric, write_cohort

RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "subject": [f"s{n}" for n in range(60)],
        "age": RNG.normal(40, 9, 60),
        "sex": RNG.choice(["female", "male"], 60),
        "site": RNG.choice([*"abc"], 60, p=[0.5, 0.4, 0.1]),
    }
)


def p_values(labels, table=PEOPLE):
    data = describe(Cohort.from_matrices(symmetric(len(table), 4), labels, table))
    return {variable["name"]: variable.get("p") for variable in data["variables"]}


def test_the_cohort_tables_tests_count_each_person_once():
    ill = np.arange(60) < 25
    found = p_values(ill)
    welch = stats.ttest_ind(PEOPLE["age"][ill], PEOPLE["age"][~ill], equal_var=False)
    assert found["age"] == pytest.approx(welch.pvalue)
    sex, site = (pd.crosstab(PEOPLE[name], ill) for name in ("sex", "site"))
    assert found["sex"] == pytest.approx(stats.chi2_contingency(sex, correction=False).pvalue)
    assert found["site"] == pytest.approx(stats.chi2_contingency(site).pvalue, abs=0.08)
    assert p_values(np.tile(ill, 2), pd.concat([PEOPLE] * 2)) == found
    assert set(p_values(np.arange(120) < 60, pd.concat([PEOPLE] * 2)).values()) == {None}


def test_a_regressions_covariates_are_tested_against_its_target():
    score = RNG.normal(size=60)
    found = p_values(score)
    assert found["age"] == pytest.approx(stats.pearsonr(score, PEOPLE["age"]).pvalue)
    by_site = [score[PEOPLE["site"] == site] for site in "abc"]
    assert found["site"] == pytest.approx(stats.kruskal(*by_site).pvalue)


def test_every_built_in_method_and_cohort_has_its_full_reference():
    rows = json.loads(files("graphbench_mgnn.methods").joinpath("rows.json").read_text("utf-8"))
    texts = [registry.get_method(name).citation for name in rows]
    texts += [getattr(load, "credit", "") for load in registry.datasets().values()]
    assert [text for text in texts if text and not works_in(text)] == []
    assert works_in(credit.ADHD200) == ["adhd2012", "bellec2017"]
    assert works_in("He et al. (2020), Momentum contrast") == []
    assert works_in("Wang et al. (2019), Dynamic graph attention for fMRI") == []
    assert works_in("Lee (2020), Deep neural networks and the brain") == []


def test_a_users_citation_stays_text_in_bibtex():
    works = Bibliography()
    assert works.cite_text("Lee (2024), 100% }, @x{ \\input") == "Lee, 2024"
    entry = works.bibtex()
    depth = np.cumsum([(letter == "{") - (letter == "}") for letter in entry[entry.index("{") :]])
    assert (depth[:-2].min(), depth[-1]) == (1, 0)
    assert ("\\input" in entry, "100\\%" in entry) == (False, True)


def test_the_methods_name_every_exclusion_and_option_and_cite_what_they_list(cli, tmp_path):
    motion = np.where(np.arange(42) % 10 == 3, 0.9, np.linspace(0.1, 0.2, 42))
    write_cohort(tmp_path / "c", cohort().matrices, mean_fd=motion, age=RNG.uniform(20, 60, 42))
    options = ["--where", "mean_fd<0.5", "--exclude", "sub-02", "--deconfound", "age"]
    options += ["--set", "lr.C=0.5", "--repeats", 2, "--seed", 7, "--trials", 0, "--jobs", 1]
    assert cli("run", "--dataset", "c", "--methods", "lr", "--out", "r", *options)[0] == 0
    page = html.unescape((tmp_path / "r/report.html").read_text("utf-8"))
    methods = page[page.index("<h2>Methods paragraph") : page.index("<h2>References")]
    for words in (
        "of 42 entries after we excluded 1 by name and 4 for not meeting mean_fd<0.5",
        "effect of age was removed",
        "fixed C at 0.5",
        "repeated 2 times (random seed 7)",
    ):
        assert words in methods
    keys = re.findall(
        r"^@\w+\{[a-z]+(\d{4}),", (tmp_path / "r/references.bib").read_text("utf-8"), re.M
    )
    assert sorted(keys) == sorted(re.findall(r", (\d{4})[;)]", methods)) != []
    headings = re.findall(r"<h2>(\w+ ?\w*)", page)
    assert headings[:3] == ["The connections", "How well", "Cohort"]
    assert page.index("lr: confusion") > page.index("<details><summary>lr")


@pytest.mark.parametrize(("make", "metric"), [(cohort, "auroc"), (aged, "r2")])
def test_every_further_check_has_its_line_its_section_and_its_sentence(make, metric, tmp_path):
    dataset = make(nodes=6, sex=["female", "male"] * 21)
    checks = {"permutations": 39, "learning_curve": True, "by": "sex", "harmonize": "site"}
    results = evaluate("krr", dataset, trials=0, jobs=1, progress=False, out=tmp_path, **checks)
    said, page = results.conclusion, (tmp_path / "report.html").read_text("utf-8")
    first = results.learning_curve.query("method == 'krr' and metric == @metric").iloc[0]
    assert f"{first['score']:z.2f} with {first['people']:.0f}" in said
    assert f"of {results.added_value['gain'][0]:z.3f}, 95% interval" in said
    assert "Against 39 shuffles of the labels within sites, krr is better" in said
    assert re.search(r"By sex, krr has .* for female and .* for male", said)
    for words in ("<h2>Does imaging add", "<h2>Against shuffled", "<h2>By sex", "<h2>Would more"):
        assert words in page
    for words in ("with ComBat (Johnson", "39 permutations", "scored by sex", "the learning curve"):
        assert words in page
    if results.classes:
        sensitivity = results.diagnostics.set_index("method")["sensitivity"]["krr"]
        assert f"krr has sensitivity {sensitivity:.2f}" in said
        assert f"ROC for {results.positive}" in (tmp_path / "figures/roc.svg").read_text("utf-8")


def test_a_method_is_described_as_what_it_is_and_not_by_its_name():
    results = evaluate(["lr", {"svm": LinearSVR()}], aged(), trials=0, jobs=1, progress=False)
    models = Manuscript(results.standings).paragraphs()[1]
    assert "linear regression (lr; Hoerl and Kennard, 1970) and svm." in models
