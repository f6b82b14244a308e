"""These metrics measure the size of the errors."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from slang.data.table import Array
from slang.tasks.metrics import Metric, Scored, Undefined
from slang.tasks.metrics.residuals import (
    absolute_errors,
    baseline_residuals,
    by_row,
    errors_in_a_row,
    residuals,
    squared_errors,
)

_of_numbers = partial(Metric, targets=("numbers", "series"), better="lower")
_of_either = partial(Metric, targets=("numbers", "series", "classes"), better="lower")


def _example(name: str) -> str:
    return f'data("mtcars")\nmpg ~ wt + hp | lm | metrics({name})'


@_of_numbers(example=_example("mse"), loss=squared_errors)
def mse(scored: Scored) -> float:
    """The mean squared error."""
    return scored.mean(squared_errors(scored)) / errors_in_a_row(scored)


@_of_either(example=_example("rmse"), loss=squared_errors)
def rmse(scored: Scored) -> float:
    """The root mean squared error. For classes it is taken over the probabilities, as in Weka."""
    return math.sqrt(mse.run(scored))


@_of_either(example=_example("mae"), loss=absolute_errors)
def mae(scored: Scored) -> float:
    """The mean absolute error. For classes it is taken over the probabilities, as in Weka."""
    return scored.mean(absolute_errors(scored)) / errors_in_a_row(scored)


def _relative_errors(scored: Scored) -> Array:
    return np.abs(residuals(scored) / scored.actual)


@_of_numbers(example=_example("mape"), loss=_relative_errors)
def mape(scored: Scored) -> float:
    """The mean absolute error as a fraction of the actual value."""
    if not scored.actual.all():
        raise Undefined("an actual value is 0")
    return scored.mean(_relative_errors(scored))


def _relative(loss: Callable[[Array], Array], scored: Scored) -> float:
    # The mean of a constant can be off by rounding, which must not pass for an error to compare with.
    errors = baseline_residuals(scored)
    if not scored.classes and (np.abs(errors) <= 1e-14 * np.abs(scored.actual)).all():
        raise Undefined("every actual value equals the training mean")
    return float(np.divide(scored.mean(by_row(loss(residuals(scored)))), scored.mean(by_row(loss(errors)))))


@_of_numbers(example=_example("nmse"), loss=squared_errors)
def nmse(scored: Scored) -> float:
    """The squared error, divided by the squared error of always predicting the training mean."""
    return _relative(np.square, scored)


@_of_numbers(example=_example("nmae"), loss=absolute_errors)
def nmae(scored: Scored) -> float:
    """The absolute error, divided by the absolute error of always predicting the training mean."""
    return _relative(np.abs, scored)


@_of_either(example=_example("rae"), loss=absolute_errors)
def rae(scored: Scored) -> float:
    """Weka's relative absolute error: `mae` divided by that of the training mean or class shares."""
    return _relative(np.abs, scored)


@_of_either(example=_example("rrse"), loss=squared_errors)
def rrse(scored: Scored) -> float:
    """Weka's root relative squared error: `rmse` divided by that of the training mean or class shares."""
    return math.sqrt(_relative(np.square, scored))
