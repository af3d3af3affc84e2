import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.multivariate.manova import MANOVA
from statsmodels.stats.multitest import multipletests

from graphbench_mgnn.errors import InputError
from graphbench_mgnn.groupstats import inference
from graphbench_mgnn.groupstats.design import make_design
from graphbench_mgnn.groupstats.inference import Inference, run_tests
from graphbench_mgnn.groupstats.permutation import draw_orders

SUBJECTS = 36
RANDOM = np.random.default_rng(0)
COVARIATES = pd.DataFrame({"age": RANDOM.normal(70, 5, SUBJECTS), "site": np.arange(SUBJECTS) % 3})
VARIABLES = {
    "two groups": np.arange(SUBJECTS) < 13,
    "three groups": np.array(list("abc"))[np.arange(SUBJECTS) // 12],
    "continuous": RANDOM.normal(size=SUBJECTS) + COVARIATES["age"].to_numpy() / 5,
}


def random_features(places, bands):
    features = np.random.default_rng(1).standard_normal((SUBJECTS, places, bands))
    features[:13, ::2] += 0.8
    return features + COVARIATES["age"].to_numpy()[:, None, None] / 10


def regressors(variable, adjusted):
    tested = pd.get_dummies(variable, drop_first=True) if variable.dtype.kind != "f" else variable
    nuisance = [np.ones(SUBJECTS)]
    if adjusted:
        nuisance += [COVARIATES["age"], COVARIATES["site"] == 1, COVARIATES["site"] == 2]
    return np.column_stack([tested]).astype(float), np.column_stack(nuisance)


def run(features, variable, adjusted=False, **options):
    design = make_design(variable, COVARIATES if adjusted else None, equal_spread=True)
    return run_tests(
        features, features[..., 0], design, Inference(**options), features.shape[2] > 1
    )


@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize("kind", VARIABLES)
def test_statistics_equal_statsmodels_manova(kind, adjusted):
    features = random_features(4, 3)
    table = run(features, VARIABLES[kind], adjusted, correction="fdr")
    tested, nuisance = regressors(VARIABLES[kind], adjusted)
    model = np.hstack([tested, nuisance])
    hypothesis = [("h", np.eye(model.shape[1])[: tested.shape[1]])]
    for place, row in table.iterrows():
        expected = MANOVA(features[:, place], model).mv_test(hypothesis)["h"]["stat"]
        statistic = expected["Value"]["Pillai's trace"]
        if tested.shape[1] == 1:
            statistic = expected["Value"]["Hotelling-Lawley trace"] * (SUBJECTS - model.shape[1])
        assert row["statistic"] == pytest.approx(statistic, rel=1e-8)
        assert row["p"] == pytest.approx(expected["Pr > F"]["Pillai's trace"], rel=1e-8)


def test_one_band_is_a_t_test_with_cohens_d():
    features, groups = random_features(6, 1), VARIABLES["two groups"]
    table = run(features, groups, correction="fdr")
    expected = stats.ttest_ind(features[groups, :, 0], features[~groups, :, 0])
    np.testing.assert_allclose(table["statistic"], expected.statistic)
    np.testing.assert_allclose(table["p"], expected.pvalue)
    np.testing.assert_allclose(table["effect_size"], expected.statistic * (1 / 13 + 1 / 23) ** 0.5)
    assert list(table["direction"] == "True > False") == list(expected.statistic > 0)


def test_adjusted_effect_sizes_equal_statsmodels():
    features = random_features(1, 1)
    values = features[:, 0, 0]
    fits = {k: sm.OLS(values, np.hstack(regressors(v, True))).fit() for k, v in VARIABLES.items()}
    found = {k: run(features, v, True, correction="fdr").iloc[0] for k, v in VARIABLES.items()}
    two, three, line = fits.values()
    assert found["two groups"]["effect_size"] == pytest.approx(two.params[0] / two.scale**0.5)
    t = line.tvalues[0]
    assert found["continuous"]["effect_size"] == pytest.approx(t / (t**2 + line.df_resid) ** 0.5)
    reduced = sm.OLS(values, regressors(VARIABLES["three groups"], True)[1]).fit()
    assert found["three groups"]["effect_size"] == pytest.approx(1 - three.ssr / reduced.ssr)
    assert found["three groups"]["statistic"] == pytest.approx(three.compare_f_test(reduced)[0])
    assert found["three groups"]["direction"] == "highest in a"


@pytest.mark.parametrize(("ours", "theirs"), [("fdr", "fdr_bh"), ("bonferroni", "bonferroni")])
def test_corrections_equal_statsmodels(ours, theirs):
    table = run(random_features(30, 2), VARIABLES["two groups"], correction=ours)
    rejected, corrected, *_ = multipletests(table["p"], method=theirs)
    np.testing.assert_allclose(table["p_corrected"], corrected)
    assert list(table["significant"]) == list(rejected)


def plain_trace(values, tested, nuisance):
    def errors(model):
        residuals = values - model @ np.linalg.lstsq(model, values)[0]
        return residuals.T @ residuals

    total = errors(nuisance)
    return np.trace(np.linalg.solve(total, total - errors(np.hstack([tested, nuisance]))))


@pytest.mark.parametrize("bands", [1, 3])
@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize("kind", ["two groups", "three groups"])
def test_permutations_equal_a_plain_freedman_lane(kind, adjusted, bands, monkeypatch):
    monkeypatch.setattr(inference, "COLUMNS_AT_ONCE", 6)  # so that maxima span several chunks
    features = random_features(9, bands)
    tested, nuisance = regressors(VARIABLES[kind], adjusted)
    places = features.transpose(1, 0, 2)
    fitted = nuisance @ np.linalg.pinv(nuisance) @ places
    null = [
        max(
            plain_trace(y, tested, nuisance) for y in fitted + (places - fitted)[:, order.argsort()]
        )
        for order in draw_orders(SUBJECTS, 59, seed=4)
    ]
    expected = [(1 + (null >= plain_trace(y, tested, nuisance)).sum()) / 60 for y in places]
    table = run(features, VARIABLES[kind], adjusted, permutations=59, seed=4)
    np.testing.assert_allclose(table["p_corrected"], expected)


def test_bands_that_repeat_others_add_no_degrees_of_freedom():
    two = random_features(5, 2).astype(np.float32)
    five = two @ np.random.default_rng(2).standard_normal((2, 5), np.float32)
    expected, found = (run(f, VARIABLES["two groups"], permutations=99) for f in (two, five))
    assert (found["rank"] == 2).all()
    columns = ["statistic", "p", "p_corrected"]
    np.testing.assert_allclose(found[columns], expected[columns], rtol=1e-3)


def test_shuffles_that_tie_with_the_data_count_against_it():
    # One subject has the only non-zero value, so half of all shuffles give the same statistic.
    features = np.eye(SUBJECTS)[:, :1, None]
    table = run(features, np.arange(SUBJECTS) < 18, permutations=99)
    assert table["p_corrected"][0] == 1


def test_a_place_that_covariates_explain_is_no_finding():
    features = np.ones((1, 2, 1)) * COVARIATES["age"].to_numpy()[:, None, None]
    table = run(features, VARIABLES["two groups"], adjusted=True, permutations=99)
    assert table[["rank", "p", "p_corrected"]].to_numpy().tolist() == [[0, 1, 1]] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"permutations": 10}, "at least 19"),
        ({"permutations": 10**9}, "at most"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"correction": "bonferoni"}, "Did you mean 'bonferroni'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Inference(**options)
