"""This module declares `boost`, which chooses its own number of rounds, and `gbm`, which has R's defaults."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.declaration import Use
from slang.core.errors import SlangError
from slang.core.hints import word_hint
from slang.core.notes import note
from slang.core.params import Choice, ColumnName, NamedVector, Number, Param, Whole, spelled
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.folds import InnerFolds
from slang.models.learner import Learner
from slang.models.losses import LOG_LINKED, Objective
from slang.models.step import STEPS
from slang.models.trees.boosted import MOST_CLASSES, Boosted
from slang.models.trees.levels import has_many_levels
from slang.tasks.task import Task

# LightGBM takes what is below 1e-35 for 0.
_SMALLEST_SCALE = 1e-30
# The most rounds, times the learning rate. Many classes get fewer, as each has a tree in every round.
_MOST_LEARNING, _LEAST_LEARNING = 120, 20
_MOST_ROUNDS, _ROUNDS_UNCHECKED = 100_000, 100


def _directions(data: Data, monotone: Mapping[str, Any] | None) -> Array | None:
    """Return the direction that `monotone` gives each variable."""
    if not monotone:
        return None
    if len(data.classes) > 2:
        raise SlangError("`monotone` is for a numeric target or two classes.")
    variables = {variable.name: variable for variable in data.x.variables}
    for name, direction in monotone.items():
        if name not in variables:
            raise SlangError(
                f"`monotone` names `{name}`, which is not a predictor.", word_hint(name, tuple(variables))
            )
        if direction not in (-1, 0, 1):
            raise SlangError(f"`monotone` takes 1 for rising and -1 for falling, not {spelled(direction)}.")
        if len(variables[name].levels) > 2 and not variables[name].ordered:
            raise SlangError(f"`monotone` needs an order, and the levels of `{name}` have none.")
    return np.array([monotone.get(variable.name, 0) for variable in data.x.variables], int)


def _check_loss(data: Data, loss: str | None, monotone: Mapping[str, Any] | None) -> None:
    if loss and data.classes:
        raise SlangError("`loss` is for a numeric target; classes are fitted by log loss.", "Leave it out.")
    if loss == "absolute" and monotone:
        raise SlangError("`monotone` does not go with absolute loss.", "Leave one of them out.")
    if loss == "gamma" and data.y.min() <= 0:
        raise SlangError("Gamma loss needs a target above 0.", 'With zeros, use `loss="poisson"`.')
    if loss in LOG_LINKED and (data.y.min() < 0 or not data.y.any()):
        raise SlangError("Poisson loss needs a target that is never negative, and not always 0.")


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if len(data.classes) > MOST_CLASSES:
        message = f"`boost` grows trees for each class, and takes at most {MOST_CLASSES:,} classes"
        raise SlangError(f"{message}; there are {len(data.classes):,}.", "Use `rf`, `lda` or `knn`.")
    sizes = np.fmax.reduce(np.abs(data.x.values), axis=0)
    if (tiny := (sizes > 0) & (sizes < _SMALLEST_SCALE)).any():
        name = data.x.variables[tiny.argmax()].name
        raise SlangError(f"`boost` cannot tell values as small as those of `{name}` from 0.", "Multiply it.")
    _check_loss(data, params["loss"], params["monotone"])
    _directions(data, params["monotone"])
    bag = int(len(data) * params["bag.fraction"])
    if not bag:
        raise SlangError("`bag.fraction` leaves `boost` no rows to grow a tree on.", "Raise it.")
    if params["n.minobsinnode"] and bag <= 2 * params["n.minobsinnode"] + 1:
        note("There are too few rows for `n.minobsinnode`, so `boost` allows smaller leaves.")
        return {**params, "n.minobsinnode": max(bag // 4, 1)}
    return params


def _steps(task: Task) -> list[Use]:
    """Encode factors with many levels. With more than two classes that would take a column for each."""
    names = [each.name for each in task.predictors.layout.variables if each.name in task.predictors.types]
    many = [name for name in names if len(task.classes) <= 2 and has_many_levels(task.table[name])]
    return [STEPS["encode"].on(name) for name in many]


_PARAMS: dict[str, Param] = {
    "n.trees": Whole(
        "The number of rounds; the best on inner folds if absent.", None, low=1, high=_MOST_ROUNDS
    ),
    "shrinkage": Number("The learning rate, which scales each tree.", 0.1, above=0, high=1),
    "interaction.depth": Whole("The splits in each tree; 1 gives an additive model.", 7, low=1, high=255),
    "n.minobsinnode": Whole("The fewest rows in a leaf.", 5, low=1, simpler="higher"),
    "bag.fraction": Number("The share of the rows drawn for each tree.", 0.8, above=0, high=1),
    "colsample": Number("The share of the variables that each split chooses from.", 0.4, above=0, high=1),
    "loss": Choice(
        "What to minimise for a numeric target; squared error if absent.",
        None,
        words=("squared", "absolute", *LOG_LINKED),
    ),
    "monotone": NamedVector(
        "Predictors that predictions rise or fall with, as in `c(age=1, price=-1)`.", None
    ),
    "weights": ColumnName("A column of row weights.", None),
}


@Learner(
    model=Boosted,
    params=_PARAMS,
    missing="keep",
    design=False,
    selective=True,
    shares=("n.trees",),
    ranges={
        "shrinkage": (0.1, 0.04),
        "interaction.depth": (7, 1, 3, 15, 31),
        "n.minobsinnode": (5, 2, 20),
        "colsample": (0.4, 0.15, 0.8),
    },
    resolve_params=_resolve_params,
    steps=_steps,
    summary=("importance",),
    effort=30,
    example='data("mtcars")\nmpg ~ . | boost(monotone=c(wt=-1)) | holdout(0.25)',
)
def boost(
    data: Data,
    rng: np.random.Generator,
    n_trees: tuple[int | None, ...],
    shrinkage: float,
    interaction_depth: int,
    n_minobsinnode: int,
    bag_fraction: float,
    colsample: float,
    loss: str | Objective | None,
    monotone: Mapping[str, Any] | None,
    weights: str | None,
) -> list[Boosted]:
    """Gradient boosting fits a sum of small trees, each one to the errors of those before it.

    Without `n.trees`, it boosts once for each inner fold, stops when the held-out rows no longer gain, and
    averages those models.
    """
    from slang.models.trees.boost_fit import Boosting

    if data.weights is not None:
        data = data.take(np.flatnonzero(data.weights))
    settings = {
        "learning_rate": shrinkage,
        "num_leaves": interaction_depth + 1,
        "min_data_in_leaf": n_minobsinnode,
        "min_data_per_group": n_minobsinnode,
        "bagging_fraction": bag_fraction,
        "feature_fraction_bynode": colsample,
        "seed": rng.integers(2**31 - 1),
    }
    boosting = Boosting.of(data, settings, loss or "squared", _directions(data, monotone))
    if all(n_trees):
        return boosting.for_rounds(settings, [each for each in n_trees if each])
    if not (folds := InnerFolds.of(data, 4, rng)).held_out:
        return boosting.for_rounds(settings, [_ROUNDS_UNCHECKED])
    learning = max(_MOST_LEARNING / max(len(data.classes) / 2, 1), _LEAST_LEARNING)
    settings |= {"lambda_l2": 2, "cat_l2": 10, "max_cat_to_onehot": 4, "max_bin": 127}
    return [boosting.until_best(settings, folds, min(int(learning / shrinkage), _MOST_ROUNDS))[0]]


_GBM_DEFAULTS = {"interaction.depth": 1, "n.minobsinnode": 10, "bag.fraction": 0.5, "colsample": 1.0}

gbm = replace(
    boost,
    name="gbm",
    doc="This is `boost` with the defaults of R's gbm: 100 trees of one split, and missing values filled in.",
    params=_PARAMS
    | {name: replace(_PARAMS[name], default=value) for name, value in _GBM_DEFAULTS.items()}
    | {"n.trees": replace(_PARAMS["n.trees"], doc="The number of rounds of boosting.", default=100)},
    ranges={"n.trees": (100, 30, 300, 1000), "interaction.depth": (1, 2, 4, 8)},
    missing="fill",
    steps=None,
    effort=10,
    example='data("iris")\nSpecies ~ . | gbm(n.trees=c(50, 200), interaction.depth=2)',
)
