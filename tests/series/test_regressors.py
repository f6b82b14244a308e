"""Regressors and their future values, and regression on lags."""

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec

from slang.reports.blocks import Chart


def shops(count=2, days=40, seed=0):
    rng = np.random.default_rng(seed)
    price = rng.normal(size=count * days)
    y = 50 + 10 * np.repeat(np.arange(count), days) - 4 * price + rng.normal(size=count * days) / 100
    times = np.tile(np.datetime64("2024-05-22") + np.arange(days), count)
    return {"id": np.repeat(np.arange(count), days), "t": times, "price": price, "y": y}


def predicted(output, name="forecast", **keys):
    return [row["predicted"] for row in rows_of(output, name, **keys)]


@pytest.mark.parametrize("model", ["arima(order=c(0, 0, 0))", "lags(1) |> lm"])
@pytest.mark.parametrize(
    ("text", "prices"),
    [
        ("id,t,price\n1,2024-07-02,2\n0,2024-07-01,-1\n1,2024-07-01,1\n0,2024-07-02,0\n", [-1, 0, 1, 2]),
        ("t,price\n2024-06-01,9\n2024-07-01,1\n2024-07-02,0\n", [1, 0, 1, 0]),
        ("price\n1\n0\n", [1, 0, 1, 0]),
    ],
)
def test_future_values_are_matched_by_series_and_time(tmp_path, model, text, prices):
    (tmp_path / "next.csv").write_text(text)
    table = shops()
    table["price"] = np.tile(table["price"][:40], 2)
    table["y"] = np.repeat([50, 60], 40) - 4 * table["price"] + np.cos(np.arange(80)) / 100
    spec = f'y ~ t + price | by(id) | {model} | forecast(newdata="next.csv")'
    expected = np.repeat([50, 60], 2) - 4 * np.array(prices)
    assert predicted(run_spec(spec, table, folder=tmp_path)) == pytest.approx(expected, abs=0.1)


def test_rows_after_the_last_target_are_future_values():
    table = shops(1)
    actual, table["y"][-3:] = table["y"][-3:].copy(), np.nan
    output = run_spec("y ~ t + price | arima(order=c(0, 0, 0)); naive | forecast", table)
    assert predicted(output, model="arima") == pytest.approx(actual, abs=0.1)
    assert "forecast without `price`: `naive`" in notes_of(output)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "`price` are missing at 2 times: `2024-07-01`"),
        ("t,price\n2024-07-01,1\n", "`price` are missing at 1 time: `2024-07-02`"),
        ("t,price\n2024-07-01,\n2024-07-02,1\n", "`price` are missing at 1 time: `2024-07-01`"),
        ("t,cost\n2024-07-01,1\n2024-07-02,1\n", "lack `price`"),
        ("t,price\n2024-07-01,1\n2024-07-01,2\n", "more than once"),
    ],
)
def test_missing_future_values_are_named(tmp_path, text, said):
    (tmp_path / "next.csv").write_text(text or "")
    newdata = ', newdata="next.csv"' if text else ""
    (error,) = run_spec(f"y ~ t + price | arima | forecast(2{newdata})", shops(1), 2, folder=tmp_path).errors
    assert said in error.message


@pytest.mark.parametrize(
    "start", ['y ~ t + holiday(t, "US")', 'data(mutate(d, off=holiday(t, "US")))\ny ~ t + off']
)
def test_functions_of_the_time_need_no_future_values(tmp_path, start):
    days = np.datetime64("2024-05-22") + np.arange(40)
    y = 20 - 10 * np.isin(days, np.array(["2024-05-27", "2024-06-19"], "datetime64[D]"))
    lines = [f"{day},{value + np.cos(value * at) / 100}" for at, (day, value) in enumerate(zip(days, y))]
    (tmp_path / "s.csv").write_text("\n".join(["t,y", *lines]))
    spec = f'd <- read("s.csv")\ndata(d)\n{start} | arima(order=c(0, 0, 0)) | forecast(5)'
    assert predicted(run_spec(spec, folder=tmp_path)) == (pytest.approx([20, 20, 20, 10, 20], abs=0.1))


@pytest.mark.parametrize("logs", [False, True])
def test_lags_with_lm_is_an_autoregression_by_least_squares(logs):
    y = 30 + np.random.default_rng(0).normal(size=50).cumsum()
    step = "target(log, biasadj=FALSE) |> " if logs else ""
    output = run_spec(f"y ~ t | {step}lags(c(1, 3)) |> lm | forecast(5)", {"t": np.arange(50), "y": y})
    path = list(np.log(y) if logs else y)
    b = np.linalg.lstsq(np.column_stack([np.ones(47), path[2:-1], path[:-3]]), path[3:])[0]
    for _ in range(5):
        path.append(b @ [1, path[-1], path[-3]])
    assert predicted(output) == pytest.approx(np.exp(path[-5:]) if logs else path[-5:])
    assert all(r["low_95"] < r["predicted"] < r["high_95"] for r in rows_of(output, "forecast"))


@pytest.mark.parametrize(
    ("seed", "model", "scheme"),
    [
        (0, "lags(1:3) |> lm", "rolling(horizon=3)"),
        (1, "lags(1:4) |> rpart(minsplit=4)", "rolling(horizon=2, gap=1, window=15)"),
        (2, "lags(1:2) |> target(sqrt) |> tune(knn(k=2:3))", "holdout(0.2)"),
    ],
)
def test_nothing_after_an_origin_reaches_its_forecasts_from_any_series(seed, model, scheme):
    rng, table = np.random.default_rng(seed), shops(3, 30, seed)
    table["t"] = table["t"] + np.repeat(rng.integers(0, 6, 3), 30)
    table["y"][rng.choice(90, 5)] = np.nan
    spec = f"y ~ t + price | by(id) | {model} | {scheme}; origins"
    before = rows_of(run_spec(spec, table), "origins")
    for origin in rng.choice([row["origin"] for row in before], 2):
        later = table["t"] > np.datetime64(origin)
        after = rows_of(run_spec(spec, table | {"y": table["y"] + later * rng.uniform(9, 99, 90)}), "origins")
        for old, new in zip(before, after, strict=True):
            assert old["origin"] > origin or old["predicted"] == new["predicted"]


def test_a_series_learns_from_the_others():
    t = np.concatenate([np.arange(40), np.arange(32, 40)])
    table = {"id": np.repeat([0, 1], [40, 8]), "t": t, "y": np.repeat([1, 9], [40, 8]) * (2 + (t % 4 == 1))}
    output = run_spec("y ~ t | by(id) | lags(1:8) |> knn(k=1) | forecast(4, level=0)", table)
    assert predicted(output, task="1") == pytest.approx([18, 27, 18, 18])


@pytest.mark.parametrize(
    "model",
    [
        "lags(1:2) |> lm |> clip(0)",
        "ensemble(naive, drift)",
        "ensemble(naive, lags(1:2) |> lm)",
        "tune(ensemble(naive, snaive(period=2:3)))",
    ],
)
def test_a_saved_model_has_the_intervals_of_its_forecast(tmp_path, model):
    (tmp_path / "next.csv").write_text("t\n2024-07-01\n2024-07-02\n")
    spec = f"""fit <- y ~ t | {model} | metrics(mae, coverage)
scores(fit)
forecast(fit, 2, level=90)
save(fit, "m.slm")
predict(load("m.slm"), "next.csv", interval="prediction", level=0.9)"""
    output = run_spec(spec, shops(1), folder=tmp_path)
    ahead = [[row["predicted"], row["low_90"], row["high_90"]] for row in rows_of(output, "forecast")]
    saved = [[row["predicted"], row["low"], row["high"]] for row in rows_of(output, "predict")]
    assert np.array(saved) == pytest.approx(np.array(ahead))
    assert rows_of(output, "scores", metric="coverage")[0]["value"] > 0.5


def test_origins_draws_each_forecast_over_the_series():
    output = run_spec("y ~ t | naive | rolling(6, 2); origins", {"t": np.arange(10), "y": np.arange(10.0)})
    (chart,) = (b for s in output.sections if s.shown for b in s.shown.blocks if isinstance(b, Chart))
    assert [layer.y.tolist() for layer in chart.layers] == [list(range(10)), [5, 5], [7, 7]]
    assert [row["origin"] for row in rows_of(output, "origins")] == [5, 5, 7, 7]


def test_a_logical_that_was_never_true_has_no_effect():
    table = shops(1) | {"sale": np.arange(40) == 39}
    table["y"][-2:] = np.nan
    output = run_spec("y ~ t + price + sale | arima(order=c(0, 0, 0)) | forecast", table)
    assert predicted(output) == pytest.approx(50 - 4 * table["price"][-2:], abs=0.1)
    assert "training rows have no effect: `sale`" in notes_of(output)
