"""A run's methods as prose for a manuscript, with the works that it cites."""

from dataclasses import dataclass, field
from typing import Any

from graphbench_mgnn.pipeline.calibration import BY_CLASS_SIZE
from graphbench_mgnn.pipeline.patterns import HAUFE
from graphbench_mgnn.reporting import data_prose, statistics_prose
from graphbench_mgnn.reporting.bibliography import Bibliography, works_in
from graphbench_mgnn.reporting.text import spoken_list
from graphbench_mgnn.reporting.wording import METRIC_NAMES, has_relatives
from graphbench_mgnn.results.explanation import Explanation
from graphbench_mgnn.results.standings import CONFOUNDS, DONE, Standings

KNOWN_AS = {
    "bnt": "the brain network transformer",
    "bqn": "the brain quadratic network",
    "cpm": "connectome-based predictive modelling",
    "dgcnn": "a dynamic graph convolutional network",
    "dnn": "a fully connected network",
    "edge-svm": "a support vector machine on the strongest connections",
    "gat": "a graph attention network",
    "gcn": "a graph convolutional network",
    "gin": "a graph isomorphism network",
    "krr": "kernel ridge regression",
    "lr": "L2-penalised {linear} regression",
    "mgnn": "a multi-resolution graph neural network",
    "mgnn-plus": "a multi-resolution spectral model",
    "sp-svm": "a shortest-path graph kernel",
    "svm": "a support vector machine with a radial kernel",
    "tangent-lr": "{linear} regression in tangent space",
    "wl-oa-svm": "a Weisfeiler-Lehman assignment kernel",
    "wl-svm": "a Weisfeiler-Lehman graph kernel",
}
RANKINGS = {
    "gradient": "the gradient of its output",
    "first-layer": "their mean absolute weight in its first layer",
    "weights": "their standardised weights",
}
SPLITS = {
    "stratified": "by stratified {folds}-fold cross-validation",
    "site": "by {folds}-fold cross-validation in which whole sites were held out",
    "test-dataset": "on a separate test cohort",
    "given": "on predefined splits ({folds} per repeat)",
}
BALANCED = {
    "smote": "balanced with SMOTE",
    "none": "not resampled",
    "oversample": "balanced by repeating samples of the smaller classes",
    "undersample": "balanced by dropping samples of the larger classes",
}


@dataclass
class Manuscript:
    """A run's methods as `paragraphs`. Writing them fills the `bibliography`.

    top: the explanation that the report shows.
    """

    standings: Standings
    positive: str | None = None
    top: Explanation | None = None
    bibliography: Bibliography = field(default_factory=Bibliography)

    def __post_init__(self) -> None:
        self.record, self.cite = self.standings.record, self.bibliography.cite
        self.data, self.protocol = self.record["data"], self.record["protocol"]
        self.methods = {n: m for n, m in self.standings.methods.items() if m["status"] == DONE}
        self.imaging = {n: m for n, m in self.methods.items() if not m["reference"]}
        self.from_pairs = statistics_prose.tested_in_pairs(self.standings)

    def paragraphs(self) -> list[str]:
        """The data; the models and their training; the statistics; the explanation and software."""
        paragraphs = [
            data_prose.data_sentences(self.record, self.bibliography),
            [
                *self._models(),
                *self._splits(),
                *data_prose.correction_sentences(self.protocol, self.bibliography),
                *self._balancing(),
                *self._tuning(),
            ],
            [
                *statistics_prose.statistics_sentences(
                    self.standings, self.positive, self.bibliography
                ),
                *statistics_prose.check_sentences(self.standings),
            ],
            [*self._explanation(), *self._software()],
        ]
        return [" ".join(filter(None, sentences)) for sentences in paragraphs]

    def _named(self, name: str, method: dict[str, Any]) -> str:
        """A method in words, with its name and citation."""
        # A user's estimator may have a built-in's name, but has no citation or search space.
        is_built_in = method["citation"] or method["identity"].get("search space")
        linear = "logistic" if self.data["classes"] else "linear"
        known = KNOWN_AS.get(name, "").format(linear=linear) if is_built_in else ""
        if linear == "linear" and works_in(method["citation"]) == ["cox1958"]:
            cited = self.cite("hoerl1970")  # Cox's paper is on logistic regression
        else:
            cited = self.bibliography.cite_text(method["citation"])
        cited = "" if cited == "graphbench-mgnn" else cited
        inside = "; ".join(filter(None, [name * bool(known), cited]))
        return (known or name) + f" ({inside})" * bool(inside)

    def _models(self) -> list[str]:
        named = spoken_list([self._named(*one) for one in self.imaging.items()] or ["no method"])
        guess = "the largest class" if self.data["classes"] else "the mean"
        sentences = [
            f"We predicted {self.data['target']} with {named}.",
            f"For reference, one model always predicted {guess}"
            + (
                f", and another used only the confounds ({spoken_list(self.data['confounds'])})."
                if CONFOUNDS in self.methods
                else "."
            ),
        ]
        if unscored := [
            n
            for n, m in self.standings.methods.items()
            if n not in self.methods and not m["reference"]
        ]:
            sentences.append(f"We also tried {spoken_list(unscored)}, which gave no result.")
        return sentences

    def _splits(self) -> list[str]:
        protocol = self.protocol
        repeats = f", repeated {protocol['repeats']} times" * (protocol["repeats"] > 1)
        folds_seed = f"; {protocol['fold_seed']} for the folds" if "fold_seed" in protocol else ""
        unit = "family" if has_relatives(self.data) else "person"
        return [
            f"Models were evaluated {SPLITS[protocol['split']].format(**protocol)}{repeats} "
            f"(random seed {protocol['seed']}{folds_seed}).",
            f"All scans of a {unit} stayed on one side of every split, and each person counted "
            "once." * bool(self.data["regions"]),
            "Everything that was learned from data was learned within each training part.",
        ]

    def _balancing(self) -> list[str]:
        if not self.data["classes"]:
            return []
        ways: dict[str, list[str]] = {}
        for name, method in self.methods.items():
            for way in method["balanced_by"] if name in (*self.imaging, CONFOUNDS) else []:
                ways.setdefault(way, []).append(name)
        parts = [
            BALANCED.get(way, f"balanced by '{way}'")
            + (f" ({self.cite('chawla2002')})" if way == "smote" else "")
            + f" for {spoken_list(names)}" * (len(ways) > 1)
            for way, names in ways.items()
        ]
        return [f"The classes in training were {', and '.join(parts)}."] * bool(parts)

    def _tuning(self) -> list[str]:
        objective, has_classes = METRIC_NAMES[self.standings.objective], bool(self.data["classes"])
        sentences = []
        if any(method["tuned"] for method in self.methods.values()):
            search = (
                f"in up to {self.protocol['trials']} trials on up to three inner folds of each "
                f"training part, with Optuna ({self.cite('akiba2019')})"
            )
            sentences.append(
                f"Hyperparameters were chosen for {objective} {search}, and the best setting was "
                "refitted on the whole training part."
                if self.from_pairs
                else f"Hyperparameters were searched for {'AUROC' if has_classes else objective} "
                f"{search}, until the search stopped gaining. The defaults were kept unless a "
                "setting was clearly better, and the choice was refitted on the whole part."
            )
            if has_classes and not self.from_pairs:
                sentences.append(
                    "Tuned models predicted the likeliest class."
                    if self.standings.objective in BY_CLASS_SIZE
                    else "Tuned models' decision thresholds lay midway between the classes' mean "
                    "scores on the inner folds."
                )
        if any(method["network"] for method in self.methods.values()):
            inner = "as many inner folds as held out 120 people, or all"
            sentences.append(
                f"Networks used {'the first inner fold only' if self.from_pairs else inner}, which "
                "also gave their stopping epoch unless it was fixed."
            )
        if untuned := [name for name, method in self.imaging.items() if not method["tuned"]]:
            sentences.append(f"No hyperparameters were searched for {spoken_list(untuned)}.")
        for name, method in self.imaging.items():
            if fixed := [f"{k} at {v}" for k, v in method["identity"]["settings"].items()]:
                sentences.append(f"For {name}, we fixed {spoken_list(fixed)}.")
            if origin := method.get("published"):
                sentences.append(
                    f"For {name}, we used the open suite's published predictions, which had "
                    f"{origin['trials']} trials."
                )
        quick = "This was a quick run, with few trials and epochs, and is not fit to publish."
        return sentences + [quick] * self.protocol["quick"]

    def _explanation(self) -> list[str]:
        if (top := self.top) is None:
            return []
        if top.ranking != HAUFE:
            by = RANKINGS.get(top.ranking, f"its own ranking, '{top.ranking}'")
            signed = f", and given the sign of {self._pattern()}" if "pattern" in top.edges else ""
            return [f"The connections of {top.method} were ranked by {by}{signed}."]
        return [f"The connections of {top.method} were ranked by {self._pattern()}."]

    def _pattern(self) -> str:
        return (
            "their correlation with the model's output in the training data "
            f"({self.cite('haufe2014')}), averaged over the folds"
        )

    def _software(self) -> list[str]:
        self.cite("graphbench")
        libraries = [f"scikit-learn ({self.cite('pedregosa2011')})"]
        if any(method["network"] for method in self.methods.values()):
            libraries.append(f"PyTorch Geometric ({self.cite('fey2019')})")
        setups = dict.fromkeys(
            ", ".join(f"{name} {number}" for name, number in method["versions"].items())
            + f" ({method['hardware']})"
            for method in self.methods.values()
        )
        return [
            f"All analyses used graphbench-mgnn, which builds on {spoken_list(libraries)}.",
            f"The installed versions were {'; and '.join(setups)}." * bool(setups),
        ]
