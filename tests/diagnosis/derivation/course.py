"""The course's derivation exercises, each with a model answer."""

from graders.checking import Gradient, Hessian, Jacobian, Matrix, Scalar, Vector
from graders.diagnosis.derivation import assess_derivation

SQUARE = {"x": Vector("n"), "A": Matrix("n", "n")}
TALL = {"x": Vector("n"), "A": Matrix("m", "n"), "b": Vector("m")}
DATA = {"w": Vector("d"), "X": Matrix("n", "d"), "y": Vector("n")}
RIDGE = {**DATA, "alpha": Scalar(positive=True)}
LOGISTIC = {
    "where": {"z": "X w", "p": "sigmoid(X w)", "S": "diag(p ⊙ (1 - p))"},
    **DATA,
    "y": Vector("n", values=(0, 1)),
}
POINTS = {"x": Vector("n"), "D": Matrix("m", "n")}
HUB = {**POINTS, "c": Vector("m", positive=True)}
LOG_LOSS = "sum_i (log(1 + exp(z_i)) - y_i z_i)"
PENALISED = "||X w - y||^2 + alpha ||w||^2"

COURSE = {
    "linear_grad": (Gradient("a^T x", x=Vector("n"), a=Vector("n"), formula_only=True), "a"),
    "quadratic_grad": (Gradient("x^T A x", **SQUARE), "(A + A^T) x"),
    "quadratic_hess": (Hessian("x^T A x", **SQUARE), "A + A^T"),
    "lstsq_grad": (Gradient("||A x - b||^2", **TALL), "2 A^T (A x - b)"),
    "lstsq_hess": (Hessian("||A x - b||^2", **TALL), "2 A^T A"),
    "affine_jac": (Jacobian("A x + b", **TALL, formula_only=True), "A"),
    "frobenius_grad": (
        Gradient("||X W - Y||_F^2", W=Matrix("d", "k"), X=Matrix("n", "d"), Y=Matrix("n", "k")),
        "2 X^T (X W - Y)",
    ),
    "logdet_grad": (Gradient("log det S", S=Matrix("n", "n", positive_determinant=True)), "S^-T"),
    "logistic_grad": (Gradient(LOG_LOSS, **LOGISTIC), "X^T (p - y)"),
    "logistic_hess": (Hessian(LOG_LOSS, **LOGISTIC), "X^T S X"),
    "mse_grad": (Gradient("(1/n) ||X w - y||^2", **DATA), "(2/n) X^T (X w - y)"),
    "ridge_grad": (Gradient(PENALISED, **RIDGE), "2 X^T (X w - y) + 2 alpha w"),
    "ridge_hess": (Hessian(PENALISED, **RIDGE), "2 X^T X + 2 alpha I"),
    "distance_jac": (Jacobian("[||x - D_k||]_k", **POINTS), "[(x - D_k) / ||x - D_k||]_k"),
    "hub_grad": (Gradient("sum_k c_k ||x - D_k||", **HUB), "sum_k c_k (x - D_k) / ||x - D_k||"),
    "hub_hess": (
        Hessian("sum_k c_k ||x - D_k||", **HUB),
        "sum_k c_k (I / ||x - D_k|| - (x - D_k) (x - D_k)^T / ||x - D_k||^3)",
    ),
}


def assess(exercise, text, seed=7, **options):
    stated, model = COURSE[exercise]
    return assess_derivation(stated, text, seed=seed, **{"model": model, **options})
