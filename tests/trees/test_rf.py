"""Ranges come from R's randomForest 4.7."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import fit, make_data

import slang
from slang.core.errors import SlangError
from slang.data.bundled import bundled_path
from slang.data.read import read_table
from slang.data.table import Column
from slang.formula.frame import Data, Frame
from slang.formula.layout import Variable
from slang.models.learner import LEARNERS
from slang.models.trees import forest_fit
from slang.models.trees.forest_fit import bags
from slang.models.trees.ranks import rank_coded


def table(name):
    return read_table(bundled_path(name))


@pytest.fixture(scope="module")
def census():
    return table("census").take(slice(1500))


def test_census_error():
    data = make_data(table("census").without("fnlwgt", "education.num", "native.country"), "income")
    glance = fit("rf", data, ntree=101).glance(data).rows()[0]
    assert glance["mtry"] == 3
    assert 0.130 < glance["oob_error"] < 0.140


@pytest.mark.parametrize(
    ("name", "target", "nodesize", "leaves", "importance"),
    [
        ("iris", "Species", None, 8.72, 44),
        ("iris", "Species", 10, 6.01, 44),
        ("mtcars", "mpg", None, 10.03, 248),
        ("mtcars", "mpg", 20, 2.59, 185),
    ],
)
def test_tree_size_and_importance(name, target, nodesize, leaves, importance):
    model = fit("rf", make_data(table(name).without("model"), target), ntree=2000, nodesize=nodesize)
    assert (len(model.trees.nodes) / 2000 + 1) / 2 == pytest.approx(leaves, rel=0.03)
    assert model.importance()["importance"].values[0] == pytest.approx(importance, rel=0.1)


@pytest.mark.parametrize("levels", [5, 63, 64, 3000])
@pytest.mark.parametrize("classes", [0, 2, 26])
def test_a_full_tree_fits_its_bag(levels, classes):
    rng = np.random.default_rng(levels + classes)
    y = rng.integers(classes or 1000, size=4000).astype(float)
    columns = {
        "g": Column(rng.integers(levels, size=4000).astype(float)).as_factor(),
        "x": 1e9 + rng.permutation(4000) * 2.0**-23,  # neighbouring doubles
        "y": Column(y).as_factor() if classes else y,
    }
    data = make_data(columns, "y")
    model = fit("rf", data, ntree=1, mtry=2, nodesize=1)
    in_bag = np.unpackbits(bags(model.seeds, data)[0], bitorder="little") > 0
    assert in_bag.mean() == pytest.approx(1 - 1 / np.e, abs=0.02)
    assert (model.predict(data.x).predicted == data.y)[in_bag].all()
    held_out = model.oob(data).values
    assert np.isnan(held_out[in_bag]).all()
    assert (held_out[~in_bag] == model.predict(data.x).values[~in_bag]).all()


def test_a_tree_as_deep_as_its_data():
    # Rows repeat so that each is in the bag, and classes alternate so that each split peels off few.
    x = np.repeat(np.arange(3000.0), 25)
    data = make_data({"x": x, "y": Column(x % 2).as_factor()}, "y")
    assert (fit("rf", data, ntree=1).predict(data.x).predicted == data.y).all()


def test_variants_equal_forests_grown_alone(census):
    data = make_data(census, "age")
    together = LEARNERS["rf"].run(
        data, np.random.default_rng(1), ntree=(7, 60, 40), mtry=4, nodesize=5, weights=None
    )
    for model, prediction in zip(together, type(together[0]).predict_together(together, data.x)):
        alone = fit("rf", data, ntree=len(model.trees))
        assert (prediction.values == alone.predict(data.x).values).all()
        assert model.importance().rows() == alone.importance().rows()
        assert model.glance(data).rows() == alone.glance(data).rows()


@pytest.mark.parametrize("target", ["income", "occupation"])
def test_column_order_and_class_names_do_not_matter(census, target):
    data = make_data(census, target)
    other = make_data(census.select(reversed(census.columns)), target)
    other = replace(other, y=len(other.classes) - 1 - other.y, classes=other.classes[::-1])
    votes = fit("rf", data, ntree=10).predict(data.x).values
    assert (fit("rf", other, ntree=10).predict(other.x).values[:, ::-1] == votes).all()


def test_a_factor_of_noise_does_not_crowd_out_the_signal():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    noise = Column(rng.integers(500, size=2000).astype(float)).as_factor()
    data = make_data(
        {"x": x, "g": noise, "y": Column((x + rng.normal(size=2000) / 2 > 0) * 1.0).as_factor()}, "y"
    )
    assert fit("rf", data, ntree=20, mtry=2).importance()["variable"].tolist() == ["x", "g"]


def test_mtry_above_the_predictors():
    with pytest.raises(SlangError, match="only 4 predictors"):
        fit("rf", make_data(table("iris"), "Species"), mtry=5)


def test_a_forest_too_large_to_keep_is_refused_at_once():
    with pytest.raises(SlangError, match="100,000 trees"):
        fit("rf", make_data(table("census"), "age"), ntree=100_000)


@pytest.mark.parametrize("start", [1.7e9, 1e60, 1e-60])
def test_values_that_single_precision_cannot_tell_apart_are_cut_exactly(start):
    x = start * (1 + np.arange(400) * 1e-12)
    rows = pd.DataFrame({"x": x, "y": np.repeat(["a", "b"], 200)})
    found = slang.run("fit <- y ~ x | rf(ntree=25)\npredict(fit, new)", rows, {"new": rows}).table("predict")
    assert (found["predicted"] != rows["y"]).sum() <= 2


def test_merged_ranks_are_cut_between_their_values(monkeypatch):
    monkeypatch.setattr(forest_fit, "CODES", 50)
    x = np.random.default_rng(1).permutation(403).astype(float)
    data = Data(Frame.of(x[:, None], [Variable("x")]), (x >= 198).astype(np.intp), ("a", "b"))
    trees, _ = forest_fit.grow_forest(data, np.arange(20, dtype=np.uint64), 1, 1)
    # Nine values share a code, so the classes part between two codes.
    assert trees.nodes[trees.starts[:-1, 0], 0].view(float).tolist() == [197.5] * 20


def test_ranks_are_those_of_each_column_alone():
    values = np.random.default_rng(1).choice([np.nan, 0, 1, 2, 2, 3], (40, 9))
    variables = [Variable(f"x{at}", tuple("abcd") if at % 4 == 1 else ()) for at in range(9)]
    codes, distinct = rank_coded(Frame.of(values, variables), range(8, -1, -1))
    for column, own, known in zip(values.T[::-1], codes, distinct, strict=True):
        assert known.tolist() == [0, 1, 2, 3]
        assert own.tolist() == np.nan_to_num(column, nan=4).tolist()
