"""This module tests a model against the best one, by a test that suits the scheme and the metric."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.errors import counted
from slang.core.notes import note
from slang.data.groups import sorted_unique
from slang.data.table import Array, Table
from slang.engine.results.entry import Entry, Fold
from slang.engine.results.result import StudyResult
from slang.tasks.kind import SUPERVISED
from slang.tasks.metrics import Metric, Scored
from slang.tasks.scoring import measure, pooled
from slang.tasks.significance import Difference, friedman, holm, mcnemar, t_test

JACKKNIFE_BLOCKS = 30
FIGURES = ("difference", "low", "high", "p_value", "p_adjusted")
COLUMNS = ("against", "metric", *FIGURES, "test")


@dataclass(frozen=True)
class Tested:
    """This is the difference between two models' scores, with its test.

    `how` names the test, or says why there is none if the p-value is NaN.
    """

    difference: Difference
    how: str


def against_best(result: StudyResult, ranked: list[Entry]) -> list[dict[str, Any]]:
    """Return a row of `COLUMNS` for each model after the first."""
    best, metric = ranked[0], result.study.metrics[0]
    tests = [tested(result, entry, best, metric) for entry in ranked[1:]]
    adjusted = holm(np.array([each.difference.p_value for each in tests]))
    rows = []
    for entry, test, p_adjusted in zip(ranked[1:], tests, adjusted):
        estimate, margin, p_value = vars(test.difference).values()
        figures = estimate, estimate - margin, estimate + margin, p_value, p_adjusted
        rows.append(entry.keys | dict(zip(COLUMNS, (best.label, metric.name, *figures, test.how))))
    return rows


def mean_ranks(result: StudyResult, rankings: list[list[Entry]]) -> tuple[Table, float] | None:
    """Return the models by mean rank, with Friedman's p-value. Only tasks that rank every model count."""
    on, metric = result.study.on[0], result.study.metrics[0]
    labels = list(dict.fromkeys(entry.label for ranked in rankings for entry in ranked))
    complete = [{entry.label: entry for entry in ranked} for ranked in rankings if len(ranked) == len(labels)]
    if len(complete) < 2:
        return None
    if left_out := len(result.study.trials) - len(complete):
        note(f"Mean ranks leave out {counted(left_out, 'task')} where a model has no score.")
    scores = np.array([[task[label].score(on, metric).value for label in labels] for task in complete])
    # Rounded, so that means which differ only by the order of their sums tie.
    losses = (scores / (np.abs(scores).max(axis=1, keepdims=True) + 1e-300)).round(12)
    losses *= metric.sign
    means, overall, p_values = friedman(losses)
    order = np.argsort(means, kind="stable")
    p_values[order[0] if on != "train" else slice(None)] = np.nan
    wins = (losses == losses.min(axis=1, keepdims=True)).sum(axis=0)
    columns = {"model": labels, "mean_rank": means, "best_in": wins, "tasks": [len(complete)] * len(labels)}
    table = Table.of(columns | {"p_value": p_values, "p_adjusted": holm(p_values)})
    return table.take(order).named("ranks"), overall if on != "train" else np.nan


def tested(result: StudyResult, entry: Entry, best: Entry, metric: Metric) -> Tested:
    """Test the entry's score minus the best one's."""
    on = result.study.on[0]
    own, other = (each.score(on, metric) for each in (entry, best))
    observed, resampling = float(_less(own.value, other.value)), entry.resampling(on)
    splits = resampling.splits
    if on == "train" or resampling.resub_share:
        return Tested(Difference(observed), "scores on training rows cannot be tested")
    if len(splits) == 1 and not result.study.kind.among(SUPERVISED):
        return Tested(Difference(observed), "one forecast origin is too few to test")
    if len(splits) == 1:
        return _on_rows(entry, entry.folds[on][0], best.folds[on][0], metric, observed)
    trained = [len(sorted_unique(s.train.index)) if s.train.repeats else len(s.train) for s in splits]
    overlap = sum(len(split.test) for split in splits) / sum(trained)
    if len(own.values) == len(splits):
        return _t(_less(own.values, other.values), overlap, None, observed, "corrected resampled t-test")
    repeats = [_repeats(each.folds[on]) for each in (entry, best)]
    values = [
        _pseudo_values(metric, pooled(first), pooled(second), _fold_of_row(first))
        for first, second in zip(*repeats)
    ]
    overlap *= len(splits) / sum(map(len, values))
    return _t(np.concatenate(values), overlap, observed, observed, "corrected jackknife t-test over folds")


def _less(first: Array | float, second: Array | float) -> Array:
    """Subtract, and count a difference that is only rounding as 0, or a test would take it for a real one."""
    return np.where(np.isclose(first, second, rtol=1e-9, atol=0), 0.0, np.subtract(first, second))


def _on_rows(entry: Entry, first: Fold, second: Fold, metric: Metric, observed: float) -> Tested:
    assert first.scored and second.scored
    own, other = first.scored, second.scored
    units = None if first.split.test.table is not entry.task.table else entry.task.units(first.split.test)
    if not np.array_equal(first.index, second.index):  # Forests differ in which rows are ever out of bag.
        _, mine, theirs = np.intersect1d(first.index, second.index, return_indices=True)
        own, other = own.take(mine), other.take(theirs)
    if np.count_nonzero(own.weights) < 2:
        return Tested(Difference(observed), "one held-out row is too few to test")
    if units is not None and len(units) == len(own.actual):
        return _t(
            _pseudo_values(metric, own, other, units), 0, observed, observed, "jackknife t-test over groups"
        )
    own, other = own.without_weightless(), other.without_weightless()
    if metric.loss:
        return _by_losses(metric.loss(own), metric.loss(other), own.weights, observed)
    values = _pseudo_values(metric, own, other, np.arange(len(own.actual)))
    return _t(values, 0, observed, observed, "jackknife t-test over rows")


def _by_losses(own: Array, other: Array, weights: Array, observed: float) -> Tested:
    """Test the difference between two models' losses on the same rows.

    A row is one observation whatever its weight, so the scale of the weights changes no p-value.
    """
    if own.dtype == bool and not np.ptp(weights):
        return Tested(replace(mcnemar(own, other), estimate=observed), "McNemar's exact test")
    differences = _less(own.astype(float), other.astype(float))
    mean = float(np.average(differences, weights=weights))
    # These vary as the weighted mean does, by the delta method for a ratio.
    found = t_test((differences - mean) * weights / weights.mean(), estimate=mean)
    scale = abs(observed / mean) if mean else np.nan
    margin = found.margin and found.margin * scale
    return Tested(Difference(observed, margin, found.p_value), "paired t-test of the rows' losses")


def _t(differences: Array, overlap: float, estimate: float | None, observed: float, how: str) -> Tested:
    known = differences[~np.isnan(differences)]
    # A jackknife that lacks a block lacks the very rows that the score depends on most.
    if len(known) < (2 if estimate is None else max(2, len(differences))):
        return Tested(Difference(observed), "the score is defined on too few parts of the rows")
    return Tested(t_test(known, overlap, estimate), how)


def _repeats(folds: Sequence[Fold]) -> list[list[Scored]]:
    runs = itertools.groupby(folds, key=lambda fold: fold.split.repeat)
    return [[fold.scored for fold in run if fold.scored] for _, run in runs]


def _fold_of_row(folds: Sequence[Scored]) -> Array:
    return np.repeat(np.arange(len(folds)), [len(fold.actual) for fold in folds])


def _pseudo_values(metric: Metric, first: Scored, second: Scored, units: Array) -> Array:
    """Return the jackknife's stand-ins for a difference in each block of units, up to a constant."""
    blocks = np.unique(units, return_inverse=True)[1] % JACKKNIFE_BLOCKS
    count = int(blocks.max()) + 1
    if count < 2:
        return np.full(1, np.nan)
    rests = (np.flatnonzero(blocks != block) for block in range(count))
    without = [_less(*(measure(metric, each.take(r))[0] for each in (first, second))) for r in rests]
    return (1 - count) * np.array(without)
