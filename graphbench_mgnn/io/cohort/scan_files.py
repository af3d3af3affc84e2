"""Deciding which of a scan's files to read."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from graphbench_mgnn.errors import InputError, listed
from graphbench_mgnn.io.array_files import FEWEST_REGIONS, TEXT_SUFFIXES, SeveralArrays
from graphbench_mgnn.io.cohort.data_files import matching, selected_parts
from graphbench_mgnn.io.cohort.findings import NO_FILE, Findings
from graphbench_mgnn.io.cohort.join import FILES
from graphbench_mgnn.io.cohort.measures import ABSENT, FISHER_Z, mixed_parts, mixed_words
from graphbench_mgnn.io.cohort.options import CohortOptions
from graphbench_mgnn.io.grids import Grid
from graphbench_mgnn.io.ids import SUFFIX, entities, run_of

PREFERENCE = ("matrix", "edge list", "series", "other")
FILES_PROBED = 3

Read = Callable[[str], Grid]


def choose_files(
    rows: pd.DataFrame, read: Read, options: CohortOptions, findings: Findings
) -> pd.DataFrame:
    """Leave each row with one file per run, or with one run if runs are kept `separate`."""
    scans = list(rows[FILES])
    if any(len({run_of(file) for file in files}) < len(files) for files in scans):
        scans = _without_copies(_best_kind(scans, read, options, findings), read)
    rows = findings.keep(rows.assign(**{FILES: scans}), map(bool, scans), NO_FILE)
    files = [file for own in rows[FILES] for file in own]
    if mixed := mixed_parts(files, selected_parts(options)):
        findings.problems += mixed
        return rows.iloc[:0]
    if options.fisher_z and any(map(FISHER_Z.search, files)):
        raise InputError(f"{files[0]} holds Fisher's z already. Drop --fisher-z.")
    by_run = [_by_run(own) for own in rows[FILES]]
    if rivals := [own for runs in by_run for own in runs.values() if len(own) > 1]:
        findings.problems.append(_several_files(rivals))
    else:
        settled = re.compile(rf"({'|'.join([*selected_parts(options), 'sub'])})-[^\W_]+")
        findings.problems += mixed_words({f: settled.sub("", f) for f in files}, "--pattern")
    runs = [_chosen_runs(own, options.runs) for own in by_run]
    if options.runs == "separate":
        rows = rows.loc[rows.index.repeat([len(files) for files in runs])]
        runs = [[file] for files in runs for file in files]
    elif averaged := sum(len(files) > 1 for files in runs):
        findings.notes.append(f"{averaged} scans are the average of several runs.")
    return rows.assign(**{FILES: pd.Series(runs, rows.index, object)}).reset_index(drop=True)


def _name_pattern(file: str) -> str:
    """A pattern for the files of all subjects that are named like this one."""
    return re.sub(r"sub-[^\W_]+|\d+(?!d$)", "*", file.rpartition("/")[2], flags=re.IGNORECASE)


def _best_kind(
    scans: list[list[str]], read: Read, options: CohortOptions, findings: Findings
) -> list[list[str]]:
    """Look into a few files of each naming pattern, and keep the best kind that most scans have."""
    by_pattern = defaultdict(list)
    for files in scans:
        for file in files:
            by_pattern[_name_pattern(file)].append(file)
    kind_of = {
        pattern: min((_kind_of_file(f, read) for f in files[:FILES_PROBED]), key=PREFERENCE.index)
        for pattern, files in by_pattern.items()
    }
    having = Counter(kind for files in scans for kind in {kind_of[_name_pattern(f)] for f in files})
    wanted = {"auto": PREFERENCE, "matrix": PREFERENCE[:2]}.get(options.kind, ("series",))
    wanted = wanted if options.connectivity == "pearson" else ("series",)
    best = next((kind for kind in wanted if 2 * having[kind] > len(scans)), None)
    if best is None:
        return scans
    if ignored := sum(len(files) for name, files in by_pattern.items() if kind_of[name] != best):
        findings.notes.append(f"Each scan's {best} was read; {ignored} other files were not.")
    return [[file for file in files if kind_of[_name_pattern(file)] == best] for files in scans]


def _kind_of_file(file: str, read: Read) -> str:
    try:
        grid = read(file)
    except SeveralArrays:
        return "matrix"
    except InputError:
        return "other"
    shape = grid.values.squeeze().shape
    if grid.edges is not None:
        return "edge list"
    if len(shape) != 2 or min(shape) < FEWEST_REGIONS:
        return "other"
    return "matrix" if shape[0] == shape[1] else "series"


def _without_copies(scans: list[list[str]], read: Read) -> list[list[str]]:
    """Drop a file's Fisher z version, and its copy in another format or folder."""
    verdicts: dict[str, bool] = {}

    def is_copy(file: str, original: str) -> bool:
        if FISHER_Z.sub("", file) == original:
            return True
        stems = {(SUFFIX.sub("", one.rpartition("/")[2]), run_of(one)) for one in (file, original)}
        if len(stems) > 1:
            return False
        if (pair := re.sub(r"\d+", "", f"{file} {original}")) not in verdicts:
            verdicts[pair] = _same_numbers(file, original, read)
        return verdicts[pair]

    kept = []
    for files in scans:
        # A binary file is quicker to read, and not rounded.
        files = sorted(
            files, key=lambda f: (bool(FISHER_Z.search(f)), f.lower().endswith(TEXT_SUFFIXES), f)
        )
        kept.append([f for n, f in enumerate(files) if not any(is_copy(f, o) for o in files[:n])])
    return kept


def _same_numbers(first: str, second: str, read: Read) -> bool:
    try:
        one, other = read(first).values, read(second).values
    except InputError:
        return False
    return one.shape == other.shape and np.allclose(one, other, 1e-3, 1e-4, equal_nan=True)


def _by_run(files: list[str]) -> dict[str, list[str]]:
    by_run = defaultdict(list)
    for file in sorted(files):
        by_run[run_of(file)].append(file)
    return by_run


def _several_files(rivals: list[list[str]]) -> str:
    """One problem for all the scans that have rival files, with each way to choose."""
    named = [entities(file) for file in rivals[0]]
    key = next((key for one in named for key in one if len({n.get(key) for n in named}) > 1), None)
    if key:
        choices = {f"--select {key}={one.get(key, ABSENT)}": None for one in named}
    else:
        choices = dict.fromkeys(
            f"--pattern '{_distinguishing_pattern(file, rivals[0])}'" for file in rivals[0]
        )
    others = f" So have {len(rivals) - 1} more scans." if rivals[1:] else ""
    return (
        f"{listed(rivals[0], 4)}: several files for one scan.{others} Pick one kind, as in "
        f"{' or '.join(choices)}."
    )


def _distinguishing_pattern(file: str, rivals: list[str]) -> str:
    """A pattern for files like this one that matches none of its rivals."""
    words = [f"*{word}*" for word in re.findall(r"[^\W_]+", file)]
    patterns = [_name_pattern(file), *words, _name_pattern(file).replace("*.", "*[0-9].")]
    return next((one for one in patterns if matching(rivals, one) == [file]), patterns[0])


def _chosen_runs(by_run: dict[str, list[str]], treatment: str) -> list[str]:
    runs = sorted(by_run, key=lambda run: (len(run), run))
    # A file without a run combines the others, so it is used alone or not at all.
    if "" in runs and len(runs) > 1:
        runs = [""] if treatment == "average" else runs[1:]
    return [by_run[run][0] for run in (runs[:1] if treatment == "first" else runs)]
