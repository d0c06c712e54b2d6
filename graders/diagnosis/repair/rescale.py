"""Find the student's own terms that need only a factor.

Setting one expression to zero shows what it adds to the result. One run for each expression then
tries every factor at once: a sign, a 2, a size, or zero for a term that should not be there.
"""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from graders.checking import Draw
from graders.diagnosis.assessment import Array
from graders.diagnosis.factors import fit
from graders.diagnosis.repair.edit import PRODUCTS, QUOTIENTS, Changes, Scene, axes, combine
from graders.diagnosis.tracing.replica import Step, afterwards
from graders.diagnosis.tracing.rewrite import Site

MOST_TERMS_TO_PAIR = 8

_ZERO = afterwards(lambda value: value * 0.0)

# The result with these changes, as far as the draw's truth measures it; None if it has none.
Measure = Callable[[Draw, Changes], Array | None]


@dataclass(frozen=True)
class Term:
    share: Array  # of the result
    steps: list[Step]  # each of these scales exactly this share; the latest first

    @property
    def removal(self) -> Changes:
        return {self.steps[0].site: _ZERO}

    def culprits(self) -> dict[str, Site]:
        """Where a slip of each name most likely is. Under "", where the term is put together."""
        signs: dict[str, Callable[[Step], bool]] = {
            "sign": lambda step: step.name in ("neg", "sub"),
            "factor-two": lambda step: _has_number(step, lambda number: number in (2, 0.5)),
            "mean-vs-sum": lambda step: step.name == "mean" or _has_number(step, _is_count),
            "constant-factor": lambda step: _has_number(step, lambda number: True),
            "": lambda step: not step.site.is_leaf,
        }
        sites = {"": self.steps[0].site}
        for name, is_sign in signs.items():
            if step := next(filter(is_sign, self.steps), None):
                sites[name] = step.site
        return sites


def _has_number(step: Step, wanted: Callable[[Any], bool]) -> bool:
    numbers = (each for each in step.operands if isinstance(each, int | float))
    return step.name in (*PRODUCTS, *QUOTIENTS) and any(map(wanted, numbers))


def _is_count(number: Any) -> bool:
    return isinstance(number, int) and number > 2


def rescalings(scene: Scene, draw: Draw, measure: Measure) -> Iterator[tuple[Term, ...]]:
    """Single terms, then pairs, that some factors would make right on this draw."""
    if (theirs := measure(draw, scene.changes)) is None:
        return
    terms: list[Term] = []
    for step in filter(_can_scale, scene.run.steps):
        without = measure(draw, combine(scene.changes, {step.site: _ZERO}))
        if without is None or not (share := theirs - without).any():
            continue
        for term in terms:
            if np.abs(term.share - share).max() <= draw.tolerance:
                term.steps.append(step)
                break
        else:
            terms.append(Term(share, [step]))
    pairs = combinations(terms[:MOST_TERMS_TO_PAIR], 2) if theirs.size > 2 else ()
    for term in terms:
        if fit(draw.truth - theirs, [term.share]) is not None:
            yield (term,)
    for one, other in pairs:
        if fit(draw.truth - theirs, [one.share, other.share]) is not None:
            # A sum and one of its terms also fit, but with factors that name the wrong slips.
            rest = measure(draw, combine(scene.changes, {**one.removal, **other.removal}))
            if rest is not None and np.allclose(rest + one.share + other.share, theirs):
                yield one, other


def _can_scale(step: Step) -> bool:
    """Bare factors need no run of their own, since their product has the same share."""
    if axes(step.value) < 0 or step.function is getattr or not np.any(step.value):
        return False
    if isinstance(step.value, np.ndarray) and step.value.dtype.kind == "i":
        return False  # scaling would change its type too
    if isinstance(step.value, int):  # a size or an index, unless it is added as it stands
        return step.site.role == "term" and isinstance(step.site.node, ast.Constant)
    is_entry = isinstance(step.site.node, ast.Subscript)
    return step.site.role == "term" or not (step.site.is_leaf or is_entry)
