"""ABIDE I, from the Preprocessed Connectomes Project (Di Martino et al. 2014; CC BY-NC-SA 3.0)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.participants import clean_labels, find_column
from graphbench_mgnn.datasets.abide_download import download_abide
from graphbench_mgnn.datasets.credit import ABIDE, credited
from graphbench_mgnn.io.cohort.assemble import assemble, find_regions, reader_of
from graphbench_mgnn.io.cohort.cache import cached
from graphbench_mgnn.io.cohort.data_files import data_files
from graphbench_mgnn.io.cohort.findings import Findings
from graphbench_mgnn.io.cohort.join import join_files
from graphbench_mgnn.io.cohort.options import CohortOptions, cohort_options
from graphbench_mgnn.io.cohort.table import (
    find_table,
    one_row_each,
    read_participants,
    with_ids,
)
from graphbench_mgnn.io.files import list_files
from graphbench_mgnn.registry import register_dataset


@register_dataset("abide")
@credited(ABIDE)
def abide(root: Path, **given: Any) -> Cohort:
    """Resting-state fMRI on AAL-116, autism against controls. Downloaded if absent."""
    download_abide(
        root,
        is_there=lambda: root.is_dir() and bool(list_files(root)),
        pipeline="dparsf",
        global_signal=True,
        atlas="aal",
    )
    return read_abide(root, **given)


def read_abide(root: Path, **given: Any) -> Cohort:
    """Read the phenotype table and one pipeline's series from `root`."""
    defaults = {"target": "diagnosis", "id_column": "SUB_ID", "kind": "series"}
    if not given.get("pattern"):
        defaults |= {"pattern": "*_rois_aal.1D", "regions": "aal116"}
    return cached(root, cohort_options(root, given, **defaults), _read)


def _read(root: Path, files: Sequence[str], options: CohortOptions) -> Cohort:
    findings = Findings()
    source = find_table(root, files, options)
    table = with_ids(read_participants(source, options), options, source.name)
    group, sex = find_column(table, "DX_GROUP"), find_column(table, "sex")
    table["diagnosis"] = clean_labels(table[group]).replace({"1": "autism", "2": "control"})
    table[sex] = clean_labels(table[sex]).replace({"1": "male", "2": "female"})
    table = one_row_each(table, options, findings, source.name)
    rows = join_files(table, data_files(files, options), findings)
    regions = find_regions(root, files, options)
    return assemble("abide", rows, reader_of(root.joinpath, options), regions, options, findings)
