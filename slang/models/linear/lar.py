"""This module defines the `lar` learner, which fits least angle regression."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.parallel import checkpoint, parallel_map
from slang.core.params import Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data
from slang.models import abilities
from slang.models.learner import Learner
from slang.models.linear.basis import cross_products
from slang.models.linear.families import GlmResponse
from slang.models.linear.model import linear_predictor
from slang.models.linear.shrinkage import ShrinkageModel, StandardisedDesign, Validation, inner_folds


@stored("lar")
@dataclass(frozen=True, eq=False)
class LeastAngle(ShrinkageModel):
    """`LeastAngle` is a least angle regression that was stopped after `steps` steps."""

    steps: int

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([{"n": self.rows, "size": self.size, "steps": self.steps}])

    @abilities.path
    def path(self, data: Data) -> Table:
        scaled, path = fit_path(data)
        return self._path("step", np.arange(len(path)), self.steps, scaled, path[:, None])


def fit_path(data: Data, most: int | None = None) -> tuple[StandardisedDesign, Array]:
    """Return the standardised design, and its coefficients after 0, 1, 2, ... steps."""
    response = GlmResponse.of(data, "gaussian")
    scaled = StandardisedDesign.of(data.x, response.weights)
    y, z = response.y[0], scaled.z[scaled.intercept :]
    mean = y.mean() if scaled.intercept else 0.0
    steps = min(len(z), len(y) - scaled.intercept)
    slopes = least_angles(z, y - mean, steps if most is None else min(steps, most))
    return scaled, np.column_stack([np.full((len(slopes), int(scaled.intercept)), mean), slopes])


def least_angles(z: Array, y: Array, steps: int) -> Array:
    """Compute the path of Efron, Hastie, Johnstone and Tibshirani (2004), skipping aliased columns."""
    products = cross_products(z, None) if len(z) <= min(len(y), 2000) else None
    correlations = z @ y
    negligible = 1e-10 * np.abs(correlations).max(initial=0)
    path = np.zeros((steps + 1, len(z)))
    # Row k of `shadows` holds each column's product with the k-th orthonormal direction of those in use;
    # `left` the squared length that each column has outside them.
    shadows, whitener = np.zeros((steps, len(z))), np.zeros((steps, steps))
    lengths = np.vecdot(z, z) if products is None else products.diagonal()
    left = lengths.copy()
    direction, rates = np.zeros(steps), np.zeros(len(z))
    active: list[int] = []
    entering = int(np.abs(correlations).argmax()) if steps else 0
    for step in range(steps):
        checkpoint()
        top = abs(correlations[entering])
        if top <= negligible:
            return path[: step + 1]
        own, length = shadows[:step, entering], np.sqrt(left[entering])
        column = z @ z[entering] if products is None else products[entering]
        shadows[step] = (column - own @ shadows[:step]) / length
        whitener[:step, step], whitener[step, step] = -whitener[:step, :step] @ own / length, 1 / length
        left -= shadows[step] ** 2
        active.append(entering)
        turn = (np.sign(correlations[entering]) - rates[entering]) / length
        direction += turn * whitener[:, step]
        rates += turn * shadows[step]
        with np.errstate(divide="ignore", invalid="ignore"):
            ties = np.array([(top - correlations) / (1 - rates), (top + correlations) / (1 + rates)])
        ties = np.where((ties >= -negligible) & (left > 1e-10 * lengths), ties, np.inf).min(axis=0)
        entering = int(ties.argmin())
        distance = min(ties[entering], top)
        path[step + 1, active] = path[step, active] + distance * direction[: step + 1]
        correlations -= distance * rates
        if distance == top:
            return path[: step + 2]
    return path


def cross_validate(data: Data, places: int, rng: np.random.Generator) -> Validation:
    design = data.x.design

    def losses(held: Array) -> Array:
        scaled, path = fit_path(data.take(np.flatnonzero(~held)))
        predicted = linear_predictor(scaled.raw(path), scaled.intercept, design[held], None)
        return ((predicted - data.y[held]) ** 2).mean(axis=1)[np.minimum(np.arange(places), len(path) - 1)]

    folds = inner_folds(data, np.ones(len(data)), rng, "steps")
    return Validation.of(np.array(parallel_map(losses, folds)), np.sum(folds, axis=1))


@Learner(
    intercept=True,
    model=LeastAngle,
    params={
        "steps": Whole(
            'How many columns enter. "min" takes the best in an inner cross-validation, and "1se" the '
            "fewest within a standard error of that.",
            "1se",
            low=0,
            words=("1se", "min"),
        )
    },
    targets=("numbers",),
    shares=("steps",),
    summary=("coef", "glance"),
    effort=10,
    example='data("mtcars")\nmpg ~ . | lar(steps=3) | coef; path',
)
def lar(data: Data, rng: np.random.Generator, steps: tuple[int | str, ...]) -> list[LeastAngle]:
    """Least angle regression adds the columns to the model one at a time, as R's `lars(type="lar")` does."""
    counts = [each for each in steps if not isinstance(each, str)]
    is_given = len(counts) == len(steps)
    scaled, path = fit_path(data, max(counts) if is_given else None)
    validation = None if is_given else cross_validate(data, len(path), rng)

    def model(asked: int | str) -> LeastAngle:
        used = validation if isinstance(asked, str) else None
        taken = used.choice(str(asked)) if used else min(int(asked), len(path) - 1)
        return LeastAngle.of_numbers(data, scaled.raw(path[taken, None]), used, steps=taken)

    return list(map(model, steps))
