"""This module defines the right side of a forecast's formula, which turns times into ticks."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace

import numpy as np

from slang.core.notes import note
from slang.core.tags import stored
from slang.data.expressions.functions import Context
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table
from slang.formula.encoder import Encoder, Predictors
from slang.formula.frame import Frame
from slang.formula.layout import Variable
from slang.tasks.series.clock import Clock
from slang.tasks.series.spelling import Spelling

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
    spelling: Spelling = field(default_factory=Spelling)

    @staticmethod
    def of(predictors: Predictors, clock: Clock, spelling: Spelling) -> Timeline:
        ticks = Ticks(time_name(predictors), period=clock.period)
        layout = replace(predictors.layout, variables=(ticks, *predictors.layout.variables[1:]))
        given = {each.name: getattr(predictors, each.name) for each in fields(Predictors)}
        return replace(Timeline(**given, clock=clock, spelling=spelling), layout=layout)

    @property
    def name(self) -> str:
        return self.layout.variables[0].name

    @property
    def regressors(self) -> list[str]:
        return [term.label for term in self.layout.terms[1:]]

    @property
    def outside(self) -> list[str]:
        """The columns besides the time that the regressors are made from."""
        return list(self.types.columns)[1:]

    def learn(
        self, table: Table, rows: int, keep_declared: bool = False, unlabelled: Table | None = None
    ) -> tuple[Encoder, Frame]:
        """Learn from training rows, the first of which gets tick 0."""
        encoder, x = super().learn(table, rows, keep_declared)
        if first := int(x.values[0, 0]):
            return Predictors.learn(
                replace(self, clock=self.clock.from_tick(first)), table, rows, keep_declared
            )
        return encoder, x

    def _as_factor(self, column: Column, name: str) -> Column:
        """A logical keeps both levels, since the first holiday or sale may come after the training rows."""
        if column.kind != "logical":
            return super()._as_factor(column, name)
        factor = column.as_factor()
        if not factor.counts().all():
            note("Regressors that never change in the training rows have no effect", [name])
        return factor

    def columns(self, table: Table, context: Context) -> tuple[list[Column], Array | None]:
        times = self.spelling.times(table[self.name])
        ticks = Column(self.clock.ticks(times))
        if len(self.expressions) == 1:
            return [ticks], None
        return [ticks, *super().columns(table.with_columns({self.name: times}), context)[0][1:]], None

    def ticks_of(self, table: Table) -> Array:
        """Return the tick of each row's time, or NaN where it has none."""
        return self.clock.ticks(self.spelling.times(table[self.name]))

    def ticks(self, rows: Rows) -> Array:
        return self.ticks_of(rows.table)[rows.index].astype(np.intp)
