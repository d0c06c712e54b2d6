"""The named functions, norms and powers."""

from collections.abc import Callable

import numpy as np

from graders.notation.errors import NotationError, ShapeError
from graders.notation.values import Array, Value, entrywise, lift, transposed

_ENTRIES = (-2, -1)


def _logistic(z: Array) -> Array:
    return np.exp(-np.logaddexp(0, -z))


def _logsumexp(z: Array) -> Array:
    """Over a vector's entries, or along each row of a matrix."""
    axis = -2 if z.shape[-1] == 1 else -1
    return np.asarray(np.logaddexp.reduce(z, axis=axis, keepdims=True))


def _det(matrix: Array) -> Array:
    return np.asarray(np.linalg.det(matrix))[..., None, None]


def _inverse(matrix: Array) -> Array:
    try:
        return np.asarray(np.linalg.inv(matrix), dtype=float)
    except np.linalg.LinAlgError:
        return np.full_like(matrix, np.nan)


def _diag(array: Array) -> Array:
    if 1 in array.shape[-2:]:
        return array * np.eye(max(array.shape[-2:]))
    return array.diagonal(0, -2, -1)[..., None]


_OF_ANY_SHAPE: dict[str, Callable[[Array], Array]] = {
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "abs": np.abs,
    "sign": np.sign,
    "relu": lambda z: np.maximum(z, 0),
    "softplus": lambda z: np.logaddexp(0, z),
    "sigma": _logistic,
    "sigma'": lambda z: _logistic(z) * _logistic(-z),
    "sigma''": lambda z: _logistic(z) * _logistic(-z) * (1 - 2 * _logistic(z)),
    "softmax": lambda z: np.exp(z - _logsumexp(z)),
    "logsumexp": _logsumexp,
    "mean": lambda z: z.mean(_ENTRIES, keepdims=True),
    "var": lambda z: z.var(_ENTRIES, keepdims=True),
    "max": lambda z: z.max(_ENTRIES, keepdims=True),
    "min": lambda z: z.min(_ENTRIES, keepdims=True),
    "diag": _diag,
}
_OF_A_SQUARE: dict[str, Callable[[Array], Array]] = {
    "tr": lambda matrix: np.asarray(matrix.trace(0, -2, -1))[..., None, None],
    "det": _det,
    "inverse": _inverse,
    "adj": lambda matrix: _det(matrix) * _inverse(matrix),
    "cof": lambda matrix: _det(matrix) * _inverse(matrix).swapaxes(-1, -2),
}


def apply(function: str, value: Value, other: Value | None = None) -> Value:
    if function == "size":
        axis = 1 if other is not None and np.all(other.array == 2) else 0
        return lift(value.shape[axis])
    if other is not None and function == "inner":
        if value.shape != other.shape:
            raise ShapeError(f"{value.describe()} and {other.describe()} have no inner product")
        return add_entries(entrywise(np.multiply, value, other))
    if other is not None and function in ("max", "min"):
        return entrywise(np.maximum if function == "max" else np.minimum, value, other)
    if function in _OF_ANY_SHAPE:
        return value.holding(_OF_ANY_SHAPE[function](value.array))
    if function not in _OF_A_SQUARE:
        raise NotationError(f"{function}(...) has no value")
    if not value.is_square:
        raise ShapeError(f"{function} needs a square matrix, not {value.describe()}")
    return value.holding(_OF_A_SQUARE[function](value.array))


def add_entries(value: Value) -> Value:
    return value.holding(value.array.sum(_ENTRIES, keepdims=True))


def norm(value: Value, kind: str) -> Value:
    """Without a subscript: the Euclidean norm of a vector, the Frobenius norm of a matrix."""
    if kind in ("", "F") or (kind == "2" and 1 in value.shape):
        return value.holding(np.sqrt(np.square(value.array).sum(_ENTRIES, keepdims=True)))
    if kind == "2":
        raise NotationError("write ‖·‖_F for a matrix; its spectral norm ‖·‖₂ is not supported")
    column = transposed(value) if value.shape[0] == 1 else value
    order = 1 if kind == "1" else np.inf
    return value.holding(np.linalg.norm(column.array, order, _ENTRIES, keepdims=True))


def power(base: Value, exponent: Value, *, by_entry: bool) -> Value:
    if by_entry or base.is_scalar or 1 in base.shape:
        return entrywise(np.power, base, exponent)
    times = float(exponent.array.flat[0])
    if not base.is_square:
        raise ShapeError(f"{base.describe()} has no powers; .^ raises each entry")
    if exponent.array.size > 1 or not times.is_integer() or abs(times) > 64:
        raise NotationError("a matrix can only be raised to a small whole power")
    matrix = base.array if times >= 0 else _inverse(base.array)
    return base.holding(np.linalg.matrix_power(matrix, abs(int(times))))
