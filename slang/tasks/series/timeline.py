"""This module defines the right side of a forecast's formula, which turns times into ticks."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from slang.core.errors import SlangError
from slang.core.tags import stored
from slang.data.expressions.functions import Context
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table
from slang.formula.encoder import Predictors
from slang.formula.layout import Variable
from slang.tasks.schemes import Resampling, Sample, Scheme
from slang.tasks.schemes.rolling import from_origins
from slang.tasks.series.clock import Clock

USUAL_HORIZON = 10
# The fewest times that `ets` and `arima` can choose a model from.
SHORTEST = 7


def time_name(predictors: Predictors) -> str:
    return next(iter(predictors.types.columns))


@stored("series.ticks")
@dataclass(frozen=True)
class Ticks(Variable):
    """`Ticks` is a forecaster's first variable. `period` is the season that the times suggest."""

    period: int = 1


@stored("series.timeline")
@dataclass(frozen=True, eq=False)
class Timeline(Predictors):
    """A `Timeline` is the predictors of a forecast: the time, which `clock` counts, then any regressors."""

    clock: Clock

    @staticmethod
    def of(predictors: Predictors, clock: Clock) -> Timeline:
        regressors = predictors.layout.variables[1:]
        layout = replace(
            predictors.layout, variables=(Ticks(time_name(predictors), period=clock.period), *regressors)
        )
        factors = tuple(at for at in predictors.factors if at)
        return Timeline(
            predictors.expressions, (), layout, factors, (), predictors.types, predictors.constants, clock
        )

    @property
    def name(self) -> str:
        return self.layout.variables[0].name

    def columns(self, table: Table, context: Context) -> tuple[list[Column], Array | None]:
        regressors = super().columns(table, context)[0][1:] if len(self.expressions) > 1 else []
        return [Column(self.clock.ticks(table[self.name])), *regressors], None

    @property
    def regressors(self) -> list[str]:
        return [term.label for term in self.layout.terms[1:]]

    def ticks(self, rows: Rows) -> Array:
        return self.clock.ticks(rows.table[self.name].take(rows.index)).astype(np.intp)

    def split(self, scheme: Scheme, params: dict[str, int | None], sample: Sample) -> Resampling:
        """Split at rolling origins that count ticks, not rows, so a gap does not stretch the horizon."""
        if scheme.name != "rolling":
            raise SlangError(f"`{scheme.name}` would train a forecast on its future.", "Use `rolling`.")
        if params["time"] not in (None, self.name):
            raise SlangError(f"The formula makes `{self.name}` the time column.", "Leave `time` out.")
        ticks, period = self.ticks(Rows(sample.table, sample.index)), self.clock.period
        times, wanted = int(ticks[-1]) + 1, max(2 * period + 1, SHORTEST)
        longest = min(times // 5, times - wanted if times > wanted else times)
        horizon = params["horizon"] or max(1, min(period if period > 1 else USUAL_HORIZON, longest))
        return from_origins(sample, ticks, params["initial"], horizon, params["step"], wanted)

    def naive_error(self, train: Rows, actual: Array) -> float:
        """Return the mean absolute change over one season, between values that are both known."""
        ticks = self.ticks(train)
        _, later, earlier = np.intersect1d(ticks, ticks + self.clock.period, True, return_indices=True)
        return float(np.abs(actual[later] - actual[earlier]).mean()) if len(later) else np.nan
