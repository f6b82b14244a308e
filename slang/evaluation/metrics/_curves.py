"""The points of ROC and precision-recall curves. A row is called positive at or above a threshold."""

from __future__ import annotations

import numpy as np

from slang.data.table import Array


def _counts(is_positive: Array, score: Array) -> tuple[Array, Array, Array]:
    """True and false positives at each distinct score, from the highest down."""
    order = np.argsort(score)[::-1]
    ordered = score[order]
    last_of_tie = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(score) - 1)
    hits = np.cumsum(is_positive[order])[last_of_tie]
    return hits, last_of_tie + 1 - hits, ordered[last_of_tie]


def roc_points(is_positive: Array, score: Array) -> tuple[Array, Array, Array]:
    """False positive rate, true positive rate and threshold, from (0, 0) at an infinite threshold.

    Both kinds of row must occur.
    """
    hits, false_alarms, threshold = _counts(is_positive, score)
    return (
        np.concatenate([[0], false_alarms / false_alarms[-1]]),
        np.concatenate([[0], hits / hits[-1]]),
        np.concatenate([[np.inf], threshold]),
    )


def pr_points(is_positive: Array, score: Array) -> tuple[Array, Array, Array]:
    """Recall, precision and threshold, by rising recall. A positive row must occur."""
    hits, false_alarms, threshold = _counts(is_positive, score)
    return hits / hits[-1], hits / (hits + false_alarms), threshold
