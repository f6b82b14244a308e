"""Case weights in `rpart`, `rf` and `nn`."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support import fit, make_data


def noisy(target):
    rng = np.random.default_rng(1)
    a, f = rng.normal(size=80), rng.choice(list("pqrs"), 80)
    y = a + (f == "q") + rng.normal(size=80)
    return make_data({"a": a, "f": f, "y": y if target == "numbers" else np.where(y > 0, "u", "d")}, "y")


@pytest.mark.parametrize("target", ["numbers", "classes"])
def test_rpart_counts_a_weight_as_copies_except_in_the_least_sizes(target):
    data, counts = noisy(target), np.arange(80) % 4
    settings = {"minsplit": 2, "minbucket": 1, "maxdepth": 3}
    weighted = fit("rpart", replace(data, weights=counts * 1.0), **settings)
    copied = fit("rpart", data.take(np.repeat(np.arange(80), counts)), **settings)
    assert weighted.predict(data.x).values == pytest.approx(copied.predict(data.x).values)
    tiny = fit("rpart", replace(data, weights=np.full(80, 1 / 1024)))
    assert tiny.predict(data.x).values == pytest.approx(fit("rpart", data).predict(data.x).values)


@pytest.mark.parametrize(("name", "settings"), [("rf", {"ntree": 20, "nodesize": 200}), ("nn", {})])
def test_a_heavy_row_pulls_the_prediction_its_way(name, settings):
    data = make_data({"a": np.zeros(200), "y": np.arange(200) % 2}, "y")
    model = fit(name, replace(data, weights=1 + 3.0 * data.y), **settings)
    assert model.predict(data.x).values[0] == pytest.approx(0.8, abs=0.03)
