"""This module tabulates estimated survival curves, and finds their bands, medians and values at any times."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slang.data.table import Array, Column, Table
from slang.models.linear.inference import quantile
from slang.tasks.risk_sets import RiskSets

BANDS = ("log", "log-log", "plain")


def curve_table(
    sets: RiskSets,
    weights: Array,
    steps: Array,
    curves: Array,
    labels: Sequence[str],
    hazards: Array,
    errors: Array,
) -> Table:
    """Return a row for each of the risk sets `steps`, which belongs to the curve that `curves` numbers.

    `hazards` are cumulative, and `errors` are their standard errors. There is a set at every stop.
    """
    events, chances = sets.failing(weights), np.exp(-hazards)
    return Table.of(
        {
            "group": Column.coded(curves, labels),
            "time": sets.times[steps],
            "n_risk": sets.at_risk(weights)[steps],
            "n_event": events[steps],
            "n_censor": (sets.leaving(weights) - events)[steps],
            "estimate": chances,
            "std_error": np.where(chances > 0, errors, np.nan) * chances,
        }
    )


def with_bands(table: Table, level: float, scale: str) -> Table:
    """Add pointwise bounds that are symmetric on one of the scales in BANDS."""
    chances, reach = table["estimate"].values, quantile(level, None) * table["std_error"].values
    reach = np.array([-reach, reach])
    with np.errstate(all="ignore"):
        if scale == "log":
            bounds = chances * np.exp(reach / chances)
        elif scale == "log-log":
            bounds = chances ** np.exp(reach / (chances * np.log(chances)))
        else:
            bounds = chances + reach
    low, high = bounds.clip(0, 1)
    return table.with_columns({"low": low, "high": high})


def by_group(table: Table) -> list[Table]:
    starts = np.flatnonzero(np.diff(table["group"].values, prepend=-1))
    return [table.take(slice(*ends)) for ends in zip(starts, [*starts[1:], len(table)])]


def medians(table: Table) -> Table:
    """Return each curve's median, with the times at which its bounds fall to one half."""

    def median(times: Array, chances: Array) -> float:
        reached, passed = times[chances <= 0.5 + 1e-8], times[chances < 0.5 - 1e-8]
        # As in R, a curve that stays at exactly one half has its median in the middle of that stretch.
        return (reached[0] + (passed[0] if len(passed) else times[-1])) / 2 if len(reached) else np.nan

    def row(curve: Table) -> dict[str, float]:
        events, censored = curve["n_event"].values.sum(), curve["n_censor"].values.sum()
        sources = {"median": "estimate", "low": "low", "high": "high"}
        found = {name: median(curve["time"].values, curve[source].values) for name, source in sources.items()}
        return {"n": events + censored, "events": events} | found

    curves = by_group(table)
    groups = Column.coded(np.array([curve["group"].values[0] for curve in curves]), table["group"].levels)
    return Table({"group": groups} | Table.from_rows([row(curve) for curve in curves]).columns)


def at_times(curve: Table, times: Array) -> Table:
    """Return one curve at these rising times, with the events since the time before.

    It is unknown after the last row has left, unless it has fallen to 0. As in R, the number at risk is that
    of the curve's next time.
    """
    own = curve["time"].values
    passed = own.searchsorted(times, "right")
    columns = {
        "group": curve["group"].take(np.zeros(len(times), np.intp)),
        "time": times,
        "n_risk": np.append(curve["n_risk"].values, 0)[own.searchsorted(times)],
    }
    for name in ("n_event", "n_censor"):
        columns[name] = np.diff(np.append(0, curve[name].values.cumsum())[passed], prepend=0)
    is_known = (times <= own[-1]) | (curve["estimate"].values[-1] == 0)
    for name, first in {"estimate": 1, "std_error": 0, "low": 1, "high": 1}.items():
        columns[name] = np.where(is_known, np.append(first, curve[name].values)[passed], np.nan)
    return Table.of(columns)
