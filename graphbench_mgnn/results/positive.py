"""Which class counts as positive: the patients, as far as the names tell."""

import re
from collections.abc import Sequence

from graphbench_mgnn.errors import InputError, option
from graphbench_mgnn.tasks import class_named

CONTROLS = re.compile(
    r"\b(controls?|ctrls?|ctl|ctr|con|cont|hcs?|hv|cn|nc|nl|cu|td|tdc|nt|healthy|normal|typical\w*"
    r"|neurotypical|unaffected|unimpaired|comparison|sham|placebo|no|not|non\w*|without|false"
    r"|negative|neg|absent|stable|smci)\b|^[0n]$"
)
PATIENTS = re.compile(
    r"\b(patients?|cases?|affected|disease|yes|true|positive|ad|alzheimer\w*|dementia|asd|autism"
    r"|adhd|mdd|pd|ptsd|sz|scz|schiz\w*)\b"
)


def positive_class(classes: Sequence[str], named: object = None) -> str | None:
    """The `named` class or, of two, the one that isn't the controls; failing that, the second."""
    if named is not None:
        if not classes:
            raise InputError(f"{option('positive')} names a class, and a regression has none.")
        return class_named(classes, str(named))
    if len(classes) != 2:
        return None
    return max(reversed(classes), key=lambda name: (not names_controls(name), _has(PATIENTS, name)))


def names_controls(name: str) -> bool:
    """Whether a class is named like a control group."""
    return _has(CONTROLS, name)


def _has(words: re.Pattern[str], name: str) -> bool:
    return bool(words.search(name.casefold().replace("_", " ")))
