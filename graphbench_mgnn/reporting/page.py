"""A self-contained HTML page of text, tables and figures. It loads nothing and runs nothing."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader

from graphbench_mgnn.io.files import atomic_file
from graphbench_mgnn.reporting.figures.chart import Chart
from graphbench_mgnn.reporting.figures.svg import to_svg
from graphbench_mgnn.reporting.text import Table, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
WIDE_INCHES = 9


@dataclass(frozen=True)
class Picture:
    """A figure of a page. `file` is its name under `figures/`, ending in .svg or .png.

    draw_narrow: the same for a phone, if the figure is too wide for one.
    """

    file: str
    description: str
    draw: Callable[[], "Chart | Figure"]
    draw_narrow: Callable[[], Chart] | None = None


@dataclass(frozen=True)
class Section:
    """A part of a page. Untitled, it continues the last; if `folded`, it opens on a click."""

    title: str
    text: Sequence[str] = ()
    table: Table | None = None
    small_print: Sequence[str] = ()
    pictures: Sequence[Picture] = ()
    level: int = 2
    code: str = ""
    folded: bool = False
    pictures_first: bool = False


def _drawn(figure: "Chart | Figure", kind: str) -> tuple[bytes, float]:
    """A figure's file, and its width in inches."""
    if isinstance(figure, Chart):
        return to_svg(figure).encode(), figure.page[0]
    from matplotlib import rc_context

    content = io.BytesIO()
    # Text is left to the viewer's fonts, which cover scripts that matplotlib's doesn't.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format=kind, dpi=130)
    return content.getvalue(), figure.get_figwidth()


def _source(content: bytes, kind: str) -> str:
    return f"data:{MEDIA_TYPES[kind]};base64,{base64.b64encode(content).decode()}"


def render(
    title: str, lead: str | Sequence[str], sections: Sequence[Section], figures: Path | None = None
) -> str:
    """The page as HTML. Its figures are embedded, and also saved in the folder `figures`."""

    def embed(picture: Picture) -> dict[str, object]:
        kind = picture.file.rpartition(".")[2]
        content, width = _drawn(picture.draw(), kind)
        if figures is not None:
            with atomic_file(figures / picture.file, durable=False) as file:
                file.write(content)
        is_wide, narrow = width > WIDE_INCHES, None
        if is_wide and picture.draw_narrow:
            narrow = _source(to_svg(picture.draw_narrow()).encode(), "svg")
        return {"source": _source(content, kind), "narrow": narrow, "wide": is_wide and not narrow}

    templates = Environment(
        loader=PackageLoader("graphbench_mgnn.reporting"),
        autoescape=True,
        finalize=lambda value: value if hasattr(value, "__html__") else printable(value),
        trim_blocks=True,
    )
    return templates.get_template("page.html").render(
        title=title, lead=[lead] if isinstance(lead, str) else lead, sections=sections, embed=embed
    )
