"""Samples as mixtures of rows, so that balancing copies no data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphbench_mgnn.arrays import Array

LARGE_ROW = 4096


@dataclass(frozen=True)
class Plan:
    """Sample k is (1 − weight[k])·row first[k] + weight[k]·row second[k]."""

    first: Array
    second: Array
    weight: Array

    @classmethod
    def of(cls, rows: Array) -> "Plan":
        return cls(rows, rows, np.zeros(len(rows)))

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, samples: Array) -> "Plan":
        return Plan(self.first[samples], self.second[samples], self.weight[samples])

    def within(self, rows: Array) -> "Plan":
        """The same plan for a source in which its rows are at the positions `rows`."""
        return Plan(rows[self.first], rows[self.second], self.weight)

    def apply(self, source: Array) -> Tensor:
        values = torch.from_numpy(source)
        if values[0].numel() < LARGE_ROW:
            weights = torch.from_numpy(self.weight).to(values).view(-1, *[1] * (values.ndim - 1))
            return values[self.first].lerp_(values[self.second], weights)
        # Row by row, each value is read and written once.
        mixed = values.new_empty(len(self), *values.shape[1:])
        for out, first, second, weight in zip(
            mixed, self.first.tolist(), self.second.tolist(), self.weight.tolist(), strict=True
        ):
            torch.lerp(values[first], values[second], weight, out=out)
        return mixed


@dataclass(frozen=True)
class Samples:
    """What a learner is given: a plan over an array, a sparse matrix, or batches of graphs."""

    source: Any
    plan: Plan

    def __len__(self) -> int:
        return len(self.plan)

    def __getitem__(self, samples: Array) -> "Samples":
        return Samples(self.source, self.plan[samples])

    def for_network(self) -> Any:
        if isinstance(self.source, np.ndarray):
            return self.plan.apply(self.source).float()
        return self.source.take(self.plan)

    def for_estimator(self) -> Any:
        plan = self.plan
        if not plan.weight.any():
            return self.source[plan.first]
        if isinstance(self.source, np.ndarray):
            return plan.apply(self.source).numpy()
        weights = plan.weight[:, None]
        first, second = self.source[plan.first], self.source[plan.second]
        return (first.multiply(1 - weights) + second.multiply(weights)).tocsr()
