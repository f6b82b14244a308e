"""This module scores one class against the rest, which is how two-class metrics extend to more classes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from slang.tasks.metrics import Scored, Undefined
from slang.tasks.prediction import Prediction

ClassScore = Callable[[Scored, int], float]


def over_classes(score: ClassScore, scored: Scored) -> float:
    """Return the positive class's score or, with more than two classes, the mean over those that occur."""
    if len(scored.classes) == 2:
        return score(scored, scored.positive)
    return mean_over_present(score, scored)


def mean_over_present(score: ClassScore, scored: Scored) -> float:
    present = np.flatnonzero(np.bincount(scored.actual)).tolist()
    return sum(score(scored, index) for index in present) / len(present)


def no_row_is(scored: Scored, index: int) -> Undefined:
    return Undefined(f"no row is of class `{scored.classes[index]}`")


def every_row_is(scored: Scored, index: int) -> Undefined:
    return Undefined(f"every row is of class `{scored.classes[index]}`")


def against_rest(scored: Scored, index: int) -> Scored:
    """Recast predictions as one class against all the others, which any metric of classes can score."""
    chance = scored.prediction.values[:, index]
    share = scored.baseline[:, index]
    prediction = Prediction(
        np.column_stack([1 - chance, chance]), (scored.predicted == index).astype(np.intp)
    )
    name = scored.classes[index]
    actual = (scored.actual == index).astype(np.intp)
    baseline = np.column_stack([1 - share, share])
    return Scored(actual, prediction, scored.weights, baseline, scored.trained_on, (f"not {name}", name))
