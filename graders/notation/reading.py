"""Give the grammar's syntax tree its meaning."""

from typing import Any

from lark import Token, Tree

from graders.notation.ellipses import DOTS, general_term
from graders.notation.errors import NotationError
from graders.notation.products import Factor, Run, differentiate
from graders.notation.suffixes import Suffix
from graders.notation.tree import Node, call, free_indices, name, number, terms

Syntax = Tree[Token]
_MATMULS = ("@", ".dot")
_JOINTS = (
    dict.fromkeys(("/", "./", "÷", "⊘", r"\oslash", r"\div"), "/")
    | dict.fromkeys(("·", "⋅", "∙", "•", r"\cdot"), "·")
    | dict.fromkeys(_MATMULS, "@")
)


class Reader:
    """One method for each rule of the grammar."""

    def __init__(self, names: frozenset[str]) -> None:
        self.names = names
        self.is_code = False

    def read(self, syntax: Syntax) -> Node:
        # Beside NumPy's @, a star multiplies entry by entry.
        self.is_code = any(syntax.scan_values(lambda token: token in _MATMULS))
        return self.node(syntax)

    def visit(self, syntax: Syntax) -> Any:
        return getattr(self, syntax.data)(*syntax.children)

    def node(self, syntax: Syntax) -> Node:
        result: Node | list[Factor] | Factor = self.visit(syntax)
        if isinstance(result, Node):
            return result
        return Run(result if isinstance(result, list) else [result], self.names).product()

    def add(self, left: Syntax, sign: Token, right: Syntax) -> Node:
        tree = Node("add", (self.node(left), self.node(right)))
        if tree.args[0].args[1:] == (DOTS,):
            body, index = general_term(terms(tree), sign.start_pos)
            return Node("sum", (body,), index)
        return _extend_sum(tree)

    def subtract(self, left: Syntax, _: Token, right: Syntax) -> Node:
        return _extend_sum(Node("sub", (self.node(left), self.node(right))))

    def colon(self, left: Syntax, _: Token, right: Syntax) -> Node:
        return call("inner", self.node(left), self.node(right))

    def hadamard(self, left: Syntax, _: Token, right: Syntax) -> Node:
        return _extend_sum(Node("hadamard", (self.node(left), self.node(right))))

    def negate(self, _: Token, operand: Syntax) -> Node:
        return Node("neg", (self.node(operand),))

    def keep(self, _: Token, operand: Syntax) -> Node:
        return self.node(operand)

    def product(self, *parts: Syntax | Token) -> list[Factor]:
        run, joint, negated = [], "", False
        for part in parts:
            if isinstance(part, Tree):
                factor: Factor = self.visit(part)
                factor.joint, factor.negated = joint, negated
                run.append(factor)
                joint, negated = "", False
            elif part.type == "MINUS":
                negated = True
            else:
                joint = self._joint(part.value)
        return run

    def _joint(self, sign: str) -> str:
        if sign == ".*" or (sign == "*" and self.is_code):
            return "⊙"
        return _JOINTS.get(sign, "*")

    def _suffixed(self, base: Syntax, suffix: Suffix) -> Factor:
        factor: Factor = self.visit(base)
        factor.suffixes.append(suffix)
        return factor

    def raised(self, base: Syntax, caret: Token, *exponent: Any) -> Factor:
        power = self.node(exponent[-1])
        power = Node("neg", (power,)) if len(exponent) == 2 else power
        return self._suffixed(base, Suffix("^", "" if caret == "^" else ".", power))

    def subscripted(self, base: Syntax, subscript: Token) -> Factor:
        return self._suffixed(base, Suffix("_", subscript.value))

    def primed(self, base: Syntax, _: Token) -> Factor:
        return self._suffixed(base, Suffix("'"))

    def transposed(self, base: Syntax, _: Token) -> Factor:
        return self._suffixed(base, Suffix("T"))

    def number(self, token: Token) -> Factor:
        if float(token) > 1e100:
            raise NotationError("this number is too large", token.start_pos)
        return Factor("value", token, (number(float(token)),))

    def name(self, token: Token) -> Factor:
        return Factor("name", token, (name(token.value),))

    def function(self, token: Token) -> Factor:
        return Factor("function", token)

    def operator(self, token: Token) -> Factor:
        return Factor("operator", token)

    def group(self, bracket: Token, *parts: Any) -> Factor:
        if len(parts) == 2 and parts[0].data == "product" and len(parts[0].children) == 1:
            inside: Factor = self.visit(parts[0].children[0])
            if inside.kind == "d/dx" or (
                bracket == "{" and inside.kind in ("function", "operator")
            ):
                return inside
            return Factor("group", bracket, (Run([inside], self.names).product(),))
        if len(parts) == 2 and parts[0].data == "product":
            run = Run(self.visit(parts[0]), self.names)
            if variables := run.bare_derivative():  # (d/dx) f
                return Factor("d/dx", bracket, variables)
            return Factor("group", bracket, (run.product(),))
        entries = tuple(self.node(part) for part in parts[::2])
        if DOTS in entries[1:]:
            body, index = general_term(entries, bracket.start_pos)
            vector = (Node("stack", (body,), index),)
            return Factor("value" if parts[1] == ";" else "list", bracket, vector)
        return Factor("group", bracket, entries)

    def fraction(self, token: Token, above: Syntax, below: Syntax) -> Factor:
        denominator = self.node(below)
        if variables := differentiate(denominator):
            inside = above.children[1] if above.data == "group" else above
            if isinstance(inside, Tree) and (parts := self.visit(inside)):
                run = Run(parts if isinstance(parts, list) else [parts], self.names)
                if not isinstance(parts, Node) and run.skip_differential():
                    if run.is_done:
                        return Factor("d/dx", token, variables)
                    derivative = Node("derivative", (run.product(), *variables), "∂")
                    return Factor("value", token, (derivative,))
            raise NotationError("write a derivative as ∂f/∂x", token.start_pos)
        return Factor("value", token, (Node("div", (self.node(above), denominator)),))

    def inner(self, token: Token, left: Syntax, _: Token, right: Syntax, __: Token) -> Factor:
        return Factor("value", token, (call("inner", self.node(left), self.node(right)),))

    def norm(self, token: Token, operand: Syntax, _: Token) -> Factor:
        return Factor("value", token, (Node("norm", (self.node(operand),)),))

    def bars(self, token: Token, operand: Syntax, _: Token) -> Factor:
        return Factor("value", token, (Node("bars", (self.node(operand),)),))


def _extend_sum(tree: Node) -> Node:
    """In Σᵢ aᵢ − bᵢ the sum takes in the second term, whose i would otherwise mean nothing."""
    left, right = tree.args
    if left.op == "sum" and set(left.subscripts) & set(free_indices(right)):
        return left.with_args(_extend_sum(tree.with_args(left.args[0], right)), *left.args[1:])
    if left.op in ("add", "sub", "mul", "neg") and left.args[-1].op in ("sum", "mul", "neg"):
        attempt = tree.with_args(left.args[-1], right)
        if (extended := _extend_sum(attempt)) is not attempt:
            return left.with_args(*left.args[:-1], extended)
    return tree
