"""This module defines the `lump` step."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from slang.core.params import Number
from slang.core.tags import stored
from slang.data.table import Array, Column
from slang.formula.frame import Data, Frame
from slang.formula.layout import Variable
from slang.models.step import Step, Transform

OTHER = "Other"


@stored("lump.recoding")
@dataclass(frozen=True, eq=False)
class Recoding:
    """A `Recoding` replaces one factor by `variable`. `codes` has the new position of each old level."""

    column: int
    variable: Variable
    codes: Array


@stored("lump")
@dataclass(frozen=True, eq=False)
class Lump(Transform):
    """`Lump` is the transform that merges rare factor levels."""

    recodings: tuple[Recoding, ...]

    def apply(self, x: Frame) -> Frame:
        if not self.recodings:
            return x
        values, variables = x.values.copy(order="F"), list(x.variables)
        for each in self.recodings:
            values[:, each.column] = Column(values[:, each.column]).per_level(each.codes)
            variables[each.column] = each.variable
        return Frame(values, replace(x.layout, variables=tuple(variables)), x.offset)


@Step(
    params={
        "min": Number("The fewest training rows a level needs; a value below 1 is a share.", 0.05, above=0)
    },
    example='data("mtcars")\nmpg ~ wt + factor(carb) | lump(min=5) | lm',
)
def lump(data: Data, rng: np.random.Generator, min: float) -> Lump:
    """Merges the rare levels of each factor into one level, `Other`."""
    recodings = []
    for column, (variable, values) in enumerate(zip(data.x.variables, data.x.values.T)):
        if not variable.levels or variable.grouping:
            continue
        counts = Column.coded(values, variable.levels).counts()
        common = (counts / len(data) if min < 1 else counts) >= min
        kept = [level for level, is_common in zip(variable.levels, common) if is_common]
        levels = tuple(dict.fromkeys([*kept, OTHER]))
        if len(levels) < len(variable.levels):
            codes = np.where(common, np.cumsum(common) - 1, levels.index(OTHER))
            recodings.append(Recoding(column, Variable(variable.name, levels), codes))
    return Lump(tuple(recodings))
