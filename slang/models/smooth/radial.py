"""This module fits kernel ridge regression on a set of landmark points (Williams and Seeger 2001)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Frame
from slang.models.folds import InnerFolds
from slang.models.learner import Model
from slang.models.smooth.features import Curves, features, in_pieces, relevant_curves
from slang.models.smooth.ridge import Slopes, ridge_on_folds
from slang.tasks.prediction import Prediction

_NEIGHBOURS = 10


@stored("auto.radial")
@dataclass(frozen=True, eq=False)
class Radial(Model):
    """A `Radial` model is linear in how like each of the `landmarks` a row's `curves` are."""

    curves: tuple[Curves, ...]
    landmarks: Array
    slopes: Slopes

    def predict(self, x: Frame) -> Prediction:
        likenesses = (
            _likeness(features(self.curves, piece).astype(float), self.landmarks) for piece in in_pieces(x)
        )
        return Prediction(np.concatenate([self.slopes.predict(each) for each in likenesses]))


def _likeness(points: Array, landmarks: Array) -> Array:
    """Return the Matern kernel of order 3/2."""
    points, landmarks = points - landmarks.mean(axis=0), landmarks - landmarks.mean(axis=0)
    squares = points @ (-2 * landmarks.T)
    squares += np.square(points).sum(axis=1)[:, None]
    squares += np.square(landmarks).sum(axis=1)
    distances = np.sqrt(np.abs(squares, out=squares), out=squares)
    likeness = np.exp(-distances)
    distances += 1
    likeness *= distances
    return likeness


def _landmarks(points: Array, count: int, rng: np.random.Generator) -> Array:
    """Draw each landmark from the normal distribution of the rows around one, so that no row is kept."""
    centres, size = points[np.resize(rng.permutation(len(points)), count)], min(_NEIGHBOURS, len(points))
    distances = np.square(points).sum(axis=1) - 2 * centres @ points.T
    near = points[np.sort(np.argpartition(distances, size - 1)[:, :size])]
    means = near.mean(axis=1, keepdims=True)
    draws = rng.normal(size=(count, 1, size)).astype("f") / np.sqrt(size - 1, dtype="f")
    return (means + draws @ (near - means))[:, 0]


def fit_radial(
    folds: InnerFolds,
    relevance: Array,
    rng: np.random.Generator,
    deadline: float,
    landmarks: int = 400,
    reach: float = 1.0,
    pieces: int = 0,
) -> tuple[Radial, Array]:
    """Fit the variables whose `relevance` is above 0. Distances count the more relevant for more."""
    plain = relevant_curves(folds.data.x, relevance, pieces, line=1, ramps=2)
    spread = np.sqrt(
        sum(each.apply(folds.data.x).var(axis=0).sum() * relevance[each.column] ** 2 for each in plain)
    )
    curves = tuple(
        replace(each, heights=each.heights * relevance[each.column] / (reach * spread or 1)) for each in plain
    )
    points = features(curves, folds.data.x)
    chosen = _landmarks(points, min(landmarks, 2 * len(points)), rng)
    among = _likeness(chosen.astype(float), chosen.astype(float)) + 1e-5 * np.eye(len(chosen))
    whitening = np.linalg.inv(np.linalg.cholesky(among)).T.astype("f")
    fitted, predicted = ridge_on_folds(_likeness(points, chosen) @ whitening, folds, deadline)
    return Radial(curves, chosen.astype(float), replace(fitted, slopes=whitening @ fitted.slopes)), predicted
