"""ABIDE I as most graph-network papers use it: C-PAC, filtered, no global signal regression."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphbench_mgnn.datasets.abide_download import download_abide
from graphbench_mgnn.datasets.credit import ABIDE, credited
from graphbench_mgnn.datasets.open_cohorts.definition import require_options
from graphbench_mgnn.registry import register_dataset

if TYPE_CHECKING:
    from graphbench_mgnn.data.cohort import Cohort

TABLE = "ABIDE_pcp/Phenotypic_V1_0b_preprocessed1.csv"
SERIES = "ABIDE_pcp/cpac/filt_noglobal/{}_rois_cc200.1D"


@register_dataset("abide-cc200")
@credited(ABIDE)
def abide_cc200(root: Path, **given: Any) -> "Cohort":
    """Resting-state fMRI on CC200, from 20 sites: 505 with autism against 530 controls."""
    from graphbench_mgnn.datasets.abide import read_abide

    require_options("abide-cc200", given)
    download_abide(
        root,
        is_there=lambda: _is_complete(root),
        pipeline="cpac",
        global_signal=False,
        atlas="cc200",
    )
    return read_abide(
        root, pattern=SERIES.format("*"), participants=root.resolve() / TABLE, **given
    )


def _is_complete(root: Path) -> bool:
    """Whether every subject in the table has a file."""
    if not (root / TABLE).is_file():
        return False
    with (root / TABLE).open(encoding="utf-8", errors="replace", newline="") as table:
        names = {row.get("FILE_ID") for row in csv.DictReader(table)} - {"no_filename"}
    return bool(names) and all((root / SERIES.format(name)).is_file() for name in names)
