"""This module defines `tune`, which chooses among a model's variants by resampling the training rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.declaration import Use
from slang.core.errors import SlangError
from slang.core.jobs import Failure, Ref, Tolerated, evaluate
from slang.core.notes import note
from slang.core.params import Component, Number, Whole
from slang.core.tags import stored
from slang.data.rows import Rows
from slang.data.table import Array
from slang.models.candidate import Candidate, Composite
from slang.models.planner import Planner
from slang.tasks.kind import SCORED
from slang.tasks.metrics import Metric
from slang.tasks.prediction import Prediction
from slang.tasks.schemes import Resampling
from slang.tasks.scoring import score
from slang.tasks.task import Task


@stored("tune.choice")
@dataclass(frozen=True, eq=False)
class TuningResult:
    """A `TuningResult` has the chosen variant, and each one's score and standard error (NaN on failure)."""

    chosen: int
    scores: Array
    errors: Array


def metric_of(candidate: Candidate, task: Task) -> Metric:
    """Return the given metric, or else the study's first (with `se`, its first that is not pooled)."""
    offered = (*task.metrics, *task.kind.default_metrics)
    return candidate.params["metric"] or next(
        metric for metric in offered if not (candidate.params["se"] and metric.pooled)
    )


def variants_of(candidate: Candidate, task: Task) -> tuple[Candidate, ...]:
    """Return the variants to try, which are the same in every fold."""
    members, size = candidate.members, candidate.params["sample"]
    if not size or size >= len(members):
        return members
    return tuple(
        members[index] for index in sorted(task.rng("tune").choice(len(members), size, replace=False))
    )


def choice(planner: Planner, candidate: Candidate, train: Rows) -> Ref:
    task = planner.task
    folds, variants = task.inner_split(train, candidate.params["scheme"]), variants_of(candidate, task)
    # A separate planner keeps variants that were not sampled out of the fits that variants share.
    inner = planner.once(Planner, task, variants)
    held_out = [
        Tolerated(inner.predicted(each, split.train, split.test))
        for split in folds.splits
        for each in variants
    ]
    metric, se = metric_of(candidate, task), candidate.params["se"]
    return planner.job(_choose, held_out, folds, variants, metric, se, task, keep=True)


def _choose(
    predictions: list[Prediction | Failure],
    folds: Resampling,
    variants: tuple[Candidate, ...],
    metric: Metric,
    se: float,
    task: Task,
) -> TuningResult | Failure:
    truths = [task.truth(split.train, split.test) for split in folds.splits]
    scores, errors, cause = np.full(len(variants), np.nan), np.zeros(len(variants)), None
    for index in range(len(variants)):
        own: list[Any] = predictions[index :: len(variants)]
        if failure := next((each for each in own if isinstance(each, Failure)), None):
            cause = failure
            note(f"`tune` passed over variants that failed. {failure.cause}")
            continue
        found = score(metric, [truth.beside(each) for truth, each in zip(truths, own)], folds)
        scores[index], errors[index] = found.value, np.nan_to_num(found.standard_error)
        cause = cause or Failure(f"`{metric.name}` is undefined on the inner folds: {found.reason}.")
    if cause and np.isnan(scores).all():
        return cause
    losses = metric.sign * scores
    best = int(np.nanargmin(losses))
    close = np.flatnonzero(losses <= losses[best] + se * errors[best] + 1e-12 * abs(losses[best]))
    return TuningResult(int(min(close, key=lambda index: _complexity(variants[index]))), scores, errors)


def _complexity(candidate: Candidate) -> list[float]:
    """Orders variants from simple to complex, by their parameters in declared order."""
    sizes = []
    for use in (*candidate.before, Use(candidate.learner, candidate.params)):
        for name, value in use.params.items():
            param = use.declaration.params[name]
            if isinstance(param, Number):
                size = value if isinstance(value, int | float) else 0
                sizes.append(size if param.simpler == "lower" else -size)
    return sizes + [size for member in candidate.members for size in _complexity(member)]


def _refit(made: TuningResult, variants: tuple[Candidate, ...], task: Task, train: Rows) -> Any:
    chosen = variants[made.chosen]
    return evaluate(Planner(task, [chosen]).fitted(chosen, train))


def _check(candidate: Candidate, task: Task, train: Rows) -> int:
    scheme, metric = candidate.params["scheme"], candidate.params["metric"]
    if not task.kind.among(SCORED):
        raise SlangError("`tune` needs a target to score against.")
    if len(candidate.members) < 2:
        raise SlangError("`tune` has nothing to choose from.", "Give a vector, as in `tune(knn(k=1:15))`.")
    if metric and not task.kind.among(metric.targets):
        raise SlangError(f"`{metric.name}` is not a metric for {task.kind.words}.")
    if scheme and (scheme.declaration.on != "test" or scheme.params.get("method") == ".632"):
        raise SlangError(
            "`tune` must score on held-out parts of the training rows.", "Use `cv(5)`.", scheme.span
        )
    folds = task.inner_split(train, scheme)
    if candidate.params["se"] and (
        folds.pooled or len(folds.splits) < 2 or metric_of(candidate, task).pooled
    ):
        raise SlangError(
            "`se` needs a score for each of several folds.", "Use `cv` and a metric such as `rmse`."
        )
    return len(folds.splits)


@Composite(
    params={
        "model": Component("A model with variants.", kind="learner"),
        "scheme": Component(
            "How to split the training rows; `cv(5)` if absent. It keeps the study's groups and time order.",
            None,
            kind="scheme",
        ),
        "metric": Component("What to choose by; the study's first metric if absent.", None, kind="metric"),
        "se": Number("Take the simplest variant within this many standard errors of the best.", 0.0, low=0),
        "sample": Whole("Try only this many variants, drawn at random.", None, low=2),
    },
    members="model",
    selects=True,
    check=_check,
    summary=("tuning",),
    example='data("iris")\nSpecies ~ . | tune(knn(k=1:15), cv(5), se=1) | cv(5)',
)
def tune(planner: Planner, candidate: Candidate, train: Rows) -> Ref:
    """Chooses a variant on inner folds of the training rows, so an outer `cv` is nested cross-validation."""
    task, made = planner.task, planner.once(choice, planner, candidate, train)
    return planner.job(_refit, made, variants_of(candidate, task), task, train, keep=train is planner.final)
