"""These reports show held-out predictions, row by row."""

from __future__ import annotations

import numpy as np

from slang.core.params import Whole
from slang.data.table import Array, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.reports._views import ON_WORDS, best_first, target_name, titled
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown
from slang.reports.report import Report
from slang.tasks.kind import SCORED
from slang.tasks.scoring import pooled

LABELLED = 5
PROBABILITIES_SHOWN = 4


@Report(
    targets=SCORED,
    chart=lambda result, ranked: against_actual(ranked[0], rows_of(result, ranked[0])),
    example='data("mtcars")\nmpg ~ wt + hp | lm | cv(5); predictions',
)
def predictions(result: StudyResult) -> Shown:
    """Each row's prediction from the split that held it out."""
    tables = {entry: rows_of(result, entry) for entry in best_first(result)}

    def show(entry: Entry, table: Table) -> list[Block]:
        return [Grid(_readable(entry, table), most=10), *against_actual(entry, table)]

    return titled(
        result, "predictions", f"Predictions of {{}} on {ON_WORDS[result.study.on[0]]}", tables, show
    )


@Report(
    targets=("classes", "numbers", "series"),
    params={"n": Whole("How many rows to give for each model.", 10, low=1)},
    example='data("mtcars")\nmpg ~ wt + hp | lm | cv(5); worst(5)',
)
def worst(result: StudyResult, n: int) -> Shown:
    """The rows predicted worst: by the size of the error, or by the probability given to the actual class.

    A row that was held out several times comes once, at its worst.
    """
    whole = {entry: rows_of(result, entry) for entry in best_first(result)}
    tables = {entry: table.take(_worst_first(entry, table)[:n]) for entry, table in whole.items()}

    def show(entry: Entry, table: Table) -> list[Block]:
        return [Grid(_readable(entry, table)), *against_actual(entry, whole[entry], min(n, 2 * LABELLED))]

    return titled(
        result, "worst", f"Worst predictions of {{}} on {ON_WORDS[result.study.on[0]]}", tables, show
    )


def rows_of(result: StudyResult, entry: Entry) -> Table:
    folds = entry.folds[result.study.on[0]]
    scored = pooled([fold.scored for fold in folds if fold.scored])
    index = np.concatenate([fold.index for fold in folds])
    places = [(fold.split.repeat, fold.split.fold) for fold in folds]
    repeat, fold = np.repeat(places, [len(fold.index) for fold in folds], axis=0).T
    assert entry.task.kind.compared
    columns = {"row": index + 1, **entry.task.kind.compared(scored)}
    table = Table.of(columns | {"repeat": repeat, "fold": fold}).take(np.lexsort([index, repeat]))
    return entry.identified(table, folds[0].split.test.table)


def _chance_of_actual(entry: Entry, table: Table) -> Array:
    chances = np.array([table[f"prob_{name}"].values for name in entry.task.classes])
    return chances[table["actual"].values.astype(np.intp), np.arange(len(table))]


def _worst_first(entry: Entry, table: Table) -> Array:
    if entry.task.classes:
        right = table["actual"].values == table["predicted"].values
        order = np.lexsort([_chance_of_actual(entry, table), right])
    else:
        order = np.argsort(-np.abs(table["error"].values), kind="stable")
    return order[np.sort(np.unique(table["row"].values[order], return_index=True)[1])]


def _readable(entry: Entry, table: Table) -> Table:
    classes = entry.task.classes
    if len(classes) > PROBABILITIES_SHOWN:
        chance = _chance_of_actual(entry, table)
        table = table.without(*(f"prob_{name}" for name in classes)).with_columns({"prob of actual": chance})
    return table.without("repeat", "fold")


def against_actual(entry: Entry, table: Table, labelled: int = LABELLED) -> list[Chart]:
    """Chart predicted against actual numbers, with the worst rows named."""
    if "error" not in table:
        return []
    actual, predicted = table["actual"].values, table["predicted"].values
    far = _worst_first(entry, table)[:labelled]
    beside_row = list(table.columns)[1]
    names = table["row" if beside_row == "actual" else beside_row].take(far).tolist()
    ends = np.array([min(actual.min(), predicted.min()), max(actual.max(), predicted.max())])
    layers = (
        Layer("guide", ends, ends),
        Layer("points", np.delete(actual, far), np.delete(predicted, far), entry.label),
        Layer("points", actual[far], predicted[far], entry.label, labels=tuple(map(str, names))),
    )
    axes = (Axis(f"{side} {target_name(entry)}") for side in ("actual", "predicted"))
    return [Chart("Predicted against actual", next(axes), next(axes), layers)]
