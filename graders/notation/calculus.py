"""The values of d(...), ∇(...) and ∂.../∂..., measured by central differences."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from graders.notation.errors import NotationError
from graders.notation.indexing import owner
from graders.notation.printing import to_text
from graders.notation.tree import Node, expand, free_indices, name, substitute, symbols
from graders.notation.values import Value, entrywise, multiply, select, transposed, without

if TYPE_CHECKING:
    from graders.notation.evaluation import Scope

MAX_ORDER = 3
MAX_ENTRIES = 400
# With a fourth-order rule this step leaves errors near 1e-12, and 1e-9 in a second derivative.
_STEP = 5e-4
_OFFSETS = np.array([-2.0, -1.0, 1.0, 2.0]).reshape(4, 1, 1)


def _slope(scope: Scope, body: Node, directions: dict[str, Value]) -> Value:
    if scope.order >= MAX_ORDER:
        raise NotationError(f"derivatives nest more than {MAX_ORDER} deep")
    label = f"#step{scope.order}"
    points = {symbol: scope.value(name(symbol)) for symbol in directions}
    step = _STEP * min(map(_room, points.values()))
    offsets = Value(step * _OFFSETS, (label,))
    moved = scope.where(
        {key: entrywise(np.add, points[key], multiply(offsets, directions[key])) for key in points}
    )
    moved.order += 1
    value = moved.sized(body)
    if label not in value.labels:
        return value.holding(np.zeros_like(value.array))
    array, others = without(value, label)
    near, far = array[..., 2, :, :] - array[..., 1, :, :], array[..., 3, :, :] - array[..., 0, :, :]
    return Value((8 * near - far) / (12 * step), others)


def _room(point: Value) -> float:
    """Probabilities need shorter steps, since log p and log(1 − p) are steep near the ends."""
    margin = min(point.array.min(), 1 - point.array.max())
    return min(1.0, 10 * float(margin)) if margin > 0 else 1.0


def differential(scope: Scope, tree: Node) -> Value:
    body, values = tree.args[0], scope.values
    directions = {symbol: values[f"d{symbol}"] for symbol in values if f"d{symbol}" in values}
    if not directions:
        raise NotationError("a differential has no value here")
    if body.op == "name" and body.text in directions:
        return directions[body.text]
    return _slope(scope, body, directions)


def elsewhere(scope: Scope, tree: Node) -> Value:
    function, point = tree.args[0], scope.sized(tree.args[1])
    if not tree.text and point.shape != scope.value(name(scope.variable)).shape:
        raise NotationError(f"the argument here should have the shape of {scope.variable}")
    return scope.where({tree.text or scope.variable: point}).value(function)


def derivative(scope: Scope, tree: Node) -> Value:
    body, *variables = tree.args
    if len(variables) > 1:  # ∂²f/∂x∂xᵀ: either order gives the Hessian
        plain = [part.args[0] if part.op == "transpose" else part for part in variables]
        return scope.value(tree.with_args(tree.with_args(body, *plain[1:]), plain[0]))
    variable = variables[0] if variables else name(scope.variable)
    as_row = variable.op == "transpose"
    variable = variable.args[0] if as_row else variable
    if variable.text in ("i", "j", "k", "l") and variable.op == "name":  # ∂ₖ
        variable = Node("index", (name(scope.variable),), variable.text)
    is_indexed = variable.op == "index" and variable.args[0].op == "name"
    base = owner(scope, variable.args[0]) if is_indexed else variable
    symbol = base.text
    if base.op != "name" or symbol not in scope.values:
        scope, body, symbol = _in_terms_of(scope, body, base)

    rows, columns = scope.value(name(symbol)).shape
    if rows * columns > MAX_ENTRIES:
        raise NotationError(f"{symbol} is too large to differentiate entry by entry; use d(...)")
    by_row = is_indexed and columns > 1 and len(variable.subscripts) == 1
    if is_indexed and not by_row:
        return _partial(scope, body, symbol, variable.subscripts, (rows, columns))
    label = f"#entry{scope.order}"
    if by_row:  # ∂‖rₖ‖/∂rₖ: each k sees only its own row, so all rows can move at once
        if variable.text not in free_indices(body):
            raise NotationError(f"differentiate by an entry of {symbol}, with two indices")
        basis = np.eye(columns)[:, None, :].repeat(rows, axis=1)
        rows, columns = columns, 1
    else:
        basis = np.eye(rows * columns).reshape(-1, rows, columns)
    slopes = _slope(scope, body, {symbol: Value(basis, (label,))})
    array, others = without(slopes, label)
    array = np.broadcast_to(array, (*array.shape[:-3], rows * columns, *slopes.shape))
    if slopes.is_scalar:
        gradient = Value(array.reshape(*array.shape[:-3], rows, columns), others)
        is_row = as_row or (
            scope.gradients_are_rows and (tree.text == "∂" or bool(free_indices(body)))
        )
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
    row, column = f"#row{scope.order}", f"#column{scope.order}"
    basis = Value(np.eye(shape[0] * shape[1]).reshape(shape * 2), (row, column))
    slopes = _slope(scope, body, {symbol: basis})
    slopes = multiply(slopes, Value(np.ones((*shape, 1, 1)), (row, column)))
    # Pick entries by multiplying with the selected unit vectors, which also ties repeated indices.
    for label, subscript, size in zip((row, column), [*subscripts, "1"], shape, strict=False):
        picker = select(Value(np.eye(size)[..., None], (label,)), [subscript, ":"])
        array, others = without(multiply(slopes, picker), label)
        slopes = Value(array.sum(-3), others)
    return slopes


def _in_terms_of(scope: Scope, body: Node, inner: Node) -> tuple[Scope, Node, str]:
    """For the chain rule's ∂f/∂r: see r wherever its definition is written out."""
    value = scope.sized(inner)
    symbol = inner.text if inner.op == "name" else f"#inner{scope.order}"
    others = {key: tree for key, tree in scope.definitions.items() if key != symbol}
    written_out = {expand(inner, scope.definitions): name(symbol)}
    body = substitute(expand(body, others), written_out)
    if symbol not in symbols(body):
        raise NotationError(f"first write what is differentiated in terms of {to_text(inner)}")
    return scope.where({symbol: value}), body, symbol
