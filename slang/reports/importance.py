"""The `importance` report says how much each variable matters to a model."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from slang.core.errors import SlangError
from slang.core.jobs import Ref
from slang.core.notes import note
from slang.core.parallel import checkpoint
from slang.core.params import Choice, Whole
from slang.data.rows import Rows
from slang.data.table import Array, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.models import abilities
from slang.models.pipeline import Predictor
from slang.reports._refits import few_splits
from slang.reports._views import titled
from slang.reports.blocks import Block, Grid, Shown, Text
from slang.reports.report import Report, require
from slang.tasks.kind import SUPERVISED
from slang.tasks.metrics import Metric
from slang.tasks.scoring import measure
from slang.tasks.task import Task

ROWS_SHUFFLED = 5000


def _check(result: StudyResult, method: str, times: int) -> None:
    if method == "model":
        require(result, "importance", abilities.importance, 'Others have `importance(method="permutation")`.')
    elif not result.study.kind.among(SUPERVISED):
        raise SlangError("Permutation importance is for studies of classes or numbers.")


def _metric(result: StudyResult) -> Metric:
    """Return the first metric that is not pooled, as a pooled one means little on one fold."""
    return next(m for m in (*result.study.metrics, *result.study.kind.default_metrics) if not m.pooled)


def _needs(result: StudyResult, method: str, times: int) -> Needs:
    if method == "model":
        return result.ability_needs(abilities.importance)

    def plan(entry: Entry, train: Rows, test: Rows) -> Ref:
        fitted = entry.planner.fitted(entry.candidate, train)
        return entry.planner.job(_losses, fitted, entry.task, train, test, _metric(result), times, keep=True)

    return [
        (e, [plan(e, s.train, s.test) for s in few_splits(e, "importance").splits]) for e in result.entries
    ]


@Report(
    check=_check,
    needs=_needs,
    params={
        "method": Choice(
            'The model\'s own measure, or with "permutation" the held-out score lost by shuffling a column.',
            "model",
            words=("model", "permutation"),
        ),
        "times": Whole("How many times to shuffle each column in each split.", 3, low=1, high=100),
    },
    example='data("iris")\nSpecies ~ . | rf(ntree=100); knn | cv(5); importance(method="permutation")',
)
def importance(result: StudyResult, method: str, times: int) -> Shown:
    """How much each variable matters to a model."""
    if method == "model":
        tables, remarks = result.described(abilities.importance), []
    else:
        tables, name = _by_permutation(result, _needs(result, method, times)), _metric(result).name
        remarks = [Text(f"How much worse held-out {name} gets when the column is shuffled.", "aside")]

    def show(entry: Entry, table: Table) -> list[Block]:
        spread = {"importance": "sd"} if remarks and not table["sd"].missing.all() else {}
        shown = table.select(["variable", "importance", *spread.values()])
        return [Grid(shown, spread=spread, bars="importance", most=20), *remarks]

    return titled(result, "importance", "Importance in {}", {e: _ranked(t) for e, t in tables.items()}, show)


def _ranked(table: Table) -> Table:
    order = np.argsort(-table["importance"].values, kind="stable")
    return table.take(order).with_columns({"rank": np.arange(1, len(table) + 1)})


def _by_permutation(result: StudyResult, needs: Needs) -> dict[Entry, Table]:
    tables = {}
    for (entry, _), outcomes in zip(needs, result.gather(needs)):
        if result.worked(entry, outcomes):
            names = list(entry.task.predictors.types.columns)
            losses = np.array([each.value for each in outcomes if each.value is not None])
            unknown = np.full(len(names), np.nan)
            mean = losses.mean(axis=0) if len(losses) else unknown
            spread = losses.std(axis=0, ddof=1) if len(losses) > 1 else unknown
            tables[entry] = Table.of({"variable": names, "importance": mean, "sd": spread})
    return tables


def _losses(
    predictor: Predictor, task: Task, train: Rows, test: Rows, metric: Metric, times: int
) -> Array | None:
    """Return how much worse the score gets as each column is shuffled, or None if the rows have no score."""
    test = Rows(test.table, task.rng("importance", test.index).permutation(test.index)[:ROWS_SHUFFLED])
    rows, truth = task.inputs(test, train), task.truth(train, test)
    base, reason = measure(metric, truth.beside(predictor.predict(rows)))
    if reason or len(test) < 2:
        note(f"`importance` leaves out the splits where {reason or 'one row is held out'}.")
        return None
    # The rows are in random order, so rolling a column shuffles it and leaves no row its own value.
    shifts = 1 + task.rng("shifts").permutation(len(test) - 1)[:times]
    copies = rows.take(np.tile(np.arange(len(test)), len(shifts)))
    scores = []
    for name, column in rows.columns.items():
        checkpoint()
        shuffled = replace(column, values=np.concatenate([np.roll(column.values, shift) for shift in shifts]))
        made = predictor.predict(copies.with_columns({name: shuffled}))
        parts = (made.take(slice(at, at + len(test))) for at in range(0, len(copies), len(test)))
        scores.append(np.mean([measure(metric, truth.beside(part))[0] - base for part in parts]))
    return np.array(scores) * metric.sign + 0.0
