"""Cut a derivation into chains: runs of formulas joined by equals signs."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from graders.diagnosis.derivation.prose import STOP, WORD, WRAP, mask

_RELATION = r"(?::=|=:|==?|[≡≔≜≈]|\\(?:equiv|coloneqq|triangleq|approx|simeq)\b|\{\s*=\s*\})"
_MARKS = re.compile(
    rf"""(?P<script>[_^]\s*(?:\{{[^{{}}\n]*\}}|\([^()\n]*\))) | (?P<relation>{_RELATION})
    | (?P<open>[(\[{{⟨]|\\langle|<(?=[^<>=\n]*,[^<>=\n]*>)) | (?P<close>[)\]}}⟩>]|\\rangle)
    | (?P<stop>[{WORD}{STOP}]+) | (?P<wrap>[\n{WRAP}][\s{WRAP}]*)
    | (?P<comma>[,;] | \.(?![\w*/^']) | (?<=\S):(?=\s) | :(?=[\ \t]*(?:[\n{WRAP}]|$)))""",
    re.VERBOSE,
)
_UNFINISHED = re.compile(rf"(?:{_RELATION}|[+\-−*/·⊙@]|\\cdot)\s*$")
_CARRIES_ON = re.compile(rf"\+|[-−](?![^\n]*(?:=|{WORD}))")
_BULLET = re.compile(rf"(?m)^[ \t]*[-–](?= +(?:{WORD}|{WRAP}|[^=\n]*=(?! *[-−])|[∇∂\\]|d\w))")
_GAP = re.compile(r"(?<=[\w)\]}|‖'ᵀ]) *\t\s*(?=[^\s+\-−*/·=])")
_FORMULA = re.compile(r"[^\s:.…\\]")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x0D: 0x20, 0xA0: 0x20}
# The answer's own names, as in "gradient = ...". Each symbol fits in the word that it replaces.
_TITLES = re.compile(
    r"(?i)(?<![\w\\])(?:\\(?:text|mathrm|operatorname)\{)?"
    r"(?:(?P<gradient>grad(?:ient)?)|(?P<hessian>hess(?:ian)?)|(?P<jacobian>jac(?:obian)?))\}?"
    r"(?:[ _]?f|\(f\)| of f)?(?:\(\w\))?(?=[ \t&]*=)"
)
_TITLE_SYMBOLS = {"gradient": "∇f", "hessian": "∇²f", "jacobian": "J"}
_DEFINED = re.compile(
    r"(?:^|[,;$`]|\b(?i:let|where|with|define|set|and))[ \t]*([a-zA-Z][a-zA-Z]+\d?|[a-zA-Z]\d)"
    r"(?:_\w)?[ \t]*:?=",
    re.MULTILINE,
)
_DEFINED_LETTER = re.compile(r"([^\W\d_])(?:[_ᵢⱼₖ]\S*|\(\w\))?\}?[ \t&]*:?=")
_STEP = re.compile(r"(?:[Δδ]|\\[Dd]elta)(?=\s*(\w)(?![a-z]))")


@dataclass(frozen=True)
class Side:
    text: str
    start: int  # in the whole derivation
    line: int
    relation: str  # the sign before it, or "" at the head of a chain
    touches_prose: bool  # so it may be only a part of what was meant

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class Chain:
    sides: tuple[Side, ...]
    lead_in: str  # the words before it on its line
    in_sentence: bool  # its line has prose
    is_aside: bool  # a comment after the equation that its line is about


class Sheet:
    """A derivation's text, its chains, and the names of more than one letter that it defines."""

    def __init__(self, text: str, symbols: frozenset[str], variable: str) -> None:
        self.text, self.lines = text, text.split("\n")
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]
        text = re.sub("[\x01-\x03]", " ", text.translate(_FULL_WIDTH))
        text = _TITLES.sub(lambda m: _TITLE_SYMBOLS[str(m.lastgroup)].ljust(len(m[0])), text)
        text = _STEP.sub(lambda m: "d".ljust(len(m[0])) if m[1] == variable else m[0], text)
        letters = symbols | set(_DEFINED_LETTER.findall(text)) - _last_letters(text)
        words = set(_DEFINED.findall(text))
        self.long_names = frozenset(word for word in words if _is_new_word(word, letters))
        masked = mask(text, letters | self.long_names)
        self._masked = _unbracket(_BULLET.sub(lambda m: STOP * len(m[0]), masked))
        self.chains = [chain for piece in self._pieces() if (chain := self._chain(piece))]
        self.words = len(re.findall(f"{WORD}+", masked))

    def line_of(self, position: int) -> int:
        return bisect_right(self._starts, position)

    def column_of(self, position: int) -> int:
        return position - self._starts[self.line_of(position) - 1]

    def _pieces(self) -> Iterator[list[tuple[int, int, str]]]:
        """For each chain, the start and end of each side, with the relation before it."""
        text = self._masked
        sides: list[tuple[int, int, str]] = []
        start, relation, closes_at = 0, "", -1
        for mark in _MARKS.finditer(text):
            kind = mark.lastgroup
            if mark.start() < closes_at or kind in ("script", "close"):
                continue
            if kind == "open":
                closes_at = _partner(text, mark.start())
                continue
            before = text[start : mark.start()]
            if kind == "wrap" and (before.strip() or relation):
                awaits_side = (
                    relation and not before.strip() and not _next_has_relation(text, mark.end())
                )
                if awaits_side or _UNFINISHED.search(before) or _CARRIES_ON.match(text, mark.end()):
                    continue
            if kind == "relation" and relation and (gap := _GAP.search(before.strip())):
                split = start + len(before) - len(before.lstrip()) + gap.start()
                yield [*sides, (start, split, relation)]
                sides, start, relation = [], split, ""
            sides.append((start, mark.start(), relation))
            start, relation = mark.end(), mark[0] if kind == "relation" else ""
            if kind != "relation":
                yield sides
                sides = []
        yield [*sides, (start, len(text), relation)]

    def _chain(self, piece: list[tuple[int, int, str]]) -> Chain | None:
        text, sides = self._masked, []
        for start, end, relation in piece:
            body = text[start:end].replace(WRAP, " ")
            if first := _FORMULA.search(body):
                touches = WORD in (text[start - 1 : start], text[end : end + 1])
                skipped = len(body) - len(body.lstrip(" \t\n:"))
                formula = body[skipped:].rstrip()
                line = self.line_of(start + first.start())
                sides.append(Side(formula, start + skipped, line, relation, touches))
        if not sides:
            return None
        line_start = self._starts[sides[0].line - 1]
        line = text[line_start:].partition("\n")[0]
        before = text[line_start : piece[0][0]]
        is_aside = bool(re.search(f"=.*[{WORD}{STOP}]", before)) and not re.search(
            r"(?i)⇒|=>|⟹|implies|\b(?:so|then|hence|thus|and)\b",
            self.text[line_start : piece[0][0]],
        )
        lead_in = self.text[line_start : sides[0].start]
        return Chain(tuple(sides), lead_in, WORD in line, is_aside)


def _last_letters(text: str) -> set[str]:
    """Letters that stand before an equals sign only as the end of a longer word."""
    alone = re.findall(r"(?<![^\W\d_])(?<![_^])" + _DEFINED_LETTER.pattern, text)
    return set(_DEFINED_LETTER.findall(text)) - set(alone)


def _is_new_word(word: str, letters: frozenset[str]) -> bool:
    is_differential = word[0] == "d" and len(word) == 2
    return (
        not is_differential
        and not set(word) <= {*letters, "T", "I", "f", "d"}
        and word not in ("sigma", "so", "So")
    )


def _next_has_relation(text: str, position: int) -> bool:
    return bool(re.match(rf"[^\n{WRAP}_]*=", text[position : position + 200]))


def _partner(text: str, position: int) -> int:
    """Where the bracket here closes, or -1 if an equation or the text ends first."""
    depth = 0
    for mark in _MARKS.finditer(text, position):
        depth += {"open": 1, "close": -1}.get(str(mark.lastgroup), 0)
        if depth == 0:
            return mark.end()
        if mark.lastgroup == "relation":
            break
    return -1


def _unbracket(text: str) -> str:
    """Brackets around words or around an equation hold a comment, and are not maths."""
    characters = list(text)
    opened: list[int] = []
    commented: set[int] = set()
    for mark in _MARKS.finditer(text):
        if mark.lastgroup == "open":
            opened.append(mark.start())
        elif mark.lastgroup in ("relation", "stop") and opened:
            commented.add(opened[-1])
        elif mark.lastgroup == "close" and opened and (start := opened.pop()) in commented:
            is_attached = text[start] != "{" and text[start - 1 : start].strip(
                f" \t\n{WORD}{STOP}{WRAP}"
            )
            if not is_attached:
                characters[start] = characters[mark.start()] = STOP
                commented.update(opened[-1:])
    return "".join(characters)
