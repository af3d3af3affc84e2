"""What a run keeps of its cohort, so that it can be scored and explained without the data."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import reading
from graphbench_mgnn.io.files import atomic_file
from graphbench_mgnn.results.folder import to_json
from graphbench_mgnn.results.shapes import SAMPLES, require, require_shape

if TYPE_CHECKING:
    from graphbench_mgnn.data.cohort import Cohort

FILE = "samples.npz"


@dataclass(frozen=True)
class Split:
    """The rows of one outer fold. `validation` rows replace inner folds, and train nothing."""

    repeat: int
    fold: int
    train: Array
    test: Array
    validation: Array | None = None


@dataclass
class RunSamples:
    """The cohort's labels, groups and folds.

    `sites` are positions in `site_names`, or −1.
    `class_means` is (classes, N, N): under regression, the lower and upper half of the target.
    """

    labels: Array
    people: Array
    families: Array
    sites: Array | None
    class_means: Array | None
    planted: Array | None
    subjects: list[str]
    site_names: list[str]
    excluded: dict[str, list[str]]
    regions: pd.DataFrame | None
    splits: list[Split]

    @classmethod
    def of(cls, dataset: "Cohort", splits: list[Split]) -> "RunSamples":
        means = None
        if dataset.graphs.share_nodes:
            means = np.array([dataset.measured_mean(rows) for rows in _groups(dataset)])
        table = dataset.participants
        site_names = [] if dataset.sites is None else sorted(table["site"].dropna().unique())
        return cls(
            dataset.labels,
            dataset.people,
            dataset.families,
            dataset.sites,
            means,
            dataset.planted,
            table["subject"].tolist(),
            site_names,
            dataset.excluded,
            dataset.regions,
            splits,
        )

    def save(self, run: Path) -> None:
        arrays = {
            name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        details = {name: value for name, value in vars(self).items() if name not in arrays}
        details["regions"] = None if self.regions is None else self.regions.to_dict("list")
        details["splits"] = [vars(split) for split in self.splits]
        with atomic_file(run / FILE) as file:
            np.savez(file, allow_pickle=False, details=to_json(details).encode(), **arrays)

    @classmethod
    def load(cls, run: Path) -> "RunSamples":
        with reading(str(run / FILE)), (run / FILE).open("rb") as file, np.load(file) as stored:
            fields = json.loads(stored["details"].item())
            require_shape(fields, SAMPLES)
            fields |= {name: stored[name] for name in stored if name != "details"}
            fields.setdefault("families", fields["people"])  # format 1 knew no relatives
            fields["regions"] = fields["regions"] and pd.DataFrame(fields["regions"])
            fields["splits"] = [
                Split(**one | {k: np.array(v) for k, v in one.items() if isinstance(v, list)})
                for one in fields["splits"]
            ]
            samples = cls(**fields)
            samples._require_consistent()
            return samples

    def _require_consistent(self) -> None:
        scans = len(self.subjects)
        for numbers in (self.people, self.families, *([] if self.sites is None else [self.sites])):
            require(numbers.shape == (scans,) and numbers.dtype.kind == "i", "its subjects")
        require(self.labels.shape == (scans,) and self.labels.dtype.kind in "if", "its labels")
        require(self.sites is None or self.sites.max() < len(self.site_names), "its sites")
        require(self.planted is None or self.planted.shape[1:] == (2,), "its planted edges")
        sides = [side for split in self.splits for side in (split.train, split.test)]
        require(sides and all(len(side) and side.max() < scans for side in sides), "its folds")
        if self.class_means is not None:
            _, nodes, others = self.class_means.shape
            named = nodes if self.regions is None else len(self.regions["name"])
            require(nodes == others == named, "its regions")

    @property
    def edges(self) -> int | None:
        """How many connections there are; None if the graphs don't share nodes."""
        return None if self.class_means is None else comb(self.class_means.shape[-1], 2)


def _groups(dataset: "Cohort") -> list[Array]:
    labels = dataset.labels
    if dataset.classes:
        return [np.flatnonzero(labels == label) for label in range(len(dataset.classes))]
    middle = np.median(labels)
    upper = labels > middle if labels.max() > middle else labels == middle
    return [np.flatnonzero(~upper), np.flatnonzero(upper)]


def has_separate_test(splits: Sequence[Split]) -> bool:
    """Whether no tested scan is ever trained on, as with a separate test cohort."""
    tested = np.unique(np.concatenate([split.test for split in splits]))
    return not any(np.isin(split.train, tested).any() for split in splits)
