"""Loading ABIDE beside a numpy.loadtxt loop, and how loading grows with the cohort.

Usage: python -m benchmarks.loading     (data under $GRAPHBENCH_DATA)
"""

import os
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from graphbench_mgnn import load_dataset, registry


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def empty_cache(scratch):
    os.environ["GRAPHBENCH_CACHE"] = tempfile.mkdtemp(dir=scratch)


def abide(scratch):
    files = sorted(Path(os.environ["GRAPHBENCH_DATA"], "abide").rglob("*.1D"))
    times = []
    for _ in range(3):
        empty_cache(scratch)
        loop = seconds(lambda: [np.loadtxt(file) for file in files])
        times.append([loop, *(seconds(lambda: load_dataset("abide")) for _ in range(2))])
    loop, first, second = np.median(times, axis=0)
    print(f"loadtxt loop {loop:.2f} s; first load {first:.2f} s; second load {second:.2f} s")


def growth(scratch, subjects):
    folder, rng = Path(scratch, str(subjects)), np.random.default_rng(0)
    folder.mkdir()
    rows = [f"{number},{number % 2}" for number in range(subjects)]
    (folder / "participants.csv").write_text("\n".join(["id,group", *rows]))
    for number in range(subjects):
        np.savetxt(folder / f"sub-{number}.txt", rng.normal(size=(100, 64)), "%.4f")
    empty_cache(scratch)
    elapsed = seconds(lambda: load_dataset(folder))
    empty_cache(scratch)
    tracemalloc.start()
    load_dataset(folder)
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    print(f"{subjects} made-up subjects: {elapsed:.2f} s, {peak:.0f} MB")


if __name__ == "__main__":
    registry.datasets()  # imports are not part of the comparison
    with tempfile.TemporaryDirectory() as scratch:
        abide(scratch)
        for subjects in (300, 3000):
            growth(scratch, subjects)
