"""These metrics score survival models. `actual` has a fourth column, which holds each row's stratum."""

from __future__ import annotations

from functools import partial

import numpy as np

from slang.data.table import Array
from slang.tasks.metrics import Metric, Scored, Undefined
from slang.tasks.risk_sets import EVENT, STOP, RiskSets, has_starts, share, time_ranks

STRATUM = 3
BRIER_TIMES = 100
_ROWS_A_PIECE = 10_000

_metric = partial(Metric, targets=("survival",))


def _example(name: str) -> str:
    return f'data("lung")\nSurv(time, status) ~ age + sex | coxph; null | cv(5); metrics({name})'


@_metric(better="higher", aliases=("cindex",), example=_example("concordance"))
def concordance(scored: Scored) -> float:
    """Harrell's C: how often an event's row has a higher risk than one of its stratum that outlasts it."""
    strata = scored.actual[:, STRATUM].astype(np.intp)
    if np.isnan(found := harrell(scored.actual, scored.predicted, scored.weights, strata)):
        raise Undefined("no event comes before another row's time")
    return found


def harrell(y: Array, risks: Array, weights: Array, strata: Array) -> float:
    """Return the concordance, in which tied risks count half, or NaN if no rows can be compared.

    Going back in time, each row joins the risk set at its stop and leaves at its start. An event is compared
    with the set just after that time's censored rows have joined.
    """
    times, starts, stops = time_ranks(y)
    # A matrix product may round equal rows differently, which must not break their tie.
    distinct, places = np.unique(risks, return_inverse=True)
    ranks = np.cumsum(np.diff(distinct, prepend=distinct[0]) > 1e-11)[places]
    events = np.flatnonzero(y[:, EVENT])
    leavers = np.arange(len(y) if has_starts(y) or strata.any() else 0)
    rows = np.concatenate([events, np.arange(len(y)), leavers])
    moments = np.concatenate(
        [3 * stops[events] + 1, 3 * stops + 2 * (y[:, EVENT] == 0), 3 * starts[leavers] + 2]
    )
    order = np.argsort(-(moments + 3 * (len(times) + 1) * strata[rows]))
    asks = np.append(weights[events], np.zeros(len(y) + len(leavers)))[order]
    joins = np.concatenate([np.zeros(len(events)), weights, -weights[leavers]])[order]
    pairs = asks @ np.cumsum(joins)
    if pairs <= 1e-12 * weights.max() * weights.sum():
        return np.nan
    return _below(ranks[rows[order]], asks, joins) / pairs


def _below(ranks: Array, asks: Array, joins: Array) -> float:
    """Sum `asks[i] * joins[j]` over each j before i that has a lower rank, and half of it for an equal rank.

    A radix sort from the highest bit keeps together, and in order, the entries whose higher bits agree.
    """

    def earlier(values: Array, groups: Array) -> Array:
        sums = np.cumsum(values) - values
        firsts = np.flatnonzero(np.diff(groups, prepend=-1))
        return sums - np.repeat(sums[firsts], np.diff(firsts, append=len(groups)))

    total = 0.0
    for bit in reversed(range(int(ranks.max()).bit_length())):
        is_high = (ranks >> bit & 1).astype(bool)
        total += np.where(is_high, asks, 0) @ earlier(np.where(is_high, 0, joins), ranks >> bit + 1)
        order = np.argsort(is_high, kind="stable")
        ranks, asks, joins = ranks[order], asks[order], joins[order]
    return float(total + asks @ earlier(joins, ranks) / 2)


@_metric(better="lower", aliases=("integrated_brier",), example=_example("ibs"))
def ibs(scored: Scored) -> float:
    """The integrated Brier score: the curves' mean squared error, up to the time that 90% of rows end by.

    Each row is weighted by the inverse of its chance of still being uncensored (Graf and others, 1999).
    """
    y, curves = scored.actual, scored.prediction.curves
    if has_starts(y):
        raise Undefined("the rows are intervals, and not whole lives")
    if curves is None:
        raise Undefined("the model gives no survival curves")
    horizon = min(scored.mean(scored.baseline), y[:, STOP].max())
    times = horizon * (np.arange(BRIER_TIMES) + 0.5) / BRIER_TIMES
    sets = RiskSets.of(y, every_stop=True)
    # Events come before the censorings of the same time.
    events = sets.failing(scored.weights)
    lost = share(sets.leaving(scored.weights) - events, sets.at_risk(scored.weights) - events)
    uncensored = np.append(1, np.cumprod(1 - lost))
    if_dead, if_alive = (
        y[:, EVENT] / uncensored[sets.last],
        1 / uncensored[sets.times.searchsorted(times, "right")],
    )
    errors = np.empty(len(y))
    for first in range(0, len(y), _ROWS_A_PIECE):
        rows = slice(first, first + _ROWS_A_PIECE)
        chances, is_alive = curves.take(rows).at(times[None]), y[rows, STOP, None] > times
        squares = np.where(is_alive, if_alive * (1 - chances) ** 2, if_dead[rows, None] * chances**2)
        errors[rows] = squares.mean(axis=1)
    return scored.mean(errors)
