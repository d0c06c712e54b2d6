"""What an exercise asks: its formula typeset, the shapes, and the layout convention."""

import re
from functools import cache

from graders.checking import Exercise, Formula, Statement
from graders.notation import name, to_mathml, to_text
from graders.pages.rendering import render


def statement_html(exercise: Exercise) -> str:
    return _typeset(exercise.statement)


def statement_text(exercise: Exercise) -> str:
    statement = exercise.statement
    operands = [
        f"  {line.name}: {', '.join(filter(None, [line.shape, line.description]))}"
        for line in statement.operands
    ]
    formulas = [f"  {_equation(formula)}" for formula in statement.formulas]
    lines = [statement.task, *formulas, "Arguments:", *operands]
    return "\n".join([*lines, f"Result: {statement.result}. {statement.convention}".strip()])


@cache  # every student's page repeats the same statements
def _typeset(statement: Statement) -> str:
    formulas = [(_mathml(formula), _equation(formula)) for formula in statement.formulas]
    return render("statement.html", statement=statement, formulas=formulas)


def _mathml(formula: Formula) -> str:
    if formula.tree is None:
        return ""
    pieces = re.findall(r"\w+|\S", formula.label)
    label = [name(piece) if piece.isidentifier() else piece for piece in pieces]
    # Two elements, or the brackets of f(x) would stretch to the height of a fraction.
    return to_mathml(*label, "=") + to_mathml(formula.tree)


def _equation(formula: Formula) -> str:
    text = formula.text if formula.tree is None else to_text(formula.tree)
    return f"{formula.label} = {text}" if formula.label else text
