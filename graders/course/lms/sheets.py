"""Find the students, the grade column and its maximum in each LMS's grade file."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mode

from graders.course.lms.columns import choose_column
from graders.course.lms.table import Row, read_id, read_number, read_table
from graders.course.lms.text import caseless, words
from graders.errors import GradmarkError

_CANVAS_COLUMN = re.compile(r"(?s)(?P<title>.+?)\s*[(（](?P<id>\d+)[)）]")
_BLACKBOARD_COLUMN = re.compile(
    r"(?s)(?P<title>.+?)\s*(?:\[(?P<points>[^\[\]]*)\])?\s*\|(?P<id>\d+)"
)
_PARTICIPANT = re.compile(r"[^\d,;\t|]+(\d+)")  # "Participant 12", in any language


@dataclass(frozen=True)
class Seat:
    """A student's row. Changing `row` changes the sheet."""

    row: Row
    lms_id: str
    name: str
    logins: tuple[str, ...]  # other things that identify them: usernames, emails, student numbers


@dataclass(frozen=True)
class Sheet:
    heading: list[Row]  # the header, and any rows under it that describe the columns
    seats: list[Seat]
    strays: list[Row]  # rows that belong to no student, such as a teacher's totals
    grade: int  # the column to fill in
    maximum: str
    id_column: int | None = None  # where the LMS reads a bare id
    guessed: bool = False  # the column's title is not the assignment's
    decimal: str = "."


def read_sheet(path: Path, lms: str, assignment: str, column: str | None) -> Sheet:
    is_header, read, expected = _READERS[lms]
    rows = read_table(path, is_header)
    if rows is None:
        raise GradmarkError(f"{path} has no header row of {expected}.")
    return read(rows, assignment, column)


def _column(header: Row, *titles: str) -> int | None:
    return next((i for i, title in enumerate(header) if "".join(words(title)) in titles), None)


def _cells(row: Row, *columns: int | None) -> tuple[str, ...]:
    return tuple(read_id(row[i]) for i in columns if i is not None and i < len(row))


def _is_canvas_header(row: Row, following: Row) -> bool:
    named = _column(row, "student", "lastname") is not None and _column(row, "id") is not None
    return named or (len(row) > 3 and any(map(_CANVAS_COLUMN.fullmatch, row[3:])))


def _canvas(rows: list[Row], assignment: str, column: str | None) -> Sheet:
    header, *body = rows
    id_column = _column(header, "id")
    id_column = 1 if id_column is None else id_column
    logins = _column(header, "sisuserid"), _column(header, "sisloginid")
    columns = {i: m for i, title in enumerate(header) if (m := _CANVAS_COLUMN.fullmatch(title))}
    grade, guessed = choose_column(rows, columns, assignment, column)
    # Rows without any id describe the assignments: their points, and how they are posted.
    heading, maximum = [header], ""
    seats: list[Seat] = []
    strays: list[Row] = []
    for row in body:
        if any(_cells(row, id_column, *logins)):
            name = ", ".join(cell.strip() for cell in row[:id_column])
            seats.append(Seat(row, read_id(row[id_column]), name, _cells(row, *logins)))
        elif "points possible" in caseless(row[0]) or (not seats and read_number(row[grade])):
            heading.append(row)
            maximum = row[grade]
        else:
            (strays if seats or row[0].strip() else heading).append(row)
    return Sheet(heading, seats, strays, grade, maximum, id_column, guessed)


def _is_moodle_header(row: Row, following: Row) -> bool:
    first = next(filter(None, following), "")
    titled = sum(map(bool, row)) >= 3 and bool(_PARTICIPANT.fullmatch(first))
    return titled or (len(row) > 2 and _column(row, "identifier") is not None)


def _moodle(rows: list[Row], assignment: str, column: str | None) -> Sheet:
    header, *body = rows
    identifier = _column(header, "identifier") or 0
    name = _column(header, "fullname")
    seats, strays = [], []
    for row in body:
        if participant := _PARTICIPANT.fullmatch(row[identifier].strip()):
            row[identifier] = participant[0]
            emails = tuple(cell.strip() for cell in row if re.fullmatch(r"\s*\S+@\S+\s*", cell))
            logins = emails[:1] + _cells(row, _column(header, "idnumber"))
            seats.append(Seat(row, participant[1], row[1 if name is None else name], logins))
        else:
            strays.append(row)
    grade = _column(header, "grade")
    if column is not None:
        grade, _ = choose_column(rows, {}, assignment, column)
    elif grade is None:
        grade = _beside_the_maximum(header, [seat.row for seat in seats])
    stated = _column(header, "maximumgrade") or grade + 1
    maximum = mode([cell for s in seats for cell in s.row[stated : stated + 1] if cell] or [""])
    if _column(header, "scale") is not None:
        raise GradmarkError("Moodle grades this assignment on a scale; set its type to Point.")
    _respell(body, [grade], ".")  # Moodle reads a point in every language
    return Sheet([header], seats, strays, grade, maximum)


def _beside_the_maximum(header: Row, body: list[Row]) -> int:
    """In any language, Moodle's grades are just left of a column with one number throughout."""
    candidates = [
        index
        for index in range(1, len(header) - 1)
        if all(not row[index].strip() or read_number(row[index]) is not None for row in body)
        and len(maxima := {read_number(row[index + 1]) for row in body}) == 1
        and None not in maxima
    ]
    if len(candidates) != 1:
        raise GradmarkError(f"Name the grades' column with --column; there are: {header}.")
    return candidates[0]


def _is_blackboard_header(row: Row, following: Row) -> bool:
    named = len(row) > 1 and _column(row, "username") is not None
    return named or (len(row) > 3 and any(map(_BLACKBOARD_COLUMN.fullmatch, row[3:])))


def _blackboard(rows: list[Row], assignment: str, column: str | None) -> Sheet:
    header, *body = rows
    username = _column(header, "username")
    english = username is not None
    names: tuple[int | None, ...]
    number: int | None
    if username is None:
        username, names, number = 2, (1, 0), 3
    else:
        names = _column(header, "firstname"), _column(header, "lastname")
        number = _column(header, "studentid")
    columns = {i: m for i, title in enumerate(header) if (m := _BLACKBOARD_COLUMN.fullmatch(title))}
    entered = {i: m for i, m in columns.items() if "up to" not in (m["points"] or "")}
    grade, guessed = choose_column(rows, entered, assignment, column)
    points = (columns[grade]["points"] or "") if grade in columns else ""
    if "Percentage" in points:
        raise GradmarkError(
            f"{header[grade]!r} shows percentages; set its primary display to Score "
            "in Blackboard, and download it again."
        )
    stated = re.search(r"\d(?:[\d.,\s]*\d)?", points)
    maximum = stated[0] if stated else ""
    commas = any(re.fullmatch(r"\d+,\d+", row[index]) for row in body for index in columns)
    decimal = "," if commas and not english else "."
    _respell(body, list(columns), decimal)
    seats = [
        Seat(row, read_id(row[username]), " ".join(_cells(row, *names)), _cells(row, number))
        for row in body
        if row[username].strip()
    ]
    maximum = maximum.replace(",", "") if "Total Pts" in points else maximum
    strays = [row for row in body if not row[username].strip()]
    return Sheet([header], seats, strays, grade, maximum, username, guessed, decimal)


def _respell(body: list[Row], columns: list[int], decimal: str) -> None:
    """Undoes a spreadsheet's decimal mark, which would change the grades that are only kept."""
    for row in body:
        for index in columns:
            row[index] = re.sub(r"^(-?\d+)[.,](\d+)$", rf"\1{decimal}\2", row[index].strip())


_READERS: dict[
    str, tuple[Callable[[Row, Row], bool], Callable[[list[Row], str, str | None], Sheet], str]
] = {
    "canvas": (_is_canvas_header, _canvas, "a Canvas gradebook export (Student, ID, ...)"),
    "moodle": (_is_moodle_header, _moodle, "a Moodle grading worksheet (Identifier, Grade, ...)"),
    "blackboard": (_is_blackboard_header, _blackboard, "a Blackboard download (Username, ...)"),
}
