"""Running an experiment: plan its units, do those not yet stored, and gather the results."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import xxhash
from loky import cpu_count

from graphbench_mgnn import registry
from graphbench_mgnn.data.dataset import GraphDataset
from graphbench_mgnn.data.description import describe as describe_dataset
from graphbench_mgnn.data.participants import typed_columns
from graphbench_mgnn.errors import InputError, NotApplicable, refuse, require_choice
from graphbench_mgnn.evaluation import cluster, local, preflight
from graphbench_mgnn.evaluation.environment import available_memory, environment
from graphbench_mgnn.evaluation.folder import FORMAT_VERSION, RunFolder
from graphbench_mgnn.evaluation.identity import describe, method_fingerprint
from graphbench_mgnn.evaluation.outcome import Failure, FoldResult
from graphbench_mgnn.evaluation.protocol import Protocol
from graphbench_mgnn.evaluation.result import RunResult, gather
from graphbench_mgnn.evaluation.samples import RunSamples, Split
from graphbench_mgnn.evaluation.splits import inner_splits
from graphbench_mgnn.evaluation.standings import FAILED
from graphbench_mgnn.evaluation.tuning import searched
from graphbench_mgnn.evaluation.unit import Unit, fixed_parameters
from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.pipeline.recipe import Recipe
from graphbench_mgnn.pipeline.training import choose_device
from graphbench_mgnn.registry import Method

Watcher = Callable[[Sequence[Unit], Unit | None, FoldResult | Failure | None], None]


@dataclass(frozen=True)
class Resources:
    """Where the work runs. None of this changes a CPU's results. `memory` is in GB."""

    jobs: int | None = None
    memory: float | None = None
    device: str = "cpu"
    scheduler: Any = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError(f"--jobs must be at least 1, not {self.jobs}. Omit it for all cores.")
        if self.memory is not None and self.memory <= 0:
            raise InputError(f"--memory must be above 0, not {self.memory}.")
        # A cluster's workers may have GPUs that this machine lacks.
        choose_device("auto" if self.scheduler and self.device == "cuda" else self.device)


@dataclass
class Experiment:
    """Checks everything that can be checked before training."""

    dataset: GraphDataset
    methods: list[Method]
    protocol: Protocol
    splits: list[Split]
    settings: Mapping[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.recipes = {method.name: Recipe(method) for method in self.methods}
        self.sample = preflight.small_sample(self.dataset)
        for name, settings in self.settings.items():
            require_choice("method in this run", name, self.recipes)
            self.recipes[name].require_known(settings)
            preflight.require_valid(self.recipes[name], settings, self.sample)
        for recipe in self.recipes.values():
            recipe.require_known({**recipe.method.space, **recipe.method.defaults})
        if self.protocol.deconfound:
            if not self.dataset.graphs.share_nodes:
                raise InputError("--deconfound needs connectomes, whose graphs share their nodes.")
            typed_columns(self.dataset.participants, self.protocol.deconfound)
        if self.protocol.trials and not all(
            inner_splits(self.dataset, s, self.protocol) for s in self.splits
        ):
            raise InputError(
                "A training part has a class of one person, too few to tune on. Merge or drop that "
                "class with --classes, or pass --trials 0."
            )

    def header(self) -> dict[str, Any]:
        sides = [(split.train.tolist(), split.test.tolist()) for split in self.splits]
        return {
            "format_version": FORMAT_VERSION,
            "data": describe_dataset(self.dataset),
            "protocol": asdict(self.protocol),
            "splits": xxhash.xxh3_64_hexdigest(repr(sides).encode()),
            **environment(),
        }

    def entry(self, method: Method) -> dict[str, Any]:
        """What is stored about a method, and above all what its results depend on."""
        recipe, settings = Recipe(method), self.settings.get(method.name, {})
        fixed = fixed_parameters(recipe, settings, self.protocol.quick)

        def described(values: Mapping[str, Any]) -> dict[str, str]:
            return {name: describe(value) for name, value in values.items()}

        return {
            "name": method.name,
            "reference": registry.REFERENCES in method.sets,
            "tuned": bool(searched(recipe, fixed, self.protocol.trials)),
            "network": recipe.is_network,
            "own_balancing": method.balance,
            "citation": method.citation,
            "ranking": method.ranking,
            "identity": {
                "code": method_fingerprint(method),
                "search space": described(method.space),
                "defaults": described(method.defaults),
                "settings": described(settings),
            },
            **environment(),
        }


def _turn(recipe: Recipe) -> tuple[bool, ...]:
    """Long work goes first, so that no core is left with it at the end.

    So do classical methods with a representation of their own: cores that shared one at the end
    would each have to compute it.
    """
    own_representation = not isinstance(recipe.method.inputs, str) and not recipe.is_network
    return not recipe.method.heavy, not own_representation, not recipe.is_network


class Run:
    def __init__(
        self, experiment: Experiment, resources: Resources, folder: RunFolder | None
    ) -> None:
        self.experiment, self.resources, self.folder = experiment, resources, folder
        self.memory = resources.memory * 2**30 if resources.memory else available_memory()
        self.entries = {method.name: experiment.entry(method) for method in experiment.methods}
        self.folds: dict[str, dict[tuple[int, int], FoldResult]] = {}
        self.unscored: dict[str, tuple[str, str]] = {}  # each method's status, and the reason

    def finish(self, watch: Watcher) -> RunResult:
        """`watch` is told the units to do, and then each outcome."""
        experiment, header = self.experiment, self.experiment.header()
        samples = RunSamples.of(experiment.dataset, experiment.splits)
        if self.folder:
            self.folder.claim(header)
            self._load_stored(self.folder)
        units = self._units()
        watch(units, None, None)
        with closing(self._outcomes(units)) as outcomes:
            for unit, outcome in outcomes:
                self._keep(unit, outcome)
                watch(units, unit, outcome)
        return gather(header, samples, self.entries, self.folds, self.unscored)

    def _load_stored(self, folder: RunFolder) -> None:
        refuse([reason for entry in self.entries.values() if (reason := folder.conflict(entry))])
        for entry in self.entries.values():
            folder.start_method(entry)
        asked, known = set(self.entries), registry.methods()
        for name, stored in folder.stored_methods().items():
            # What was recorded of the software stays; what merely describes a method may change.
            kept = {key: stored[key] for key in ("versions", "hardware")}
            self.entries[name] = self.entries.get(name, stored) | kept
        for name, entry in self.entries.items():
            self.folds[name] = {}
            for split in self.experiment.splits:
                with suppress(FileNotFoundError):
                    file = folder.fold_file(name, split.repeat, split.fold)
                    self.folds[name][split.repeat, split.fold] = FoldResult.load(file)
            if name in asked:
                continue
            if len(self.folds[name]) < len(self.experiment.splits):
                self.unscored[name] = ("unfinished", "name it in --methods to continue")
            elif name in known and self._changed(known[name], entry):
                self.unscored[name] = ("out of date", "its definition has changed since it ran")
        for name in [name for name in self.entries if name not in asked and not self.folds[name]]:
            del self.entries[name]

    def _changed(self, method: Method, stored: Mapping[str, Any]) -> bool:
        now = self.experiment.entry(method)["identity"]
        return any(now[part] != stored["identity"][part] for part in now if part != "settings")

    def _units(self) -> list[Unit]:
        experiment, units = self.experiment, []
        for name, recipe in experiment.recipes.items():
            done = self.folds.setdefault(name, {})
            todo = [split for split in experiment.splits if (split.repeat, split.fold) not in done]
            if not todo:
                continue
            settings = experiment.settings.get(name, {})
            try:
                memory = preflight.memory_needed(
                    recipe, settings, experiment.sample, len(experiment.dataset)
                )
            except NotApplicable as reason:
                self.unscored[name] = ("not applicable", str(reason))
                continue
            if memory > self.memory and not self.resources.scheduler:
                sizes = (
                    f"{memory / 2**30:.1f} GB of memory, and {self.memory / 2**30:.1f} GB is free"
                )
                self.unscored[name] = ("skipped", f"needs about {sizes}")
                continue
            device = self.resources.device
            units += [
                Unit(recipe.method, s, experiment.protocol, settings, device, memory) for s in todo
            ]
        return sorted(units, key=lambda unit: _turn(experiment.recipes[unit.method.name]))

    def _outcomes(self, units: list[Unit]) -> local.Outcomes:
        dataset, resources = self.experiment.dataset, self.resources
        if units and resources.scheduler:
            return cluster.on_cluster(dataset, units, resources.scheduler)
        jobs = cpu_count() if resources.jobs in (None, -1) else resources.jobs
        if jobs == 1 or not units:
            return local.in_this_process(dataset, units)
        return local.in_worker_processes(dataset, units, jobs, self.memory)

    def _keep(self, unit: Unit, outcome: FoldResult | Failure) -> None:
        name, key = unit.method.name, (unit.split.repeat, unit.split.fold)
        if isinstance(outcome, Failure):
            self.unscored[name] = (FAILED, outcome.error)
            if self.folder:
                write_atomically(self.folder.method_folder(name) / "error.txt", outcome.traceback)
            return
        if self.folder:
            outcome.save(self.folder.fold_file(name, *key))
            if name not in self.unscored:
                (self.folder.method_folder(name) / "error.txt").unlink(missing_ok=True)
        self.folds[name][key] = outcome
