"""Scores under the protocols of measurements made outside the project, to catch leaks and bugs.

Usage: python -m benchmarks.reference_scores     (data under $GRAPHBENCH_DATA)
"""

from graphbench_mgnn import evaluate, load_dataset

if __name__ == "__main__":
    connectomes = {"repeats": 2, "objective": "auroc"}
    graphs = {"folds": 10, "trials": 5, "objective": "accuracy", "balance": "none"}
    for name, target, methods, protocol in [
        ("adhd200", None, "lr", connectomes),
        ("adhd200", "binary", "lr", connectomes),
        ("abide", None, "lr", connectomes),
        *((f"tu/{n}", None, "wl-svm,sp-svm", graphs) for n in ("MUTAG", "PROTEINS", "IMDB-BINARY")),
    ]:
        dataset = load_dataset(name, target=target)
        table = evaluate(methods, dataset, jobs=1, progress=False, **protocol).leaderboard
        shown = table[["method", "accuracy", "weighted_precision", "balanced_accuracy", "auroc"]]
        print(name, target or "", shown.round(3).to_string(index=False), sep="\n", flush=True)
