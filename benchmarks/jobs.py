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
    one, two = seconds
    print(f"one job {one:.0f} s; two jobs {two:.0f} s; {one / two:.2f}x")
    print("equal predictions:", predictions[0].equals(predictions[1]))
