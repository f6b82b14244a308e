import numpy as np
import pytest
from support import fit, make_data

from slang.models.linear.floors import Floors
from slang.models.linear.step import TermSearch, toggled


def table(family, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(5, 150)) + rng.normal(size=150)
    eta = 0.7 * x[0] - 0.3 * x[1]
    y = {
        "gaussian": eta + rng.normal(size=150),
        "poisson": rng.poisson(np.exp(eta)).astype(float),
        "binomial": np.where(eta > rng.logistic(size=150), "a", "b").tolist(),
        "multinomial": [f"c{each}" for each in np.digitize(eta + rng.logistic(size=150), [-1, 1])],
    }[family]
    levels = rng.choice(list("pqr"), 150).tolist()
    return make_data({"f": levels} | {f"x{at}": each for at, each in enumerate(x)} | {"y": y}, "y")


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "multinomial"])
@pytest.mark.parametrize("terms", [[0, 1, 2, 3], [1, 4]])
def test_floors_lie_just_below_the_criteria(family, terms):
    for seed in range(3):
        search = TermSearch(table(family, seed), family, 2)
        now = search.fit(terms)
        floors = np.array(search.floors(now, list(range(6))))
        gaps = [search.score(search.fit(toggled(terms, term))) for term in range(6)] - floors
        assert gaps.min() >= 0
        assert gaps.min() < 0.5


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "multinomial"])
@pytest.mark.parametrize("direction", ["both", "forward"])
def test_floors_do_not_change_the_steps(family, direction, monkeypatch):
    data = table(family, 5)
    quick = fit("step", data, family=family, direction=direction)
    monkeypatch.setattr(Floors, "exist_for", lambda *_: False)
    assert len(quick.changes) > 1
    assert quick.changes == fit("step", data, family=family, direction=direction).changes
