"""This module defines the `holdout` scheme."""

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.params import ColumnName, Number, Value
from slang.data.rows import Rows
from slang.data.table import Array, Table
from slang.formula.frame import shuffled_by_class
from slang.tasks.schemes import GROUP, Resampling, Sample, Scheme, Split
from slang.tasks.schemes.rolling import ranks_in_time

SHARE = 0.2


@Scheme(
    params={
        "share": Number("The share of rows to hold out; 0.2 if absent.", None, above=0, below=1),
        "test": Value("Rows to score on, in place of a share.", None, kind="rows"),
        "group": GROUP,
        "time": ColumnName("Hold out the latest rows by this column, and not rows at random.", None),
    },
    targets=("scored",),
    example='data("segment")\nclass ~ . | rpart | holdout(test="segment_test")',
)
def holdout(
    sample: Sample,
    rng: np.random.Generator,
    share: float | None,
    test: Table | None,
    group: str | None,
    time: str | None,
) -> Resampling:
    """Trains on one part and scores on the other. The fitted model is trained on the first part alone."""
    if time and (group or test is not None):
        raise SlangError("`time` decides which rows are held out.", "Leave out `test` and `group`.")
    if time:
        return latest(sample, ranks_in_time(sample, time), share, time)
    if test is None:
        split = sample.holding_out(_held_out(sample, sample.grouped_by(group), share or SHARE, rng))
    elif share or group:
        raise SlangError("`test` gives the held-out rows.", "Leave out `share` and `group`.")
    else:
        split = Split(sample.all_rows(), Rows.all(test))
    how = f"holdout of {counted(len(split.test), 'row' if test is None else 'test row')}"
    return Resampling((split,), f"{how}, grouped by {group}" if group else how, fits_on_training=True)


def latest(sample: Sample, ticks: Array, share: float | None, time: str) -> Resampling:
    """Hold out the latest times, as many as come nearest to the share of the rows."""
    order = np.argsort(ticks, kind="stable")
    if not len(cuts := np.flatnonzero(np.diff(ticks[order])) + 1):
        raise SlangError(f"All the rows have one `{time}`, so none is later than the others.")
    cut = cuts[np.argmin(np.abs(len(order) - cuts - (share or SHARE) * len(order)))]
    split = Split(sample.rows(order[:cut]), sample.rows(order[cut:]))
    how = f"holdout of the last {counted(len(split.test), 'row')} by {time}"
    return Resampling((split,), how, fits_on_training=True)


def _held_out(sample: Sample, units: Array | None, share: float, rng: np.random.Generator) -> Array:
    whole = np.arange(len(sample)) if units is None else units
    _, first, unit_of_row = np.unique(whole, return_index=True, return_inverse=True)
    count = round(share * len(first))
    if not 0 < count < len(first):
        things = counted(len(first), "row" if units is None else "group")
        raise SlangError(f"Holding out {share:g} of {things} leaves one side empty.")
    order = shuffled_by_class(len(first), rng, None if sample.classes is None else sample.classes[first])
    # Even steps along the runs of classes give each class its share.
    chosen = order[((np.arange(count) + 0.5) * len(first) / count).astype(np.intp)]
    return np.flatnonzero(np.bincount(chosen, minlength=len(first))[unit_of_row])
