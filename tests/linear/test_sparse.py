"""A model matrix that is mostly zeros is held as a sparse array, which must change no answer."""

import numpy as np
import pandas as pd
import pytest

import slang
from slang.formula import sparse


def table(rows=400):
    rng = np.random.default_rng(7)
    g, h, x = rng.integers(30, size=rows), rng.zipf(1.6, rows) % 12, rng.normal(size=rows)
    signal = x + rng.normal(size=30)[g] + (h == 1)
    words = {f"v{at}": rng.poisson(0.3, rows) for at in range(25)}
    return pd.DataFrame(
        {
            "g": [f"g{each}" for each in g],
            "h": [f"h{each}" for each in h],
            "x": x + 1e4,
            "same": 3.0,
            "w": rng.integers(3, size=rows),
            "y": signal + rng.normal(size=rows),
            "ok": np.where(signal + rng.logistic(size=rows) > 0, "yes", "no"),
            "grade": np.array(list("abc"))[np.digitize(signal + rng.logistic(size=rows), [-0.5, 1])],
            "n": rng.poisson(np.exp(signal / 3)),
        }
        | words
    )


@pytest.mark.parametrize(
    "study",
    [
        "y ~ x + same + g + h | lasso",
        "y ~ x + g + h | ridge(weights=w)",
        "y ~ x + g | lasso(adaptive=TRUE, lambda=0.05)",
        "y ~ . - w - ok - grade - n | glmnet(alpha=0.5, lambda=0.02)",
        "y ~ g * h | lasso(lambda=0.1)",
        "y ~ 0 + g | lasso(lambda=0.1); lm",
        "ok ~ x + g + h | lasso",
        "grade ~ x + g | glmnet(alpha=0.5, lambda=0.02)",
        "n ~ g + h + offset(v1 / 10) | lasso(family=poisson, lambda=0.01)",
        "n ~ g + h:v1 + x | glm(family=poisson, weights=w)",
        "y ~ v1 + v2 + v3 | lm",
    ],
)
def test_sparse_and_dense_matrices_give_one_fit(study, monkeypatch):
    spec = f"fit <- {study} | resub; coef\npredict(fit, d)"
    dense = slang.run(spec, table(), {"d": table()})
    made, build = [], sparse.sparse_design
    monkeypatch.setattr("slang.formula.layout.sparse_design", lambda *given: made.append(1) or build(*given))
    for name, value in {"FEWEST_COLUMNS": 0, "FEWEST_CELLS": 0, "MOST_FILLED": 1}.items():
        monkeypatch.setattr(sparse, name, value)
    found = slang.run(spec, table(), {"d": table()})
    assert found.ok
    assert made
    for name in ("coef", "predict"):
        pd.testing.assert_frame_equal(found.table(name), dense.table(name), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("model", ["lasso(lambda=0.01, ", "ridge(lambda=0.1, ", "lm("])
def test_a_column_that_is_zero_only_in_rows_without_weight_keeps_its_digits(model, monkeypatch):
    for name, value in {"FEWEST_COLUMNS": 0, "FEWEST_CELLS": 0, "MOST_FILLED": 1}.items():
        monkeypatch.setattr(sparse, name, value)
    rows = table().assign(w=lambda d: d.w // 2, time=lambda d: d.w * (d.x + 1.7e9), flat=lambda d: d.w * 7.1)
    found, wanted = (
        slang.run(f"y ~ time + flat + v1 | {model}weights=w) | resub; coef", each).table("coef").estimate
        for each in (rows, rows[rows.w > 0])
    )
    np.testing.assert_allclose(found, wanted, rtol=1e-4)
