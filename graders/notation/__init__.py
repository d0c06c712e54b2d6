"""Matrix notation: text -> tree -> values with strict shapes, or typeset maths."""

from graders.notation.errors import NotationError, ShapeError, UnknownSymbol
from graders.notation.evaluation import evaluate
from graders.notation.parser import parse
from graders.notation.printing import to_mathml, to_text
from graders.notation.tree import (
    Node,
    call,
    expand,
    factors,
    free_indices,
    name,
    number,
    product,
    rewrites,
    substitute,
    symbols,
    terms,
    total,
    transpose,
    walk,
)

__all__ = [
    "Node",
    "NotationError",
    "ShapeError",
    "UnknownSymbol",
    "call",
    "evaluate",
    "expand",
    "factors",
    "free_indices",
    "name",
    "number",
    "parse",
    "product",
    "rewrites",
    "substitute",
    "symbols",
    "terms",
    "to_mathml",
    "to_text",
    "total",
    "transpose",
    "walk",
]
