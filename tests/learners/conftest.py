import pytest
from support import make_data

from slang.data.bundled import bundled_path
from slang.data.read import read_table


@pytest.fixture(scope="session")
def iris_table():
    return read_table(bundled_path("iris"))


@pytest.fixture(scope="session")
def iris(iris_table):
    return make_data(iris_table, "Species")


@pytest.fixture(scope="session")
def mtcars():
    return read_table(bundled_path("mtcars"))


@pytest.fixture(scope="session")
def cars(mtcars):
    """`mpg ~ wt + hp + factor(cyl)`."""
    table = mtcars.select(["mpg", "wt", "hp"]).with_columns({"cyl": mtcars["cyl"].as_factor()})
    return make_data(table, "mpg")
