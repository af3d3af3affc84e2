"""Which of a folder's files could hold scans: `--pattern` and `--select`."""

import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from graphbench_mgnn.errors import InputError, listed
from graphbench_mgnn.io.array_files import ARRAY_SUFFIXES
from graphbench_mgnn.io.cohort.measures import ABSENT
from graphbench_mgnn.io.cohort.options import CohortOptions
from graphbench_mgnn.io.ids import (
    entities,
    id_key,
)

SIDECAR = re.compile(
    r"(^|[/_.-])(motion|coverage|design|outliers|qc|confounds(_[a-z]+)?|sessions|scans|events|reho"
    r"|physio|stim"
    r"|alff|dseg|assignments|regions|labels|participants|phenotypic)\.\w+(\.gz)?$"
    r"|(^|/)(ROI_OrderKey_|ROI_CenterOfMass_|rp_|_list_|resultsROI_Condition)[^/]*$",
    re.IGNORECASE,
)
TABLE = re.compile(r"(participants|regions|sessions|scans)\.\w+$", re.IGNORECASE)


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
    """The files that match. `*` stays within a name, unless nothing matches that way."""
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
