import numpy as np
import pytest

from slang.data.bundled import bundled_path
from slang.data.read import read_table
from slang.data.table import Table
from slang.reports.blocks import Chart, Text
from slang.session.session import Session


@pytest.fixture(scope="session")
def mtcars():
    return read_table(bundled_path("mtcars"))


@pytest.fixture(scope="session")
def mixed():
    """Makes a table with numbers, a factor, noise, groups, given folds and both kinds of target."""

    def make(rows=120, seed=0):
        rng = np.random.default_rng(seed)
        a, b, noise = rng.normal(size=(3, rows))
        kind = rng.choice(["p", "q", "r"], rows)
        y = 2 * a - b + (kind == "q") + rng.normal(size=rows)
        order = np.arange(rows)
        columns = {
            "a": a,
            "b": b,
            "noise": noise,
            "kind": kind,
            "y": y,
            "label": np.where(y > 1, "yes", "no"),
        }
        return Table.of(columns | {"person": order // 4, "part": order % 3})

    return make


@pytest.fixture(scope="session")
def study():
    """Gives a study's StudyResult, to look at its splits and fitted models."""

    def make(source, data):
        session = Session()
        output = session.run(f"fit <- {source}", data=data)
        assert not output.errors, output.errors
        return session.state.bindings["fit"]

    return make


class View:
    def __init__(self, output):
        self.blocks = [
            block for section in output.sections if section.shown for block in section.shown.blocks
        ]
        self.charts = [block for block in self.blocks if isinstance(block, Chart)]

    def texts(self, role):
        return [block.text for block in self.blocks if isinstance(block, Text) and block.role == role]


@pytest.fixture(scope="session")
def view():
    return View
