"""This module defines the `scale` step."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Data, Frame
from slang.models.inputs import centre_and_spread
from slang.models.step import Step, Transform


@stored("scale")
@dataclass(frozen=True, eq=False)
class Standardise(Transform):
    """`Standardise` is the transform that subtracts `center` and divides by `spread`.

    Multiplying by the reciprocal would round some values to the other side of a tree's cut.
    """

    center: Array
    spread: Array

    def apply(self, x: Frame) -> Frame:
        layout = x.layout
        if any(variable.middle is not None for variable in x.variables):
            variables = tuple(
                each if each.middle is None else replace(each, middle=float((each.middle - center) / spread))
                for each, center, spread in zip(x.variables, self.center, self.spread)
            )
            layout = replace(layout, variables=variables)
        return Frame(np.asfortranarray((x.values - self.center) / self.spread), layout, x.offset)


def standardise(x: Frame) -> Standardise:
    center, spread = np.zeros(len(x.variables)), np.ones(len(x.variables))
    for index, (variable, values) in enumerate(zip(x.variables, x.values.T)):
        known = values[~np.isnan(values)] if x.has_missing else values
        if len(known) and not variable.levels:
            center[index], deviation = centre_and_spread(known)
            spread[index] = deviation or 1
    return Standardise(center, spread)


@Step(example='data("usarrests")\n~ . | scale | kmeans(k=4)')
def scale(data: Data, rng: np.random.Generator) -> Standardise:
    """Gives each numeric predictor mean 0 and standard deviation 1. A constant is only centred."""
    return standardise(data.x)
