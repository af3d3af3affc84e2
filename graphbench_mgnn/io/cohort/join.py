"""Joining files to the rows of the participants table."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from graphbench_mgnn.errors import listed
from graphbench_mgnn.io.cohort.findings import NO_FILE, NO_ROW, Findings
from graphbench_mgnn.io.ids import (
    id_key,
    match_files,
    mentioned_keys,
    occasion_of,
    person_in,
    session_of,
)

FILES = "scan files"  # the column that holds each row's files
SESSION_PAIRS = ({"pre", "post"}, {"before", "after"}, {"baseline", "followup"})
SESSION_WORD = re.compile("pre|post|before|after|baseline|follow", re.I)  # saves parsing each path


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
