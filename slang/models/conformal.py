"""This module gives prediction intervals to any regression model, from its errors on inner folds."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from slang.core.errors import SlangError
from slang.core.jobs import Ref
from slang.core.tags import stored
from slang.data.rows import Rows
from slang.data.table import Array
from slang.models import fitting
from slang.models.candidate import Candidate
from slang.models.planner import Planner
from slang.tasks.prediction import Prediction
from slang.tasks.schemes import Split
from slang.tasks.task import Task

MOST_ERRORS = 20_000
ROWS_A_BIN, MOST_BINS = 150, 8
ERRORS_A_TAIL = 10


@stored("conformal")
@dataclass(frozen=True, eq=False)
class HeldOutErrors:
    """`HeldOutErrors` holds a model's errors on rows that it had not seen, in order of size.

    Each is divided by the usual error at its prediction, which is `sizes` at the predictions `centres`.
    If no target was below 0, as with counts, the model is `never_negative`, and its intervals stop at 0.
    """

    centres: Array
    sizes: Array
    errors: Array
    never_negative: bool = False

    def bounds(self, predicted: Array, level: float) -> dict[str, Array]:
        """Return conformal bounds. With enough errors each tail is set apart, which suits a skewed target."""
        count = len(self.errors)
        outside = math.floor((count + 1) * (1 - level) + 1e-9)
        if not outside:
            raise SlangError(
                f"An interval of level {level:g} needs {math.ceil(level / (1 - level) - 1e-9):,} held-out "
                f"errors, and this model has {count:,}.",
                "Lower `level`, or use `lm`, whose intervals come from a formula.",
            )
        if outside >= 2 * ERRORS_A_TAIL:
            low, high = min(self.errors[outside // 2 - 1], 0), max(self.errors[-(outside // 2)], 0)
        else:
            high = np.sort(np.abs(self.errors))[-outside]
            low = -high
        size = np.interp(predicted, self.centres, self.sizes)
        floor = np.minimum(predicted, 0) if self.never_negative else -np.inf
        return {"low": np.maximum(predicted + low * size, floor), "high": predicted + high * size}


def plan_errors(planner: Planner, candidate: Candidate, train: Rows) -> Ref:
    """Plan as many inner folds as it takes to get enough errors, the latest first."""
    splits: list[Split] = []
    for split in reversed(planner.once(fitting.inner_splits, planner.task, train)):
        if sum(len(each.test) for each in splits) < fitting.ENOUGH_ERRORS:
            splits.append(split)
    held_out = [planner.predicted(candidate, split.train, split.test) for split in splits]
    return planner.job(_errors, held_out, tuple(splits), planner.task, keep=True)


def _errors(predictions: list[Prediction], splits: tuple[Split, ...], task: Task) -> HeldOutErrors:
    scored = fitting.held_out(predictions, splits, task)
    order = np.argsort(scored.predicted, kind="stable")[:: len(scored.actual) // MOST_ERRORS + 1]
    predicted, errors = scored.predicted[order], (scored.actual - scored.predicted)[order]
    bins = min(max(len(errors) // ROWS_A_BIN, 1), MOST_BINS)
    edges = np.quantile(predicted, np.arange(1, bins) / bins)
    place = np.unique(np.searchsorted(edges, predicted), return_inverse=True)[1]
    centres, sizes = (np.bincount(place, each) / np.bincount(place) for each in (predicted, np.abs(errors)))
    sizes = np.maximum(sizes, sizes.mean() / 100 or 1)
    scaled = np.sort(errors / np.interp(predicted, centres, sizes))
    return HeldOutErrors(centres, sizes, scaled, bool(scored.actual.min() >= 0))
