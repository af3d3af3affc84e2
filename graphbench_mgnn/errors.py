"""The error for bad input, and helpers that word it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

MOST_PROBLEMS_SHOWN = 30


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


def listed(items: Iterable[object], most: int = 8) -> str:
    """Join the first few items with commas, and count the rest."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that doesn't exist, with the nearest one that does."""
    by_folded = {choice.casefold(): choice for choice in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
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
