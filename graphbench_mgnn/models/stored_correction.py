"""A model's harmonisation and confound removal, as plain values and arrays."""

from collections.abc import Mapping
from typing import Any

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.pipeline.adjust import ConfoundRemoval, Design
from graphbench_mgnn.pipeline.combat import ComBat
from graphbench_mgnn.pipeline.correction import Correction

OF_COMBAT = ("expected", "shifts", "scales")


def pack_correction(correction: Correction) -> tuple[dict[str, Any], dict[str, Array]]:
    combat, removal = correction.combat, correction.removal
    details: dict[str, Any] = {"removal": removal and removal.design.levels}
    arrays: dict[str, Array] = {}
    if removal:
        arrays |= {"removal.centre": removal.design.centre, "removal.slopes": removal.slopes}
    if combat:
        kept = combat.kept and combat.kept.levels
        details["combat"] = {"column": combat.column, "sites": combat.sites, "kept": kept}
        arrays |= {f"combat.{name}": getattr(combat, name) for name in OF_COMBAT}
        arrays |= {"combat.centre": combat.kept.centre} if combat.kept else {}
    return details, arrays


def unpack_correction(details: dict[str, Any], arrays: Mapping[str, Array]) -> Correction:
    """Rebuild the correction, and remove its entries from `details`."""
    combat = removal = None
    if levels := details.pop("removal"):
        removal = ConfoundRemoval(
            Design(levels, arrays["removal.centre"]), arrays["removal.slopes"]
        )
    if own := details.pop("combat", None):
        kept = own["kept"] and Design(own["kept"], arrays["combat.centre"])
        fitted = [arrays[f"combat.{name}"] for name in OF_COMBAT]
        combat = ComBat(own["column"], own["sites"], kept, *fitted)
    return Correction(combat, removal)
