"""LaTeX, Unicode and code spellings -> one stream of tokens that remember their columns."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache

from lark import Token

from graders.notation.decorations import undecorate
from graders.notation.errors import NotationError
from graders.notation.vocabulary import (
    ACCENTS,
    FUNCTIONS,
    GREEK,
    LAMBDAS,
    ONES,
    OPERATORS,
    SIGNS,
    SUBSCRIPTS,
    SUPERSCRIPTS,
)

MAX_NESTING = 20

_LETTERS = {letter: word for word, letter in GREEK.items()} | {"⊤": "T", "Id": "I", "√": "sqrt"}
_COMMANDS = {"top": "T", "intercal": "T", "T": "T", "varepsilon": "epsilon", "varphi": "phi"}
_OPERAND_ENDS = {"NUMBER", "NAME", "CLOSE", "RANGLE", "RNORM", "RBAR", "SUB", "PRIME", "TRANSPOSE"}
_CLOSERS = {"(": ")", "[": "]", "{": "}", r"\{": r"\}", r"\lbrack": r"\rbrack"}
_INDEX = r"\s*(?:[a-z]|\d+|:)\s*"


@lru_cache(maxsize=256)
def _pattern(long_names: frozenset[str]) -> re.Pattern[str]:
    def any_of(spellings: set[str]) -> str:
        ordered = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
        return "|".join(map(re.escape, ordered))

    words = {*FUNCTIONS, *GREEK, *LAMBDAS, *OPERATORS, *long_names}
    return re.compile(
        rf"""\s*(?:
          (?P<number>(?:[0-9]+(?:\.[0-9]+|\.(?![*/^'\w]))?|\.[0-9]+)(?:e-[0-9]+)?)
        | (?P<sub>_\s*(?:\{{(?:[^{{}}]|\{{[^{{}}]*\}})*\}} | \([^()]*\) | \\[a-zA-Z]+ | [0-9]{{1,2}}
              | (?:[i-np-s]{{2}}|ab|(?<=[A-Z]_)[a-ci-n]{{2}})(?![_a-z])
              | [^\W_] | ∞) | [{"".join(SUBSCRIPTS)}]+)
        | (?P<item>(?<=[^\W\d]|[\])])\[{_INDEX}(?:,{_INDEX})?\] | \^\s*\{{\s*\([i-n]\)\s*\}})
        | (?P<raised>[{"".join(SUPERSCRIPTS)}]+)
        | (?P<accent>\\(?:{"|".join(ACCENTS)})\b\s*(?:\{{\s*\\?[a-zA-Z]+\s*\}}|\\[a-z]+|[a-zA-Z]))
        | (?P<command>\\[a-zA-Z]+)
        | (?P<sign>{any_of(set(SIGNS))})
        | (?P<word>(?<=\^)T|[a-zA-Z]_?hat\b|Id\b|{any_of(words)}|\S[\u0302-\u0304]?)
        )""",
        re.VERBOSE,
    )


def tokenize(text: str, names: frozenset[str]) -> list[Token]:
    tokens: list[Token] = []
    after_frac = False
    long_names = frozenset(word for word in names if len(word) > 1 and word.isidentifier())
    for match in _pattern(long_names.difference(GREEK)).finditer(undecorate(text).rstrip()):
        group = str(match.lastgroup)
        column = match.start(group)
        for kind, value in _read(group, match[group], column, names):
            if kind == "NUMBER" and after_frac and re.match(r"\d\d", value):  # \frac12
                tokens.append(Token(kind, value[0], column))
                value = value[1:]
            after_frac = kind == "FRAC"
            tokens.append(Token(kind, value, column))
    return list(_paired(tokens))


def _read(group: str, text: str, column: int, names: frozenset[str]) -> list[tuple[str, str]]:
    if group == "number":
        return [("NUMBER", text)]
    if text in SIGNS:
        return [(SIGNS[text], text)]
    if group in ("sub", "item"):
        return [("SUB", _subscript(text))]
    if group == "raised":
        plain = "".join(SUPERSCRIPTS[letter] for letter in text)
        if re.fullmatch(r"\([ik]\)", plain):
            return [("SUB", plain[1])]
        powers = re.findall(r"-?(?:\d+|[^-])|-", plain)
        exponents = tokenize("".join(f"^{power}" for power in powers), names)
        return [(token.type, token.value) for token in exponents]
    if group == "accent":
        accent, letter = re.findall("[a-zA-Z]+", text)
        return [("NAME", GREEK.get(letter, letter) + ACCENTS[accent])]
    if group == "command":
        word = _COMMANDS.get(text[1:], text[1:])
        if word != "T" and not any(word in known for known in (FUNCTIONS, GREEK, OPERATORS)):
            commands = [
                *SIGNS,
                *(f"\\{known}" for known in (*FUNCTIONS, *GREEK, *OPERATORS, "top")),
            ]
            guess = "".join(
                f"; did you mean {w}?" for w in get_close_matches(text, commands, 1, 0.7)
            )
            raise NotationError(f"{text} is not part of the notation{guess}", column)
        return [_word(word, column, names)]
    if text in "½¼":
        return [("NUMBER", str(unicodedata.numeric(text)))]
    if text.endswith("hat") and text not in names:
        return [("NAME", text[0] + ACCENTS["hat"])]
    return [_word(text, column, names)]


def _word(word: str, column: int, names: frozenset[str]) -> tuple[str, str]:
    if word not in (ONES, "ℓ", "…"):
        word = unicodedata.normalize("NFKD", word)  # bold and italic letters, accents
    word = _LETTERS.get(word, word)
    if word == "lambda" or word in LAMBDAS:
        word = next((spelling for spelling in (word, *LAMBDAS) if spelling in names), "lambda")
    if word in names:
        return "NAME", word
    if word in FUNCTIONS:
        return "FUNCTION", FUNCTIONS[word]
    if word in OPERATORS:
        return "OPERATOR", OPERATORS[word]
    if word[0].isalpha() or word in (ONES, "…"):
        return "NAME", word
    raise NotationError(f"the sign {word} is not part of the notation", column)


def _subscript(text: str) -> str:
    """The subscript without its wrapping, and with ":" for each way to say "all"."""
    text = "".join(SUBSCRIPTS.get(letter, letter) for letter in text)
    text = re.sub(r"\\(?:cdot|bullet|ast)|[·*•]", ":", text).replace(r"\infty", "∞")
    return re.sub(r"[\s{}()\[\]^]", "", text.replace(r"\ell", "l").removeprefix("_"))


def _paired(tokens: list[Token]) -> Iterator[Token]:
    """Check the brackets, and tell opening bars from closing ones, which LALR cannot."""
    opened: list[Token] = []
    previous = ""
    for token in tokens:
        if token.type in ("NORM", "BAR"):
            closes = opened and opened[-1].type == f"L{token.type}" and previous in _OPERAND_ENDS
            token.type = ("R" if closes else "L") + token.type
        if token.type in ("OPEN", "LANGLE", "LNORM", "LBAR"):
            opened.append(token)
            if len(opened) > MAX_NESTING:
                raise NotationError(f"brackets nest more than {MAX_NESTING} deep", token.start_pos)
        elif token.type in ("CLOSE", "RANGLE", "RNORM", "RBAR"):
            partner = opened.pop().value if opened else None
            if partner is None or _CLOSERS.get(partner, token.value) != token.value:
                raise NotationError(f"this {token} has no partner", token.start_pos)
        previous = token.type
        yield token
    if opened:
        raise NotationError(f"this {opened[-1]} is never closed", opened[-1].start_pos)
