"""Region tables: the packaged atlases, and which of a file's columns are a table's regions."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError, require_choice

ATLASES = ("aal116", "destrieux148")
MOST_REGIONS = 5000
SIDES = {"left": "l", "lh": "l", "right": "r", "rh": "r"}


def atlas(name: str) -> pd.DataFrame:
    """A packaged atlas's regions, in its own order.

    Parameters
    ----------
    name : {"aal116", "destrieux148"}
        Which atlas.

    Returns
    -------
    pandas.DataFrame
        With `name`, `hemisphere` and the MNI centre `x`, `y`, `z`.
    """
    require_choice("atlas", name, ATLASES)
    return pd.read_csv(Path(__file__).parent / "atlases" / f"{name}.tsv", sep="\t")


def casefolded(names: Iterable[str]) -> list[str]:
    return [unicodedata.normalize("NFKC", name).strip().casefold() for name in names]


def codes_of(names: Sequence[str]) -> list[int] | None:
    """The numbers in names that are nothing else, such as `2001`, `V1` or `Mean_2001`."""
    parts = [re.fullmatch(r"(\D*)(\d{1,15})(?:[.,]0+)?", name) for name in names]
    if not all(parts) or len({part[1] for part in parts if part}) != 1:
        return None
    return [int(part[2]) for part in parts if part]


def are_positions(codes: Sequence[int] | None) -> bool:
    return codes is not None and any(list(codes) == [*range(n, n + len(codes))] for n in (0, 1))


@dataclass(frozen=True)
class Match:
    """A file's `columns` are the table's `rows`. `by` is `name`, `code` or `position`."""

    columns: Array
    rows: Array
    by: str


@dataclass(frozen=True)
class Regions:
    """What `--regions` said: a table of names, the regions' numbers, or both.

    numbers: positions from 1, or else the atlas's codes.
    has_background: the table began with a row for no region, which was dropped.
    unsorted_column: where the numbers are from, if they and the rows give different orders.
    """

    source: str
    table: pd.DataFrame | None = None
    numbers: Array | None = None
    has_background: bool = False
    unsorted_column: str | None = None
    _matches: dict[Hashable, Match] = field(default_factory=dict, repr=False, compare=False)

    def match(self, names: Sequence[str] | None, count: int) -> Match:
        """Find the regions among a file's `count` columns, which may have `names`."""
        key = (tuple(names or ()), count)
        if key not in self._matches:  # a cohort's files nearly always have the same names
            found = names and self.table is not None and self._by_label(names, self.table)
            self._matches[key] = found or self._by_position(names, count)
        return self._matches[key]

    def names(self, match: Match) -> list[str]:
        return [] if self.table is None else self.table["name"].to_numpy()[match.rows].tolist()

    def _by_label(self, names: Sequence[str], table: pd.DataFrame) -> Match | None:
        own = list(table["name"])
        ways: list[tuple[str, Callable[[], dict[int, int]]]] = [
            ("name", lambda: _pairs(casefolded(own), casefolded(names))),
            ("name", lambda: _pairs(map(_words, own), map(_words, names))),
            ("name", lambda: _contained(own, names)),
            ("code", lambda: self._coded(names)),
        ]
        for by, pairs in ways:
            found = _one_to_one(pairs())
            # The table may list some of the file's regions, or be a whole lookup table.
            if len(found) == len(own) or len(found) == len(names) < len(own):
                rows, columns = np.array(list(found.items())).T
                return Match(columns, rows, by)
        return None

    def _coded(self, names: Sequence[str]) -> dict[int, int]:
        codes = codes_of(names)
        if codes is None or are_positions(codes):
            return {}
        if self.numbers is None:
            return _pairs(range(1, len(codes) + 1), codes) if len(codes) == self._count else {}
        return _pairs(self.numbers.tolist(), codes)

    @property
    def _count(self) -> int:
        return 0 if self.table is None else len(self.table)

    def _by_position(self, names: Sequence[str] | None, count: int) -> Match:
        numbers = self.numbers
        if self.unsorted_column:
            raise InputError(
                f"its regions may be in the order of {self.source}'s rows, or of the column "
                f"'{self.unsorted_column}'. Remove that column, or rename it to index."
            )
        if self.has_background and count == self._count + 1:
            columns = np.arange(1, count)
        elif numbers is not None and numbers.min() >= 1 and numbers.max() <= count:
            columns = numbers - 1
        elif count == self._count:
            columns = np.arange(count)
        elif self.table is None:
            raise InputError(
                f"{self.source} must stay within regions 1 to {count}. Correct or drop --regions."
            )
        else:
            if numbers is None:
                remedy = "add an `index` column with the numbers of those to keep"
            elif numbers.min() < 1:
                remedy = f"drop '{self.table['name'][0]}', whose index is 0"
            else:
                remedy = "let `index` hold the positions of those to keep, from 1"
            raise InputError(
                f"{self.source} lists {self._count} regions, but the scans have {count}. List "
                f"just those, or {remedy}."
            )
        if names and self.table is not None:
            self._require_agreement(list(self.table["name"]), names, columns)
        return Match(columns, np.arange(len(columns)), "position")

    def _require_agreement(self, own: list[str], names: Sequence[str], columns: Array) -> None:
        """Refuse a match by position that a name or a code contradicts."""
        here, there = list(map(_words, own)), list(map(_words, names))
        coded = self._coded(names) if self.numbers is not None else {}
        known_here, known_there = set(here), set(there)
        for row, column in enumerate(columns):
            is_elsewhere = here[row] in known_there or there[column] in known_here
            if (here[row] != there[column] and is_elsewhere) or coded.get(row, column) != column:
                unmatched = next((n for n in own if _words(n) not in known_there), own[row])
                raise InputError(
                    f"has '{names[column]}' where {self.source} has '{own[row]}', and no region "
                    f"'{unmatched}'. Give the regions the same names or numbers in both."
                )


def _one_to_one(pairs: dict[int, int]) -> dict[int, int]:
    return pairs if len({*pairs.values()}) == len(pairs) else {}


def _words(name: str) -> tuple[str, ...]:
    """A name's words, with the side last: `Left-Amygdala` and `amygdala.L` give the same."""
    words = [SIDES.get(word, word) for word in re.findall(r"[^\W_]+", casefolded([name])[0])]
    return tuple(sorted(words, key=lambda word: word in SIDES.values()))


def _pairs(own: Iterable[Hashable], theirs: Iterable[Hashable]) -> dict[int, int]:
    """For each key that both have exactly once, its position in each."""
    own, theirs = list(own), list(theirs)
    counts, position = Counter(own + theirs), {key: n for n, key in enumerate(theirs)}
    once = Counter(own)
    return {n: position[key] for n, key in enumerate(own) if (once[key], counts[key]) == (1, 2)}


def _contained(own: list[str], names: Sequence[str]) -> dict[int, int]:
    """Match names to which a tool has added a prefix or a suffix, as in `ctx-lh-insula`."""
    found = {}
    wanted, offered = ([{*_words(name)} for name in one] for one in (own, names))
    for row, words in enumerate(wanted if codes_of(own) is None else []):
        extra = {n: len(other - words) for n, other in enumerate(offered) if words <= other}
        closest = [n for n in extra if extra[n] == min(extra.values())]
        if len(closest) != 1:
            return {}
        found[row] = closest[0]
    return found
