"""What reading a cohort has found so far."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from graphbench_mgnn.errors import InputError

NO_FILE = "no scan file"
NO_ROW = "no row in the participants table"


@dataclass
class Findings:
    """Notes, exclusions and problems, which are collected so that all can be fixed at once."""

    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    excluded: dict[str, list[str]] = field(default_factory=dict)
    dropped_rows: list[pd.DataFrame] = field(default_factory=list)

    def exclude(self, reason: str, names: Iterable[str]) -> None:
        for name in names:
            self.excluded.setdefault(reason, []).append(name)

    def keep(self, rows: pd.DataFrame, kept: Iterable[bool], otherwise: str) -> pd.DataFrame:
        mask = pd.Series(list(kept), index=rows.index, dtype=bool)
        if mask.all():
            return rows
        self.dropped_rows.append(rows[~mask])
        self.exclude(otherwise, scan_names(self.dropped_rows[-1]))
        return rows[mask]

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems.append(str(error))


def scan_names(rows: pd.DataFrame) -> list[str]:
    return [
        subject if pd.isna(session) else f"{subject} at session {session}"
        for subject, session in zip(rows["subject"], rows["session"], strict=True)
    ]
