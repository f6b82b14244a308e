"""The `classes` report scores each class against the rest."""

from __future__ import annotations

import numpy as np

from slang.core.notes import note
from slang.data.table import Column, Table, free_name
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.tidy import keyed
from slang.reports._views import ON_WORDS, each_model, over_folds
from slang.reports.blocks import Block, Grid, Shown, Text
from slang.reports.report import Report, all_scores
from slang.tasks.metrics import METRICS, Scored
from slang.tasks.metrics.by_class import against_rest
from slang.tasks.scoring import measure, pooled

MEASURED = ("specificity", "precision", "recall", "f1", "mcc", "auc", "pr_auc")


@Report(targets=("classes",), needs=all_scores, example='data("iris")\nSpecies ~ . | nb | cv(5); classes')
def classes(result: StudyResult) -> Shown:
    """Scores of each class against the rest, pooled over folds, and their mean weighted by class size."""
    found = over_folds(result, lambda folds: _by_class(pooled(folds)))

    def show(entry: Entry) -> list[Block]:
        return [
            block
            for on, table in found[entry].items()
            for block in (
                Text(f"Scores by class of {entry.name} on {ON_WORDS[on]}", "heading"),
                Grid(table.without("n")),
            )
        ]

    tables = {
        entry: Table.concat([keyed({"on": on}, table) for on, table in parts.items()])
        for entry, parts in found.items()
    }
    return Shown((result.tidy("classes", tables),), each_model(found, show))


def _by_class(scored: Scored) -> Table:
    sizes = scored.confusion.sum(axis=1)
    values = np.empty((len(sizes) + 1, len(MEASURED)))
    for index in range(len(sizes)):
        one = against_rest(scored, index)
        for column, name in enumerate(MEASURED):
            values[index, column], reason = measure(METRICS[name], one)
            if reason:
                note(
                    "Scores by class are NA where no row, or every row, is of the class or is given it",
                    one.classes[1:],
                )
    values[-1] = (
        np.average(values[:-1][sizes > 0], axis=0, weights=sizes[sizes > 0]) if sizes.any() else np.nan
    )
    names = (*scored.classes, free_name("(weighted)", scored.classes))
    columns = dict(zip(MEASURED, values.T))
    rates = {"tp_rate": columns["recall"], "fp_rate": 1 - columns.pop("specificity")}
    named = {"class": Column.coded(np.arange(len(names)), names)}
    return Table.of(named | rates | columns | {"n": np.append(sizes, sizes.sum())})
