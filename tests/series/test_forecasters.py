"""The forecasters, against R's forecast 8.20."""

import subprocess
import sys

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec

from slang.models.forecasting.forecaster import SmoothingModel

AIR = 'data("airpassengers")\npassengers ~ month'
ALL = "naive; snaive; drift; ets; arima; theta; stl"


def column(output, name, **keys):
    return np.array([row[name] for row in rows_of(output, "forecast", **keys)], float)


def forecast(y, models, steps=9):
    return run_spec(f"y ~ t | {models} | forecast({steps})", {"t": np.arange(len(y)), "y": y})


@pytest.mark.parametrize(
    ("model", "tolerance", "in_r"),
    [
        ("naive", 1e-6, [432, 432, 498.0712, 679.2157, 270.3543]),
        ("snaive", 1e-6, [417, 391, 488.1776, 491.6603, 325.1818]),
        ("drift", 1e-6, [434.2378, 463.3287, 500.6259, 722.7005, 293.7346]),
        ("theta", 0.03, [440.0782, 442.4135, 461.1597, 509.4902, 398.5543]),
        ("stl", 0.01, [445.3090, 456.4521, 483.5739, 594.5487, 366.1556]),
    ],
)
def test_forecasts_and_intervals_agree_with_r(model, tolerance, in_r):
    first, *_, last = rows_of(run_spec(f"{AIR} | {model} | forecast(14)"), "forecast")
    found = [first["predicted"], last["predicted"], first["high_95"], last["high_95"], last["low_80"]]
    assert found == pytest.approx(in_r, rel=tolerance)


def test_mase_agrees_with_r():
    output = run_spec(f"{AIR} | snaive | rolling(132, 12); metrics(mase); scores")
    assert rows_of(output, "scores")[0]["value"] == pytest.approx(1.570881)


def made_up(kind):
    t, noise = np.arange(42), np.random.default_rng(3).normal(size=42)
    season = np.resize([3, -1, -4, 2], 42)
    return {
        "level": 50 + noise,
        "walk": -20 + np.cumsum(1 + noise),
        "additive": t / 2 - 5 + season + noise / 2,
        "multiplicative": (20 + 3 * t) * (1 + season / 10) * (1 + noise / 50),
    }[kind]


def test_a_multiplicative_models_variance_is_that_of_its_simulated_paths():
    season, rates = np.array([1.3, 0.7, 1.1, 0.9]), {"alpha": 0.4, "beta": 0.1, "gamma": 0.2, "damping": 0.9}
    kind = {"method": "", "length": 1, "multiplicative": True, "relative": True}
    _, variance = SmoothingModel(sigma=0.05, level=100, slope=2, season=season, **rates, **kind).ahead(10)
    level, slope, season, simulated = 100, 2, list(season), []
    for step, shock in enumerate(np.random.default_rng(0).normal(0, 0.05, (10, 50_000))):
        base = level + 0.9 * slope
        simulated.append(np.var(base * season[step % 4] * (1 + shock)))
        level, slope = base * (1 + 0.4 * shock), 0.9 * slope + 0.1 * base * shock
        season[step % 4] = season[step % 4] * (1 + 0.2 * shock)
    assert variance == pytest.approx(simulated, rel=0.05)


@pytest.mark.parametrize("value", [0.0, 7.5])
def test_a_constant_series_stays_constant(value):
    models = ALL.replace("stl", "stl(period=4)")
    output = forecast(np.full(20, value), f"{models}; ensemble(naive, ets)")
    assert {*column(output, "predicted"), *column(output, "low_95"), *column(output, "high_95")} == {value}


def test_arima_continues_an_exact_line():
    assert column(forecast(3.0 * np.arange(20), "arima", 2), "predicted") == pytest.approx([60, 63])


def test_ets_says_that_it_ignores_a_long_season():
    assert "ignores a season" in notes_of(forecast(made_up("walk"), "ets(period=30)"))


def test_clip_bounds_the_intervals_too():
    output = forecast(made_up("level") - 50, "naive |> clip(0); ensemble(naive, drift) |> clip(0)")
    assert column(output, "low_95").min() == 0 < column(output, "high_95").min()


def test_tune_chooses_a_season_on_rolling_origins():
    y = np.resize([5.0, 9, 2], 30)
    assert column(forecast(y, "tune(snaive(period=2:4), rolling)", 3), "predicted").tolist() == [5, 9, 2]


def test_a_saved_model_predicts_later_times_without_compiled_code(tmp_path):
    spec = (
        f'fit <- {AIR.splitlines()[1]} | ensemble(ets, theta)\nforecast(fit, 3, level=0)\nsave(fit, "m.slm")'
    )
    output = run_spec(f'data("airpassengers")\n{spec}', folder=tmp_path)
    script = (
        "import sys; from pathlib import Path; from slang.session.session import Session\n"
        'output = Session().run(\'predict(load("m.slm"), "new.csv")\')\n'
        "assert 'numba' not in sys.modules and not output.errors, output.errors\n"
        "print(*output.sections[-1].shown.tables[0]['predicted'].values)"
    )
    (tmp_path / "new.csv").write_text("month\n1961-03\n1961-01\n")
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert list(map(float, printed.split())) == column(output, "predicted")[[2, 0]].tolist()
