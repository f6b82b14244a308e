"""Expected values come from J48 in Weka 3.6."""

import numpy as np
import pytest
from support import fit, make_data

from slang.data.bundled import bundled_path
from slang.data.read import read_table
from slang.data.table import Column
from slang.models.trees.quinlan_fit import C45Builder


def table(name):
    return read_table(bundled_path(name))


def summary(model, data):
    """Leaves, size, rows right and mean absolute error, as Weka prints them."""
    prediction, glance = model.predict(data.x), model.glance().rows()[0]
    error = np.abs(prediction.values - np.eye(len(data.classes))[data.y]).mean()
    return glance["leaves"], glance["size"], (prediction.predicted == data.y).sum(), round(error, 4)


@pytest.fixture(scope="module")
def air():
    rows = table("airquality").without("Day")
    return make_data(rows.with_columns({"Month": rows["Month"].as_factor()}), "Month")


def test_numbers():
    data = make_data(table("segment"), "class")
    assert summary(fit("c45", data), data) == (34, 67, 1485, 0.0048)


@pytest.mark.parametrize(
    ("rows", "expected"), [(3000, (154, 196, 2616, 0.1869)), (None, (719, 901, 28697, 0.1794))]
)
def test_many_way_splits_and_subtree_raising(rows, expected):
    data = make_data(table("census").take(slice(rows)), "income")
    assert summary(fit("c45", data), data) == expected


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, (26, 51, 114, 0.1486)),
        ({"unpruned": True}, (39, 77, 122, 0.1172)),
        ({"confidence": 0.05, "minobj": 5}, (11, 21, 90, 0.2055)),
    ],
)
def test_fractional_cases(air, given, expected):
    assert summary(fit("c45", air, **given), air) == expected


def test_nodes():
    nodes = fit("c45", make_data(table("iris"), "Species")).nodes().rows()
    assert [(row["rule"], row["depth"], row["n"], row["loss"]) for row in nodes if row["leaf"]] == [
        ("Petal.Width <= 0.6", 1, 50, 0),
        ("Petal.Length <= 4.9", 3, 48, 1),
        ("Petal.Width <= 1.5", 4, 3, 0),
        ("Petal.Width > 1.5", 4, 3, 1),
        ("Petal.Width > 1.7", 2, 46, 1),
    ]


def test_a_level_without_rows_answers_as_its_parent():
    data = make_data({"g": Column.coded([0] * 12 + [1] * 4, "abc"), "y": ["no"] * 12 + ["yes"] * 4}, "y")
    new = make_data({"g": Column.coded([1, 2, np.nan], "abc")})
    assert fit("c45", data).predict(new.x).values.tolist() == [[0, 1], [0.75, 0.25], [0.75, 0.25]]


def test_tiny_units():
    iris = table("iris")
    tiny = iris.with_columns({name: iris[name].values * 1e-9 for name in iris.without("Species").columns})
    plain, scaled = make_data(iris, "Species"), make_data(tiny, "Species")
    assert summary(fit("c45", scaled), scaled) == summary(fit("c45", plain), plain)


def test_fractions_outgrow_the_first_arrays():
    rng = np.random.default_rng(0)
    codes = rng.integers(30, size=(3, 900)).astype(float)
    y = [f"c{int(total) % 3}" for total in codes[0]]
    codes[rng.random(codes.shape) < 0.6] = np.nan
    data = make_data({f"g{i}": Column(each).as_factor() for i, each in enumerate(codes)} | {"y": y}, "y")
    nodes = fit("c45", data, unpruned=True, minobj=1).nodes()
    assert nodes["n"].values[nodes["leaf"].values > 0].sum() == pytest.approx(900)
    assert len(nodes) > 30


@pytest.mark.parametrize("seed", range(5))
def test_pruning_by_the_other_branches_alone_equals_sending_all_rows_down(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    x = rng.integers(6, size=(4, 1500))
    y = np.where(x[0] + x[1] + 3 * rng.normal(size=1500) > 5, "a", "b").tolist()
    a = np.where(rng.random(1500) < 0.03 * seed, np.nan, x[0])
    data = make_data({"a": a, "b": x[1], "c": x[2], "f": [f"l{each}" for each in x[3]], "y": y}, "y")
    quick = fit("c45", data, confidence=0.4).predict(data.x).values
    with monkeypatch.context() as patch:
        patch.setattr(C45Builder, "_settle", lambda builder: 0)
        assert fit("c45", data, confidence=0.4).predict(data.x).values == pytest.approx(quick)
