"""A progress bar with a time estimate or, in a log, a line per finished fold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import median_low

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from graphbench_mgnn.evaluation.runner import Watcher
from graphbench_mgnn.evaluation.unit import Permutations, Unit
from graphbench_mgnn.pipeline.recipe import Recipe
from graphbench_mgnn.registry import REFERENCES
from graphbench_mgnn.reporting.leaderboards.board import duration
from graphbench_mgnn.reporting.text import printable, say
from graphbench_mgnn.results.outcome import Failure, FoldResult

# A fold's guessed cost, until its series has been timed: a fixed part, and one per matrix entry.
CLASSICAL_COST, NETWORK_COST, HEAVY_FACTOR = (0.25, 0.5e-6), (8, 2e-6), 5
Series = tuple[str, str, str]  # task, method and kind of variant


class Estimate:
    """The time left, from each series' seconds per unit of guessed cost.

    A series' first fold also pays for imports and representations, so its quickest one counts.
    """

    def __init__(self, units: Sequence[Unit], workers: int) -> None:
        self.workers, self.waiting = workers, Counter(map(_series, units))
        self.costs: dict[Series, float] = dict.fromkeys(self.waiting, 0.0)
        for unit in units:
            self.costs[_series(unit)] += _cost(unit)
        self.rates: dict[Series, float] = {}
        self.in_seconds = any(unit.variant for unit in units)
        self.timed = 0

    def note(self, unit: Unit, outcome: FoldResult | Failure) -> None:
        series = _series(unit)
        if isinstance(outcome, Failure):
            self.waiting -= Counter({s: n for s, n in self.waiting.items() if s[:2] == series[:2]})
            return
        self.waiting -= Counter([series])
        if not _cost(unit):
            return
        self.costs[series] -= _cost(unit)
        rate, self.timed = outcome.seconds / _cost(unit), self.timed + 1
        # Later folds vary about their mean, which the quickest alone would understate.
        before = self.rates.get(series, rate)
        self.rates[series] = (before + rate) / 2 if before < 1.5 * rate else rate

    def time_left(self) -> float | None:
        """Seconds; None while only first folds have been timed, which would overstate them."""
        if not (self.waiting and (self.in_seconds or self.timed > self.workers)):
            return None

        def rate(series: Series) -> float:
            alike = [own for other, own in self.rates.items() if other[1:] == series[1:]]
            others = [1.0] if self.in_seconds else self.rates.values()
            return self.rates.get(series) or median_low(alike or others)

        work = sum(self.costs[series] * rate(series) for series in self.waiting)
        return work / min(self.workers, self.waiting.total())


def _series(unit: Unit) -> Series:
    return *unit.series, unit.variant.kind if unit.variant else ""


def _cost(unit: Unit) -> float:
    if unit.variant:
        return unit.expected
    if REFERENCES in unit.method.sets:
        return 0  # too quick to say anything of the others
    fixed, per_entry = NETWORK_COST if Recipe(unit.method).is_network else CLASSICAL_COST
    return (fixed + per_entry * unit.size) * (HEAVY_FACTOR if unit.method.heavy else 1)


def _to_do(units: Sequence[Unit]) -> str:
    kinds = dict.fromkeys(unit.variant.kind.replace("-", " ") for unit in units if unit.variant)
    return f"Starting the {' and '.join(kinds)}" if kinds else f"{len(units)} folds to train"


def _done(unit: Unit, outcome: FoldResult | Failure) -> str:
    status = f"{unit.task}: " * bool(unit.task) + unit.method.name
    if isinstance(outcome, Failure):
        return f"{status} failed" + (f" in its {unit.variant.kind}" if unit.variant else "")
    status += f" fold {unit.split.fold}"
    if isinstance(unit.variant, Permutations):
        status += f", permutations up to {unit.variant.numbers[-1]},"
    elif unit.variant:
        status += f", on {len(unit.split.train)} scans,"
    return f"{status} took {duration(outcome.seconds)}"


@contextmanager
def progress_bar(enabled: bool, workers: int = 1) -> Iterator[Watcher]:
    console = Console(stderr=True)
    live = console.is_terminal or console.is_jupyter
    columns = [
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    ]
    estimate = Estimate([], workers)
    with Progress(*columns, console=console, transient=True, disable=not (enabled and live)) as bar:
        task = bar.add_task("starting", total=None)

        def watch(
            units: Sequence[Unit], unit: Unit | None, outcome: FoldResult | Failure | None
        ) -> None:
            nonlocal estimate
            if unit is None or outcome is None:
                estimate, status = Estimate(units, workers), _to_do(units)
            else:
                estimate.note(unit, outcome)
                status = _done(unit, outcome)
            if (left := estimate.time_left()) and (left > 1 or unit is None):
                status += f"; about {duration(left)} left"
            finished = len(units) - estimate.waiting.total()
            bar.update(task, total=len(units), completed=finished, description=printable(status))
            if enabled and not live:
                say(f"[{finished}/{len(units)}] {status}", error=True)
            elif enabled and unit is None and estimate.in_seconds:
                bar.console.print(status, markup=False)  # it stays, unlike the bar

        yield watch
