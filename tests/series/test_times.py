"""The time column: its spellings, order, frequency and gaps."""

from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec

from slang.data.table import Column
from slang.tasks.series.spacing import clock_of


def run(tmp_path, times, spec, values=None, status=0):
    values = range(10, 10 + len(times)) if values is None else values
    lines = [f"{time},{value}" for time, value in zip(times, values)]
    (tmp_path / "s.csv").write_text("\n".join(["t,y", *lines]) + "\n")
    return run_spec(f'data("s.csv")\n{spec}', status=status, folder=tmp_path)


def spaced(start, count, step=1):
    return [str(each) for each in np.datetime64(start) + step * np.arange(count)]


def days(weekmask, count):
    return [str(day) for day in np.busday_offset("2024-01-01", range(count), "forward", weekmask)]


def hours(days, first, last):
    return [f"{day} {hour:02}:00" for day in days for hour in range(first, last)]


def oslo(times):
    return [str(datetime.fromisoformat(each).replace(tzinfo=ZoneInfo("Europe/Oslo"))) for each in times]


SHORT_SATURDAYS = sorted(hours(days("1111100", 15), 9, 12) + hours(days("0000010", 3), 10, 12))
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
        ([199510, 199511, 199512, 199601], "monthly", 12, "1996-02-01"),
        ([2019.11, 2019.12, 2020.01, 2020.02], "monthly", 12, "2020-03-01"),
        ([20240228, 20240229, 20240301], "daily", 7, "2024-03-02"),
        ([2024022822, 2024022823, 2024022900], "hourly", 24, "2024-02-29 01:00:00"),
        ([1704067200 + 3600 * hour for hour in range(5)], "hourly", 24, "2024-01-01 05:00:00"),
        ([2023364, 2023365, 2024001], "daily", 7, "2024-01-02"),
        ([20193, 20194, 20201], "quarterly", 4, "2020-04-01"),
        ([202052, 202053, 202101], "weekly", 52, "2021-01-11"),
        ([201452, 201453, 201501], "weekly", 52, "2015-01-11"),
        (["2019-W51", "2019-W52", "2020-W01"], "weekly", 52, "2020-01-06"),
        (
            ["2018-12-31/2019-01-06", "2019-01-07/2019-01-13", "2019-01-14/2019-01-20"],
            "weekly",
            52,
            "2019-01-21",
        ),
        (["2019-12-17", "2019-12-24", "2020-01-01"], "weekly", 52, "2020-01-08"),
        (["2019M11", "2019M12", "2020M01"], "monthly", 12, "2020-02-01"),
        (["2019m9", "2019m10", "2019m11"], "monthly", 12, "2019-12-01"),
        (["11/2019", "12/2019", "1/2020"], "monthly", 12, "2020-02-01"),
        (["Nov-19", "Dec-19", "Jan-20"], "monthly", 12, "2020-02-01"),
        (["Nov-68", "Dec-68", "Jan-69"], "monthly", 12, "1969-02-01"),
        (["3Q99", "4Q99", "1Q00"], "quarterly", 4, "2000 Q2"),
        (["2019-H1", "2019-H2", "2020-H1"], "every 6 months", 2, "2020-07-01"),
        (["2008-09", "2009-10", "2010-11"], "yearly", 1, "2011-01-01"),
        (days("1111110", 18), "daily except Sun", 6, "2024-01-22"),
        (days("1111001", 14), "daily except Fri, Sat", 5, "2024-01-21"),
        (days("1010100", 9), "daily except Tue, Thu, Sat, Sun", 3, "2024-01-22"),
        (hours(days("1111111", 3), 9, 17), "hourly in opening hours", 8, "2024-01-04 09:00:00"),
        (
            hours(days("1111100", 10), 9, 12),
            "hourly except Sat, Sun in opening hours",
            3,
            "2024-01-15 09:00:00",
        ),
        (SHORT_SATURDAYS, "hourly except Sun in opening hours", 17, "2024-01-22 09:00:00"),
        (oslo(spaced("2024-03-28", 6)), "daily", 7, "2024-04-03"),
        (oslo(["2024-02-01", "2024-03-01", "2024-04-01"]), "monthly", 12, "2024-05-01"),
        (oslo(hours(spaced("2024-03-29", 5), 9, 12)), "hourly in opening hours", 3, "2024-04-03 09:00:00"),
        (
            oslo([f"2024-03-31 0{hour}:00" for hour in (0, 1, 3, 4)]),
            "hourly",
            24,
            "2024-03-31 05:00:00+02:00",
        ),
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
        ([1, 2, 3, 400], "y ~ t | naive", "gaps"),
        (range(9), "y ~ log(t + 1) | naive", "time column"),
        (["Jan-30", "Jan-31", "Feb-01", "Feb-02"], "y ~ t | naive", "days with no year"),
        ([1, 2, 5, 6, 8, 9], "y ~ t | naive; gaps(zero) |> drift", "same for all"),
        (range(9), "y ~ t | gaps(zero) | lm", "not for studies"),
        (range(9), "y ~ t + I(t^2) | naive", "cannot use regressors"),
        (range(9), "y ~ t + sqrt(y) | naive", "made from the target"),
        (spaced("2024-01-01", 9, 7), 'y ~ t + holiday(t, "US") | naive', "single day"),
        (range(9), "y ~ 1 | naive", "time column"),
        (range(9), "factor(y > 12) ~ t | naive", "needs numbers"),
        (range(9), "y ~ t | naive | cv(3)", "`rolling`"),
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


@pytest.mark.parametrize(("frequency", "period"), [(365, 365), (365.25, 365), (365.25 / 7, 52)])
def test_decimal_years_have_their_season(tmp_path, frequency, period):
    output = run(tmp_path, 2020 + np.arange(30) / frequency, "y ~ t | naive | series")
    assert rows_of(output, "series")[0]["period"] == period


def test_random_gaps_make_no_calendar_and_ticks_give_back_their_times():
    rng = np.random.default_rng(0)
    for a_day, weeks in [(1, 12), (24, 4)] * 20:
        steps = np.arange(7 * a_day * weeks) + rng.integers(500)
        kept = rng.random(len(steps)) > 0.1
        assert not clock_of(Column(steps[kept] / a_day, "date")).opened
        times = Column(steps[kept & (steps // a_day % 7 != rng.integers(7))] / a_day, "date")
        clock = clock_of(times)
        assert len(clock.opened) == 6 * a_day
        assert clock.times(clock.ticks(times)).values == pytest.approx(times.values)
        assert clock.from_tick(9).ticks(times) == pytest.approx(clock.ticks(times) - 9)


SALES = {"id": list("aaaaaabbb"), "t": [1, 2, 4, 5, 7, 10, 3, 5, 8], "y": [2, 1, 3, 1, 2, 1, 4, 4, 4]}


def test_absent_times_that_may_mean_zero_need_the_gaps_step():
    (error,) = run_spec("y ~ t | by(id) | naive", SALES, status=2).errors
    assert "may mean zero" in error.message and 'gaps("zero")' in error.hint
    run_spec("y ~ t | by(id) | naive", SALES | {"y": [0, *SALES["y"][1:]]})
    output = run_spec('y ~ t | by(id); gaps("unknown") | naive | forecast(1)', SALES)
    assert [(row["time"], row["predicted"]) for row in rows_of(output, "forecast")] == [(11, 1), (9, 4)]


def test_zeros_run_to_the_end_of_the_table_and_are_scored():
    spec = 'y ~ t | by(id); gaps("zero") | snaive(period=4) | rolling(6, 2); forecast(4); predictions'
    output = run_spec(spec, SALES)
    assert [row["predicted"] for row in rows_of(output, "forecast", task="b")] == [0, 4, 0, 0]
    assert [(row["row"], row["actual"]) for row in rows_of(output, "predictions", task="a")] == [
        (5, 2),
        (None, 0),
        (None, 0),
        (6, 1),
    ]


def test_a_window_and_a_gap_move_with_the_origin():
    table = {"t": np.arange(12), "y": np.arange(12.0) ** 2}
    output = run_spec("y ~ t | drift | rolling(8, 1, window=3, gap=2); predictions; horizons", table)
    assert [row["predicted"] for row in rows_of(output, "predictions")] == [49 + 3 * 12, 64 + 3 * 14]
    assert {row["step"] for row in rows_of(output, "horizons")} == {3}


@pytest.mark.parametrize("study", ["y ~ t | lm | holdout(0.3, time=t)", "y ~ t | naive | holdout(0.3)"])
def test_a_holdout_in_time_scores_the_latest_rows(study):
    times = np.random.default_rng(0).permutation(10)
    output = run_spec(f"{study}; predictions", {"t": times, "y": times**2})
    assert sorted(row["actual"] for row in rows_of(output, "predictions")) == [49, 64, 81]


def test_public_holidays(tmp_path):
    made = 'us=holiday(t, "US"), de=holiday(t, "DE", "BY"), n=holiday(t, "US", within="month")'
    output = run(tmp_path, ["2024-01-06", "2024-07-04", "2024-08-05"], f'mutate(read("s.csv"), {made})')
    rows = [(row["us"], row["de"], row["n"]) for row in rows_of(output, "mutate")]
    assert rows == [(False, True, 2), (True, False, 1), (False, False, 0)]
