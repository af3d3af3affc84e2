"""What every method has to beat. These two appear on every leaderboard."""

import numpy as np
from optuna.distributions import FloatDistribution
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.graphs import Graphs
from graphbench_mgnn.pipeline.adjust import confound_encoder
from graphbench_mgnn.registry import REFERENCES, register_method


def nothing(graphs: Graphs) -> Array:
    return np.zeros((len(graphs), 1))


@register_method("majority", inputs=nothing, balance="none", sets=[REFERENCES])
def majority() -> DummyClassifier:
    """Always the training part's largest class."""
    return DummyClassifier(strategy="most_frequent")


@register_method(
    "confounds",
    inputs="confounds",
    transform=confound_encoder,
    space={"C": FloatDistribution(1e-2, 1e2, log=True)},
    sets=[REFERENCES],
)
def confounds(C: float = 1.0) -> LogisticRegression:
    """Logistic regression on site, age, sex and head motion, as far as known. No imaging."""
    return LogisticRegression(C=C, max_iter=1000)
