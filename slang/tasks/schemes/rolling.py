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
) -> Resampling:
    """Trains on the past and scores on what comes next, from several origins.

    Rows with the same time always stay on the same side of a split.
    """
    if time is None:
        raise SlangError("`rolling` needs to know what orders the rows.", "Write `rolling(time=column)`.")
    column = sample.column(time)
    if column.kind == "factor" and not column.ordered:
        raise SlangError(f"`{time}` is text, which has no order in time.", "Use dates or numbers.")
    times, ticks = np.unique(column.values, return_inverse=True)
    return from_origins(sample, ticks, initial, horizon or max(1, len(times) // 10), step)


def from_origins(
    sample: Sample, ticks: Array, initial: int | None, horizon: int, step: int | None, wanted: int = 1
) -> Resampling:
    """Split at rolling origins. `ticks` numbers each row's time from 0.

    Without `initial`, the first training set has at least `wanted` times if there are enough.
    """
    order = np.argsort(ticks, kind="stable")
    times, step = int(ticks.max()) + 1, step or horizon
    starts = np.searchsorted(ticks[order], np.arange(times + 1))
    if initial is None:
        # Counted back from the end, so that the latest times are scored, and at least half train.
        earlier = min(ORIGINS - 1, max(0, times - horizon - max(wanted, (times + 1) // 2)) // step)
        initial = max(1, times - horizon - earlier * step)
    origins = [at for at in range(initial, times - horizon + 1, step) if starts[at] < starts[at + horizon]]
    if not origins:
        raise SlangError(
            f"There are {counted(times, 'time')}: too few to train on {initial:,} and predict {horizon:,}.",
            "Use a smaller `initial` or `horizon`.",
        )
    limits.check_splits(len(origins), 1)
    index = sample.index[order]

    def between(first: int, last: int) -> Rows:
        return Rows(sample.table, index[starts[first] : starts[last]], repeats=sample.repeats)

    splits = [Split(between(0, at), between(at, at + horizon), 1, fold) for fold, at in enumerate(origins, 1)]
    return Resampling(tuple(splits), f"{counted(len(splits), 'rolling origin')}, {horizon} ahead")
