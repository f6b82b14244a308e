import numpy as np
import pytest
from support import fit, make_data

from slang.core.errors import SlangError


def least_loss(data, decay, size=2):
    return min(fit("nn", data, seed, size=size, decay=decay, maxit=1000).loss for seed in range(4))


def test_softmax_reaches_the_optimum_of_nnet(iris):
    assert least_loss(iris, 0.5, size=1) == pytest.approx(90.5928968, rel=1e-5)


def test_linear_output_reaches_the_optimum_of_nnet(mtcars):
    data = make_data(mtcars.select(["mpg", "wt", "hp"]), "mpg")
    assert least_loss(data, 0.1) == pytest.approx(4.84929961, rel=1e-5)


def test_two_classes_reach_the_optimum_of_nnet(mtcars):
    data = make_data(mtcars.select(["wt", "hp"]).with_columns({"am": mtcars["am"].as_factor()}), "am")
    assert least_loss(data, 0.1) == pytest.approx(10.6548412, rel=1e-5)


def test_many_rows_learn_a_curve_in_the_units_of_the_target():
    x = np.linspace(-3, 3, 9000)
    data = make_data({"x": x * 1e4, "y": 1e6 + 100 * np.sin(x)}, "y")
    assert np.std(fit("nn", data).predict(data.x).values - data.y) < 5


def test_glance_says_whether_it_stopped_at_maxit(iris):
    assert fit("nn", iris, maxit=3).glance().rows()[0]["converged"] is False
    assert fit("nn", iris, decay=1, maxit=1000).glance().rows()[0]["converged"] is True


def test_an_absurd_size_is_refused(iris):
    with pytest.raises(SlangError, match="working memory"):
        fit("nn", iris, size=10**8)
