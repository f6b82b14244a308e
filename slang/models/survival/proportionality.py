"""This module tests proportional hazards, by the score test of Grambsch and Therneau (1994)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slang.core.errors import SlangError
from slang.data.ranks import tied_ranks
from slang.data.table import Array, Table
from slang.models.linear.inference import p_value
from slang.models.survival.partial import Hazards
from slang.tasks.risk_sets import STOP, RiskSets


def _transformed(times: Array, y: Array, transform: str) -> Array:
    if transform == "km":
        pooled = RiskSets.of(y)
        return 1 - np.exp(
            -np.append(0, pooled.kaplan_meier(np.ones(len(y))))[pooled.times.searchsorted(times)]
        )
    if transform == "rank":
        order = np.argsort(y[:, STOP])
        return tied_ranks(y[:, STOP])[order][y[order, STOP].searchsorted(times)]
    if transform == "log" and not times.all():
        raise SlangError("An event at time 0 has no logarithm.", 'Use `transform="km"`.')
    return np.log(times) if transform == "log" else times


def score_tests(hazards: Hazards, z: Array, y: Array, terms: Sequence[str], transform: str) -> Table:
    """Test for each term, and for all, whether its coefficients change with a transform of time.

    `terms` has the label of each column's term.
    """
    sets = hazards.partial.sets
    times = _transformed(sets.times, y, transform)
    if not terms or not np.ptp(times):
        raise SlangError("A test of proportional hazards needs a coefficient, and events at several times.")
    times, z = (times - times.min()) / np.ptp(times), z / z.std(axis=1, keepdims=True)
    scores = hazards.schoenfeld(z) @ (hazards.partial.weights[sets.events] * times[sets.last[sets.events]])
    plain, mixed, squared = (hazards.information(z, times**power) for power in range(3))
    variance = squared - mixed @ np.linalg.lstsq(plain, mixed)[0]
    labels = list(dict.fromkeys(terms))
    tested = [*(np.array(terms) == label for label in labels), np.ones(len(terms), bool)]
    statistics = np.array(
        [scores[own] @ np.linalg.lstsq(variance[np.ix_(own, own)], scores[own])[0] for own in tested]
    )
    df = np.sum(tested, axis=1)
    columns = {"statistic": statistics, "df": df, "p_value": p_value(statistics, df, None)}
    return Table.of({"term": [*labels, "GLOBAL"]} | columns)
