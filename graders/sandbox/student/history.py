"""Which names each cell assigned, and what they held before."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from graders.sandbox.limits import KB, MB

# Strings up to this length go along with their cell's reply, which saves asking for them.
_SHORT_TEXT = 4 * KB
_MOST_TEXTS = 50
# A larger value that a notebook has let go of is not kept alive: it would count as its memory.
_LARGEST_KEPT = MB


class History:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._known = dict(namespace)
        self._replaced: list[tuple[int, str, Any]] = []

    def record(self, cell: int) -> dict[str, str | None]:
        """The names that this cell assigned, each with its value if that is a short string."""
        before, self._known = self._known, dict(self._namespace)
        changed = {
            name: value
            for name, value in self._known.items()
            if before.get(name, before) is not value and type(name) is str
        }
        for name in (changed.keys() & before.keys()) | (before.keys() - self._known.keys()):
            if _size(before[name]) <= _LARGEST_KEPT:
                self._replaced.append((cell, name, before[name]))
        few = len(changed) <= _MOST_TEXTS
        return {
            name: value if few and type(value) is str and len(value) <= _SHORT_TEXT else None
            for name, value in changed.items()
        }

    @contextmanager
    def as_of(self, cells: int) -> Iterator[None]:
        """Lay the globals as they stood after so many cells over the present ones."""
        earlier = {name: value for cell, name, value in reversed(self._replaced) if cell >= cells}
        present = {name: self._namespace[name] for name in earlier if name in self._namespace}
        self._namespace.update(earlier)
        try:
            yield
        finally:
            for name in earlier:
                self._namespace.pop(name, None)
            self._namespace.update(present)


def _size(value: Any) -> int:
    try:
        return sys.getsizeof(value)
    except Exception:
        return 0
