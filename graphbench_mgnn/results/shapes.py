"""What a run's files must hold, so that a damaged one is refused where it is read.

A shape is a type, a set of allowed values, a dict of required entries, a list of one shape for
every item, or `Each` for every value of a mapping.
"""

from dataclasses import dataclass
from typing import Any

from graphbench_mgnn.errors import InputError
from graphbench_mgnn.results.standings import ADDS_TO_CONFOUNDS, BEATS_CONFOUNDS, DONE
from graphbench_mgnn.tasks import BALANCES, Classification, Regression


@dataclass(frozen=True)
class Each:
    shape: Any


Number = int | float
METRICS = {m for task in (Classification, Regression) for m in (*task.objectives, task.within_site)}
METHOD = {
    "name": str,
    "reference": bool,
    "tuned": bool,
    "network": bool,
    "citation": str,
    "ranking": str,
    "identity": {"settings": Each(str)},
    "versions": Each(str),
    "hardware": str,
}
FINISHED_METHOD = {
    "scores": Each({"mean": Number, "low": Number, "high": Number, "sd": Number | None}),
    "seconds": Number,
    "balanced_by": [str],
    "devices": [str],
    "single_class_folds": int,
}
FIGURES = {"people": Number, "metric": str, "score": Number, "low": Number, "high": Number}
WHERE_PRESENT = {
    "diagnostics": [{"positive": str}],
    "subgroups": [FIGURES | {"by": str, "group": str}],
    "learning_curve": [FIGURES],
    "permutations": {"metric": METRICS, "permutations": int, "procedure": str, "within_sites": bool}
    | dict.fromkeys(("p", "p_corrected", "score", "null_mean", "null_high"), Number),
}
DATA = {
    **dict.fromkeys(("name", "target", "fingerprint", "credit"), str),
    **dict.fromkeys(("scans", "people", "families"), int),
    "confounds": [str],
    "notes": [str],
    **dict.fromkeys(("classes", "excluded"), Each(int)),
    "simulated": bool,
    "regions": int | None,
    "by_class": [[str]],
}
PROTOCOL = {
    **dict.fromkeys(("folds", "repeats", "trials", "seed"), int),
    "split": {"stratified", "site", "test-dataset", "given"},
    "balance": {*BALANCES},
    "objective": METRICS,
    "deconfound": [str],
    "quick": bool,
}
RECORD = {
    "data": DATA,
    "protocol": PROTOCOL,
    "splits": str,
    "pooled": bool,
    "methods": Each(METHOD | {"status": str}),
}
SUITE = {
    "suite": {"name": str, "version": str, "size": int},
    "tasks": Each({"cohort": str, "metric": METRICS, "data": DATA, "protocol": PROTOCOL}),
    "methods": Each(
        {"reference": bool, "tuned": bool, "citation": str, "published": dict | None}
        | {"settings": dict, "seconds": Number, "tasks": Each(Each(Number)), "lacks": Each(str)}
    ),
    "comparisons": [
        {"method": str, "against": str, "tasks": int}
        | dict.fromkeys(("difference", "low", "high", "p"), Number)
    ],
    "focus": str | None,
}
FOLD = {
    "parameters": dict,
    "trials": [
        {"parameters": dict, "state": str, "value": Number | None, "epochs": int | None}
        | {"error": str | None}
    ],
    "curve": [{"loss": Number}],
    "validation_curve": [Number],
    "balanced_by": str,
    "device": str,
    "seconds": Number,
}
SAMPLES = {
    "subjects": [str],
    "site_names": [str],
    "excluded": Each([str]),
    "regions": dict | None,
    "splits": [{"repeat": int, "fold": int, "train": [int], "test": [int]}],
}


def require(is_whole: object, part: str) -> None:
    if not is_whole:
        raise InputError(f"is damaged, at {part}. Restore it, or remove it and repeat the run.")


def require_shape(value: Any, shape: Any, part: str = "") -> None:
    """`part` says where `value` lies in its file."""
    if isinstance(shape, dict):
        require(isinstance(value, dict), part or "its top level")
        for key, own in shape.items():
            require(key in value, f"{part}/{key}")
            require_shape(value[key], own, f"{part}/{key}")
    elif isinstance(shape, Each):
        require(isinstance(value, dict), part)
        require_shape(value, dict.fromkeys(value, shape.shape), part)
    elif isinstance(shape, list):
        require(isinstance(value, list), part)
        for item in value:
            require_shape(item, shape[0], part)
    elif isinstance(shape, set):
        require(isinstance(value, str) and value in shape, part)
    else:
        require(isinstance(value, shape), part)


def require_record(record: dict[str, Any]) -> None:
    """A record in the present format, whose tests name its own finished methods."""
    require_shape(record, RECORD)
    require(record.get("positive") in [None, *record["data"]["classes"]], "/positive")
    finished = {name for name, method in record["methods"].items() if method["status"] == DONE}
    for name, method in record["methods"].items():
        shape = FINISHED_METHOD if name in finished else {"reason": str}
        shape = shape | {part: own for part, own in WHERE_PRESENT.items() if part in method}
        require_shape(method, shape, f"/methods/{name}")
        require(name not in finished or method["balanced_by"], f"/methods/{name}")
    pair = {"metric": METRICS, "a": finished, "b": finished}
    pair_figures = dict.fromkeys(("difference", "p", "p_corrected"), Number)
    verdict = {"question": str, "method": {"", *finished}, "metric": METRICS, "holds": bool}
    figures = {"p": Number, "estimate": Number, "detectable": Number | None, "against": str | None}
    require_shape(record, {"pairs": [pair | pair_figures], "verdicts": [verdict | figures]})
    for one in record["verdicts"]:
        if one["question"] == BEATS_CONFOUNDS or one["against"] is not None:
            require_shape(one, {"against": finished}, "/verdicts")
            require(one["metric"] in record["methods"][one["against"]]["scores"], "/verdicts")
        if one["question"] == ADDS_TO_CONFOUNDS:
            require_shape(one, dict.fromkeys(("gain", "low", "high"), Number), "/verdicts")
        if not one["method"]:
            require_shape(one, {"permutations": int}, "/verdicts")
