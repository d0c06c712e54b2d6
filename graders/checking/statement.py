"""What an exercise asks, as plain data for the pages to typeset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Formula:
    label: str  # "f(x)", or the name that it defines
    text: str
    tree: Any = None  # None for a Python function, whose text is shown as it is


@dataclass(frozen=True)
class OperandLine:
    name: str
    shape: str
    description: str


@dataclass(frozen=True)
class Statement:
    kind: str
    task: str
    formulas: tuple[Formula, ...]  # the objective, then the definitions
    operands: tuple[OperandLine, ...]  # in the order of the answer's arguments
    result: str
    convention: str = ""


def shape_in_words(dims: Sequence[str | int]) -> str:
    if not dims:
        return "scalar"
    return f"length {dims[0]}" if len(dims) == 1 else " × ".join(map(str, dims))
