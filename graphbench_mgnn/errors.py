"""The error for bad input, and helpers that word it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

MOST_PROBLEMS_SHOWN = 30
_on_command_line = ContextVar("on_command_line", default=False)


class InputError(ValueError):
    """The user's files or options can't be used. The message names the cause and the way out."""


class NotApplicable(InputError):
    """A method can't run on this dataset, or on this installation. The message says why."""


class NoTarget(InputError):
    """The column to predict was neither named nor obvious."""


class MissingData(InputError):
    """A cohort isn't there. `simulation` names a dataset that the user could try instead."""

    def __init__(self, message: str, simulation: str = "") -> None:
        super().__init__(message)
        self.simulation = simulation


@contextmanager
def on_command_line() -> Iterator[None]:
    """Within this, messages name flags, and not keywords."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def option(keyword: str, value: object = None) -> str:
    """An option as the user would write it: `--fold-seed 1`, or `fold_seed=1` in Python."""
    if not _on_command_line.get():
        return f"{keyword}=" + ("" if value is None else repr(value))
    flag = "--" + keyword.replace("_", "-")
    return flag if value is None or value is True else f"{flag} {value}"


def listed(items: Iterable[object], most: int = 8) -> str:
    """Join the first few items with commas, and count the rest."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that doesn't exist, with the nearest one that does."""
    by_folded = {choice.casefold(): choice for choice in known}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    hint = f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
    choices = listed(by_folded.values(), 25) or "none"
    return InputError(f"Unknown {kind} '{name}'.{hint} Choices: {choices}.")


def require_choice(kind: str, name: str, known: Iterable[str]) -> None:
    choices = list(known)
    if name not in choices:
        raise unknown(kind, name, choices)


def refuse(problems: Sequence[str]) -> None:
    """Raise one error that lists all the problems, if there are any."""
    distinct = list(dict.fromkeys(problems))
    if len(distinct) == 1:
        raise InputError(distinct[0])
    if distinct:
        lines = [f"- {problem}" for problem in distinct[:MOST_PROBLEMS_SHOWN]]
        if len(distinct) > MOST_PROBLEMS_SHOWN:
            lines.append(f"- and {len(distinct) - MOST_PROBLEMS_SHOWN} more")
        raise InputError("\n".join([f"{len(distinct)} problems:", *lines]))


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Name the file in whatever goes wrong: parsers raise errors of many types on a damaged one."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
    except Exception as error:
        raise InputError(f"{name}: can't be read ({error}). Restore or remove it.") from error
