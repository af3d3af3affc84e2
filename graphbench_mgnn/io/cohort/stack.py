"""A cohort saved in one file: a stacked array, a cell array, or a row of edges for each scan."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.participants import role_of
from graphbench_mgnn.data.regions import are_positions, codes_of
from graphbench_mgnn.errors import InputError, listed, reading, refuse
from graphbench_mgnn.io.array_files import ID_LIST, heading_of, read_arrays
from graphbench_mgnn.io.cohort import layout, triangles
from graphbench_mgnn.io.cohort.options import CohortOptions
from graphbench_mgnn.io.files import list_files
from graphbench_mgnn.io.grids import Grid
from graphbench_mgnn.io.ids import SUFFIX, id_key, match_files, session_of
from graphbench_mgnn.io.text_files import read_text

MOST_FILES_TRIED, MOST_LISTS_TRIED, LARGEST_LIST = 5, 20, 2**22
ROWS_PROBED = 5


@dataclass(frozen=True)
class Stack:
    """A file of many scans. `ids` are its own, one for each scan, if it has any."""

    file: str
    scans: list[Grid]
    ids: list[str] | None


def find_stack(
    folder: Path,
    files: Sequence[str],
    options: CohortOptions,
    subjects: pd.Series | None,
    is_named: bool,
) -> Stack | None:
    """The one file that holds many scans, if there is such a file.

    `subjects` has the id in each row of the table, if there is a table. `is_named` says that
    the file's name has one of those, so that its shape alone won't make it a stack.
    """
    files = [file for file in files if not _is_id_list(file)]
    if len(files) > MOST_FILES_TRIED:
        files = [file for file in files if file.lower().endswith((".npy", ".npz", ".mat"))]
    stacks, problems, count = [], [], None if subjects is None else len(subjects)
    for file in files if len(files) <= MOST_FILES_TRIED else []:
        try:
            grids = read_arrays(folder / file, options.variable, file, options.decimal)
            with reading(file):
                if found := _scans(grids, count, is_named, options):
                    lists = found[1] | _lists_beside(folder / file)
                    stacks.append(Stack(file, found[0], own_ids(lists, len(found[0]), subjects)))
        except InputError as error:
            problems.append(str(error))
    if len(stacks) > 1:
        names = listed(stack.file for stack in stacks)
        raise InputError(f"{names} each hold a stack of scans. Pick one with --pattern.")
    if not stacks and len(problems) == len(files):
        refuse(problems)
    return next(iter(stacks), None)


def _is_id_list(file: str) -> bool:
    """Whether a file is named like a list of ids, as subjectIDs.txt beside HCP's netmats is."""
    return bool(ID_LIST.fullmatch(heading_of(SUFFIX.sub("", Path(file).name))))


def _lists_beside(stack: Path) -> dict[str, list[str]]:
    """The files of one column in a stack's folder, one of which may give its order."""
    lists: dict[str, list[str]] = {}
    files = [stack.parent / file for file in list_files(stack.parent, subfolders=False)]
    for path in sorted(files, key=lambda path: not _is_id_list(path.name))[:MOST_LISTS_TRIED]:
        if path == stack or not path.is_file() or path.stat().st_size > LARGEST_LIST:
            continue
        with suppress(InputError), reading(path.name):
            if path.suffix.lower() == ".npy":
                lists[path.stem] = []  # stays empty if it is pickled
                lists[path.stem] = list(map(str, np.load(path).squeeze().tolist()))
            elif path.suffix.lower() in (".txt", ".csv", ".tsv"):
                lines = [line.strip(' \t",;') for line in read_text(path).splitlines()]
                if not any(re.search(r"[\t,;]", line) for line in lines):
                    lists[path.stem] = [line for line in lines if not role_of(line)]
    return lists


def _scans(
    grids: list[Grid], count: int | None, is_named: bool, options: CohortOptions
) -> tuple[list[Grid], dict[str, list[str]]] | None:
    """The scans, and the lists that may say whose they are. `count` is the table's length."""
    grid = grids[0]
    if len(grids) > 1:
        grids = sorted(grids, key=lambda one: (len(one.variable or ""), one.variable))  # 2, 10
        variables = [one.variable or "" for one in grids]
        # Arrays are in a cell array's order, are counted from 0, or are named after their subjects.
        is_counted = "{" in variables[0] or re.fullmatch(r"(?i)(?!sub)\D*0+", variables[0])
        return grids, grid.lists | ({} if is_counted else {"ids": variables})
    values = grid.values.squeeze() if grid.values.ndim > 3 else grid.values
    if values.ndim > 3:
        raise InputError(f"has shape {values.shape}. Save a stack with one axis for all scans.")
    if values.ndim == 3:
        own = [len(items) for name, items in grid.lists.items() if _is_id_heading(name)]
        stack = _scans_first(values, own[0] if own and own[0] else count)
        names = grid.names if len(grid.names or ()) == stack.shape[2] else None
        return [replace(grid, values=scan, names=names) for scan in stack], grid.lists
    if values.ndim < 2 or grid.edges is not None or grid.kind or layout.looks_like_matrix(values):
        return None
    # A row of edges for each scan, or a column. Columns of the table may have come along.
    labels = grid.lists | ({"header": grid.names} if grid.names else {})
    kept = [n for n, name in enumerate(grid.names or ()) if not role_of(name)]
    if grid.names and len(kept) < len(grid.names):
        for n, name in enumerate(grid.names):
            if role_of(name):
                labels[name] = [f"{number:.15g}" for number in values[:, n]]
        grid = replace(grid, values=values[:, kept], names=[grid.names[n] for n in kept])
    for rows, names in [(grid.values, grid.names), (grid.values.T, grid.row_names)]:
        if triangles.is_matrix_length(rows.shape[1]) and (
            (len(rows) == count and not is_named)
            or options.triangle
            or any(
                len(ids) == len(rows) and _is_id_heading(name) and len({*ids}) > 1
                for name, ids in labels.items()
            )
            or triangles.evident_order(list(rows[:ROWS_PROBED]), names)
        ):
            lists = {name: items for name, items in labels.items() if len(items) == len(rows)}
            return [Grid(row, names, variable=grid.variable) for row in rows], lists
    return None


def _scans_first(stack: Array, count: int | None) -> Array:
    """Move the scans to the first axis. MATLAB users put them on the last."""
    layouts = [stack, np.moveaxis(stack, -1, 0)]
    square = [one for one in layouts if one.shape[1] == one.shape[2]]
    matrices = [one for one in square if layout.looks_like_matrix(one[0])]
    fitting = [one for one in matrices or layouts if len(one) == count] or matrices or square
    if len(fitting) == 1 or (not fitting and count):
        return (fitting or layouts)[0]
    raise InputError(
        f"either the first or the last axis of {stack.shape} could run over the scans. Save one "
        "file per scan, or add a table with a row for each."
    )


def _is_id_heading(name: str) -> bool:
    return role_of(heading_of(name)) == "subject" or bool(ID_LIST.fullmatch(heading_of(name)))


def _ascending(ids: list[str]) -> bool:
    return are_positions(codes_of(list(map(id_key, ids))))


def own_ids(
    lists: Mapping[str, list[str]], count: int, subjects: pd.Series | None
) -> list[str] | None:
    """The list that says whose each of a stack's scans is: by its heading, or by what it holds."""
    known = [] if subjects is None else list(subjects.dropna())
    found = []
    for name, items in lists.items():
        items = [item for item in items if item not in ("", "nan")]
        if _is_id_heading(name) and len(items) != count:
            raise InputError(
                f"has {count} scans, but {len(items)} readable ids in '{name}'. Save one for each, "
                "as plain text or numbers."
            )
        if len(items) != count:
            continue
        if _is_id_heading(name):
            found.append(items)
            continue
        codes, matched = codes_of(items), len({*match_files(items, known).values()})
        if are_positions(codes) and layout.axis_kind(items) != "regions":
            if codes and codes[0] == 1 and matched == count and not _ascending(known):
                raise InputError(
                    f"numbers its scans 1 to {count}, which could be ids, or just the table's "
                    "rows. Head the numbers participant_id, or remove them."
                )
        # Plain numbers may be ages or scores, some of which equal an id by chance.
        elif matched > (0.9 * count if items[0].isdigit() else min(count, len({*known})) / 2):
            found.append(items)
    if not found:
        return None
    if len({tuple(map(id_key, items)) for items in found}) > 1:
        found = [items for items in found if match_files(items, known)] or found
    sessions = [items for name, items in lists.items() if role_of(heading_of(name)) == "session"]
    if sessions and len(sessions[0]) == count and not any(map(session_of, found[0])):
        labels = [re.sub(r"(?i)^ses-|[\W_]", "", session) for session in sessions[0]]
        return [f"{one}_ses-{label}" for one, label in zip(found[0], labels, strict=True)]
    return found[0]
