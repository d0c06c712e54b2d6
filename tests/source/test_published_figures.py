"""The shipped objectives and model solutions against figures from a public lesson."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import Ridge

from tests.shipped import answers


def model(name):
    return answers()[name].solution


def exercise(name):
    return answers()[name].exercise


@pytest.fixture
def rng():
    return np.random.default_rng(42)


def test_quadratic_form(rng):
    x, _, A = rng.standard_normal(4), rng.standard_normal(4), rng.standard_normal((4, 4))
    right = model("quadratic_grad")(x, A)
    plain = model("numerical_grad")(lambda x: x @ A @ x, x, 1e-5)
    measured = exercise("quadratic_grad").measure({"x": x, "A": A}).value
    assert right == approx(plain, abs=1e-10, rel=0)
    assert right == approx(measured, abs=1e-10, rel=0)
    gap = np.abs(2 * A @ x - measured).max()
    assert gap == approx(2.2, abs=0.05)
    assert gap / np.abs(measured).max() == approx(0.51, abs=0.005)


def test_hub():
    x, D, c = np.array([4.0, 3]), np.array([[2.0, 1], [7, 2], [5, 6]]), np.array([30.0, 50, 20])
    cost = exercise("hub_grad")
    value = cost.evaluate({"x": x, "D": D, "c": c})
    g, H = model("hub_grad")(x, D, c), model("hub_hess")(x, D, c)
    assert value == approx(306.212, abs=5e-4)
    assert g == approx([-32.546, 18.051], abs=5e-4)
    assert cost.measure({"x": x, "D": D, "c": c}).value == approx(g)

    def errors(H):
        steps = np.outer([2, 1, 0.5, 0.25], [0.6, 0.8])
        exact = [cost.evaluate({"x": x + s, "D": D, "c": c}) for s in steps]
        models = [model("taylor_model")(value, g, H, s) for s in steps]
        return [float(f"{error:.3g}") for error in np.abs(np.subtract(exact, models))]

    assert errors(0 * H) == [34.9, 8.23, 1.98, 0.483]
    assert errors(H) == [4.71, 0.688, 0.0920, 0.0118]


def test_logistic(rng):
    X = np.column_stack([np.ones(200), rng.standard_normal((200, 2))])
    y = 1.0 * (rng.random(200) < expit(X @ [-1, 2, -1.5]))
    w = np.array([0.3, -0.2, 0.5])
    measured = exercise("logistic_hess").measure({"w": w, "X": X, "y": y}).value
    for H in (measured, model("logistic_hess")(w, X, y)):
        assert np.linalg.eigvalsh(H) == approx([33.19, 45.82, 47.73], abs=0.005)

    def run(step, count, *rate):
        w, losses = np.zeros(3), []
        for _ in range(count):
            w = model(step)(w, X, y, *rate)
            losses.append(float(exercise("logistic_grad").evaluate({"w": w, "X": X, "y": y})))
        return w, losses

    w, newton = run("newton_step", 5)
    published = [89.1090771737, 82.1390890364, 81.3070395977, 81.2887610069, 81.2887496375]
    assert newton == approx(published, abs=1e-10, rel=0)
    assert w == approx([-1.0208, 1.9266, -1.5297], abs=5e-5)
    _, descent = run("descent_step", 60, 4 / np.linalg.eigvalsh(X.T @ X)[-1])
    assert next(k for k, loss in enumerate(descent, 1) if loss - newton[-1] < 1e-6) == 50


def test_ridge(rng):
    u, v, t = rng.poisson(6, 40), rng.normal(900, 250, 40) / 100, rng.integers(1, 60, 40)
    y = 300 + 120 * u + 45 * v - 8 * t + rng.normal(0, 150, 40)
    X = np.column_stack([np.ones(40), u, v, t])
    assert model("lstsq_solve")(X, y) == approx([283.455, 120.362, 58.024, -10.898], abs=5e-4)
    assert model("ridge_solve")(X, y, 50) == approx([18.51, 119.37, 75.6, -8.26], abs=0.005)
    w = model("ridge_intercept_solve")(X, y, 50)
    assert w[0] == approx(501.29, abs=0.005)
    assert w[1:] == approx([97.764, 50.328, -11.384], abs=5e-4)
    fitted = Ridge(50).fit(X[:, 1:], y)
    assert w == approx([fitted.intercept_, *fitted.coef_])
