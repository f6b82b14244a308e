import itertools
from dataclasses import replace

import numpy as np
import pytest
from support import fit, make_data

from slang.core.errors import SlangError
from slang.core.notes import collecting
from slang.data.bundled import bundled_path
from slang.data.read import read_table
from slang.formula.layout import Term

CARS = read_table(bundled_path("mtcars"))
CARS = CARS.with_columns({"am": CARS["am"].as_factor()})


def cars(target, *predictors):
    return make_data(CARS.select([target, *predictors]), target)


def estimates(model):
    return model.coef()["estimate"].values


def test_intervals_are_those_of_r():
    data = cars("mpg", "wt", "hp")
    model, x = fit("lm", data), data.x.take(slice(2))
    assert model.intervals(x, "prediction", 0.9)["low"] == pytest.approx([19.0692960, 18.0886286])
    assert model.intervals(x, "confidence", 0.95)["high"] == pytest.approx([24.6884272, 23.6507412])
    data = cars("am", "wt")
    model, x = fit("glm", data), data.x.take(slice(2))
    assert model.intervals(x, "confidence", 0.95)["low"] == pytest.approx([0.425350807, 0.298656612])
    with pytest.raises(SlangError, match="no prediction interval"):
        model.intervals(x, "prediction", 0.95)


@pytest.mark.parametrize(("name", "target"), [("lm", "mpg"), ("glm", "am")])
def test_units_and_origins_lose_no_coefficient(name, target):
    moved = {"wt": CARS["wt"].values * 1e-12, "hp": CARS["hp"].values + 1e12, target: CARS[target]}
    plain, found = fit(name, cars(target, "wt", "hp")).coef(), fit(name, make_data(moved, target)).coef()
    for column in ("estimate", "std_error"):
        assert found[column].values[1:] == pytest.approx(plain[column].values[1:] * [1e12, 1], rel=1e-6)


def test_later_columns_are_the_aliased_ones():
    a, b, c, y = np.random.default_rng(1).normal(size=(4, 30))
    columns = {"a": a, "constant": np.full(30, 0.1), "sum": a + b, "b": b, "near": a + 1e-5 * c, "y": y}
    with collecting() as notes:
        found = estimates(fit("lm", make_data(columns, "y")))
    assert notes[0].names == ("constant", "b")
    expected = np.linalg.lstsq(np.column_stack([np.ones(30), a, a + b, columns["near"]]), y)[0]
    assert found[~np.isnan(found)] == pytest.approx(expected, rel=1e-7)


def test_more_columns_than_rows_keeps_the_first():
    columns = dict(zip("yabcdefgh", np.random.default_rng(2).normal(size=(9, 5))))
    data = make_data(columns, "y")
    model = fit("lm", data)
    assert np.isnan(estimates(model)).tolist() == [False] * 5 + [True] * 4
    assert model.predict(data.x).values == pytest.approx(data.y)


def test_a_wide_sparse_design_with_empty_cells():
    rng = np.random.default_rng(3)
    levels = {name: [f"{name}{code}" for code in rng.integers(16, size=700)] for name in "ab"}
    data = make_data(levels | {"y": rng.poisson(20, 700)}, "y")
    layout = data.x.layout.with_terms([*data.x.layout.terms, Term("a:b", ((0,), (1,)))])
    data = replace(data, x=replace(data.x, layout=layout))
    cells = np.unique(data.x.values, axis=0, return_inverse=True)[1]
    means = (np.bincount(cells, data.y) / np.bincount(cells))[cells]
    for family in ("gaussian", "poisson"):
        model = fit("glm", data, family=family)
        assert len(model.kept) == cells.max() + 1 < 256
        assert model.predict(data.x).values == pytest.approx(means)


def test_coefficients_are_for_the_positive_class():
    data = cars("am", "wt")
    usual, turned = fit("glm", data), fit("glm", replace(data, positive=0))
    assert estimates(turned) == pytest.approx(-estimates(usual))
    assert turned.predict(data.x).values == pytest.approx(usual.predict(data.x).values)


def test_separation_is_named_only_where_it_is():
    data = cars("am", "wt", "hp")
    with collecting() as notes:
        fit("glm", data)
    assert not notes
    rare = CARS.select(["am", "wt"]).with_columns({"rare": np.arange(32.0) < 2})
    with collecting() as notes:
        fit("glm", make_data(rare, "am"))
    assert [(("separated" in each.message), each.names) for each in notes] == [(True, ("rare",))]


def test_rows_of_no_weight_do_not_count():
    data = cars("mpg", "wt", "hp")
    weighted = fit("lm", replace(data, weights=(np.arange(32) >= 10) * 1.0))
    assert weighted.glance().rows()[0] == pytest.approx(
        fit("lm", data.take(np.arange(10, 32))).glance().rows()[0]
    )


def test_forward_steps_work_with_more_columns_than_rows():
    x = np.random.default_rng(4).normal(size=(61, 40))
    data = make_data({f"x{i}": x[i] for i in range(60)} | {"y": 3 * x[7] - 2 * x[30] + x[60] / 10}, "y")
    assert fit("step", data, direction="forward", k=15).names == ("(Intercept)", "x7", "x30")
    with pytest.raises(SlangError, match="cannot start from 61 coefficients"):
        fit("step", data)


@pytest.mark.parametrize(
    ("target", "family", "message"),
    [
        ("am", "poisson", "needs numbers"),
        ("mpg", "binomial", "shares"),
        ("mpg", "multinomial", "needs classes"),
    ],
)
def test_a_family_must_suit_the_target(target, family, message):
    with pytest.raises(SlangError, match=message):
        fit("glm", cars(target, "wt"), family=family)


def test_infinite_values_are_refused():
    finite, infinite = np.arange(9.0), np.array([*range(8), np.inf])
    for name, (x, y) in itertools.product(
        ("lm", "step", "lasso", "lar", "gam", "loess"), itertools.permutations((finite, infinite))
    ):
        with pytest.raises(SlangError, match="infinite"):
            fit(name, make_data({"x": x, "y": y}, "y"))
