"""A labelled cohort of graphs, on NumPy and pandas alone."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import xxhash

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data import participants as columns
from graphbench_mgnn.data import relatives
from graphbench_mgnn.data.connectivity import describe_defects, repair
from graphbench_mgnn.data.graphs import Graph, Graphs
from graphbench_mgnn.data.target import encode_target, given_labels, other_than_target
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.tasks import Task, task_of


@dataclass(eq=False, repr=False)
class Cohort:
    """Graphs, what is to be predicted of them, and who they are of.

    labels: each graph's position in `classes` or, if there are none, its value.
    participants: a row per graph, with at least `subject`.
    confounds: the columns of `participants` that the `confounds` method may use.
    missing: marks entries that were not measured; `matrices` holds 0 there.
    notes: what reading repaired or assumed. They name no subject.
    excluded: for each reason, the subjects left out.
    planted: in a simulation, the (k, 2) node pairs that differ between classes.
    family_column: the column of `participants` that says who is related.
    has_ids: false if the subjects were merely numbered.
    reading: how the scans were read, so that a saved model can ask for the same.
    credit: what to cite for the data, and its terms of use, as sentences.
    extras: time series or further connectomes, by name, for the methods that need them.
    """

    graphs: Graphs
    labels: Array
    classes: list[str]
    participants: pd.DataFrame
    confounds: list[str] = field(default_factory=list)
    regions: pd.DataFrame | None = None
    missing: Array | None = None
    name: str = "cohort"
    target: str = "label"
    simulated: bool = False
    notes: list[str] = field(default_factory=list)
    excluded: dict[str, list[str]] = field(default_factory=dict)
    planted: Array | None = None
    family_column: str | None = None
    has_ids: bool = True
    reading: dict[str, Any] = field(default_factory=dict)
    credit: str = ""
    extras: dict[str, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not len(self.graphs) == len(self.labels) == len(self.participants):
            raise InputError(
                f"There are {len(self.graphs)} graphs, {len(self.labels)} labels and "
                f"{len(self.participants)} participant rows. Give one of each per graph."
            )
        if not self.classes:
            self.confounds = other_than_target(self.participants, self.confounds, self.labels)

    @classmethod
    def from_matrices(
        cls,
        matrices: Any,
        labels: Any,
        participants: pd.DataFrame | None = None,
        confounds: Sequence[str] | None = None,
        **details: Any,
    ) -> Self:
        """A cohort from connectivity matrices, which are copied and repaired.

        Parameters
        ----------
        matrices : array-like of shape (n, N, N)
            A matrix per scan. NaN marks a connection that was not measured.
        labels : array-like of shape (n,)
            Each scan's class or value.
        participants : pandas.DataFrame, optional
            A row per matrix. Rows with the same id are scans of one person.
        confounds : list of str, optional
            Its columns that the `confounds` method sees. By default: site, age, sex and motion.
        **details
            `task`, `family`, `regions` (their names, or a table with `name`), and attributes
            such as `name`.

        Returns
        -------
        GraphDataset
        """
        matrices = list(matrices)
        shapes = {np.shape(matrix) for matrix in matrices}
        shape: tuple[int, ...] = next(iter(shapes), ())
        if len(shapes) != 1 or len(shape) != 2 or shape[0] != shape[1] or shape[0] < 2:
            raise InputError(
                f"Expected square matrices of one size, but found shapes {sorted(shapes)[:5]}. "
                "For graphs of different sizes, use GraphDataset.from_graphs."
            )
        if (regions := details.get("regions")) is not None:
            details["regions"] = _region_table(regions, shape[0])
        stack = np.empty((len(matrices), *shape), np.float32)
        defects = []
        for row, matrix in enumerate(matrices):
            stack[row], found = repair(np.asarray(matrix))
            defects.append(found)
        notes = [*details.pop("notes", []), *describe_defects(defects)]
        graphs, missing = split_missing(stack)
        return cls.labelled(
            graphs, labels, participants, confounds, missing=missing, notes=notes, **details
        )

    @classmethod
    def labelled(
        cls,
        graphs: Graphs,
        labels: Any,
        participants: pd.DataFrame | None = None,
        confounds: Sequence[str] | None = None,
        task: str | None = None,
        family: str | None = None,
        **details: Any,
    ) -> Self:
        """A cohort from graphs that are ready, and labels and participants as people give them."""
        if isinstance(labels, pd.Series) and isinstance(labels.name, str):
            details.setdefault("target", labels.name)
        name = details.get("target", "")
        table = pd.DataFrame(participants, range(len(graphs)) if participants is None else None)
        confounds = confounds.split(",") if isinstance(confounds, str) else confounds
        has_ids = bool(columns.usual_columns(table, "subject"))
        table, known = columns.with_standard_columns(table, confounds, name)
        values, classes = encode_target(
            given_labels(labels), name, task, details.pop("classes", None)
        )
        column = relatives.family_column(table, family, name)
        return cls(
            graphs, values, classes, table, known, family_column=column, has_ids=has_ids, **details
        )

    @classmethod
    def of(cls, cohort: "Cohort") -> Self:
        """The same data in this class, without anything that the original had cached."""
        return cls(**{one.name: getattr(cohort, one.name) for one in fields(Cohort)})

    def with_task(self, task: str) -> Self:
        """The same cohort, with its labels taken as classes or as numbers."""
        if task == self.task.name:
            return self
        values = np.array(self.classes)[self.labels] if self.classes else self.labels
        labels, classes = encode_target(given_labels(values), self.target, task)
        return replace(self, labels=labels, classes=classes)

    def __len__(self) -> int:
        return len(self.labels)

    def index_select(self, idx: Any) -> Self:
        rows = np.arange(len(self))[idx if isinstance(idx, slice) else np.asarray(idx)]
        return replace(
            self,
            graphs=self.graphs[rows],
            labels=self.labels[rows],
            participants=self.participants.iloc[rows].reset_index(drop=True),
            missing=None if self.missing is None else self.missing[rows],
            extras={name: values[rows] for name, values in self.extras.items()},
        )

    def relabelled(self, labels: Array) -> Self:
        """The same scans with other labels. Who is who needn't be worked out again."""
        other = copy(self)
        other.labels = labels
        vars(other).pop("fingerprint", None)
        return other

    def shuffled(self, order: Array) -> Self:
        """The cohort with its target permuted by `order`, in the participants' table too."""
        other, table = self.relabelled(self.labels[order]), self.participants
        if self.target in table:
            other.participants = table.assign(**{self.target: table[self.target].array[order]})
        return other

    @property
    def task(self) -> Task:
        return task_of(self.classes)

    @property
    def num_classes(self) -> int:
        """How many outputs a model needs: 1 under regression."""
        return self.task.outputs

    @property
    def matrices(self) -> Array | None:
        """(n, N, N), symmetric with a zero diagonal; None if the graphs don't share nodes."""
        return self.graphs.matrices if self.graphs.share_nodes else None

    @property
    def sites(self) -> Array | None:
        """A number per graph for its site, −1 where unknown; None if no site is known."""
        if "site" not in self.participants or self.participants["site"].isna().all():
            return None
        return np.asarray(pd.factorize(self.participants["site"], sort=True)[0])

    def measured_mean(self, rows: Array) -> Array:
        """Each connection's mean over those of the rows that measured it; 0 if none did."""
        chosen = np.zeros((len(self), 1, 1), bool)
        chosen[rows] = True
        total = self.graphs.matrices.sum(axis=0, where=chosen, dtype=float)
        gaps = np.intersect1d(self.rows_with_gaps, rows)
        lacking = 0 if self.missing is None else self.missing[gaps].sum(axis=0)
        return np.asarray(total / np.maximum(len(rows) - lacking, 1), dtype=np.float32)

    @property
    def rows_with_gaps(self) -> Array:
        missing = self.missing
        return np.zeros(0, int) if missing is None else np.flatnonzero(missing.any(axis=(1, 2)))

    @cached_property
    def scan_hashes(self) -> list[str]:
        return [_hash_graph(item) for item in self.graphs.items]

    @cached_property
    def people(self) -> Array:
        """A number per graph. Scans of one person share it, and so do identical connectomes."""
        scans = self.scan_hashes if self.graphs.share_nodes else range(len(self))
        return relatives.number_people(self.participants["subject"], scans)

    @cached_property
    def families(self) -> Array:
        """A number per graph, which relatives share. Families are what is independent."""
        return relatives.number_families(self.participants, self.people, self.family_column)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all in the cohort that a result depends on."""
        used = dict.fromkeys(["subject", *self.confounds, "site"])
        table = self.participants[[name for name in used if name in self.participants]]
        text = repr((self.scan_hashes, self.classes, self.labels.tolist(), self.confounds))
        digest = xxhash.xxh3_128((text + table.to_csv(lineterminator="\n")).encode())
        if self.missing is not None:
            digest.update(np.packbits(self.missing).tobytes())
        if self.family_column is not None:
            digest.update(self.families.astype("<i8").tobytes())
        return digest.hexdigest()


def split_missing(stack: Array) -> tuple[Graphs, Array | None]:
    """Replace NaN with 0 in place, and say where it was."""
    missing = np.isnan(stack)
    stack[missing] = 0
    return Graphs(stack), missing if missing.any() else None


def _region_table(regions: Any, count: int) -> pd.DataFrame:
    table = regions if isinstance(regions, pd.DataFrame) else pd.DataFrame({"name": [*regions]})
    if len(table) != count or "name" not in table:
        raise InputError(
            f"regions= has {len(table)} entries, and the matrices have {count} regions. Give a "
            "name for each, as a list or in a table's column `name`."
        )
    return table.reset_index(drop=True)


def _hash_graph(item: Graph | Array) -> str:
    if isinstance(item, Graph):
        matrix = item.adjacency
        parts = [matrix.indptr, matrix.indices, matrix.data, item.labels_or_degrees]
        digest = xxhash.xxh3_128(np.concatenate(parts, dtype=float).tobytes())
        for name, values in sorted((item.attributes or {}).items()):
            is_array = isinstance(values, np.ndarray)
            digest.update(name.encode() + (values.tobytes() if is_array else repr(values).encode()))
        return digest.hexdigest()
    return xxhash.xxh3_128_hexdigest(item.tobytes())
