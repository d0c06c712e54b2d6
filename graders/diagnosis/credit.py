"""How much of the points a wrong answer keeps, from the names of its mistakes."""

from collections.abc import Iterable, Mapping
from math import prod
from types import MappingProxyType

SLIPS = ("transpose", "factor-two", "assumed-symmetric", "sign", "mean-vs-sum", "constant-factor")
STRUCTURE = (
    "product-order",
    "elementwise-vs-matrix",
    "missing-term",
    "extra-term",
    "missing-chain-factor",
    "broadcasting",
    "shape",
    "wrong-quantity",
    "hard-coded-size",
    "unrecognised",
)
NO_RESULT = ("unanswered", "raises", "no-return", "not-finite", "timeout", "crashed")
FOR_THE_TEACHER = ("numerical-derivative", "unreadable")

DEFAULT_CREDITS: Mapping[str, float] = MappingProxyType(
    dict.fromkeys((*SLIPS, "no-steps"), 0.5)
    | dict.fromkeys((*STRUCTURE, *NO_RESULT, *FOR_THE_TEACHER), 0.0)
)

# How a mistake showed, rather than what it was.
SYMPTOMS = frozenset({"raises", "not-finite"})


def credit_for(names: Iterable[str], credits: Mapping[str, float] = DEFAULT_CREDITS) -> float:
    """Multiply the credits of distinct names. A symptom counts only where no cause is named.

    `credits` need hold only what differs from the defaults. An unknown name earns nothing.
    """
    distinct = set(names)
    counted = sorted(distinct - SYMPTOMS or distinct)
    return float(prod(credits.get(name, DEFAULT_CREDITS.get(name, 0.0)) for name in counted))
