"""This module defines the `ridge`, `lasso` and `glmnet` learners."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Flag, Number
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data
from slang.models import abilities
from slang.models.learner import Learner
from slang.models.linear.glm import FAMILY, resolve_family
from slang.models.linear.lm import WEIGHTS
from slang.models.linear.model import column_names
from slang.models.linear.shrinkage import ShrinkageModel, inner_folds

Lambdas = tuple[float | str, ...]


@stored("glmnet")
@dataclass(frozen=True, eq=False)
class ElasticNet(ShrinkageModel):
    """An `ElasticNet` is a fitted elastic net at one value of lambda, which is its `penalty`."""

    penalty: float
    alpha: float
    adaptive: bool

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([{"n": self.rows, "size": self.size, "lambda": self.penalty}])

    @abilities.path
    def path(self, data: Data) -> Table:
        from slang.models.linear.net import NetProblem, NetSolver

        problem = NetProblem.of(data, self.family, self.alpha, self.adaptive)
        net = NetSolver(problem)
        lambdas, fits = net.path()
        if self.validation is None and self.penalty not in lambdas:
            place = int((lambdas > self.penalty).sum())
            lambdas = np.insert(lambdas, place, self.penalty)
            fits = np.insert(fits, place, net.at([self.penalty])[self.penalty], axis=0)
        chosen = lambdas[np.abs(lambdas - self.penalty).argmin()]
        return self._path("lambda", lambdas, chosen, problem.scaled, fits)


def fit_net(
    data: Data, rng: np.random.Generator, asked: Lambdas, family: str, alpha: float, adaptive: bool = False
) -> list[ElasticNet]:
    from slang.models.linear.net import NetProblem, NetSolver, cross_validate

    problem = NetProblem.of(data, family, alpha, adaptive)
    net = NetSolver(problem)
    validation, by_rule = None, {}
    if rules := [each for each in asked if isinstance(each, str)]:
        held = inner_folds(data, problem.response.weights, rng, "lambda")
        lambdas, _ = net.path()
        validation = cross_validate(problem, lambdas, held, _learnable(data, held))
        by_rule = {rule: float(lambdas[validation.choice(rule)]) for rule in rules}
    penalties = [by_rule[each] if isinstance(each, str) else each for each in asked]
    fits = net.at(penalties)
    return [
        ElasticNet(
            family=family,
            names=column_names(data.x.layout),
            intercept=data.x.layout.intercept,
            coefficients=problem.raw(fits[penalty]),
            equations=data.classes if family == "multinomial" else (),
            positive=data.positive if data.classes else None,
            rows=problem.response.rows,
            validation=validation if each in by_rule else None,
            penalty=penalty,
            alpha=alpha,
            adaptive=adaptive,
        )
        for each, penalty in zip(asked, penalties)
    ]


def _learnable(data: Data, held: list[Array]) -> Array:
    """Mark the held-out rows whose class also occurs in their fold's training rows.

    Any other row is wrong at every lambda, and would only widen the standard error until the null model is
    within it.
    """
    learnable = np.ones(len(data), bool)
    for fold in held if data.classes else ():
        learnable[fold] = np.isin(data.y[fold], data.y[~fold])
    return learnable if learnable.any() else ~learnable


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if not data.x.layout.width and not data.x.layout.intercept:
        raise SlangError("The formula has no term and no intercept, so there is nothing to fit.")
    return resolve_family(data, params)


PARAMS = {
    "lambda": Number(
        'The penalty, on the scale of R\'s glmnet. "min" takes the best in an inner cross-validation, and '
        '"1se" the largest within a standard error of that.',
        "1se",
        low=0,
        simpler="higher",
        words=("1se", "min"),
    ),
    "family": FAMILY,
    "weights": WEIGHTS,
}
Penalised = partial(
    Learner,
    model=ElasticNet,
    intercept=True,
    accepts=("offset",),
    shares=("lambda",),
    resolve_params=_resolve_params,
    summary=("coef", "glance"),
    effort=20,
)


@Penalised(params=PARAMS, example='data("mtcars")\nmpg ~ . | ridge(lambda=c(0.1, 1, 10))')
def ridge(
    data: Data, rng: np.random.Generator, lambda_: Lambdas, family: str, weights: str | None
) -> list[ElasticNet]:
    """Ridge regression shrinks coefficients by a penalty on their squares, like R's `glmnet(alpha=0)`."""
    return fit_net(data, rng, lambda_, family, 0.0)


@Penalised(
    params=PARAMS | {"adaptive": Flag("Whether large first estimates are penalised less.", False)},
    example='data("mtcars")\nmpg ~ . | lasso | coef; path',
)
def lasso(
    data: Data, rng: np.random.Generator, lambda_: Lambdas, family: str, weights: str | None, adaptive: bool
) -> list[ElasticNet]:
    """The lasso shrinks coefficients, some to zero, by penalising their absolute values, like `glmnet`."""
    return fit_net(data, rng, lambda_, family, 1.0, adaptive)


@Penalised(
    params={"alpha": Number("The lasso's share of the penalty; the rest is ridge.", 1.0, low=0, high=1)}
    | PARAMS,
    aliases=("cv.glmnet",),
    ranges={"alpha": (1.0, 0.0, 0.1, 0.3, 0.6)},
    example='data("mtcars")\nmpg ~ . | glmnet(alpha=0.5, lambda="min")',
)
def glmnet(
    data: Data, rng: np.random.Generator, alpha: float, lambda_: Lambdas, family: str, weights: str | None
) -> list[ElasticNet]:
    """Fits the elastic net, which blends the lasso and ridge penalties, as R's `glmnet` does."""
    return fit_net(data, rng, lambda_, family, alpha)
