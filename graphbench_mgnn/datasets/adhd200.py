"""ADHD-200, as preprocessed by the Athena pipeline (ADHD-200 Consortium; Bellec et al. 2017)."""

import re
import shutil
import tarfile
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.participants import clean_labels, find_column
from graphbench_mgnn.datasets.credit import ADHD200, credited
from graphbench_mgnn.errors import InputError, reading
from graphbench_mgnn.io.cells import column_key
from graphbench_mgnn.io.cohort.assemble import assemble, find_regions, reader_of
from graphbench_mgnn.io.cohort.cache import cached
from graphbench_mgnn.io.cohort.data_files import data_files
from graphbench_mgnn.io.cohort.findings import Findings
from graphbench_mgnn.io.cohort.join import join_files
from graphbench_mgnn.io.cohort.options import CohortOptions, cohort_options
from graphbench_mgnn.io.cohort.table import one_row_each, read_participants, with_ids
from graphbench_mgnn.io.files import list_files
from graphbench_mgnn.io.ids import id_key
from graphbench_mgnn.registry import register_dataset

DIAGNOSES = {"0": "TDC", "1": "ADHD-C", "2": "ADHD-HI", "3": "ADHD-I"}
CLASSES = {"diagnosis": ("TDC", "ADHD-C", "ADHD-I"), "binary": ("TDC", "ADHD")}
SITES = ("Peking", "Brown", "KKI", "NeuroIMAGE", "NYU", "OHSU", "Pittsburgh", "WashU")
PHENOTYPES = re.compile(r"phenotypic[^/]*\.(csv|tsv|xlsx)$", re.IGNORECASE)
UNCREATABLE = re.compile(r'[*?"<>|:]')
ARCHIVES = (".tar", ".tar.gz", ".tgz")
HOW_TO_GET = (
    "Download ADHD200_AAL_TCs_filtfix.tar.gz and the phenotype tables from "
    "nitrc.org/frs/?group_id=383 into it, pass --data-dir, or try the simulated adhd200-sim."
)


@register_dataset("adhd200")
@credited(ADHD200, downloads=False)
def adhd200(root: Path, **given: Any) -> Cohort:
    """Resting-state fMRI on AAL-116. Targets: diagnosis (three classes), binary."""
    if not root.is_dir():
        raise InputError(f"There is no folder {root}. {HOW_TO_GET}")
    defaults = {"target": "diagnosis", "pattern": "sfnwmrda*_aal_TCs.1D", "regions": "aal116"}
    return cached(root, cohort_options(root, given, kind="series", **defaults), _read)


def _read(root: Path, files: Sequence[str], options: CohortOptions) -> Cohort:
    archives = [root / file for file in files if file.lower().endswith(ARCHIVES)]
    with TemporaryDirectory() as scratch:
        unpacked = {PurePosixPath(file).name for file in files}
        for archive in archives:
            _extract(archive, Path(scratch), unpacked)
        paths = {file: Path(scratch, file) for file in list_files(Path(scratch))}
        return _read_unpacked(root, paths | {file: root / file for file in files}, options)


def _extract(archive: Path, scratch: Path, present: set[str]) -> None:
    with reading(archive.name), tarfile.open(archive, "r|*") as members:
        for member in members:
            name = PurePosixPath(member.name.replace("\\", "/")).name
            is_table = bool(PHENOTYPES.search(name))
            wanted = is_table or (name.endswith(".1D") and name not in present)
            # The archive has empty members named like s*rest*.1D, which Windows can't create.
            wanted = wanted and member.size > 0 and not UNCREATABLE.search(name)
            if member.isfile() and wanted and (content := members.extractfile(member)):
                # Only the last part of a member's path is used, so nothing lands elsewhere.
                prefix = f"{member.offset}-" if is_table and name[0] != "." else ""
                with (scratch / f"{prefix}{name}").open("wb") as file:
                    shutil.copyfileobj(content, file)


def _read_unpacked(root: Path, paths: dict[str, Path], options: CohortOptions) -> Cohort:
    findings = Findings()
    sources = [path for file, path in paths.items() if PHENOTYPES.search(file)]
    if options.participants:
        sources = [root / options.participants]
    if not sources or not any(file.lower().endswith(".1d") for file in paths):
        lacking = "time series" if sources else "phenotype table"
        raise InputError(f"{root} has no {lacking}. {HOW_TO_GET}")
    table = _merged([_phenotypes(source, options) for source in sources])
    table = one_row_each(table, options, findings, "the phenotype tables", ["diagnosis", "site"])
    series = [file for file in data_files(list(paths), options) if not UNCREATABLE.search(file)]
    rows = _with_quality(join_files(table, series, findings))
    if not options.classes and options.target in CLASSES:
        rows = findings.keep(rows, rows["diagnosis"] != "ADHD-HI", "hyperactive subtype")
        present = set(rows[options.target])
        options = replace(
            options, classes=tuple(c for c in CLASSES[options.target] if c in present)
        )
    regions = find_regions(root, [], options)
    return assemble(
        "adhd200", rows, reader_of(paths.__getitem__, options), regions, options, findings
    )


def _phenotypes(path: Path, options: CohortOptions) -> pd.DataFrame:
    options = replace(options, missing=(*options.missing, "pending", "withheld"))
    table = with_ids(read_participants(path, options), options, path.name)
    with reading(path.name):
        diagnosis, site, sex = (
            clean_labels(table.pop(find_column(table, name))) for name in ("DX", "site", "sex")
        )
        if unexpected := set(diagnosis.dropna()) - set(DIAGNOSES):
            raise InputError(f"DX is '{min(unexpected)}', not 0 to 3. Correct it or use --missing.")
    return table.assign(
        subject=table["subject"].dropna().map(id_key).str.zfill(7),
        DX=diagnosis,
        diagnosis=diagnosis.map(DIAGNOSES).astype("str"),
        binary=diagnosis.map(dict.fromkeys(DIAGNOSES, "ADHD") | {"0": "TDC"}).astype("str"),
        site=site.replace({str(number + 1): name for number, name in enumerate(SITES)}),
        sex=sex.replace({"0": "female", "1": "male"}),
    )


def _with_quality(rows: pd.DataFrame) -> pd.DataFrame:
    """Fill QC_Rest_N from WashU's QC_S1_Rest_N and QC_S2_Rest_N, and the one-file table's."""
    is_first = rows["session"].map(id_key) == "1"
    by_key = {column_key(name): rows[name] for name in rows}
    for run in "1234":
        second = by_key.get(f"qcs2rest{run}")
        ratings = [
            by_key.get(f"qcrest{run}"),
            None if second is None else second.mask(is_first),
            by_key.get(f"qcs1rest{run}"),
            by_key.get("qcathena") if run == "1" else None,
        ]
        if given := [rating for rating in ratings if rating is not None]:
            name = f"QC_Rest_{run}" if ratings[0] is None else ratings[0].name
            rows[name] = reduce(pd.Series.fillna, given)
    return rows


def _merged(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the sites' tables, which spell their headings differently."""
    spelling = {column_key(name): name for table in tables for name in table}
    renamed = [table.rename(columns=lambda name: spelling[column_key(name)]) for table in tables]
    return pd.concat(renamed, ignore_index=True).sort_values("subject", kind="stable")
