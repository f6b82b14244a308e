"""These metrics score the predicted probabilities."""

from __future__ import annotations

from functools import partial

import numpy as np

from slang.data.table import Array
from slang.tasks.metrics import Metric, Scored
from slang.tasks.metrics.by_class import every_row_is, no_row_is, over_classes
from slang.tasks.metrics.curves import pr_points, roc_points
from slang.tasks.metrics.residuals import squared_errors

_metric = partial(Metric, targets=("classes",))


def _example(name: str) -> str:
    return f'data("iris")\nSpecies ~ . | nb | metrics({name})'


def _require_both(scored: Scored, index: int) -> None:
    is_positive = scored.actual == index
    if not is_positive.any():
        raise no_row_is(scored, index)
    if is_positive.all():
        raise every_row_is(scored, index)


def _auc(scored: Scored, index: int) -> float:
    _require_both(scored, index)
    across, up, _ = roc_points(scored, index)
    return float((across[1:] - across[:-1]) @ (up[1:] + up[:-1]) / 2)


def _pr_auc(scored: Scored, index: int) -> float:
    _require_both(scored, index)
    recall, precision, _ = pr_points(scored, index)
    return float(np.diff(recall, prepend=0) @ precision)


@_metric(better="higher", example=_example("auc"))
def auc(scored: Scored) -> float:
    """The area under the ROC curve. With more classes, it is the mean for each class against the rest."""
    return over_classes(_auc, scored)


@_metric(better="higher", example=_example("pr_auc"))
def pr_auc(scored: Scored) -> float:
    """The area under the precision-recall curve, as average precision.

    With more classes, it is the mean for each class against the rest.
    """
    return over_classes(_pr_auc, scored)


def _log_losses(scored: Scored) -> Array:
    chance = scored.prediction.values[np.arange(len(scored.actual)), scored.actual]
    return 0 - np.log(np.maximum(chance, np.finfo(float).eps))


@_metric(better="lower", example=_example("logloss"), loss=_log_losses)
def logloss(scored: Scored) -> float:
    """The mean negative log of the actual class's probability, which counts as at least 2.2e-16."""
    return scored.mean(_log_losses(scored))


@_metric(better="lower", example=_example("brier"), loss=squared_errors)
def brier(scored: Scored) -> float:
    """The mean squared error of the positive class's probability. With more classes, it sums over them."""
    summed = scored.mean(squared_errors(scored))
    return summed / 2 if len(scored.classes) == 2 else summed
