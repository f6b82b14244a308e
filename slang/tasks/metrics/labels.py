"""These metrics score the predicted classes."""

from __future__ import annotations

from functools import partial

import numpy as np

from slang.data.table import Array
from slang.tasks.metrics import Metric, Scored, Undefined
from slang.tasks.metrics.by_class import every_row_is, mean_over_present, no_row_is, over_classes

_gain = partial(Metric, targets=("classes",), better="higher")


def _example(name: str) -> str:
    return f'data("iris")\nSpecies ~ . | rpart | metrics({name})'


def _wrong(scored: Scored) -> Array:
    return scored.predicted != scored.actual


@_gain(example=_example("accuracy"), loss=_wrong)
def accuracy(scored: Scored) -> float:
    """The share of rows whose class is predicted correctly."""
    return scored.mean(~_wrong(scored))


@Metric(targets=("classes",), better="lower", example=_example("error"), loss=_wrong)
def error(scored: Scored) -> float:
    """The share of rows whose class is predicted wrongly."""
    return scored.mean(_wrong(scored))


def _margins(scored: Scored) -> tuple[Array, Array, float]:
    """Count the rows of each actual class, those of each predicted class, and all rows."""
    predicted = scored.confusion.sum(axis=0)
    return scored.confusion.sum(axis=1), predicted, predicted.sum()


def _require_two_classes(scored: Scored) -> None:
    if not np.ptp(scored.actual):
        raise every_row_is(scored, scored.actual[0])


@_gain(example=_example("kappa"))
def kappa(scored: Scored) -> float:
    """Cohen's kappa: agreement with the actual classes beyond chance, from 0 for guessing up to 1."""
    if not _wrong(scored).any():
        _require_two_classes(scored)
    actual, predicted, rows = _margins(scored)
    by_chance = actual @ predicted
    return float((rows * scored.confusion.trace() - by_chance) / (rows**2 - by_chance))


@_gain(example=_example("mcc"))
def mcc(scored: Scored) -> float:
    """Matthews' correlation between predicted and actual classes, from -1 to 1."""
    _require_two_classes(scored)
    if not np.ptp(scored.predicted):
        raise Undefined("every row is given the same class")
    actual, predicted, rows = _margins(scored)
    spread = (rows**2 - actual @ actual) * (rows**2 - predicted @ predicted)
    return float((rows * scored.confusion.trace() - actual @ predicted) / np.sqrt(spread))


def _outcomes(scored: Scored, index: int) -> tuple[float, float, float]:
    """Count a class's true positives, its actual rows, and the rows predicted to be in it."""
    counts = scored.confusion
    return float(counts[index, index]), float(counts[index].sum()), float(counts[:, index].sum())


def _precision(scored: Scored, index: int) -> float:
    hits, _, given = _outcomes(scored, index)
    if not given:
        raise Undefined(f"no row is predicted to be `{scored.classes[index]}`")
    return hits / given


def _recall(scored: Scored, index: int) -> float:
    hits, actual, _ = _outcomes(scored, index)
    if not actual:
        raise no_row_is(scored, index)
    return hits / actual


def _specificity(scored: Scored, index: int) -> float:
    others = np.delete(scored.confusion, index, axis=0).sum(axis=0)
    if not others.any():
        raise every_row_is(scored, index)
    return float(np.delete(others, index).sum() / others.sum())


def _f1(scored: Scored, index: int) -> float:
    hits, actual, given = _outcomes(scored, index)
    if not actual + given:
        raise no_row_is(scored, index)
    return 2 * hits / (actual + given)


@_gain(example=_example("precision"))
def precision(scored: Scored) -> float:
    """The share of predicted positives that are positive. With more classes, it is averaged over them."""
    return over_classes(_precision, scored)


@_gain(example=_example("recall"))
def recall(scored: Scored) -> float:
    """The share of positive rows predicted as positive. With more classes, it is averaged over them."""
    return over_classes(_recall, scored)


@_gain(example=_example("specificity"))
def specificity(scored: Scored) -> float:
    """The share of negative rows predicted as negative. With more classes, it is averaged over them."""
    return over_classes(_specificity, scored)


@_gain(example=_example("f1"))
def f1(scored: Scored) -> float:
    """The harmonic mean of precision and recall. With more classes, it is averaged over them."""
    return over_classes(_f1, scored)


@_gain(example=_example("balanced_accuracy"))
def balanced_accuracy(scored: Scored) -> float:
    """The mean of the classes' recalls, so that a rare class counts as much as a common one."""
    _require_two_classes(scored)
    return mean_over_present(_recall, scored)
