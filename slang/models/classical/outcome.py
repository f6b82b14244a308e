"""This module has what the classical tests share: their outcome, their parameters and their samples."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.notes import note
from slang.core.params import Choice, Flag, Number
from slang.core.tags import stored
from slang.data.table import Array, Column, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.learner import Learner, Model
from slang.tasks.prediction import Prediction

ALTERNATIVE = Choice(
    "On which side the first group is held to differ.", "two.sided", words=("two.sided", "less", "greater")
)
MU = Number("The centre, or the first group's less the second's, under the null hypothesis.", 0.0)
PAIRED = Flag("Whether the first row of one group is paired with the first of the other, and so on.", False)
LEVEL = Number("The share that the bounds cover.", 0.95, above=0, below=1, aliases=("level",))


@stored("test")
@dataclass(frozen=True, eq=False)
class TestOutcome(Model):
    """A `TestOutcome` is what a classical test found. `figures` is its row of the `test` report."""

    figures: dict[str, Any]

    def predict(self, x: Frame) -> Prediction:
        raise SlangError("A test makes no predictions.", "Fit a model, such as `lm`.")

    @abilities.test
    def test(self) -> Table:
        return Table.from_rows([self.figures])


def outcome(method: str, statistic: float, df: float, p_value: float, **more: float | str) -> TestOutcome:
    figures = {"method": method, "statistic": statistic, "df": df, "p_value": min(p_value, 1.0), **more}
    return TestOutcome(
        {name: each if isinstance(each, str) else float(each) for name, each in figures.items()}
    )


ClassicalTest = partial(
    Learner, model=TestOutcome, targets=("tests",), missing="keep", intercept=True, summary=("test",)
)


def sided(alternative: str, below: float, above: float) -> float:
    """Return the p-value, given the chances of a statistic at most and at least the one observed."""
    return {"less": below, "greater": above, "two.sided": 2 * min(below, above)}[alternative]


def bounds(alternative: str, level: float, end: Callable[[int, float], float]) -> dict[str, float]:
    """Return an interval. `end(side, tail)` gives its low (-1) or high (1) end, with that share beyond it."""
    tail = (1 - level) / 2 if alternative == "two.sided" else 1 - level
    return {
        "low": end(-1, 0 if alternative == "less" else tail),
        "high": end(1, 0 if alternative == "greater" else tail),
    }


def grouping(data: Data) -> Column | None:
    """Return the right side of the formula as a factor, or None if it is `1`."""
    if len(data.x.variables) > 1:
        raise SlangError("A test takes one variable right of `~`.", "For several, use `aov` or `glm`.")
    if not data.x.variables:
        return None
    values, levels = data.x.values[:, 0], data.x.variables[0].levels
    return Column.coded(values, levels).without_unused_levels() if levels else Column(values).as_factor()


def complete(*columns: Array) -> Array:
    """Return whether each row has all of its values."""
    known = ~np.logical_or.reduce([np.isnan(each) for each in columns])
    if not known.all():
        note(f"Left out {counted(int((~known).sum()), 'observation')} with a missing value.")
    if not known.any():
        raise SlangError("No observation is complete.")
    return known


def measurements(data: Data) -> Array:
    if data.classes and data.classes != ("FALSE", "TRUE"):
        hint = "Write `measure ~ group`. For two factors, use `chisq.test` or `fisher.test`."
        raise SlangError("This test needs numbers left of `~`.", hint)
    return np.asarray(data.y, float)


def one_or_two_samples(data: Data, paired: bool) -> tuple[list[Array], dict[str, str]]:
    """Return the samples, and a `contrast` that names two. Pairs give one sample, of their differences."""
    y, groups = measurements(data), grouping(data)
    if groups is None:
        return [y[complete(y)]], {}
    if len(groups.levels) != 2:
        hint = "For more groups use `aov` or `kruskal.test`, and for two paired columns `Pair(a, b) ~ 1`."
        found = counted(len(groups.levels), "value")
        raise SlangError(
            f"This test compares two groups, and `{data.x.variables[0].name}` has {found}.", hint
        )
    contrast = {"contrast": " - ".join(groups.levels)}
    if not paired:
        known = complete(y, groups.values)
        samples = [y.compress(known & (groups.values == code)) for code in (0, 1)]
        if not all(map(len, samples)):
            raise SlangError("One of the groups has no value.")
        return samples, contrast
    first, second = (y[groups.values == code] for code in (0, 1))
    if len(first) != len(second) or groups.missing.any():
        message = (
            f"The {len(y):,} rows do not make pairs: the groups have {len(first):,} and {len(second):,}."
        )
        raise SlangError(message, "Put each pair in a row with `pivot_wider`, and write `Pair(a, b) ~ 1`.")
    return [(first - second)[complete(first, second)]], contrast
