"""What an open cohort's module provides, and how it becomes a registered dataset."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphbench_mgnn.datasets.credit import credited
from graphbench_mgnn.errors import InputError, listed, require_choice
from graphbench_mgnn.registry import register_dataset

if TYPE_CHECKING:
    from graphbench_mgnn.arrays import Array
    from graphbench_mgnn.data.cohort import Cohort
    from graphbench_mgnn.datasets.open_cohorts.reader import Files

TABLE_OPTIONS = ("target", "task", "family", "classes", "where", "exclude", "confounds", "missing")
MODALITY_NAMES = {"fmri": "fMRI", "dti": "DTI"}
SCAN_OPTIONS = {"fmri": ("regions", "connectivity", "fisher_z"), "dti": ("regions",)}


@dataclass(frozen=True)
class Scans:
    """A cohort's scans, in one modality.

    columns: the participants table, with a row per scan and at least `subject`. Columns of
        numbers are amounts; classes are text.
    source: the file of each scan, or the one file that holds them all.
    read: gives the numbers of the scan in a row.
    kind: `series` (time by regions) or `matrix`.
    regions: their names, or the name of a packaged atlas.
    left_out: for each reason, the subjects who are never used.
    """

    columns: Mapping[str, Any]
    source: Sequence[str] | str
    read: Callable[[int], "Array"]
    kind: str
    regions: list[str] | str | None = None
    left_out: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Sequence[str] = ()


Describe = Callable[["Files", str], Scans]


def open_cohort(
    name: str, *, repository: str, target: str, credit: str, modalities: Sequence[str] = ("fmri",)
) -> Callable[[Describe], Describe]:
    """Register a function from a cohort's files and a modality to its `Scans`.

    `repository` is OWNER/NAME/COMMIT on GitHub. `checksums/NAME.sha256` lists the files to take
    from it, as `sha256sum` prints them.
    """

    def decorate(describe: Describe) -> Describe:
        def load(root: Path, **given: Any) -> "Cohort":
            # These import SciPy and pooch, which listing the datasets doesn't need.
            from graphbench_mgnn.datasets.open_cohorts.download import download, pinned_files
            from graphbench_mgnn.datasets.open_cohorts.reader import Files, read_cohort

            modality = str(given.pop("modality", modalities[0])).casefold()
            require_choice(f"modality of {name}", modality, modalities)
            require_options(name, given, modality)
            checksums = pinned_files(name)
            download(repository, checksums, root)
            files = Files(root, list(checksums))
            cohort = read_cohort(name, files, describe, modality, {"target": target} | given)
            named = [f"The modality is {MODALITY_NAMES[modality]}."] if len(modalities) > 1 else []
            reading = cohort.reading | {"modality": modality}
            return replace(cohort, notes=[*named, *cohort.notes], reading=reading)

        load.__doc__ = describe.__doc__
        origin = f"Files from github.com/{repository.rpartition('/')[0]}."
        register_dataset(name)(credited(f"{credit} {origin}")(load))
        return describe

    return decorate


def require_options(name: str, given: Mapping[str, Any], modality: str = "fmri") -> None:
    """Refuse the options that say how to find and parse files, which an open cohort settles."""
    accepted = ("series", *TABLE_OPTIONS, *SCAN_OPTIONS[modality])
    if refused := [option for option in given if option not in accepted]:
        raise InputError(
            f"The option '{refused[0]}' doesn't apply to the {modality} scans of {name}. "
            f"Drop it, or use one of: {listed(accepted, len(accepted))}."
        )
