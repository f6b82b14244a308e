"""This module defines the `cv` scheme, which is k-fold cross-validation."""

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError, counted
from slang.core.params import ColumnName, Whole
from slang.data.groups import sorted_unique
from slang.formula.frame import deal_folds
from slang.tasks.schemes import GROUP, Resampling, Sample, Scheme


@Scheme(
    params={
        "k": Whole("The number of folds; 10 if absent.", None, low=2),
        "repeats": Whole("How many times to repeat with new random folds.", 1, low=1),
        "group": GROUP,
        "folds": ColumnName("A column that gives each row's fold. For a number of folds, give `k`.", None),
    },
    example='data("iris")\nSpecies ~ . | rpart; knn | cv(5, repeats=2)',
)
def cv(
    sample: Sample,
    rng: np.random.Generator,
    k: int | None,
    repeats: int,
    group: str | None,
    folds: str | None,
) -> Resampling:
    """Runs k-fold cross-validation. The folds are stratified, so each gets its share of every class."""
    if folds:
        if k or group or repeats > 1:
            raise SlangError("`folds` decides the splits alone.", "Leave out `k`, `repeats` and `group`.")
        return _given(sample, folds)
    k, units = k or 10, sample.grouped_by(group)
    available = len(sample) if units is None else len(sorted_unique(units))
    if k > available:
        things = counted(available, "row" if units is None else "group")
        raise SlangError(f"{k:,} folds are more than the {things}.", "Use fewer folds, or `loo`.")
    limits.check_splits(k * repeats, len(sample) // k)
    splits = [
        split
        for repeat in range(1, repeats + 1)
        for split in sample.by_fold(deal_folds(len(sample), k, rng, sample.classes, units), repeat)
    ]
    repeated = f", repeated {repeats} times" if repeats > 1 else ""
    grouped = f", grouped by {group}" if group else ""
    return Resampling(tuple(splits), f"{k}-fold cross-validation{repeated}{grouped}")


def _given(sample: Sample, name: str) -> Resampling:
    column = sample.column(name).as_factor().without_unused_levels()
    if len(column.levels) < 2:
        raise SlangError(f"`{name}` has one value, so it makes no folds.")
    return Resampling(tuple(sample.by_fold(column.values)), f"{len(column.levels)} folds given by {name}")
