"""This module defines the tests on ranks, `wilcox.test` and `kruskal.test`."""

from __future__ import annotations

import math

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.parallel import checkpoint, importing
from slang.core.params import Flag
from slang.data.ranks import tied_ranks
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.classical.outcome import (
    ALTERNATIVE,
    MU,
    PAIRED,
    ClassicalTest,
    TestOutcome,
    complete,
    grouping,
    measurements,
    one_or_two_samples,
    outcome,
    sided,
)
from slang.models.linear.inference import p_value

EXACT_BELOW = 50
MOST_EXACT = 400


def _signed_rank_chances(size: int) -> Array:
    """Return the chance of each sum of the positive ranks, from 0 up."""
    ways = np.ones(1)
    for rank in range(1, size + 1):
        ways = np.pad(ways, (0, rank)) + np.pad(ways, (rank, 0))
    return ways / ways.sum()


def _rank_sum_chances(first: int, second: int) -> Array:
    """Return the chance of each value of U, from 0 up, by Mann and Whitney's recurrence."""
    ways = [np.ones(1)] * (first + 1)
    for others in range(1, second + 1):
        checkpoint()
        for size in range(1, first + 1):
            ways[size] = np.pad(ways[size - 1], (others, 0)) + np.pad(ways[size], (0, size))
    return ways[-1] / ways[-1].sum()


@ClassicalTest(
    name="wilcox.test",
    params={
        "alternative": ALTERNATIVE,
        "mu": MU,
        "paired": PAIRED,
        "exact": Flag(f"Whether the p-value is exact; if absent, for samples of under {EXACT_BELOW}.", None),
        "correct": Flag("Whether the normal approximation has a continuity correction.", True),
    },
    example='data("mtcars")\nmpg ~ am | wilcox.test',
)
def wilcox_test(
    data: Data,
    rng: np.random.Generator,
    alternative: str,
    mu: float,
    paired: bool,
    exact: bool | None,
    correct: bool,
) -> TestOutcome:
    """Does Wilcoxon's signed-rank test of `y ~ 1` or `Pair(a, b) ~ 1`, or rank-sum test of `y ~ group`."""
    with importing:
        from scipy import special

    (first, *others), contrast = one_or_two_samples(data, paired)
    first = first - mu
    if others:
        name, sizes = "Wilcoxon rank-sum test", [len(first), len(others[0])]
        ranks = tied_ranks(np.append(first, others[0]))
        statistic = ranks[: len(first)].sum() - len(first) * (len(first) + 1) / 2
        mean, variance = math.prod(sizes) / 2, math.prod(sizes) * ranks.var(ddof=1) / len(ranks)
    else:
        signed = first[first != 0]
        name, sizes = "Wilcoxon signed-rank test", [len(signed)]
        ranks = tied_ranks(np.abs(signed))
        statistic, mean, variance = ranks[signed > 0].sum(), ranks.sum() / 2, ranks @ ranks / 4
    if not variance:
        raise SlangError("All values are tied, so there is nothing to rank.")
    exact = max(sizes) < EXACT_BELOW if exact is None else exact
    if exact and len(np.unique(ranks)) == len(first) + sum(map(len, others)):
        if sum(sizes) > MOST_EXACT:
            raise SlangError(f"An exact test takes at most {MOST_EXACT} values.", "Leave out `exact`.")
        chances = _rank_sum_chances(*sizes) if others else _signed_rank_chances(*sizes)
        tails = chances[: int(statistic) + 1].sum(), chances[int(statistic) :].sum()
        return outcome(f"{name}, exact", statistic, np.nan, sided(alternative, *tails), **contrast)
    if exact:
        note("Ties or zeros rule out an exact p-value, so it is from the normal approximation.")
    slack, spread = 0.5 if correct else 0, math.sqrt(variance)
    tails = (
        special.ndtr((statistic - mean + slack) / spread),
        special.ndtr((mean - statistic + slack) / spread),
    )
    return outcome(name, statistic, np.nan, sided(alternative, *tails), **contrast)


@ClassicalTest(name="kruskal.test", example='data("mtcars")\nmpg ~ cyl | kruskal.test')
def kruskal_test(data: Data, rng: np.random.Generator) -> TestOutcome:
    """Tests by Kruskal and Wallis's method whether the groups of `y ~ group` differ in their ranks."""
    y, groups = measurements(data), grouping(data)
    if groups is None:
        raise SlangError("This test needs groups.", "Write `measure ~ group`.")
    known = complete(y, groups.values)
    groups, ranks = groups.take(known).without_unused_levels(), tied_ranks(y[known])
    if len(groups.levels) < 2 or not np.ptp(ranks):
        raise SlangError("This test needs at least two groups, and values that are not all tied.")
    sums = np.bincount(groups.values.astype(np.intp), ranks - ranks.mean())
    statistic, df = (sums**2 / groups.counts()).sum() / ranks.var(ddof=1), len(sums) - 1
    return outcome("Kruskal-Wallis test", statistic, df, float(p_value(statistic, df, None)))
