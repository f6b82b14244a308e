"""The `confusion` report counts actual against predicted classes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from slang.core import limits
from slang.data.table import Array, Column, Table, free_name
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.tidy import keyed
from slang.reports._views import ON_WORDS, each_model, over_folds
from slang.reports.blocks import Block, Grid, Shown, Text
from slang.reports.report import Report, all_scores

CLASSES_IN_FULL = 12
# Past so many characters of names, the columns are numbered.
WIDEST = 70


def _check(result: StudyResult) -> None:
    size = max(len(entry.task.classes) for entry in result.possible)
    limits.check_matrix("The confusion table", size * size, 5 * len(result.possible), "Merge rare classes.")


@Report(
    targets=("classes",),
    check=_check,
    needs=all_scores,
    example='data("iris")\nSpecies ~ . | rpart | cv(5); confusion',
)
def confusion(result: StudyResult) -> Shown:
    """Counts of actual against predicted classes, pooled over folds."""
    counted = over_folds(result, lambda folds: np.sum([fold.confusion for fold in folds], axis=0))

    def show(entry: Entry) -> Iterator[Block]:
        for on, counts in counted[entry].items():
            what = "Confusion matrix" if len(counts) <= CLASSES_IN_FULL else "Commonest confusions"
            yield Text(f"{what} of {entry.name} on {ON_WORDS[on]}", "heading")
            yield _matrix(counts, entry.task.classes)

    tables = {
        entry: Table.concat(
            [keyed({"on": on}, _long(each, entry.task.classes)) for on, each in parts.items()]
        )
        for entry, parts in counted.items()
    }
    return Shown((result.tidy("confusion", tables),), each_model(counted, show))


def _long(counts: Array, classes: tuple[str, ...]) -> Table:
    actual, predicted = (Column.coded(codes.ravel(), classes) for codes in np.indices(counts.shape))
    return Table.of({"actual": actual, "predicted": predicted, "count": counts.ravel()})


def _matrix(counts: Array, classes: tuple[str, ...]) -> Grid:
    if len(classes) > CLASSES_IN_FULL:
        errors = _long(counts * (1 - np.eye(len(classes))), classes)
        order = np.argsort(-errors["count"].values, kind="stable")
        return Grid(errors.take(order[: np.count_nonzero(errors["count"].values)]), most=15)
    rows, columns, corner = list(classes), list(classes), "actual \\ predicted"
    if sum(len(name) + 4 for name in classes) + max(map(len, classes)) > WIDEST and len(classes) > 2:
        columns = [str(number) for number in range(1, len(classes) + 1)]
        rows = [f"{number:>2} {name}" for number, name in zip(columns, classes)]
    first = {free_name(corner, columns): Column.coded(np.arange(len(classes)), rows)}
    return Grid(Table.of(first | dict(zip(columns, counts.T))), shaded=True)
