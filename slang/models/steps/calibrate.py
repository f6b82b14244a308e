"""This module defines the `calibrate` step."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from slang.core.parallel import importing
from slang.core.params import Choice
from slang.core.tags import stored
from slang.data.table import Array
from slang.models.calibration import platt
from slang.models.inputs import logistic
from slang.models.step import Adjustment, Step
from slang.tasks.metrics import Scored
from slang.tasks.prediction import Prediction

ISOTONIC_FROM_ROWS = 500
# A curve never falls, so a model's order of the rows is kept even where it means nothing.
LEAST_SLOPE = 1e-3


@stored("calibrate.curve")
@dataclass(frozen=True, eq=False)
class Curve:
    """A `Curve` is a broken line from a model's log-odds for a class to the true ones. Its ends are level."""

    given: Array
    true: Array

    def __call__(self, chances: Array) -> Array:
        odds = _log_odds(chances)
        return logistic(np.interp(odds, self.given, self.true) + LEAST_SLOPE * odds)


@stored("calibrate")
@dataclass(frozen=True, eq=False)
class Calibration(Adjustment):
    """`Calibration` is the adjustment that corrects probabilities. `curves` has one by class position."""

    curves: dict[int, Curve]

    def adjust(self, prediction: Prediction, positive: int) -> Prediction:
        values = prediction.values.copy()
        for at, curve in self.curves.items():
            values[:, at] = curve(values[:, at])
        if len(self.curves) == 1:
            values[:, 1 - positive] = 1 - values[:, positive]
        return replace(prediction, values=values / values.sum(axis=1, keepdims=True))


def _log_odds(chances: Array) -> Array:
    chances = chances.clip(1e-15, 1 - 1e-15)
    return np.log(chances) - np.log1p(-chances)


def sigmoid_curve(chances: Array, happened: Array, weights: Array) -> Curve:
    """Return Platt's line. A probability of 0 or 1 counts as just beyond the most extreme of the others."""
    odds = _log_odds(chances)
    reach = np.abs(odds[(chances > 1e-15) & (chances < 1 - 1e-15)]).max(initial=0) + 1
    slope, intercept = platt(odds.clip(-reach, reach), happened, weights)
    if slope <= 0:
        slope, intercept = platt(np.zeros(len(odds)), happened, weights) * [0, 1]
    ends = np.array([-reach, reach])
    return Curve(ends, (slope * ends + intercept).clip(-1e3, 1e3))


def _isotonic_curve(chances: Array, happened: Array, weights: Array) -> Curve:
    """Join the centres of the isotonic regression's steps. Half a row on each side keeps it off 0 and 1."""
    with importing:
        from scipy.optimize import isotonic_regression

    odds, place = np.unique(_log_odds(chances), return_inverse=True)
    sizes, hits = np.bincount(place, weights), np.bincount(place[happened], weights[happened], len(odds))
    starts = isotonic_regression(hits / sizes, weights=sizes).blocks[:-1]
    total, hit, moment = (np.add.reduceat(each, starts) for each in (sizes, hits, sizes * odds))
    return Curve(moment / total, _log_odds(isotonic_regression((hit + 0.5) / (total + 1), weights=total).x))


@Step(
    params={
        "method": Choice(
            f'The curve\'s form; if absent, "isotonic" for a class with {ISOTONIC_FROM_ROWS} rows in it and '
            'as many outside it, and "sigmoid" for others.',
            None,
            words=("sigmoid", "isotonic"),
        )
    },
    after=True,
    learns=lambda params: True,
    targets=("classes",),
    example='data("iris")\nSpecies ~ . | nb; calibrated = nb |> calibrate | cv(3); metrics(logloss)',
)
def calibrate(held_out: Scored, method: str | None) -> Calibration:
    """Follows a model, and corrects its probabilities to match what happened on inner folds."""
    weights, curves = held_out.weights / held_out.weights.mean(), {}
    for at in [held_out.positive] if len(held_out.classes) == 2 else range(len(held_out.classes)):
        happened = held_out.actual == at
        plenty = min(happened.sum(), (~happened).sum()) >= ISOTONIC_FROM_ROWS
        fit = _isotonic_curve if method == "isotonic" or (plenty and not method) else sigmoid_curve
        curves[at] = fit(held_out.prediction.values[:, at], happened, weights)
    return Calibration(curves)
