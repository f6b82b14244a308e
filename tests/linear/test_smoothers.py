from dataclasses import replace

import numpy as np
import pytest
from support import fit, make_data, notes_of, rows_of, run_spec

from slang.core.errors import SlangError
from slang.core.notes import collecting
from slang.data.bundled import bundled_path
from slang.data.read import read_table
from slang.formula.frame import Frame
from slang.models.learner import LEARNERS

CARS = read_table(bundled_path("mtcars"))


def smooth(columns, target):
    data = make_data(columns, target)
    return replace(data, x=Frame.of(data.x.values, [replace(each, smooth=-1) for each in data.x.variables]))


def at(data, *rows):
    return Frame.of(np.array(rows, float).reshape(len(rows), -1), data.x.variables)


def test_gam_extrapolates_and_bounds_as_mgcv_does():
    data = smooth(CARS.select(["mpg", "hp"]), "mpg")
    model, x = fit("gam", data), at(data, 20, 100, 400)
    predicted = model.predict(x).values
    assert predicted == pytest.approx([34.5124152, 23.2325103, 14.7360449], rel=1e-3)
    reach = model.intervals(x, "confidence", 0.95)["high"] - predicted
    assert reach / 2.048 == pytest.approx([2.602971120, 0.751852874, 4.994473205], rel=3e-3)


def test_gam_on_more_values_than_knots_has_the_edf_of_mgcv():
    rng = np.random.default_rng(5)
    a, b = rng.uniform(size=(2, 3000))
    truth = np.sin(8 * a) + b
    data = smooth({"a": a, "b": b, "y": truth + rng.normal(size=3000) / 4}, "y")
    model = fit("gam", data)
    assert model.coef()["edf"].values[1:] == pytest.approx([8.7535, 3.5623], abs=0.02)
    assert np.std(model.predict(data.x).values - truth) < 0.03


def test_gam_shrinks_a_basis_that_the_data_cannot_fill():
    with collecting() as notes:
        model = fit("gam", smooth(CARS.select(["mpg", "cyl", "am", "wt"]), "mpg"))
    assert [each.names for each in notes] == [("cyl",), ("am",)]
    assert [each.spline.values.shape[1] for each in model.smooths] == [1, 8]


def test_loess_holds_its_edge_outside_the_training_range():
    x = np.linspace(0, 1, 50)
    data = make_data({"x": x, "y": x**2}, "y")
    assert fit("loess", data).predict(at(data, 0.31, 2, 50)).values == pytest.approx(
        [0.31**2, 1.005**2, 1.005**2]
    )


def test_loess_says_what_it_will_cost_before_it_starts():
    data = make_data(dict(zip("abcy", np.random.default_rng(6).normal(size=(4, 200_000)))), "y")
    resolve_params = LEARNERS["loess"].resolve_params
    with collecting() as notes:
        resolve_params(data, {"span": 0.75})
        assert not notes
        resolve_params(data, {"span": 0.01})
    assert "slow" in notes[0].message
    with pytest.raises(SlangError, match="hours"):
        resolve_params(data, {"span": 0.00005})


@pytest.mark.parametrize(
    ("columns", "message"), [(["model"], "only numbers"), (list(CARS.columns)[2:7], "1 to 4")]
)
def test_loess_refuses_what_r_does(columns, message):
    with pytest.raises(SlangError, match=message):
        fit("loess", make_data(CARS.select(["mpg", *columns]), "mpg"))


@pytest.mark.parametrize(
    "study", ["Ozone ~ s(Solar.R) + s(Wind) | gam", "Ozone ~ Solar.R + Wind | loess"], ids=["gam", "loess"]
)
def test_smoothers_leave_out_incomplete_rows(study):
    assert rows_of(run_spec(f'data("airquality")\n{study} | resub; glance'), "glance")[0]["n"] == 111


def test_loess_fits_tied_values_as_r_does():
    x = np.arange(1, 7).repeat(5)
    data = make_data({"x": x, "y": np.sin(x) + np.arange(1, 31) % 7 / 7}, "y")
    expected = [1.4211039745, 1.0114159947, 0.5611154829, -0.1006830655, -0.1858358218, -0.1869577603]
    assert fit("loess", data, degree=1).predict(data.x).values[::5] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("seed", range(10))
def test_loess_stays_within_the_targets_on_two_valued_predictors(seed):
    rng = np.random.default_rng(seed)
    data = make_data({"u": rng.integers(2, size=40), "v": rng.integers(2, size=40), "y": rng.random(40)}, "y")
    assert np.abs(fit("loess", data).predict(data.x).values - 0.5).max() < 0.5


def test_a_constant_target_is_not_called_separated():
    output = run_spec("y ~ s(x) | gam | resub; coef", {"x": np.arange(30.0), "y": np.full(30, 5.0)})
    assert rows_of(output, "coef")[0]["estimate"] == pytest.approx(5)
    assert not notes_of(output)
