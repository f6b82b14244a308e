import numpy as np
import pytest
from support import fit, make_data

from slang.models import wide_factor


def table(classes):
    rng = np.random.default_rng(classes)
    codes, x = rng.integers(12, size=300), rng.normal(size=(2, 300))
    y = [f"c{each}" for each in (codes + (x[0] + rng.normal(size=300) > 0)) % classes]
    return {"a": x[0] + 1e6, "f": [f"l{code}" for code in codes], "b": x[1], "same": np.ones(300), "y": y}


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(("name", "params"), [("lda", {}), ("nn", {"maxit": 5})])
@pytest.mark.parametrize("absent", [None, 0, 3])
def test_a_wide_factor_gives_the_answers_of_its_columns(name, params, classes, absent, monkeypatch):
    whole = make_data(table(classes), "y")
    data = whole.take(np.flatnonzero(whole.x.values[:, 1] != absent))
    wanted = fit(name, data, **params).predict(whole.x).values
    monkeypatch.setattr(wide_factor, "FEWEST_LEVELS", 5)
    data = data.take(np.arange(len(data)))
    assert fit(name, data, **params).predict(whole.x).values == pytest.approx(wanted, abs=1e-6)
    assert "design" not in vars(data.x)
