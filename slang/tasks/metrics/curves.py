"""This module computes the points of ROC and precision-recall curves.

A row is called positive when its probability is at or above the threshold.
"""

from __future__ import annotations

import numpy as np

from slang.data.table import Array
from slang.tasks.metrics import Scored


def _counts(scored: Scored, index: int) -> tuple[Array, Array, Array]:
    """Count the true and false positives at each distinct probability of a class, from the highest down."""
    score = scored.prediction.values[:, index]
    order = np.argsort(score)[::-1]
    ordered, weights, is_positive = score[order], scored.weights[order], scored.actual[order] == index
    last_of_tie = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(score) - 1)
    hits = np.cumsum(np.where(is_positive, weights, 0))
    false_alarms = np.cumsum(np.where(is_positive, 0, weights))
    return hits[last_of_tie], false_alarms[last_of_tie], ordered[last_of_tie]


def roc_points(scored: Scored, index: int) -> tuple[Array, Array, Array]:
    """Return false positive rates, true positive rates and thresholds, from (0, 0) at an infinite threshold.

    Rows of the class, and rows of others, must occur.
    """
    hits, false_alarms, threshold = _counts(scored, index)
    return (
        np.concatenate([[0], false_alarms / false_alarms[-1]]),
        np.concatenate([[0], hits / hits[-1]]),
        np.concatenate([[np.inf], threshold]),
    )


def pr_points(scored: Scored, index: int) -> tuple[Array, Array, Array]:
    """Return recalls, precisions and thresholds, by rising recall. A row of the class must occur."""
    hits, false_alarms, threshold = _counts(scored, index)
    return hits / hits[-1], hits / (hits + false_alarms), threshold
