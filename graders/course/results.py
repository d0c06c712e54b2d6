"""Read marks back from the gradebook, with the teacher's scores, comments and late penalties."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import Row, select, update

from graders.course.assignment import Notebook
from graders.course.folder import quiet_log
from graders.course.gradebook import RECORDS
from graders.course.ledger import COMMENTS, GRADES, NOTEBOOKS, STUDENTS, SUBMISSIONS, Ledger
from graders.course.lms import lms_id_of, marked_late
from graders.pages.results import AnswerResult, StudentResult

_NOT_YET = "It has not been graded yet; run `gradmark grade`."
_STUDENTS_AT_ONCE = 200  # keeps a query's parameters, and the rows in memory, few


class Results:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.assignment = ledger.assignment
        self.course = ledger.assignment.course

    def of_class(self) -> list[StudentResult]:
        excluded = self.course.layout.student_id_exclude.split(",")
        enrolled = self.ledger.db.scalars(
            select(STUDENTS.c.id).where(STUDENTS.c.id.not_in(excluded))
        )
        return self.of(
            sorted({*enrolled, *self.course.students_who_submitted(self.assignment.name)})
        )

    def of(self, students: Sequence[str]) -> list[StudentResult]:
        """Late penalties follow the present scores and due dates; reading stores them."""
        starts = range(0, len(students), _STUDENTS_AT_ONCE)
        found = [r for at in starts for r in self._read(students[at : at + _STUDENTS_AT_ONCE])]
        self.ledger.db.commit()
        return found

    def _read(self, students: Sequence[str]) -> Iterator[StudentResult]:
        ledger, db = self.ledger, self.ledger.db
        people = {
            row.id: row for row in db.execute(select(STUDENTS).where(STUDENTS.c.id.in_(students)))
        }
        submissions = {
            row.student_id: row for row in db.execute(ledger.select(SUBMISSIONS, students=students))
        }
        summaries = ledger.records(RECORDS.c.summary, students=students)
        owners = {row.id: student for student, row in submissions.items()}
        notebooks: dict[str, dict[str, Row[Any]]] = defaultdict(dict)
        query = select(NOTEBOOKS).where(
            NOTEBOOKS.c.assignment_id.in_(owners),
            NOTEBOOKS.c.notebook_id.in_(ledger.notebook_ids.values()),
        )
        for row in db.execute(query):
            notebooks[owners[row.assignment_id]][row.notebook_id] = row
        parents = [row.id for rows in notebooks.values() for row in rows.values()]
        grades = self._by_cell(GRADES, parents, list(ledger.graded_ids.values()))
        comments = self._by_cell(COMMENTS, parents, list(ledger.commented_ids.values()))

        for student in students:
            person, submission = people.get(student), submissions.get(student)
            folder = self.course.submitted(student, self.assignment.name)
            who: dict[str, Any] = {
                "student": student,
                "name": " ".join(filter(None, (person.first_name, person.last_name)))
                if person
                else "",
                "lms_id": lms_id_of(folder) or (person and person.lms_user_id) or "",
                "email": (person and person.email) or "",
                "max_score": self.assignment.max_score,
            }
            if submission is None:
                if folder.is_dir():
                    yield StudentResult(**who, status="not-graded", score=None, cause=_NOT_YET)
                else:
                    yield StudentResult(**who, status="missing", score=None)
                continue
            summary = json.loads(summaries[student].summary) if student in summaries else {}
            diagnoses = {
                (notebook, cell): found for notebook, cell, found in summary.get("cells", ())
            }
            seconds_late = self._seconds_late(submission)
            answers: list[AnswerResult] = []
            penalty = 0.0
            for notebook in self.assignment.notebooks:
                row = notebooks[student].get(ledger.notebook_ids[notebook.name])
                parent = row.id if row else ""
                own = list(self._answers(notebook, grades[parent], comments[parent], diagnoses))
                answers += own
                if row:
                    penalty += self._penalty(student, row, sum(a.score for a in own), seconds_late)
            who |= {
                "notes": tuple(summary.get("notes", ())),
                "late": seconds_late > 0 or marked_late(folder),
            }
            if summary.get("cause") and not (answers and all(each.overridden for each in answers)):
                yield StudentResult(**who, status="not-graded", score=None, cause=summary["cause"])
            else:
                score = max(0.0, sum(each.score for each in answers) - penalty)
                yield StudentResult(
                    **who,
                    status="graded",
                    score=score,
                    answers=tuple(answers),
                    late_penalty=penalty,
                )

    def _by_cell(
        self, table: Any, parents: list[str], cells: list[str]
    ) -> dict[str, dict[str, Row[Any]]]:
        rows: dict[str, dict[str, Row[Any]]] = defaultdict(dict)
        query = select(table).where(table.c.notebook_id.in_(parents), table.c.cell_id.in_(cells))
        for row in self.ledger.db.execute(query):
            rows[row.notebook_id][row.cell_id] = row
        return rows

    def _answers(
        self,
        notebook: Notebook,
        grades: dict[str, Row[Any]],
        comments: dict[str, Row[Any]],
        diagnoses: dict[tuple[str, str], dict[str, Any]],
    ) -> Iterator[AnswerResult]:
        said = defaultdict(list)
        for cell, carrier in notebook.shown_with.items():
            comment = comments.get(self.ledger.commented_ids[notebook.name, cell.id])
            if comment and comment.manual_comment:
                said[carrier].append(comment.manual_comment)
        for cell in notebook.graded_cells:
            grade = grades.get(self.ledger.graded_ids[notebook.name, cell.id])
            manual, auto = (grade.manual_score, grade.auto_score) if grade else (None, None)
            earned = auto if manual is None else manual
            diagnosis = dict(diagnoses.get((notebook.name, cell.id), {}))
            diagnosis["mistakes"] = tuple(diagnosis.get("mistakes", ()))
            yield AnswerResult(
                id=notebook.result_ids[cell],
                notebook=notebook.name,
                score=0.0 if earned is None else earned + ((grade and grade.extra_credit) or 0),
                max_score=cell.points or 0.0,
                needs_review=earned is None,
                comment="\n\n".join(said[cell]),
                overridden=manual is not None,
                **diagnosis,
            )

    def _seconds_late(self, submission: Row[Any]) -> float:
        if submission.timestamp is None or self.ledger.duedate is None:
            return 0.0
        due = (
            self.ledger.duedate + submission.extension
            if submission.extension
            else self.ledger.duedate
        )
        return max(0.0, float((submission.timestamp - due).total_seconds()))

    def _penalty(
        self, student: str, notebook: Row[Any], score: float, seconds_late: float
    ) -> float:
        asked = (
            self._late_policy.late_submission_penalty(student, score, seconds_late)
            if seconds_late
            else None
        )
        penalty = None if asked is None else float(min(max(asked, 0), score))
        if penalty != notebook.late_submission_penalty:
            statement = update(NOTEBOOKS).where(NOTEBOOKS.c.id == notebook.id)
            self.ledger.db.execute(statement.values(late_submission_penalty=penalty))
        return penalty or 0.0

    @cached_property
    def _late_policy(self) -> Any:
        owner = AssignLatePenalties(config=self.course.config, log=quiet_log())
        return owner.plugin_class(parent=owner, log=owner.log)
