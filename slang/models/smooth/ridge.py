"""This module fits a ridge or logistic ridge regression on all inner folds at once, with the best penalty."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.inputs import Scaling, softmax
from slang.models.lbfgs import minimise
from slang.models.losses import mean_loss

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
        scores = features @ self.slopes + self.intercepts
        return self.target.undone(scores[:, 0]) if self.target else softmax(scores)


def _responses(scores: Array, classes: int) -> Array:
    """Turn scores, by fold, class and row, into numbers or probabilities. Two classes have one score."""
    if classes <= 2:
        return 1 / (1 + np.exp(-scores.clip(-30, 30))) if classes else scores
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)).clip(-30))
    return odds / odds.sum(axis=1, keepdims=True)


def ridge_on_folds(features: Array, data: Data, held_out: Sequence[Array]) -> tuple[Slopes, Array]:
    """Return the mean of the fits without each set of `held_out` rows, and their predictions of those rows.

    The penalty falls until the held-out rows stop gaining. The features are first turned to be uncorrelated,
    which lets a few steps of L-BFGS reach each fit from the one before.
    """
    classes, rows = len(data.classes), np.concatenate([np.flatnonzero(each) for each in held_out])
    weights = (np.ones(len(data)) if data.weights is None else data.weights / data.weights.mean()).astype("f")
    target = None if classes else Scaling.of(data.y)
    y = (target(data.y)[None] if target else data.y == np.arange(classes == 2, classes)[:, None]).astype("f")
    counted = (~np.array(held_out) * weights)[:, None]

    centre = weights @ features / len(data)
    features = features - centre
    rooted = features if data.weights is None else features * np.sqrt(weights)[:, None]
    spreads, axes = np.linalg.eigh((rooted.T @ rooted).astype(float))
    kept = spreads > 1e-7 * spreads.max(initial=0)
    axes, spreads = axes[:, kept].astype("f"), np.append(spreads[kept], len(data))
    turned = np.vstack([axes.T @ features.T, np.ones(len(data), "f")])

    shares = ((counted * y).sum(axis=2) + 0.5 * bool(classes)) / (counted.sum(axis=2) + 1)
    slopes = np.zeros((len(held_out), len(y), len(turned)))
    slopes[..., -1] = np.log(shares / (1 - shares)) if classes else shares
    fitted = np.broadcast_to(shares[..., None], (*shares.shape, len(data)))

    def scores_of(slopes: Array) -> Array:
        return (slopes.reshape(-1, len(turned)).astype("f") @ turned).reshape(fitted.shape)

    def descend(penalty: float) -> Array:
        penalties = np.append(np.full(len(turned) - 1, penalty), 0)
        curvature = np.mean(fitted * (1 - fitted), axis=(0, 2))[:, None] + 1e-4 if classes else 1
        scale = (counted.mean() * curvature * spreads + penalties) ** -0.5

        def objective(point: Array) -> tuple[float, Array]:
            trial = point.reshape(slopes.shape) * scale
            given = _responses(scores_of(trial), classes)
            errors = counted * (given - y)
            if classes:
                right = np.abs(1 - y - given) if classes == 2 else (given * y).sum(axis=1, keepdims=True)
                value = -(counted * np.log(right + 1e-12)).sum(dtype=float)
            else:
                value = (errors * (given - y)).sum(dtype=float) / 2
            gradient = (errors.reshape(-1, len(data)) @ turned.T).reshape(trial.shape) + penalties * trial
            return value + (penalties * trial**2).sum() / 2, (gradient * scale).ravel()

        return minimise(objective, (slopes / scale).ravel(), _ITERATIONS).point.reshape(slopes.shape) * scale

    least, worse = np.inf, 0
    for step in range(_MOST_PENALTIES):
        slopes = descend(spreads[:-1].max(initial=1e-9) / (4 if classes else 1) / _PENALTY_STEP**step)
        fitted = _responses(scores_of(slopes), classes)
        predicted = np.concatenate([own[:, held].T for own, held in zip(fitted, held_out)]).astype(float)
        if classes <= 2:
            predicted = target.undone(predicted[:, 0]) if target else np.hstack([1 - predicted, predicted])
        if (loss := mean_loss(data.y[rows], predicted, weights[rows])) < least:
            least, best_slopes, best = loss, slopes.mean(axis=0), predicted
        elif (worse := worse + 1) > (step < 3):
            break
    if classes == 2:
        best_slopes = np.vstack([np.zeros(len(turned)), best_slopes])
    unturned = axes @ best_slopes[:, :-1].T
    return Slopes(unturned, best_slopes[:, -1] - centre @ unturned, target), best
