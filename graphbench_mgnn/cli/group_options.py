"""The options that `compare edges`, `compare surface` and `smooth` share."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from graphbench_mgnn.errors import InputError, require_choice

Group = Annotated[
    str | None, Option(help="The column to test: groups, or a number. Default: the diagnosis.")
]
Time = Annotated[
    str | None,
    Option(help="The column of sessions or times. Tests whether the change differs by --group."),
]
Paired = Annotated[
    bool | None,
    Option(
        "--paired/--no-paired",
        help="Test --group within people, or between first scans. Default: where it varies.",
    ),
]
Covariates = Annotated[str, Option(help="Columns to adjust for, as in age,sex,site.")]
Categorical = Annotated[str, Option(help="Columns whose numbers are codes for categories.")]
Continuous = Annotated[
    bool, Option("--continuous", help="Test a trend, even if --group has five values or fewer.")
]
DropIncomplete = Annotated[
    bool, Option("--drop-incomplete", help="Leave out scans that lack a covariate.")
]
MaxLost = Annotated[
    float,
    Option(help="The share of each group that may be left out for gaps in their scans."),
]
EqualSpread = Annotated[
    bool,
    Option("--equal-spread", help="Assume that the groups vary alike, as the textbook tests do."),
]
Correction = Annotated[str, Option(help="permutation (family-wise), fdr or bonferroni.")]
Kernel = Annotated[str, Option(help="The wavelet: spline (Hammond's) or mgnn.")]
Format = Annotated[str, Option("--format", help="Of the files written: gifti or freesurfer.")]
Out = Annotated[Path | None, Option(help="A new or empty folder. Default: one under runs/.")]
Masks = Annotated[
    list[Path] | None, Option("--mask", help="The cortex, as a .label file or a non-zero map.")
]


def comma_separated(text: str) -> list[str]:
    return list(dict.fromkeys(word.strip() for word in text.split(",") if word.strip()))


def chosen_methods(text: str, known: Sequence[str]) -> list[str]:
    methods = list(known) if text == "all" else comma_separated(text) or [text]
    for method in methods:
        require_choice("method", method, known)
    return methods


def given(context: Context, name: str) -> bool:
    """Whether the user typed the option with this parameter name."""
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def refuse_unused(context: Context, names: Sequence[str], reason: str) -> None:
    """Stop if the user typed any of these options, which would do nothing."""
    flags = [
        p.opts[0] for p in context.command.params if p.name in names and given(context, p.name)
    ]
    if flags:
        raise InputError(f"{' and '.join(flags)} would have no effect: {reason}")


def refuse_unused_method_options(
    context: Context, methods: Sequence[str], own_options: Mapping[str, Sequence[str]]
) -> None:
    """Refuse the options of methods, a test or a correction that will not run."""
    if context.params["time"] is not None:
        refuse_unused(context, ["paired"], "--time always tests people's changes.")
    for method, names in own_options.items():
        if method not in methods:
            refuse_unused(context, names, f"--method doesn't include {method}.")
    if context.params["correction"] == "permutation":
        return
    if list(methods) == ["nbs"]:
        refuse_unused(context, ["correction"], "nbs is always judged by permutation.")
    if "nbs" not in methods:
        refuse_unused(context, ["permutations", "seed"], "this --correction shuffles nothing.")


def inference_options(
    correction: str, permutations: int, alpha: float, seed: int
) -> dict[str, Any]:
    from graphbench_mgnn.groupstats.inference import Inference

    Inference(correction, permutations, alpha, seed)  # a bad value shouldn't wait for the data
    return {"correction": correction, "permutations": permutations, "alpha": alpha, "seed": seed}


def empty_folder(out: Path | None, command: str) -> Path:
    """The output folder, which must be new or empty. It is not made yet."""
    folder = out or Path("runs", f"{command}-{datetime.now():%Y%m%d-%H%M%S}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Choose another --out.")
    return folder
