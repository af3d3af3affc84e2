"""The example of a contributed method. Copy this file; nothing else needs editing."""

from typing import Self

import numpy as np
from scipy.stats import pearsonr
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from graphbench_mgnn import register_method
from graphbench_mgnn.arrays import Array


class NetworkStrengths(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """For each class, the sums of the edges that rise and that fall with it at p < `threshold`."""

    def __init__(self, threshold: float = 0.01) -> None:
        self.threshold = threshold

    def fit(self, edges: Array, labels: Array) -> Self:
        varies, classes = np.ptp(edges, axis=0) > 0, np.unique(labels)
        self.networks_ = np.zeros((2 * len(classes), edges.shape[1]))
        for row, one in enumerate(classes):
            r, p = pearsonr(edges[:, varies], (labels == one)[:, None], axis=0)
            self.networks_[2 * row : 2 * row + 2, varies] = (p < self.threshold) & [r > 0, r < 0]
        return self

    def transform(self, edges: Array) -> Array:
        return np.asarray(edges @ self.networks_.T)

    def pull_back(self, gradients: Array) -> Array:
        """Optional: gradients by the strengths to gradients by the edges, for `explain`."""
        return np.asarray(gradients @ self.networks_)


@register_method(
    "cpm",
    transform=NetworkStrengths,  # fitted on the training part only
    space={"threshold": [0.05, 0.01, 0.005, 0.001, 0.0001]},
    citation="Shen et al. (2017), Using connectome-based predictive modeling to predict "
    "individual behavior from brain connectivity",
)
def cpm() -> Pipeline:
    """Connectome-based predictive modelling: a linear model on network strengths."""
    return make_pipeline(StandardScaler(), LogisticRegression())
