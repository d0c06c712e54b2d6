"""A function of the operands, as its author gave it: in matrix notation or in Python."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graders.checking.draw import Draw, Unusable
from graders.checking.drawing import Drawer, Sizes
from graders.checking.operands import Array, Dimension, Operand
from graders.checking.statement import Formula
from graders.errors import ExerciseError

Evaluator = Callable[[Mapping[str, Array]], Array]
Source = str | Callable[..., Any]


@dataclass(frozen=True)
class Objective:
    evaluate: Evaluator
    dims: tuple[Dimension, ...]  # of its value
    text: str
    tree: Any = None
    definitions: tuple[Formula, ...] = ()
    terms: Mapping[Any, Evaluator] = field(default_factory=dict)

    def formulas(self, label: str) -> tuple[Formula, ...]:
        return Formula(label, self.text, self.tree), *self.definitions


def read_objective(
    source: Source, operands: Mapping[str, Operand], where: Mapping[str, str] | None = None
) -> Objective:
    if not callable(source):
        raise ExerciseError("An objective is a formula in a string, or a Python function.")
    name = getattr(source, "__name__", "").strip("<>").replace("lambda", "") or "the function above"
    evaluate = python_evaluator(source, list(operands))
    return Objective(evaluate, _dims_by_trial(evaluate, operands), inspect.getdoc(source) or name)


def _dims_by_trial(evaluate: Evaluator, operands: Mapping[str, Operand]) -> tuple[Dimension, ...]:
    """Call a function at two sets of sizes, and see which of them its result follows."""

    def trial(inputs: dict[str, Array], sizes: Sizes, rng: np.random.Generator) -> Draw:
        with np.errstate(all="ignore"):
            value = evaluate(inputs)
        return Draw(inputs, sizes, value.shape, value, 0.0)

    drawer = Drawer(operands, trial, np.random.default_rng(0))
    try:
        small, large = (drawer.draw_near(drawer.unequal_sizes(size)) for size in (2, 5))
    except Unusable as reason:
        raise ExerciseError(f"The objective does not fit its operands: {reason}") from None
    names = {(small.sizes[name], size): name for name, size in large.sizes.items()}
    pairs = zip(small.shape, large.shape, strict=False)
    return tuple(names.get((a, b), a if a == b else "…") for a, b in pairs)


def python_evaluator(function: Callable[..., Any], names: list[str]) -> Evaluator:
    """Operands go to the parameters of the same names or, if the names differ, in order."""
    signature = inspect.signature(function)
    by_name = set(names) <= set(signature.parameters)
    try:
        signature.bind(**dict.fromkeys(names)) if by_name else signature.bind(*names)
    except TypeError:
        raise ExerciseError(
            f"A function of {signature} cannot take ({', '.join(names)})."
        ) from None

    def evaluate(inputs: Mapping[str, Array]) -> Array:
        copies = {name: inputs[name].copy()[()] for name in names}
        try:
            result = function(**copies) if by_name else function(*copies.values())
            return np.array(result, dtype=float)
        except Exception as error:  # such as math.log outside its domain
            raise Unusable(f"the function raised {type(error).__name__}: {error}") from None

    return evaluate
