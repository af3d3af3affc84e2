"""The command line. Exit 0 on success, 2 for bad input, 1 when a method failed, 130 on Ctrl-C."""

import shlex
import sys
from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand

from graphbench_mgnn.cli import (
    browse,
    compare,
    fetch,
    leaderboard,
    models,
    report,
    run,
    smooth,
    suite,
)
from graphbench_mgnn.errors import InputError, MissingData, on_command_line
from graphbench_mgnn.garbage import collect_rarely
from graphbench_mgnn.reporting.text import say

LISTS = ("methods", "deconfound", "harmonize", "only", "columns")  # options of names with commas

app = typer.Typer(
    help="Predict classes and values from brain networks, and find where groups differ.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(run.run)
app.command()(suite.suite)
app.command()(models.fit)
app.command()(models.predict)
app.command()(browse.inspect)
app.command("list")(browse.list_)
app.command()(fetch.fetch)
app.command()(report.report)
app.command()(report.explain)
app.command()(leaderboard.leaderboard)
app.add_typer(compare.app, name="compare")
app.command()(smooth.smooth)


class _Command(TyperCommand):
    """What every command does with a repeated option, and with Ctrl-C."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a second value for an option that takes one: all but the last would be ignored."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple:
                way_out = "Join the names with commas" if option.name in LISTS else "Give it once"
                raise InputError(
                    f"{option.opts[0]} was given {count} times, but takes one value. {way_out}."
                )
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt as interruption:
            advice = getattr(interruption, "__notes__", ["Repeat the command to go on."])
            say(" ".join(["Stopped.", *advice]), "yellow", error=True)
            raise typer.Exit(130) from None


for command in [*app.registered_commands, *compare.app.registered_commands]:
    command.cls = _Command


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # the whole process is ours
        arguments = sys.argv[1:]
        collect_rarely()
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(errors="replace")  # Windows pipes can't encode ★
    try:
        with on_command_line():
            app(arguments, prog_name="graphbench-mgnn")
    except InputError as error:
        say(f"Error: {error}", "red", error=True)
        if isinstance(error, MissingData) and error.simulation:
            command = shlex.join(
                ["python", "-m", "graphbench_mgnn", *_simulated(arguments, error.simulation)]
            )
            say(f"\nTo try it on simulated data instead:\n\n  {command}", error=True)
        sys.exit(2)
    except OSError as error:  # such as a full disk
        say(
            f"Error: {error}. Finished work is kept: fix this and repeat the command.",
            "red",
            error=True,
        )
        sys.exit(2)


def _simulated(arguments: list[str], simulation: str) -> list[str]:
    real = simulation.removesuffix("-sim")
    swaps = {real: simulation, f"--dataset={real}": f"--dataset={simulation}"}
    return [swaps.get(word, word) for word in arguments]
