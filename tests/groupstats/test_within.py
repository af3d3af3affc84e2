"""Paired tests and the interaction of group and time, against SciPy and statsmodels."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import AnovaRM

from graphbench_mgnn.datasets.load import load_cohort
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.groupstats import compare_edges, compare_surface
from tests.cohorts import symmetric
from tests.surface_samples import sphere


def study(people=20, sessions=("pre", "post"), lost=0, nodes=4):
    """Matrices and their table. People differ more than their scans do, and `lost` scans are."""
    random = np.random.default_rng(0)
    person, visit = np.divmod(np.arange(people * len(sessions)), len(sessions))
    table = pd.DataFrame({"person": person, "session": np.array([*sessions])[visit]}).assign(
        months=6 * visit + random.uniform(0, 2, len(person)),
        arm=np.where(person % 5 < 2, "drug", "sham"),
        site=np.array(list("abc"))[person % 3],
        weight=random.normal(70, 9, people)[person],
        motion=random.gamma(2, 0.1, len(person)) + 0.05 * visit,
    )
    matrices = symmetric(len(person), nodes) + 3 * symmetric(people, nodes, 1)[person]
    kept = np.sort(random.permutation(len(person))[lost:])
    table["y"] = matrices[:, 0, 1].astype(np.float32).astype(float)
    return matrices[kept].astype(np.float32), table.iloc[kept].reset_index(drop=True)


def compare(matrices, table, group, covariates=(), time=None, **options):
    options = {"method": "raw", "permutations": 99, "people": table["person"]} | options
    times = table[time] if time else None
    return compare_edges(matrices, table[group], table[list(covariates)], time=times, **options)


def changes(matrices, table):
    """post minus pre, for those who have both."""
    edges = pd.DataFrame(matrices[:, *np.triu_indices(matrices.shape[1], 1)].astype(float))
    edges = edges.set_index([table["session"], table["person"]])
    return (edges.loc["post"] - edges.loc["pre"]).dropna()


@pytest.mark.parametrize("lost", [0, 13])
def test_two_sessions_get_scipys_paired_test_by_default(lost):
    matrices, table = study(lost=lost)
    result, change = compare(matrices, table, "session"), changes(matrices, table)
    expected = stats.ttest_rel(change, 0 * change)
    np.testing.assert_allclose(result.table["statistic"], expected.statistic)
    np.testing.assert_allclose(result.table["p"], expected.pvalue)
    np.testing.assert_allclose(result.table["estimate"], change.mean())
    np.testing.assert_allclose(result.table["effect_size"], change.mean() / change.std())
    assert list(result.table["direction"] == "post > pre") == list(change.mean() > 0)
    assert list(result.losses.unpaired) == list(table.index[~table["person"].isin(change.index)])


def test_a_paired_test_needs_no_majority_and_no_order():
    matrices, table = study(40)
    kept = np.random.default_rng(0).permutation(table.query("session == 'pre' or person < 9").index)
    found = compare(matrices[kept], table.iloc[kept], "session").table["statistic"]
    np.testing.assert_allclose(
        found, compare(matrices[:18], table[:18], "session").table["statistic"]
    )


def test_three_sessions_equal_a_repeated_measures_anova():
    matrices, table = study(sessions=("v1", "v2", "v10"))
    result = compare(matrices, table, "session")
    expected = AnovaRM(table, "y", "person", ["session"]).fit().anova_table.iloc[0]
    found = result.table.iloc[0]
    assert (found["statistic"], found["p"]) == pytest.approx(expected[["F Value", "Pr > F"]].values)
    means = table.groupby("session")["y"].mean()
    assert result.contrast.estimates == ("v2 minus v1", "v10 minus v1")
    assert found["estimate_2"] == pytest.approx(means["v10"] - means["v1"])


@pytest.mark.parametrize("sessions", [("pre", "post"), ("a", "b", "c", "d")])
@pytest.mark.parametrize(
    ("group", "time", "covariates", "reduced", "tested"),
    [
        ("session", None, ["motion", "weight", "site"], "motion", "session"),
        ("months", None, ["motion"], "motion", "months"),
        ("arm", "session", [], "session", "arm:session"),
        ("site", "months", ["motion"], "months + motion", "site:months"),
        ("weight", "months", ["site"], "months + site:months", "weight:months"),
        (
            "arm",
            "session",
            ["weight", "motion"],
            "weight:session + session + motion",
            "arm:session",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:.*rank")
def test_models_equal_statsmodels(sessions, group, time, covariates, reduced, tested):
    matrices, table = study(30, sessions, lost=9)
    found = compare(matrices, table, group, covariates, time).table.iloc[0]
    small, full = (ols(f"y ~ C(person) + {reduced}{x}", table).fit() for x in ("", f" + {tested}"))
    ratio, p, regressors = full.compare_f_test(small)
    assert found["statistic"] ** (2 if regressors == 1 else 1) == pytest.approx(ratio)
    assert found["p"] == pytest.approx(p)


def test_two_groups_by_two_sessions_are_a_t_test_of_the_changes():
    matrices, table = study(30, lost=5)
    found, change = compare(matrices, table, "arm", time="session").table, changes(matrices, table)
    drug, sham = change[change.index % 5 < 2], change[change.index % 5 >= 2]
    t = stats.ttest_ind(sham, drug).statistic
    np.testing.assert_allclose(found["statistic"], t)
    np.testing.assert_allclose(found["estimate"], sham.mean() - drug.mean())
    np.testing.assert_allclose(found["effect_size"], t * (1 / len(drug) + 1 / len(sham)) ** 0.5)
    assert list(found["direction"] == "post minus pre: sham > drug") == list(t > 0)


def test_an_interactions_permutations_equal_every_way_to_trade_groups():
    matrices, table = study(10)
    options = {"permutations": 20_000, "equal_spread": True}
    found = compare(matrices, table, "arm", time="session", **options).table
    change = changes(matrices, table).to_numpy()
    drug = np.array([np.isin(range(10), chosen) for chosen in combinations(range(10), 4)])
    t = stats.ttest_ind(*(np.array([change[d] for d in side]) for side in (drug, ~drug)), axis=1)[0]
    expected = (abs(t).max(1)[:, None] >= abs(found["statistic"].to_numpy()) - 1e-9).mean(0)
    np.testing.assert_allclose(found["p_corrected"], expected, atol=0.015)


def false_findings(table, change, *model, **options):
    """In how many of 20 cohorts anything is found, when `change` is all that happens."""
    found = 0
    for seed in range(20):
        matrices = symmetric(len(table), 12, seed) + change(symmetric(40, 12, 100 + seed))
        found += compare(matrices, table, *model, **options).table["significant"].any()
    return found


def test_people_whose_slopes_differ_but_average_zero_are_no_finding():
    _, table = study(16, "abcde")
    months = table["months"].to_numpy()[:, None, None]
    model = (table, lambda slopes: slopes[table["person"]] * months / 10, "months")
    assert false_findings(*model) <= 3 < 15 < false_findings(*model, equal_spread=True)


def test_a_shared_change_that_varies_more_in_a_small_group_is_no_interaction():
    _, table = study(40)
    table["arm"] = table["person"] < 10
    post, arm = (
        column.to_numpy()[:, None, None] for column in (table.session == "post", table.arm)
    )
    model = (
        table,
        lambda own: post * (2 + 3 * arm * own[table["person"]]) + arm,
        "arm",
        (),
        "session",
    )
    assert false_findings(*model) <= 3 < 15 < false_findings(*model, equal_spread=True)


def test_twins_who_change_alike_are_no_finding():
    _, table = study(40)
    post, twins = (table["session"] == "post").to_numpy()[:, None, None], table["person"] // 2
    model = (table, lambda shared: 4 * post * shared[twins], "session")
    assert false_findings(*model, families=twins) <= 3 < 10 < false_findings(*model)


@pytest.mark.parametrize("group", ["session", "arm"])
@pytest.mark.parametrize("method", ["wmd", "raw"])
def test_a_change_on_a_surface_is_found_though_people_differ_far_more(group, method):
    _, table = study(30)
    random, changed = np.random.default_rng(0), table.eval("session == 'post' and arm == 'sham'")
    maps = random.normal(3, 0.4, (30, 200))[table["person"]] + random.normal(0, 0.02, (60, 200))
    maps[changed, :20] -= 0.1
    options = {"people": table["person"], "time": table["session"] if group == "arm" else None}
    result = compare_surface(
        maps, sphere(200), table[group], None, method, permutations=99, **options
    )
    assert result.table["significant"][:20].mean() > 0.8
    assert result.clusters["direction"][0].endswith(("pre > post", "drug > sham"))


def test_an_age_that_only_marks_the_sessions_does_not_hide_their_effect():
    matrices, table = study()
    table["Age"] = table["weight"] + table["months"] / 12
    adjusted, plain = (compare(matrices, table, "session", names) for names in (["Age"], []))
    pd.testing.assert_frame_equal(adjusted.table, plain.table)
    assert "each person's first Age is used" in " ".join(adjusted.notes)
    # Where half had the conditions in the other order, age is no stand-in for them.
    table["condition"] = (table["session"] == "post") ^ (table["person"] < 10)
    assert "Adjusted for Age (linear)." in compare(matrices, table, "condition", ["Age"]).notes


def test_what_varies_mostly_between_people_is_compared_between_them_unless_asked():
    matrices, table = study()
    table["age"] = table["weight"] + table["months"] / 12
    table["stage"] = (table["person"] < 10) ^ (table.index == 1)
    for group in ("age", "stage"):
        result = compare(matrices, table, group)
        pd.testing.assert_frame_equal(result.table, compare(matrices[::2], table[::2], group).table)
        assert "paired=True" in " ".join(result.notes)
    found, slopes = (compare(matrices, table, name, paired=True) for name in ("age", "months"))
    np.testing.assert_allclose(found.table["statistic"], slopes.table["statistic"])


def test_controls_who_were_scanned_once_stay_in_the_comparison():
    matrices, table = study(30)
    table.loc[table["person"] >= 20, "session"] = "control"
    result = compare(matrices, table, "session")
    assert result.notes[0] == "Compared by session: control (10), post (20), pre (20)."


@pytest.mark.parametrize(
    ("rows", "model", "options", "message"),
    [
        ("person < 5", ["session"], {}, "15 scans are too few for a permutation test"),
        ("person < 2", ["session", ["motion"]], {}, "2 people with repeated scans are too few"),
        ("person >= 0", ["arm"], {"paired": True}, "arm changes within nobody"),
        ("person >= 0", ["arm", [], "session"], {"people": None}, "session changes within nobody"),
        ("person >= 0", ["motion", [], "session"], {}, "each person needs one motion"),
        ("person >= 0", ["session", ["session"]], {}, "in disguise"),
        ("person >= 0", ["arm", ["arm"], "session"], {}, "covariate arm is arm in disguise"),
        ("arm == 'drug' or session != 'c'", ["arm", [], "session"], {}, "nobody at some session"),
        ("arm == 'drug' or session == 'a'", ["arm", [], "session"], {}, "only drug has people"),
    ],
)
def test_impossible_models_are_refused(rows, model, options, message):
    matrices, table = study(20, "abc")
    table = table.query(rows)
    with pytest.raises(InputError, match=message):
        compare(matrices[table.index], table, *model, **options)


def test_opening_the_eyes_is_found_and_swapped_scans_are_not(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHBENCH_MIRROR", str(real_data / "mirror"))
    cohort = load_cohort("beijing", tmp_path)
    matrices = cohort.matrices[:, 40:80, 40:80]
    options = {"people": cohort.people, "permutations": 99}
    assert compare_edges(matrices, cohort.labels, None, "raw", **options).table.significant.any()
    swaps = np.random.default_rng(0).integers(0, 2, (20, 46))[:, cohort.people]
    results = (compare_edges(matrices, cohort.labels ^ s, None, "raw", **options) for s in swaps)
    assert sum(result.table["significant"].any() for result in results) <= 3
