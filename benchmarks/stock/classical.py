"""The classical methods on scikit-learn, imbalanced-learn, nilearn, GraKeL and karateclub.

Each class is made once for a cohort, and its `predict` trains on some rows and predicts others.
"""

from functools import cache

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def edge_vectors(matrices):
    rows, columns = np.triu_indices(matrices.shape[1], 1)
    return matrices[:, rows, columns].astype(float)


def strongest(matrices, density):
    thresholds = np.quantile(np.abs(edge_vectors(matrices)), 1 - density, axis=1)
    return np.abs(matrices) >= thresholds[:, None, None]


def pipeline(method, edges, seed, C, gamma=None):
    """`gamma` is in units of 1 / edges, as in graphbench-mgnn."""
    if method == "svm":
        classifier = SVC(C=C, gamma=gamma / edges)
    else:
        classifier = LogisticRegression(C=C, max_iter=1000)
    return make_pipeline(StandardScaler(), SMOTE(random_state=seed), classifier)


class Shrunk(BaseEstimator):
    """A covariance estimator for nilearn that is given correlations, not time series."""

    def __init__(self, shrinkage):
        self.shrinkage = shrinkage

    def fit(self, weights):
        self.covariance_ = (1 - self.shrinkage) * weights.astype(float) + np.eye(len(weights))
        return self


def tangent_space(shrinkage):
    from nilearn.connectome import ConnectivityMeasure

    return ConnectivityMeasure(
        Shrunk(shrinkage), kind="tangent", vectorize=True, discard_diagonal=True
    )


def grakel_gram(method, matrices, density, rounds=3):
    from grakel import ShortestPath, WeisfeilerLehman

    graphs = [
        [one.astype(float), dict(enumerate(one.sum(axis=0).tolist()))]
        for one in strongest(matrices, density)
    ]
    if method == "sp-svm":
        return ShortestPath(normalize=True).fit_transform(graphs)
    return WeisfeilerLehman(n_iter=rounds, normalize=True).fit_transform(graphs)


class Stock:
    def __init__(self, name, matrices, labels):
        self.name, self.matrices, self.labels = name, matrices, labels
        self.prepared = cache(self.prepare)

    def prepare(self):
        return edge_vectors(self.matrices)


class OnEdges(Stock):
    def predict(self, train, test, seed, **parameters):
        edges = self.prepared()
        model = pipeline(self.name, edges.shape[1], seed, **parameters)
        return model.fit(edges[train], self.labels[train]).predict(edges[test])


class Tangent(Stock):
    """Each training part's tangent vectors are cached, and so are its test part's."""

    def prepare(self, train, test, shrinkage):
        space = tangent_space(shrinkage)
        train, test = (list(self.matrices[list(rows)]) for rows in (train, test))
        return space.fit_transform(train), space.transform(test)

    def predict(self, train, test, seed, shrinkage, C):
        known, new = self.prepared(tuple(train), tuple(test), shrinkage)
        return pipeline("lr", None, seed, C).fit(known, self.labels[train]).predict(new)


class Kernel(Stock):
    """SMOTE can't mix the rows of a Gram matrix, so they are repeated."""

    def prepare(self, **settings):
        return grakel_gram(self.name, self.matrices, **settings)

    def predict(self, train, test, seed, C, **settings):
        gram, sampler = self.prepared(**settings), RandomOverSampler(random_state=seed)
        rows, labels = sampler.fit_resample(train[:, None], self.labels[train])
        model = SVC(C=C, kernel="precomputed").fit(gram[rows, rows.T], labels)
        return model.predict(gram[test[:, None], rows.T])


class Graph2Vec(Stock):
    def prepare(self, train, test, density, seed):
        import networkx
        from karateclub import Graph2Vec

        known, new = (
            list(map(networkx.from_numpy_array, strongest(self.matrices[list(rows)], density)))
            for rows in (train, test)
        )
        model = Graph2Vec(dimensions=64, epochs=20, workers=1, down_sampling=0, seed=seed)
        model.fit(known)
        return model.infer(known), model.infer(new)

    def predict(self, train, test, seed, density, C):
        known, new = self.prepared(tuple(train), tuple(test), density, seed)
        model = make_pipeline(StandardScaler(), SMOTE(random_state=seed), SVC(C=C))
        return model.fit(known, self.labels[train]).predict(new)


CLASSICAL = {
    "svm": OnEdges,
    "lr": OnEdges,
    "tangent-lr": Tangent,
    "wl-svm": Kernel,
    "sp-svm": Kernel,
    "graph2vec": Graph2Vec,
}
