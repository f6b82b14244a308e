"""This module adapts `rf` to survival times, as a forest of relative risks (Ishwaran and others, 2004)."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.learner import Adaptation, Model
from slang.models.survival import common
from slang.models.survival.common import Hazard
from slang.models.survival.partial import PartialLikelihood
from slang.models.trees.forest_fit import bags
from slang.models.trees.layouts.packed import LEAF, LINK, TEST
from slang.models.trees.packed import PackedTrees
from slang.models.trees.rf import Forest, rf
from slang.tasks.prediction import Prediction
from slang.tasks.risk_sets import EVENT

NODESIZE = 20
POWERS = np.geomspace(0.05, 3, 30)


@stored("rf.survival")
@dataclass(frozen=True, eq=False)
class SurvivalForest(Model):
    """A `SurvivalForest` is one forest twice over, with the mean observed or expected events in its leaves.

    A row's relative risk is the ratio of the two, each with `prior` added, raised to `power`.
    """

    observed: Forest
    expected: Forest
    prior: float
    power: float
    hazard: Hazard

    def _prediction(self, x: Frame, observed: Prediction, expected: Prediction) -> Prediction:
        return self.hazard.prediction(x, self.power * _log_ratios(observed, expected, self.prior))

    def predict(self, x: Frame) -> Prediction:
        return self._prediction(x, self.observed.predict(x), self.expected.predict(x))

    @abilities.oob
    def oob(self, data: Data) -> Prediction:
        return self._prediction(data.x, self.observed.oob(data), self.expected.oob(data))

    @abilities.importance
    def importance(self) -> Table:
        return self.observed.importance()

    def validate(self, columns: int) -> None:
        self.observed.validate(columns)
        self.expected.validate(columns)


def _log_ratios(observed: Prediction, expected: Prediction, prior: float) -> Array:
    return np.log((observed.values + prior) / (expected.values + prior))


def _with_leaves(trees: PackedTrees, values: Array) -> PackedTrees:
    """Return the trees with other values in their leaves. `values` has an entry for every node."""
    nodes, is_leaf = trees.nodes.copy(), trees.nodes[:, LINK] & 3 == LEAF
    nodes.view(float)[is_leaf, TEST] = values[is_leaf]
    return replace(trees, nodes=nodes)


def _averaging(forest: Forest, data: Data, targets: list[Array]) -> list[PackedTrees]:
    """Return the forest's trees for each target, with its mean over each leaf's rows in the bag."""
    trees, weights = forest.trees, common.weights_of(data)
    # A bag tells only whether a row was drawn, so the row counts as often as it is then expected to be.
    rates = (weights / weights.mean()).clip(1e-12)
    draws = rates / -np.expm1(-rates)
    numbered = _with_leaves(trees, np.arange(len(trees.nodes), dtype=float))
    means = np.zeros((len(targets), len(trees.nodes)))
    for tree, bits in enumerate(bags(forest.seeds, data)):
        first, last = trees.starts[tree : tree + 2, 0]
        (reached,) = replace(numbered, starts=trees.starts[tree : tree + 2]).sums(data.x.values)
        leaves = reached[:, 0].astype(np.intp) - first
        own = draws * np.unpackbits(bits, count=len(data), bitorder="little")
        sizes = np.bincount(leaves, own, last - first).clip(1e-300)
        means[:, first:last] = [np.bincount(leaves, own * each, last - first) / sizes for each in targets]
    return [_with_leaves(trees, each) for each in means]


def _calibrated(
    observed: Forest, expected: Forest, data: Data, partial: PartialLikelihood
) -> tuple[float, float, Array]:
    """Return the prior, the power that best suits the out-of-bag risks, and the logarithms of those risks."""
    prior = 0.01 * float(data.y[:, EVENT].mean())
    ratios = np.nan_to_num(_log_ratios(observed.oob(data), expected.oob(data), prior))
    power = float(max(POWERS, key=lambda power: partial.at(power * ratios).value))
    return prior, power, power * ratios


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    assert rf.resolve_params
    usual = {"mtry": math.ceil(math.sqrt(len(data.x.variables))), "nodesize": NODESIZE}
    given = {**params, **{name: params[name] or value for name, value in usual.items()}}
    return rf.resolve_params(data, common.needs_events(data, given))


@Adaptation(
    name="rf",
    model=SurvivalForest,
    targets=("survival",),
    params=rf.params,
    design=False,
    accepts=("strata",),
    shares=rf.shares,
    resolve_params=_resolve_params,
    summary=("importance",),
    effort=rf.effort,
)
def rf_survival(data: Data, rng: np.random.Generator, **params: Any) -> list[SurvivalForest]:
    """For survival times, it splits by log-rank scores, and compares each leaf's events with those expected.
    There `mtry` is the square root of the number of predictors if absent, and `nodesize` is 20."""
    strata, partial = common.partial_likelihood(data)
    events, due = data.y[:, EVENT], partial.at(np.zeros(len(data))).expected
    forests = rf.run(replace(data, y=events - due), rng, **params)
    both = _averaging(max(forests, key=lambda each: len(each.trees)), data, [events, due])
    models = []
    for forest in forests:
        observed, expected = (replace(forest, trees=trees.first(len(forest.trees))) for trees in both)
        prior, power, eta = _calibrated(observed, expected, data, partial)
        models.append(
            SurvivalForest(observed, expected, prior, power, Hazard(strata, partial.at(eta).baseline()))
        )
    return models
