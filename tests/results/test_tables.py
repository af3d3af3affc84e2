import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from graphbench_mgnn import InputError, evaluate, load_run, register_method
from graphbench_mgnn.reporting import explanations, training_figures
from graphbench_mgnn.results.breakdown import Breakdown
from graphbench_mgnn.results.scoring import Fold, Scorer
from graphbench_mgnn.tasks import Predictions, Regression
from tests.cohorts import cohort

HERE = {"jobs": 1, "progress": False}


@pytest.mark.parametrize(("label", "rate"), [(0, "specificity"), (1, "sensitivity")])
def test_a_test_set_of_one_class_gets_the_rate_that_it_defines(label, rate, tmp_path):
    dataset = cohort()
    test = np.flatnonzero(dataset.labels == label)[:8]
    splits = [(np.setdiff1d(range(len(dataset)), test), test)]
    results = evaluate("krr", dataset, splits=splits, trials=0, out=tmp_path, **HERE)
    assert results.conclusion.splitlines()[-1].startswith(f"For class 1, krr has {rate} 1.00")


def test_a_parameter_never_overwrites_a_tables_own_column():
    @register_method("mine", space={"method": ["a", "b"]})
    def mine(method="a"):
        return LogisticRegression()

    results = evaluate("mine", cohort(), trials=2, **HERE)
    assert set(results.trials["method"]) == {"mine"}
    assert set(results.trials["param_method"]) == {"a", "b"}
    assert set(results.hyperparameters["method"]) == {"mine", "majority", "confounds"}


def test_a_calibration_bin_counts_a_person_by_their_share_of_it():
    rows = np.arange(30)
    # In one of five repeats, the lower and upper halves trade places.
    values, baseline = 1.0 * rows, np.zeros((30, 1))
    folds = [Fold(n, rows, Predictions(values if n else values[::-1], baseline)) for n in range(5)]
    breakdown = Breakdown(Scorer(Regression(), values, rows, rows), None, False, None)
    bins = breakdown.calibration(folds)
    assert [one["people"] for one in bins] == [round(15 / (0.8**2 + 0.2**2))] * 2


def test_what_a_run_lacks_is_refused_by_name(finished_run, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(finished_run.parent))
    results = load_run("~/run")
    with pytest.raises(InputError, match="Unknown finished method"):
        training_figures.plot_tuning(results, "svm")
    with pytest.raises(InputError, match="lr learned no scales"):
        explanations.plot_resolutions(results, "lr")
    with pytest.raises(InputError, match="top= must be a whole number"):
        results.explain(top=2.5)
