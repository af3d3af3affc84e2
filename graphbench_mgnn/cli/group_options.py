"""The options that `compare edges`, `compare surface` and `smooth` share."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from graphbench_mgnn.errors import InputError, require_choice

if TYPE_CHECKING:
    import pandas as pd

Group = Annotated[
    str | None, Option(help="The column to test: groups, or a number. Default: the diagnosis.")
]
Covariates = Annotated[str, Option(help="Columns to adjust for, as in age,sex,site.")]
Categorical = Annotated[str, Option(help="Columns whose numbers are codes for categories.")]
Continuous = Annotated[
    bool, Option("--continuous", help="Test a trend, even if --group has five values or fewer.")
]
DropIncomplete = Annotated[
    bool, Option("--drop-incomplete", help="Leave out scans that lack a covariate.")
]
Correction = Annotated[str, Option(help="permutation (family-wise), fdr or bonferroni.")]
Kernel = Annotated[str, Option(help="The wavelet: spline (Hammond's) or mgnn.")]
Format = Annotated[str, Option("--format", help="Of the files written: gifti or freesurfer.")]
Out = Annotated[Path | None, Option(help="A new or empty folder. Default: one under runs/.")]
Masks = Annotated[
    list[Path] | None, Option("--mask", help="The cortex, as a .label file or a non-zero map.")
]


def words(text: str) -> list[str]:
    return list(dict.fromkeys(word.strip() for word in text.split(",") if word.strip()))


def chosen_methods(text: str, known: Sequence[str]) -> list[str]:
    methods = list(known) if text == "all" else words(text) or [text]
    for method in methods:
        require_choice("method", method, known)
    return methods


def inference_options(
    correction: str, permutations: int, alpha: float, seed: int
) -> dict[str, Any]:
    from graphbench_mgnn.groupstats.inference import Inference

    Inference(correction, permutations, alpha, seed)  # a bad value shouldn't wait for the data
    return {"correction": correction, "permutations": permutations, "alpha": alpha, "seed": seed}


def empty_folder(out: Path | None, command: str) -> Path:
    """Checked before the work starts, and made only when there is something to write."""
    folder = out or Path("runs", f"{command}-{datetime.now():%Y%m%d-%H%M%S}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Choose another --out.")
    return folder


def model_columns(
    participants: "pd.DataFrame", group: str, covariates: str, categorical: str, continuous: bool
) -> dict[str, Any]:
    """`groups`, `covariates` and `continuous` for a comparison, with subjects as row names."""
    import pandas as pd

    from graphbench_mgnn.data.participants import clean_labels, find_column, typed_column

    codes = [find_column(participants, name) for name in words(categorical)]

    def column(name: str) -> "pd.Series":
        name = find_column(participants, name)
        values = participants[name]
        if name in codes:
            values = clean_labels(values)
        elif values.dtype != "category":  # classes, which are in the user's order already
            values = typed_column(participants, name)
        return values.set_axis(participants["subject"]).rename(name)

    adjusted = [column(name) for name in words(covariates)]
    return {
        "groups": column(group),
        "covariates": pd.concat(adjusted, axis=1) if adjusted else None,
        "continuous": continuous or None,
    }
