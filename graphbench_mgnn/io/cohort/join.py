"""Joining files to the rows of the participants table."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd

from graphbench_mgnn.data.participants import USUAL_NAMES, typed_column, usual_columns
from graphbench_mgnn.errors import InputError, listed
from graphbench_mgnn.io.array_files import ARRAY_SUFFIXES
from graphbench_mgnn.io.cohort.findings import NO_FILE, NO_ROW, Findings
from graphbench_mgnn.io.cohort.measures import ABSENT
from graphbench_mgnn.io.cohort.options import CohortOptions
from graphbench_mgnn.io.ids import (
    entities,
    id_key,
    match_files,
    mentioned_keys,
    occasion_of,
    person_in,
    run_of,
    session_of,
)
from graphbench_mgnn.io.tables import read_table

FILES = "scan files"  # the column that holds each row's files
SIDECAR = re.compile(
    r"(^|[/_.-])(motion|coverage|design|outliers|qc|confounds(_[a-z]+)?|sessions|scans|events|reho"
    r"|physio|stim"
    r"|alff|dseg|assignments|regions|labels|participants|phenotypic)\.\w+(\.gz)?$"
    r"|(^|/)(ROI_OrderKey_|ROI_CenterOfMass_|rp_|_list_|resultsROI_Condition)[^/]*$",
    re.IGNORECASE,
)
TABLE = re.compile(r"(participants|regions|sessions|scans)\.\w+$", re.IGNORECASE)
SESSION_PAIRS = ({"pre", "post"}, {"before", "after"}, {"baseline", "followup"})
SESSION_WORD = re.compile("pre|post|before|after|baseline|follow", re.I)  # saves parsing each path
QUALITY_TABLE = re.compile(r"_qc\.[ct]sv$", re.IGNORECASE)


def data_files(files: Sequence[str], options: CohortOptions) -> list[str]:
    """The files that could hold scans, after `--pattern` and `--select`."""
    if options.pattern is None:
        found = [f for f in files if f.lower().endswith((*ARRAY_SUFFIXES, "fdt_network_matrix"))]
    else:
        found = matching(files, options.pattern)
        if not found:
            raise InputError(
                f"No file matches '{options.pattern}': {listed(files, 4)}. "
                "Correct or drop --pattern."
            )
    for key, wanted in selected_parts(options).items():
        values = {file: entities(file).get(key, ABSENT) for file in found}
        keys = {id_key(one) for one in wanted.split("+")}
        found = [file for file, value in values.items() if id_key(value) in keys]
        if keys - {id_key(value) for value in values.values()}:
            offered = listed(sorted({*values.values()}), 30)
            raise InputError(
                f"No file has {key}-{wanted} in its name. Found: {offered or ABSENT}. "
                "Correct or drop --select."
            )
    scans = [file for file in found if not SIDECAR.search(file)]
    return scans or (found if options.pattern else [f for f in found if not TABLE.search(f)])


def selected_parts(options: CohortOptions) -> dict[str, str]:
    parts: dict[str, str] = {}
    for part in options.select:
        key, wanted = (word.strip() for word in part.split("=", 1))
        key = "atlas" if key.lower() == "seg" else key.lower()
        if parts.setdefault(key, wanted) != wanted:
            raise InputError(f"--select names {key} twice. For either value, write {key}=a+b.")
    return parts


def matching(files: Sequence[str], pattern: str) -> list[str]:
    """`*` stays within a file's or a folder's name, unless nothing matches that way."""
    plain = pattern.casefold().replace("\\", "/").removeprefix("./")
    parts = plain.split("/")

    def ends_like(file: str) -> bool:
        names = file.casefold().split("/")[-len(parts) :]
        return len(names) == len(parts) and all(map(fnmatchcase, names, parts))

    loose = "*/" + plain.replace("**/", "*")
    found = [file for file in files if "**" not in plain and plain[-2:] != "/*" and ends_like(file)]
    return found or [file for file in files if fnmatchcase("/" + file.casefold(), loose)]


def unread_formats(files: Sequence[str], read: Sequence[str] = ARRAY_SUFFIXES) -> str:
    """A sentence that names the kinds of file that were passed over, if there are any."""
    others = [file for file in files if not file.lower().endswith((*read, ".toml", ".json"))]
    kinds = Counter("".join(Path(file).suffixes[-2:]) or "without a suffix" for file in others)
    if not kinds:
        return ""
    counts = listed((f"{count} {kind}" for kind, count in kinds.most_common()), 4)
    formats = listed((one for one in read if not one.endswith(".gz")), len(read))
    return f" Files of these formats are not read: {counts}. Convert them to one of {formats}."


def join_files(
    table: pd.DataFrame,
    files: Sequence[str],
    findings: Findings,
    owners: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """A row per person and session that has files, which are listed in the column `FILES`.

    `owners` is what `match_files` gives, if that is known already.
    """
    # An id such as sub-01_ses-02_run-1 says which of the person's files are meant.
    rows_of: dict[str, dict[str, list[tuple[set[str], int]]]] = defaultdict(dict)
    for row, (subject, session) in enumerate(zip(table["subject"], table["session"], strict=True)):
        key = id_key(session_of(subject) or ("" if pd.isna(session) else session))
        rows_of[person_in(subject)].setdefault(key, []).append((occasion_of(subject), row))
    owners = match_files(files, table["subject"]) if owners is None else owners
    scans: dict[tuple[int, str], list[str]] = defaultdict(list)
    session_names = {}
    paired = set() if any(map(any, rows_of.values())) else _paired_sessions(owners, findings)
    for file in files:
        sessions = rows_of[owners[file]] if file in owners else {}
        name = session_of(file) or _mentioned_session(file, owners.get(file), paired or sessions)
        session = id_key(name or "")
        if not name and len(sessions) == 1:
            session = next(iter(sessions))
        offered = sessions.get(session, sessions.get("", []))
        fitting = [(len(own), row) for own, row in offered if not own or own <= occasion_of(file)]
        if fitting:
            scans[max(fitting)[1], session].append(file)
            session_names[session] = name
        elif sessions and not name and not offered:
            findings.problems.append(
                f"{file}: names no session, but the table has {len(sessions)} for this person. "
                "Put ses-LABEL in its name, or leave it out with --pattern."
            )
        else:
            findings.exclude(NO_ROW, [file])
    used = {row for row, _ in scans}
    findings.keep(table, (row in used for row in range(len(table))), NO_FILE)
    order = sorted(scans)
    rows = table.iloc[[row for row, _ in order]].reset_index(drop=True)
    from_files = pd.Series([session_names[session] for _, session in order], dtype="str")
    rows = rows.assign(session=rows["session"].fillna(from_files))
    return rows.assign(**{FILES: pd.Series([scans[key] for key in order], dtype=object)})


def _paired_sessions(owners: Mapping[str, str], findings: Findings) -> set[str]:
    """Words such as `pre` and `post`, if they set apart two files of one person."""
    known = set().union(*SESSION_PAIRS)
    words: dict[str, set[str]] = defaultdict(set)
    for file, subject in owners.items():
        if SESSION_WORD.search(file) and (word := _mentioned_session(file, subject, known)):
            words[subject].add(word)
    pairs = [pair for pair in SESSION_PAIRS if any(pair <= own for own in words.values())]
    if paired := set().union(*pairs):
        findings.notes.append(f"These words in the paths are sessions: {listed(sorted(paired))}.")
    return paired


def _mentioned_session(file: str, subject: str | None, sessions: Collection[str]) -> str | None:
    """The one of `sessions` that the path spells without `ses-`, such as `baseline`."""
    if subject is None or not any(sessions):
        return None
    mentioned = mentioned_keys(file, subject).intersection(sessions)
    return mentioned.pop() if len(mentioned) == 1 else None


def with_motion(rows: pd.DataFrame, folder: Path, files: Sequence[str]) -> pd.DataFrame:
    """Add head motion from each run's quality table, as XCP-D writes, unless the table has it."""
    tables = [file for file in files if QUALITY_TABLE.search(file)]
    if not tables or usual_columns(rows, "motion"):
        return rows
    tables_of = defaultdict(list)
    for file, subject in match_files(tables, rows["subject"]).items():
        tables_of[subject].append(file)
    motion = []
    for subject, scans in zip(rows["subject"], rows[FILES], strict=True):
        own = [
            qc for qc in tables_of[person_in(subject)] if any(_agree(qc, scan) for scan in scans)
        ]
        values = [_motion(folder / qc) for qc in [qc for qc in own if run_of(qc)] or own]
        motion.append(pd.Series(values, dtype=float).mean())
    return rows.assign(mean_fd=motion)


def _agree(first: str, second: str) -> bool:
    one, other = entities(first), entities(second)
    return all(one[key] == other[key] for key in one.keys() & other.keys() - {"desc"})


def _motion(path: Path) -> float:
    table = read_table(path, USUAL_NAMES["motion"].split())
    columns = usual_columns(table, "motion")
    return float(typed_column(table, columns[0]).mean()) if columns else np.nan
