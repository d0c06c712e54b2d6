"""The probe that watches an answer run, for the marks of a numerical derivative.

A mark counts only if the result depends on it, which clears a self-test inside the function.
"""

import dis
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from graders.checking.calls import hushed
from graders.diagnosis.assessment import Array
from graders.diagnosis.numerical.libraries import DIFFERENTIATES, LIBRARIES
from graders.diagnosis.repair.edit import SUMS, Changes, axes
from graders.diagnosis.tracing.reach import is_students, nested_code, with_helpers
from graders.diagnosis.tracing.replica import OutOfSteps, Replica, Run, Step, afterwards
from graders.diagnosis.tracing.rewrite import Site

# A difference this small a share of its operands has cancelled. Wider steps show as nudges.
CANCELLED = 0.01
# Dividing by the step makes the result at least this many times larger than the difference.
MAGNIFIED = 10
# A result that moves by this share of itself, when the mark is taken out, depended on it.
DEPENDS = 0.2
# Without a loop, a step is a small number, or comes from one of these.
SMALL = 0.1
_STEP_MAKERS = frozenset({"eye", "identity", "finfo", "spacing", "imag", "float_info"})
_LOOPS = bytes(code for name, code in dis.opmap.items() if "BACKWARD" in name)

_ZERO = afterwards(lambda value: value * 0)


class Mark(NamedTuple):
    kind: str
    site: Site
    removal: Changes
    removal_may_raise: bool = False


def watch(
    function: Callable[..., Any], batch: Sequence[Sequence[Any]], objective: Array | None
) -> tuple[str, int | None] | None:
    """Probe: the kind of evidence and its line. `objective` is its value on the first arguments."""
    if not is_students(function):
        library = _differentiator(function)
        return (library, None) if library else None
    if not _could_be_numerical(function):
        return None
    with hushed():
        replica = Replica(function)
        for mark in _telling_marks(replica, batch[0], objective):
            # Two numbers can cancel by chance on one input.
            again = (other.site for other in _telling_marks(replica, batch[-1], None))
            if mark.kind != "cancellation" or mark.site in again:
                return mark.kind, replica.line(mark.site)
    return None


def _could_be_numerical(function: FunctionType) -> bool:
    """Spares most right answers the cost of being traced."""
    for helper, outside in with_helpers(function).items():
        codes = list(nested_code(helper.__code__))
        defaults = (*(helper.__defaults__ or ()), *(helper.__kwdefaults__ or {}).values())
        values = (*outside.values(), *defaults, *(c for code in codes for c in code.co_consts))
        if any(map(_loops_or_steps, codes)) or any(map(_is_suspect, values)):
            return True
    return False


def _loops_or_steps(code: CodeType) -> bool:
    loops = not set(code.co_code[::2]).isdisjoint(_LOOPS)
    return loops or any(
        name in _STEP_MAKERS or DIFFERENTIATES.search(name) for name in code.co_names
    )


def _is_suspect(value: object) -> bool:
    if isinstance(value, float | complex):
        return isinstance(value, complex) or 0 < abs(value) <= SMALL
    return isinstance(value, CodeType) or bool(_differentiator(value))


def _differentiator(function: object) -> str:
    """The library, if this is one's routine for differentiating."""
    if not callable(function) or isinstance(function, ModuleType):
        return ""
    function = getattr(function, "__func__", function)
    if isinstance(function, FunctionType):  # wrappers borrow their __name__ and __module__
        module, name = function.__globals__.get("__name__"), function.__code__.co_qualname
    else:
        kind = function if isinstance(function, type) else type(function)
        module, name = kind.__module__, kind.__qualname__
    library = str(module).partition(".")[0]
    return library if library in LIBRARIES and DIFFERENTIATES.search(name) else ""


def _telling_marks(
    replica: Replica, arguments: Sequence[Any], objective: Array | None
) -> Iterator[Mark]:
    x = np.asarray(arguments[0])
    nudged: dict[Site, set[int]] = {}
    run = replica.run(arguments, {s: partial(_note_nudges, x, nudged, s) for s in replica.sites})
    if isinstance(run.error, OutOfSteps):
        # Too long to follow to its end, which a formula on such small inputs hardly is.
        stepping = (site for site, moved in nudged.items() if len(moved) > x.ndim)
        yield from (Mark("nudges", site, {}) for site in stepping)
    if run.value is None:
        return
    size = float(np.abs(run.value).max())
    for mark in (*_marks_in(run, size, x, objective), *_nudges(x, nudged)):
        other = replica.run(arguments, mark.removal)
        if other.value is None:
            if mark.removal_may_raise:
                yield mark
        elif other.value.shape != run.value.shape or not (
            np.abs(other.value - run.value).max() <= DEPENDS * size
        ):
            yield mark


def _marks_in(run: Run, size: float, x: Array, objective: Array | None) -> Iterator[Mark]:
    for step in run.steps:
        site = step.site
        if site.is_leaf:
            continue
        if library := _differentiator(step.function):
            is_array = axes(step.value) >= 0
            yield Mark(library, site, {site: _ZERO if is_array else _skip}, not is_array)
        elif _takes_imaginary_part(step):
            yield Mark("complex", site, {site: _ZERO})
        elif step.name in SUMS and len(step.operands) == 2 and _cancels(step):
            is_magnified = MAGNIFIED * np.abs(step.value).max() < size
            if is_magnified and all(_cancels(Step(*f)) for f in run.log if f[0] is site):
                yield Mark("cancellation", site, {site: _ZERO})
        elif step.name == "sub" and _is_objective_elsewhere(run, site.operands[0], x, objective):
            yield Mark("objective", site, {site: _ZERO})


def _skip(*_: object, **__: object) -> None:
    pass


def _takes_imaginary_part(step: Step) -> bool:
    named = step.name == "imag" or (step.function is getattr and step.operands[1] == "imag")
    return named and np.iscomplexobj(step.operands[0])


def _cancels(step: Step) -> bool:
    if axes(step.value) < 0 or isinstance(step.value, int | np.integer) or not np.size(step.value):
        return False
    return bool(np.abs(step.value).max() < CANCELLED * np.abs(step.operands[0]).max())


def _is_objective_elsewhere(run: Run, site: Site | None, x: Array, objective: Array | None) -> bool:
    """Does this site call the student's own objective, at some point other than x?"""
    call = run.step_at(site)
    if objective is None or not call or not call.calls_helper:
        return False
    if not call.operands or np.shape(call.operands[0]) != x.shape or np.all(call.operands[0] == x):
        return False
    try:
        value = call.function(x.copy(), *call.operands[1:], **call.keywords)
        return np.shape(value) == objective.shape and bool(np.allclose(value, objective))
    except Exception:
        return False


def _moved_entries(x: Array, value: Any) -> list[int]:
    """Where `value` differs from x, if it is x with one step along an axis, or a stack of such."""
    if type(value) is not np.ndarray or x.size < 2 or value.dtype.kind not in "fc":
        return []
    if value.shape == x.shape:
        moved = value != x
        # A symmetric matrix moves two entries at once. Zeroing an entry is not a step.
        few = 0 < np.count_nonzero(moved) <= min(x.ndim, x.size - 1)
        return np.flatnonzero(moved).tolist() if few and value[moved].all() else []
    if x.ndim == 1 and value.shape == (x.size, x.size):
        for steps in (value - x, value.T - x):
            if steps[0, 1] == 0 != steps[0, 0] and np.allclose(steps / steps[0, 0], np.eye(x.size)):
                return list(range(x.size))
    return []


def _note_nudges(
    x: Array, nudged: dict[Site, set[int]], site: Site, operation: Any, /, *args: Any, **kw: Any
) -> Any:
    value = operation(*args, **kw)
    if moved := _moved_entries(x, value):
        nudged.setdefault(site, set()).update(moved)
    return value


def _nudges(x: Array, nudged: dict[Site, set[int]]) -> Iterator[Mark]:
    def undo(value: Any) -> Any:
        if not _moved_entries(x, value):
            return value
        stacked_in_columns = value.shape != x.shape and value[0, 1] != x[1]
        return np.broadcast_to(x[:, None] if stacked_in_columns else x, value.shape).copy()

    if everywhere := [site for site, moved in nudged.items() if len(moved) == x.size]:
        yield Mark("nudges", everywhere[0], dict.fromkeys(nudged, afterwards(undo)))
