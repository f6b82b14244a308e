"""Expected values come from R 4.2 with rpart 4.1.19."""

from dataclasses import replace

import numpy as np
import pytest
from support import fit, make_data

from slang.core.errors import SlangError
from slang.core.notes import collecting
from slang.data.bundled import bundled_path
from slang.data.read import read_table
from slang.data.table import Column
from slang.formula.frame import Frame
from slang.models.learner import LEARNERS
from slang.models.trees.cart_fit import CartFitter


def table(name):
    return read_table(bundled_path(name))


def shown(model, column):
    return model.nodes()[column].tolist()


@pytest.fixture(scope="module")
def air():
    rows = table("airquality")
    rows = rows.take(~rows["Ozone"].missing)
    months = [["May", "Jun", "Jul", "Aug", "Sep"][month - 5] for month in rows["Month"].tolist()]
    return make_data(rows.with_columns({"Month": months}), "Ozone")


def test_iris_node_for_node():
    model = fit("rpart", make_data(table("iris"), "Species"))
    assert [tuple(row.values())[:6] for row in model.nodes().rows()] == [
        (1, "root", 150, 100, "setosa", False),
        (2, "Petal.Length < 2.45", 50, 0, "setosa", True),
        (3, "Petal.Length >= 2.45", 100, 50, "versicolor", False),
        (6, "Petal.Width < 1.75", 54, 5, "versicolor", True),
        (7, "Petal.Width >= 1.75", 46, 1, "virginica", True),
    ]
    assert shown(model, "prob_virginica")[3] == pytest.approx(5 / 54)
    assert model.glance().rows() == [{"n": 150, "leaves": 3, "size": 5}]


def test_two_class_subsets():
    columns = ["income", "age", "education", "relationship", "occupation", "capital.gain"]
    model = fit("rpart", make_data(table("census").select(columns), "income"), cp=0.003)
    assert shown(model, "n")[4:13] == [14761, 10329, 9807, 6067, 3740, 907, 2833, 1332, 1501]
    assert shown(model, "rule")[4] == "relationship in {Husband, Wife}"


@pytest.mark.parametrize(
    ("split", "sizes"),
    [
        ("gini", [1500, 220, 1280, 844, 634, 259, 205, 54, 375, 113, 262, 77, 185, 210, 436, 237, 199]),
        (
            "information",
            [1500, 1045, 414, 220, 194, 631, 255, 207, 48, 376, 106, 270, 139, 101, 38, 131, 455, 250, 205],
        ),
    ],
)
def test_impurity_measures(split, sizes):
    model = fit("rpart", make_data(table("segment"), "class"), split=split, cp=0.02)
    assert shown(model, "n") == sizes


def test_many_class_subsets():
    cars = table("mtcars")
    data = make_data({name: cars[name].as_factor() for name in ("carb", "cyl", "gear")}, "gear")
    rules = ["cyl = 8", "cyl in {4, 6}", "carb = 1", "cyl = 6", "cyl = 4", "carb in {2, 4, 6}"]
    assert shown(fit("rpart", data, minsplit=6), "rule")[1:] == rules


def test_ordered_factor_is_cut_in_order():
    cars = table("mtcars")
    data = make_data({"carb": replace(cars["carb"].as_factor(), ordered=True), "mpg": cars["mpg"]}, "mpg")
    rules = ["carb in {3, 4, 6, 8}", "carb in {1, 2}", "carb in {2, 3, 4, 6, 8}", "carb = 1"]
    assert shown(fit("rpart", data, minsplit=10), "rule")[1:] == rules


def test_regression_with_missing_values(air):
    model = fit("rpart", air, cp=0.002, minsplit=10)
    assert shown(model, "node")[:16] == [1, 2, 4, 8, 16, 17, 34, 35, 9, 18, 19, 38, 39, 78, 79, 5]
    assert shown(model, "n")[16:] == [37, 20, 7, 13, 5, 8, 17, 14, 3, 11, 3, 8, 3]
    assert model.importance()["variable"].tolist() == ["Temp", "Wind", "Month", "Day", "Solar.R"]
    assert model.importance()["importance"].values == pytest.approx(
        [71082.6111, 43437.6233, 17963.1202, 11380.9628, 2851.4287]
    )


@pytest.mark.parametrize(
    ("column", "expected"),
    [(2, [27.428571, 27.428571, 38.875, 104.333333]), (1, [27.428571, 29.444444, 80.125, 92.25])],
)
def test_surrogates_at_prediction(air, column, expected):
    values = air.x.values[[0, 29, 59, 89]]
    values[:, column] = np.nan
    model = fit("rpart", air, cp=0.002, minsplit=10)
    assert model.predict(Frame.of(values, air.x.variables)).values == pytest.approx(expected)


def test_cp_table(air):
    model = fit("rpart", air, cp=0.002, minsplit=10)
    cptable = model.cptable(air)
    assert cptable["nsplit"].tolist() == list(range(15))
    assert cptable["cp"].values[[0, 3, 9, 14]] == pytest.approx([0.4807182, 0.02689305, 0.005931408, 0.002])
    assert cptable["rel_error"].values[[1, 14]] == pytest.approx([0.5192818, 0.2113306])
    fitting = CartFitter(air, model.control)
    errors, spread = fitting.cross_validated(fitting.path(0.002), np.arange(len(air)) % 5)
    assert errors[[0, 3, 8, 14]] / fitting.root_loss == pytest.approx(
        [1.006971, 0.396685, 0.3421255, 0.367292]
    )
    assert spread[[0, 3, 14]] / fitting.root_loss == pytest.approx([0.1669456, 0.1325068, 0.1249909])
    assert fit("rpart", air, xval=0).cptable(air)["xerror"].missing.all()


@pytest.mark.parametrize("se", [0, 0.5, 1])
def test_se_rule_follows_the_cp_table(air, se):
    model = fit("rpart", air, cp=0, minsplit=6, se=se)
    rows = model.cptable(air).rows()
    least = min(rows, key=lambda row: row["xerror"])
    chosen = next(row for row in rows if row["xerror"] <= least["xerror"] + se * least["xstd"])
    assert model.glance()["leaves"].tolist() == [chosen["nsplit"] + 1]


def test_variants_equal_models_fitted_alone(air):
    variants = [(cp, se) for cp in (0.02, 0, 0.004, 0.1) for se in (None, 0, 1)]
    cps, ses = zip(*variants)
    settings = {"minsplit": 4, "minbucket": 1, "maxdepth": 30, "split": "gini", "xval": 10, "maxsurrogate": 5}
    together = LEARNERS["rpart"].run(
        air,
        np.random.default_rng(1),
        cp=cps,
        se=ses,
        method=None,
        weights=None,
        prior=None,
        loss=None,
        **settings,
    )
    for (cp, se), model in zip(variants, together):
        alone = fit("rpart", air, cp=cp, se=se, **settings)
        assert model.nodes().rows() == alone.nodes().rows()
        assert model.importance().rows() == alone.importance().rows()


def test_units_do_not_matter():
    cars = table("mtcars")
    wt, hp, mpg = (cars[name].values for name in ("wt", "hp", "mpg"))
    plain = fit("rpart", make_data({"wt": wt, "hp": hp, "y": mpg}, "y"), minsplit=4, cp=0)
    moved = fit("rpart", make_data({"wt": wt * 1e-9, "hp": hp + 1e9, "y": mpg * 1e6}, "y"), minsplit=4, cp=0)
    assert shown(plain, "n") == shown(moved, "n")
    assert shown(plain, "variable") == shown(moved, "variable")


def test_constant_target_is_not_split():
    data = make_data({"x": np.arange(50.0), "y": [0.1] * 50}, "y")
    assert shown(fit("rpart", data, cp=0), "predicted") == [0.1]


def test_many_levels_and_classes():
    levels = np.random.default_rng(0).integers(2000, size=6000)
    columns = {"g": Column(levels.astype(float)).as_factor(), "y": [f"c{level % 26}" for level in levels]}
    data = make_data(columns, "y")
    with collecting() as notes:
        model = fit("rpart", data, cp=0.001)
    assert (model.predict(data.x).predicted == data.y).all()
    assert notes[0].names == ("g",)


@pytest.mark.parametrize("given", [{"xval": 1}, {"xval": 0, "se": 1}, {"split": "information"}])
def test_refusals(air, given):
    with pytest.raises(SlangError, match=next(iter(given))):
        fit("rpart", air, **given)
