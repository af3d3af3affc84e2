"""The rules that every method in a run follows."""

import math
from dataclasses import dataclass

import xxhash

from graphbench_mgnn.errors import InputError, require_choice
from graphbench_mgnn.pipeline.balance import BALANCES

OBJECTIVES = ("balanced_accuracy", "accuracy", "weighted_precision", "weighted_recall", "auroc")
SPLITS = ("stratified", "site", "test-dataset", "given")
INNER_FOLDS = 3
QUICK_TRIALS, QUICK_EPOCHS = 2, 8
LIMITS = {"folds": (1, 10_000), "repeats": (1, 1000), "trials": (0, 100_000), "seed": (0, math.inf)}


@dataclass(frozen=True)
class Protocol:
    folds: int = 3
    repeats: int = 1
    trials: int = 20
    seed: int = 0
    split: str = "stratified"
    balance: str = "smote"
    objective: str = "balanced_accuracy"
    deconfound: tuple[str, ...] = ()
    quick: bool = False

    def __post_init__(self) -> None:
        require_choice("split", self.split, SPLITS)
        require_choice("balancing", self.balance, BALANCES)
        require_choice("objective", self.objective, OBJECTIVES)
        for name, (low, high) in LIMITS.items():
            value = getattr(self, name)
            if not (isinstance(value, int) and low <= value <= high):
                raise InputError(
                    f"--{name} must be a whole number from {low} to {high}, not {value}."
                )

    def seed_for(self, *purpose: object) -> int:
        """Depends on nothing but the run's seed and the purpose: not on order or on workers."""
        return xxhash.xxh32_intdigest(repr((self.seed, *purpose)).encode()) >> 1
