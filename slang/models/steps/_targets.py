"""This module holds what the steps that make columns from the target have in common."""

from __future__ import annotations

import numpy as np

from slang.data.table import Array
from slang.formula.frame import Data
from slang.tasks.inner import INNER_FOLDS


def _shown_classes(data: Data) -> list[int]:
    return [data.positive] if len(data.classes) == 2 else list(range(len(data.classes)))


def target_columns(data: Data) -> Array:
    """Return the target as a matrix: its numbers, or 0 and 1 for the positive class or for each of many.

    Survival times become martingale residuals, which are high for events that came early.
    """
    if data.y.ndim > 1:
        from slang.models.survival.partial import PartialLikelihood
        from slang.tasks.risk_sets import RiskSets

        partial = PartialLikelihood(RiskSets.of(data.y), np.ones(len(data)))
        return partial.at(np.zeros(len(data))).slopes[:, None]
    return (data.y[:, None] == _shown_classes(data)).astype(float) if data.classes else data.y[:, None]


def target_names(data: Data, stem: str) -> list[str]:
    """Return a name for each of `target_columns`."""
    return [f"{stem}_{name}" for name in data.classes] if len(data.classes) > 2 else [stem]


def row_weights(data: Data) -> Array:
    """Return the rows' weights, scaled to a mean of 1."""
    if data.weights is None or not data.weights.any():
        return np.ones(len(data))
    return data.weights / data.weights.mean()


def inner_folds(data: Data, seed: int) -> list[Array]:
    """Return a mask of the held-out rows for each inner fold."""
    folds = data.folds(INNER_FOLDS, np.random.default_rng(seed))
    return [folds == fold for fold in np.unique(folds)]
