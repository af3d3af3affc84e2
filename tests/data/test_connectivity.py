import numpy as np
import pytest
from nilearn.connectome import ConnectivityMeasure

from graphbench_mgnn.data.connectivity import amplitudes, connectivity, repair
from tests.cohorts import symmetric

SERIES = np.random.default_rng(0).normal(size=(40, 6)) @ np.triu(np.ones((6, 6)))


def test_pearson_equals_numpy_without_censored_frames_and_constant_regions():
    series = SERIES.copy()
    series[:, 2], series[7] = 0.1, np.nan
    matrix, kept = connectivity(series), [0, 1, 3, 4, 5]
    expected = np.corrcoef(np.delete(SERIES, 7, axis=0)[:, kept].T)
    np.testing.assert_allclose(matrix[np.ix_(kept, kept)], expected)
    assert np.isnan(matrix[2]).all()


def test_partial_correlation_equals_nilearn():
    standardized = (SERIES - SERIES.mean(0)) / SERIES.std(0)
    measure = ConnectivityMeasure(kind="partial correlation")
    expected = measure.fit_transform([standardized])[0]
    np.testing.assert_allclose(connectivity(SERIES, "partial"), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("damage", "defect"),
    [
        (np.triu, "one triangle"),
        (lambda m: np.where(np.tri(8, k=-1), m, np.nan), "one triangle"),
        (lambda m: m + np.diag([np.inf] * 8), "diagonal"),
        (lambda m: m + np.diag(range(8)), "self-connections"),
        (lambda m: m + (np.tri(8, k=-1) - np.tri(8, k=-1).T) / 8, "asymmetric"),
    ],
)
def test_defects_are_repaired_and_reported(damage, defect):
    clean = symmetric(1)[0]
    repaired, defects = repair(damage(clean))
    np.testing.assert_allclose(repaired, clean, atol=1e-7)
    assert any(defect in found for found in defects)


def test_unsigned_series_have_the_amplitudes_of_their_values():
    series = np.random.default_rng(0).normal(1000, [10, 20, 40], (50, 3)).astype(np.uint16)
    spreads = series.std(axis=0)
    np.testing.assert_allclose(amplitudes(series), np.log(spreads / spreads[1]), atol=1e-5)
