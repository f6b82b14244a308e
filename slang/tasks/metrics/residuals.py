"""This module computes errors of numbers and of probabilities alike. An actual class is coded one-hot."""

from __future__ import annotations

import numpy as np

from slang.data.table import Array
from slang.tasks.metrics import Scored


def residuals(scored: Scored) -> Array:
    return _less_actual(scored.prediction.values, scored)


def squared_errors(scored: Scored) -> Array:
    return by_row(np.square(residuals(scored)))


def absolute_errors(scored: Scored) -> Array:
    return by_row(np.abs(residuals(scored)))


def by_row(errors: Array) -> Array:
    """Return each row's errors, summed over the classes."""
    return errors.reshape(len(errors), -1).sum(axis=1)


def errors_in_a_row(scored: Scored) -> int:
    """Return 1 for a number, or the number of classes. As in Weka, a declared class with no rows counts."""
    return len(scored.classes) + scored.empty_classes or 1


def baseline_residuals(scored: Scored) -> Array:
    """Return the errors of the training mean, or of class shares with 1 added to each count, as in Weka."""
    if not scored.classes:
        return _less_actual(scored.baseline, scored)
    rows = scored.trained_on[:, None]
    counts = np.pad(scored.baseline * rows, ((0, 0), (0, scored.empty_classes)))
    return _less_actual((counts + 1) / (rows + errors_in_a_row(scored)), scored)


def _less_actual(guess: Array, scored: Scored) -> Array:
    if scored.classes:
        return guess - (scored.actual[:, None] == np.arange(guess.shape[1]))
    return guess - scored.actual
