"""Tree -> values."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from graders.notation import calculus, functions, indexing
from graders.notation.errors import NotationError, ShapeError, UnknownSymbol
from graders.notation.printing import to_text
from graders.notation.tree import Node
from graders.notation.values import (
    Array,
    Value,
    arranged,
    entrywise,
    lift,
    lower,
    multiply,
    transposed,
)
from graders.notation.vocabulary import ONES

BATCH = "#batch"
_ONE = np.ones((1, 1))
_CONSTANTS = {
    "I": Value(_ONE, (), "identity"),
    ONES: Value(_ONE, (), "column"),
    "pi": lift(np.pi),
    "e": lift(np.e),
}


@dataclass
class Scope:
    """What the symbols stand for, and the conventions on which textbooks differ."""

    values: Mapping[str, Value]
    definitions: Mapping[str, Node] = field(default_factory=dict)
    variable: str = ""  # what ∇ differentiates by; d moves each x for which "dx" has a value
    norms_are_loose: bool = False  # |v| is a vector's length, and v² its square
    rows_are_rows: bool = False  # Xᵢ is a row, not that row as a column
    gradients_are_rows: bool = False  # ∂f/∂x is a row
    jacobians_are_transposed: bool = False  # ∂y/∂x is inputs × outputs
    functions: Mapping[str, Callable[["Scope"], Value]] = field(default_factory=dict)
    order: int = 0  # how many derivatives enclose this scope
    context: tuple[Node, ...] = ()  # where to look for the range of an index, innermost first
    inferred: list[Node] = field(default_factory=list)  # each δᵢⱼ whose size came from there
    known: dict[Node, Value] = field(default_factory=dict)

    def value(self, tree: Node) -> Value:
        if (value := self.known.get(tree)) is None:
            inferred = len(self.inferred)
            try:
                value = _RULES[tree.op](self, tree)
            except ShapeError as error:
                error.place = error.place or partial(to_text, tree)
                raise
            if len(self.inferred) == inferred:  # else it may differ in another context
                self.known[tree] = value
        return value

    def sized(self, tree: Node) -> Value:
        """The value, with any I or 𝟏 that nothing else sizes as long as the variable."""
        value = self.value(tree)
        return value.sized(self.default_size) if value.unsized else value

    @property
    def default_size(self) -> int:
        if self.variable not in self.values:
            raise NotationError("nothing fixes the size of I, 𝟏 or δ here")
        return self.values[self.variable].shape[0]

    def defines(self, symbol: str) -> bool:
        return symbol in self.values or symbol in self.definitions or symbol in self.functions

    def where(self, changed: Mapping[str, Value]) -> "Scope":
        return self.but(values={**self.values, **changed}, known={})

    def under(self, conventions: Iterable[str]) -> "Scope":
        return self.but(known={}, **dict.fromkeys(conventions, True))

    def but(self, **changes: object) -> "Scope":
        """Like `dataclasses.replace`, which is too slow to call for every sum and derivative."""
        scope = object.__new__(Scope)
        scope.__dict__ = self.__dict__ | changes
        return scope


def evaluate(
    tree: Node,
    values: Mapping[str, ArrayLike],
    definitions: Mapping[str, Node] | None = None,
    *,
    batch: str = "",
) -> Array:
    """The tree's value: 0-D for a scalar, 1-D for a column, 2-D for a row or a matrix.

    `values` are numbers, 1-D columns and matrices; the first is the variable. If `batch` names
    one, it holds many inputs along a leading axis, and so does the result. Outside a function's
    domain the result is nan. Raises `ShapeError`, or another `NotationError`.
    """
    lifted = {key: lift(value, (BATCH,) if key == batch else ()) for key, value in values.items()}
    scope = Scope(lifted, definitions or {}, next(iter(lifted), ""), context=(tree,))
    with np.errstate(all="ignore"):
        value = scope.sized(tree)
    if free := [label for label in value.labels if label != BATCH]:
        raise NotationError(
            f"the index {free[0]} is free: write sum_{free[0]} ... or [...]_{free[0]}"
        )
    if batch and not value.labels:
        shape = (len(lifted[batch].array), *value.shape)
        value = Value(np.broadcast_to(arranged(value, (BATCH,)), shape))
    return lower(value)


def _name(scope: Scope, tree: Node) -> Value:
    if tree.text in scope.values:
        return scope.values[tree.text]
    if tree.text in scope.definitions:
        definition = scope.definitions[tree.text]
        return indexing.within(scope, definition).value(definition)
    if tree.text in scope.functions:
        return scope.functions[tree.text](scope)
    if tree.text in _CONSTANTS:
        return _CONSTANTS[tree.text]
    raise UnknownSymbol(tree.text)


def _product(scope: Scope, tree: Node) -> Value:
    first, second = tree.args
    right = scope.value(second)
    try:
        left = scope.value(first)
        if left.unsized and right.unsized:
            left = scope.sized(first)
        if tree.text and left.shape == right.shape and not left.is_square:
            by_entry = entrywise(np.multiply, left, right)
            is_dot = tree.text == "·" and left.shape[1] == 1
            return functions.add_entries(by_entry) if is_dot else by_entry
        return multiply(left, right)
    except ShapeError:
        # In A xᵀy the last two factors make a scalar first.
        last = scope.value(first.args[1]) if first.op == "mul" else None
        if last and last.shape == right.shape[::-1] and last.shape[0] == 1 < last.shape[1]:
            return multiply(scope.value(first.args[0]), multiply(last, right))
        raise


def _quotient(scope: Scope, tree: Node) -> Value:
    above, below = map(scope.value, tree.args)
    if below.is_scalar:
        return multiply(above, below.holding(1 / below.array))
    return entrywise(np.divide, above, below)


def _hadamard(scope: Scope, tree: Node) -> Value:
    left, right = map(scope.value, tree.args)
    if left.is_scalar or right.is_scalar:
        return multiply(left, right)
    return entrywise(np.multiply, left, right)


def _addition(scope: Scope, tree: Node) -> Value:
    left, right = map(scope.value, tree.args)
    if (left.unsized and right.is_scalar) or (right.unsized and left.is_scalar):
        left, right = map(scope.sized, tree.args)
    return entrywise(np.add if tree.op == "add" else np.subtract, left, right)


def _negation(scope: Scope, tree: Node) -> Value:
    value = scope.value(tree.args[0])
    return value.holding(-value.array)


def _power(scope: Scope, tree: Node) -> Value:
    base, exponent = map(scope.sized, tree.args)
    if scope.norms_are_loose and not base.is_square:
        base = functions.norm(base, "")
    return functions.power(base, exponent, by_entry=bool(tree.text))


def _bars(scope: Scope, tree: Node) -> Value:
    value = scope.sized(tree.args[0])
    if scope.norms_are_loose and not value.is_square:
        return functions.norm(value, "")
    return functions.apply("det" if value.is_square and not value.is_scalar else "abs", value)


_RULES: dict[str, Callable[[Scope, Node], Value]] = {
    "number": lambda _, tree: Value(_ONE * float(tree.text)),
    "name": _name,
    "neg": _negation,
    "add": _addition,
    "sub": _addition,
    "mul": _product,
    "hadamard": _hadamard,
    "div": _quotient,
    "power": _power,
    "transpose": lambda scope, tree: transposed(scope.value(tree.args[0])),
    "inverse": lambda scope, tree: functions.apply("inverse", scope.sized(tree.args[0])),
    "call": lambda scope, tree: functions.apply(tree.text, *map(scope.sized, tree.args)),
    "norm": lambda scope, tree: functions.norm(scope.sized(tree.args[0]), tree.text),
    "bars": _bars,
    "index": indexing.entry,
    "sum": indexing.summation,
    "stack": indexing.stack,
    "differential": calculus.differential,
    "derivative": calculus.derivative,
    "at": calculus.elsewhere,
}
