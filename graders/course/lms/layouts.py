"""Tell from the names in a download which LMS made it, and whose each file is."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from graders.course.lms import blackboard
from graders.course.lms.download import Entry, shared_folders
from graders.course.lms.text import squeezed

Kind = Literal["canvas", "moodle", "blackboard", "plain"]

# Each pattern takes the leftmost reading, so a student's own file name cannot pose as a prefix.
_CANVAS = re.compile(
    r"(?:(?P<name>.*?)_)??(?P<late>LATE_|late_)?(?P<id>anon_[A-Za-z0-9]+|[1-9]\d{0,19})_"
    r"(?:(?P<upload>[1-9]\d{0,19})_|(?=(?:text|link)\.html$))(?P<file>.+)"
)
_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
MAX_OWN_NOTEBOOKS = 5  # a lone sender with more is likelier a class with a common prefix
_SECOND_COPY = re.compile(r" ?\(\d+\)$")


@dataclass(frozen=True)
class Sender:
    key: str  # tells senders apart within the assignment: the LMS's id, or a plain name
    name: str = ""


@dataclass(frozen=True)
class Upload:
    sender: Sender
    entry: Entry  # its parts are the path that the student gave it
    sequence: int = 0  # grows from one upload to the next; 0 if the LMS does not say
    late: bool = False
    time: datetime | None = None


def recognise(entries: list[Entry], assignment: str) -> tuple[Kind, list[Upload]] | None:
    """The LMS whose names most of the download follows, and the files that follow them."""
    depth = len(shared_folders(work_among(entries)))

    # A student's folder has one vote, however many files it holds.
    def votes(names: set[str]) -> int:
        return len({e.parts[: depth + 1] for e in work_among(entries) if e.name in names})

    everyone = votes({entry.name for entry in entries})
    for kind, read in _READERS.items():
        uploads = read(entries, assignment)
        if uploads and 2 * votes({upload.entry.name for upload in uploads}) >= everyone:
            return kind, uploads
    return None


def work_among(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.is_notebook or entry.is_zip] or entries


def _find(pattern: re.Pattern[str], entries: list[Entry]) -> list[tuple[re.Match[str], Entry]]:
    """Files with the pattern in their path, each with the part of its path that comes after."""
    found = []
    for entry in entries:
        for index, part in enumerate(entry.parts):
            if match := pattern.fullmatch(part):
                own = tuple(filter(None, (match["file"], *entry.parts[index + 1 :])))
                found.append((match, entry.at(*own or [part])))
                break
    return found


def _moodle(entries: list[Entry], assignment: str) -> list[Upload]:
    return [Upload(Sender(m["id"], m["name"]), entry) for m, entry in _find(_MOODLE, entries)]


def _blackboard(entries: list[Entry], assignment: str) -> list[Upload]:
    found = _find(blackboard.FILE_NAME, entries)
    return [
        Upload(Sender(attempt.username, attempt.name), entry, attempt.sequence, time=attempt.time)
        for attempt, entry in blackboard.attempts(found, assignment)
    ]


def _canvas(entries: list[Entry], assignment: str) -> list[Upload]:
    uploads = [
        Upload(Sender(m["id"], m["name"] or ""), entry, int(m["upload"] or 0), bool(m["late"]))
        for m, entry in _find(_CANVAS, entries)
    ]
    # Two numbers in a name are no proof: ada_2027_1_ps1 and hw_1_40213_ada are plain names.
    senders = {upload.sender for upload in uploads}
    ids_have_one_name = len({sender.key for sender in senders}) == len(senders)
    titled = all(squeezed(sender.name) == squeezed(assignment) for sender in senders)
    numbers = [upload.sequence for upload in uploads if upload.entry.is_notebook]
    whole_class = len(senders) == 1 and len(numbers) > min(len(set(numbers)), MAX_OWN_NOTEBOOKS)
    return uploads if ids_have_one_name and not titled and not whole_class else []


_READERS: dict[Kind, Callable[[list[Entry], str], list[Upload]]] = {
    "moodle": _moodle,
    "blackboard": _blackboard,
    "canvas": _canvas,
}


def plain_uploads(entries: list[Entry], assignment: str) -> list[Upload]:
    """Files in a folder per student, and notebooks or zips named after their student."""
    wrapper = _wrapper(work_among(entries), assignment)
    uploads = []
    for entry in entries:
        if entry.parts[: len(wrapper)] != wrapper:
            continue
        first, *rest = entry.parts[len(wrapper) :]
        if rest:
            name = _student_in(first, assignment)
        else:
            name = _student_in(first.rpartition(".")[0], assignment)
        if name:
            uploads.append(Upload(Sender(name, name), entry.at(*rest or [first])))
    # A loose file of another kind is a student's only if its name is: grades.csv is nobody's.
    loose = {e.name for e in entries if len(e.parts) == len(wrapper) + 1}
    others = loose - {e.name for e in entries if e.is_notebook or e.is_zip}
    students = {upload.sender for upload in uploads if upload.entry.name not in others}
    return [upload for upload in uploads if upload.sender in students]


def _student_in(name: str, assignment: str) -> str:
    """The student in a name such as `ada`, `ps1_ada` or `ada - ps1 (1)`."""
    title = rf"(?i)(?:^|[\s_.-]+){re.escape(assignment)}(?:-\d{{1,2}}$|$|[\s_.-]+)"
    return re.sub(title, " ", _SECOND_COPY.sub("", name)).strip()


def _wrapper(work: list[Entry], assignment: str) -> tuple[str, ...]:
    """The folders around all the students. A lone student's own folder is not one of them."""
    folders = shared_folders(work)
    inside = {entry.parts[len(folders)].removesuffix(".ipynb") for entry in work}
    names = {_student_in(name, assignment) for name in inside}
    if len(names - {""}) > 1 or not folders:
        return folders
    if "" not in names and (
        re.search(rf"(?i)submi|download|{re.escape(assignment)}", folders[-1])
        or len(work[0].parts) > len(folders) + 1
    ):
        return folders
    while folders and not _student_in(folders[-1], assignment):
        folders = folders[:-1]
    return folders[:-1]
