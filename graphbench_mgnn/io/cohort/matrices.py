"""Reading all of a cohort's scans into one array, on one set of regions."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.connectivity import average, describe_defects
from graphbench_mgnn.data.regions import MOST_REGIONS, Regions, are_positions, casefolded, codes_of
from graphbench_mgnn.errors import InputError, listed, reading, refuse
from graphbench_mgnn.io.cohort.findings import Findings
from graphbench_mgnn.io.cohort.measures import mixed_scales, mixed_words
from graphbench_mgnn.io.cohort.options import CohortOptions
from graphbench_mgnn.io.cohort.scan import Scan, ScanMaker, squeezed
from graphbench_mgnn.io.edge_lists import edge_list_matrix, edge_list_nodes
from graphbench_mgnn.io.grids import Grid
from graphbench_mgnn.io.memory import require_memory

BYTES_PER_ENTRY = 12  # each scan's matrix, the cohort's array, and room to work
THREADS = min(os.cpu_count() or 1, 4)
SAMPLE_SIZE = 7


@dataclass
class MatrixReader:
    """Reads a cohort's files with `read`. `owners` names each file's subject, for messages."""

    read: Callable[[str], Grid]
    owners: dict[str, str]
    options: CohortOptions
    regions: Regions | None
    findings: Findings
    series: list[Array] = field(default_factory=list)  # each scan's, if they are asked for
    amplitudes: list[Array] = field(default_factory=list)

    def cohort(self, runs: Sequence[list[str]]) -> tuple[Array, pd.DataFrame | None, Scan]:
        """The (n, N, N) means of each list of files, the regions, and a scan that is like all.

        Raises all problems.
        """
        # Small products run best on one BLAS thread, and then don't depend on the machine's cores.
        with threadpool_limits(1):
            scans = self._read_all([file for files in runs for file in files])
        self._require_alike(scans)
        first = self._align(scans)
        refuse(self.findings.problems)
        assert first is not None
        stack = np.empty((len(runs), *first.matrix.shape), np.float32)
        defects = []
        for row, files in enumerate(runs):
            own = [scans.pop(file) for file in files]
            stack[row] = average([scan.matrix for scan in own])
            self.amplitudes.append(average([scan.amplitudes for scan in own]))
            if kept := [scan.series for scan in own if scan.series is not None]:
                self.series.append(np.concatenate(kept))
            defects.append(set().union(*(scan.defects for scan in own)))
        self.findings.notes += [*self._notes(first), *describe_defects(defects)]
        if self.regions and first.match and self.regions.table is not None:
            return stack, self.regions.table.iloc[first.match.rows].reset_index(drop=True), first
        is_named = first.names and not _mere_positions(first.names)
        return stack, pd.DataFrame({"name": first.names}) if is_named else None, first

    def _notes(self, first: Scan) -> list[str]:
        made = f"{self.options.connectivity.title()} correlations were computed from time series"
        text = "The files hold connectivity matrices" if first.kind == "matrix" else made
        notes = [text + (", then Fisher z-transformed." if self.options.fisher_z else ".")]
        has_table = self.regions is not None and self.regions.table is not None
        if (
            has_table
            and first.match
            and first.match.by == "position"
            and first.names
            and codes_of(first.names) is None
        ):
            notes.append("The files name their regions otherwise, so position decided.")
        if self.options.variable and first.variable is None:
            notes.append("--variable had no effect, since each file holds one array.")
        return notes

    def _read_all(self, files: list[str]) -> dict[str, Scan]:
        errors: dict[str, InputError] = {}

        def attempt(step: Callable[[str], Grid | Scan], file: str) -> Grid | Scan | None:
            try:
                return step(file)
            except InputError as error:
                errors[file] = error
                return None

        def grid_of(file: str) -> Grid:
            grid = self.read(file)
            with reading(file):
                return squeezed(grid)

        def scan_of(file: str) -> Grid | Scan:
            """An edge list comes back as it is, since only all of them tell the nodes."""
            grid = grids.pop(file, None) or grid_of(file)
            with reading(file):
                return maker.scan(grid) if grid.edges is None else grid

        probed = files[:: -(-len(files) // SAMPLE_SIZE)]
        grids = {f: grid for f in probed if isinstance(grid := attempt(grid_of, f), Grid)}
        try:
            maker = ScanMaker(list(grids.values()), self.options, self.regions)
        except InputError as error:
            refuse([*self.findings.problems, f"{next(iter(grids))}: {error}"])
        read = {file: attempt(scan_of, file) for file in list(grids)}
        if sizes := [len(scan.matrix) for scan in read.values() if isinstance(scan, Scan)]:
            self._require_room(len(files), min(sizes))
        rest = [file for file in files if file not in probed]
        with ThreadPoolExecutor(THREADS) as pool:
            read |= zip(rest, pool.map(lambda file: attempt(scan_of, file), rest), strict=True)

        lists = {file: grid for file, grid in read.items() if isinstance(grid, Grid)}
        nodes = self._nodes(list(lists.values())) if lists else []

        def list_scan(file: str) -> Scan:
            grid = lists[file]
            assert grid.edges is not None
            with reading(file):
                matrix = edge_list_matrix(grid.values, grid.edges, nodes)
                return maker.scan(Grid(matrix, nodes, kind="matrix"))

        read |= {file: attempt(list_scan, file) for file in lists}
        self._report({file: errors[file] for file in files if file in errors})
        return {file: scan for file in files if isinstance(scan := read.get(file), Scan)}

    def _nodes(self, lists: list[Grid]) -> list[str]:
        table = None if self.regions is None else self.regions.table
        ends = (grid.edges for grid in lists if grid.edges is not None)
        nodes = edge_list_nodes(ends, [] if table is None else list(table["name"]))
        if len(nodes) > MOST_REGIONS:
            raise InputError(
                f"The edge lists have {len(nodes):,} nodes; the limit is {MOST_REGIONS:,}."
            )
        self._require_room(len(lists), len(nodes))
        return nodes

    def _require_room(self, files: int, regions: int) -> None:
        require_memory(BYTES_PER_ENTRY * files * regions**2, f"{files} scans of {regions} regions")

    def _report(self, errors: dict[str, InputError]) -> None:
        files_with = defaultdict(list)
        for file, error in errors.items():
            files_with[str(error).removeprefix(f"{file}: ")].append(file)
        self.findings.problems += [f"{listed(fs, 3)}: {cause}" for cause, fs in files_with.items()]

    def _require_alike(self, scans: dict[str, Scan]) -> None:
        shapes = Counter((scan.kind, scan.found) for scan in scans.values())
        (kind, found), count = shapes.most_common(1)[0] if shapes else (("", 0), 0)
        errors = {}
        for file, scan in list(scans.items()):
            exclude = f"pass --exclude {self.owners[file]}"
            if scan.kind != kind:
                problem = (
                    f"reads as a {scan.kind}, but {count} other files as a {kind}. "
                    f"Pick one kind with --pattern, or {exclude}."
                )
            elif scan.found != found:
                sideways = "; if rows are regions, pass --kind regions-by-time"
                problem = (
                    f"{scan.found} regions, but {count} other files have {found}. Regenerate it "
                    f"with the same atlas, or {exclude}{sideways if kind == 'series' else ''}."
                )
            else:
                continue
            errors[file] = InputError(problem)
            del scans[file]
        self._report(errors)
        if self.options.kind == "auto" and kind == "matrix":
            weights = {file: (scan.matrix, scan.diagonal) for file, scan in scans.items()}
            self.findings.problems += mixed_scales(weights)
        variables = {file: scan.variable or "" for file, scan in scans.items()}
        self.findings.problems += mixed_words(variables, "--variable")

    def _align(self, scans: dict[str, Scan]) -> Scan | None:
        """Put uniquely named regions in the commonest order. Returns a scan that has it."""
        spelled = {file: tuple(scan.names) for file, scan in scans.items() if scan.names}
        plain = {names: _comparable(names) for names in set(spelled.values())}
        orders = {file: plain[names] for file, names in spelled.items()}
        if not orders:
            return next(iter(scans.values()), None)
        usual = Counter(orders.values()).most_common(1)[0][0]
        moved = 0
        for file, order in orders.items():
            if order == usual:
                continue
            if set(order) == set(usual) and len(set(order)) == len(order):
                positions = pd.Index(order).get_indexer(usual)
                scans[file].matrix = scans[file].matrix[np.ix_(positions, positions)]
                scans[file].amplitudes = scans[file].amplitudes[positions]
                if (series := scans[file].series) is not None:
                    scans[file].series = series[:, positions]
                moved += 1
                continue
            own, other = next((a, b) for a, b in zip(order, usual, strict=False) if a != b)
            affixes = (
                " If the names only have prefixes or suffixes of their own, list them without "
                "those in a table for --regions."
            )
            self.findings.problems.append(
                f"{file}: has region '{own}' where other files have '{other}'. Regenerate it with "
                f"the same atlas, or pass --exclude {self.owners[file]}."
                + affixes
                * (own not in usual and not own.isdigit())
            )
        if moved:
            self.findings.notes.append(f"Regions in {moved} files were reordered by name.")
        return next(scans[file] for file, order in orders.items() if order == usual)


def _mere_positions(names: Sequence[str]) -> bool:
    return names[0].isdigit() and are_positions(codes_of(names))


def _comparable(names: Sequence[str]) -> tuple[str, ...]:
    """Region names in one spelling. Positions agree whether they count from 0 or from 1."""
    return tuple(
        map(str, range(1, len(names) + 1)) if _mere_positions(names) else casefolded(names)
    )
