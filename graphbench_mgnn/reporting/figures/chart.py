"""A figure as plain data. Reports turn it into SVG; Python users get it from matplotlib.

Importing matplotlib and drawing with it would take longer than a small run's training.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import update_wrapper
from typing import TYPE_CHECKING, Any, Generic, ParamSpec

import numpy as np

from graphbench_mgnn.reporting.palette import BLUE
from graphbench_mgnn.reporting.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LONGEST_LABEL = 22
LETTER = 0.075  # inches
Arguments = ParamSpec("Arguments")
Span = tuple[float, float]


def shortened(text: str, longest: int = LONGEST_LABEL) -> str:
    text = printable(text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


@dataclass(frozen=True)
class Marks:
    """Points, a line through them, or both, in matplotlib's terms. NaN breaks the line.

    line: one of - -- : or none. marker: one of o s ^ v D x or none. Sizes are in points.
    label: its entry in the legend.
    filled: the points are the corners of an area.
    """

    x: Any
    y: Any
    colour: str = BLUE
    line: str = "-"
    marker: str = ""
    label: str = ""
    width: float = 1.5
    size: float = 6
    alpha: float = 1
    hollow: bool = False
    filled: bool = False


@dataclass(frozen=True)
class Note:
    """Text at a point. `align` is left, center or right."""

    x: float
    y: float
    text: str
    align: str = "center"
    size: float = 9
    colour: str = "#000000"
    rotation: float = 0


@dataclass
class Chart:
    """One pair of axes. Users' labels stay plain text.

    size: of the area inside the axes, in inches.
    rows, columns: labels for the positions 0, 1, ..., from the top and from the left.
    bare: without axes.
    """

    title: str
    xlabel: str = ""
    ylabel: str = ""
    marks: list[Marks] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    size: Span = (3.1, 2.3)
    xlim: Span | None = None
    ylim: Span | None = None
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    log_x: bool = False
    whole_x: bool = False
    bare: bool = False

    @property
    def legend(self) -> list[Marks]:
        return [marks for marks in self.marks if marks.label]

    @property
    def slanted(self) -> bool:
        """Whether the columns' labels are too long to lie side by side."""
        return LETTER * _longest(self.columns) * len(self.columns) > self.size[0]

    @property
    def corner(self) -> Span:
        """Where the axes start, in inches from the left and from the bottom."""
        if self.bare:
            return 0.1, 0.1
        left = 0.3 + LETTER * (_longest(self.rows) or 6)
        slant = LETTER * _longest(self.columns) * self.slanted
        return max(left, 0.8 * slant), 0.55 + 0.5 * slant

    @property
    def page(self) -> Span:
        """The whole figure's width and height, in inches."""
        keys = _longest([marks.label for marks in self.legend])
        width = self.corner[0] + self.size[0] + (0.6 + 0.9 * LETTER * keys if keys else 0.25)
        height = max(self.size[1] + self.corner[1], 0.17 * len(self.legend))
        return max(width, 0.2 + 1.2 * LETTER * len(self.title)), height + 0.4

    @property
    def limits(self) -> tuple[Span, Span]:
        """Those given, or else a little more than the marks need."""
        x = (-0.5, len(self.columns) - 0.5) if self.columns else self.xlim
        y = (len(self.rows) - 0.5, -0.5) if self.rows else self.ylim
        return (
            x or padded([marks.x for marks in self.marks]),
            y or padded([marks.y for marks in self.marks]),
        )


def _longest(labels: Sequence[str]) -> int:
    return max(map(len, labels), default=0)


def padded(parts: Sequence[Any]) -> Span:
    values = np.concatenate([np.zeros(0), *(np.ravel(part).astype(float) for part in parts)])
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    margin = 0.06 * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
    return float(low - margin), float(high + margin)


def titled(record: dict[str, Any], title: str) -> str:
    """The title, marked if the data are simulated: a figure may travel alone."""
    return printable(title) + " (simulated)" * bool(record["data"]["simulated"])


class Plot(Generic[Arguments]):
    """Decorates a function that makes a `Chart`, so that calling it gives a matplotlib figure."""

    def __init__(self, chart: Callable[Arguments, Chart]) -> None:
        self.chart = chart
        update_wrapper(self, chart)

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> "Figure":
        from graphbench_mgnn.reporting.figures.canvas import to_figure

        return to_figure(self.chart(*args, **kwargs))
