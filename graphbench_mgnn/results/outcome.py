"""What a unit of work gives back, and its file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import reading
from graphbench_mgnn.io.files import atomic_file
from graphbench_mgnn.results.folder import to_json
from graphbench_mgnn.results.shapes import FOLD, require, require_shape

RANKING = "ranking:"


@dataclass(frozen=True)
class Failure:
    """The error that stopped a unit of work."""

    error: str
    traceback: str = ""


@dataclass
class FoldResult:
    """Predictions for the test rows, in order, and how they came about. No weights."""

    predicted: Array
    scores: Array
    rankings: dict[str, Array]
    parameters: dict[str, Any]
    trials: list[dict[str, Any]]
    curve: list[dict[str, Any]]
    validation_curve: list[float]
    balanced_by: str
    device: str
    seconds: float

    def save(self, path: Path) -> None:
        details = dict(vars(self))
        arrays = {name: details.pop(name) for name in ("predicted", "scores")}
        arrays |= {RANKING + name: values for name, values in details.pop("rankings").items()}
        with atomic_file(path) as file:
            np.savez(file, allow_pickle=False, details=to_json(details).encode(), **arrays)

    @classmethod
    def load(cls, path: Path) -> "FoldResult":
        with path.open("rb") as file, reading(str(path)), np.load(file) as stored:
            rankings = {k.removeprefix(RANKING): stored[k] for k in stored if k.startswith(RANKING)}
            details = json.loads(stored["details"].item())
            require_shape(details, FOLD)
            return cls(stored["predicted"], stored["scores"], rankings, **details)

    def require_fits(self, scans: int, classes: int, edges: int | None) -> None:
        """Check that this is a result for so many test scans, classes (or none) and edges."""
        predicted, scores = self.predicted, self.scores
        kinds = "iu" if classes else "iuf"
        require(predicted.shape == (scans,) and predicted.dtype.kind in kinds, "its predictions")
        require(not classes or np.isin(predicted, range(classes)).all(), "its predictions")
        require(scores.shape == (scans, classes or 1) and scores.dtype.kind == "f", "its scores")
        sizes = {values.shape for values in self.rankings.values()}
        require(edges is None or sizes <= {(edges,)}, "its rankings")
