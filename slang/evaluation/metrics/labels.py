"""Metrics of the predicted classes, all read from the confusion matrix."""

from __future__ import annotations

import math
from functools import partial

from slang.evaluation.metrics import Metric, Scored, Undefined
from slang.evaluation.metrics._by_class import every_row_is, mean_over_present, no_row_is, over_classes

_gain = partial(Metric, targets=("classes",), better="higher")


def _example(name: str) -> str:
    return f'data("iris")\nSpecies ~ . | rpart | metrics({name})'


@_gain(example=_example("accuracy"))
def accuracy(scored: Scored) -> float:
    """The share of rows given the right class."""
    return float(scored.confusion.trace() / len(scored.actual))


@Metric(targets=("classes",), better="lower", example=_example("error"))
def error(scored: Scored) -> float:
    """The share of rows given the wrong class."""
    return float((len(scored.actual) - scored.confusion.trace()) / len(scored.actual))


@_gain(example=_example("kappa"))
def kappa(scored: Scored) -> float:
    """Cohen's kappa: agreement with the actual classes beyond chance, from 0 for guessing up to 1."""
    counts, rows = scored.confusion, len(scored.actual)
    by_chance = int(counts.sum(axis=0) @ counts.sum(axis=1))
    if by_chance == rows**2:
        raise every_row_is(scored, scored.actual[0])
    return (rows * int(counts.trace()) - by_chance) / (rows**2 - by_chance)


@_gain(example=_example("mcc"))
def mcc(scored: Scored) -> float:
    """Matthews' correlation between predicted and actual classes, from -1 to 1."""
    counts, rows = scored.confusion, len(scored.actual)
    actual, predicted = counts.sum(axis=1), counts.sum(axis=0)
    if actual.max() == rows:
        raise every_row_is(scored, scored.actual[0])
    if predicted.max() == rows:
        raise Undefined("every row is given the same class")
    spread = (rows**2 - int(actual @ actual)) * (rows**2 - int(predicted @ predicted))
    return (rows * int(counts.trace()) - int(actual @ predicted)) / math.sqrt(spread)


def _outcomes(scored: Scored, index: int) -> tuple[int, int, int]:
    """How many rows are rightly given a class, how many are of it, and how many are given it."""
    counts = scored.confusion
    return int(counts[index, index]), int(counts[index].sum()), int(counts[:, index].sum())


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
    hits, actual, given = _outcomes(scored, index)
    if not (others := len(scored.actual) - actual):
        raise every_row_is(scored, index)
    return (others - given + hits) / others


def _f1(scored: Scored, index: int) -> float:
    hits, actual, given = _outcomes(scored, index)
    if not actual + given:
        raise no_row_is(scored, index)
    return 2 * hits / (actual + given)


@_gain(example=_example("precision"))
def precision(scored: Scored) -> float:
    """Of the rows called positive, the share that are. With more classes, the mean over classes."""
    return over_classes(_precision, scored)


@_gain(example=_example("recall"))
def recall(scored: Scored) -> float:
    """Of the positive rows, the share called positive. With more classes, the mean over classes."""
    return over_classes(_recall, scored)


@_gain(example=_example("specificity"))
def specificity(scored: Scored) -> float:
    """Of the negative rows, the share called negative. With more classes, the mean over classes."""
    return over_classes(_specificity, scored)


@_gain(example=_example("f1"))
def f1(scored: Scored) -> float:
    """The harmonic mean of precision and recall. With more classes, the mean over classes."""
    return over_classes(_f1, scored)


@_gain(example=_example("balanced_accuracy"))
def balanced_accuracy(scored: Scored) -> float:
    """The mean of the classes' recalls, so that a rare class counts as much as a common one."""
    if scored.confusion.sum(axis=1).max() == len(scored.actual):
        raise every_row_is(scored, scored.actual[0])
    return mean_over_present(_recall, scored)
