"""These checks hold a metric to what the engine assumes of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from slang.extend.subject import Subject, require
from slang.tasks.metrics import Metric, Scored
from slang.tasks.prediction import Prediction
from slang.tasks.scoring import measure


def cases(subject: Subject) -> Iterator[tuple[Any, ...]]:
    """Yield each check that applies, with its further arguments."""
    if subject.declaration.kind == "metric":
        for kind in (each for each in subject.kinds if each in ("classes", "numbers", "series")):
            yield weights_count_as_rows, kind
            if subject.declaration.loss:
                yield loss_agrees, kind


def _metric(subject: Subject) -> Metric:
    return subject.declaration.given(subject.declaration.defaults() | dict(subject.params))


def _scored(kind: str, size: int, rng: np.random.Generator, rows: int = 40) -> Scored:
    weights, trained_on = rng.integers(5, size=rows).astype(float), np.full(rows, 30.0)
    if kind == "classes":
        votes = rng.integers(1, 5, (rows, size))
        prediction = Prediction(votes / votes.sum(axis=1, keepdims=True))
        shares, classes = rng.dirichlet(np.ones(size), rows), tuple("abc"[:size])
        return Scored(rng.integers(size, size=rows), prediction, weights, shares, trained_on, classes)
    actual, predicted = rng.integers(1, 9, (2, rows)).astype(float)
    prediction = Prediction(predicted, extra={"low_80": predicted - 2, "high_80": predicted + 2})
    baseline = rng.normal(4, size=rows)
    return Scored(actual, prediction, weights, baseline, trained_on, naive_error=1 + rng.random(rows))


def weights_count_as_rows(subject: Subject, kind: str) -> None:
    """Whole weights equal repeated rows, and the scale of the weights does not matter."""
    metric, rng = _metric(subject), np.random.default_rng(0)
    for size in (2, 2, 3, 3) if subject.multiclass else (2, 2):
        scored = _scored(kind, size, rng)
        copies = np.repeat(np.arange(40), scored.weights.astype(int))
        value, reason = measure(metric, replace(scored.take(copies), weights=np.ones(len(copies))))
        require(reason is None, f"It has no value, as {reason}.")
        for weights in (scored.weights, scored.weights / 7e3):
            weighted, _ = measure(metric, replace(scored, weights=weights))
            np.testing.assert_allclose(weighted, value, 1e-6, 1e-12, err_msg="Average with `scored.mean`.")


def loss_agrees(subject: Subject, kind: str) -> None:
    """Its `loss` orders models as the metric does."""
    metric, rng = _metric(subject), np.random.default_rng(1)
    assert metric.loss
    truth = _scored(kind, 2, rng).without_weightless()
    models = [
        replace(truth, prediction=_scored(kind, 2, rng, len(truth.actual)).prediction) for _ in range(8)
    ]
    losses = [round(each.mean(metric.loss(each)), 10) for each in models]
    scores = [round(metric.sign * metric.run(each), 10) for each in models]
    first, second = (np.unique(each, return_inverse=True)[1].tolist() for each in (losses, scores))
    require(first == second, "Its `loss` and its score put models in different orders.")
