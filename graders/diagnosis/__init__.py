"""Name and locate the mistake, in code or in a derivation, and say what credit it keeps.

Read in this order:

1. `assessment`, `credit`, `messages`, `mistake`: what comes out, and the instructor's hook.
2. `assessing`: the verdict. `symptoms` and `clues` add what plainly shows on the public examples.
3. `causes`: the order in which the two sources of a cause, 4 and 5, are consulted.
4. `rules/`: causes read from values, one short function each. They are given `evidence`, fit
   factors through `explain` and `factors`, and try the `variants` of the model formula.
5. `repair/`: causes and lines found by editing a copy of the code, which `tracing/` makes.
6. `numerical/`: answers that dodge the calculus, found by watching such a copy run.
7. `derivation/`: typed derivations, whose wrong formulas go to the same rules.
8. `auditing`: whether an exercise's draws can tell the mistakes from the right answer.
"""

from graders.diagnosis.assessing import assess, compare_parts
from graders.diagnosis.assessment import Assessment, Finding
from graders.diagnosis.auditing import audit, cautions
from graders.diagnosis.clues import preview
from graders.diagnosis.mistake import Mistake

__all__ = [
    "Assessment",
    "Finding",
    "Mistake",
    "assess",
    "audit",
    "cautions",
    "compare_parts",
    "preview",
]
