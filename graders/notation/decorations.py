"""Blank out what changes a formula's look but not its meaning. Columns stay where they are."""

import re

from graders.notation.vocabulary import ONES

_FONTS = (
    "mathbf|mathrm|mathit|mathsf|mathcal|mathbb|mathscr|mathtt|boldsymbol|bm|pmb|vec|underline|"
    r"operatorname\*?|mathop|textbf|textit|textrm|textsf|text|mbox"
)
_BOLD_ONE = re.compile(r"\\(?:mathbf|mathbb|boldsymbol|bm|vec)\s*(?:\{\s*1\s*\}|1)|𝟙")
_FONT = re.compile(rf"\\(?:{_FONTS})\s*\{{([^{{}}]*)\}}")
_NOISE = re.compile(
    rf"""\\(?:left|right)\. | \\(?:tag|label|color|textcolor|hspace)\*?\{{[^{{}}]*\}}
    | \\(?:{_FONTS}|left|right|[bB]igg?[lrm]?|q?quad|boxed|displaystyle|textstyle|limits|nolimits
         |nonumber|notag|bf|rm)(?![a-zA-Z])
    | \\[,;:!\ ] | \\(?=\n) | [~&$\u200b\u2061\u2062\u20d7] | \{{\}}
    | (?<=\w)(?:\*|\^\{{?(?:\*|\\star|\\ast)\}}?)(?=[\ &]*=)  # a minimiser's star
    | \b(?:np|numpy|torch|scipy)\.(?:linalg\.|special\.)?""",
    re.VERBOSE,
)


_DOTS = re.compile(r"\.\.\.|[⋯⋮]|\\[lcv]?dots")
_COLUMN = re.compile(r"\\begin\{[bp]matrix\}([^&]*?)\\end\{[bp]matrix\}")


_PRIME = re.compile(r"\^\s*(?:\{\s*\\prime\s*\}|\\prime)")
_SHAPE = re.compile(r"(\w)\.shape\[([01])\]")


def _as_list(column: re.Match[str]) -> str:
    entries = column[1].replace("\\\\", " ;")
    return "[".ljust(column.start(1) - column.start()) + entries + "]".rjust(len(r"\end{bmatrix}"))


def undecorate(text: str) -> str:
    text = _DOTS.sub(lambda match: "…".ljust(len(match[0])), _COLUMN.sub(_as_list, text))
    text = _SHAPE.sub(lambda match: f"size({match[1]}, {int(match[2]) + 1})", text)
    text = _PRIME.sub(lambda match: "'".ljust(len(match[0])), text)
    text = _BOLD_ONE.sub(lambda match: ONES.ljust(len(match[0])), text)
    for _ in range(3):  # fonts nest, as in \vec{\mathbf{x}}
        text = _FONT.sub(lambda match: f"{match[1]} ".rjust(len(match[0])), text)
    return _NOISE.sub(lambda match: " " * len(match[0]), text)
