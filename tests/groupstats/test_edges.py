import bct
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from graphbench_mgnn.datasets.load import load_cohort
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.groupstats import compare_edges


def noise(subjects=60, nodes=30, seed=0):
    """Dense matrices in which subjects and regions have strengths of their own."""
    random = np.random.default_rng(seed)
    half = random.standard_normal((subjects, nodes, nodes))
    half += 0.3 * random.standard_normal((subjects, nodes, 1))
    half += 0.2 * random.standard_normal((subjects, 1, 1))
    return (half + half.transpose(0, 2, 1)) / 2**0.5, np.arange(subjects) % 2 == 1


def among(nodes, chosen):
    inside = np.isin(np.arange(nodes), chosen)
    return inside[:, None] & inside


def found_pairs(result):
    return {(row.i, row.j) for row in result.table[result.table["significant"]].itertuples()}


@pytest.mark.parametrize(("tail", "sign"), [("right", 1), ("left", -1)])
def test_nbs_components_of_each_direction_equal_bctpys(tail, sign):
    matrices, groups = noise(30, 14)
    matrices[groups] += 2 * among(14, range(4)) - 2 * among(14, range(3, 8))  # they share node 3
    sides = matrices[groups].T, matrices[~groups].T
    p, components, _ = bct.nbs_bct(*sides, 2.5, k=5, tail=tail, seed=0)
    options = {"threshold": 2.5, "permutations": 999, "equal_spread": True}
    result = compare_edges(matrices, groups, method="nbs", **options)
    table = result.table
    own = table["component"].where(sign * table["statistic"] > 0, 0)
    expected = components[table["i"], table["j"]].astype(int)
    assert list(own > 0) == list(expected > 0)
    assert len(set(zip(own, expected, strict=True))) == len(p) + 1
    found = result.components.query("significant")
    assert list(found["direction"]) == ["False > True", "True > False"]
    assert list(found["edges"]) == [(table["component"] == number).sum() for number in (1, 2)]


def test_nbs_is_judged_against_the_largest_component_of_either_direction():
    matrices, _ = noise(16, 7)
    change, pairs = matrices[1::2] - matrices[::2], np.arange(16) // 2
    options = {"people": pairs, "threshold": 1.5, "permutations": 20_000}
    found = compare_edges(matrices, np.arange(16) % 2, method="nbs", **options).components

    def largest(t):
        graph = nx.Graph(np.triu(t, 1) > 1.5)
        return max(graph.subgraph(nodes).size() for nodes in nx.connected_components(graph))

    signs = 1 - 2 * (np.arange(256)[:, None] >> np.arange(8) & 1)
    maps = stats.ttest_1samp(signs[..., None, None] * change, 0, axis=1).statistic
    null = np.array([max(largest(t), largest(-t)) for t in maps])
    assert found["edges"][0] == null[0] > 1
    expected = [(null >= size).mean() for size in found["edges"]]
    np.testing.assert_allclose(found["p_corrected"], expected, atol=0.015)


@pytest.mark.parametrize("method", ["wmd", "raw", "nbs"])
@pytest.mark.parametrize("reach", [30, 3])
def test_estimates_are_differences_in_the_datas_units(method, reach):
    matrices, groups = noise()
    matrices *= 7 * (abs(np.subtract.outer(range(30), range(30))) <= reach)
    table = compare_edges(matrices, groups, method=method, permutations=39).table
    difference = matrices[groups].mean(0) - matrices[~groups].mean(0)
    np.testing.assert_allclose(table["estimate"], difference[table["i"], table["j"]], atol=1e-5)


def test_edges_are_summarised_by_network():
    matrices, groups = noise(60, 6)
    matrices[groups] += 3 * among(6, [0, 1, 2]) - 3 * among(6, [2, 3])
    regions = pd.DataFrame({"name": list("abcdef"), "network": list("xxxyyy")})
    result = compare_edges(matrices, groups, method="raw", regions=regions, permutations=199)
    shares = result.networks[["connections", "share_increased", "share_decreased"]]
    np.testing.assert_allclose(shares, [[3, 1, 0], [9, 0, 1 / 9], [3, 0, 0]])
    assert result.table.query("i == 2 and j == 3").iloc[0, :6].tolist() == [3, 4, *"cdxy"]


def test_nbs_with_three_groups_keeps_the_thresholds_p_value():
    matrices, _ = noise()
    table = compare_edges(matrices, np.arange(60) % 3, method="nbs", threshold=2.0).table
    assert list(table["component"] > 0) == list(table["p"] < 0.050266)  # t = 2 with 57 df


def test_a_strong_effect_on_dense_data_stays_where_it_was_planted():
    matrices, groups = noise(200)
    matrices[groups] += 3 * among(30, range(8))
    result = compare_edges(matrices, groups, permutations=499)
    assert found_pairs(result) == {(i, j) for j in range(8) for i in range(j)}
    assert list(result.regions.query("significant")["node"]) == list(range(8))


def test_a_regions_effect_is_reported_as_a_region():
    matrices, groups = noise(200)
    matrices[groups, 5] += 1.5
    matrices[groups, :, 5] += 1.5
    result = compare_edges(matrices, groups, permutations=499, names=[f"r{n}" for n in range(30)])
    assert not found_pairs(result)
    assert result.regions.query("significant")[
        ["region", "name", "direction"]
    ].to_numpy().tolist() == [[6, "r5", "True > False"]]


@pytest.mark.parametrize("reach", [30, 3])
def test_a_global_effect_is_reported_once(reach):
    matrices, groups = noise(nodes=30)
    matrices[groups] += 1
    matrices *= abs(np.subtract.outer(range(30), range(30))) <= reach
    result = compare_edges(matrices, groups, permutations=499)
    assert result.overall["significant"][0]
    assert not found_pairs(result)
    assert (result.regions is None) == (reach == 3)


def test_a_widespread_effect_on_sparse_data_is_not_found_where_it_is_absent():
    matrices, groups = noise(100, 60)
    matrices[groups] += 2 * among(60, range(36))
    matrices *= abs(np.subtract.outer(range(60), range(60))) <= 3
    found = found_pairs(compare_edges(matrices, groups, permutations=199))
    assert len(found) > 50
    assert all(i < 39 for i, _ in found)


@pytest.mark.parametrize(
    ("method", "pairs", "fewest"),
    [("raw", None, 8), ("wmd", None, 10), ("raw", "families", 12), ("wmd", "people", 14)],
)
def test_so_few_scans_that_no_effect_could_be_found_are_refused(method, pairs, fewest):
    def compare(scans):
        matrices, groups = noise(scans, 12)
        matrices[groups] += 1000 * among(12, [0, 1])
        together = {pairs: np.arange(scans) // 2} if pairs else {}
        return compare_edges(matrices, groups, None, method, permutations=2000, **together)

    enough = compare(fewest)
    assert method == "wmd" or (0, 1) in found_pairs(enough)
    with pytest.raises(InputError, match="too few for a permutation test"):
        compare(fewest - 2)


@pytest.mark.parametrize("unit", [1e-26, 1e20])
def test_findings_do_not_depend_on_the_unit(unit):
    matrices, groups = noise(40, 12)
    matrices[groups] += 3 * among(12, [0, 1])
    assert found_pairs(compare_edges(unit * matrices, groups, permutations=199)) == {(0, 1)}


def test_wavelets_find_a_diffuse_effect_on_sparse_data_that_raw_misses():
    matrices, groups = noise(80, 80)
    matrices[groups] += 0.7 * among(80, range(30, 42))
    matrices *= abs(np.subtract.outer(range(80), range(80))) <= 5
    wmd, raw = (found_pairs(compare_edges(matrices, groups, method=m)) for m in ("wmd", "raw"))
    assert len(wmd) > len(raw)
    assert all(i < 42 and j >= 30 for i, j in wmd)


def test_the_presence_rule_ignores_groups_and_drops_unmeasured_edges():
    matrices, groups = noise(20, 5)
    matrices[:11, [0, 1], [1, 0]] = 0
    matrices[groups, 0, 2] = matrices[groups, 2, 0] = 0  # in exactly half: kept
    matrices[3, [0, 3], [3, 0]] = np.nan
    missing = np.zeros(matrices.shape, int)
    missing[4, [0, 4], [4, 0]] = True
    result = compare_edges(matrices, groups, method="raw", missing=missing, max_lost=0)
    assert list(result.table.query("i == 0")["j"]) == [2]
    assert "Tested 7 of 10 edges" in " ".join(result.notes)


def test_repeated_scans_change_nothing():
    matrices, groups = noise(20, 8)
    once = compare_edges(matrices, groups)
    thrice = compare_edges(matrices.repeat(3, 0), groups.repeat(3), people=np.arange(60) // 3)
    assert thrice.table.equals(once.table)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (np.triu, {}, "not symmetric"),
        (np.zeros_like, {}, "Tested 0 of"),
        (lambda m: m[1:], {}, "59 scans but 60"),
        (np.array, {"names": ["a"]}, "30 regions but 1 names"),
        (np.array, {"regions": ["a"] * 30}, "Pass a list as names="),
        (np.array, {"method": "spharm"}, "Unknown edge method"),
        (np.array, {"bands": 4}, "dense.*Remove the option bands"),
        (lambda m: np.triu(np.tril(m, 2), -2), {"span": 0}, "span=0 must be a positive"),
        (np.array, {"missing": np.eye(30)}, "must have the matrices' shape"),
        (np.array, {"max_lost": 20}, "from 0 to under 1"),
        (np.array, {"families": [1, 2]}, "60 group labels but 2 families"),
        (np.array, {"families": np.arange(60) % 2}, "2 families are too few"),
        (np.array, {"permutations": 20}, "at least 39"),
    ],
)
def test_bad_input_is_refused(change, options, message):
    matrices, groups = noise()
    with pytest.raises(InputError, match=message):
        compare_edges(change(matrices), groups, **options)


def test_an_effect_on_190_real_edges_does_not_spread(real_data):
    matrices = load_cohort("adhd200", real_data).matrices.copy()
    groups = np.random.default_rng(0).permutation(len(matrices)) % 2 == 1
    matrices[groups] += matrices.std(0) * among(116, range(40, 60))
    found = found_pairs(compare_edges(matrices, groups, permutations=199))
    planted = {(i, j) for j in range(40, 60) for i in range(40, j)}
    assert len(found & planted) > 170
    assert len(found - planted) <= 2


def test_unbalanced_shuffles_of_real_fibre_counts_hold_the_error_rate(real_data):
    matrices = load_cohort(real_data / "ucla_dti").matrices[:, :120, :120]
    random = np.random.default_rng(0)
    shuffles = (random.permutation(94) < 12 for _ in range(60))
    results = (compare_edges(matrices, g, method="raw", permutations=99) for g in shuffles)
    assert sum(bool(found_pairs(result)) for result in results) <= 7  # 5% gives 3 ± 1.7
