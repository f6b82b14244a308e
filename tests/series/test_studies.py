"""Ensembles' intervals, and studies of many series."""

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec

from slang.models.forecasting import intervals
from slang.reports.blocks import Chart, Grid


def walks(count, length, seed=0):
    y = 100 + np.random.default_rng(seed).normal(size=(count, length)).cumsum(axis=1)
    return {"id": np.repeat(np.arange(count), length), "t": np.tile(np.arange(length), count), "y": y.ravel()}


def blocks(output, kind):
    return [
        block
        for each in output.sections
        if each.shown
        for block in each.shown.blocks
        if isinstance(block, kind)
    ]


def test_an_ensemble_is_the_trimmed_mean_with_nested_intervals():
    spec = "y ~ t | naive; drift; snaive(period=3); ensemble(naive, drift, snaive, trim=0.4) | forecast(6)"
    rows = rows_of(run_spec(spec, walks(1, 40)), "forecast")
    *members, ensemble = np.reshape([row["predicted"] for row in rows], (4, 6))
    assert ensemble == pytest.approx(np.median(members, axis=0))
    assert all(r["low_95"] < r["low_80"] < r["predicted"] < r["high_80"] < r["high_95"] for r in rows[-6:])


def test_an_ensembles_intervals_cover_random_walks_at_about_their_level():
    spec = "y ~ t | by(id) | ensemble(naive, drift) | rolling(60, 6); metrics(coverage); scores"
    covered = [row["value"] for row in rows_of(run_spec(spec, walks(100, 66)), "scores")]
    assert 0.90 <= np.mean(covered) <= 0.985


def test_intervals_at_an_origin_know_nothing_of_what_follows():
    table, model = walks(1, 41), "y ~ t | ensemble(naive, drift)"
    past = {name: values[:40] for name, values in table.items()}
    (ahead,) = rows_of(run_spec(f"{model} | forecast(1)", past), "forecast")
    for beyond, covered in ((-1e-9, 1), (1e-9, 0)):
        table["y"] = np.append(past["y"], ahead["high_95"] + beyond)
        output = run_spec(f"{model} | rolling(40, 1); metrics(coverage); scores", table)
        assert rows_of(output, "scores")[0]["value"] == covered


def test_intervals_are_resampled_only_when_asked_for(monkeypatch):
    monkeypatch.setattr(intervals, "_cuts", lambda *_: pytest.fail("It planned earlier origins."))
    output = run_spec("y ~ t | ensemble(naive, drift) | scores; forecast(2, level=0)", walks(1, 30))
    assert list(rows_of(output, "forecast")[0]) == ["model", "step", "time", "predicted"]


def test_a_series_too_short_to_resample_keeps_its_point_forecasts():
    output = run_spec("y ~ t | ensemble(naive, drift) | forecast(1)", walks(1, 3))
    (row,) = rows_of(output, "forecast")
    assert row["predicted"] and row["low_95"] is None and "no intervals" in notes_of(output)


def test_short_series_are_listed_and_the_rest_finish():
    lengths = {"long": 40, "short": 12, "tiny": 1, "longer": 50}
    table = {
        "id": [name for name, length in lengths.items() for _ in range(length)],
        "t": np.concatenate([np.arange(length) for length in lengths.values()]),
        "y": np.arange(103.0),
    }
    output = run_spec("y ~ t | by(id) | naive; snaive(period=20) | forecast(1); series", table, status=1)
    done = {(row["task"], row["model"]) for row in rows_of(output, "forecast")}
    assert done == {(task, "snaive") for task in ("long", "longer")} | {
        (t, "naive") for t in lengths if t != "tiny"
    }
    (error,) = output.errors
    assert "short" in error.message.split(".")[0] and "needs 20 times" in error.message
    assert "at least two rows. Left out: `tiny`" in notes_of(output)
    assert "two rows" in rows_of(output, "series", task="tiny")[0]["left_out"]


def test_many_series_get_a_summary_and_a_full_table():
    output = run_spec("y ~ t | by(id) | naive; drift | scores; horizons; forecast(3)", walks(40, 10))
    assert len(rows_of(output, "forecast")) == 40 * 2 * 3
    assert sum(min(len(grid.table), grid.most) for grid in blocks(output, Grid)) < 20


def test_the_default_is_rolling_origins_and_a_fan_chart():
    output = run_spec('data("airpassengers")\npassengers ~ month | snaive')
    assert {row["metric"] for row in rows_of(output, "scores")} == {"rmse", "mae", "mase"}
    chart = blocks(output, Chart)[-1]
    assert [(layer.mark, layer.series) for layer in chart.layers[:2]] == [("band", "95%"), ("band", "80%")]
