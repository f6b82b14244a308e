"""This module defines `tune`, which chooses among a model's variants by resampling the training rows."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.declaration import Use
from slang.core.errors import SlangError
from slang.core.jobs import Failure, Ref, Tolerated, evaluate
from slang.core.notes import collecting, note
from slang.core.parallel import parallel_map
from slang.core.params import Component, Number, Whole
from slang.core.tags import stored
from slang.data.rows import Rows
from slang.data.table import Array
from slang.models.candidate import Candidate, Composite
from slang.models.planner import Planner
from slang.tasks.kind import SCORED
from slang.tasks.metrics import Metric
from slang.tasks.prediction import Prediction
from slang.tasks.schemes import Resampling, Split
from slang.tasks.scoring import score
from slang.tasks.task import Task

SEARCHED, FINALISTS = 20, 4


@stored("tune.choice")
@dataclass(frozen=True, eq=False)
class TuningResult:
    """A `TuningResult` has the chosen variant, and each one's score and standard error.

    These are NaN for a variant that failed, or that a search dropped early.
    """

    chosen: int
    scores: Array
    errors: Array


def metric_of(candidate: Candidate, task: Task) -> Metric:
    """Return the given metric, or else the study's first (with `se`, its first that is not pooled)."""
    offered = (*task.metrics, *task.kind.default_metrics)
    return candidate.params["metric"] or next(
        metric for metric in offered if not (candidate.params["se"] and metric.pooled)
    )


def _suitable(members: tuple[Candidate, ...], task: Task) -> list[Candidate]:
    """Leave out the variants that half of the task's rows rule out, or that come to the same on them."""
    first = members[0]
    if not first.learner.resolve_params or any(step.declaration.reshapes for step in first.before):
        return list(members)
    with collecting():
        half = Rows(task.table, np.arange(0, len(task.table), 2))
        data = evaluate(Planner(task, [first]).prepared(replace(first, before=()), half)[-1])
        found: dict[str, Candidate] = {}
        for each in members:
            with suppress(SlangError):
                params = (
                    each.params
                    if isinstance(data, Failure)
                    else each.learner.resolve_params(data.data, each.params)
                )
                found.setdefault(repr(params), each)
    return list(dict.fromkeys([first, *found.values()]))


def variants_of(candidate: Candidate, task: Task) -> tuple[Candidate, ...]:
    """Return the variants to try, which are the same in every fold."""
    members, size = candidate.members, candidate.params["sample"]
    if candidate.searches:
        first, *others = _suitable(members, task)
        drawn = sorted(task.rng("tune").permutation(len(others))[: (size or SEARCHED) - 1])
        return first, *(others[index] for index in drawn)
    if not size or size >= len(members):
        return members
    return tuple(
        members[index] for index in sorted(task.rng("tune").choice(len(members), size, replace=False))
    )


def choice(planner: Planner, candidate: Candidate, train: Rows) -> Ref:
    task = planner.task
    folds, variants = task.inner_split(train, candidate.params["scheme"]), variants_of(candidate, task)
    metric, se = metric_of(candidate, task), candidate.params["se"]
    if candidate.searches and not se:
        return planner.job(_race, folds, variants, metric, task, keep=True)
    # A separate planner keeps variants that were not sampled out of the fits that variants share.
    inner = planner.once(Planner, task, variants)
    held_out = [
        Tolerated(inner.predicted(each, split.train, split.test))
        for split in folds.splits
        for each in variants
    ]
    return planner.job(_choose, held_out, folds, variants, metric, se, task, keep=True)


def _listed(predictions: list[Prediction | Failure]) -> list[Prediction | Failure]:
    return predictions


def _predictions(
    variants: Sequence[Candidate], splits: Sequence[Split], task: Task
) -> list[Prediction | Failure]:
    """Predict each split with each variant, within this job. Variants still share what fits they can."""
    planner = Planner(task, variants)
    fits: dict[tuple[int, Candidate], dict[int, Tolerated]] = {}
    for place, ((at, split), each) in enumerate(itertools.product(enumerate(splits), variants)):
        fits.setdefault((at, planner.sharing(each)[0]), {})[place] = Tolerated(
            planner.predicted(each, split.train, split.test)
        )
    made = parallel_map(evaluate, [planner.job(_listed, list(refs.values())) for refs in fits.values()])
    found = {
        place: each if isinstance(each, Failure) else each[at]
        for refs, each in zip(fits.values(), made)
        for at, place in enumerate(refs)
    }
    return [found[place] for place in range(len(found))]


def _race(
    folds: Resampling, variants: tuple[Candidate, ...], metric: Metric, task: Task
) -> TuningResult | Failure:
    """Choose by successive halving: the worse half drops out after a fifth of the folds, and after two."""
    count, running, done = len(folds.splits), np.arange(len(variants)), 0
    predicted: list[list[Prediction | Failure]] = [[] for _ in variants]
    shared = len(Planner(task, variants).sharing(variants[0])) == len(variants)
    for end in sorted({count} if shared else {-(-count // 5), -(-2 * count // 5), count}):
        own = tuple(variants[index] for index in running)
        made = _predictions(own, folds.splits[done:end], task)
        for at, index in enumerate(running):
            predicted[index] += made[at :: len(running)]
        so_far = [predicted[index][split] for split in range(end) for index in running]
        result, done = _choose(so_far, replace(folds, splits=folds.splits[:end]), own, metric, 0, task), end
        if end < count and not isinstance(result, Failure):
            ranked = np.argsort(metric.sign * result.scores, kind="stable")
            running = np.sort(running[ranked[: max(-(-len(running) // 2), FINALISTS)]])
    if isinstance(result, Failure):
        return result
    scores, errors = np.full((2, len(variants)), np.nan)
    scores[running], errors[running] = result.scores, result.errors
    return TuningResult(int(running[result.chosen]), scores, errors)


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
        "model": Component(
            "A model with variants, or one without, whose usual ranges are then searched.", kind="learner"
        ),
        "scheme": Component(
            "How to split the training rows; `cv(5)` if absent. It keeps the study's groups and time order.",
            None,
            kind="scheme",
        ),
        "metric": Component("What to choose by; the study's first metric if absent.", None, kind="metric"),
        "se": Number("Take the simplest variant within this many standard errors of the best.", 0.0, low=0),
        "sample": Whole(
            f"Try only this many variants, drawn at random; in a search, {SEARCHED} if absent.", None, low=2
        ),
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
