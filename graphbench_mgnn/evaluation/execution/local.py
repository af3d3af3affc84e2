"""Running units on this machine's cores, within its memory."""

import os
import pickle
import time
from collections.abc import Generator, Mapping
from contextlib import suppress
from multiprocessing.connection import wait

import cloudpickle

from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.evaluation.execution.worker import Worker, failure, serve
from graphbench_mgnn.evaluation.unit import Unit
from graphbench_mgnn.results.outcome import Failure, FoldResult

Outcomes = Generator[tuple[Unit, FoldResult | Failure], None, None]
Datasets = Mapping[str, Cohort]  # by task
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
WORKER_START_SECONDS = 3  # to import the libraries and receive the cohort
KILLED = "Its worker process died twice, the second time running alone: out of memory, or a crash."


def in_this_process(datasets: Datasets, units: list[Unit]) -> Outcomes:
    worker, failed = Worker(), set()
    for unit in units:
        if unit.series not in failed:
            outcome = worker.run(unit, datasets[unit.task])
            if isinstance(outcome, Failure):
                failed.add(unit.series)
            yield unit, outcome


def here_while_quick(datasets: Datasets, units: list[Unit], jobs: int, memory: float) -> Outcomes:
    """Work in this process, and start workers only once the rest of the work would repay that."""
    started, waiting = time.monotonic(), list(units)
    seconds: dict[str, float] = {}  # of each method's latest fold
    for unit, outcome in in_this_process(datasets, units):
        yield unit, outcome
        if isinstance(outcome, Failure):
            waiting = [other for other in waiting if other.series != unit.series]
            continue
        waiting.remove(unit)
        seconds[unit.method.name] = outcome.seconds
        typical = sum(seconds.values()) / len(seconds)
        left = sum(other.expected or seconds.get(other.method.name, typical) for other in waiting)
        # The first folds also pay for imports, so they alone are no guide.
        if min(time.monotonic() - started, left - left / jobs) > WORKER_START_SECONDS:
            break
    yield from in_worker_processes(datasets, waiting, jobs, memory) if waiting else ()


class _Process:
    """A worker of its own, so that when it dies, it is known which unit it was running."""

    def __init__(self) -> None:
        from loky.backend import get_context

        # Unlike multiprocessing's, loky's processes never run the user's script again.
        context = get_context("loky")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, os.getpid()), env=ONE_THREAD)
        self.process.start()
        theirs.close()
        self.unit: Unit | None = None

    def give(self, unit: Unit, pickled: bytes, dataset: Cohort) -> None:
        """A worker holds one dataset at a time, and is sent it only when its task changes."""
        has_dataset = self.unit is not None and self.unit.task == unit.task
        self.unit = unit
        with suppress(OSError):  # a dead worker is noticed when its answer is awaited
            self.connection.send_bytes(b"" if has_dataset else pickle.dumps(dataset))
            self.connection.send_bytes(pickled)

    def stop(self) -> None:
        self.process.terminate()
        self.process.join()
        self.connection.close()


class _Pool:
    def __init__(self, datasets: Datasets, units: list[Unit], jobs: int, memory: float) -> None:
        self.datasets, self.jobs, self.memory = datasets, jobs, memory
        self.waiting = list(units)
        self.busy: dict[_Process, Unit] = {}
        self.idle: list[_Process] = []
        self.died_once: set[Unit] = set()

    def outcomes(self) -> Outcomes:
        while self.waiting or self.busy:
            yield from self._start_what_fits()
            ready = wait([worker.connection for worker in self.busy]) if self.busy else []
            for worker in [worker for worker in self.busy if worker.connection in ready]:
                yield from self._collect(worker)

    def _start_what_fits(self) -> Outcomes:
        while len(self.busy) < self.jobs and (fitting := list(filter(self._fits, self.waiting))):
            last = self.idle[-1].unit.series if self.idle and self.idle[-1].unit else None
            taken = {unit.series for unit in self.busy.values()}
            # Quick units are kept to fill the gaps at the end. Staying with a series reuses its
            # representations, so one is shared only if need be.
            unit = min(fitting, key=lambda u: (not u.is_slow, u.series != last, u.series in taken))
            self.waiting.remove(unit)
            try:
                message = cloudpickle.dumps(unit)
            except Exception as error:
                yield self._finished(unit, failure(error))
                continue
            worker = self.idle.pop() if self.idle else _Process()
            self.busy[worker] = unit
            worker.give(unit, message, self.datasets[unit.task])
        while self.idle:  # they would only hold memory
            self.idle.pop().stop()

    def _fits(self, unit: Unit) -> bool:
        running = list(self.busy.values())
        if self.died_once.intersection([unit, *running]):
            return not running
        return not running or sum(one.memory for one in [unit, *running]) <= self.memory

    def _collect(self, worker: _Process) -> Outcomes:
        unit = self.busy.pop(worker)
        try:
            outcome = worker.connection.recv()
        except (EOFError, OSError):
            worker.stop()
            if unit in self.died_once:
                yield self._finished(unit, Failure(KILLED))
            else:
                self.died_once.add(unit)
                self.waiting.append(unit)
        else:
            self.idle.append(worker)
            yield self._finished(unit, outcome)

    def _finished(
        self, unit: Unit, outcome: FoldResult | Failure
    ) -> tuple[Unit, FoldResult | Failure]:
        if isinstance(outcome, Failure):
            self.waiting = [other for other in self.waiting if other.series != unit.series]
        return unit, outcome


def in_worker_processes(
    datasets: Datasets, units: list[Unit], jobs: int, memory: float
) -> Outcomes:
    pool = _Pool(datasets, units, jobs, memory)
    try:
        yield from pool.outcomes()
    finally:
        for worker in [*pool.busy, *pool.idle]:
            worker.stop()
