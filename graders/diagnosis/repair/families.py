"""Every family of edits. Importing registers them, so the order of these lines matters."""

# isort: off
from graders.diagnosis.repair import products, shapes, calculus  # noqa: F401
from graders.diagnosis.repair.edit import FAMILIES

__all__ = ["FAMILIES"]
