"""Name and locate the mistake, in code or in a derivation, and say what credit it keeps."""

from graders.diagnosis.assessment import Assessment, Finding
from graders.diagnosis.mistake import Mistake

__all__ = ["Assessment", "Finding", "Mistake"]
