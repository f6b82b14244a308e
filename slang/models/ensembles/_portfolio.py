"""This module fits the members of `auto` for classes and numbers."""

from __future__ import annotations

import time

import numpy as np

from slang.core.parallel import parallel_map
from slang.formula.frame import Data
from slang.models.ensembles.blend import Blend, greedy_weights
from slang.models.losses import held_out_sets, mean_loss
from slang.models.null import Constant
from slang.models.smooth.additive import fit_additive
from slang.models.smooth.radial import fit_radial
from slang.models.trees.boost_fit import Boosting
from slang.tasks.prediction import baseline

_TREES = {
    "learning_rate": 0.1,
    "feature_fraction_bynode": 0.4,
    "min_data_in_leaf": 5,
    "min_data_per_group": 10,
    "lambda_l2": 2,
}


def fit_portfolio(data: Data, rng: np.random.Generator, seconds: float | None) -> Blend:
    deadline = time.monotonic() + 0.85 * seconds if seconds else np.inf
    if not (held_out := held_out_sets(data, 5, rng)):
        constant = Constant(baseline(data.y, len(data.classes), data.weights))
        return Blend((constant,), (1.0,), (("null", 1.0, None),), len(data))
    settings, relevance = _TREES | {"seed": int(rng.integers(2**31 - 1))}, np.ones(len(data.x.variables))
    boosting, most = Boosting.of(data, settings), 1000 // max(len(data.classes) - 1, 1) + 20
    members = {
        "small trees": lambda: boosting.until_best(
            settings | {"num_leaves": 6, "bagging_fraction": 0.7}, held_out, most, deadline
        ),
        "random trees": lambda: boosting.until_best(
            settings | {"num_leaves": 16, "extra_trees": True}, held_out, most // 2, deadline
        ),
        "additive": lambda: fit_additive(data, held_out, relevance),
        "kernel": lambda: fit_radial(data, held_out, relevance, rng),
    }
    models, predictions = zip(*parallel_map(lambda fit: fit(), list(members.values())))
    rows = np.concatenate([np.flatnonzero(each) for each in held_out])
    y, counted = data.y[rows], None if data.weights is None else data.weights[rows]
    weights = greedy_weights(y, predictions, counted).tolist()
    tried = tuple(
        zip(
            members,
            weights,
            (mean_loss(y, each, counted) ** (1 if data.classes else 0.5) for each in predictions),
        )
    )
    return Blend(
        tuple(m for m, w in zip(models, weights) if w), tuple(filter(None, weights)), tried, len(data)
    )
