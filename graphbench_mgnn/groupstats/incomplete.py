"""Scans that lack some edges or vertices: lose a few scans before losing many places."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, option
from graphbench_mgnn.groupstats.answer import Losses
from graphbench_mgnn.groupstats.design import Design

# A lost place is never tested, while a lost scan only costs every test a little power.
SCAN_WORTH = 0.25  # losing 4% of the scans is as bad as losing 1% of the places
MAX_LOST = 0.2  # of each group, by default


def design_for_incomplete(
    data: Array,
    make_design: Callable[..., Design],
    find_gaps: Callable[[Array], Array],
    max_lost: float,
    places: str,
) -> tuple[Design, Losses]:
    """The design without the scans of `data` that cost too many places, and what was lost.

    `find_gaps` says of (subjects, places) data where a place that is worth testing has no value.
    """
    design = make_design()
    gaps = find_gaps(design.select(data))
    left_out = design.rows[scans_to_leave_out(gaps, design, max_lost)]
    sentences = []
    if len(left_out):
        design = make_design(without=left_out)
        gaps = find_gaps(design.select(data))
        sentences.append(
            f"Left out {len(left_out):,} incomplete scan{'s' * (len(left_out) > 1)} and used "
            f"{len(gaps):,}, rather than lose the {places} that they lack."
        )
    if gaps.any():
        sentences.append(
            f"{gaps.any(0).sum():,} of the {places} could not be tested, for gaps in "
            f"{gaps.any(1).sum():,} of the {len(gaps):,} scans in use."
        )
    return design, Losses(tuple(left_out.tolist()), " ".join(sentences), design.unpaired)


def scans_to_leave_out(gaps: Array, design: Design, max_lost: float) -> Array:
    """The rows of (subjects, places) `gaps` whose loss wins back enough places.

    No group loses more than the share `max_lost` of its subjects.
    """
    if not 0 <= max_lost < 1:
        raise InputError(f"{option('max_lost', max_lost)} must be a share from 0 to under 1.")
    subjects, places = gaps.shape
    lacking = gaps.sum(0)
    gaps = gaps[:, (lacking > 0) & (lacking <= max_lost * subjects)]
    if not gaps.size:
        return np.empty(0, int)
    scan, place = gaps.nonzero()
    # Each place's loss is shared among the scans that lack it, and the costliest go first.
    order = np.argsort(-np.bincount(scan, 1 / gaps.sum(0)[place], subjects), kind="stable")
    groups = pd.Series(order).groupby(design.values[order] if design.levels else np.zeros(subjects))
    order = order[groups.cumcount() + 1 <= max_lost * groups.transform("size")]
    # A place is won back at the turn of the last scan that lacks it.
    turn = np.full(subjects, len(order) + 1)
    turn[order] = np.arange(1, len(order) + 1)
    won_at = np.zeros(gaps.shape[1], int)
    np.maximum.at(won_at, place, turn[scan])
    won = np.bincount(won_at, minlength=len(order) + 2)[:-1].cumsum()
    gain = won / places - SCAN_WORTH * np.arange(len(won)) / subjects
    return np.flatnonzero(gaps[:, won_at <= gain.argmax()].any(1))
