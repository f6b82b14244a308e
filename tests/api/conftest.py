import pytest

import slang
from slang.core.plugins import EXTENSIBLE
from slang.core.registry import registry


@pytest.fixture
def iris():
    return slang.run("iris").table()


@pytest.fixture
def cars():
    return slang.run("mtcars").table()


@pytest.fixture(autouse=True)
def forget_what_was_registered():
    yield
    for kind in EXTENSIBLE:
        registry(kind).added.clear()


@pytest.fixture
def failing():
    """Registers `failing`, a model that passes every check and then cannot be fitted."""
    from sklearn.base import BaseEstimator, ClassifierMixin

    class Failing(ClassifierMixin, BaseEstimator):
        def fit(self, x, y):
            raise ArithmeticError("no luck")

    slang.register("failing", Failing)
