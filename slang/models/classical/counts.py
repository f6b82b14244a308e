"""This module defines the tests on a table of counts, `chisq.test` and `fisher.test`."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from slang.core.errors import SlangError, listing
from slang.core.limits import check_matrix
from slang.core.notes import note
from slang.core.parallel import checkpoint, importing
from slang.core.params import ColumnName, Flag, Number, Whole
from slang.data.table import Array, Column
from slang.formula.frame import Data
from slang.models.classical.hypergeometric import SAME, log_factorial, no_likelier
from slang.models.classical.outcome import (
    ALTERNATIVE,
    LEVEL,
    ClassicalTest,
    TestOutcome,
    bounds,
    complete,
    grouping,
    outcome,
    sided,
)
from slang.models.linear.inference import p_value

SHARED = {
    "simulate.p.value": Flag("Whether the p-value comes from random tables with the same totals.", False),
    "B": Whole("How many random tables to draw.", 2000, low=1, high=10**7),
    "weights": ColumnName("A column of counts, if a row stands for several observations.", None),
}


def _crossed(data: Data) -> tuple[Array, tuple[str, ...]]:
    """Return the counts, with a row for each value left of `~`, and the names of those rows."""
    left = Column.coded(data.y, data.classes) if data.classes else Column(data.y).as_factor()
    right = grouping(data) or Column.coded(np.zeros(len(data)), [""])
    known = complete(left.values, right.values)
    check_matrix("The table of counts", len(left.levels), len(right.levels), "Group numbers with `cut`.")
    shape = len(left.levels), len(right.levels)
    cells = (left.values * shape[1] + right.values)[known].astype(np.intp)
    weights = None if data.weights is None else data.weights[known]
    counts = np.bincount(cells, weights, math.prod(shape)).reshape(shape).astype(float)
    if data.x.variables:
        counts = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))]
    if len(counts) < 2 or (data.x.variables and counts.shape[1] < 2):
        raise SlangError("Each variable of this test needs at least two values.")
    return counts, left.levels


def _whole(counts: Array) -> Array:
    if (counts % 1).any():
        raise SlangError("An exact or simulated test needs `weights` that are whole numbers.")
    return counts.astype(np.int64)


def _simulated(
    counts: Array, expected: Array, measure: Callable[[Array], Array], draws: int, rng: np.random.Generator
) -> float:
    """Return the share of random tables whose cells' measures add up to at least those of `counts`."""
    with importing:
        from scipy.stats import random_table

    counts, observed, extreme = _whole(counts), measure(counts).sum(), 0
    batch = max(10**6 // counts.size, 1)
    for start in range(0, draws, batch):
        checkpoint()
        size = min(batch, draws - start)
        if counts.shape[1] == 1:
            tables = rng.multinomial(counts.sum(), expected[:, 0] / expected.sum(), size)[..., None]
        else:
            tables = random_table(counts.sum(axis=1), counts.sum(axis=0)).rvs(size, random_state=rng)
        extreme += (measure(tables).sum(axis=(1, 2)) >= observed - SAME).sum()
    return (1 + extreme) / (1 + draws)


@ClassicalTest(
    name="chisq.test",
    params={
        "correct": Flag("Whether a table of two rows and two columns gets Yates's correction.", True),
        "p": Number("For `y ~ 1`, each level's expected share; equal if absent.", None, above=0, many=True),
    }
    | SHARED,
    example='data("mtcars")\nam ~ vs | chisq.test',
)
def chisq_test(
    data: Data,
    rng: np.random.Generator,
    correct: bool,
    p: tuple[float, ...] | None,
    simulate_p_value: bool,
    B: int,
    weights: str | None,
) -> TestOutcome:
    """Does Pearson's test that the variables of `a ~ b` are independent, or that `y ~ 1` has given shares."""
    counts, levels = _crossed(data)
    if data.x.variables:
        if p:
            raise SlangError("`p` is for one variable.", "Write `y ~ 1`.")
        shares, df = counts.sum(axis=1) / counts.sum(), math.prod(size - 1 for size in counts.shape)
    else:
        shares, df = np.array(p or [1 / len(counts)] * len(counts)), len(counts) - 1
        if len(shares) != len(counts) or not math.isclose(shares.sum(), 1, rel_tol=1e-8):
            raise SlangError(f"`p` must add up to 1, and have a share for each of {listing(levels)}.")
    expected = np.outer(shares, counts.sum(axis=0))
    yates = correct and counts.shape == (2, 2) and not simulate_p_value

    def squares(tables: Array) -> Array:
        return (np.abs(tables - expected) - (0.5 if yates else 0)).clip(0) ** 2 / expected

    statistic = squares(counts).sum()
    if simulate_p_value:
        return outcome(
            "Chi-squared test, simulated", statistic, np.nan, _simulated(counts, expected, squares, B, rng)
        )
    if expected.min() < 5:
        note("Some expected counts are under 5, so the p-value is rough. `simulate.p.value=TRUE` is closer.")
    name = "Chi-squared test, with Yates's correction" if yates else "Chi-squared test"
    return outcome(name, statistic, df, float(p_value(statistic, df, None)))


@ClassicalTest(
    name="fisher.test",
    params={"alternative": ALTERNATIVE, "conf.level": LEVEL} | SHARED,
    example='data("mtcars")\nam ~ vs | fisher.test',
)
def fisher_test(
    data: Data,
    rng: np.random.Generator,
    alternative: str,
    conf_level: float,
    simulate_p_value: bool,
    B: int,
    weights: str | None,
) -> TestOutcome:
    """Does Fisher's exact test that the variables of `a ~ b` are independent.

    If each has two values, the estimate is the odds ratio.
    """
    if not data.x.variables:
        raise SlangError("This test needs two variables.", "Write `a ~ b`.")
    counts = _whole(_crossed(data)[0])
    if counts.shape == (2, 2):
        return _two_by_two(counts, alternative, conf_level)
    if alternative != "two.sided":
        raise SlangError("Only a table of two rows and two columns has a one-sided test.")
    if simulate_p_value:
        return outcome(
            "Fisher's test, simulated", np.nan, np.nan, _simulated(counts, counts, log_factorial, B, rng)
        )
    return outcome("Fisher's exact test", np.nan, np.nan, no_likelier(counts))


def _two_by_two(counts: Array, alternative: str, level: float) -> TestOutcome:
    """Test and estimate the odds ratio, by the distribution of the first cell given the totals."""
    with importing:
        from scipy.optimize import brentq

    (a, b), (c, d) = counts.tolist()
    check_matrix("The possible tables", min(a, d) + min(b, c), 4, "Use `chisq.test`.")
    shifts = np.arange(-min(a, d), min(b, c) + 1)
    logs = -log_factorial(np.array([a + shifts, b - shifts, c - shifts, d + shifts])).sum(axis=0)

    def chances(log_odds: float) -> Array:
        tilted = logs + log_odds * shifts
        tilted = np.exp(tilted - tilted.max())
        return tilted / tilted.sum()

    def odds_where(values: Array, mean: float) -> float:
        return math.exp(brentq(lambda log_odds: chances(log_odds) @ values - mean, -100, 100))

    def end(side: int, tail: float) -> float:
        beyond = side * shifts <= 0
        return math.exp(side * math.inf) if beyond.all() or not tail else odds_where(beyond, tail)

    null = chances(0)
    if alternative == "two.sided":
        p = null[logs <= logs[shifts == 0] + SAME].sum()
    else:
        p = sided(alternative, null[shifts <= 0].sum(), null[shifts >= 0].sum())
    # Under any odds that could be an estimate or a bound, tables further off than this have no chance.
    near = np.abs(shifts) < 200 + 40 * math.sqrt(counts.min())
    shifts, logs = shifts[near], logs[near]
    estimate = 0 if not min(a, d) else math.inf if not min(b, c) else odds_where(shifts, 0)
    return outcome(
        "Fisher's exact test", np.nan, np.nan, p, estimate=estimate, **bounds(alternative, level, end)
    )
