"""This module turns targets into the scores that the members of `auto` fit, and scores into predictions.

A number has one score, which is standardised. Two classes have one, the log odds of the second. More classes
have one each.
"""

from __future__ import annotations

import numpy as np

from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.inputs import Scaling, softmax


def row_weights(data: Data) -> Array:
    return np.ones(len(data)) if data.weights is None else data.weights / data.weights.mean()


def target_rows(data: Data) -> tuple[Scaling | None, Array]:
    """Return a numeric target's scale, and what each score should give for each row."""
    if classes := len(data.classes):
        return None, (data.y == np.arange(classes == 2, classes)[:, None]).astype("f")
    target = Scaling.of(data.y)
    return target, target(data.y)[None].astype("f")


def starting_scores(y: Array, weights: Array, classes: int) -> Array:
    """Return the best constant for each score."""
    if not classes:
        return (y @ weights / (weights.sum() or 1)).astype(float)
    shares = (y @ weights + 0.5) / (weights.sum(dtype=float) + 1)
    return np.log(shares / (1 - shares) if classes == 2 else shares).astype(float)


def response(scores: Array, target: Scaling | None) -> Array:
    """Turn a column for each score into numbers on the scale `target`, or else into probabilities."""
    if target:
        return target.undone(scores[:, 0].astype(float))
    return softmax(np.hstack([np.zeros((len(scores), int(scores.shape[1] == 1))), scores]))


def expected(scores: Array, classes: int) -> Array:
    """Turn scores, by fold, score and row, into what they expect of `target_rows`."""
    if classes <= 2:
        return 1 / (1 + np.exp(-scores.clip(-30, 30))) if classes else scores
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)).clip(-30))
    return odds / odds.sum(axis=1, keepdims=True)
