"""This module defines the `loo` scheme, which is leave-one-out cross-validation."""

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.tasks.schemes import GROUP, Resampling, Sample, Scheme


@Scheme(params={"group": GROUP}, example='data("mtcars")\nmpg ~ wt + hp | lm | loo')
def loo(sample: Sample, rng: np.random.Generator, group: str | None) -> Resampling:
    """Leaves out one row at a time, and scores all the predictions together."""
    units = sample.grouped_by(group)
    folds = np.arange(len(sample)) if units is None else units
    count = len(np.unique(folds))
    if count < 2:
        raise SlangError("Leaving one out would leave nothing to train on.")
    limits.check_splits(count, 1)
    return Resampling(tuple(sample.by_fold(folds)), f"leave one {group or 'row'} out", pooled=True)
