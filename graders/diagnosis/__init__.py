"""Name and locate the mistake, in code or in a derivation, and say what credit it keeps."""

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
