import numpy as np
import pytest
from support import fit, make_data

from slang.core.errors import SlangError
from slang.data.bundled import bundled_path
from slang.data.read import read_table
from slang.formula.frame import Data
from slang.models.learner import LEARNERS

CARS = make_data(read_table(bundled_path("mtcars")).without("model"), "mpg")


def correlated(rows, columns, classes=0):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(columns, rows)) + rng.normal(size=rows)
    y = 2 * x[0] - x[1] + rng.normal(size=rows)
    target = [f"c{code}" for code in y.argsort().argsort() * classes // rows] if classes else y
    return make_data({f"x{i}": column for i, column in enumerate(x)} | {"y": target}, "y")


def test_inner_cross_validation_is_that_of_cv_glmnet(monkeypatch):
    # R was given these folds; for the cars also one sequence of lambdas, and thresh=1e-12.
    monkeypatch.setattr(Data, "folds", lambda data, count, rng: np.arange(len(data)) % count)
    model = fit("lasso", CARS)
    assert model.penalty == pytest.approx(1.535677584)
    assert fit("lasso", CARS, lambda_="min").penalty == pytest.approx(0.664758167)
    assert (model.validation.error[19], model.validation.spread[19]) == pytest.approx(
        (8.504892, 2.840859), rel=2e-3
    )
    iris = make_data(read_table(bundled_path("iris")).without("Petal.Length", "Petal.Width"), "Species")
    model = fit("lasso", iris)
    assert (model.penalty, model.validation.error[19]) == pytest.approx((0.017228018, 1.056727), rel=2e-3)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("shape", [(80, 6), (3000, 6), (30, 250)])
@pytest.mark.parametrize("alpha", [0.0, 0.4, 1.0])
def test_fits_meet_the_conditions_for_a_minimum(classes, shape, alpha):
    data, penalty = correlated(*shape, classes), 0.03
    model = fit("glmnet", data, alpha=alpha, lambda_=penalty)
    x, predicted = data.x.design, model.predict(data.x).values
    left = (
        (np.eye(classes)[data.y] - predicted)[:, classes == 2 :] if classes else (data.y - predicted)[:, None]
    )
    beta = model.coefficients[:, 1:] * x.std(axis=0)
    ridge = penalty * (1 - alpha) / (1 if classes else data.y.std())
    slopes = left.T @ (x / x.std(axis=0)) / len(x) - ridge * beta
    assert slopes[beta != 0] == pytest.approx(penalty * alpha * np.sign(beta[beta != 0]), abs=2e-5)
    assert (np.abs(slopes[beta == 0]) <= penalty * alpha + 2e-5).all()


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_each_lambda_of_a_shared_fit_equals_that_lambda_alone(classes):
    data, lambdas = correlated(60, 8, classes), (0.01, "1se", 0.2, 0.0001, "min")
    family = fit("glm", data).family
    together = LEARNERS["glmnet"].run(data, np.random.default_rng(1), 0.9, lambdas, family, None)
    for lambda_, model in zip(lambdas, together):
        assert (model.coefficients == fit("glmnet", data, alpha=0.9, lambda_=lambda_).coefficients).all()


@pytest.mark.parametrize(("name", "given"), [("lasso", {"lambda_": 0.7}), ("ridge", {}), ("lar", {})])
def test_the_path_goes_through_the_model(name, given):
    model = fit(name, CARS, **given)
    path = model.path(CARS)
    assert path["estimate"].values[path["chosen"].values == 1] == pytest.approx(
        model.coefficients[0, 1:], abs=5e-3
    )


@pytest.mark.parametrize("shape", [(50, 8), (12, 40)])
def test_lar_keeps_the_columns_in_use_equally_and_most_correlated(shape):
    data = correlated(*shape)
    z = (data.x.design - data.x.design.mean(axis=0)) / data.x.design.std(axis=0)
    for steps in range(1, 8):
        model = fit("lar", data, steps=steps)
        correlations = np.abs((data.y - model.predict(data.x).values) @ z)
        tied = np.isclose(correlations, correlations.max())
        assert (model.size, tied.sum()) == (steps, steps + 1)
        assert tied[model.coefficients[0, 1:] != 0].all()


def test_lar_ends_at_least_squares_and_passes_over_a_copy():
    table = read_table(bundled_path("mtcars")).without("model")
    data = make_data(table.with_columns({"copy": table["wt"]}), "mpg")
    model = fit("lar", data, steps=99)
    assert model.steps == 10
    assert model.predict(data.x).values == pytest.approx(fit("lm", data).predict(data.x).values)


def test_two_rows_cannot_be_cross_validated():
    with pytest.raises(SlangError, match="too few rows"):
        fit("lasso", CARS.take(np.array([0, 5])))


def test_ridge_reaches_its_optimum_with_many_rare_classes():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(400, 10)) + 0.5 * rng.normal(size=(400, 1))
    y = (0.6 * x[:, :8] @ rng.normal(size=(8, 100)) + rng.gumbel(size=(400, 100))).argmax(axis=1)
    data = make_data({f"x{at}": each for at, each in enumerate(x.T)} | {"y": [f"c{each}" for each in y]}, "y")
    model = fit("ridge", data, lambda_=0.01)
    errors = np.eye(len(data.classes))[data.y] - model.predict(data.x).values
    assert errors.T @ x / 400 == pytest.approx(0.01 * model.coefficients[:, 1:] * x.var(axis=0), abs=1e-6)
