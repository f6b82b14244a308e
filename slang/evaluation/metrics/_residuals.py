"""Errors of numbers and of probabilities in one form. A class counts as a row of zeros with a single 1."""

from __future__ import annotations

import numpy as np

from slang.data.table import Array
from slang.evaluation.metrics import Scored


def residuals(scored: Scored) -> Array:
    return _less_actual(scored.prediction.values, scored)


def baseline_residuals(scored: Scored) -> Array:
    """The errors of the training mean, or of the class shares with 1 added to each count, as in Weka."""
    if not scored.classes:
        return _less_actual(scored.baseline, scored)
    rows = scored.trained_on[:, None]
    return _less_actual((scored.baseline * rows + 1) / (rows + len(scored.classes)), scored)


def _less_actual(guess: Array, scored: Scored) -> Array:
    if scored.classes:
        return guess - (scored.actual[:, None] == np.arange(len(scored.classes)))
    return guess - scored.actual
