"""A cohort in aggregate: counts and means that name nobody."""

from typing import Any

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.differences import difference
from graphbench_mgnn.data.graphs import to_edges
from graphbench_mgnn.data.participants import typed_column

EVERYONE = "everyone"  # the one column of a regression's tables
MOST_CATEGORIES = 60  # a column with more may well identify people


def describe(dataset: Cohort, tested: bool = True) -> dict[str, Any]:
    """Summarise a cohort for JSON. Each `by_class` row is a label and a cell per class.

    tested: whether to test how the sites and confounds differ, which imports SciPy.
    """
    graphs = dataset.graphs
    return {
        "name": dataset.name,
        "target": dataset.target,
        "simulated": dataset.simulated,
        "fingerprint": dataset.fingerprint,
        "scans": len(dataset),
        "people": len(np.unique(dataset.people)),
        "families": len(np.unique(dataset.families)),
        "regions": graphs.matrices.shape[-1] if graphs.share_nodes else None,
        "classes": {
            name: int((dataset.labels == n).sum()) for n, name in enumerate(dataset.classes)
        },
        **({} if dataset.classes else {"values": _mean_and_sd(pd.Series(dataset.labels))}),
        "confounds": dataset.confounds,
        **_cohort_table(dataset, tested),
        "sites": 0 if dataset.sites is None else len(set(dataset.sites.tolist()) - {-1}),
        "notes": dataset.notes,
        "credit": dataset.credit,
        "excluded": {reason: len(names) for reason, names in dataset.excluded.items()},
    }


def _cohort_table(dataset: Cohort, tested: bool) -> dict[str, Any]:
    """Sites and confounds by class. A person counts once in each, with their first scan there.

    `variables` says how many of the `by_class` rows each has, and gives its test.
    """
    scans = pd.DataFrame({"person": dataset.people, "class": _class_names(dataset)})
    people = scans.drop_duplicates()
    members = [people["class"] == name for name in dataset.classes or [EVERYONE]]
    target = people["class"] if dataset.classes else pd.Series(dataset.labels)[people.index]
    is_first = ~people["person"].duplicated()  # a test's samples must be independent
    rows, variables = [], []
    for name in dict.fromkeys(["site"] * (dataset.sites is not None) + dataset.confounds):
        values = typed_column(dataset.participants, name).reset_index(drop=True)[people.index]
        own = _rows(name, values, members)
        test = difference(values[is_first], target[is_first]) if tested and own else {}
        variables.append({"name": name, "rows": len(own), **test})
        rows += own
    sizes = [int(one.sum()) for one in members]
    return {"by_class": rows, "people_by_class": sizes, "variables": variables}


def _rows(name: str, values: pd.Series, members: list[pd.Series]) -> list[list[str]]:
    rows = []
    if pd.api.types.is_numeric_dtype(values):
        rows.append([f"{name}, mean (SD)", *(_mean_and_sd(values[one]) for one in members)])
    elif values.nunique() <= min(MOST_CATEGORIES, len(values) / 2):
        for category in sorted(values.dropna().unique()):
            counts = [str((values[one] == category).sum()) for one in members]
            rows.append([f"{name} {category}", *counts])
    if values.isna().any():
        rows.append([f"{name} unknown", *(str(values[one].isna().sum()) for one in members)])
    return rows


def _class_names(dataset: Cohort) -> Array:
    if not dataset.classes:
        return np.full(len(dataset), EVERYONE)
    return np.asarray(np.array(dataset.classes)[dataset.labels])


def _mean_and_sd(values: pd.Series) -> str:
    """`mean (SD)`, with enough decimals for three digits of the mean and two of the SD."""
    if values.count() < 2:
        return "–"
    mean, spread = values.mean(), values.std()
    size = max(abs(mean), spread) or 1
    places = int(np.ceil(max(2 - np.log10(size), 1 - np.log10(spread or size), 0)))
    form = f"z.{places}f" if places < 7 else ".3g"
    return f"{mean:{form}} ({spread:{form}})"


def weights(dataset: Cohort) -> dict[str, Any]:
    """The kind, density and range of a connectome cohort's weights."""
    edges = to_edges(dataset.graphs.matrices)
    low, high = float(edges.min()), float(edges.max())
    if low >= 0 and (edges == edges.round()).all():
        kind = "binary" if high <= 1 else "counts"
    elif low < 0:
        kind = "signed, like correlations" if max(high, -low) <= 1 else "signed"
    else:
        kind = "non-negative"
    return {"kind": kind, "density": np.count_nonzero(edges) / edges.size, "low": low, "high": high}


def missing_regions(dataset: Cohort) -> pd.DataFrame:
    """For each site and class that has any, the scans with missing values and the regions lost."""
    if dataset.missing is None:
        return pd.DataFrame()
    nodes = dataset.missing.shape[-1]
    table = pd.DataFrame(
        {
            "site": dataset.participants.get(
                "site", pd.Series(index=range(len(dataset)), dtype="str")
            ).fillna("unknown"),
            "class": _class_names(dataset),
            "scans": 1,
            "with missing values": dataset.missing.any(axis=(1, 2)),
            "regions lost, in total": (dataset.missing.sum(axis=2) >= nodes - 1).sum(axis=1),
        }
    )
    totals = table.groupby(["site", "class"], as_index=False).sum()
    return totals[totals["with missing values"] > 0]


def duplicated_scans(dataset: Cohort) -> list[list[str]]:
    subjects = dataset.participants["subject"].groupby(np.array(dataset.scan_hashes))
    return [list(same) for _, same in subjects if len(same) > 1]
