"""Making sure that a new cohort is like the one trained on, and ordering its regions alike."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.description import weights
from graphbench_mgnn.data.regions import casefolded
from graphbench_mgnn.errors import InputError, listed, option

MOST_SCALE_RATIO = 50  # between the largest weights: fibre counts are thousands of times FA


def region_order(names: Iterable[str] | None, count: int, cohort: Cohort) -> Array:
    """Where each of the `count` training regions is in `cohort`: by name if both have names.

    Another atlas is refused, even one with all the names: those of Schaefer's 100 parcels recur
    among the 200, for other places.
    """
    found = cohort.graphs.matrices.shape[-1]
    if found != count:
        raise InputError(
            f"The training cohort has {count} regions and the test cohort {found}. Use the same "
            f"atlas, or keep the shared regions with {option('regions')}."
        )
    if names is None or cohort.regions is None:
        return np.arange(count)
    spelled = list(names)
    wanted, present = casefolded(spelled), casefolded(cohort.regions["name"])
    if wanted == present:
        return np.arange(count)
    if lacking := [name for name, key in zip(spelled, wanted, strict=True) if key not in present]:
        cause = f"the test cohort lacks {listed(lacking, 3)}"
    elif len(set(wanted)) < count:
        cause = "their order differs, and a name occurs twice"
    else:
        return np.asarray(pd.Index(present).get_indexer(wanted))
    raise InputError(
        f"The two cohorts name their regions differently: {cause}. If the atlas is the same, give "
        f"both the same names with {option('regions')}."
    )


def reordered(matrices: Array, order: Array) -> Array:
    """(n, N, N) matrices, or masks of them, with their regions in this order."""
    return matrices[:, order[:, None], order]


def require_same_measure(reading: Mapping[str, Any], seen: Mapping[str, Any], test: Cohort) -> None:
    """Refuse another kind of connectivity than the training cohort's `reading` and `weights`."""
    for key in ("modality", "connectivity", "measure", "atlas"):
        before, now = reading.get(key), test.reading.get(key)
        if before and now and not _same_name(before, now):
            raise InputError(
                f"The training cohort's {key} is {before}, and the test cohort's is {now}. "
                "Read both in the same way."
            )
    new = weights(test)
    # Matrices may have been saved as Fisher's z already, so only correlations can contradict it.
    for one, other, found in [(reading, test.reading, new), (test.reading, reading, seen)]:
        is_plain = other.get("kind") != "matrix" or max(found["high"], -found["low"]) <= 1
        if one.get("fisher_z") and other.get("fisher_z") is False and is_plain:
            raise InputError(
                "Only one of the two cohorts was given Fisher's z. Read both with "
                f"{option('fisher_z', True)}, or neither."
            )
    kinds = [described["kind"].partition(",")[0] for described in (seen, new)]
    sizes = sorted(max(described["high"], -described["low"]) for described in (seen, new))
    are_alike = kinds[0] == kinds[1] or {*kinds} == {"counts", "non-negative"}
    if not are_alike or sizes[1] > MOST_SCALE_RATIO * sizes[0]:
        ranges = [f"{one['kind']} ({one['low']:.3g} to {one['high']:.3g})" for one in (seen, new)]
        raise InputError(
            f"The training cohort's weights are {ranges[0]}, and the test cohort's are "
            f"{ranges[1]}: another kind of connectivity. Use the same measure for both."
        )


def _same_name(first: str, second: str) -> bool:
    """Whether two names agree, with or without an atlas's size: AAL is aal116."""
    short, long = sorted((re.sub(r"[\W_]", "", one.casefold()) for one in (first, second)), key=len)
    return long.startswith(short)
