"""The values of d(...), ∇(...) and ∂.../∂..., measured by central differences."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from graders.notation.errors import NotationError
from graders.notation.tree import Node, expand, name, substitute, symbols
from graders.notation.values import Value, entrywise, multiply, select, transposed, without

if TYPE_CHECKING:
    from graders.notation.evaluation import Scope

MAX_ORDER = 3
# With a fourth-order rule this step leaves errors near 1e-12, and 1e-9 in a second derivative.
_STEP = 5e-4
_OFFSETS = _STEP * np.array([-2.0, -1.0, 1.0, 2.0]).reshape(4, 1, 1)


def _slope(scope: Scope, body: Node, symbol: str, direction: Value) -> Value:
    if scope.order >= MAX_ORDER:
        raise NotationError(f"derivatives nest more than {MAX_ORDER} deep")
    label = f"#step{scope.order}"
    steps = multiply(Value(_OFFSETS, (label,)), direction)
    moved = scope.where(symbol, entrywise(np.add, scope.value(name(symbol)), steps))
    moved.order += 1
    value = moved.sized(body)
    if label not in value.labels:
        return value.holding(np.zeros_like(value.array))
    array, others = without(value, label)
    near, far = array[..., 2, :, :] - array[..., 1, :, :], array[..., 3, :, :] - array[..., 0, :, :]
    return Value((8 * near - far) / (12 * _STEP), others)


def differential(scope: Scope, tree: Node) -> Value:
    direction = scope.values.get("d" + scope.variable)
    if direction is None:
        raise NotationError("a differential has no value here")
    if tree.args[0] == name(scope.variable):
        return direction
    return _slope(scope, tree.args[0], scope.variable, direction)


def elsewhere(scope: Scope, tree: Node) -> Value:
    function, point = tree.args[0], scope.value(tree.args[1])
    if point.shape != scope.value(name(scope.variable)).shape:
        raise NotationError(f"the argument here should have the shape of {scope.variable}")
    return scope.where(scope.variable, point).value(function)


def derivative(scope: Scope, tree: Node) -> Value:
    body, *variables = tree.args
    if len(variables) > 1:  # ∂²f/∂x∂xᵀ: either order gives the Hessian
        plain = [part.args[0] if part.op == "transpose" else part for part in variables]
        return scope.value(tree.with_args(tree.with_args(body, *plain[1:]), plain[0]))
    variable = variables[0] if variables else name(scope.variable)
    as_row = variable.op == "transpose"
    variable = variable.args[0] if as_row else variable
    if variable.op == "name" and variable.text in "ijkl" and not scope.defines(variable.text):
        variable = Node("index", (name(scope.variable),), variable.text)  # ∂ₖ
    base = variable.args[0] if variable.op == "index" else variable
    if base.op != "name":
        raise NotationError("differentiate with respect to a symbol; give this one a name first")
    if not scope.defines(base.text) and scope.defines(base.text.upper()):
        base = name(base.text.upper())
    if base.text not in scope.values:
        scope, body = _in_terms_of(scope, body, base.text)

    rows, columns = scope.value(base).shape
    if variable.op == "index":
        return _partial(scope, body, base.text, variable.subscripts, (rows, columns))
    label = f"#entry{scope.order}"
    basis = Value(np.eye(rows * columns).reshape(-1, rows, columns), (label,))
    slopes = _slope(scope, body, base.text, basis)
    array, others = without(slopes, label)
    array = np.broadcast_to(array, (*array.shape[:-3], rows * columns, *slopes.shape))
    if slopes.is_scalar:
        gradient = Value(array.reshape(*array.shape[:-3], rows, columns), others)
        is_row = as_row or (scope.gradients_are_rows and tree.text == "∂")
        return transposed(gradient) if is_row else gradient
    if rows == columns == 1:
        return Value(array[..., 0, :, :], others)
    if columns > 1 or 1 not in slopes.shape:
        raise NotationError("this derivative has more than two indices; use d(...) or entries")
    by_input = Value(array.reshape(*array.shape[:-2], -1), others)
    return by_input if scope.jacobians_are_transposed else transposed(by_input)


def _partial(
    scope: Scope, body: Node, symbol: str, subscripts: list[str], shape: tuple[int, int]
) -> Value:
    """∂/∂xₖ or ∂/∂Wᵢⱼ: a family of derivatives, one for each entry."""
    if len(subscripts) == 1 and shape[1] > 1:
        raise NotationError(f"differentiate by an entry of {symbol}, with two indices")
    row, column = f"#row{scope.order}", f"#column{scope.order}"
    slopes = _slope(
        scope, body, symbol, Value(np.eye(shape[0] * shape[1]).reshape(shape * 2), (row, column))
    )
    slopes = multiply(slopes, Value(np.ones((*shape, 1, 1)), (row, column)))
    # Pick entries by multiplying with the selected unit vectors, which also ties repeated indices.
    for label, subscript, size in zip((row, column), [*subscripts, "1"], shape, strict=False):
        picker = select(Value(np.eye(size)[..., None], (label,)), [subscript, ":"])
        array, others = without(multiply(slopes, picker), label)
        slopes = Value(array.sum(-3), others)
    return slopes


def _in_terms_of(scope: Scope, body: Node, symbol: str) -> tuple[Scope, Node]:
    """For the chain rule's ∂f/∂r: see the abbreviation r wherever its definition is written out."""
    scope.value(name(symbol))
    if symbol not in scope.definitions:
        raise NotationError(f"{symbol} is a constant")
    others = {key: tree for key, tree in scope.definitions.items() if key != symbol}
    written_out = {expand(name(symbol), scope.definitions): name(symbol)}
    body = substitute(expand(body, others), written_out)
    if symbol not in symbols(body):
        raise NotationError(f"first write what is differentiated in terms of {symbol}")
    return replace(scope, known={}), body
