"""Matrices with paper's strict shapes, in families: one matrix for each value of each index.

A batch of inputs and the steps of a derivative are families too, so that one pass over a tree
evaluates them all.
"""

from collections.abc import Callable
from math import prod
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graders.notation.errors import NotationError, ShapeError

Array = NDArray[np.float64]
SCALAR = (1, 1)
# Indices multiply the work, so their ranges together are bounded.
MAX_FAMILY = 200_000


class Value(NamedTuple):
    array: Array  # one leading axis for each label, then rows and columns
    labels: tuple[str, ...] = ()
    # I and 𝟏 take their size from their neighbours. Until then `array` is their multiplier.
    unsized: Literal["", "identity", "column", "row"] = ""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape[-2:]

    @property
    def is_scalar(self) -> bool:
        return self.array.shape[-2:] == SCALAR and not self.unsized

    @property
    def is_square(self) -> bool:
        return self.shape[0] == self.shape[1]

    def holding(self, array: Array) -> "Value":
        return Value(array, self.labels, self.unsized)

    def sized(self, size: int) -> "Value":
        if not self.unsized:
            return self
        if self.unsized == "identity":
            return Value(self.array * np.eye(size), self.labels)
        ones = np.ones((size, 1) if self.unsized == "column" else (1, size))
        return Value(self.array * ones, self.labels)

    def sized_like(self, other: "Value") -> "Value":
        return self.sized(other.shape[1] if self.unsized == "row" else other.shape[0])

    def describe(self) -> str:
        rows, columns = self.shape
        if self.unsized or self.is_scalar:
            return {"identity": "a square matrix", "": "a scalar"}.get(self.unsized, "a vector")
        kind = "column" if columns == 1 else "row" if rows == 1 else "matrix"
        return f"a {kind} ({rows}×{columns})"


def lift(array: ArrayLike, labels: tuple[str, ...] = ()) -> Value:
    """A NumPy scalar, 1-D vector or matrix as a paper one, after an axis for each label."""
    values = np.asarray(array, dtype=float)
    return Value(values.reshape(values.shape + (1,) * (2 + len(labels) - values.ndim)), labels)


def lower(value: Value) -> Array:
    """Back to NumPy's shapes: a scalar has no axis and a column has one; a row stays 1×n."""
    if value.shape[1] > 1:
        return value.array
    return value.array[..., 0, 0] if value.shape[0] == 1 else value.array[..., 0]


def arranged(value: Value, labels: tuple[str, ...]) -> Array:
    """The array with its axes in the order of `labels`, of length 1 where it has no such label."""
    if value.labels == labels:
        return value.array
    own, sizes = value.labels, value.array.shape
    order = [own.index(label) for label in labels if label in own]
    shape = [sizes[own.index(label)] if label in own else 1 for label in labels]
    return value.array.transpose(*order, -2, -1).reshape(*shape, *sizes[-2:])


def align(left: Value, right: Value) -> tuple[Array, Array, tuple[str, ...]]:
    if not right.labels or not left.labels:
        return left.array, right.array, left.labels or right.labels
    if left.labels == right.labels and left.array.shape[:-2] == right.array.shape[:-2]:
        return left.array, right.array, left.labels
    ranges = dict(zip(left.labels, left.array.shape, strict=False))
    for label, size in zip(right.labels, right.array.shape, strict=False):
        if ranges.setdefault(label, size) != size:
            raise ShapeError(
                f"the index {label} runs to {ranges[label]} in one place and {size} in another"
            )
    if prod(ranges.values()) > MAX_FAMILY and len(ranges) > 2:
        raise NotationError("too many indices or derivatives are in use at once")
    labels = tuple(ranges)
    return arranged(left, labels), arranged(right, labels), labels


def entrywise(operation: Callable[[Array, Array], Array], left: Value, right: Value) -> Value:
    """Combine equal shapes, or a scalar with every entry."""
    if left.unsized or right.unsized:
        if left.unsized == right.unsized:
            a, b, labels = align(left, right)
            return Value(operation(a, b), labels, left.unsized)
        left, right = left.sized_like(right), right.sized_like(left)
    if left.shape != right.shape and SCALAR not in (left.shape, right.shape):
        raise ShapeError(f"{left.describe()} and {right.describe()} do not match")
    a, b, labels = align(left, right)
    return Value(operation(a, b), labels)


def multiply(left: Value, right: Value) -> Value:
    is_stretched_row = left.unsized == "column" and left.shape == SCALAR and right.shape[0] == 1
    if left.is_scalar or right.is_scalar or (is_stretched_row and not right.unsized):
        a, b, labels = align(left, right)
        return Value(a * b, labels, left.unsized or right.unsized)
    left, right = left.sized(right.shape[0]), right.sized(left.shape[1])
    if left.shape[1] != right.shape[0]:
        raise ShapeError(f"{left.describe()} cannot multiply {right.describe()}")
    a, b, labels = align(left, right)
    return Value(a @ b, labels)


def transposed(value: Value) -> Value:
    if value.unsized in ("row", "column"):
        value = Value(value.array, value.labels, "row" if value.unsized == "column" else "column")
    return value.holding(value.array.swapaxes(-1, -2))


def select(value: Value, subscripts: list[str]) -> Value:
    """Entries, or with one subscript a vector's entry or a matrix's row as a column."""
    if value.is_scalar and len(subscripts) == 1 and subscripts[0].isdigit():
        raise NotationError("a scalar has no entries")
    if len(subscripts) == 1:
        row = value if value.shape[0] > 1 or value.is_scalar else transposed(value)
        return transposed(select(row, [subscripts[0], ":"]))
    array, labels = value.array, value.labels
    for subscript, axis in zip(subscripts, (-2, -1), strict=True):
        if subscript.isdigit():
            if not 1 <= int(subscript) <= array.shape[axis]:
                raise NotationError(f"{value.describe()} has no entry {subscript}; count from 1")
            array = array.take([int(subscript) - 1], axis)
        elif subscript != ":":
            array = array[..., None, :, :].swapaxes(-3, axis)
            array, labels = labelled(array, labels, subscript)
    return Value(array, labels)


def labelled(array: Array, labels: tuple[str, ...], label: str) -> tuple[Array, tuple[str, ...]]:
    """Name the axis that follows `labels`. An index used twice, as in Aᵢᵢ, takes the diagonal."""
    if label not in labels:
        return array, (*labels, label)
    place = labels.index(label)
    if array.shape[place] != array.shape[-3]:
        sizes = f"{array.shape[place]} in one place and {array.shape[-3]} in another"
        raise ShapeError(f"the index {label} runs to {sizes}")
    return np.moveaxis(array.diagonal(0, place, -3), -1, place), labels


def without(value: Value, label: str) -> tuple[Array, tuple[str, ...]]:
    """The array with `label`'s axis just before the rows, and the other labels."""
    others = tuple(other for other in value.labels if other != label)
    return arranged(value, (*others, label)), others
