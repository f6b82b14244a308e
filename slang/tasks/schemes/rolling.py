"""This module defines the `rolling` scheme, which evaluates from rolling origins in time."""

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError, counted
from slang.core.params import ColumnName, Whole
from slang.data.rows import Rows
from slang.data.table import Array
from slang.tasks.schemes import Resampling, Sample, Scheme, Split

ORIGINS = 5


@Scheme(
    targets=("scored",),
    params={
        "initial": Whole(
            "The number of times in the first training set; if absent, as many as leave 5 origins.",
            None,
            low=1,
        ),
        "horizon": Whole(
            "How many times to predict from each origin; if absent, a tenth of all, or a forecast's season.",
            None,
            low=1,
        ),
        "step": Whole("How many times lie between origins; the horizon if absent.", None, low=1),
        "time": ColumnName("The column that orders the rows; a forecast's formula names it.", None),
        "window": Whole(
            "Train on only this many of the latest times; if absent, on all so far.", None, low=1
        ),
        "gap": Whole("How many times are skipped between training and scoring.", 0, low=0),
    },
    example='data("airpassengers")\npassengers ~ year(month) | lm | rolling(96, 12, time=month)',
)
def rolling(
    sample: Sample,
    rng: np.random.Generator,
    initial: int | None,
    horizon: int | None,
    step: int | None,
    time: str | None,
    window: int | None,
    gap: int,
) -> Resampling:
    """Trains on the past and scores on what comes next, from several origins.

    Rows with the same time always stay on the same side of a split.
    """
    if time is None:
        raise SlangError("`rolling` needs to know what orders the rows.", "Write `rolling(time=column)`.")
    ticks = ranks_in_time(sample, time)
    return from_origins(
        sample, ticks, horizon or max(1, (ticks.max() + 1) // 10), 1, initial, step, window, gap
    )


def ranks_in_time(sample: Sample, time: str) -> Array:
    """Number the rows' distinct times from 0."""
    column = sample.column(time)
    if column.kind == "factor" and not column.ordered:
        raise SlangError(f"`{time}` is text, which has no order in time.", "Use dates or numbers.")
    return np.unique(column.values, return_inverse=True)[1]


def from_origins(
    sample: Sample,
    ticks: Array,
    horizon: int,
    wanted: int,
    initial: int | None,
    step: int | None,
    window: int | None,
    gap: int,
) -> Resampling:
    """Split at rolling origins. `ticks` numbers each row's time from 0.

    Without `initial`, the first training set has a whole `window`, or `wanted` times if there are enough.
    """
    order = np.argsort(ticks, kind="stable")
    times, step, reach = int(ticks.max()) + 1, step or horizon, gap + horizon
    starts = np.searchsorted(ticks[order], np.arange(times + 1)).tolist()
    if initial is None:
        # Counted back from the end, so that the latest times are scored, and at least half train.
        earlier = min(ORIGINS - 1, max(0, times - reach - (window or max(wanted, (times + 1) // 2))) // step)
        initial = max(window or 1, times - reach - earlier * step)
    bounds = [
        (starts[max(0, at - (window or at))], starts[at], starts[at + gap], starts[at + reach])
        for at in range(initial, times - reach + 1, step)
    ]
    if not (bounds := [each for each in bounds if each[0] < each[1] and each[2] < each[3]]):
        skip = f", skip {gap:,}" if gap else ""
        raise SlangError(
            f"There are {counted(times, 'time')}: too few to train on {initial:,}{skip} "
            f"and predict {horizon:,}.",
            f"Use a smaller `{'window' if initial == window else 'initial'}` or `horizon`.",
        )
    limits.check_splits(len(bounds), 1)
    index = sample.index[order]

    def between(first: int, last: int) -> Rows:
        return Rows(sample.table, index[first:last], repeats=sample.repeats)

    splits = [Split(between(*each[:2]), between(*each[2:]), 1, fold) for fold, each in enumerate(bounds, 1)]
    said = f"{counted(len(splits), 'rolling origin')}, {horizon} ahead"
    said += (f" after a gap of {gap}" if gap else "") + (f", window of {window}" if window else "")
    return Resampling(tuple(splits), said)
