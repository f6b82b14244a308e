"""This module defines the `dates` step."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.params import PredictorName
from slang.core.tags import stored
from slang.data.expressions.functions import FUNCTIONS, Context
from slang.data.table import Array, Column
from slang.formula.frame import Data, Frame
from slang.formula.layout import Variable
from slang.models.step import Step, Transform
from slang.models.steps._terms import position, replaced

# The days that training must span for a part to tell more than the date itself does.
CYCLES = {"month": 365, "day": 31, "weekday": 7, "hour": 1}


@stored("dates")
@dataclass(frozen=True, eq=False)
class DateParts(Transform):
    """`DateParts` is the transform that adds parts of dates. `parts` has them by the date's position."""

    parts: dict[int, dict[str, Variable]]

    def apply(self, x: Frame) -> Frame:
        for column, parts in self.parts.items():
            days = x.values[:, column]
            made = [_coded(_part(days, part), variable) for part, variable in parts.items()]
            x = replaced(x, column, (x.variables[column], *parts.values()), np.column_stack([days, *made]))
        return x


def _part(days: Array, part: str) -> Column:
    return FUNCTIONS[part].run(Context(), Column(days, "date"))


def _coded(part: Column, variable: Variable) -> Array:
    return part.as_factor().codes_in(variable.levels) if variable.levels else part.values


def _useful_parts(days: Array, name: str) -> dict[str, Variable]:
    days, useful = days[~np.isnan(days)], {}
    for part, cycle in CYCLES.items():
        levels = _part(days, part).as_factor().levels
        if len(levels) > 1 and np.ptp(days) >= cycle:
            useful[part] = Variable(f"{name}_{part}", () if part == "day" else levels, source=name)
    return useful


@Step(
    params={"...": PredictorName("The columns of dates or times.", kinds=("date",))},
    reshapes=True,
    raw=True,
    order=-1,
    example='data("airpassengers")\nlog(passengers) ~ month | dates(month) | lm | coef',
)
def dates(data: Data, rng: np.random.Generator, rest: list[tuple[Any, str]]) -> DateParts:
    """Adds a date's month, day of the month, weekday and hour. The date stays, for the trend.

    A part is left out if it does not vary, or if the training rows span less than one cycle of it.
    """
    columns = {position(data.x, name): name for _, name in rest}
    return DateParts({at: _useful_parts(data.x.values[:, at], name) for at, name in columns.items()})
