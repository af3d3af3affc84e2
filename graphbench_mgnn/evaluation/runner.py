"""Running an experiment: plan its units, do those not yet stored, and gather the results."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

from graphbench_mgnn import registry
from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.participants import typed_columns
from graphbench_mgnn.data.subgroups import subgroups
from graphbench_mgnn.errors import InputError, NotApplicable, listed, refuse, require_choice
from graphbench_mgnn.evaluation import preflight
from graphbench_mgnn.evaluation.execution import cluster, local
from graphbench_mgnn.evaluation.experiment import Experiment
from graphbench_mgnn.evaluation.identity import EVALUATOR_VERSION
from graphbench_mgnn.evaluation.questions import Questions
from graphbench_mgnn.evaluation.resources import Resources
from graphbench_mgnn.evaluation.signal import signal_verdicts, stored_signal
from graphbench_mgnn.evaluation.unit import Unit
from graphbench_mgnn.evaluation.variants import Variants
from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.io.memory import available_memory
from graphbench_mgnn.pipeline.recipe import Recipe
from graphbench_mgnn.registry import Method
from graphbench_mgnn.results.folder import RunFolder
from graphbench_mgnn.results.gathering import gather
from graphbench_mgnn.results.outcome import Failure, FoldResult
from graphbench_mgnn.results.positive import positive_class
from graphbench_mgnn.results.result import RunResult
from graphbench_mgnn.results.samples import RunSamples, Split
from graphbench_mgnn.results.standings import FAILED

Watcher = Callable[[Sequence[Unit], Unit | None, FoldResult | Failure | None], None]
SMALL_COHORT = 2e6  # matrix entries in all: 150 scans of 116 regions


def _turn(recipe: Recipe) -> tuple[bool, ...]:
    """Long work goes first, so that no core is left with it at the end.

    Next come methods with a representation of their own: cores that shared one at the end would
    each have to compute it.
    """
    return not recipe.method.heavy, not recipe.is_network, isinstance(recipe.method.inputs, str)


class Run:
    """`retrain` names the methods whose stored results are to be replaced, or is `all`.

    `task` is its name within a suite.
    """

    def __init__(
        self,
        experiment: Experiment,
        resources: Resources,
        folder: RunFolder | None,
        retrain: str | Iterable[str] = (),
        task: str = "",
        questions: Questions | None = None,
    ) -> None:
        self.questions = questions or Questions()
        self._answerable(experiment.dataset)
        self.variants = Variants(experiment, self.questions, folder)
        self.experiment, self.resources, self.folder = experiment, resources, folder
        self.task, self.header = task, experiment.header()
        self.memory = resources.memory * 2**30 if resources.memory else available_memory()
        self.entries = {method.name: experiment.entry(method) for method in experiment.methods}
        self.folds: dict[str, dict[tuple[int, int], FoldResult]] = {}
        self.unscored: dict[str, tuple[str, str]] = {}  # each method's status, and the reason
        self.to_replace: set[str] = set()
        self.replaced: list[str] = []
        for names in [retrain] if isinstance(retrain, str) else retrain:
            for name in map(str.strip, names.split(",")):
                require_choice("method of this run to retrain", name, [*self.entries, "all"])
                self.to_replace |= set(self.entries) if name == "all" else {name}

    def _answerable(self, dataset: Cohort) -> tuple[str | None, dict[str, dict[str, Array]]]:
        """The positive class, and the subgroups of each column that is asked for."""
        groups = {name: subgroups(dataset.participants, name) for name in self.questions.by}
        return positive_class(dataset.classes, self.questions.positive), groups

    def start(self) -> list[Unit]:
        """Take up what the folder holds, and give the units that are left to do."""
        if self.folder:
            self.folder.claim(self.header | {"evaluator": EVALUATOR_VERSION})
            self._load_stored(self.folder)
            self.questions = self.questions.remembered_in(self.folder.path, self.experiment.dataset)
        return self._units()

    def variant_units(self) -> list[Unit]:
        """What is left to do of the finished methods' learning curves and permutations."""
        if not (self.questions.permutations or self.questions.learning_curve):
            return []
        names = [name for name in self.experiment.recipes if name not in self.unscored]
        return [
            variant
            for name in names
            for unit in self._units_of(name, self.experiment.splits)
            for variant in self.variants.units(
                unit, self.folds[name][unit.split.repeat, unit.split.fold]
            )
        ]

    def adopt(self, entry: dict[str, Any], results: Sequence[FoldResult]) -> None:
        """Add a published method. One without results has a `status` and a `reason`."""
        name, splits = entry["name"], self.experiment.splits
        self.entries[name] = entry
        if not results:
            self.unscored[name] = entry["status"], entry["reason"]
        self.folds[name] = {(s.repeat, s.fold): r for s, r in zip(splits, results, strict=False)}
        for key, result in self.folds[name].items():
            if self.folder:
                result.save(self.folder.fold_file(name, *key, published=True))

    def result(self, test_signal: bool = True) -> RunResult:
        """Score what has finished. `test_signal` also asks whether the cohort holds any."""
        dataset, splits = self.experiment.dataset, self.experiment.splits
        protocol = self.experiment.protocol
        signal = stored_signal(self.folder.path) if self.folder else []
        if test_signal and not signal:
            removed = tuple(dict.fromkeys([*protocol.deconfound, *protocol.harmonize[:1]]))
            signal = signal_verdicts(dataset, splits, removed, protocol.seed)
        samples = RunSamples.of(dataset, splits)
        covariates = typed_columns(dataset.participants, dataset.confounds)
        positive, groups = self._answerable(dataset)
        header = self.header | {"positive": positive}
        result = gather(
            header, samples, self.entries, self.folds, self.unscored, signal, covariates, groups
        )
        self.variants.add_to(result)
        return result

    def _load_stored(self, folder: RunFolder) -> None:
        resumed = [entry for name, entry in self.entries.items() if name not in self.to_replace]
        refuse([reason for entry in resumed if (reason := folder.conflict(entry))])
        for entry in resumed:
            folder.start_method(entry)
        asked = set(self.entries)
        for name, stored in folder.stored_methods(but=self.to_replace).items():
            # What was recorded of the software stays; what merely describes a method may change.
            kept = {key: stored[key] for key in ("versions", "hardware")}
            self.entries[name] = self.entries.get(name, stored) | kept
        for name, entry in self.entries.items():
            self.folds[name] = {}
            for split in [] if name in self.to_replace else self.experiment.splits:
                with suppress(FileNotFoundError, InputError):  # a damaged fold is trained again
                    file = folder.fold_file(name, split.repeat, split.fold)
                    self.folds[name][split.repeat, split.fold] = FoldResult.load(file)
            if name in asked:
                continue
            if len(self.folds[name]) < len(self.experiment.splits):
                self.unscored[name] = ("unfinished", "name it among the methods to continue")
            elif (method := registry.find_method(name)) and self._changed(method, entry):
                self.unscored[name] = ("out of date", "its definition has changed since it ran")
        for name in [name for name in self.entries if name not in asked and not self.folds[name]]:
            del self.entries[name]

    def _changed(self, method: Method, stored: Mapping[str, Any]) -> bool:
        now = self.experiment.entry(method)["identity"]
        return any(now[part] != stored["identity"].get(part) for part in now if part != "settings")

    def _units(self) -> list[Unit]:
        units = []
        for name in self.experiment.recipes:
            done = self.folds.setdefault(name, {})
            if not (todo := [s for s in self.experiment.splits if (s.repeat, s.fold) not in done]):
                continue
            try:
                own = self._units_of(name, todo)
            except NotApplicable as reason:
                self.unscored[name] = ("not applicable", str(reason))
                continue
            if own[0].memory > self.memory and not self.resources.scheduler:
                needed, free = own[0].memory / 2**30, self.memory / 2**30
                reason_skipped = f"needs about {needed:.1f} GB of memory, and {free:.1f} GB is free"
                self.unscored[name] = ("skipped", reason_skipped)
                continue
            units += own
        return units

    def _units_of(self, name: str, splits: Sequence[Split]) -> list[Unit]:
        experiment, dataset = self.experiment, self.experiment.dataset
        recipe, settings = experiment.recipes[name], experiment.settings.get(name, {})
        memory = preflight.memory_needed(recipe, settings, experiment.sample, len(dataset))
        size = 0 if dataset.matrices is None else dataset.matrices.size
        details = experiment.protocol, settings, self.resources.device, memory, self.task, size
        debug, is_slow = self.resources.debug, recipe.method.heavy or recipe.is_network
        return [Unit(recipe.method, split, *details, debug, is_slow) for split in splits]

    def keep(self, unit: Unit, outcome: FoldResult | Failure) -> None:
        name, key = unit.method.name, (unit.split.repeat, unit.split.fold)
        if isinstance(outcome, Failure):
            if unit.variant:
                self.variants.failures[name] = f"{outcome.error} (in its {unit.variant.kind})"
            else:
                self.unscored[name] = (FAILED, outcome.error)
            if self.folder:
                write_atomically(self.folder.method_folder(name) / "error.txt", outcome.traceback)
            return
        if unit.variant:
            self.variants.keep(unit, outcome)
            return
        if self.folder:
            # Only now, so that a run that is refused, or fails at once, loses nothing.
            if name in self.to_replace and name not in self.replaced:
                self.folder.restart_method(self.entries[name])
                self.replaced.append(name)
            outcome.save(self.folder.fold_file(name, *key))
            if name not in self.unscored:
                (self.folder.method_folder(name) / "error.txt").unlink(missing_ok=True)
        self.folds[name][key] = outcome


def train(runs: Sequence[Run], watch: Watcher) -> None:
    """Do what is left of all the runs, in one pool of workers or on one cluster.

    `watch` is told the units to do, and then each outcome.
    """
    _work(runs, [unit for run in runs for unit in run.start()], watch)
    # Only now is it known how long these will take.
    if variants := [unit for run in runs for unit in run.variant_units()]:
        _work(runs, variants, watch)


def _work(runs: Sequence[Run], units: list[Unit], watch: Watcher) -> None:
    by_task = {run.task: run for run in runs}
    recipes = {name: recipe for run in runs for name, recipe in run.experiment.recipes.items()}
    units.sort(key=lambda unit: (_turn(recipes[unit.method.name]), -unit.size))
    datasets = {run.task: run.experiment.dataset for run in runs}
    watch(units, None, None)
    try:
        with closing(_outcomes(runs[0], datasets, units)) as outcomes:
            for unit, outcome in outcomes:
                by_task[unit.task].keep(unit, outcome)
                watch(units, unit, outcome)
    except KeyboardInterrupt as interruption:
        interruption.add_note(_how_to_continue(runs))
        raise


def _outcomes(first: Run, datasets: local.Datasets, units: list[Unit]) -> local.Outcomes:
    resources = first.resources
    if units and resources.scheduler:
        return cluster.on_cluster(datasets, units, resources.scheduler)
    if (jobs := resources.workers) == 1 or not units:
        return local.in_this_process(datasets, units)
    may_be_slow = any(unit.is_slow or unit.size > SMALL_COHORT for unit in units)
    if resources.jobs in (None, -1) and not may_be_slow:
        return local.here_while_quick(datasets, units, jobs, first.memory)
    return local.in_worker_processes(datasets, units, jobs, first.memory)


def _how_to_continue(runs: Sequence[Run]) -> str:
    if not (folders := [run.folder.path for run in runs if run.folder]):
        return "Nothing was kept. With out=, an interrupted run can be continued."
    advice = f"Finished folds are kept in {os.path.commonpath(folders)}. "
    advice += "Repeat the command to continue."
    if replaced := dict.fromkeys(name for run in runs for name in run.replaced):
        advice += f" No longer ask to retrain {listed(replaced)}, or it starts over."
    return advice
