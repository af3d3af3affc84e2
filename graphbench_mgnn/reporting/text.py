"""Tables and users' text, in Markdown, LaTeX and the terminal. Text always stays text."""

import html
import os
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
LATEX |= {"±": r"$\pm$", "≈": r"$\approx$", "★": r"$\star$", "–": "--", "²": "$^2$"}
LATEX |= {character: "\\" + character for character in "&%$#_{}"}


def printable(text: object) -> str:
    """The text without the control characters that would steer a terminal."""
    return CONTROL.sub("\ufffd", str(text))


def _one_line(text: object) -> str:
    return " ".join(printable(text).split())


def escape_markdown(text: object) -> str:
    escaped = re.sub(r"([\\`*_\[\]|~$!#&])", r"\\\1", _one_line(text))
    return escaped.replace("<", "&lt;").replace(">", "&gt;")


def escape_latex(text: object) -> str:
    return _one_line(text).translate(str.maketrans(LATEX))


def spoken_list(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]

    def columns(self, kept: Sequence[int]) -> "Table":
        heading, *rows = ([row[column] for column in kept] for row in (self.headings, *self.rows))
        return Table(heading, rows)

    def blocks(self, width: int) -> Iterator["Table"]:
        """The columns in as few tables as fit that width, each led by the first column."""

        def needed(column: int) -> int:
            lines = [line for row in self.rows for line in row[column].splitlines()]
            return 2 + max(map(len, [*lines, *self.headings[column].split()]))

        kept = [0]
        for column in range(1, len(self.headings)):
            if len(kept) > 1 and sum(map(needed, [*kept, column])) > width:
                yield self.columns(kept)
                kept = [0]
            kept.append(column)
        yield self.columns(kept)

    def markdown(self) -> str:
        lines = [map(escape_markdown, row) for row in (self.headings, *self.rows)]
        rule = "|" + "---|" * len(self.headings)
        heading, *body = (f"| {' | '.join(line)} |" for line in lines)
        return "\n".join([heading, rule, *body]) + "\n"

    def latex(self) -> str:
        heading, *body = (
            " & ".join(map(escape_latex, row)) + r" \\" for row in (self.headings, *self.rows)
        )
        start = rf"\begin{{tabular}}{{{'l' * len(self.headings)}}}"
        return "\n".join(
            [start, r"\hline", heading, r"\hline", *body, r"\hline", r"\end{tabular}", ""]
        )

    def html(self, title: str, notes: Iterable[str]) -> str:
        def tagged(tag: str, texts: Iterable[str]) -> str:
            return "".join(f"<{tag}>{html.escape(printable(text))}</{tag}>" for text in texts)

        rows = [tagged("th", self.headings), *(tagged("td", row) for row in self.rows)]
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        # The classes keep a notebook from reading dollar signs as mathematics.
        content = f"{tagged('h4', [title])}<table>{body}</table>{tagged('p', notes)}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'

    def show(self) -> None:
        table = RichTable(
            box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True
        )
        for heading in self.headings:
            table.add_column(Text(printable(heading)), overflow="fold")
        for row in self.rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        terminal().print(table)


def terminal() -> Console:
    """The console to print on. Piped output is wide, unless COLUMNS asks for a width."""
    console = Console()
    return console if console.is_terminal or "COLUMNS" in os.environ else Console(width=240)


def say(text: str = "", style: str | None = None, error: bool = False) -> None:
    Console(stderr=error, soft_wrap=True).print(Text(printable(text), style or ""))


def say_wrapped(text: str, style: str | None = None, indent: str = "") -> None:
    """Break lines between words, at the terminal's width. `indent` starts each continuation."""
    wrapper = textwrap.TextWrapper(
        max(terminal().width, 20), subsequent_indent=indent, break_on_hyphens=False
    )
    lines = re.sub(r"\bp ([=<≤]) ", "p\0\\1\0", printable(text)).split("\n")  # p-values stay whole
    say("\n".join(map(wrapper.fill, lines)).replace("\0", " "), style)
