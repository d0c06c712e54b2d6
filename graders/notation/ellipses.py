"""a₁x₁ + … + aₙxₙ as a sum, and [a₁, …, aₙ] as a vector."""

from collections.abc import Sequence

from graders.notation.errors import NotationError
from graders.notation.tree import Node, free_indices, name

DOTS = name("…")


def general_term(parts: Sequence[Node], column: int | None) -> tuple[Node, str]:
    """The last part and the index that counts up to it, if the first parts follow its pattern."""
    *first, dots, last = parts
    for index in free_indices(last):
        expected = [_numbered(last, index, place + 1) for place in range(len(first))]
        if dots == DOTS and first and first == expected:
            return last, index
    raise NotationError("the pattern behind these dots is unclear; use an index and Σ", column)


def _numbered(tree: Node, index: str, place: int) -> Node:
    args = tuple(_numbered(arg, index, place) for arg in tree.args)
    if tree.op != "index":
        return tree.with_args(*args)
    return Node("index", args, ",".join(str(place) if s == index else s for s in tree.subscripts))
