"""Zeros that may not be the student's doing. They wait for the teacher."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from graders.course.assignment import Role
from graders.course.recovery import Entry
from graders.diagnosis import Assessment
from graders.notebook import DERIVATION_SUFFIX
from graders.sandbox import CellResult

_NO_MODULE = re.compile(r"No module named '([\w.]{1,60})'")


@dataclass(frozen=True)
class Doubts:
    entries: tuple[Entry, ...]
    results: Iterable[CellResult]

    @cached_property
    def missing_libraries(self) -> list[str]:
        errors = (out.get("evalue", "") for result in self.results for out in result.outputs)
        return sorted({name for error in errors for name in _NO_MODULE.findall(error)})

    def about(self, assessment: Assessment) -> str:
        """Why a person should look at this answer, or ""."""
        if assessment.mistakes == ["unanswered"]:
            return self._misplaced_work(assessment.name)
        said = " ".join(f"{f.title} {f.detail}" for f in assessment.findings if f.name == "raises")
        if _NO_MODULE.search(said) or (self.missing_libraries and "NameError" in said):
            return "It may need a library that is not installed where it was graded."
        return ""

    def _misplaced_work(self, name: str) -> str:
        for place, entry in enumerate(self.entries):
            if entry.cell and entry.cell.role is Role.ANSWER and name in entry.cell.answer_names:
                if name not in entry.source and ("def " in entry.source or '"""' in entry.source):
                    return f"Its cell holds work, but under another name than {name}."
                beside = self.entries[max(place - 1, 0) : place + 3]
                if name.endswith(DERIVATION_SUFFIX) and any(
                    each.cell is None and each.kind != "code" and each.source.strip()
                    for each in beside
                ):
                    return "There is a text cell beside it, which may hold the derivation."
        return ""
