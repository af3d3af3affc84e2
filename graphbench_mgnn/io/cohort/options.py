"""The options for reading a cohort, from keywords or its `dataset.toml`."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from graphbench_mgnn.data.connectivity import CONNECTIVITY_KINDS
from graphbench_mgnn.data.participants import role_of
from graphbench_mgnn.errors import InputError, option, reading, require_choice
from graphbench_mgnn.io.cells import DECIMAL_MARKS, column_key
from graphbench_mgnn.io.cohort.triangles import TRIANGLES
from graphbench_mgnn.io.text_files import read_text

SETTINGS_FILE = "dataset.toml"
UNLABELLED = ""  # as a target: keep every scan, in one class
KINDS = ("auto", "matrix", "series", "regions-by-time")
RUNS = ("average", "first", "separate")
LISTS = ("select", "confounds", "classes", "missing", "exclude")
SWITCHES = ("fisher_z", "simulated", "series")
FILES = ("participants", "regions")


@dataclass(frozen=True)
class CohortOptions:
    """How to read a cohort. docs/your-data.md describes each option."""

    target: str | None = None
    task: str | None = None
    family: str | None = None
    participants: str | None = None
    id_column: str | None = None
    session_column: str | None = None
    pattern: str | None = None
    select: tuple[str, ...] = ()
    variable: str | None = None
    regions: str | None = None
    kind: str = "auto"
    triangle: str | None = None
    decimal: str | None = None
    connectivity: str = "pearson"
    fisher_z: bool = False
    runs: str = "average"
    confounds: tuple[str, ...] | None = None
    classes: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    simulated: bool = False
    series: bool = False

    def __post_init__(self) -> None:
        require_choice("kind of file", self.kind, KINDS)
        require_choice("triangle", self.triangle or TRIANGLES[0], TRIANGLES)
        require_choice("decimal mark", self.decimal or "point", DECIMAL_MARKS)
        require_choice("connectivity", self.connectivity, CONNECTIVITY_KINDS)
        require_choice("treatment of runs", self.runs, RUNS)
        for name in SWITCHES:
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, not {getattr(self, name)!r}.")
        for part in self.select:
            if "=" not in part:
                raise InputError(f"--select {part} must be a name part and value: atlas=Gordon.")


def cohort_options(folder: Path, given: Mapping[str, Any], **defaults: Any) -> CohortOptions:
    """Merge the options: `given` overrides the folder's dataset.toml, and that `defaults`."""
    given = {name: value for name, value in given.items() if value is not None}
    for name in FILES:
        # A path typed by the user starts from the working folder; others, from the cohort's.
        if name in given and Path(str(given[name])).is_file():
            given[name] = Path(given[name]).resolve()
    stored = _stored(folder / SETTINGS_FILE)
    if given.get("target") == UNLABELLED and stored.get("classes") and "classes" not in given:
        del given["target"]  # the classes say who is in the cohort, and need their column
    elif given.get("target") and not _is_stored_target(given["target"], stored):
        stored = {k: v for k, v in stored.items() if k not in ("classes", "task")}
    merged = defaults | stored | given
    for name in merged:
        require_choice("dataset option", name, [field.name for field in fields(CohortOptions)])
    return CohortOptions(**{name: _normalized(name, value) for name, value in merged.items()})


@contextmanager
def naming_keywords() -> Iterator[None]:
    """Tell a Python caller the keywords for the flags that an error names.

    The readers write flags, since they run in threads that don't know who called.
    """
    try:
        yield
    except InputError as error:
        known, text = ["data_dir", *(field.name for field in fields(CohortOptions))], str(error)
        flagged = [name for name in known if f"--{name.replace('_', '-')}" in text]
        if keywords := [option(name) for name in flagged if option(name) not in text]:
            error.args = (f"{text} (In Python: {', '.join(keywords)})",)
        raise


def _is_stored_target(target: str, stored: Mapping[str, Any]) -> bool:
    """Whether the folder's `classes` and `task` were written for this column."""
    if "target" in stored:
        return column_key(str(stored["target"])) == column_key(target)
    return role_of(target) in (None, "target")


def _stored(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    with reading(path.name):
        return {k.lower().replace("-", "_"): v for k, v in tomllib.loads(read_text(path)).items()}


def _normalized(name: str, value: Any) -> Any:
    if name in SWITCHES:
        return value
    if isinstance(value, Mapping):
        value = [f"{key}={'+'.join(_items(members))}" for key, members in value.items()]
    if name == "where":
        return tuple(_items(value))
    if name in LISTS:
        parts = (part.strip() for item in _items(value) for part in item.split(","))
        return tuple(part for part in parts if part)
    return ",".join(_items(value))


def _items(value: Any) -> list[str]:
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    return [str(item) for item in value] if is_several else [str(value)]
