import numpy as np
import pytest
from support import fit, make_data

from slang.core.notes import collecting

DOUBTFUL = [70, 83, 133]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("lda", [0.253228225, 0.143391908, 0.729388128]), ("qda", [0.335944183, 0.154348331, 0.604961132])],
)
def test_posteriors_agree_with_mass_also_with_a_collinear_column(iris_table, iris, name, expected):
    assert fit(name, iris).predict(iris.x).values[DOUBTFUL, 1] == pytest.approx(expected)
    data = make_data(iris_table.with_columns({"sum": iris.x.values.sum(axis=1)}), "Species")
    with collecting() as notes:
        assert fit(name, data).predict(data.x).values[DOUBTFUL, 1] == pytest.approx(expected)
    assert "collinear" in notes[0].message


def test_priors_are_the_class_shares(iris):
    model = fit("lda", iris.take(np.r_[:20, 50:115]))
    assert model.predict(iris.x).values[DOUBTFUL, 1] == pytest.approx([0.85896722, 0.736884443, 0.993424666])


def test_tables_agree_with_mass(iris):
    model = fit("lda", iris)
    first = model.discriminants()["LD1"].values
    assert -first == pytest.approx([0.829377642, 1.534473068, -2.201211656, -2.810460309])
    assert model.glance().rows()[0]["share_LD1"] == pytest.approx(0.99121260497)


def test_lda_takes_more_columns_than_rows():
    x = np.random.default_rng(0).normal(size=(300, 60)) + np.arange(60) % 2 * 1.5
    data = make_data({f"x{i}": each for i, each in enumerate(x)} | {"y": list("ab") * 30}, "y")
    predicted = fit("lda", data.take(np.arange(30))).predict(data.x).predicted
    assert (predicted == data.y)[30:].mean() > 0.9


@pytest.mark.parametrize("name", ["lda", "qda"])
def test_a_term_constant_within_classes_decides(name):
    data = make_data({"x": [1, 5, 2, 4, 3, 2], "leak": [0.1] * 3 + [0.7] * 3, "y": list("aaabbb")}, "y")
    with collecting() as notes:
        assert (fit(name, data).predict(data.x).predicted == data.y).all()
    assert notes[0].names == ("leak",)


def test_qda_names_a_class_too_small_for_its_own_covariance(iris):
    with collecting() as notes:
        model = fit("qda", iris.take(np.arange(103)))
    assert notes[0].names == ("virginica",)
    assert (model.predict(iris.x).predicted == iris.y).mean() > 0.85
