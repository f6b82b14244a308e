import numpy as np
import pytest
from support import fit, make_data

from slang.core.errors import SlangError
from slang.core.notes import collecting
from slang.models.calibration import coupled, platt
from slang.models.discriminants import smo, svm


@pytest.mark.parametrize(
    ("kernel", "wrong", "vectors"),
    [
        ("radial", [78, 84, 120, 134], 51),
        ("linear", [71, 73, 78, 84, 134], 29),
        ("polynomial", [107, 127, 128, 134, 135, 139, 150], 54),
        ("sigmoid", [42, 53, 55, 57, 71, 73, 77, 78, 84, 87, 106, 107, 118, 120, 123, 132, 136], 54),
    ],
)
@pytest.mark.parametrize("precomputed_rows", [0, 150])
def test_iris_agrees_with_e1071(monkeypatch, iris, kernel, wrong, vectors, precomputed_rows):
    monkeypatch.setattr(smo, "_MOST_ROWS_TO_PRECOMPUTE", precomputed_rows)
    model = fit("svm", iris, kernel=kernel)
    assert (np.flatnonzero(model.predict(iris.x).predicted != iris.y) + 1).tolist() == wrong
    assert model.glance().rows()[0]["support_vectors"] == vectors


def test_regression_with_a_factor_agrees_with_e1071(cars):
    predicted = fit("svm", cars, cost=2).predict(cars.x).values[:4]
    assert predicted == pytest.approx([21.6025700, 20.7060470, 25.5672253, 19.6312882], abs=0.01)


@pytest.mark.parametrize("kernel", ["radial", "linear"])
@pytest.mark.parametrize(("precomputed_rows", "cells"), [(300, 2**25), (0, 2**25), (0, 1)])
def test_the_solver_meets_the_conditions_for_an_optimum(monkeypatch, kernel, precomputed_rows, cells):
    monkeypatch.setattr(smo, "_MOST_ROWS_TO_PRECOMPUTE", precomputed_rows)
    monkeypatch.setattr(smo, "_MOST_CELLS_KEPT", cells)
    monkeypatch.setattr(smo, "_STEPS_A_ROUND", 20)
    rng = np.random.default_rng(0)
    rows, similarity = rng.normal(size=(300, 3)), smo.Kernel(kernel, 0.3, 3, 0.0)
    signs = np.sign(rows[:, 0] + rng.normal(size=300))
    weights, intercept = smo.Solver(rows, similarity)(np.arange(300), signs, 5 * signs)
    margins = signs * (similarity.between(rows, rows) @ weights + intercept)
    assert weights.sum() == pytest.approx(0, abs=1e-9)
    assert (weights * signs).min() == 0 and (weights * signs).max() == 5
    assert margins[abs(weights) < 5].min() > 0.998 and margins[weights != 0].max() < 1.002


def test_probabilities_are_near_the_true_ones():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1500)
    truth = 1 / (1 + np.exp(1 - 2 * x))
    data = make_data({"x": x, "y": np.where(rng.random(1500) < truth, "yes", "no").tolist()}, "y")
    assert abs(fit("svm", data, kernel="linear").predict(data.x).values[:, 1] - truth).max() < 0.06


def test_noise_that_it_memorises_gives_no_confidence():
    rng = np.random.default_rng(0)
    data = make_data({f"x{i}": rng.normal(size=200) for i in range(5)} | {"y": list("ab") * 100}, "y")
    prediction = fit("svm", data, gamma=2, cost=100).predict(data.x)
    assert (prediction.predicted == data.y).all()
    assert prediction.values.max() < 0.85


def test_coupling_recovers_consistent_probabilities():
    shares = np.array([0.5, 0.3, 0.15, 0.05])
    wins = shares[:, None] / (shares[:, None] + shares) * (1 - np.eye(4))
    assert coupled(wins[None])[0] == pytest.approx(shares)


def test_platt_stays_finite_on_separable_scores():
    slope, intercept = platt(np.repeat([1.0, -1.0], 8), np.arange(16) < 8)
    assert (slope, intercept) == pytest.approx((np.log(9), 0), abs=1e-3)


def test_it_warns_of_minutes_and_refuses_hours():
    def rows(count):
        return make_data({"x": np.arange(count), "y": np.arange(count)}, "y")

    with collecting() as notes:
        svm.svm.resolve_params(rows(50_000), svm.svm.defaults())
    assert "slow" in notes[0].message
    with pytest.raises(SlangError, match="hours"):
        svm.svm.resolve_params(rows(500_000), svm.svm.defaults())


@pytest.mark.parametrize(
    ("kernel", "units", "offset", "cost"),
    [("linear", 1, 0, 1e9), ("linear", 1, 1e4, 1), ("linear", 1e4, 0, 1), ("polynomial", 10, 20, 1)],
)
@pytest.mark.parametrize("seed", range(3))
def test_high_costs_and_large_units_reach_the_optimum(kernel, units, offset, cost, seed):
    rng = np.random.default_rng(seed)
    rows, similarity = rng.normal(size=(60, 3)).round(), smo.Kernel(kernel, 0.3, 3, 0.0)
    signs, rows = np.sign(rows[:, 0] + rng.normal(size=60)), rows * units + offset
    with collecting() as notes:
        weights, intercept = smo.Solver(rows, similarity)(np.arange(60), signs, cost * signs)
    margins = signs * (similarity.between(rows, rows) @ weights + intercept)
    assert not notes
    assert weights.sum() == pytest.approx(0, abs=1e-6 * cost)
    assert (weights * signs).min() >= 0 and (weights * signs).max() <= cost
    assert margins[abs(weights) < cost].min() > 0.99 and margins[weights != 0].max() < 1.01


def test_an_unscaled_linear_fit_ignores_an_offset():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 50))
    near, far = (make_data({"x": x + offset, "y": x + noise}, "y") for offset in (0, 1e9))
    expected, found = (fit("svm", each, kernel="linear", scale=False).predict(each.x) for each in (near, far))
    assert found.values == pytest.approx(expected.values, abs=0.01)


def test_a_fit_beyond_double_precision_is_refused(iris):
    with pytest.raises(SlangError, match="Rounding would spoil"):
        fit("svm", iris, kernel="linear", cost=1e18)


def test_a_kernel_that_overflows_is_an_error(iris):
    with pytest.raises(SlangError, match="overflows"):
        fit("svm", iris, kernel="polynomial", degree=500)
