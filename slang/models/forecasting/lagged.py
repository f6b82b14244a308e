"""This module defines a series' forecaster that is a regression on the series' earlier values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slang.core.errors import SlangError, listing
from slang.core.notes import note
from slang.core.parallel import checkpoint
from slang.core.tags import stored
from slang.data.table import Array, Column, Table
from slang.models.forecasting.forecaster import steps_ahead
from slang.models.pipeline import Predictor
from slang.models.scales import TargetScale
from slang.tasks.prediction import Prediction
from slang.tasks.series.timeline import Timeline


@stored("lags.features")
@dataclass(frozen=True)
class Features:
    """`Features` turns the values that lie `lags` back into columns with these `names`.

    Trees cannot follow a series past the values that they have seen. So `relative` features, and the target,
    are differences from the mean of the lagged values; that mean and the place in the season are added.
    """

    lags: tuple[int, ...]
    names: tuple[str, ...]
    relative: bool

    def of(self, lagged: Array, seasons: Array) -> tuple[dict[str, Column], Array]:
        """Return the columns, and what the model's predictions are to be added to."""
        if not self.relative:
            return dict(zip(self.names, map(Column, lagged.T))), np.zeros(len(lagged))
        level = np.nansum(lagged, axis=1) / (~np.isnan(lagged)).sum(axis=1)
        return dict(zip(self.names, map(Column, [*(lagged.T - level), level, seasons]))), level


@stored("lags")
@dataclass(frozen=True, eq=False)
class Lagged(Predictor):
    """`Lagged` forecasts one series with a `model` that it shares with the others of its study.

    The model sees the series on any `scale`, less its `centre` and over its `spread`. `recent` has such
    values as far back as the lags reach, up to the tick `last`.
    """

    model: Predictor
    features: Features
    timeline: Timeline
    recent: Array
    last: int
    centre: float
    spread: float
    scale: TargetScale | None = None

    def predict(self, table: Table) -> Prediction:
        if absent := [name for name in self.timeline.outside if table[name].missing.any()]:
            raise SlangError(f"Some future values of {listing(absent)} are missing.")
        ticks = np.unique(self.timeline.ticks_of(table))
        if self.timeline.outside and len(ticks) and ticks[-1] - self.last > len(ticks):
            note("The times that the rows skip take their regressors from the next row.", warns=True)
        return forecast_together([self], [table])[0]


def places_in_season(timeline: Timeline, ticks: Array) -> Array:
    return ((ticks + timeline.clock.phase) % timeline.clock.period).astype(float)


def regressors_at(timeline: Timeline, ticks: Array, table: Table) -> Table:
    """Return the columns that the regressors are made from, given a row for each tick."""
    if not timeline.regressors:
        return Table({})
    return Table(
        {timeline.name: timeline.clock.times(ticks)} | {name: table[name] for name in timeline.outside}
    )


def forecast_together(series: Sequence[Lagged], tables: Sequence[Table]) -> list[Prediction]:
    """Forecast the rows of each series' table. They share one model, which is called once for each step."""
    model, features = series[0].model, series[0].features
    aheads = [
        steps_ahead(each.timeline.ticks_of(table), each.last + 1, each.timeline.name)
        for each, table in zip(series, tables)
    ]
    lengths = np.array([ahead.max(initial=-1) + 1 for ahead in aheads])
    paths = [each.last + 1 + np.arange(length) for each, length in zip(series, lengths)]
    seasons = np.concatenate([places_in_season(each.timeline, path) for each, path in zip(series, paths)])
    regressors = Table.concat(list(map(_along_path, series, paths, aheads, tables)))
    starts, back = np.cumsum(lengths) - lengths, max(features.lags)
    values = np.zeros((len(series), back + lengths.max()))
    values[:, :back] = [each.recent for each in series]
    for step in range(lengths.max()):
        checkpoint()
        going = np.flatnonzero(lengths > step)
        lagged = values[going[:, None], back + step - np.array(features.lags)]
        columns, level = features.of(lagged, seasons[starts[going] + step])
        rows = regressors.take(starts[going] + step).with_columns(columns)
        values[going, back + step] = level + model.predict(rows).values
    made = [each.centre + each.spread * own[back + ahead] for each, own, ahead in zip(series, values, aheads)]
    return [Prediction(each.scale.mean(own) if each.scale else own) for each, own in zip(series, made)]


def _along_path(series: Lagged, path: Array, ahead: Array, table: Table) -> Table:
    order = np.argsort(ahead)
    return regressors_at(
        series.timeline, path, table.take(order[np.searchsorted(ahead[order], path - series.last - 1)])
    )
