"""This module finds the times of the week at which a series has rows, such as a shop's opening hours."""

from __future__ import annotations

import numpy as np

from slang.data.table import Array

# A place that chance could leave empty this often is not closed. Finer views must meet a higher bar.
CHANCE = 0.05


def open_places(places: Array, a_day: int) -> tuple[int, ...]:
    """Return the places in a week that are open, or nothing if all are.

    `places` counts steps from the start of some Monday, and a day has `a_day` of them. An hour, a day of the
    week or an hour of one such day is closed if it came round at least twice and never had a row.
    """
    week = 7 * a_day
    # How many of the steps from the first row to the last fall on each place of the week.
    passes = (places[-1] - np.arange(week)) // week - (places[0] - 1 - np.arange(week)) // week
    passes, seen = passes.reshape(7, a_day), np.bincount(places % week, minlength=week).reshape(7, a_day) > 0
    hours_seen, days_seen = np.atleast_2d(seen.any(axis=0), seen.any(axis=1, keepdims=True))
    views = [
        (hours_seen, (passes * days_seen).sum(axis=0, keepdims=True)),
        (days_seen, np.where(hours_seen, passes, passes.max()).min(axis=1, keepdims=True)),
        (seen, passes),
    ]
    empty = [~had & (times >= 2) for had, times in views]
    weekend = np.zeros((7, 1), bool)
    weekend[5:] = not days_seen[5:].any() and views[1][1][5:].all() and places[-1] - places[0] > week
    filled = len(places) / passes[~(empty[0] | empty[1] | empty[2] | weekend)].sum()
    days = np.arange(places[0] // a_day, places[-1] // a_day + 1)
    days_filled = len(np.unique(places // a_day)) / np.count_nonzero(~(empty[1] | weekend)[days % 7])
    closed = np.zeros((7, a_day), bool) | (weekend if days_filled > 0.5 else False)
    for unseen, (_, times), share in zip(empty, views, (filled, days_filled, filled)):
        closed |= unseen & ((1 - share) ** times * unseen.size**2 < CHANCE)
    return tuple(np.flatnonzero(~closed).tolist()) if closed.any() else ()
