"""This module defines the `bootstrap` scheme."""

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.params import Choice, Whole
from slang.data.rows import Rows
from slang.tasks.schemes import GROUP, Resampling, Sample, Scheme, Split


@Scheme(
    params={
        "times": Whole("How many samples to draw.", 100, low=1),
        "method": Choice(
            'Score on the rows left out, or with ".632" blend that with the training score.',
            "oob",
            words=("oob", ".632"),
        ),
        "group": GROUP,
    },
    example='data("mtcars")\nmpg ~ wt + hp | lm | bootstrap(25, method=".632")',
)
def bootstrap(
    sample: Sample, rng: np.random.Generator, times: int, method: str, group: str | None
) -> Resampling:
    """Trains on rows drawn with replacement, and scores on those not drawn."""
    units = sample.grouped_by(group)
    distinct, unit_of_row = np.unique(np.arange(len(sample)) if units is None else units, return_inverse=True)
    if len(distinct) < 2:
        raise SlangError("A bootstrap needs at least two rows or groups.")
    limits.check_splits(times, 2 * len(sample))
    splits: list[Split] = []
    while len(splits) < times:
        drawn = np.bincount(rng.integers(len(distinct), size=len(distinct)), minlength=len(distinct))
        if not drawn.all():
            copies = drawn[unit_of_row]
            train = Rows(sample.table, np.repeat(sample.index, copies), repeats=True)
            splits.append(Split(train, sample.rows(np.flatnonzero(copies == 0)), len(splits) + 1))
    if method == "oob":
        return Resampling(tuple(splits), f"{times} bootstrap samples, out of bag")
    note("The .632 score is partly a training score, so it flatters a model that memorises its rows.")
    return Resampling(tuple(splits), f"{times} bootstrap samples, .632", resub_share=0.368)
