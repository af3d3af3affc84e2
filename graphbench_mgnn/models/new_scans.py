"""Reading new scans as the training cohort was read, and making sure that they are alike."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.alignment import region_order, reordered, require_same_measure
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.description import weights
from graphbench_mgnn.data.extras import COORDINATES, SERIES, extras_for, with_regions_in
from graphbench_mgnn.data.graphs import Graphs
from graphbench_mgnn.data.participants import find_column
from graphbench_mgnn.data.regions import ATLASES
from graphbench_mgnn.datasets.load import load_cohort
from graphbench_mgnn.datasets.open_cohorts import OPEN_COHORTS
from graphbench_mgnn.errors import InputError, NotApplicable, listed, option

# Options that decide what the numbers mean, and those that find them in a user's files.
MEASURE_OPTIONS = ("connectivity", "fisher_z", "runs", "regions")
FILE_OPTIONS = ("pattern", "select", "variable", "triangle", "kind")
# Not passed on: a folder's dataset.toml may say otherwise, and matrices are recognised unasked.
DEFAULTS = {"connectivity": "pearson", "fisher_z": False, "runs": "average", "kind": "matrix"}


def describe_training(dataset: Cohort, columns: list[str], needs: Sequence[str]) -> dict[str, Any]:
    """Describe the training scans for later checks. `columns` are what a table must have."""
    graphs, regions = dataset.graphs, dataset.regions
    described = {"reading": dataset.reading, "columns": columns, "needs": list(needs)}
    if COORDINATES in needs:
        described[COORDINATES] = extras_for(dataset, [COORDINATES])[COORDINATES][0].tolist()
    if not graphs.share_nodes:
        return described | {"regions": None, "node_labels": graphs.node_label_count}
    return described | {
        "regions": graphs.matrices.shape[-1],
        "region_names": None if regions is None else regions["name"].tolist(),
        "weights": weights(dataset),
        "beyond_one": _share_beyond_one(graphs.matrices),
    }


def read_as_trained(
    dataset: str | Path, trained: Mapping[str, Any], given: dict[str, Any]
) -> Cohort:
    """Read with the training cohort's options, unless others are `given`."""
    keys = MEASURE_OPTIONS if dataset in OPEN_COHORTS else MEASURE_OPTIONS + FILE_OPTIONS
    inherited = {
        key: value
        for key, value in trained["reading"].items()
        if key in keys and key not in given and value != DEFAULTS.get(key)
    }
    # Unlabelled scans count too, whatever classes the folder's dataset.toml keeps.
    everyone: dict[str, Any] = {"target": ""}
    everyone |= {"classes": []} if Path(dataset).expanduser().exists() else {}
    everyone |= {SERIES: True} if SERIES in trained["needs"] else {}
    # New files may have another layout. Their own evidence goes first where a wrong guess would
    # pass: any order fills a triangle, and ranges pick time points as readily as regions.
    attempts = [inherited]
    if layout := inherited.keys() & {"kind", "triangle"}:
        attempts.append({key: value for key, value in inherited.items() if key not in layout})
    if "triangle" in inherited or inherited.get("regions") not in (None, *ATLASES):
        attempts.reverse()
    errors = []
    for options in attempts:
        try:
            return aligned(_read_with(options, dataset, everyone | given), trained)
        except InputError as error:
            errors.append(error)
    raise errors[attempts.index(inherited)]


def _read_with(inherited: dict[str, Any], dataset: str | Path, given: dict[str, Any]) -> Cohort:
    """Drop the inherited options that don't apply, as to ready matrices or files named otherwise.

    A faulty file is no reason to drop one: another array or file would be read in its place.
    """
    try:
        return load_cohort(dataset, **inherited | given)
    except InputError as error:
        if not (dropped := next((key for key in inherited if _rules_out(error, key)), None)):
            raise
    cohort = _read_with({k: v for k, v in inherited.items() if k != dropped}, dataset, given)
    note = f"The training cohort's {option(dropped)} doesn't apply here, so it was not used."
    return cohort if dropped == "kind" else replace(cohort, notes=[note, *cohort.notes])


def _rules_out(error: InputError, key: str) -> bool:
    """Whether a reader asks to drop this option, or a named dataset doesn't take it."""
    flag = "--" + key.replace("_", "-")
    return bool(re.search(rf"[Dd]rop {flag}\b|\boption (of \S+ )?'{key}'", str(error)))


def aligned(dataset: Cohort, trained: Mapping[str, Any]) -> Cohort:
    """Put the scans' regions in the training order. Another atlas is refused."""
    try:
        found = {name: find_column(dataset.participants, name) for name in trained["columns"]}
    except InputError as error:
        raise InputError(
            f"This model needs a table with each scan's {listed(trained['columns'])}. {error}"
        ) from None
    table = dataset.participants.assign(**{k: dataset.participants[v] for k, v in found.items()})
    dataset = replace(dataset, participants=table)
    dataset.confounds = list(found)
    if dataset.graphs.share_nodes != bool(trained["regions"]):
        kind = "connectivity matrices" if trained["regions"] else "graphs of different sizes"
        raise InputError(f"This model was trained on {kind}, and can only be applied to such.")
    if not trained["regions"]:
        if dataset.graphs.node_label_count > (count := trained["node_labels"]):
            raise InputError(f"This model was trained on graphs with only {count} node labels.")
        dataset.graphs = replace(dataset.graphs, node_label_count=count)
        return dataset
    order = region_order(trained["region_names"], trained["regions"], dataset)
    dataset.graphs = Graphs(reordered(dataset.graphs.matrices, order))
    dataset.missing = None if dataset.missing is None else reordered(dataset.missing, order)
    dataset.extras = with_regions_in(order, dataset.extras)
    places = trained.get(COORDINATES)
    dataset.regions = None if places is None else pd.DataFrame(places, columns=[*"xyz"])
    try:
        extras_for(dataset, trained["needs"])
    except NotApplicable as reason:
        raise InputError(f"This model {reason}.") from None
    return dataset


def require_same_kind(dataset: Cohort, trained: Mapping[str, Any], outliers: Array) -> None:
    """Refuse another kind of connectivity. A few strange scans among usual ones are no reason."""
    most = dataset.index_select(~outliers) if outliers.mean() < 0.5 else dataset
    require_same_measure(trained["reading"], trained["weights"], most)
    before, now = trained["beyond_one"], _share_beyond_one(most.graphs.matrices)
    if trained["weights"]["low"] < 0 and {before, now} == {0, 1} and trained["regions"] > 30:
        which = ("The training scans", "these") if before else ("These scans", "the training scans")
        raise InputError(
            f"{which[0]} all have weights beyond ±1, as Fisher's z has, and {which[1]} have none: "
            "another kind of connectivity. Use the same measure for both."
        )


def _share_beyond_one(matrices: Array) -> float:
    return float(np.mean([np.abs(matrix).max() > 1 for matrix in matrices]))
