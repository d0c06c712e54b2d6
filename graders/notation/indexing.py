"""Entries, rows, Kronecker deltas, sums, and arrays built entry by entry."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from graders.notation.errors import NotationError
from graders.notation.functions import add_entries
from graders.notation.printing import to_text
from graders.notation.tree import Node, name, walk
from graders.notation.values import Value, labelled, select, transposed, without

if TYPE_CHECKING:
    from graders.notation.evaluation import Scope


def within(scope: Scope, tree: Node) -> Scope:
    """The same scope, looking in `tree` first for the ranges of indices."""
    return scope.but(context=(tree, *scope.context))


def owner(scope: Scope, base: Node) -> Node:
    """xᵢ is a row of X, and aᵢⱼ an entry of A, unless x and a are symbols of their own."""
    if base.op != "name" or not scope.defines(base.text.upper()):
        return base
    is_size = base.text in scope.values and scope.values[base.text].is_scalar
    return name(base.text.upper()) if is_size or not scope.defines(base.text) else base


def _is_unit(scope: Scope, base: Node) -> bool:
    return base.op == "name" and base.text in ("delta", "I", "e") and not scope.defines(base.text)


def entry(scope: Scope, tree: Node) -> Value:
    base, subscripts = tree.args[0], tree.subscripts
    family = scope.definitions.get(f"{base.text}_") if base.op == "name" else None
    is_varied = base.text in scope.values and base.text in scope.definitions  # as in ∂f/∂rₖ
    if family and not is_varied and (len(subscripts) == 1 or not scope.defines(base.text)):
        member = _member(scope, family, subscripts[0])
        return select(member, subscripts[1:]) if subscripts[1:] else member
    base = owner(scope, base)
    if _is_unit(scope, base):
        scope.inferred.append(tree)
        return select(Value(np.eye(_range(scope, subscripts))), subscripts)
    value = scope.sized(base)
    if value.is_scalar and scope.default_size > 1:
        raise NotationError(f"{to_text(base)} is a scalar, so say what {to_text(tree)} stands for")
    is_row = len(subscripts) == 1 and 1 not in value.shape and tree.args[0].text in scope.values
    selected = select(value, subscripts)
    return transposed(selected) if is_row and scope.rows_are_rows else selected


def _member(scope: Scope, family: Node, subscript: str) -> Value:
    """One of a family such as Hₖ, whose members may have any shape."""
    value = within(scope, family).sized(family.args[0])
    if not subscript.isalpha():
        raise NotationError("pick a member of this family with a letter")
    if family.text not in value.labels:
        return value
    return Value(*labelled(*without(value, family.text), subscript))


def _range(scope: Scope, indices: list[str]) -> int:
    """How far these indices run, judging by what else they subscript."""
    for place in scope.context:
        for node in walk(place):
            if node.op != "index" or not set(indices) & set(node.subscripts):
                continue
            if not any(_is_unit(scope, part) for part in walk(node)):
                value = scope.value(node)
                for index in set(indices) & set(value.labels):
                    return int(value.array.shape[value.labels.index(index)])
    return scope.default_size


def summation(scope: Scope, tree: Node) -> Value:
    body = tree.args[0]
    value = within(scope, body).value(body)
    index = tree.text
    if not index:
        free = [label for label in value.labels if label.isalpha()]
        if not free:
            return add_entries(scope.sized(body))
        if len(free) > 1:
            raise NotationError("say which index the sum runs over, as in Σ_i")
        index = free[0]
    if index not in value.labels:
        raise NotationError(f"nothing in the sum over {index} has that index")
    array, others = without(value, index)
    return Value(array.sum(-3), others, value.unsized)


def stack(scope: Scope, tree: Node) -> Value:
    value = within(scope, tree).sized(tree.args[0])
    if missing := set(tree.subscripts) - set(value.labels):
        raise NotationError(f"nothing here has the index {min(missing)}")
    return stacked(value, tree.subscripts)


def stacked(value: Value, indices: list[str]) -> Value:
    """The inverse of subscripting: scalars make a column or a matrix, vectors a matrix's rows."""
    if len(indices) == 2:
        if not value.is_scalar or indices[0] == indices[1]:
            raise NotationError("two different indices pick one entry, which is a scalar")
        return stacked(stacked(value, indices[1:]), indices[:1])
    if 1 not in value.shape:
        raise NotationError("matrices cannot be stacked")
    array, others = without(value, indices[0])
    return Value(array.reshape(*array.shape[:-2], -1), others)
