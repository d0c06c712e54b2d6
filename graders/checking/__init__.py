"""Exercises, the inputs drawn for them, their measured truth, and the verdict."""

from graders.checking.calls import Outcome
from graders.checking.derivatives import Derivative, Gradient, Hessian, Jacobian
from graders.checking.differences import Estimate
from graders.checking.draw import RELATIVE_TOLERANCE, Draw
from graders.checking.exercise import ON_STATED, PUBLIC_SEED, Complaint, Exercise, observe
from graders.checking.functions import Function
from graders.checking.local import LocalSubject
from graders.checking.minimiser import Minimiser
from graders.checking.operands import Array, Matrix, Operand, Scalar, Vector
from graders.checking.products import ForwardProduct, ReverseProduct
from graders.checking.refutation import Refutation
from graders.checking.statement import Formula, OperandLine, Statement
from graders.checking.subject import NoResult, Subject
from graders.checking.values import Value

__all__ = [
    "ON_STATED",
    "PUBLIC_SEED",
    "RELATIVE_TOLERANCE",
    "Array",
    "Complaint",
    "Derivative",
    "Draw",
    "Estimate",
    "Exercise",
    "Formula",
    "ForwardProduct",
    "Function",
    "Gradient",
    "Hessian",
    "Jacobian",
    "LocalSubject",
    "Matrix",
    "Minimiser",
    "NoResult",
    "Operand",
    "OperandLine",
    "Outcome",
    "Refutation",
    "ReverseProduct",
    "Scalar",
    "Statement",
    "Subject",
    "Value",
    "Vector",
    "observe",
]
