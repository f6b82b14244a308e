"""This module fits a ridge or logistic ridge regression on all inner folds at once, with the best penalty."""

from __future__ import annotations

import time
from dataclasses import dataclass

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array
from slang.models.folds import InnerFolds
from slang.models.inputs import Scaling
from slang.models.lbfgs import minimise
from slang.models.scores import expected, response, row_weights, starting_scores, target_rows

_PENALTY_STEP = 3.0
_MOST_PENALTIES = 14
_ITERATIONS = 12


@stored("auto.slopes")
@dataclass(frozen=True, eq=False)
class Slopes:
    """`Slopes` turns features into a score for each class, or into one for a number on the scale `target`."""

    slopes: Array
    intercepts: Array
    target: Scaling | None

    def predict(self, features: Array) -> Array:
        return response(features @ self.slopes + self.intercepts, self.target)


def ridge_on_folds(features: Array, folds: InnerFolds, deadline: float) -> tuple[Slopes, Array]:
    """Return the mean of the folds' fits, and their out-of-fold predictions.

    The penalty falls until the held-out rows stop gaining. The features are first turned to be uncorrelated,
    which lets a few steps of L-BFGS reach each fit from the one before.
    """
    data, held_out, classes = folds.data, folds.held_out, len(folds.data.classes)
    weights, (target, y) = row_weights(data).astype("f"), target_rows(data)
    counted = (~np.array(held_out) * weights)[:, None]

    centre = weights @ features / len(data)
    features = features - centre
    rooted = features if data.weights is None else features * np.sqrt(weights)[:, None]
    spreads, axes = np.linalg.eigh((rooted.T @ rooted).astype(float))
    kept = spreads > 1e-7 * spreads.max(initial=0)
    axes, spreads = axes[:, kept].astype("f"), np.append(spreads[kept], len(data))
    turned = np.vstack([axes.T @ features.T, np.ones(len(data), "f")])

    slopes = np.zeros((len(held_out), len(y), len(turned)))
    slopes[..., -1] = [starting_scores(y, each[0], classes) for each in counted]
    fitted = expected(slopes[..., -1:], classes)

    def scores_of(slopes: Array) -> Array:
        return (slopes.reshape(-1, len(turned)).astype("f") @ turned).reshape(len(held_out), *y.shape)

    def descend(penalty: float) -> Array:
        penalties = np.append(np.full(len(turned) - 1, penalty), 0)
        curvature = np.mean(fitted * (1 - fitted), axis=(0, 2))[:, None] + 1e-4 if classes else 1
        scale = (counted.mean() * curvature * spreads + penalties) ** -0.5

        def objective(point: Array) -> tuple[float, Array]:
            trial = point.reshape(slopes.shape) * scale
            given = expected(scores_of(trial), classes)
            errors = counted * (given - y)
            if classes:
                right = np.abs(1 - y - given) if classes == 2 else (given * y).sum(axis=1, keepdims=True)
                value = -(counted * np.log(right + 1e-12)).sum(dtype=float)
            else:
                value = (errors * (given - y)).sum(dtype=float) / 2
            gradient = (errors.reshape(-1, len(data)) @ turned.T).reshape(trial.shape) + penalties * trial
            return value + (penalties * trial**2).sum() / 2, (gradient * scale).ravel()

        return minimise(objective, (slopes / scale).ravel(), _ITERATIONS).point.reshape(slopes.shape) * scale

    least = np.inf
    for step in range(_MOST_PENALTIES):
        slopes = descend(spreads[:-1].max(initial=1e-9) / (4 if classes else 1) / _PENALTY_STEP**step)
        scores = scores_of(slopes)
        fitted = expected(scores, classes)
        predicted = response(np.concatenate([own[:, held].T for own, held in zip(scores, held_out)]), target)
        if (loss := folds.loss(predicted)) < least:
            least, best_slopes, best = loss, slopes.mean(axis=0), predicted
        elif step > 3:
            break
        if time.monotonic() > deadline:
            break
    unturned = axes @ best_slopes[:, :-1].T
    return Slopes(unturned, best_slopes[:, -1] - centre @ unturned, target), best
