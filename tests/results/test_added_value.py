from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB

from benchmarks import added_value as simulation
from benchmarks.calibration import from_margins
from graphbench_mgnn import evaluate, load_run
from graphbench_mgnn.results.added_value import adds_verdicts, alone_and_combined
from graphbench_mgnn.results.covariate_model import Terms
from graphbench_mgnn.results.samples import Split
from graphbench_mgnn.results.scoring import Fold, Scorer
from graphbench_mgnn.tasks import Classification, Regression
from tests.cohorts import aged, cohort


def verdict(shape, has_classes, effect):
    rng, risk = np.random.default_rng(0), simulation.SHAPES[shape]
    made = simulation.cohort(rng, risk, 240, has_classes, effect, noise=0.1)
    return simulation.verdict(*made, has_classes)


@pytest.mark.parametrize("has_classes", [True, False])
def test_imaging_gets_credit_only_for_what_the_covariates_lack(has_classes):
    for shape in ("age band", "age by site"):
        none = verdict(shape, has_classes, effect=0)
        assert not none["holds"]
        assert none["low"] < 0.005
    some = verdict("U-shaped age", has_classes, effect=1)
    assert some["holds"]
    assert 0 < some["low"] < some["gain"] < some["high"]


def test_no_family_is_scored_by_a_combination_that_its_labels_trained():
    rng = np.random.default_rng(1)
    table, features, labels = simulation.cohort(rng, simulation.SHAPES["age band"], 90, False, 1)
    split, families = Split(0, 0, np.arange(60), np.arange(60, 90)), np.arange(90) // 2
    method = Fold(0, split.test, simulation.predictions(features, labels, split, False))
    scorer = Scorer(Regression(), labels, np.arange(90), families)
    changed = replace(scorer, labels=labels + 9 * (families == 30))
    before, after = (
        [
            fold.predictions.predicted
            for fold in alone_and_combined(s, split, [method], Terms.of(table))
        ]
        for s in (scorer, changed)
    )
    np.testing.assert_array_equal(before[0], after[0])
    np.testing.assert_allclose(before[1][:2], after[1][:2])
    assert not np.allclose(before[1][2:], after[1][2:])


@pytest.mark.parametrize("dataset", [cohort(), aged()], ids=["classes", "regression"])
def test_every_run_with_covariates_gives_the_gain(dataset, tmp_path):
    evaluate("krr", dataset, trials=0, out=tmp_path, report=False, progress=False)
    (row,) = load_run(tmp_path).added_value.itertuples()
    assert row.holds
    assert row.gain == pytest.approx(row.combined - row.confounds)
    assert row.gain > 0.2
    assert "adds_to_confounds" in set(pd.read_csv(tmp_path / "verdicts.csv")["question"])


def test_after_a_no_the_conclusion_speaks_of_the_best_method():
    methods = {"bayes": GaussianNB(), "guess": DummyClassifier()}
    results = evaluate(methods, cohort(), trials=0, jobs=1, progress=False)
    for one in results.record["verdicts"]:
        if one["question"] == "adds_to_confounds":
            gain = -0.01 * (one["method"] == "bayes")
            one.update(holds=False, gain=gain, estimate=0.7 + gain)
    assert "not shown to add to the confounds (bayes:" in results.conclusion


def test_luck_that_the_folds_share_is_no_gain_over_useless_covariates():
    rng, rows = np.random.default_rng(0), np.arange(600)
    margins = 0.08 * (rows % 2 - 0.5) + rng.normal(size=600)
    splits = [Split(0, n, np.setdiff1d(rows, t), t) for n, t in enumerate(np.split(rows, 3))]
    folds = {"m": [Fold(0, s.test, from_margins(margins[s.test])) for s in splits]}
    scorer = Scorer(Classification(("a", "b")), rows % 2, rows, rows)
    (adds,) = adds_verdicts(scorer, splits, folds, pd.DataFrame({"age": rows // 2 % 50}))
    assert adds["low"] > 0  # a lead of this size is common in cross-validation without signal
    assert not adds["holds"]
