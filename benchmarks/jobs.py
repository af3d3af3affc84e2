"""The same run with one job and with two.

Usage: python -m benchmarks.jobs     (data under $GRAPHBENCH_DATA)
"""

import time

from graphbench_mgnn import evaluate, load_dataset

if __name__ == "__main__":
    dataset, seconds, predictions = load_dataset("adhd200"), [], []
    for jobs in (1, 2):
        started = time.perf_counter()
        result = evaluate("dnn,lr,svm,wl-svm,sp-svm", dataset, repeats=2, jobs=jobs, progress=False)
        seconds.append(time.perf_counter() - started)
        predictions.append(result.predictions)
    print(
        f"one job {seconds[0]:.0f} s; two jobs {seconds[1]:.0f} s; {seconds[0] / seconds[1]:.2f}x"
    )
    print("equal predictions:", predictions[0].equals(predictions[1]))
