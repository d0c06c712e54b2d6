"""What a student's function can reach: its helpers, and the outside values that they name."""

import sys
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, TypeGuard


def is_students(value: object) -> TypeGuard[FunctionType]:
    """Is this a Python function from the notebook or a file beside it, not from a library?"""
    if not isinstance(value, FunctionType):
        return False
    package = str(value.__globals__.get("__name__")).partition(".")[0]
    installed = "-packages" in value.__code__.co_filename
    return not (installed or package == "graders" or package in sys.stdlib_module_names)


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def outside_values(function: FunctionType) -> dict[str, Any]:
    """The globals that the function names, and the variables that it closes over."""
    known = function.__globals__
    names = (name for code in nested_code(function.__code__) for name in code.co_names)
    values = {name: known[name] for name in names if name in known}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:  # not yet assigned
            continue
    return values


def with_helpers(function: FunctionType) -> dict[FunctionType, dict[str, Any]]:
    """The function and every helper that it can reach, each with its outside values."""
    reached: dict[FunctionType, dict[str, Any]] = {}
    waiting = [function]
    while waiting:
        if (current := waiting.pop()) not in reached:
            reached[current] = outside_values(current)
            waiting.extend(filter(is_students, reached[current].values()))
    return reached
