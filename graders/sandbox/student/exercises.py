"""Cells that only state exercises come out the same for every student, so they run only once."""

import ast
from dataclasses import dataclass
from typing import Any

import graders
from graders.sandbox.outputs import Output

_PLAIN_SYNTAX = (
    *(ast.Module, ast.Assign, ast.Expr, ast.Call, ast.keyword, ast.Name, ast.expr_context),
    *(ast.Constant, ast.Tuple, ast.List, ast.Dict, ast.UnaryOp, ast.USub),
)


@dataclass(frozen=True)
class Stated:
    """What such a cell did in the warm parent."""

    uses: dict[str, Any]
    assigns: dict[str, Any]
    outputs: list[Output]

    def apply(self, namespace: dict[str, Any]) -> bool:
        """Have the cell's effect, unless the notebook gives its names other meanings."""
        if any(namespace.get(name) is not value for name, value in self.uses.items()):
            return False
        namespace.update(self.assigns)
        return True


def statement_names(source: str) -> tuple[set[str], set[str]] | None:
    """The names that a cell uses and assigns, if all it does is build this package's objects."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:
        return None
    if not all(isinstance(node, _PLAIN_SYNTAX) for node in nodes):
        return None
    names = [node for node in nodes if isinstance(node, ast.Name)]
    uses = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    assigns = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return (uses, assigns) if uses <= set(graders.__all__) - assigns else None
