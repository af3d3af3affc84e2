"""A self-contained HTML page of text, tables and figures. It loads nothing and runs nothing."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader
from matplotlib import rc_context
from matplotlib.figure import Figure

from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.reporting.text import Table, printable

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
WIDE_INCHES = 7


@dataclass(frozen=True)
class Picture:
    """`file` is its name under `figures/`, ending in .svg or .png."""

    file: str
    description: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str] = ()
    table: Table | None = None
    small_print: Sequence[str] = ()
    pictures: Sequence[Picture] = ()
    level: int = 2


def render(title: str, lead: str, sections: Sequence[Section], figures: Path | None = None) -> str:
    """The figures are embedded, and also saved in the folder `figures`."""

    def embed(picture: Picture) -> dict[str, object]:
        figure, content, kind = picture.draw(), io.BytesIO(), picture.file.rpartition(".")[2]
        # Text is left to the viewer's fonts, which cover scripts that matplotlib's doesn't.
        with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(content, format=kind, dpi=130)
        if figures is not None:
            write_atomically(figures / picture.file, content.getvalue())
        source = f"data:{MEDIA_TYPES[kind]};base64,{base64.b64encode(content.getvalue()).decode()}"
        return {"source": source, "wide": figure.get_figwidth() > WIDE_INCHES}

    templates = Environment(
        loader=PackageLoader("graphbench_mgnn.reporting"),
        autoescape=True,
        finalize=printable,
        trim_blocks=True,
    )
    return templates.get_template("page.html").render(
        title=title, lead=lead, sections=sections, embed=embed
    )
