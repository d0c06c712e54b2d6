"""Tell the words of a derivation from its maths.

The text keeps its length throughout, so that every position still points into the original.
"""

import re
import unicodedata
from functools import lru_cache

from graders.notation.decorations import undecorate
from graders.notation.vocabulary import FUNCTIONS, GREEK, OPERATORS

WORD = "\x01"  # stands for each character of prose
STOP = "\x02"  # ends a formula
WRAP = "\x03"  # ends a formula unless it plainly carries on, as a new line does

_SIZE = r"(?:[mndkpK]|\d)"
_SUBJECT = r"(?:\\?\w+(?:\{\w+\})?(?:\^\S+)?)"
_LAYOUT = [
    (r"\\(?:begin|end)\{(?![bp]matrix)[a-zA-Z*]+\}|\\[\[\]()]|\$|`", WRAP),
    (r"(?im)^[ \t]*(?:(?:step\s*)?\(?(?:\d{1,2}|[a-e]|i{1,3}|iv)(?:\)|[.:](?=\s))|[*•>]+(?= )|\\item)", STOP),
    (r"(?m)(?<=[^\s=*/+\-−·@^])[ \t]+\((?:\d{1,2}|\*+|i{1,3})\)(?=[ \t,.:]*(?:$|[\\\x03]|[a-z]{2,} ))", STOP),
    (r"(?<![\w)\]|‖])\*\*(?=[^\s\d(])|(?<=\S)\*\*(?=\s|$)|[#%]+|//|--+|==={1,}|[─━]+", STOP),
    (r"<?[-=]=?>|<-|[⇒⟹⇔⟺→⟶←∴∵✓✔∎□■?¿¡\"“”«»。、]|!(?!=)(?<!\\!)", STOP),
    (r"\\(?:implies|iff|to|therefore|because|(?:[Ll]ong)?(?:[Rr]ight|[Ll]eft(?:right)?)arrow)\b", STOP),
    (r"\\(?:qed|(?:black)?square|checkmark|(?:sub)*section\*?|emph|intertext|newline)\b", STOP),
    (r"\\(?:overset|stackrel)\{(?:[^{}]|\{[^{}]*\})*\}", " "),
]  # fmt: skip
# Remarks on shapes, ranges and small terms, which claim nothing that a derivation rests on.
_REMARKS = re.compile(
    rf"""(?:∈|\\in\b)\s*(?:\\mathbb\s*\{{?R\}}?|\\?[Rℝ]|\\?\{{[^}}]*\}})(?:\^\{{[^}}]*\}}|\^\S+|[ⁿᵐᵈˣ]+)?
    | (?<![\w^_/])(?:\(\s*)?{_SIZE}(?:\s*(?:×|\\times|-by-)\s*|x|\ x\ )[mndkpK1](?:\s*\))?(?!\w)
    | (?<![\w{{(^\\/])(?<!_\{{\ )[ijkl](?:,\s*[ijkl])*\s*(?:=|≠|!=|\\neq?)\s*
      (?:[ijkl]\b|\d[\d\s,]*(?:\.\.+|…|\\l?dots|to)[\s,]*\w)
    | (?:∀|\\forall)\s*\w(?:\s*,\s*[ijkl]\b)*
    | (?<!_\{{\w)(?<!_\{{\w\ )(?:[≠≥≤⪰≻⩾]|!=|>=|<=|\\(?:neq?|geq?|leq?|succ(?:eq)?|not)\b|[<>](?=\s*0))[^,;\n\x01-\x03()]*
      (?:\([^()\n]*\)[^,;\n\x01-\x03()]*)*
    | \b(?:w\.?r\.?t\.?|with\ respect\ to)\ \w\b | \b(?:[a-zA-Z]\.\s?){{2,}}(?<![A-Z]\.T\.) | \bQED\b""",
    re.VERBOSE,
)
_SMALL_TERMS = re.compile(
    r"\+\s*(?:\\text\{\s*)?\(?(?:h\.?o\.?t\.?|(?:higher|second)[- ]order(?: terms?)?"
    r"|(?:\.\.\.|…|\\[lc]?dots)(?!\s*\+))\)?\}?",
    re.IGNORECASE,
)
_CONSTANT = re.compile(r"\+\s*(?:\\(?:text|mathrm)\{\s*const\w*\.?\}|const\w*)")
_TEXT = re.compile(r"\\(?:text(?:bf|it|rm)?|mbox)\s*\{([^{}]*)\}")
_BRACE_LABEL = re.compile(
    r"(\\(?:under|over)brace)(\{(?:[^{}]|\{[^{}]*\})*\})(\s*[_^](?:\{(?:[^{}]|\{[^{}]*\})*\}|\w))?"
)
_MATRIX_OR_BREAK = re.compile(
    r"\\begin\{[bp]matrix\}.*?\\end\{[bp]matrix\}|(\\\\(?:\[\w+\])?)", re.DOTALL
)
_LETTER = r"[^\W\d_ᵀᵗᶻˣⁱᵏᵢⱼₖₗₘₙₚᵣₛₜₐₓ⁰¹²³⁴⁵⁶⁷⁸⁹₀-₉½¼]"
_FOREIGN = re.compile(r"[\u0400-\u1cff\u2e80-\ud7ff]+|[α-ωά-ώΑ-Ω]{4,}|\w*[ά-ίό-ώ]\w*")
_WORDS = re.compile(
    rf"[_\\^]\{{[^{{}}]*\}}|[_\\^]{_LETTER}+|({_LETTER}+(?:['’-][a-zà-ÿ]{{2,}}|['’][st]\b)*)"
)

# Short words that could pass for a product of symbols, as "by" does for b times y.
_SHORT_WORDS = frozenset(
    "add an and as at be by do go he if in is it no of ok on or so to up us we way day bad any "
    "al da de del di die du el en er es et il ja la le lo na ne ob os ou se si su um un wo ya zu".split()
)
_OPERATOR_WORDS = frozenset("times plus minus over squared transposed divided".split())
_ENGLISH = frozenset(
    "trace norm sum transpose sign mean inner outer dot size ones identity maximum minimum partial "
    "sigmoid solve log det max min grad exp softplus softmax delta diag tr sin cos len".split()
)
_KNOWN = {*FUNCTIONS, *GREEK, *OPERATORS, "hat", "Id"}
_SIGNS = "=+-−*/^_@·⊙∘([{|‖∇∂Σ∑'ᵀ"


def mask(text: str, symbols: frozenset[str]) -> str:
    """The text with its prose, punctuation and layout replaced by WORD, STOP and WRAP."""
    text = re.sub(r"\\q?quad\b| {3,}", lambda match: "\t" * len(match[0]), text)  # a wide gap
    text = _BRACE_LABEL.sub(lambda m: (" " * len(m[1]) + m[2]).ljust(len(m[0])), text)
    text = _MATRIX_OR_BREAK.sub(lambda m: WRAP * len(m[0]) if m[1] else m[0], text)
    text = _SMALL_TERMS.sub(lambda match: " " * len(match[0]), text)
    text = _CONSTANT.sub(lambda match: "+O(1)".ljust(len(match[0])), text)
    text = _TEXT.sub(lambda match: _unwrapped(match, symbols), text)
    for pattern, filler in _LAYOUT:
        text = re.sub(pattern, lambda match: filler * len(match[0]), text)  # noqa: B023
    text = undecorate(_FOREIGN.sub(_as_prose, _REMARKS.sub(_as_prose, text)))
    return _WORDS.sub(lambda m: _as_prose(m) if m[1] and _is_prose(m, symbols) else m[0], text)


def _as_prose(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", WORD, match[0])


def _unwrapped(match: re.Match[str], symbols: frozenset[str]) -> str:
    inside = match[1]
    if inside in _KNOWN or inside in symbols or len(inside) == 1:
        return match[0]
    if inside.strip().isalpha():
        return WORD * len(match[0])
    return f"{inside}{STOP}".rjust(len(match[0]), STOP)


@lru_cache(maxsize=256)
def _spelling(symbols: frozenset[str]) -> re.Pattern[str]:
    """Matches the words that can be read as a product of known symbols."""
    parts = sorted({*symbols, *_KNOWN, *"dfITO"}, key=len, reverse=True)
    return re.compile(f"(?>{'|'.join(map(re.escape, parts))}|[Α-ωℓ])+")


def _is_prose(match: re.Match[str], symbols: frozenset[str]) -> bool:
    word, text = unicodedata.normalize("NFKC", match[1]), match.string
    start, end = match.span()
    before, after = text[max(0, start - 40) : start], text[end : end + 40]
    last, following = before.rstrip(" \t")[-1:] or "\n", after.lstrip(" \t")[:1] or "\n"
    is_attached = (
        after[:1] in tuple("(_^{[ᵀᵢⱼₖ²⁻") or after[:2] == ".T" or before[-1:] in tuple("∂∇")
    )
    is_operand = last in "=+*/^@·⊙∘∂∇" or following in "+*/^@·⊙∘"
    if word in symbols:
        return False
    if len(word) == 1:
        is_loose = (
            last not in _SIGNS
            and following not in _SIGNS.replace("∇∂", "") + ")]}"
            and before[-1:] in " \n"
        )
        return word in "aeoyàèéiuI" and is_loose and (word != "I" or last in f"\n{WORD}{STOP}")
    if word in _ENGLISH:
        opens = following in "(_{|‖" or after.lstrip().startswith(("det", "tr"))
        follows_maths = (
            last not in f"\n{WORD}{STOP}{WRAP},.:("
            and following.isalpha()
            and not _next_is_word(after)
        )
        names_a_function = re.match(r" +[A-Za-z]\b", after) and word in ("det", "grad", "log", "tr")
        return not (
            is_attached
            or opens
            or is_operand
            or follows_maths
            or names_a_function
            or following == "="
        )
    if word.lower() in _SHORT_WORDS and word[1:].islower():
        is_differential = word[0] == "d" and word[1:] in symbols
        return (
            not is_operand
            and not is_attached
            and not (
                is_differential and last != WORD and following != WORD and not _next_is_word(after)
            )
        )
    if _spelling(symbols).fullmatch(word):
        return False
    if word in _OPERATOR_WORDS:
        return not _is_inside_formula(before)
    if len(word) == 2:  # a slip such as Bx must not vanish as prose
        return word.islower() and not is_operand and not is_attached and _next_is_word(after)
    is_hyphenated = not word.isalpha()
    return is_hyphenated or not (
        is_operand
        or (is_attached and len(word) < 4)
        or (not word[1:].islower() and not word.isupper())
    )


def _next_is_word(after: str) -> bool:
    return bool(re.match(r" +(?:[^\W\d_]{3,}(?![\w(^])|[^\W\d_]+ ?=)", after))


def _is_inside_formula(before: str) -> bool:
    return bool(re.search(r"=[^,;.(\n\x01-\x03]*$", before)) and not re.search(
        r"[a-z]{3,} +\S* *$", before
    )
