"""The forecasters' forms, options and diagnostics. Reference values are from R's forecast 8.20."""

import numpy as np
import pytest
from support import rows_of, run_spec

from slang.data.table import Table
from slang.models.forecasting.history import History
from slang.models.forecasting.kernels import arma
from slang.models.forecasting.regression import Orders, Regression
from slang.syntax.tree import Name
from slang.tasks.series.formula import is_time_alone

AIR = 'data("airpassengers")\npassengers ~ month'


def values(output, table, name, **keys):
    return np.array([row[name] for row in rows_of(output, table, **keys)], float)


def ends(output):
    return [values(output, "forecast", name)[at] for name in ("predicted", "high_95") for at in (0, -1)]


def study(y, rest, **options):
    return run_spec(f"y ~ t | {rest}", {"t": np.arange(len(y)), "y": y}, **options)


def test_the_airline_model_agrees_with_r():
    model = "arima(order=c(0, 1, 1), seasonal=c(0, 1, 1), lambda=0)"
    output = run_spec(f"{AIR} | {model} | coef; glance; acf; residuals; forecast(14)")
    assert values(output, "coef", "estimate") == pytest.approx([-0.40183, -0.55694], abs=1e-3)
    assert values(output, "coef", "std_error") == pytest.approx([0.08964, 0.07310], rel=1e-2)
    (glance,) = rows_of(output, "glance")
    assert glance["method"] == "ARIMA(0,1,1)(0,1,1)[12]"
    found = [glance[name] for name in ("aicc", "ljung_box", "ljung_box_p")]
    assert found == pytest.approx([-483.21, 23.919, 0.3515], abs=0.02)
    assert values(output, "acf", "acf")[:3] == pytest.approx([0.0172, 0.0252, -0.1267], abs=5e-4)
    assert values(output, "acf", "pacf")[:3] == pytest.approx([0.0172, 0.0249, -0.1277], abs=5e-4)
    assert values(output, "residuals", "fitted")[-1] == pytest.approx(438.515, rel=1e-4)
    assert ends(output) == pytest.approx([450.4224, 468.7289, 484.3289, 566.117], rel=1e-3)


def test_the_automatic_forms_are_rs_or_better():
    output = run_spec(f"{AIR} | arima | glance; forecast(14)")
    assert rows_of(output, "glance")[0]["method"] == "ARIMA(2,1,1)(0,1,0)[12]"
    assert ends(output) == pytest.approx([445.6349, 454.1769, 468.1847, 503.8178], rel=1e-3)
    chosen, given = rows_of(
        run_spec(f'{AIR} | ets; given = ets(model="MAM", damped=TRUE) | glance'), "glance"
    )
    assert given["method"] == "ETS(M,Ad,M)"
    assert 1380 < chosen["aicc"] <= given["aicc"] <= 1400.638


def test_arima_passes_over_gaps_as_r_does():
    y = np.array(run_spec("airpassengers").sections[-1].shown.tables[0]["passengers"].values, float)
    y[[4, 59, 60, 61, 62, 134, 142]] = np.nan
    output = study(y, "arima(order=c(1, 1, 0), seasonal=c(0, 1, 1), period=12) | coef; glance; forecast(14)")
    assert values(output, "coef", "estimate") == pytest.approx([-0.22883, -0.10524], abs=1e-3)
    assert values(output, "glance", "aicc") == pytest.approx([950.765], abs=0.02)
    assert ends(output) == pytest.approx([447.6491, 454.4219, 469.0931, 531.9066], rel=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_the_fast_likelihood_is_the_kalman_filters(seed):
    rng = np.random.default_rng(seed)
    orders, history = Orders(*rng.integers(3, size=4).tolist()), rng.normal(size=(2, 50))
    regression = Regression(History(history[0], 4, history[1:], ("x",), False), seed % 3, seed % 2, False)
    point = rng.uniform(-0.8, 0.8, sum(orders) + 1)
    problems = [regression._problem(orders, method) for method in (arma.FAST, arma.KALMAN)]
    fast, kalman = (arma.errors(point, each, np.empty(len(each[0]))) for each in problems)
    assert fast == pytest.approx(kalman, rel=1e-4)


def test_a_gap_in_a_trend_misleads_no_forecaster():
    t = np.arange(60)
    y = 100 + 3 * t + np.resize([9, -2, -11, 4], 60) + np.random.default_rng(0).normal(0, 0.2, 60)
    models = "; ".join(f"{name}(period=4)" for name in ("ets", "arima", "stl", "theta", "combination"))
    whole, gapped = (
        values(study(each, f"{models}; naive; drift | forecast(4)"), "forecast", "predicted")
        for each in (y, np.where(np.isin(t, [20, 21, 57]), np.nan, y))
    )
    assert gapped == pytest.approx(whole, rel=0.005)


def test_snaive_reaches_back_over_a_gap_with_a_wider_interval():
    output = study([1, 10, 2, 11, 3, 12, np.nan, 13], "snaive(period=2) | forecast(2)")
    assert values(output, "forecast", "predicted").tolist() == [3, 13]
    assert values(output, "forecast", "high_95") == pytest.approx([3 + 1.96 * 2**0.5, 13 + 1.96], abs=1e-3)


@pytest.mark.parametrize("model", ["arima", "combination"])
def test_regressors_are_estimated_and_used(model):
    rng = np.random.default_rng(1)
    x = rng.normal(size=83)
    walk = np.cumsum(rng.normal(0, 0.1, 83))
    rows = {"t": np.arange(83), "x": x, "unused": (np.arange(83) > 80).astype(float), "y": 5 * x + walk}
    output = run_spec(f"y ~ t + x + unused | {model} | rolling(80, 3); metrics(mae); scores", rows)
    assert rows_of(output, "scores")[0]["value"] < 0.3
    output = run_spec(f"y ~ t + x + I(2 * x) | {model} | coef", rows)
    assert values(output, "coef", "estimate")[-2:] == pytest.approx([5, np.nan], abs=0.05, nan_ok=True)


def test_stl_adds_back_each_season_as_r_finds_it():
    t = np.arange(200)
    y = 10 * np.sin(t * np.pi / 2) + 5 * np.cos(t * np.pi / 7) + 4 * t % 7 + t / 10
    found = values(study(y, "stl(periods=c(14, 4)) | forecast(28)"), "forecast", "predicted")[-4:]
    assert np.diff(found) - 0.1 == pytest.approx(np.diff([1.9929, 15.4920, 1.1385, -6.8532]), abs=0.05)


def test_guerreros_power_agrees_with_r():
    output = run_spec(f'{AIR} | theta(lambda="auto") | glance')
    assert values(output, "glance", "lambda") == pytest.approx([-0.2947], abs=1e-3)


def test_croston_agrees_with_r_and_only_tsb_fades():
    demand = [0, 0, 3, 0, 1, 0, 0, 0, 5, 2, 0, 0]
    now, later = (study(y, "croston; tsb | forecast(1)") for y in (demand, demand + [0] * 5))
    croston, tsb = values(now, "forecast", "predicted")
    assert croston == pytest.approx(1.038804)
    assert values(later, "forecast", "predicted") == pytest.approx([croston, tsb * 0.9**5])
    assert values(now, "forecast", "low_95").tolist() == [0, 0]


def test_a_combination_is_the_median_of_its_members():
    members = "arima; ets(damped=TRUE); theta; logs = theta(lambda=0)"
    output = run_spec(f"{AIR} | {members}; combination | forecast(5)")
    *each, combined = values(output, "forecast", "predicted").reshape(5, 5)
    assert combined == pytest.approx(np.median(each, axis=0))


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_units_do_not_matter(unit):
    y = 20 + np.cumsum(np.random.default_rng(2).normal(0.3, 1, 30))
    plain, scaled = (study(each, "ets; arima; theta | forecast(3)") for each in (y, y * unit))
    assert values(scaled, "forecast", "high_95") / unit == pytest.approx(
        values(plain, "forecast", "high_95"), rel=1e-3
    )


@pytest.mark.parametrize(
    ("model", "status", "message"),
    [
        ('ets(model="AMN")', 2, "three letters"),
        ('ets(model="ANN", damped=TRUE)', 2, "no trend to damp"),
        ('ets(model="ANA")', 2, "needs a season"),
        ("arima(order=c(1, 1))", 2, "three numbers"),
        ("arima(seasonal=c(0, 1, 1))", 2, "needs a season"),
        ("stl(period=3, periods=c(2, 4))", 2, "not both"),
        ('ets(model="MNN")', 1, "above 0"),
        ("arima(order=c(9, 1, 9))", 1, "too short"),
        ("arima(order=c(0, 2, 0), constant=TRUE)", 1, "two differences"),
        ("theta(lambda=0)", 1, "above 0"),
        ("croston", 1, "cannot be negative"),
    ],
)
def test_what_cannot_work_is_explained(model, status, message):
    output = study(np.sin(np.arange(15)), f"{model} | forecast(1)", status=status)
    assert message in output.errors[0].message


def test_auto_is_the_combination_for_a_series():
    alone = run_spec(f"{AIR} | auto | members; glance")
    assert len(rows_of(alone, "members")) == 4
    beside = run_spec(f"{AIR} | auto; combination | forecast(3)")
    ours, theirs = values(beside, "forecast", "high_95").reshape(2, 3)
    assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize(
    ("name", "repeats", "expected"), [("year", 1, True), ("year", 2, False), ("dose", 1, False)]
)
def test_only_a_time_that_does_not_repeat_suggests_a_forecast(name, repeats, expected):
    table = Table.of({name: np.repeat(np.arange(1990, 2010), repeats)})
    assert is_time_alone(Name(name), table, False) == expected
