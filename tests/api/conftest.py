import pytest

import slang
from slang.models.learner import LEARNERS


@pytest.fixture
def iris():
    return slang.run("iris").table()


@pytest.fixture
def cars():
    return slang.run("mtcars").table()


@pytest.fixture(autouse=True)
def forget_registered_learners():
    yield
    LEARNERS.added.clear()


@pytest.fixture
def failing():
    """Registers `failing`, a model that passes every check and then cannot be fitted."""
    from sklearn.base import BaseEstimator, ClassifierMixin

    class Failing(ClassifierMixin, BaseEstimator):
        def fit(self, x, y):
            raise ArithmeticError("no luck")

    slang.register("failing", Failing)
