import numpy as np
import pytest
from support import fit, make_data

from slang.data.table import Column
from slang.formula.frame import Frame


def test_iris_agrees_with_e1071(iris):
    shares = fit("nb", iris).predict(iris.x).values[[70, 83, 133], 1]
    assert shares == pytest.approx([0.160936052, 0.613435477, 0.711894831])


@pytest.mark.parametrize(
    ("laplace", "expected"),
    [(0, [0.712540604, 0.999612828, 3.92407422e-06]), (1, [0.01103133702, 0.99961282805, 0.00087126016])],
)
def test_zeros_and_missing_values_agree_with_e1071(laplace, expected):
    columns = {"f": [*"ppqqr", None, "r"], "x": [1, 2, None, 4, 4, 7, 5], "z": [0.1, 0.1, 0.1, 1, 2, 3, 4]}
    data = make_data(columns | {"y": list("aaabbbb")}, "y")
    new = Frame.of(np.array([[0, 4, None], [None, 2.5, 0.102], [2, None, 2]], float), data.x.variables)
    assert fit("nb", data, laplace=laplace).predict(new).values[:, 0] == pytest.approx(expected)


def test_a_declared_level_without_rows_counts_as_missing():
    data = make_data({"f": Column.coded([0, 0, 0, 1], "pqr"), "y": list("aaab")}, "y")
    new = Frame.of(np.array([[2.0]]), data.x.variables)
    assert fit("nb", data, laplace=1).predict(new).values[0] == pytest.approx([0.75, 0.25])


def test_a_class_with_no_values_of_a_variable_is_still_predicted():
    columns = {"x": [1, 2, None, None], "f": ["p", "q", None, None], "z": [0, 1, 10, 11], "y": list("aabb")}
    data = make_data(columns, "y")
    new = Frame.of(np.array([[1.5, 0, 10.5]]), data.x.variables)
    assert fit("nb", data).predict(new).values[0] == pytest.approx([0, 1])
