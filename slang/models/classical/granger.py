"""This module defines `granger`, which tests whether other series help to predict the target."""

from __future__ import annotations

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError, counted
from slang.core.notes import note
from slang.core.params import Whole
from slang.data.table import Array, Column
from slang.formula.frame import Data
from slang.models.classical.outcome import ClassicalTest, TestOutcome, outcome
from slang.models.inputs import Scaling
from slang.models.linear.inference import p_value
from slang.tasks.series.spacing import clock_of

USAGE = "Write `sales ~ month + price`, with the time first. For several series, add `by(store)`."


def _ticks(times: Array, name: str) -> Array:
    """Count the steps to each of the sorted times, which are days or plain numbers."""
    if not (np.diff(times) > 0).all():
        raise SlangError(f"`{name}` must give each row a time of its own.", USAGE)
    columns = Column(times), Column(times, "date")
    found = [clock.ticks(each) for each in columns if (clock := clock_of(each))]
    if not (found := [ticks for ticks in found if np.isfinite(ticks).all()]):
        raise SlangError(f"The times in `{name}` are not evenly spaced.", USAGE)
    return min(found, key=lambda ticks: ticks[-1])


def _fit(columns: Array, y: Array) -> tuple[float, int]:
    """Return the residual sum of squares and the rank of a regression with an intercept."""
    z, y = Scaling.of(columns)(columns), y - y.mean()
    slopes, _, rank, _ = np.linalg.lstsq(z, y, rcond=1e-10)
    return float(np.square(y - z @ slopes).sum()), int(rank) + 1


@ClassicalTest(
    aliases=("grangertest",),
    targets=("precedence",),
    params={"order": Whole("How many earlier times of each series to use.", 1, low=1)},
    example="data(mutate(airquality, day = 1:153))\nTemp ~ day + Wind | granger(1:2)",
)
def granger(data: Data, rng: np.random.Generator, order: int) -> TestOutcome:
    """Tests whether the past of `x` in `y ~ time + x` adds to what the past of `y` says about `y`."""
    variables, terms = data.x.variables, data.x.layout.terms
    if len(terms) < 2 or any(each.levels for each in variables) or any(len(t.parts) > 1 for t in terms):
        raise SlangError("`granger` takes the time and then one or more numbers, right of `~`.", USAGE)
    too_few = SlangError(f"Too few times are in a row for `order={order}`.", "Lower it, or fill the gaps.")
    if len(data) <= 3 * order + 1:
        raise too_few
    limits.check_matrix("The lags", len(data), order * len(variables), "Lower `order`.")
    by_time = np.argsort(data.x.values[:, 0])
    ticks = _ticks(data.x.values[by_time, 0], variables[0].name)
    series = np.column_stack([data.y, data.x.values[:, 1:]])[by_time]
    windows = np.lib.stride_tricks.sliding_window_view(series, order + 1, axis=0)
    y, lags = windows[:, 0, -1], windows[:, :, :-1].reshape(len(windows), -1)
    usable = (ticks[order:] - ticks[:-order] == order) & np.isfinite(y) & np.isfinite(lags).all(axis=1)
    if usable.sum() <= lags.shape[1] + 1:
        raise too_few
    if not usable.all():
        note(f"Left out {counted(int((~usable).sum()), 'time')} at or just after a gap or a missing value.")
    y, lags = y[usable], lags[usable]
    (without, fewer), (error, size) = _fit(lags[:, :order], y), _fit(lags, y)
    if size == fewer or without <= 1e-20 * (y @ y):
        raise SlangError("There is nothing to test: the target's own past decides it, or the other series.")
    df, left = size - fewer, len(y) - size
    statistic = max(without - error, 0) / df / (max(error, 1e-300) / left)
    chance = float(p_value(np.array(statistic), df, left))
    return outcome("Granger causality test", statistic, df, chance, df_residual=left)
