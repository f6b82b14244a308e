"""Tables that trip learners up, tried on those that work from distances, densities or gradients."""

import numpy as np
import pytest
from support import fit, make_data

from slang.models.learner import LEARNERS

NAMES = ["knn", "nb", "nn", "svm", "lda", "qda", "perceptron", "lvq", "boost"]
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def columns():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=120)
    numbers = {name: rng.normal(y) for name in "uv"}
    factors = {name: [f"l{each}" for each in (y + rng.integers(3, size=120))] for name in "fg"}
    return numbers | factors | {"y": ["abc"[each] for each in y]}


def probabilities(name, columns):
    data = make_data(columns, "y")
    values = fit(name, data).predict(data.x).values
    assert values.sum(axis=1) == pytest.approx(1)
    return values


@pytest.mark.parametrize("name", NAMES)
def test_the_order_of_columns_and_the_names_of_classes_do_not_matter(name, columns):
    renamed = [{"a": "z", "b": "x", "c": "y"}[each] for each in columns["y"]]
    changed = probabilities(name, dict(reversed(columns.items())) | {"y": renamed})
    assert changed[:, [2, 0, 1]] == pytest.approx(probabilities(name, columns), abs=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_a_class_of_one_and_constant_columns(name, iris_table):
    table = iris_table.take(np.arange(101)).with_columns({"same": [0.1] * 101, "word": ["w"] * 101})
    table = table.without("Species").with_columns({"y": table["Species"]})
    assert (probabilities(name, table).argmax(axis=1) == table["y"].values).mean() > 0.95


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("x", [[1, 2], [3, 3]])
def test_two_rows(name, x):
    assert probabilities(name, {"x": x, "y": ["a", "b"]}).shape == (2, 2)


@pytest.mark.parametrize("name", NAMES)
def test_no_rows_to_predict(name, iris):
    assert fit(name, iris).predict(iris.x.take(slice(0))).values.shape == (0, 3)


@pytest.mark.parametrize("name", [name for name in NAMES if "numbers" in LEARNERS[name].targets])
@pytest.mark.parametrize("rows", [2, 30])
def test_a_constant_target(name, rows):
    data = make_data({"x": np.arange(rows), "y": [0.1] * rows}, "y")
    assert fit(name, data).predict(data.x).values == pytest.approx(0.1)
