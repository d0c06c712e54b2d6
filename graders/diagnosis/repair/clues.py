"""What one traced run shows about the code, short of a repair."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from graders.diagnosis.repair.edit import ENTRYWISE, MATRIX_PRODUCTS, Scene, axes
from graders.diagnosis.tracing.reach import is_students, with_helpers
from graders.diagnosis.tracing.replica import Replica, Step
from graders.diagnosis.tracing.rewrite import Site


def misfit(scene: Scene) -> list[tuple[int, int, int, tuple[int, ...]]]:
    """The line, columns and shape of each array along the operation that raised."""
    failed = scene.run.failed
    if not failed or failed.name not in (*MATRIX_PRODUCTS, *ENTRYWISE):
        return []
    return [
        (site.node.lineno, site.node.col_offset, site.node.end_col_offset or 0, value.shape)
        for site, value in _operands(scene, failed)
        if scene.replica.line(site) and site.node.lineno == site.node.end_lineno and axes(value) > 0
    ]


def _operands(scene: Scene, step: Step) -> Iterator[tuple[Site, Any]]:
    """Its operands, with a chain of matrix products taken apart."""
    sites = step.site.operands
    if len(sites) < len(step.operands):  # a method, whose owner comes first
        sites = (step.site.owner, *sites)
    for site, value in zip(sites, step.operands, strict=False):
        inner = scene.step_at(site)
        if inner and inner.name in MATRIX_PRODUCTS and step.name in MATRIX_PRODUCTS:
            yield from _operands(scene, inner)
        elif site:
            yield site, value


def assembly_line(scene: Scene) -> int | None:
    """The line of the last operation that went into the result."""
    steps = [] if scene.run.error else scene.run.steps
    computed = (step for step in steps if not step.site.is_leaf)
    return next(filter(None, (scene.replica.line(s.site) for s in (*computed, *steps))), None)


def typed_size_line(replica: Replica) -> int | None:
    """The first line with a whole number that is no part of the arithmetic."""
    lines = (
        replica.line(site)
        for site in replica.sites
        if isinstance(site.node, ast.Constant) and site.role == "other"
        if type(site.node.value) is int and site.node.value > 0
    )
    return min(filter(None, lines), default=None)


def outside_arrays(function: Callable[..., Any]) -> list[str]:
    """The notebook's arrays that the code reads, in place of its arguments."""
    reached = with_helpers(function).values() if is_students(function) else ()
    return [name for values in reached for name, v in values.items() if isinstance(v, np.ndarray)]
