"""Place a download's files in submitted/<student>/<assignment>/."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from graders.course.lms.attempts import MAX_NESTING, TIMESTAMP, read_attempts
from graders.course.lms.download import MB, Entry, Refused, Unpacker, Unplaced
from graders.course.lms.layouts import Kind, Upload, plain_uploads, recognise, work_among
from graders.course.lms.people import Person, identify
from graders.course.lms.shelf import RECORD, Shelf, Status, lms_id_of, marked_late, read_record
from graders.course.lms.text import one_line
from graders.errors import GradmarkError
from graders.grouping import grouped

MAX_DOWNLOAD_BYTES = 8_000 * MB  # 3,000 notebooks full of plots come to about 3,000 MB
MAX_DOWNLOAD_FILES = 200_000
# A few zips may be one download in parts; more than this are students' own.
MAX_PARTS = 10


@dataclass(frozen=True)
class Arrival:
    person: Person
    late: bool
    status: Status
    files: tuple[str, ...]  # now in the submission's folder, as paths within it


@dataclass(frozen=True)
class Collection:
    kind: Kind
    arrivals: tuple[Arrival, ...]
    unplaced: tuple[Unplaced, ...]
    notes: tuple[str, ...] = ()  # decisions that the teacher should know of


def collect(
    download: Path,
    submitted: Path,
    assignment: str,
    *,
    roster: Sequence[Person] = (),
    archive: Path,
) -> Collection:
    """Collects a zip or a folder. Attempts that no longer count are kept under `archive`."""
    for ours in (submitted, archive):
        inner, outer = sorted((ours.resolve(), download.resolve()), key=lambda p: -len(p.parts))
        if inner.is_relative_to(outer):
            raise GradmarkError(f"{download} overlaps {ours}; keep the download apart from it.")
    source = Unpacker(MAX_DOWNLOAD_BYTES, MAX_DOWNLOAD_FILES)
    try:
        with ExitStack() as stack:
            kind, uploads = _uploads(source, download, assignment, stack)
            submitted.mkdir(parents=True, exist_ok=True)
            archive.mkdir(parents=True, exist_ok=True)
            with FileLock(archive / ".lock"):
                return _place(source, kind, uploads, submitted, archive, assignment, roster)
    except Refused as refusal:
        raise GradmarkError(one_line(f"{download} {refusal}.")) from refusal
    except OSError as error:
        message = f"Collecting stopped: {error}. No work is lost; mend that and collect again."
        raise GradmarkError(one_line(message)) from error


def _uploads(
    source: Unpacker, path: Path, assignment: str, stack: ExitStack
) -> tuple[Kind, list[Upload]]:
    entries = source.list_files(path, stack)
    layout = recognise(entries, assignment)
    for _ in range(MAX_NESTING):
        work = work_among(entries)
        if layout or not 0 < sum(entry.is_zip for entry in work) <= MAX_PARTS:
            break
        trial = Unpacker(MAX_DOWNLOAD_BYTES, MAX_DOWNLOAD_FILES)
        opened = [file for entry in entries for file in _as_folder(entry, trial, stack)]
        layout = recognise(opened, assignment)
        if not layout and len(work) > 1:
            break
        entries = opened
        source.unplaced += trial.unplaced

    kind, uploads = layout or ("plain", plain_uploads(entries, assignment))
    placed = {upload.entry.name for upload in uploads}
    for entry in entries:
        if entry.name not in placed:
            source.leave(entry.name, "has no student's name or id in its name or its folder's")
    if not uploads:
        example = "".join(f" ({file.name} {file.reason})" for file in source.unplaced[:1])
        raise Refused(f"holds no student's work{example}")
    return kind, uploads


def _as_folder(entry: Entry, source: Unpacker, stack: ExitStack) -> list[Entry]:
    try:
        inside = source.unzip(entry, stack) if entry.is_zip else []
    except Refused as refusal:
        source.leave(entry.name, str(refusal))
        return []
    folder = (*entry.parts[:-1], entry.parts[-1][: -len(".zip")])
    return [file.at(*folder, *file.parts) for file in inside] or [entry]


def _place(
    source: Unpacker,
    kind: Kind,
    uploads: list[Upload],
    submitted: Path,
    archive: Path,
    assignment: str,
    roster: Sequence[Person],
) -> Collection:
    known, earlier = _already_here(submitted, assignment, kind, roster)
    by_key = grouped(uploads, lambda upload: upload.sender.key)
    senders = [max((u.sender for u in own), key=lambda s: s.name) for own in by_key.values()]
    people, notes = identify(senders, kind, known, earlier)
    if offsets := sorted({f"UTC{upload.time:%z}" for upload in uploads if upload.time}):
        notes.append(f"Blackboard's times were read as {' and '.join(offsets)}.")
    arrivals = []
    for sender, person in people.items():
        attempts = read_attempts(by_key[sender.key], assignment, source)
        latest = next(attempts, None)
        if latest is None:
            continue
        shelf = Shelf(submitted / person.id / assignment, archive / person.id / assignment)
        for attempt in attempts:
            shelf.keep(attempt, kind, sender.key)
        status = shelf.offer(latest, kind, sender.key)
        if status == "older":
            status = "unchanged"
            notes.append(f"{person.id}: a later attempt still counts; see {shelf.earlier}.")
        elif status != "unchanged":
            notes += [f"{person.id}: a later upload replaces {name}." for name in latest.replaced]
        files = _files_in(shelf.current)
        arrivals.append(Arrival(person, marked_late(shelf.current), status, files))
    arrivals.sort(key=lambda arrival: arrival.person.id)
    return Collection(kind, tuple(arrivals), tuple(source.unplaced), tuple(map(one_line, notes)))


def _already_here(
    submitted: Path, assignment: str, kind: Kind, roster: Sequence[Person]
) -> tuple[list[Person], dict[str, str]]:
    """Everyone in the gradebook or with a folder, and whose each collected key is."""
    known = {person.id: person for person in roster}
    earlier = {}
    for folder in sorted(path for path in submitted.iterdir() if path.is_dir()):
        record = read_record(folder / assignment)
        if record and record.kind == kind:
            earlier[str(record.key)] = folder.name
        if folder.name not in known:
            lms_id = max(map(lms_id_of, folder.iterdir()), default="")
            known[folder.name] = Person(folder.name, lms_id=lms_id)
    return list(known.values()), earlier


def _files_in(folder: Path) -> tuple[str, ...]:
    paths = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return tuple(sorted(set(paths) - {RECORD, TIMESTAMP}))
