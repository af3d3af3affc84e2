from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score
from torch import nn
from torch_geometric.nn import GCNConv, global_mean_pool

from graphbench_mgnn import GraphDataset, InputError, evaluate, register_method
from graphbench_mgnn.data.graphs import Graphs
from graphbench_mgnn.evaluation.protocol import Protocol
from graphbench_mgnn.evaluation.splits import inner_splits, outer_splits
from tests.cohorts import cohort

HERE = {"jobs": 1, "progress": False}


def predictions(result, method):
    return result.predictions.query("method == @method").reset_index(drop=True)


def test_results_depend_on_neither_jobs_nor_order_nor_company():
    @register_method("my-gnn", inputs="graphs", space={"hidden": [4, 8]})
    class Own(nn.Module):
        def __init__(self, in_channels, num_classes, hidden=8):
            super().__init__()
            self.conv, self.out = GCNConv(in_channels, hidden), nn.Linear(hidden, num_classes)

        def forward(self, batch):
            assert batch.y is None
            x = self.conv(batch.x, batch.edge_index, batch.edge_weight).relu()
            return self.out(global_mean_pool(x, batch.batch))

    methods = ["graph2vec", "mgnn", "my-gnn", "svm", "wl-svm"]
    together = evaluate(methods[::-1], cohort(), quick=True, jobs=2)
    for method in methods:
        alone = evaluate(method, cohort(), quick=True, **HERE)
        pd.testing.assert_frame_equal(
            *(predictions(r, method) for r in (alone, together)), check_exact=True
        )
    other_seed = evaluate("svm", cohort(), quick=True, seed=1, **HERE)
    assert not predictions(other_seed, "svm").equals(predictions(together, "svm"))


def test_a_crash_is_reported_while_the_others_finish():
    @register_method("broken", space={"depth": [1, 2]})
    def broken(depth=1):
        raise RuntimeError("no such luck")

    result = evaluate("broken,lr", cohort(), trials=2, **HERE)
    assert result.failures == {"broken": "RuntimeError: no such luck"}
    assert set(result.scores["method"]) == {"lr", "majority", "confounds"}


def test_a_method_beyond_memory_is_skipped_with_the_reason():
    result = evaluate("mgnn-paper,lr", cohort(nodes=120), trials=0, memory=1.2, **HERE)
    assert "mgnn-paper: skipped: needs about 1.6 GB" in result.to_markdown()
    assert "lr" in result.by_method


def site_driven():
    """Sites differ in prevalence and in connectivity; classes don't differ at all."""
    dataset = cohort((90, 90), effect=0)
    moved = np.random.default_rng(0).random(180) < 0.15
    site = 2 * (dataset.labels ^ moved) + np.arange(180) % 2
    matrices = dataset.matrices + (site // 2)[:, None, None] * np.float32(0.3) * (1 - np.eye(12))
    return GraphDataset.from_matrices(matrices, dataset.labels, pd.DataFrame({"site": site}))


def test_a_site_effect_is_not_sold_as_imaging():
    result = evaluate("lr", site_driven(), trials=0, **HERE)
    assert "lr is better than chance" in result.conclusion
    assert "Imaging beats" not in result.conclusion
    assert "Within sites, no method is shown to" in result.conclusion
    cleaned = evaluate("lr", site_driven(), trials=0, deconfound="site", **HERE)
    assert cleaned.standings.holds("better_than_chance", "lr") is False


def test_a_real_effect_is_called_one():
    conclusion = evaluate("lr", cohort((60, 60)), trials=0, **HERE).conclusion
    assert "Imaging beats the confounds: lr" in conclusion
    assert "Within sites, lr is better than chance" in conclusion


def test_whole_sites_are_held_out_in_tuning_too_and_scored_pooled():
    dataset = cohort((40, 30), effect=0.15)
    site = np.where((dataset.labels == 0) & (np.arange(70) < 15), 9, np.arange(70) % 3)
    dataset.participants["site"] = site.astype(str)
    protocol = Protocol(folds=4, split="site")
    for split in outer_splits(dataset, protocol):
        for train, test in [(split.train, split.test), *inner_splits(dataset, split, protocol)]:
            assert not set(site[train]) & set(site[test])
    result = evaluate("lr", dataset, split="site", trials=2, **HERE)
    rows = predictions(result, "lr")
    assert (rows["fold"].nunique(), len(rows)) == (4, 70)
    score = result.leaderboard.set_index("method")["balanced_accuracy"]["lr"]
    assert score == pytest.approx(balanced_accuracy_score(rows["true"], rows["predicted"]))


def test_another_cohort_is_aligned_by_region_and_class_names():
    @register_method("plain-ridge", balance="none")
    def ridge():
        return RidgeClassifier()

    names = pd.DataFrame({"name": list("abcdefghijkl")})
    train, test = replace(cohort(), regions=names), cohort(seed=1)
    flipped = Graphs(test.matrices[:, ::-1, ::-1].copy())
    shuffled = replace(
        test, graphs=flipped, regions=names[::-1], labels=1 - test.labels, classes=["1", "0"]
    )
    rows = predictions(evaluate("plain-ridge", train, test_dataset=shuffled, **HERE), "plain-ridge")
    upper = (slice(None), *np.triu_indices(12, 1))
    expected = (
        RidgeClassifier()
        .fit(train.matrices[upper], train.labels)
        .decision_function(test.matrices[upper])
    )
    assert np.corrcoef(np.log(rows["score_1"] / rows["score_0"]), expected)[0, 1] > 0.99999
    assert rows["true"].astype(int).tolist() == test.labels.tolist()


def test_a_seed_from_numpy_is_that_seed():
    runs = [evaluate("krr", cohort(), seed=seed, **HERE) for seed in (3, np.arange(4)[3])]
    assert runs[0].predictions.equals(runs[1].predictions)


@pytest.mark.parametrize(
    ("dataset", "options", "cause"),
    [
        (cohort((9,)), {}, "only one class"),
        (cohort((9, 2)), {}, "Class '1' has 2 people, too few for 3 folds"),
        (cohort(), {"settings": {"lr": {"c": 1}}}, "Did you mean 'C'"),
        (cohort(), {"settings": {"lr": {"C": -1}}}, "setting lr.C=-1 is not valid"),
        (cohort(), {"settings": {"dnn": {"epochs": "many"}}}, "whole number"),
        (cohort(), {"settings": {"svm": {"C": 1}}}, "Unknown method in this run"),
        (cohort(), {"deconfound": "weight"}, "Unknown column"),
        (cohort(), {"deconfound": 3}, "Unknown column"),
        (cohort(), {"fold_seed": -1}, "fold_seed= must be a whole number from 0, not -1"),
        (cohort(), {"splits": [(range(30), range(29, 42))]}, "both the training and the test"),
        (cohort(), {"test_dataset": cohort()[:9]}, "both the training and the test"),
        (cohort(), {"test_dataset": cohort(nodes=9)}, "12 regions and the test cohort 9"),
        (cohort(), {"folds": 1}, "at least 2"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(tmp_path, dataset, options, cause):
    with pytest.raises(InputError, match=cause):
        evaluate("lr,dnn", dataset, out=tmp_path / "run", **options, **HERE)
    assert not (tmp_path / "run").exists()
