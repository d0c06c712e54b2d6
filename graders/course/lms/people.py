"""Give each sender a student id: the one they already have, or a new one."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

from graders.course.lms.layouts import Kind, Sender
from graders.course.lms.text import caseless, safe_name, sole_pairs, squeezed, words
from graders.grouping import grouped

# nbgrader puts ids into glob patterns, and its exchange splits names at "+".
_SPECIAL_TO_NBGRADER = re.compile(r"[\[\]{}+]|^[.-]+")


@dataclass(frozen=True)
class Person:
    id: str
    name: str = ""
    lms_id: str = ""
    email: str = ""


def identify(
    senders: Sequence[Sender], kind: Kind, known: Sequence[Person], earlier: Mapping[str, str]
) -> tuple[dict[Sender, Person], list[str]]:
    """Each sender's person, and notes on those who could not be told from a known student.

    `earlier` maps the keys already collected for this assignment to their student ids.
    In doubt a sender gets a new id, since a wrong match would mix up two students' work.
    """
    by_id = {person.id: person for person in known}
    found = {s: by_id[earlier[s.key]] for s in senders if s.key in earlier}
    claimed = {person.id for person in found.values()}
    if kind != "plain":  # a plain name may be spelt anew, but an LMS's id does not change
        claimed.update(earlier.values())
    usable = [person for person in known if person.id == safe_name(person.id)]
    for sender, person in _matches(senders, kind, usable):
        if sender not in found and person.id not in claimed:
            found[sender] = person
            claimed.add(person.id)

    strangers = [sender for sender in senders if sender not in found]
    known_names = {squeezed(person.name) for person in known} - {""}
    notes = []
    taken = {caseless(person.id) for person in known}
    for namesakes in grouped(strangers, lambda sender: _wished_id(sender, kind)).values():
        for sender in namesakes:
            ids = _possible_ids(sender, kind, alone=len(namesakes) == 1)
            found[sender] = Person(next(id for id in ids if caseless(id) not in taken))
            taken.add(caseless(found[sender].id))
            if squeezed(sender.name) in known_names:
                notes.append(f"{sender.name} shares a name, so has the new id {found[sender].id}.")
    return {sender: _updated(found[sender], sender, kind) for sender in senders}, notes


def _matches(
    senders: Sequence[Sender], kind: Kind, known: Sequence[Person]
) -> Iterator[tuple[Sender, Person]]:
    """Senders with the students they may be, best evidence first."""
    keys = [(caseless(sender.key), sender) for sender in senders]
    if kind == "plain":
        yield from sole_pairs(((s.key, s) for s in senders), ((p.id, p) for p in known))
    yield from sole_pairs(keys, ((caseless(person.lms_id), person) for person in known))
    if kind in ("canvas", "blackboard"):
        # Their ids last, so someone with another id is someone else. Moodle's are per assignment.
        known = [person for person in known if not person.lms_id]
    if kind != "moodle":
        yield from sole_pairs(keys, ((caseless(login), p) for p in known for login in _logins(p)))
    yield from sole_pairs(
        ((squeezed(sender.name), sender) for sender in senders),
        ((name, person) for person in known for name in _names(person, kind)),
    )


def _logins(person: Person) -> Iterable[str]:
    return person.id, person.email, person.email.partition("@")[0]


def _names(person: Person, kind: Kind) -> Iterable[str]:
    yield squeezed(person.name or person.id)
    if kind == "canvas":  # it runs the name together, surname first
        parts = words(person.name)
        yield from ("".join(parts[start:] + parts[:start]) for start in range(len(parts)))


def _wished_id(sender: Sender, kind: Kind) -> str:
    named = kind in ("canvas", "moodle") and "-".join(words(sender.name))
    return safe_name(_SPECIAL_TO_NBGRADER.sub("_", named or sender.key))


def _possible_ids(sender: Sender, kind: Kind, *, alone: bool) -> Iterator[str]:
    wish = _wished_id(sender, kind)
    if kind in ("canvas", "moodle") and sender.name:
        firsts = [wish] * alone + [safe_name(f"{wish}-{sender.key}")]
    else:
        firsts = [wish]
    return chain(firsts, (f"{firsts[-1]}-{number}" for number in count(2)))


def _updated(person: Person, sender: Sender, kind: Kind) -> Person:
    if kind == "plain":
        return person
    name = "" if kind == "canvas" else sender.name
    return replace(person, name=person.name or name, lms_id=sender.key)
