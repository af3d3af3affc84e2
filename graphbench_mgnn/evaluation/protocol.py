"""The rules that every method in a run follows."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from numbers import Integral
from typing import Any, Self

import xxhash

from graphbench_mgnn.errors import InputError, option, require_choice
from graphbench_mgnn.tasks import BALANCES, Task

SPLITS = ("stratified", "site", "test-dataset", "given")
INNER_FOLDS = 3
QUICK_TRIALS, QUICK_EPOCHS = 2, 8
LIMITS = {
    "folds": (1, 10_000),
    "repeats": (1, 1000),
    "trials": (0, 100_000),
    "seed": (0, math.inf),
    "fold_seed": (0, math.inf),
}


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
    fold_seed: int | None = None
    harmonize: tuple[str, ...] = ()
    controls: str = ""

    def __post_init__(self) -> None:
        require_choice("split", self.split, SPLITS)
        require_choice("balancing", self.balance, BALANCES)
        for name, (low, high) in LIMITS.items():
            if (value := getattr(self, name)) is None and name == "fold_seed":
                continue
            if not (isinstance(value, Integral) and low <= int(value) <= high):
                span = f"from {low}" + f" to {high}" * (high < math.inf)
                raise InputError(f"{option(name)} must be a whole number {span}, not {value!r}.")
            object.__setattr__(self, name, int(value))  # NumPy's would give other seeds

    @classmethod
    def of(
        cls, task: Task, balance: str | None = None, objective: str | None = None, **rules: Any
    ) -> Self:
        """A protocol for this task, by default with the task's own balancing and objective."""
        objective = (objective or task.objectives[0]).replace("-", "_")
        require_choice(f"objective of a {task.name}", objective, task.objectives)
        if not task.classes and balance not in (None, task.balance):
            raise InputError(
                f"{option('balance', balance)} evens out classes, and a regression has none."
            )
        return cls(balance=balance or task.balance, objective=objective, **rules)

    def seed_for(self, *purpose: object) -> int:
        """Depends on nothing but the run's seed and the purpose: not on order or on workers."""
        return xxhash.xxh32_intdigest(repr((self.seed, *purpose)).encode()) >> 1

    def seed_for_folds(self, repeat: int) -> int:
        own = self if self.fold_seed is None else replace(self, seed=self.fold_seed)
        return own.seed_for("outer", repeat)

    def described(self) -> dict[str, Any]:
        """As it is recorded. The folds' seed, `harmonize` and `controls` are there only if used."""
        used = {"fold_seed": self.fold_seed not in (None, self.seed)}
        used |= {"harmonize": bool(self.harmonize), "controls": bool(self.controls)}
        return {name: one for name, one in asdict(self).items() if used.get(name, True)}

    @property
    def corrected_columns(self) -> tuple[str, ...]:
        """The columns that a scan is corrected by."""
        return tuple(dict.fromkeys([*self.deconfound, *self.harmonize]))

    def seed_to_fit(self, repeat: int, fold: int) -> int:
        """The same for every method, so that two variants of one start from the same draws.

        The first fold, like a model of everyone, gets the very seed that the user gave.
        """
        return self.seed_for("fit", repeat, fold) if repeat or fold else self.seed % 2**32


def trial_count(trials: int | None, quick: bool) -> int:
    return (QUICK_TRIALS if quick else Protocol.trials) if trials is None else trials


def column_names(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """Each once, in the order given, from a list or from text with commas."""
    if given is None:
        return ()
    texts = map(str, [given] if isinstance(given, str | int) else given)
    return tuple(dict.fromkeys(filter(None, (n.strip() for t in texts for n in t.split(",")))))


def correction_rules(
    deconfound: str | Iterable[str], harmonize: str | Iterable[str] | None, controls: object
) -> dict[str, Any]:
    """These keywords as a protocol holds them. Only the first column to harmonise stands apart."""
    columns = column_names(harmonize)
    return {
        "deconfound": tuple(sorted(column_names(deconfound))),
        "harmonize": (*columns[:1], *sorted(columns[1:])),
        "controls": "" if controls is None else str(controls).strip(),
    }
