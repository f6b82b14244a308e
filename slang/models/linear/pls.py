"""This module defines the `pls` learner, which fits partial least squares."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.parallel import checkpoint, parallel_map
from slang.core.params import Flag, Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data
from slang.models import abilities
from slang.models.estimates import INTERCEPT
from slang.models.inputs import Scaling
from slang.models.learner import Learner
from slang.models.linear.model import linear_predictor
from slang.models.linear.shrinkage import ShrinkageModel, Validation, inner_folds

MOST_TRIED = 30


@stored("pls")
@dataclass(frozen=True, eq=False)
class PartialLeastSquares(ShrinkageModel):
    """`PartialLeastSquares` is a regression on `k` components, with its coefficients in the data's units."""

    k: int
    r2: float

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([{"n": self.rows, "k": self.k, "r2": self.r2}])


def _path(design: Array, y: Array, most: int, scale: bool) -> Array:
    """Return the intercept and slopes after 0 to `most` components (Dayal and MacGregor 1997)."""
    scaling = Scaling.of(design)
    factor = scaling.factor if scale else np.sign(scaling.factor)
    z, left = (design - scaling.centre) * factor, y - y.mean()
    rotations, loadings, slopes = np.zeros((3, most + 1, z.shape[1]))
    lengths = np.linalg.norm(z, axis=0)
    for k in range(1, most + 1):
        checkpoint()
        weights = left @ z
        if (np.abs(weights) <= 1e-11 * lengths * np.sqrt(len(y)) * y.std()).all():
            slopes[k:] = slopes[k - 1]
            break
        rotation = weights / np.abs(weights).max()
        for _ in range(2):  # The second pass removes what rounding left of the earlier components.
            rotation -= (loadings[:k] @ rotation) @ rotations[:k]
        scores = z @ rotation
        length = np.linalg.norm(scores)
        rotations[k], scores = rotation / length, scores / length
        loadings[k], slope = scores @ z, scores @ left
        slopes[k], left = slopes[k - 1] + slope * rotations[k], left - slope * scores
    slopes *= factor
    return np.column_stack([y.mean() - slopes @ scaling.centre, slopes])


def _errors(path: Array, design: Array, y: Array) -> Array:
    return ((linear_predictor(path, True, design, None) - y) ** 2).mean(axis=1)


def _cross_validate(data: Data, most: int, scale: bool, rng: np.random.Generator) -> Validation:
    design, y = data.x.design, data.y

    def losses(held: Array) -> Array:
        return _errors(_path(design[~held], y[~held], most, scale), design[held], y[held])

    folds = inner_folds(data, np.ones(len(data)), rng, "k")
    return Validation.of(np.array(parallel_map(losses, folds)), np.sum(folds, axis=1))


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    most = min(data.x.layout.width, len(data) - 1)
    if not isinstance(params["k"], str) and params["k"] > most:
        raise SlangError(f"`k` is {params['k']:,}, and the data has at most {counted(most, 'component')}.")
    return params


@Learner(
    model=PartialLeastSquares,
    aliases=("plsr",),
    params={
        "k": Whole(
            f'How many components. "min" takes the best of up to {MOST_TRIED} in an inner cross-validation, '
            'and "1se" the fewest within a standard error of that.',
            "min",
            low=1,
            words=("min", "1se"),
            aliases=("ncomp",),
        ),
        "scale": Flag("Whether to scale each column to a standard deviation of 1.", False),
    },
    targets=("numbers",),
    missing="complete",
    shares=("k",),
    resolve_params=_resolve_params,
    summary=("coef", "glance"),
    effort=3,
    example='data("mtcars")\nmpg ~ . | pls(1:3, scale=TRUE) | cv(5); scores; glance',
)
def pls(
    data: Data, rng: np.random.Generator, k: tuple[int | str, ...], scale: bool
) -> list[PartialLeastSquares]:
    """Partial least squares regresses on a few sums of the columns, chosen to covary with the target."""
    tried = min(MOST_TRIED, data.x.layout.width, len(data) - 1)
    validation = _cross_validate(data, tried, scale, rng) if {"min", "1se"} & set(k) else None
    counts = [validation.choice(each) if validation and isinstance(each, str) else int(each) for each in k]
    path = _path(data.x.design, data.y, max(counts), scale)
    errors = _errors(path, data.x.design, data.y)
    return [
        PartialLeastSquares(
            family="gaussian",
            names=(INTERCEPT, *data.x.layout.design_names),
            intercept=True,
            coefficients=path[count, None],
            equations=(),
            positive=None,
            rows=len(data),
            validation=None,
            k=count,
            r2=float(1 - errors[count] / errors[0]) if errors[0] else 0.0,
        )
        for count in counts
    ]
