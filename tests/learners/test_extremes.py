"""Constant targets, and values near the ends of floating point."""

import numpy as np
import pytest
from support import fit, make_data, run_spec

from slang.models.learner import LEARNERS
from slang.models.linear.descent import Descent
from slang.models.linear.families import GlmResponse

SUPERVISED = "glm lasso lda qda nb knn svm nn perceptron lvq"
REGRESSORS = "lm glm step ridge lasso glmnet lar gam loess rpart rf boost knn nn svm"


@pytest.fixture(scope="module")
def columns():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 3
    return {name: rng.normal(2 * y) for name in "uvw"} | {"y": ["abc"[each] for each in y]}


@pytest.fixture
def steps(monkeypatch):
    """Counts the steps of penalised fits."""
    taken = []
    monkeypatch.setattr("slang.models.linear.descent.checkpoint", lambda: taken.append(1))
    return taken


@pytest.mark.parametrize("name", REGRESSORS.split())
@pytest.mark.parametrize("value", [0, 0.1, 5, 1e12 + 0.1])
def test_a_constant_target_is_predicted_in_few_steps(name, value, columns, steps):
    data = make_data(columns | {"same": [0.3] * 60, "y": [value] * 60}, "y")
    assert fit(name, data).predict(data.x).values == pytest.approx(value)
    assert len(steps) < 50


@pytest.mark.parametrize("rows", [8, 30])
@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_the_lasso_of_a_constant_has_no_slopes(rows, family, steps):
    x = np.random.default_rng(0).normal(size=(10, rows))
    data = make_data({f"x{at}": each for at, each in enumerate(x)} | {"y": [5] * rows}, "y")
    assert fit("lasso", data, family=family).size == 0
    assert len(steps) < 50


def test_a_penalised_fit_that_stalls_gives_up(steps):
    class Stalled(Descent):
        def step(self, l1, l2, tolerance, is_slow):
            return 1.0

    response = GlmResponse.of(make_data({"x": [1, 2], "y": [1, 2]}, "y"), "gaussian")
    stalled = Stalled(np.ones((1, 2)), response, np.full((1, 2), 0.5), np.zeros((1, 1, 1)))
    assert not stalled.solve(np.zeros((1, 1)), np.zeros((1, 1)), 1e-9)
    assert len(steps) < 50


@pytest.mark.parametrize("name", [*SUPERVISED.split(), "gmm", "lof"])
@pytest.mark.parametrize("size", [1e160, -1e300])
def test_a_row_far_away_gets_finite_answers(name, size, columns):
    is_supervised = "classes" in LEARNERS[name].targets
    data = make_data(columns, "y") if is_supervised else make_data({"u": columns["u"], "v": columns["v"]})
    far = make_data({variable.name: [size] for variable in data.x.variables})
    with np.errstate(over="ignore", invalid="ignore"):
        answer = fit(name, data, **{"k": 2} if name == "gmm" else {}).predict(far.x)
    assert all(np.isfinite(each).all() for each in [answer.values, *answer.extra.values()])


def test_far_away_qda_takes_the_widest_class():
    x = np.random.default_rng(0).normal(size=60) * np.tile([1, 5, 1], 20)
    model = fit("qda", make_data({"x": x, "y": list("abc") * 20}, "y"))
    assert model.predict(make_data({"x": [1e160, -1e160]}).x).values.tolist() == [[0, 1, 0]] * 2


@pytest.mark.parametrize("name", ["lda", "qda"])
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_discriminants_do_not_depend_on_units(name, unit, columns):
    """An interaction can reach these sizes when no variable does."""
    plain, scaled = make_data(columns, "y"), make_data(columns | {"u": columns["u"] * unit}, "y")
    expected = fit(name, plain).predict(plain.x).values
    assert fit(name, scaled).predict(scaled.x).values == pytest.approx(expected)


@pytest.mark.parametrize("name", ["glm", "qda", "svm", "perceptron", "lvq"])
def test_an_interaction_that_overflows_gets_finite_answers(name, columns):
    far = "mutate(head(predictions(fit), 1), u=1e160, v=1e160)"
    study = f"fit <- y ~ u * v | {name} | resub\npredict(fit, {far})"
    (row,) = run_spec(study, columns).sections[-1].shown.tables[0].rows()
    assert row["prob_a"] + row["prob_b"] + row["prob_c"] == pytest.approx(1)
