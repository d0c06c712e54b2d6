"""Who made each attempt in a Blackboard download, and when."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from graders.course.lms.download import Entry, Refused
from graders.course.lms.text import decode, shared_start
from graders.grouping import grouped

# "attempt" is in the server's language. A receipt has no file name of its own.
FILE_NAME = re.compile(
    r"(?P<head>.+?_.+?)_[^\W\d_][^_]*_(?P<clock>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
)
_RECEIPT_STUDENT = re.compile(r"[^:：]*[:：]\s*(?P<name>.*?)\s*\((?P<username>[^()]+)\)\s*")
_RECEIPT_ZONE = re.compile(r".*\d:\d\d.*\s(?!AM|PM)([A-Z]{3,5})\s*")
_RECEIPT_HEAD_BYTES = 600  # three short lines; the student's own comments come after them


@dataclass(frozen=True)
class Attempt:
    username: str
    name: str
    sequence: int
    time: datetime


def attempts(
    found: list[tuple[re.Match[str], Entry]], assignment: str
) -> list[tuple[Attempt, Entry]]:
    """Each file with its attempt. Receipts come too, hidden, so that they count as litter."""
    # Both the title and the username may hold underscores; the title is what all files share.
    shared = shared_start(match["head"].split("_")[:-1] for match, _ in found)
    title = "".join(f"{word}_" for word in shared)
    if len({match["head"] for match, _ in found}) == 1 and title.startswith(f"{assignment}_"):
        title = f"{assignment}_"
    files = []
    for (head, clock), group in grouped(found, lambda f: (f[0]["head"], f[0]["clock"])).items():
        try:
            time = datetime.strptime(clock, "%Y-%m-%d-%H-%M-%S")
            time.astimezone()
        except (ValueError, OverflowError, OSError):
            continue
        student, _, date = _receipt([entry for match, entry in group if not match["file"]])
        username, name = head.removeprefix(title) if title else head.rpartition("_")[2], ""
        if (stated := _RECEIPT_STUDENT.fullmatch(student)) and head.endswith(stated["username"]):
            username, name = stated["username"], stated["name"]
        zone = _RECEIPT_ZONE.fullmatch(date)
        sequence = int(clock.replace("-", ""))
        attempt = Attempt(username, name, sequence, _placed(time, zone[1] if zone else ""))
        files += [(attempt, e if match["file"] else e.at(".receipt")) for match, e in group]
    return files


def _receipt(receipts: list[Entry]) -> list[str]:
    """The lines that name the student, the assignment and the date."""
    try:
        head = receipts[0].read(_RECEIPT_HEAD_BYTES) if receipts else b""
    except Refused:
        head = b""
    return [*decode(b"\n".join(head.splitlines()[:3])).splitlines(), "", "", ""][:3]


def _placed(clock: datetime, abbreviation: str) -> datetime:
    """The server's clock time in the receipt's zone, or else in this computer's."""
    local = clock.astimezone()
    if abbreviation in ("", local.tzname()):
        return local
    zone = _zones(clock.year).get(abbreviation)
    return clock.replace(tzinfo=zone) if zone else local


@cache
def _zones(year: int) -> dict[str, timezone]:
    """What each abbreviation most often means: CST is Chicago's more often than Shanghai's."""
    uses = Counter(
        (moment.tzname(), moment.utcoffset())
        for zone in map(ZoneInfo, sorted(available_timezones()))
        for moment in (datetime(year, season, 1, tzinfo=zone) for season in (1, 7))
    )
    return {
        name: timezone(offset)
        for (name, offset), _ in reversed(uses.most_common())
        if name and offset is not None
    }
