"""Tuned `svm` on ADHD-200, beside an imbalanced-learn pipeline under Optuna.

Usage: python -m benchmarks.tuned_svm [svm|lr]     (data under $GRAPHBENCH_DATA)

Both sides use one core, and the same folds, search space, trials, sampler and pruner.
"""

import sys
import time

import numpy as np
import optuna
from sklearn.metrics import balanced_accuracy_score
from threadpoolctl import threadpool_limits

from benchmarks import stock
from graphbench_mgnn import evaluate, load_dataset, make_method
from graphbench_mgnn.evaluation.protocol import Protocol
from graphbench_mgnn.evaluation.splits import inner_splits, outer_splits
from graphbench_mgnn.evaluation.tuning import TRIALS_BEFORE_PRUNING


def stock_fold(name, dataset, edges, split, protocol):
    seed, model = protocol.seed_for(name, split.repeat, split.fold), make_method(name)

    def predict(parameters, train, test):
        pipeline = stock.pipeline(name, edges.shape[1], seed, **parameters)
        return pipeline.fit(edges[train], dataset.labels[train]).predict(edges[test])

    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=seed),
        pruner=optuna.pruners.MedianPruner(TRIALS_BEFORE_PRUNING),
    )
    study.enqueue_trial({key: model.get_params()[key] for key in model.method.space})
    inner = inner_splits(dataset, split, protocol)
    for _ in range(protocol.trials):
        trial, true, predicted = study.ask(dict(model.method.space)), [], []
        for step, (train, test) in enumerate(inner, start=1):
            true += list(dataset.labels[test])
            predicted += list(predict(trial.params, train, test))
            score = balanced_accuracy_score(true, predicted)
            if step == len(inner):
                study.tell(trial, score)
                break
            trial.report(score, step)
            if trial.should_prune():
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                break
    predicted = predict(study.best_params, split.train, split.test)
    return balanced_accuracy_score(dataset.labels[split.test], predicted)


def main(name="svm"):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    dataset, protocol = load_dataset("adhd200"), Protocol()
    started = time.perf_counter()
    result = evaluate(name, dataset, jobs=1, progress=False)
    ours = time.perf_counter() - started
    with threadpool_limits(1):
        started, edges = time.perf_counter(), stock.edge_vectors(dataset.matrices)
        splits = outer_splits(dataset, protocol)
        scores = [stock_fold(name, dataset, edges, split, protocol) for split in splits]
        plain = time.perf_counter() - started
    score = result.leaderboard.set_index("method")["balanced_accuracy"][name]
    print(f"stock: {plain:.1f} s, balanced accuracy {np.mean(scores):.3f}")
    print(f"ours, with both references and the intervals: {ours:.1f} s, {score:.3f}")
    print(f"{plain / ours:.1f}x faster")


if __name__ == "__main__":
    main(*sys.argv[1:])
