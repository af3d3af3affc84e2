"""The `compare` commands."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from graphbench_mgnn.cli import group_options as shared
from graphbench_mgnn.cli.options import DatasetOptions, Plugins, load_plugins, with_dataset_options
from graphbench_mgnn.errors import InputError, require_choice

ONLY_FOR_CONNECTOMES = (
    *("regions", "kind", "triangle", "connectivity", "fisher_z", "runs"),
    *("data_dir", "option"),
)

app = typer.Typer(help="Find where groups differ.", no_args_is_help=True)


@app.command()
@with_dataset_options("confounds", "task")
def edges(
    context: typer.Context,
    reader: DatasetOptions,
    dataset: Annotated[str, Option(help="A name such as adni-sim, or your cohort's folder.")],
    group: shared.Group = None,
    time: shared.Time = None,
    covariates: shared.Covariates = "",
    method: Annotated[str, Option(help="wmd, raw, nbs, several with commas, or all.")] = "wmd",
    correction: shared.Correction = "permutation",
    permutations: int = 5000,
    alpha: float = 0.05,
    seed: int = 0,
    min_presence: Annotated[
        float, Option(help="Test edges that are not zero in at least this share of subjects.")
    ] = 0.5,
    bands: Annotated[int, Option(help="For wmd on sparse connectomes.")] = 2,
    span: Annotated[float, Option(help="Larger makes wmd's widest band wider.")] = 1.5,
    kernel: shared.Kernel = "spline",
    threshold: Annotated[float, Option(help="The |t| from which nbs joins edges.")] = 3.0,
    categorical: shared.Categorical = "",
    continuous: shared.Continuous = False,
    paired: shared.Paired = None,
    drop_incomplete: shared.DropIncomplete = False,
    max_lost: shared.MaxLost = 0.2,
    equal_spread: shared.EqualSpread = False,
    plugins: Plugins = None,
    out: shared.Out = None,
) -> None:
    """Find the connections that differ between groups, or change within people."""
    from graphbench_mgnn.cli.group_cohorts import read_connectomes
    from graphbench_mgnn.groupstats.edge_methods import EDGE_METHODS
    from graphbench_mgnn.groupstats.edges import compare_edges
    from graphbench_mgnn.reporting.groups.edges import with_planted, write_edge_study
    from graphbench_mgnn.reporting.groups.progress import method_progress
    from graphbench_mgnn.reporting.groups.summary import Study, show_study

    methods = shared.chosen_methods(method, EDGE_METHODS)
    own_options = {"wmd": ("bands", "span", "kernel"), "nbs": ("threshold",)}
    shared.refuse_unused_method_options(context, methods, own_options)
    folder = shared.empty_folder(out, "compare-edges")
    options = shared.inference_options(correction, permutations, alpha, seed)
    load_plugins(plugins)
    cohort, scans = read_connectomes(dataset, group, reader)
    if cohort.matrices is None:
        raise InputError(
            f"The graphs of {cohort.name} don't share nodes, so no edge can be compared."
        )
    options |= scans.model(time, covariates, categorical, continuous)
    options |= {"drop_incomplete": drop_incomplete, "max_lost": max_lost}
    options |= {"equal_spread": equal_spread, "paired": paired}
    options |= {"bands": bands, "span": span, "kernel": kernel, "threshold": threshold}
    options |= {"min_presence": min_presence, "missing": cohort.missing}
    options["regions"] = cohort.regions
    results = []
    for name in methods:
        with method_progress(name) as progress:
            result = compare_edges(cohort.matrices, method=name, progress=progress, **options)
        planted = cohort.planted if scans.tested == cohort.target and not time else None
        results.append(result if planted is None else with_planted(result, planted))
    notes = [*cohort.notes, scans.describe_relatives()]
    study = Study(cohort.name, cohort.simulated, notes, cohort.excluded, results, cohort.credit)
    write_edge_study(study, cohort.regions, folder)
    show_study(study, scans.participants["subject"], folder)


@app.command()
@with_dataset_options("confounds", "target", "task", *ONLY_FOR_CONNECTOMES)
def surface(
    context: typer.Context,
    reader: DatasetOptions,
    dataset: Annotated[
        str,
        Option(help="A folder of maps or FreeSurfer subjects, a stacked array, or thinning-sim."),
    ],
    mesh: Annotated[
        list[str] | None,
        Option(help="fsaverage5, a FreeSurfer template's folder, or a file for each hemisphere."),
    ] = None,
    hemi: Annotated[
        str | None, Option(help="lh, rh or both. Default: what the maps cover.")
    ] = None,
    group: shared.Group = None,
    time: shared.Time = None,
    covariates: shared.Covariates = "",
    method: Annotated[str, Option(help="wmd, raw, spharm, several with commas, or all.")] = "wmd",
    correction: shared.Correction = "permutation",
    permutations: int = 5000,
    alpha: float = 0.05,
    seed: int = 0,
    widths: Annotated[str, Option(help="wmd's bands in mm. Default on a cortex: 20,10.")] = "",
    kernel: shared.Kernel = "spline",
    fwhm: Annotated[float | None, Option(help="spharm's in mm. Default on a cortex: 20.")] = None,
    sphere: Annotated[list[Path] | None, Option(help="The mesh as a sphere, for spharm.")] = None,
    masks: shared.Masks = None,
    measure: Annotated[str, Option(help="Which map of a FreeSurfer subject.")] = "thickness",
    categorical: shared.Categorical = "",
    continuous: shared.Continuous = False,
    paired: shared.Paired = None,
    drop_incomplete: shared.DropIncomplete = False,
    max_lost: shared.MaxLost = 0.2,
    equal_spread: shared.EqualSpread = False,
    file_format: shared.Format = "gifti",
    out: shared.Out = None,
) -> None:
    """Find where on a surface groups differ, or people change."""
    from graphbench_mgnn.cli.group_cohorts import read_surfaces
    from graphbench_mgnn.groupstats.surface import compare_surface
    from graphbench_mgnn.groupstats.surface_methods import SURFACE_METHODS
    from graphbench_mgnn.io.surface import geometry
    from graphbench_mgnn.io.surface.formats import FORMATS
    from graphbench_mgnn.io.surface.meshes import MeshOptions
    from graphbench_mgnn.reporting.groups.progress import method_progress
    from graphbench_mgnn.reporting.groups.summary import Study, show_study
    from graphbench_mgnn.reporting.groups.surfaces import write_surface_study

    methods = shared.chosen_methods(method, SURFACE_METHODS)
    own_options = {"wmd": ("widths", "kernel"), "spharm": ("fwhm", "sphere")}
    shared.refuse_unused_method_options(context, methods, own_options)
    require_choice("format", file_format, FORMATS)
    folder = shared.empty_folder(out, "compare-surface")
    options = shared.inference_options(correction, permutations, alpha, seed)
    options |= {"widths": _numbers(widths), "kernel": kernel, "fwhm": fwhm}
    meshes = MeshOptions(mesh or (), sphere or (), masks or (), hemi)
    cohort, scans = read_surfaces(context, dataset, meshes, group, reader)
    options |= scans.model(time, covariates, categorical, continuous)
    options |= {"drop_incomplete": drop_incomplete, "max_lost": max_lost}
    options |= {"equal_spread": equal_spread, "paired": paired}
    options["mask"] = geometry.joined_mask(cohort.surfaces)
    options["sphere"] = geometry.joined_sphere(cohort.surfaces)
    if "spharm" in methods and options["sphere"] is None:
        raise InputError("spharm needs the mesh's sphere. Pass --sphere, or --method wmd,raw.")
    joined, results = geometry.joined_mesh(cohort.surfaces), []
    for name in methods:
        with method_progress(name) as progress:
            result = compare_surface(cohort.maps, joined, method=name, progress=progress, **options)
        if cohort.planted is not None and scans.tested == "group":
            table = result.table.assign(planted=cohort.planted[result.table["vertex"]])
            result = replace(result, table=table)
        results.append(result)
    notes = [*cohort.notes, scans.describe_relatives()]
    study = Study(cohort.name, cohort.simulated, notes, cohort.excluded, results)
    write_surface_study(study, cohort.surfaces, folder, file_format)
    show_study(study, scans.participants["subject"], folder)


def _numbers(text: str) -> list[float] | None:
    try:
        return [float(word) for word in shared.comma_separated(text)] or None
    except ValueError:
        raise InputError(f"--widths {text} must be numbers with commas, as in 20,10,5.") from None
