from __future__ import annotations

import numpy as np

from slang import limits
from slang.blocks import Block, Grid, Shown, Text
from slang.data.table import Array, Column, Table
from slang.reports import Report
from slang.reports.scores import ON_WORDS
from slang.results.result import Result
from slang.results.tidy import free_name, keyed

CLASSES_IN_FULL = 30


@Report(targets=("classes",), example='data("iris")\nSpecies ~ . | rpart | cv(5); confusion')
def confusion(result: Result) -> Shown:
    """Counts of actual against predicted classes, pooled over folds."""
    size = max(len(entry.problem.classes) for entry in result.possible)
    limits.check_matrix("The confusion table", size * size, 5 * len(result.possible), "Merge rare classes.")
    result.scored(*result.study.on)
    tables = {}
    blocks: list[Block] = []
    for entry in result.entries:
        classes, parts = entry.problem.classes, []
        for on in result.study.on:
            if folds := [fold.scored for fold in entry.folds.get(on, ()) if fold.scored]:
                counts = np.sum([fold.confusion for fold in folds], axis=0)
                parts.append(keyed({"on": on}, _long(counts, classes)))
                title = f"Confusion matrix of {result.name(entry)} on {ON_WORDS[on]}"
                blocks += [Text(title, "heading"), _matrix(counts, classes)]
        if parts:
            tables[entry] = Table.concat(parts)
    return Shown((result.tidy("confusion", tables),), tuple(blocks))


def _long(counts: Array, classes: tuple[str, ...]) -> Table:
    actual, predicted = (Column.coded(codes.ravel(), classes) for codes in np.indices(counts.shape))
    return Table.of({"actual": actual, "predicted": predicted, "count": counts.ravel()})


def _matrix(counts: Array, classes: tuple[str, ...]) -> Grid:
    if len(classes) > CLASSES_IN_FULL:
        mistakes = _long(counts * (1 - np.eye(len(classes))), classes)
        order = np.argsort(-mistakes["count"].values, kind="stable")
        return Grid(mistakes.take(order[: np.count_nonzero(mistakes["count"].values)]), most=15)
    corner = {free_name("actual \\ predicted", classes): Column.coded(np.arange(len(classes)), classes)}
    return Grid(Table.of(corner | dict(zip(classes, counts.T))), shaded=True)
