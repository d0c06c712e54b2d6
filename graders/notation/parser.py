"""Text -> tree."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedToken
from lark.lexer import Lexer

from graders.notation.errors import NotationError
from graders.notation.reading import Reader
from graders.notation.tokens import tokenize
from graders.notation.tree import Node

MAX_LENGTH = 2000
# Trees are walked recursively, and a long sum is as deep as it has terms.
MAX_DEPTH = 80


class _Ready(Lexer):
    """Hands lark the tokens that `tokenize` made."""

    def __init__(self, _configuration: Any) -> None: ...

    def lex(self, tokens: Any) -> Iterator[Token]:  # type: ignore[override]
        yield from tokens


@cache
def _grammar() -> Lark:
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", lexer=_Ready)


def parse(text: str, names: Iterable[str] = ()) -> Node:
    """Read one expression, or raise `NotationError`.

    `names` are the symbols that have values. They let `W1` be one symbol, `sigma` be a number
    and `A(x)` be a product. A name such as "g(u)" declares a function of u.
    """
    return _parse(text, frozenset(names))


@lru_cache(maxsize=8192)
def _parse(text: str, names: frozenset[str]) -> Node:
    if len(text) > MAX_LENGTH:
        raise NotationError(f"a formula may have at most {MAX_LENGTH} characters", MAX_LENGTH)
    parser = _grammar().parse_interactive()
    try:
        for token in tokenize(text, names):
            parser.feed_token(token)
        syntax: Tree[Token] = parser.feed_token(Token("$END", ""))
    except UnexpectedToken as error:
        if error.token.type == "$END":
            raise NotationError("the formula stops too soon", len(text.rstrip())) from None
        message = f"a symbol or a bracket should come before {error.token}"
        if error.token.type == "COMMA":
            message = "a comma only separates a function's arguments"
        raise NotationError(message, error.token.start_pos) from None
    try:
        tree = Reader(names).read(syntax)
        if _depth(tree) <= MAX_DEPTH:
            return tree
    except RecursionError:
        pass
    raise NotationError(f"more than {MAX_DEPTH} operations are chained; split the formula", 0)


def _depth(tree: Node) -> int:
    return 1 + max(map(_depth, tree.args), default=0)
