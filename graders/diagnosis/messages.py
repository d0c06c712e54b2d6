"""Each mistake's headline, and a hint that points the way without giving the answer."""

from graders.diagnosis.assessment import Finding

MESSAGES = {
    "transpose": (
        "A transpose is missing, or is one too many.",
        "Write each factor's shape under it. Which index runs down the result, and which across?",
    ),
    "factor-two": (
        "Off by a factor of two.",
        "Differentiating a square brings down a 2, and some books put ½ in front to cancel it."
        " What does this objective have?",
    ),
    "assumed-symmetric": (
        "Right only for a symmetric matrix.",
        "Find the step where you treated a matrix and its transpose as the same thing.",
    ),
    "sign": (
        "A sign is flipped.",
        "Follow each minus through the chain rule. A gradient points uphill.",
    ),
    "mean-vs-sum": (
        "A mean and a sum are mixed up.",
        "Does the objective add up its terms, or average them? Its derivative does the same.",
    ),
    "constant-factor": (
        "Off by a constant factor.",
        "Carry the objective's constants through every step, and check which size each one counts.",
    ),
    "product-order": (
        "The factors of a product are in the wrong order.",
        "Matrices do not commute. Write each factor's shape: neighbouring sizes must agree.",
    ),
    "elementwise-vs-matrix": (
        "An entry-by-entry operation is mixed up with a matrix one.",
        "For each product or inverse, ask what shape it should have, and whether it sums over an"
        " index.",
    ),
    "missing-term": (
        "A term is missing.",
        "Mark every place where the variable appears. What does each appearance contribute?",
    ),
    "extra-term": (
        "Something is there that does not belong.",
        "Trace each piece back to the objective. A constant has no slope.",
    ),
    "missing-chain-factor": (
        "A factor from the chain rule is missing.",
        "Name each inner function and differentiate one layer at a time. Each leaves a factor.",
    ),
    "broadcasting": (
        "Values are spread along an axis where they do not belong.",
        "NumPy stretches a number or a vector to fit its neighbour. Compare the shapes on both"
        " sides of each +, -, * and /.",
    ),
    "shape": (
        "The result has the wrong shape.",
        "There is one slope for each entry of the variable. Which indices should be summed over,"
        " and which should stay?",
    ),
    "wrong-quantity": (
        "This is a different quantity from the one asked for.",
        "Read the task again: what is differentiated, with respect to what, and how many times?",
    ),
    "hard-coded-size": (
        "Right for only one size of input.",
        "Take every size from the arguments, with len or .shape.",
    ),
    "unrecognised": (
        "The values are not right.",
        "Work out one of the entries that are off by hand, and compare it with your steps.",
    ),
    "unanswered": ("Not answered yet.", ""),
    "raises": (
        "The code raises an error.",
        "Call the function yourself, on small inputs whose sizes all differ.",
    ),
    "no-return": (
        "The function returns nothing.",
        "Printing a value only shows it. Hand it back with `return`.",
    ),
    "not-finite": (
        "The result holds nan or infinity.",
        "Look for a division by zero, or the logarithm or root of a negative number.",
    ),
    "timeout": ("The code did not finish in time.", "Look for a loop that never ends."),
    "crashed": (
        "The code brought Python down.",
        "Look for a call that exits, or an array too large for memory.",
    ),
    "numerical-derivative": (
        "This computes the derivative without deriving it.",
        "Return your own formula. You may test it numerically, outside the function.",
    ),
    "unreadable": (
        "This could not be read as mathematics.",
        "Write one equation on each line, with the symbols of the statement.",
    ),
    "no-steps": (
        "The result is right, but the steps are missing.",
        "Start from the objective and show how you reach the result, one equation on each line.",
    ),
}


def finding(name: str, detail: str = "", line: int | None = None) -> Finding:
    title, hint = MESSAGES[name]
    return Finding(name, title, detail, hint, line)
