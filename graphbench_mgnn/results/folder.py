"""The run folder: what experiment it holds, and each finished method-and-fold."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import xxhash

from graphbench_mgnn.errors import InputError, listed, option, reading
from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.io.locks import Busy, exclusively
from graphbench_mgnn.results import shapes
from graphbench_mgnn.results.migration import upgraded

FORMAT_VERSION = 2
RUN, RECORD, METHOD = "run.json", "record.json", "method.json"
FURTHER_DATA = "further data"  # in a method's identity: a hash of what it `needs` of the cohort


def slug(name: str) -> str:
    """A file name for any name, which stays distinct where letter case is ignored."""
    plain = re.sub(r"[^a-z0-9-]+", "-", name.lower()).strip("-")[:60]
    return (
        plain if plain == name else f"{plain}-{xxhash.xxh32_hexdigest(name.encode())}".lstrip("-")
    )


def to_json(value: Any) -> str:
    def plain(item: Any) -> Any:
        return (
            item.tolist() if hasattr(item, "tolist") else getattr(item, "__qualname__", repr(item))
        )

    return json.dumps(value, indent=1, default=plain, ensure_ascii=False) + "\n"


def read_json(path: Path) -> dict[str, Any]:
    with reading(str(path)):
        content: dict[str, Any] = json.loads(path.read_bytes())
        if content.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise InputError("was written by a newer graphbench-mgnn. Upgrade to open it.")
        if path.name == METHOD:
            shapes.require_shape(content, shapes.METHOD)
    return content


def read_record(run: Path) -> dict[str, Any]:
    if not (run / RUN).is_file():
        raise InputError(f"{run} is not a run folder: it has no {RUN}. Check the path.")
    if not (run / RECORD).is_file():
        raise InputError(f"{run} is unfinished. Repeat its `run` command to continue it.")
    return upgraded(read_json(run / RECORD), run / RECORD)


def another_out() -> str:
    return f"Pass another {option('out')}."


def _read_method(file: Path) -> dict[str, Any]:
    with suppress(InputError):
        if {"name", "identity", "versions", "hardware"} <= (method := read_json(file)).keys():
            return method
    raise InputError(
        f"{file} is missing or damaged, so what made the results beside it is unknown. Restore "
        f"it, or replace them with {option('retrain')}."
    )


def _differences(
    stored: Mapping[str, Any], wanted: Mapping[str, Any], unquoted: tuple[str, ...]
) -> list[str]:
    wanted = json.loads(to_json(wanted))
    return [
        name if name in unquoted else f"{name} (stored: {stored.get(name)}; now: {value})"
        for name, value in (dict.fromkeys(stored) | wanted).items()
        if stored.get(name) != value
    ]


class RunFolder:
    """The paths in a run's folder, and the checks that keep two experiments apart."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for this process. The operating system releases it if that dies."""
        if self.path.is_file() or (not (self.path / RUN).exists() and any(self.path.glob("[!.]*"))):
            raise InputError(f"{self.path} exists and is not a run folder. {another_out()}")
        self.path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as held:
            try:
                is_alone = held.enter_context(exclusively(self.path / ".lock", wait=False))
            except Busy:
                raise InputError(
                    f"Another process is using {self.path}. Wait, or pass another {option('out')}. "
                    f"If none is running on any machine, delete {self.path / '.lock'}."
                ) from None
            for leftover in self.path.rglob(".*.partial") if is_alone else ():
                leftover.unlink()
            yield

    def claim(self, run: dict[str, Any]) -> None:
        """Start this experiment here, or make sure that it is the one already here."""
        if not (self.path / RUN).exists():
            write_atomically(self.path / RUN, to_json(run))
            return

        def identity(of: Mapping[str, Any]) -> dict[str, Any]:
            return {"data": of["data"]["fingerprint"], **of["protocol"]}

        stored = read_json(self.path / RUN)
        with reading(str(self.path / RUN)):
            differences = _differences(identity(stored), identity(run), ("data",))
            has_same_splits = stored["splits"] == run["splits"]
        if stored.get("evaluator") != run["evaluator"]:
            raise InputError(
                f"{self.path} was trained by another version of graphbench-mgnn, whose folds and "
                "seeds differ, so nothing can be added to it. It still opens with `report`. "
                + another_out()
            )
        if differences or not has_same_splits:
            raise InputError(
                f"{self.path} holds another experiment, which differs in its "
                f"{listed(differences or ['splits'])}. {another_out()}"
            )

    def method_folder(self, name: str) -> Path:
        return self.path / "methods" / slug(name)

    def fold_file(self, name: str, repeat: int, fold: int, published: bool = False) -> Path:
        """A fold's file. Published ones are kept apart, so that none is taken for a trained one."""
        folder = self.path / "published" / slug(name) if published else self.method_folder(name)
        return folder / f"repeat{repeat}-fold{fold}.npz"

    def variant_folder(self, name: str, repeat: int, fold: int) -> Path:
        """The folder of a fold's results on fewer people, and on shuffled labels."""
        return self.fold_file(name, repeat, fold).with_suffix("")

    def stored_folds(self) -> int:
        return len(list(self.path.glob("methods/*/*.npz")))

    def stored_methods(self, but: Iterable[str] = ()) -> dict[str, dict[str, Any]]:
        left_out = {self.method_folder(name) / METHOD for name in but}
        files = sorted({*self.path.glob(f"methods/*/{METHOD}")} - left_out)
        return {method["name"]: method for method in map(_read_method, files)}

    def conflict(self, method: Mapping[str, Any]) -> str | None:
        """Why the stored results of a method with this name can't be added to, if they can't."""
        folder = self.method_folder(method["name"])
        if not any(folder.glob("*.npz")):
            return None
        stored = _read_method(folder / METHOD)["identity"]
        if differences := _differences(stored, method["identity"], ("code", FURTHER_DATA)):
            return (
                f"The stored results of {method['name']} differ in their {listed(differences)}. "
                f"To replace them, pass {option('retrain', method['name'])}. To keep them, pass "
                f"another {option('out')}."
            )
        return None

    def start_method(self, method: Mapping[str, Any]) -> None:
        folder = self.method_folder(method["name"])
        if not any(folder.glob("*.npz")):
            for file in folder.glob("*/*.npz"):  # variants of folds that were deleted
                file.unlink()
            write_atomically(folder / METHOD, to_json(method))

    def restart_method(self, method: Mapping[str, Any]) -> None:
        """Forget a method's results. In this order, a crash can't leave old ones looking new."""
        folder = self.method_folder(method["name"])
        for file in [self.path / RECORD, *folder.glob("*/*.npz"), *folder.glob("*.npz")]:
            file.unlink(missing_ok=True)
        self.start_method(method)
