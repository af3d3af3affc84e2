"""The unit of work: one method on one split, as a pure function."""

import time
from dataclasses import dataclass, field
from typing import Any, ClassVar

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.evaluation.protocol import Protocol
from graphbench_mgnn.evaluation.train import train_model
from graphbench_mgnn.pipeline.devices import reproducibly
from graphbench_mgnn.pipeline.features import Features
from graphbench_mgnn.pipeline.importance import edge_rankings
from graphbench_mgnn.registry import Method
from graphbench_mgnn.results.outcome import FoldResult
from graphbench_mgnn.results.samples import Split


@dataclass(frozen=True)
class Subset:
    """Training on so many eighths of the training part, which the unit's split then holds."""

    eighths: int
    kind: ClassVar[str] = "learning-curve"

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.eighths}"


@dataclass(frozen=True)
class Permutations:
    """The labels in each of the (numbers, scans) `orders`. `pooled` is how the run scores folds."""

    numbers: list[int]
    orders: Array
    closed_form: bool
    pooled: bool
    kind: ClassVar[str] = "permutations"

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.numbers[0]}-{self.numbers[-1]}"


@dataclass(frozen=True, eq=False)
class Unit:
    method: Method
    split: Split
    protocol: Protocol
    settings: dict[str, Any] = field(default_factory=dict)
    device: str = "cpu"
    memory: float = 0  # estimated bytes
    task: str = ""  # which of a suite's datasets it is for
    size: int = 0  # that dataset's matrix entries
    debug: bool = False  # whether to raise its first error
    is_slow: bool = False  # a network's or a heavy method's
    variant: Subset | Permutations | None = None
    expected: float = 0  # a variant's seconds, going by those of the plain unit

    @property
    def series(self) -> tuple[str, str]:
        """Shared by the folds of one method on one task, which share features and fail together."""
        return self.task, self.method.name


def run_unit(unit: Unit, features: Features) -> FoldResult:
    """`features` may be shared with the method's other folds: it holds nothing learned."""
    if isinstance(unit.variant, Permutations):
        from graphbench_mgnn.evaluation.permutations import run_permutations

        return run_permutations(unit, unit.variant, features)
    started, split = time.perf_counter(), unit.split
    with reproducibly():
        training = train_model(
            features, split, unit.protocol, unit.settings, unit.device, unit.debug
        )
        fitted, part = training.fitted, training.part
        raw = training.raw_predictions(split.test)
        seconds = time.perf_counter() - started
        rankings = {} if unit.variant else edge_rankings(fitted, part.features, split.train)
    predictions = training.model.calibrated(raw)
    return FoldResult(
        predicted=predictions.predicted,
        scores=predictions.scores,
        rankings=rankings,
        parameters=training.model.parameters,
        trials=[trial.record() for trial in training.trials],
        curve=getattr(fitted.learner, "curve", []),
        validation_curve=training.chosen.curve,
        balanced_by=part.prepare(fitted.parameters).balanced_by,
        device=part.device,
        seconds=seconds,
    )
