"""Lines of text to cells, and cells to numbers: the same rules for tables and matrices."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError

SEPARATORS = ("\t", ";", "|", ",", " ")  # the rarer inside a cell, the earlier
DECIMAL_MARKS = {"point": ".", "comma": ","}
MISSING_WORDS = ("", "n/a", "na", "nan", "#n/a", "<na>", "null", ".", "-", "?")
MISSING_NUMBERS = (-999, -9999)
PLAIN = r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)"
SPACED = "[ '’\u00a0\u202f]"  # between thousands
NUMBER = re.compile(
    rf"[-+−–]?((\d+|\d{{1,3}}(([.,]|{SPACED})\d{{3}})+)([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?"
    r"|[-+−–]?inf(inity)?",
    re.IGNORECASE,
)
PUNCTUATION = re.compile(r"[\W_]+")


@lru_cache(maxsize=2**14, typed=True)  # every file of a cohort has the same names
def column_key(name: object) -> str:
    """A heading without case or punctuation: `ScanDir ID` and `scandir_id` give the same."""
    return PUNCTUATION.sub("", unicodedata.normalize("NFKC", str(name)).casefold())


def find_separator(
    lines: Sequence[str], is_header: Callable[[list[str]], bool] | None = None
) -> str:
    """The separator that splits off a header's names, and that most lines have equally often."""
    unquoted = [re.sub(r'"[^"]*"', "0", line).strip(" ") for line in lines]
    present = [separator for separator in SEPARATORS if any(separator in one for one in unquoted)]
    if len(present) > 1 and "," in present and _is_spaced(unquoted[-1]):
        present.remove(",")  # in 0,5 0,25 1 the commas are decimal marks

    if len(present) < 2 and not is_header:
        return "".join(present) or " "

    def header_width(separator: str) -> int:
        rows = (split_cells(line, separator) for line in lines if is_header)
        named = (cells for cells in rows if is_header and is_header(cells))
        return max((len(row) for row in named if not any(map(str.isdigit, row))), default=0)

    def is_regular(separator: str) -> bool:
        widths = Counter(len(line.split(separator.strip(" ") or None)) for line in unquoted)
        width, count = max(widths.items(), key=lambda item: item[::-1])
        return width > 1 and 2 * count > len(lines)

    widths = {separator: header_width(separator) for separator in present}
    headed = [separator for separator in present if widths[separator] > 1]
    if any(widths.values()) and not headed:
        return "\t"  # one column
    candidates = headed or present or [" "]
    return next(filter(is_regular, candidates), candidates[0])


def _is_spaced(line: str) -> bool:
    words = line.split()
    return len(words) > 2 and all(map(is_value, words[1:20]))


def split_cells(line: str, separator: str) -> list[str]:
    line = line.strip(" ")
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    return list(map(str.strip, cells))


def is_value(cell: str) -> bool:
    return cell.casefold() in MISSING_WORDS or bool(NUMBER.fullmatch(cell))


def split_labels(lines: list[str], separator: str, count: int) -> tuple[list[list[str]], list[str]]:
    """The first `count` columns, and the rest of each line."""
    if not count:
        return [], lines
    plain, end = (r"\S*", r"\s+") if separator == " " else (f"[^{separator}]*", f" *[{separator}]")
    start = re.compile(rf' *("(?:[^"]|"")*"|{plain})(?:{end}|$)' * count)
    found = [match for line in lines if (match := start.match(line))]  # it always matches
    columns = [[one[n + 1].strip(' "') for one in found] for n in range(count)]
    return columns, [one.string[one.end() :] for one in found]


def split_rows(lines: list[str], separator: str) -> pa.ListArray:
    """Split all lines into cells at once. With `parse_cells`, this is faster than loadtxt."""
    if any('"' in line for line in lines):
        return pa.array([split_cells(line, separator) for line in lines])
    text = pa.array(lines, pa.string())
    if separator == " ":
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(text))
    return pc.split_pattern(text, separator)


def parse_cells(cells: pa.Array, decimal: str | None = None, width: int = 1) -> Array:
    """Floats, with NaN for a missing value. Any other word is refused."""
    values = parse_numbers(cells, decimal, width)
    if not len(values) or values.min() > max(MISSING_NUMBERS):
        return values
    for cell in pc.unique(cells.filter(np.isnan(values))).to_pylist():
        if cell.strip().casefold().lstrip("+-") not in MISSING_WORDS:
            raise InputError(f"'{cell[:40]}' is not a number. Correct or exclude the file.")
    return np.where(np.isin(values, MISSING_NUMBERS), np.nan, values)


def parse_numbers(cells: pa.Array, decimal: str | None = None, width: int = 1) -> Array:
    """Floats, with NaN for what is no number. `cells` are a column, or rows of `width`.

    Where they leave open whether 1,050 is about one or a thousand, `decimal` must say.
    """
    numbers = _cast(cells)
    if numbers is None:
        cells = pc.utf8_trim_whitespace(cells)
        for minus in "−–":
            cells = pc.replace_substring(cells, minus, "-")
    for mark in "." if numbers is not None else ",.":
        if _groups_thousands(cells, mark, decimal, width):
            cells, numbers = _without(cells, mark), None
            decimal = "comma" if mark == "." else "point"
    if numbers is None:
        cells = pc.replace_substring(cells, ",", ".")
        numbers = _cast(cells)
    if numbers is None:
        cells = _without(pc.utf8_lower(cells), SPACED)
        numbers = _cast(pc.if_else(_matches(cells, PLAIN), cells, "nan"))
    assert numbers is not None
    return numbers


def _cast(cells: pa.Array) -> Array | None:
    with suppress(pa.ArrowInvalid):
        return np.asarray(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))
    return None


def _matches(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, f"^({pattern})$", ignore_case=True).fill_null(False)


def _grouped(mark: str) -> str:
    marks = mark if mark == SPACED else f"[{mark}]"
    fraction = {".": ",", ",": "."}.get(mark, ".,")
    return rf"[-+]?[1-9]\d{{0,2}}({marks}\d{{3}})+([{fraction}]\d+)?"


def _without(cells: pa.Array, mark: str) -> pa.Array:
    joined = pc.replace_substring_regex(cells, mark if mark == SPACED else f"[{mark}]", "")
    return pc.if_else(_matches(cells, _grouped(mark)), joined, cells)


def _decimals(mark: str) -> str:
    return r"[-+−]?((0?|\d{4,})M\d+|\d+M(\d{0,2}|\d{4,}|\d*e[-+]?\d+))".replace("M", f"[{mark}]")


def shows_decimals(cells: pa.Array, mark: str) -> bool:
    """Whether a number has `mark` where it can't separate thousands, as in 0,125 or 12,5."""
    return bool(pc.any(_matches(cells, _decimals(mark))).as_py())


def _groups_thousands(cells: pa.Array, mark: str, decimal: str | None, width: int) -> bool:
    # The last few cells nearly always tell, and spare a pass over all.
    if any(re.fullmatch(_decimals(mark), cell or "") for cell in cells[-8:].to_pylist()):
        return False
    if mark.encode() not in bytes(cells.buffers()[-1] or b"") or shows_decimals(cells, mark):
        return False
    grouped = cells.filter(_matches(cells, _grouped(mark)))
    if not len(grouped):
        return False
    if pc.any(_matches(grouped, r".*[.,].*[.,].*")).as_py():
        return True
    if decimal is not None:
        return DECIMAL_MARKS[decimal] != mark
    if shows_decimals(cells, "," if mark == "." else "."):
        return True
    # Fixed decimals would give whole numbers a point too, unless they are a header or an index.
    whole = _matches(cells, r"\d+").to_numpy(zero_copy_only=False).reshape(-1, width)
    if mark == "." and not (whole[1:, 2:] if width > 3 else whole[:, -1]).any():
        return False
    raise InputError(
        f"the {'point' if mark == '.' else 'comma'} in '{grouped[0]}' could mark decimals or "
        "thousands. Say which is the decimal mark with --decimal point or --decimal comma."
    )
