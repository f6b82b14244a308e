"""The time column: its spellings, order, frequency and gaps."""

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec


def run(tmp_path, times, spec, values=None, status=0):
    values = range(10, 10 + len(times)) if values is None else values
    lines = [f"{time},{value}" for time, value in zip(times, values)]
    (tmp_path / "s.csv").write_text("\n".join(["t,y", *lines]) + "\n")
    return run_spec(f'data("s.csv")\n{spec}', status=status, folder=tmp_path)


def spaced(start, count, step=1):
    return [str(each) for each in np.datetime64(start) + step * np.arange(count)]


MONTH_ENDS = [str(np.datetime64(month, "D") - 1) for month in spaced("2023-02", 13)]
LAST_WORKING_DAYS = [str(np.busday_offset(day, 0, "backward")) for day in MONTH_ENDS[:12]]


@pytest.mark.parametrize(
    ("times", "frequency", "period", "following"),
    [
        (spaced("2022-11", 14), "monthly", 12, "2024-01-01"),
        (MONTH_ENDS, "monthly", 12, "2024-02-29"),
        (LAST_WORKING_DAYS, "monthly", 12, "2024-01-31"),
        ([f"{year} Q{q}" for year in (2023, 2024) for q in (1, 2, 3, 4)], "quarterly", 4, "2025 Q1"),
        ([f"Q{q}-{year}" for year in (2023, 2024) for q in (1, 2, 3, 4)], "quarterly", 4, "2025 Q1"),
        (spaced("2020-01", 9, 3), "quarterly", 4, "2022-04-01"),
        (spaced("2001-07", 9, 12), "yearly", 1, "2010-07-01"),
        (spaced("2024-01-01", 10, 7), "weekly", 52, "2024-03-11"),
        (spaced("2024-01-01", 10, 28), "every 28 days", 13, "2024-10-07"),
        (spaced("2024-02-20", 10), "daily", 7, "2024-03-01"),
        ([str(day) for day in np.busday_offset("2024-01-01", range(10))], "every weekday", 5, "2024-01-15"),
        (spaced("2024-01-01T00:00", 30, 60), "hourly", 24, "2024-01-02 06:00:00"),
        (spaced("2024-01-01T00:00", 9, 15), "every 15 min", 96, "2024-01-01 02:15:00"),
        (range(2001, 2011), "every 1", 1, 2011),
        (range(0, 50, 5), "every 5", 1, 50),
        ([2020 + q / 4 for q in range(9)], "every 0.25", 4, 2022.25),
    ],
)
def test_frequency_season_and_next_time_in_any_order(tmp_path, times, frequency, period, following):
    order = np.random.default_rng(0).permutation(len(times))
    output = run(tmp_path, [times[at] for at in order], "y ~ t | drift | series; forecast(1)", 10 + order)
    (series,), (ahead,) = rows_of(output, "series"), rows_of(output, "forecast")
    assert (series["frequency"], series["period"], series["gaps"]) == (frequency, period, 0)
    assert (ahead["time"], ahead["predicted"]) == (following, 10 + len(times))


def test_a_gap_is_reported_and_filled_from_the_past(tmp_path):
    values = [1, 2, 3, 4, 10, "NA", 30, 40]
    output = run(tmp_path, spaced("2020-01", 8, 3), "y ~ t | snaive | forecast(4)", values)
    assert [row["predicted"] for row in rows_of(output, "forecast")] == [10, 2, 30, 40]
    assert "1 gap" in notes_of(output) and "2021-04-01" in notes_of(output)


def test_a_gap_is_not_scored_and_does_not_stretch_the_horizon(tmp_path):
    times = [1, 2, 3, 4, 6, 7, 8]
    spec = "y ~ t | naive | rolling(3, 3, step=9); metrics(mae, mase); scores; horizons"
    output = run(tmp_path, times, spec, [10 * time for time in times])
    assert [row["value"] for row in rows_of(output, "scores")] == [20, 2]
    assert [(row["step"], row["value"]) for row in rows_of(output, "horizons", metric="mae")] == [
        (1, 10),
        (3, 30),
    ]


@pytest.mark.parametrize(
    ("times", "spec", "said"),
    [
        ([1, 2, 2, 3], "y ~ t | naive", "`by`"),
        (["a", "b", "c"], "y ~ t | naive", "`a` is not a time"),
        ([2, 4, 7, 9], "y ~ t | naive", "not evenly spaced"),
        ([202311, 202312, 202401, 202402], "y ~ t | naive", "more gaps than values"),
        (range(9), "y ~ log(t + 1) | naive", "time column"),
        (range(9), "y ~ 1 | naive", "time column"),
        (range(9), "factor(y > 12) ~ t | naive", "needs numbers"),
        (range(9), "y ~ t | naive | cv(3)", "Use `rolling`"),
        (range(9), "y ~ t | tune(snaive(period=2:3), cv(3))", "Use `rolling`"),
        (range(9), "y ~ t | naive | rolling(time=y)", "Leave `time` out"),
        (range(9), "y ~ t | naive; lm", "cannot share a study"),
        (range(9), "y ~ t | ensemble(naive, drift, stack=lm)", "not for forecasts"),
        (range(9), "y ~ t | snaive(period=12)", "too short for `snaive`"),
        (range(9), "y ~ t | stl", "needs a season"),
        (range(9), "y ~ t | naive | forecast(2, level=c(0.8, 95))", "mixes"),
    ],
)
def test_mistakes_are_found_before_fitting(tmp_path, times, spec, said):
    (error,) = run(tmp_path, times, spec, status=2).errors
    assert said in f"{error.message} {error.hint}"
