"""Costs, lift, scores by group and conformal intervals."""

import numpy as np
import pytest

from slang.models import conformal
from tests.support import rows_of, run_spec, tables_of

RANKED = {"x": np.arange(100), "y": np.where(np.arange(100) >= 80, "yes", "no"), "side": ["a", "b"] * 50}


def widening(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 5, rows)
    return {"x": x, "y": 10 * x + x * rng.exponential(size=rows)}


def test_costs_with_other_prices_are_told_apart():
    output = run_spec("y ~ x | null | resub; metrics(cost(fn=5), cost(fn=2), cost(1, 2)); scores", RANKED)
    found = {row["metric"]: row["value"] for row in rows_of(output, "scores")}
    assert found == pytest.approx({"cost(fp=1, fn=5)": 1, "cost(fp=1, fn=2)": 0.4})


def test_lift_of_a_perfect_model_and_of_none():
    output = run_spec("y ~ x | lda; null | resub; lift", RANKED)
    assert [row["gain"] for row in rows_of(output, "lift", model="lda")] == pytest.approx([0.5] + [1] * 9)
    assert [row["lift"] for row in rows_of(output, "lift", model="null")] == pytest.approx([1] * 10)


@pytest.mark.parametrize("scheme", ["cv(2)", "holdout(test=d)"])
def test_scores_by_a_column_outside_the_formula(scheme, tmp_path):
    rng = np.random.default_rng(1)
    side = rng.integers(2, size=400)
    y = np.where(np.arange(400) % 9, (1 + 4 * side) * rng.normal(size=400), np.nan)
    np.savetxt(
        path := tmp_path / "d.csv", np.c_[rng.random(400), y, side], "%g", ",", header="x,y,side", comments=""
    )
    spec = f'd <- read("{path}"); data(d)\nfit <- y ~ x | lm | {scheme}; metrics(rmse)\nscores(fit, by=side)'
    rows = rows_of(run_spec(spec), "scores")
    assert [row["group"] for row in rows] == ["0", "1"]
    for row, spread in zip(rows, (1, 5)):
        assert 0.7 * spread < row["low"] < row["value"] < row["high"] < 1.3 * spread


@pytest.mark.parametrize(
    "model", ["knn(k=30)", "ensemble(lm, knn)", "tune(knn(k=c(9, 30)), cv(2))", "target(log) |> knn(k=30)"]
)
def test_saved_intervals_hold_their_level_where_errors_are_small_or_large(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    new = widening(2000, 2)
    np.savetxt("new.csv", new["x"], header="x", comments="")
    spec = f'fit <- y ~ x | {model}\nsave(fit, "m.slm")\npredict(load("m.slm"), "new.csv", "prediction", 0.8)'
    (made,) = tables_of(run_spec(spec, widening(1500, 1)), "predict")
    inside = (made["low"].values <= new["y"]) & (new["y"] <= made["high"].values)
    assert 0.76 < inside.mean() < 0.84
    assert all(0.7 < inside[half].mean() < 0.9 for half in (new["x"] < 3, new["x"] > 3))


def test_intervals_allow_for_new_groups():
    rng = np.random.default_rng(1)
    group = np.arange(300) // 5
    data = {"g": group, "x": group + rng.random(300) / 100, "y": rng.normal(size=60)[group]}
    spec = """fit <- y ~ x | knn(k=1) | cv(3, group=g)
    predict(fit, mutate(head(mtcars, 1), x=9.5), interval="prediction")"""
    (row,) = rows_of(run_spec(spec, data), "predict")
    assert row["high"] - row["low"] > 3


def test_no_inner_fold_is_fitted_unless_intervals_are_asked_for(monkeypatch):
    monkeypatch.setattr(conformal, "_errors", None)
    assert (
        len(rows_of(run_spec('data("mtcars")\nfit <- mpg ~ wt | knn\npredict(fit, mtcars)'), "predict")) == 32
    )
