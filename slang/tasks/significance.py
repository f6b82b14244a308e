"""This module tests whether models' scores differ by more than chance."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from slang.data.ranks import tied_ranks
from slang.data.table import Array
from slang.tasks.tails import f_tail, fair_coin_tail, t_quantile

LEVEL = 0.05


@dataclass(frozen=True)
class Difference:
    """A `Difference` is an estimate, the half-width of its 95% interval, and the p-value against 0."""

    estimate: float
    margin: float = math.nan
    p_value: float = math.nan


def t_test(differences: Array, overlap: float = 0.0, estimate: float | None = None) -> Difference:
    """Run the paired t-test on two or more differences, centred on `estimate` or else on their mean.

    Folds share training rows, so their scores vary less than independent ones would. `overlap`, held-out
    rows over training rows, makes up for that: Nadeau and Bengio's (2003) corrected resampled t-test.
    """
    estimate = float(differences.mean()) if estimate is None else estimate
    count = len(differences)
    error = math.sqrt((1 / count + overlap) * differences.var(ddof=1))
    if not error:
        return Difference(estimate, 0.0, float(estimate == 0))
    statistic = estimate / error
    margin = error * t_quantile(1 - LEVEL, count - 1)
    return Difference(estimate, margin, f_tail(statistic * statistic, 1, count - 1))


def mcnemar(first: Array, second: Array) -> Difference:
    """Run McNemar's exact test of two proportions on the same rows, with Wald's interval."""
    more, fewer, rows = int((first & ~second).sum()), int((second & ~first).sum()), len(first)
    error = math.sqrt(more + fewer - (more - fewer) ** 2 / rows) / rows
    p_value = min(1.0, 2 * fair_coin_tail(min(more, fewer), more + fewer))
    return Difference((more - fewer) / rows, error * NormalDist().inv_cdf(1 - LEVEL / 2), p_value)


def holm(p_values: Array) -> Array:
    """Adjust p-values for multiple testing by Holm's method. Missing ones stay missing, and do not count."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def friedman(losses: Array) -> tuple[Array, float, Array]:
    """Run Friedman's test on losses that have a row for each task and a column for each model.

    Returns the mean ranks, the p-value for all models being alike, and each model's p-value against the one
    that ranks best (Demšar, 2006).
    """
    from scipy.special import chdtrc, ndtr

    tasks, models = losses.shape
    ranks = np.array([tied_ranks(row) for row in losses])
    means, middle = ranks.mean(axis=0), (models + 1) / 2
    # Ties make ranks vary less, and taking the variance from the ranks themselves allows for that.
    variance = np.square(ranks - middle).sum() / (tasks * (models - 1))
    if not variance:
        return means, 1.0, np.ones(models)
    overall = float(chdtrc(models - 1, tasks * np.square(means - middle).sum() / variance))
    return means, overall, 2 * ndtr((means.min() - means) / math.sqrt(2 * variance / tasks))
