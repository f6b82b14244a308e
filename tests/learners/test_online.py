import numpy as np
import pytest
from support import fit, make_data

from slang.core.notes import collecting
from slang.models.networks.kernels import move_prototypes


def test_the_perceptron_separates_what_can_be_separated(iris):
    data = make_data({"x": iris.x.values[:, 2], "y": ["a"] * 50 + ["b"] * 100}, "y")
    with collecting() as notes:
        model = fit("perceptron", data)
    assert (model.predict(data.x).predicted == data.y).all()
    assert model.converged and not notes


def test_the_perceptron_says_when_it_cannot_and_its_average_is_calibrated():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    truth = 1 / (1 + np.exp(-2 * x))
    data = make_data({"x": x, "y": np.where(rng.random(3000) < truth, "yes", "no").tolist()}, "y")
    with collecting() as notes:
        model = fit("perceptron", data)
    assert "did not separate" in notes[0].message
    assert abs(model.predict(data.x).values[:, 1] - truth).max() < 0.06


def test_olvq1_steps_follow_kohonen():
    prototypes, rates = np.array([[0.0], [50.0]]), np.full(2, 0.3)
    rows, y = np.array([[10.0], [4.0]]), np.array([0, 1])
    move_prototypes(rows, y, np.arange(2), prototypes, np.arange(2), rates, 0.3, np.empty(0))
    assert prototypes[:, 0] == pytest.approx([3 - 0.3 / 1.3, 50])
    assert rates == pytest.approx([0.3, 0.3])


def test_lvq_learns_classes_that_no_line_separates():
    x, z = np.random.default_rng(0).uniform(-1, 1, (2, 600))
    data = make_data({"x": x, "z": z * 1000, "y": np.where(x * z > 0, "a", "b").tolist()}, "y")
    assert (fit("lvq", data, size=20).predict(data.x).predicted == data.y).mean() > 0.85


def test_lvq_keeps_a_prototype_for_every_class(iris):
    assert len(fit("lvq", iris, size=1).prototypes) == 3
