"""This module adapts `boost` and `gbm` to survival times, by boosting Cox's partial likelihood."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.formula.special.strata import strata_of
from slang.models import abilities
from slang.models.learner import Adaptation, Model
from slang.models.losses import Derivatives, Objective
from slang.models.survival import common
from slang.models.survival.common import Hazard
from slang.models.survival.partial import PartialLikelihood
from slang.models.trees.boost import boost, gbm
from slang.models.trees.boosted import Boosted
from slang.tasks.prediction import Prediction
from slang.tasks.risk_sets import RiskSets


@stored("boost.survival")
@dataclass(frozen=True, eq=False)
class BoostedCox(Model):
    """`BoostedCox` is a proportional hazards model whose log relative risk is a sum of trees."""

    trees: Boosted
    hazard: Hazard

    def predict(self, x: Frame) -> Prediction:
        return self.hazard.prediction(x, self.trees.predict(x).values)

    @abilities.importance
    def importance(self) -> Table:
        return self.trees.importance()

    @abilities.glance
    def glance(self) -> Table:
        return self.trees.glance()

    def validate(self, columns: int) -> None:
        self.trees.validate(columns)


class _CoxObjective(Objective):
    """This is minus the partial log-likelihood, with Breslow's treatment of ties."""

    def __init__(self, data: Data) -> None:
        weights = common.weights_of(data)
        self.y, self.weights, self.strata = data.y, weights / weights.mean(), strata_of(data.x)[1]
        self._held_out: list[PartialLikelihood] = []

    def _partial(self, rows: Array) -> PartialLikelihood:
        return PartialLikelihood(RiskSets.of(self.y[rows], self.strata[rows]), self.weights[rows])

    def derivatives(self, rows: Array) -> Derivatives:
        partial = self._partial(rows)

        def at(scores: Array) -> tuple[Array, Array]:
            hazards = partial.at(scores)
            # The curvature is about the expected events. Its mean with those observed keeps a leaf within 2.
            return -hazards.slopes, (partial.weights * hazards.expected + partial.event_weights) / 2

        return at

    def loss(self, held_out: Sequence[Array], scores: Array) -> float:
        self._held_out = self._held_out or [self._partial(rows) for rows in held_out]
        parts = np.split(scores, np.cumsum([rows.sum() for rows in held_out]))
        return -sum(partial.at(part).value for partial, part in zip(self._held_out, parts))


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    assert boost.resolve_params
    resolved = boost.resolve_params(data, {**common.needs_events(data, params), "loss": None})
    return {name: resolved[name] for name in params}


@Adaptation(
    name="boost",
    model=BoostedCox,
    targets=("survival",),
    params={name: param for name, param in boost.params.items() if name != "loss"},
    missing=boost.missing,
    design=False,
    accepts=("strata",),
    shares=boost.shares,
    resolve_params=_resolve_params,
    summary=("importance",),
    effort=boost.effort,
)
def boost_survival(data: Data, rng: np.random.Generator, **params: Any) -> list[BoostedCox]:
    """For survival times, the trees add up to the log relative risk of a Cox model."""
    data = data.without_weightless()
    strata, partial = common.partial_likelihood(data)
    residuals = partial.at(np.zeros(len(data))).slopes / partial.weights
    return [
        BoostedCox(trees, Hazard(strata, partial.at(trees.predict(data.x).values).baseline()))
        for trees in boost.run(replace(data, y=residuals), rng, loss=_CoxObjective(data), **params)
    ]


gbm_survival = replace(boost_survival, name="gbm", missing=gbm.missing, effort=gbm.effort)
