"""The user's own ADNI connectomes, labelled from ADNI's tables. No ADNI data is shipped."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.participants import clean_labels, usual_columns
from graphbench_mgnn.datasets import adni_visits
from graphbench_mgnn.datasets.adni_visits import STATUS_OF_GROUP, ptid_in, visit_code, visit_in
from graphbench_mgnn.errors import InputError, MissingData
from graphbench_mgnn.io.cohort.assemble import assemble, find_regions, reader_of
from graphbench_mgnn.io.cohort.cache import cached
from graphbench_mgnn.io.cohort.data_files import data_files
from graphbench_mgnn.io.cohort.findings import NO_ROW, Findings
from graphbench_mgnn.io.cohort.join import FILES
from graphbench_mgnn.io.cohort.options import CohortOptions, cohort_options
from graphbench_mgnn.io.cohort.table import find_table, read_participants, with_ids
from graphbench_mgnn.io.files import list_files
from graphbench_mgnn.registry import register_dataset

STAGE_OF_GROUP = {"CN": "CN+EMCI", "EMCI": "CN+EMCI", "LMCI": "LMCI+AD", "AD": "LMCI+AD"}
CLASSES = {
    "binary": ("CN+EMCI", "LMCI+AD"),
    "four-class": ("CN", "EMCI", "LMCI", "AD"),
    "three-class": ("CN", "MCI", "Dementia"),
}
LAYOUT = """\
ADNI's use agreement forbids passing its data on, and {root} has none. Expected:

  {root}/
    ADNIMERGE_<date>.csv    or DXSUM_<date>.csv with PTDEMOG_<date>.csv, or participants.csv
    002_S_0729_bl.csv       a connectome per scan, named with the PTID and, optionally, the visit
    002_S_0729_m12.csv

Apply for access at adni.loni.usc.edu, or point to your copy with --data-dir."""


@register_dataset("adni")
def adni(root: Path, **given: Any) -> Cohort:
    """Your ADNI connectomes. Targets: binary (CN+EMCI, LMCI+AD), four-class, three-class."""
    if not root.is_dir() or not any(map(ptid_in, list_files(root))):
        raise MissingData(LAYOUT.format(root=root), simulation="adni-sim")
    return cached(root, cohort_options(root, given, target="binary"), _read)


def _read(root: Path, files: Sequence[str], options: CohortOptions) -> Cohort:
    findings = Findings()
    visits = _visits(root, files, options)
    rows = _join(visits, data_files(files, options), findings)
    rows = _with_targets(rows)
    if options.target in CLASSES:
        if options.target != "three-class":
            rows = _with_subtype(rows, findings, keep_smc=bool(options.classes))
        present = set(rows[options.target])
        usual = tuple(label for label in CLASSES[options.target] if label in present)
        options = replace(options, classes=options.classes or usual)
    exclude = tuple(ptid_in(subject) or subject for subject in options.exclude)
    options = replace(options, exclude=exclude)
    regions = find_regions(root, files, options)
    return assemble("adni", rows, reader_of(root.joinpath, options), regions, options, findings)


def _visits(root: Path, files: Sequence[str], options: CohortOptions) -> pd.DataFrame:
    named = [options.participants] if options.participants else files
    merge, dxsum = (adni_visits.find_download(root, named, t) for t in ("ADNIMERGE", "DXSUM"))
    if not (merge or dxsum):
        return _plain_table(find_table(root, files, options), options)
    if options.id_column or options.session_column:
        raise InputError("ADNI's own tables take no --id-column or --session-column. Drop it.")
    ptids = {ptid for file in files if (ptid := ptid_in(file))}
    tables = [adni_visits.from_adnimerge(merge, options, ptids)] if merge else []
    if dxsum:
        demographics = adni_visits.find_download(root, files, "PTDEMOG")
        tables.append(adni_visits.from_dxsum(dxsum, demographics, options, ptids))
    # DXSUM goes on after ADNIMERGE ends; where both diagnose a visit, it is the more recent.
    visits = pd.concat(
        [table.assign(source=number) for number, table in enumerate(tables)], ignore_index=True
    )
    visit = visits.groupby(["subject", "code"])
    latest = visits["source"].where(visits["status"].notna(), -1)
    is_latest = latest == latest.groupby(visit.ngroup()).transform("max")
    visits = visits.reindex(columns=visits.columns.union(["baseline_group", "age", "sex"], False))
    if len(tables) > 1:  # the scores in ADNIMERGE still belong to the visit
        visits = visits.fillna(visits.groupby(["subject", "code"]).transform("first"))
    for column in ("baseline_group", "sex"):
        visits[column] = visits.groupby("subject")[column].transform("first").astype("str")
    return visits[is_latest].drop(columns="source")


def _plain_table(path: Path, options: CohortOptions) -> pd.DataFrame:
    """A row per person or visit, whose diagnosis is one of ADNI's groups, or MCI or Dementia."""
    table = with_ids(read_participants(path, options), options, path.name)
    table = table.assign(subject=table["subject"].dropna().map(ptid_in)).dropna(subset="subject")
    columns = usual_columns(table, "target") or [c for c in table if c.casefold() == "dx_bl"]
    if not columns and options.target in CLASSES:
        raise InputError(f"{path.name} has no diagnosis column. Add one, or pass --target COLUMN.")
    labels = clean_labels(table[columns[0]] if columns else table["subject"]).str.upper()
    groups = labels.replace({"DEMENTIA": "AD"})
    codes = table["session"].dropna().map(lambda text: visit_in(text) or visit_code(text))
    return table.assign(
        baseline_group=groups.where(groups.isin(list(STATUS_OF_GROUP))),
        status=groups.map(STATUS_OF_GROUP | {"MCI": "MCI"}).fillna(labels),
        code=codes.reindex(table.index).astype("str"),
        other_code="",
        date=pd.to_datetime(codes.reindex(table.index), format="%Y-%m-%d", errors="coerce"),
    ).reset_index(drop=True)


def _join(visits: pd.DataFrame, files: Sequence[str], findings: Findings) -> pd.DataFrame:
    scans: dict[tuple[str, str], list[str]] = defaultdict(list)
    for file in files:
        if subject := ptid_in(file):
            scans[subject, visit_in(file) or ""].append(file)
    people = visits.groupby("subject").indices
    matched = {}
    for (subject, visit), own_files in sorted(scans.items()):
        own = visits.iloc[people.get(subject, [])]
        for_any_visit = own["code"].isna().all()
        found = own if for_any_visit else adni_visits.match_visit(own, visit or None)
        if found.empty and (date := adni_visits.date_in(own_files[0])):
            found = adni_visits.match_visit(own, date)
        if own.empty:
            findings.exclude(NO_ROW, own_files)
        elif found.empty:
            reason = f"no diagnosis at that visit or within {adni_visits.WINDOW_DAYS} days"
            findings.exclude(reason, own_files)
        elif (found[["status", "baseline_group"]].nunique() > 1).any():
            findings.problems.append(
                f"{own_files[0]}: the table has conflicting diagnoses for {subject} at this "
                "visit. Correct the table, or leave the file out with --pattern."
            )
        else:
            matched[subject, visit] = found.index[0]
    changed = visits.groupby("subject")["status"].nunique() > 1
    if unsure := sum(changed[subject] for subject, visit in matched if not visit):
        findings.notes.append(
            f"{unsure} scans name no visit and got the baseline's diagnosis, which changed later."
        )
    rows = visits.loc[list(matched.values())].drop(columns=["code", "other_code", "date"])
    return rows.reset_index(drop=True).assign(
        session=pd.Series([visit or None for _, visit in matched], dtype="str"),
        **{FILES: pd.Series([scans[key] for key in matched], dtype=object)},
    )


def _with_targets(rows: pd.DataFrame) -> pd.DataFrame:
    """Add each target. Dementia is AD, and MCI keeps its baseline subtype: none is guessed."""
    status, baseline = rows["status"], rows["baseline_group"]
    group = baseline.where(baseline.map(STATUS_OF_GROUP) == status)
    group = group.mask(status == "Dementia", "AD").mask(baseline.isna() & (status == "CN"), "CN")
    group = group.mask(baseline == "SMC", "SMC")
    targets = {"four-class": group, "binary": group.map(STAGE_OF_GROUP), "three-class": status}
    return rows.assign(**{name: labels.astype("str") for name, labels in targets.items()})


def _with_subtype(rows: pd.DataFrame, findings: Findings, keep_smc: bool) -> pd.DataFrame:
    status, baseline, group = rows["status"], rows["baseline_group"], rows["four-class"]
    if (status == "MCI").any() and baseline[status == "MCI"].isna().all():
        raise InputError(
            "These tables don't say whether MCI is early or late. Pass --target three-class "
            "for CN, MCI and dementia, or add ADNIMERGE."
        )
    reasons = {
        "significant memory concern (SMC)": (group == "SMC") & (not keep_smc),
        "a control who has become MCI": (baseline == "CN") & (status == "MCI"),
        "MCI with no early or late subtype": baseline.isna() & (status == "MCI"),
        "diagnosis reverted since baseline, or is not one of ADNI's": group.isna(),
    }
    for reason, applies in reasons.items():
        rows = findings.keep(rows, ~applies[rows.index], reason)
    return rows
