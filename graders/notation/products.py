"""Settle how far each of log, Σ, d, ∇ and ∂/∂x reaches along a run of factors."""

import re
from dataclasses import dataclass, field
from typing import Literal

from lark import Token

from graders.notation.errors import NotationError
from graders.notation.suffixes import Suffix, apply, indices, simplified_call
from graders.notation.tree import Node, call, factors, name, number
from graders.notation.vocabulary import GREEK, ONES

_TWO = number(2)
_BOUNDS = re.compile(
    r"(?P<over>[a-z,]+)"
    r"(?:=[01](?:(?:\.\.|:|,?…,?)[a-zA-Z])?|(?:≠|!=|\\neq?)(?P<but>[a-z]))?"
)
_ONE_MINUS_SIGMA = Node("sub", (number(1), name("sigma")))


@dataclass
class Factor:
    kind: Literal["value", "name", "group", "list", "function", "operator", "d/dx"]
    token: Token
    nodes: tuple[Node, ...] = ()
    suffixes: list[Suffix] = field(default_factory=list)
    joint: str = ""  # the sign between it and the factor before
    negated: bool = False

    def suffix(self, kind: str) -> Suffix | None:
        return next((suffix for suffix in self.suffixes if suffix.kind == kind), None)

    @property
    def is_squared(self) -> bool:
        return [suffix.power for suffix in self.suffixes] == [_TWO]

    def error(self, message: str) -> NotationError:
        return NotationError(message, self.token.start_pos)


def differentiate(denominator: Node) -> tuple[Node, ...]:
    """The variables of a denominator such as ∂x, ∂x² or ∂xᵢ∂xⱼ; none for any other."""
    variables: list[Node] = []
    for part in factors(denominator):
        match part:
            case Node("differential", (Node("power", (variable, power)),)) if power == _TWO:
                variables += [variable, variable]
            case Node("differential", (variable,)):
                variables.append(variable)
            case _:
                return ()
    return tuple(variables)


def _with_bare_transposes(run: list[Factor], names: frozenset[str]) -> list[Factor]:
    """Read xTAx as xᵀAx."""
    kept = run[:1]
    for factor in run[1:]:
        if factor.token == "T" and "T" not in names and not factor.joint and kept[-1].nodes:
            kept[-1].suffixes += [Suffix("T"), *factor.suffixes]
        else:
            kept.append(factor)
    return kept


class Run:
    def __init__(self, run: list[Factor], names: frozenset[str]) -> None:
        self.rest = _with_bare_transposes(run, names)[::-1]
        self.names = names

    @property
    def is_done(self) -> bool:
        return not self.rest

    def product(self, *, tight: bool = False) -> Node:
        """Multiply what is left or, if `tight`, up to the next sign or operator."""
        result = self.factor()
        while self.rest and not (tight and (self.rest[-1].joint or self._at_operator())):
            joint = self.rest[-1].joint
            result = _join(result, joint, self.factor())
        return result

    def factor(self) -> Node:
        negated = self.rest[-1].negated
        node = self._unsigned()
        return Node("neg", (node,)) if negated else node

    def skip_differential(self) -> int:
        """Step over a leading d, ∂, d² or ∂², and return its order."""
        first = self.rest[-1]
        if first.token not in ("d", "∂") or (first.suffixes and not first.is_squared):
            return 0
        self.rest.pop()
        return 2 if first.suffixes else 1

    def bare_derivative(self) -> tuple[Node, ...]:
        """The variables, if the whole run is an operator such as d/dx."""
        trial = Run(self.rest[::-1], self.names)
        if order := trial.skip_differential():
            variables = trial._denominator(order)
            return variables if trial.is_done else ()
        return ()

    def _at_differential(self) -> bool:
        """A d is a symbol, such as a size, unless something to differentiate follows it."""
        first = self.rest[-1]
        if first.token == "∂":
            return True
        if first.token != "d" or len(self.rest) < 2 or (first.suffixes and not first.is_squared):
            return False
        if "d" in self.names and first.suffixes:
            return bool(self.rest[-2].token == "f")
        if self.rest[-2].joint == "/":
            return self.rest[-2].token == "d" and len(self.rest) > 2 and not self.rest[-3].joint
        return not self.rest[-2].joint and not ("d" in self.names and self.rest[-2].token == "d")

    def _at_operator(self) -> bool:
        return self.rest[-1].kind in ("function", "operator", "d/dx") or self._at_differential()

    def _at_group(self) -> bool:
        return bool(self.rest) and self.rest[-1].kind == "group" and not self.rest[-1].joint

    def _need_operand(self, operator: Factor) -> None:
        if not self.rest or self.rest[-1].joint:
            raise operator.error(f"{operator.token} needs something to act on")

    def _unsigned(self) -> Node:
        if self._at_differential():
            return self._differential()
        first = self.rest.pop()
        if first.kind == "d/dx":
            return self._derivative(first, first.nodes, "∂")
        if first.token == "∇" or (first.token == "D" and self.rest and self.rest[-1].token == "f"):
            below = first.suffix("_")
            variables = (_variable(below.text),) if below else ()
            if first.suffix("^"):
                return self._derivative(first, variables, "∇", twice=True)
            return self._derivative(first, variables, "∇")
        is_sigma = first.token == "Sigma" and ("Sigma" not in self.names or first.suffix("_"))
        if first.token == "∑" or (is_sigma and self.rest):
            return self._sum(first)
        is_logistic = first.token == "sigma" and "sigma" not in self.names
        has_argument = self._at_group() and self.rest[-1].nodes != (_ONE_MINUS_SIGMA,)
        if first.kind == "function" or (is_logistic and has_argument):
            return self._call(first)
        if is_logistic and first.suffix("'"):
            return name("sigma'")
        if first.kind == "list":  # people mean a column by both (a₁, …, aₙ) and (a₁, …, aₙ)ᵀ
            listed = apply(first.nodes[0], first.suffixes, self.names, first.token.start_pos)
            return listed.args[0] if listed.op == "transpose" else listed
        if len(first.nodes) > 1:
            raise first.error("a comma only separates a function's arguments")
        is_free = self.names and first.token not in self.names
        if first.kind == "name" and (is_free or self._parameters(first.nodes[0])):
            return self._named_function(first)
        return apply(first.nodes[0], first.suffixes, self.names, first.token.start_pos)

    def _parameters(self, function: Node) -> tuple[Node, ...]:
        """The u of a function declared as g(u)."""
        declared = sorted(known for known in self.names if known.startswith(f"{function.text}("))
        return tuple(name(known[:-1].split("(")[1]) for known in declared[:1])

    def _named_function(self, first: Factor) -> Node:
        """Read r(x) as r, f′(x) as a derivative and f(x + h) as f at another point."""
        node, column = first.nodes[0], first.token.start_pos
        arguments = self.rest[-1].nodes if self._at_group() else ()
        if first.token in ("O", "o") and arguments:
            self.rest.pop()
            return call("O", *arguments)
        parameters = self._parameters(node)
        is_plain = bool(arguments) and all(
            argument in parameters or (argument.op == "name" and argument.text in self.names)
            for argument in arguments
        )
        if first.token == "I" or not (is_plain or parameters or first.token == "f"):
            return apply(node, first.suffixes, self.names, column)
        node = apply(node, [s for s in first.suffixes if s.kind != "'"], self.names, column)
        for _ in (suffix for suffix in first.suffixes if suffix.kind == "'"):
            node = Node("derivative", (node, *parameters), "∂")
        if not arguments:
            return node
        if arguments[:1] != parameters if parameters else not is_plain:
            node = Node("at", (node, arguments[0]), parameters[0].text if parameters else "")
        return apply(node, self.rest.pop().suffixes, self.names, column)

    def _differential(self) -> Node:
        first = self.rest[-1]
        if below := first.suffix("_"):  # ∂_k f or ∂_x f
            self.rest.pop()
            return self._derivative(first, (_variable(below.text),), "∂")
        order = self.skip_differential()
        if variables := self._denominator(order):
            return self._derivative(first, variables, "∂")
        self._need_operand(first)
        body = self.factor()
        if variables := self._denominator(order):
            return Node("derivative", (body, *variables), "∂")
        for _ in range(order):
            body = Node("differential", (body,))
        return body

    def _denominator(self, order: int) -> tuple[Node, ...]:
        """Take the /∂x or /∂xᵢ∂xⱼ that comes next, if one does."""
        if not self.rest or self.rest[-1].joint != "/":
            return ()
        if self.rest[-1].kind == "group" and (found := differentiate(self.rest[-1].nodes[0])):
            self.rest.pop()
            return found
        variables: tuple[Node, ...] = ()
        while len(variables) < order and len(self.rest) > 1 and self._at_differential():
            self.rest.pop()
            part = self.rest.pop()
            if len(part.nodes) != 1:
                raise part.error("differentiate with respect to a symbol, as in ∂f/∂x")
            variable = apply(part.nodes[0], part.suffixes, self.names, part.token.start_pos)
            variables += differentiate(Node("differential", (variable,)))
        return variables

    def _derivative(
        self, operator: Factor, variables: tuple[Node, ...], sign: str, twice: bool = False
    ) -> Node:
        self._need_operand(operator)
        following = self.rest[-1]
        is_enclosed = following.kind == "group" and not following.suffixes
        body = self.factor() if is_enclosed or following.token == "f" else self.product(tight=True)
        # ∇fᵀ is the transposed gradient, not the gradient of a transpose.
        is_transposed = sign == "∇" and body.op == "transpose" and not is_enclosed
        body = body.args[0] if is_transposed else body
        for _ in range(1 + twice):
            body = Node("derivative", (body, *variables), sign)
        return Node("transpose", (body,)) if is_transposed else body

    def _sum(self, operator: Factor) -> Node:
        below, above = operator.suffix("_"), operator.suffix("^")
        self._need_operand(operator)
        if below is None:
            if self._at_group() and not operator.suffixes:
                group = self.rest.pop()
                whole = Node("sum", group.nodes[:1])
                if operator.token == "∑" and len(group.nodes) == 1 and not self._at_group():
                    return apply(whole, group.suffixes, self.names, group.token.start_pos)
                self.rest.append(group)
            return Node("sum", (self.product(),))
        bounds = _BOUNDS.fullmatch(below.text)
        is_cut_short = above and above.power and above.power.op != "name" and "=0" not in below.text
        if not bounds or is_cut_short:
            raise operator.error("a sum runs over a whole index, as in Σ_i or Σ_{i=1}^n")
        body = self.product()
        if bounds["but"]:
            delta = Node("index", (name("delta"),), f"{bounds['over']},{bounds['but']}")
            body = Node("mul", (Node("sub", (number(1), delta)), body))
        for index in reversed(indices(bounds["over"], operator.token.start_pos).split(",")):
            body = Node("sum", (body,), index)
        return body

    def _bare_argument(self, function: str) -> Node:
        """In tr A dX the trace takes in the product; in det S S⁻¹ the determinant does not."""
        if function not in ("tr", "log"):
            return self.factor()
        argument = self.product(tight=True)
        while (
            function == "tr" and self.rest and not self.rest[-1].joint and self._at_differential()
        ):
            argument = _join(argument, "", self.product(tight=True))
        return argument

    def _call(self, function: Factor) -> Node:
        self._need_operand(function)
        word, suffixes = function.token.value, function.suffixes
        while suffixes and suffixes[0].kind == "'" and word.startswith("sigma"):
            word, suffixes = word + "'", suffixes[1:]
        if any(suffix.kind != "^" or suffix.power != _TWO for suffix in suffixes):
            raise function.error(f"write {word}(...) first, and any index or power after it")
        # In det(S)⁻¹ the power is outside; in log (x)², too.
        if self._at_group():
            group = self.rest.pop()
            arguments, suffixes = group.nodes, suffixes + group.suffixes
        else:
            arguments = (self._bare_argument(word),)
        column = function.token.start_pos
        return apply(simplified_call(word, arguments, column), suffixes, self.names, column)


def _variable(subscript: str) -> Node:
    word = subscript[0] if subscript == subscript[:1] * 2 else subscript.lstrip("\\")  # ∇²ₓₓ
    return name(next((known for known, letter in GREEK.items() if letter == word), word))


def _join(left: Node, joint: str, right: Node) -> Node:
    if joint in ("/", "⊙"):
        return Node("div" if joint == "/" else "hadamard", (left, right))
    if left == number(1) and right.op == "transpose" and not joint:
        left = name(ONES)
    # Nobody means a matrix product by p(1 − p).
    last = left.args[1] if left.op == "mul" else left
    if right == Node("sub", (number(1), last)) or last == Node("sub", (number(1), right)):
        paired = Node("hadamard", (last, right))
        return left.with_args(left.args[0], paired) if left.op == "mul" else paired
    return Node("mul", (left, right), joint.strip("@"))
