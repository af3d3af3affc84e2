"""The `smooth` command."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from graphbench_mgnn.cli import group_options as shared
from graphbench_mgnn.errors import InputError, require_choice
from graphbench_mgnn.reporting.text import Table, say

if TYPE_CHECKING:
    from graphbench_mgnn.arrays import Array
    from graphbench_mgnn.io.surface.geometry import Surface


def smooth(
    context: Context,
    mesh: Annotated[str, Option(help="A surface file, a FreeSurfer folder, or fsaverage5.")],
    signal: Annotated[
        str | None, Option(help="A map on the mesh. With fsaverage5, thickness is its own.")
    ] = None,
    what: Annotated[
        str | None, Option(help="shape, signal or both. Default: the signal, if there is one.")
    ] = None,
    hemi: Annotated[str | None, Option(help="lh or rh. Default: the files', else lh.")] = None,
    bands: Annotated[int, Option(help="How many levels, from coarse to fine.")] = 5,
    coarsest: Annotated[
        float | None, Option(help="The widest band in mm. Default on a cortex: about 40.")
    ] = None,
    kernel: shared.Kernel = "spline",
    masks: shared.Masks = None,
    keep_zeros: Annotated[
        bool, Option("--keep-zeros", help="Zeros in the signal are values, not holes.")
    ] = False,
    file_format: shared.Format = "gifti",
    out: shared.Out = None,
) -> None:
    """Rebuild a surface, or a map on it, from coarse to fine wavelet bands."""
    from graphbench_mgnn.groupstats import smooth_surface
    from graphbench_mgnn.io.surface.formats import FORMATS, hemisphere_of
    from graphbench_mgnn.io.surface.geometry import HEMISPHERES, joined_mask
    from graphbench_mgnn.io.surface.meshes import MeshOptions, load_surfaces
    from graphbench_mgnn.reporting.groups.surfaces import write_smoothing

    what = what or ("signal" if signal else "shape")
    require_choice("thing to smooth", what, ("shape", "signal", "both"))
    require_choice("format", file_format, FORMATS)
    if (what == "shape") == bool(signal):
        raise InputError(f"--what {what} {'takes no' if signal else 'needs a'} --signal.")
    if not signal:
        shared.refuse_unused(context, ["masks", "keep_zeros"], "there is no --signal to smooth.")
    if masks and len(masks) > 1:
        raise InputError("smooth works on one hemisphere. Give one --mask.")
    for path in [Path(signal or ""), *(masks or ())]:
        hemi = hemi or hemisphere_of(path.name)
    require_choice("hemisphere", hemi or "lh", HEMISPHERES)
    folder = shared.empty_folder(out, "smooth")
    surface = load_surfaces(MeshOptions([mesh], mask=masks or (), hemi=hemi))[0]
    shape = smoothed = None
    if signal:
        values = _signal(signal, mesh, surface)
        cortex = joined_mask([surface]) & (keep_zeros | (values != 0))
        surface = replace(surface, cortex=cortex)
        smoothed = smooth_surface(values, surface.mesh, bands, coarsest, kernel, cortex)
        say(f"{(~cortex).sum():,} masked or zero vertices of the signal keep their values.")
    if what != "signal":
        shape = smooth_surface(surface.mesh.coords, surface.mesh, bands, coarsest, kernel)
    levels = write_smoothing(surface, shape, smoothed, folder, file_format)
    Table(["level", "blur (FWHM)"], [[str(n), blur] for n, blur in enumerate(levels, 1)]).show()
    say(f"\nSaved in {folder}")


def _signal(signal: str, mesh: str, surface: "Surface") -> "Array":
    from graphbench_mgnn.io.surface.formats import read_maps
    from graphbench_mgnn.io.surface.geometry import fsaverage5_thickness
    from graphbench_mgnn.io.surface.meshes import BUNDLED

    if (mesh, signal) == (BUNDLED, "thickness"):
        return fsaverage5_thickness(surface.name)
    maps = read_maps(Path(signal).expanduser())
    if len(maps) > 1:
        raise InputError(f"{signal} holds an array of {maps.shape}. Pass a file with one map.")
    if maps.size != len(surface.mesh.coords):
        raise InputError(
            f"{signal} has {maps.size:,} values, but the mesh has {len(surface.mesh.coords):,} "
            "vertices. Pass the --mesh that the map is on."
        )
    return maps.ravel()
