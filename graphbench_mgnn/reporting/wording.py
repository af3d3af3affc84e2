"""Scores, data and protocols in words."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from graphbench_mgnn.reporting.text import spoken_list

METRIC_NAMES = {
    "accuracy": "accuracy",
    "weighted_precision": "weighted precision",
    "weighted_recall": "weighted recall",
    "balanced_accuracy": "balanced accuracy",
    "auroc": "AUROC",
    "within_site_auroc": "within-site AUROC",
    "r2": "R²",
    "r": "r",
    "mae": "MAE",
    "within_site_r": "within-site r",
}
BALANCING = {
    "smote": "SMOTE on training data",
    "none": "no balancing",
    "oversample": "minority samples repeated in training",
    "undersample": "majority samples dropped in training",
}


def number(value: float, metric: str, digits: int = 3) -> str:
    """A score as text. MAE is in the target's units, and so gets three significant digits."""
    if metric == "mae" and abs(value) < 100:
        return f"{value:#.3g}"
    return f"{value:z.{0 if abs(value) >= 100 else digits}f}"


def p_value(p: float) -> str:
    """As in `p = 0.012`. It is never rounded up to 0.05 from below."""
    if p < 0.001:
        return "p < 0.001"
    return f"p = {min(p, 0.049):.3f}" if p < 0.05 else f"p = {p:.2f}"


def p_cell(p: float) -> str:
    return p_value(p).removeprefix("p ").removeprefix("= ")


def heading(metric: str) -> str:
    name = METRIC_NAMES[metric]
    return name if name == "r" else name[0].upper() + name[1:]


def with_interval(score: Mapping[str, float], metric: str) -> str:
    mean, low, high = (number(score[part], metric) for part in ("mean", "low", "high"))
    return f"{mean}, 95% interval {low} to {high}"


def estimate(value: Any, low: Any, high: Any, metric: str = "", digits: int = 2) -> str:
    """A score with its interval in brackets. Either may be undefined, as None or NaN."""
    shown = [
        number(one, metric, digits) if one is not None and isfinite(one) else ""
        for one in (value, low, high)
    ]
    return "{} ({} to {})".format(*shown) if all(shown) else shown[0] or "–"


def title(record: Mapping[str, Any]) -> str:
    data = record["data"]
    labels = ["simulated data"] * data["simulated"] + ["quick run"] * record["protocol"]["quick"]
    return f"{data['name']}: {data['target']}" + (f" ({', '.join(labels)})" if labels else "")


def has_relatives(data: Mapping[str, Any]) -> bool:
    return bool(data["families"] < data["people"])


def data_sentence(data: Mapping[str, Any], labelled: bool = True) -> str:
    simulated = "simulated " * data["simulated"]
    size = f"{data['scans']} {simulated}graphs"
    if data["regions"]:
        size = f"{data['scans']} {simulated}scans of {data['people']} people"
    size += f" in {data['families']} families" * has_relatives(data)
    size += f", {data['regions']} regions" * bool(data["regions"])
    target = _target_in_numbers(data)
    together = " Each family is kept together." * has_relatives(data)
    return size + f": {target}" * labelled + f".{together}"


def class_name(name: str) -> str:
    """A class within a sentence, where a bare number would be misread."""
    return "class " * name.lstrip("-")[:1].isdigit() + name


def _target_in_numbers(data: Mapping[str, Any]) -> str:
    classes = [
        f"{count} {'in ' * (class_name(name) != name)}{class_name(name)}"
        for name, count in data["classes"].items()
    ]
    return ", ".join(classes) or f"{data['target']} has a mean (SD) of {data.get('values')}"


def who_took_part(data: Mapping[str, Any]) -> str:
    """As in `the connectomes of 89 people at 3 sites (41 female, 48 male)`."""
    simulated, counts = "simulated " * data["simulated"], f"({_target_in_numbers(data)})"
    if not data["classes"]:
        mean, spread = data["values"].strip(")").partition(" (")[::2]
        counts = f"(mean {data['target']} {mean}, SD {spread})"
    if not data["regions"]:
        return f"{data['scans']:,} {simulated}graphs {counts}"
    people = f"{data['people']:,} {simulated}people"
    people += f" in {data['families']:,} families" * has_relatives(data)
    people += f" at {data['sites']} sites" if data.get("sites", 0) > 1 else ""
    if data["scans"] == data["people"]:
        return f"the connectomes of {people} {counts}"
    return f"{data['scans']:,} connectomes {counts} of {people}"


def opening(data: Mapping[str, Any]) -> str:
    """What was predicted in whom."""
    return f"We predicted {data['target']} from {who_took_part(data)}."


def protocol_sentence(record: Mapping[str, Any], objective: str = "ranked by") -> str:
    protocol = record["protocol"]
    parts = [
        {
            "stratified": f"Stratified {protocol['folds']}-fold cross-validation",
            "site": f"Whole sites held out in {protocol['folds']} folds",
            "test-dataset": "Trained on one cohort and tested on the other",
            "given": f"The user's own splits ({protocol['folds']} a repeat)",
        }[protocol["split"]]
    ]
    if protocol["repeats"] > 1:
        parts.append(f"{protocol['repeats']} repeats")
    if record["data"]["classes"]:
        parts.append(BALANCING[protocol["balance"]])
    if protocol.get("harmonize"):
        batch, *kept = protocol["harmonize"]
        parts.append(f"ComBat for {batch}" + (f" keeping {spoken_list(kept)}" if kept else ""))
    if protocol["deconfound"]:
        parts.append(f"{spoken_list(protocol['deconfound'])} regressed out")
    if protocol.get("controls"):
        parts[-1] += f" (fitted on {protocol['controls']} only)"
    parts.append(f"up to {protocol['trials']} tuning trials" if protocol["trials"] else "no tuning")
    parts += [f"{objective} {METRIC_NAMES[protocol['objective']]}", f"seed {protocol['seed']}"]
    parts += [f"the folds of seed {protocol['fold_seed']}"] if "fold_seed" in protocol else []
    quick = " A quick run has few trials and epochs: don't publish it." * protocol["quick"]
    return f"{', '.join(parts)}.{quick}"
