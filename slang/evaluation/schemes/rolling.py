import numpy as np

from slang import limits
from slang.data.rows import Rows
from slang.errors import SlangError, counted
from slang.evaluation.schemes import Resampling, Sample, Scheme, Split
from slang.params import ColumnName, Whole

ORIGINS = 5


@Scheme(
    targets=("classes", "numbers", "series"),
    params={
        "initial": Whole("Times in the first training set; if absent, enough for 5 origins.", None, low=1),
        "horizon": Whole("Times to predict from each origin; a tenth of them if absent.", None, low=1),
        "step": Whole("Times between origins; the horizon if absent.", None, low=1),
        "time": ColumnName("The column that orders the rows.", None),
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
    """Trains on the past and scores on what comes next, from several origins. A time is never split."""
    if time is None:
        raise SlangError("`rolling` needs to know what orders the rows.", "Write `rolling(time=column)`.")
    column = sample.column(time)
    if column.kind == "factor" and not column.ordered:
        raise SlangError(f"`{time}` is text, which has no order in time.", "Use dates or numbers.")
    order = np.argsort(column.values, kind="stable")
    starts = np.append(np.unique(column.values[order], return_index=True)[1], len(order))
    times = len(starts) - 1
    horizon = horizon or max(1, times // 10)
    step = step or horizon
    if initial is None:
        # Counted back from the end, so that the latest times are scored, and at least half train.
        earlier = min(ORIGINS - 1, max(0, times - horizon - (times + 1) // 2) // step)
        initial = max(1, times - horizon - earlier * step)
    origins = range(initial, times - horizon + 1, step)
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
