"""Time and peak memory of one paper-size MGNN training step, beside plain PyTorch.

Usage: python -m benchmarks.mgnn_step     (116 regions, 2000-128-32 units, batches of 50)
"""

import json
import resource
import statistics
import subprocess
import sys
import time

import numpy as np
import torch

from benchmarks.stock.mgnn import PlainMGNN, eigendecomposition
from graphbench_mgnn import load_dataset
from graphbench_mgnn.pipeline.fitting import Features, TrainingPart
from graphbench_mgnn.pipeline.recipe import Recipe
from graphbench_mgnn.registry import get_method

BATCH, STEPS = 50, 6


def plain(dataset, finished):
    values, vectors = eigendecomposition(dataset.matrices)
    model = PlainMGNN(116, 3, BATCH)
    for _ in range(STEPS):
        model.step(values, vectors, torch.tensor(dataset.labels))
        finished()


def ours(dataset, finished):
    features = Features(Recipe(get_method("mgnn-paper")), dataset)
    part = TrainingPart(features, np.arange(BATCH), dataset.labels, seed=0)
    part.fit({"epochs": STEPS}, lambda fitted: finished() or True)


def measure(side, threads):
    dataset = load_dataset("adhd200-sim")[:BATCH]
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    ends = []
    {"plain": plain, "ours": ours}[side](dataset, lambda: ends.append(time.perf_counter()))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return {"seconds": statistics.median(np.diff(ends)), "GB": peak}


def main():
    for threads in sorted({1, torch.get_num_threads()}):
        command = [sys.executable, "-m", "benchmarks.mgnn_step"]
        stock, own = (
            json.loads(subprocess.check_output([*command, side, str(threads)]))
            for side in ("plain", "ours")
        )
        print(
            f"{threads} threads: plain {stock['seconds']:.2f} s, {stock['GB']:.2f} GB; "
            f"ours {own['seconds']:.2f} s, {own['GB']:.2f} GB; "
            f"{stock['seconds'] / own['seconds']:.1f}x faster in {own['GB'] / stock['GB']:.0%}"
        )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(measure(sys.argv[1], int(sys.argv[2]))))
    else:
        main()
