"""The `target`, `calibrate` and `threshold(cost=)` steps."""

import numpy as np
import pytest

from tests.support import rows_of, run_spec


def scores(output, metric):
    return {row["model"]: row["value"] for row in rows_of(output, "scores", metric=metric, on="test")}


def skewed(rows=1500, slope=1.0):
    rng = np.random.default_rng(1)
    x = rng.uniform(size=rows)
    return {"x": x, "y": np.exp(slope * x + rng.normal(size=rows))}


def classes(rows=1200, signal=1.0):
    rng = np.random.default_rng(2)
    x = rng.normal(size=rows)
    copies = {f"x{at}": x + rng.normal(size=rows) / 10 for at in range(6)}
    return copies | {"y": np.where(signal * x + rng.logistic(size=rows) > 1, "yes", "no")}


@pytest.mark.parametrize("scale", ["log", "log1p", "sqrt"])
@pytest.mark.parametrize("model", ["lm", "knn(k=20)"])
def test_predictions_from_another_scale_have_the_targets_mean(scale, model):
    data = skewed()
    spec = f"y ~ x | mean = target({scale}) |> {model}; raw = target({scale}, FALSE) |> {model} | cv(2)"
    output = run_spec(f"{spec}; predictions", data)
    mean, raw = (
        np.mean([row["predicted"] for row in rows_of(output, "predictions", model=name)]) / data["y"].mean()
        for name in ("mean", "raw")
    )
    assert 0.93 < mean < 1.12 and raw < 0.85


def test_a_logged_forecast_is_the_lognormal_mean_within_bounds_taken_back():
    spec = 'data("airpassengers")\n{} | naive | forecast(9, level=95)'
    (*_, logged) = rows_of(run_spec(spec.format("log(passengers) ~ month")), "forecast")
    (*_, back) = rows_of(run_spec(spec.format("passengers ~ month | target(log)")), "forecast")
    spread = (logged["high_95"] - logged["predicted"]) / 1.959964
    assert back["predicted"] == pytest.approx(np.exp(logged["predicted"] + spread**2 / 2))
    assert back["low_95"] == pytest.approx(np.exp(logged["low_95"]))


def test_a_target_that_has_no_log_is_refused():
    output = run_spec("y ~ x | target(log) | lm", {"x": np.arange(30), "y": np.arange(30) % 3}, status=2)
    assert "above 0" in output.errors[0].message and "log1p" in output.errors[0].hint


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_calibration_mends_an_overconfident_model(method):
    spec = f"y ~ . | nb; mended = nb |> calibrate({method}); glm | cv(2); metrics(logloss); scores"
    found = scores(run_spec(spec, classes()), "logloss")
    assert found["mended"] < min(0.7 * found["nb"], 1.03 * found["glm"])


def test_a_threshold_by_cost_nears_the_best_one_though_the_probabilities_are_wrong():
    models = "nb; cheap = nb |> threshold(cost=c(fp=1, fn=5)); best = glm |> threshold(1 / 6)"
    found = scores(run_spec(f"y ~ . | {models} | cv(2); metrics(cost(1, 5)); scores", classes()), "cost")
    assert found["cheap"] < min(0.95 * found["nb"], 1.08 * found["best"])


def test_noise_scores_as_noise():
    output = run_spec("y ~ x | target(log) | lm; rpart | cv(3); metrics(r2); scores", skewed(400, slope=0))
    assert max(scores(output, "r2").values()) < 0.02
    models = "a = knn(k=1) |> calibrate; b = knn(k=1) |> threshold(cost=c(fp=1, fn=5))"
    output = run_spec(f"y ~ . | {models} | cv(3); metrics(logloss, cost(1, 5)); scores", classes(400, 0))
    assert 0.53 < scores(output, "logloss")["a"] < 0.66
    assert 0.62 < scores(output, "cost")["b"] < 0.82


@pytest.mark.parametrize("arguments", ["", "0.3, cost=c(fp=1, fn=2)", "cost=c(fp=1)", "cost=c(fp=0, fn=1)"])
def test_threshold_refuses_unclear_arguments(arguments):
    assert (
        "`cost`" in run_spec(f"y ~ . | nb |> threshold({arguments})", classes(50), status=2).errors[0].message
    )
