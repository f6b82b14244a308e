"""The `learning` report shows scores as the training set grows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.jobs import Outcome
from slang.core.notes import note
from slang.core.params import Number
from slang.data.rows import Rows
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.formula.frame import shuffled_by_class
from slang.reports._refits import few_splits, predicted, unit_of_row
from slang.reports._views import each_task, leading, of_task, score_axis
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.tasks.kind import SUPERVISED
from slang.tasks.schemes import Resampling, Split
from slang.tasks.scoring import score
from slang.tasks.task import Task

SHARES = (0.1, 0.25, 0.5, 0.75, 1.0)
ONS = ("test", "train")


def _needs(result: StudyResult, shares: Sequence[float]) -> Needs:
    shares, entries = sorted(set(shares)), result.entries
    limits.check_fits(len(shares) * sum(len(few_splits(entry, "learning").splits) for entry in entries))
    return [
        (entry, [predicted(entry, split.train, _rows(split, on)) for split in _shrunk(entry, share).splits])
        for entry in entries
        for share in shares
        for on in ONS
    ]


@Report(
    needs=_needs,
    targets=SUPERVISED,
    params={"shares": Number("The shares of each training set to use.", SHARES, above=0, high=1, many=True)},
    example='data("iris")\nSpecies ~ . | nb; knn | cv(5); learning',
)
def learning(result: StudyResult, shares: Sequence[float]) -> Shown:
    """Held-out and training scores as the training set grows, which shows whether more rows would help."""
    shares = sorted(set(shares))
    gathered, tables = iter(result.gather(_needs(result, shares))), {}
    for entry in result.entries:
        rows, lacking = [], []
        for share in shares:
            resampling, outcomes = _shrunk(entry, share), {on: next(gathered) for on in ONS}
            if any(each.failure for each in outcomes["test"]):
                lacking.append(f"{share:g}")
            rows += [row for on in ONS for row in _scores(result, entry, share, on, resampling, outcomes[on])]
        # A model may fail on a small part of the rows, but not on the largest.
        if result.worked(entry, outcomes["test"]):
            tables[entry] = Table.from_rows(rows)
            if lacking:
                note(f"`{entry.label}` could not be fitted on these shares of the training rows", lacking)
    blocks = each_task(tables, lambda task: _view(result, task, tables))
    return Shown((result.tidy("learning", tables),), blocks)


def _rows(split: Split, on: str) -> Rows:
    return split.test if on == "test" else split.train


def _shrunk(entry: Entry, share: float) -> Resampling:
    whole = few_splits(entry, "learning")
    splits = (
        Split(entry.planner.once(_part, entry.task, split.train, share), split.test, split.repeat, split.fold)
        for split in whole.splits
    )
    return Resampling(tuple(splits), whole.description)


def _part(task: Task, train: Rows, share: float) -> Rows:
    """Return a share of the rows, in whole groups and stratified by class. Larger parts hold smaller ones."""
    units = unit_of_row(task, train)
    first = np.unique(units, return_index=True)[1]
    if (count := max(2, round(share * len(first)))) >= len(first):
        return train
    classes = task.actual(train)[first] if task.classes else np.zeros(len(first), np.intp)
    order = shuffled_by_class(len(first), task.rng("learning", train.index), classes)
    _, starts, run, sizes = np.unique(
        classes[order], return_index=True, return_inverse=True, return_counts=True
    )
    progress = (np.arange(len(order)) - starts[run]) / sizes[run]
    chosen = order[np.argsort(progress, kind="stable")[:count]]
    return Rows(train.table, train.index[np.isin(units, chosen)], repeats=train.repeats)


def _scores(
    result: StudyResult, entry: Entry, share: float, on: str, resampling: Resampling, outcomes: list[Outcome]
) -> list[dict[str, Any]]:
    folds = [
        None if outcome.failure else entry.task.truth(split.train, _rows(split, on)).beside(outcome.value)
        for split, outcome in zip(resampling.splits, outcomes)
    ]
    size = round(float(np.mean([len(split.train) for split in resampling.splits])))
    found = {metric.name: score(metric, folds, resampling) for metric in result.study.metrics}
    return [
        {"share": share, "n": size, "on": on, "metric": name, "value": each.value, "sd": each.sd}
        for name, each in found.items()
    ]


def _view(result: StudyResult, task: list[Entry], tables: dict[Entry, Table]) -> list[Block]:
    metrics = result.study.metrics
    # Each table runs through the shares, then held-out and training rows, then the metrics.
    sizes = tables[task[0]]["n"].values[:: 2 * len(metrics)]
    values = {entry: tables[entry]["value"].values[:: len(metrics)].reshape(-1, 2) for entry in task}
    sign = metrics[0].sign
    task = [task[at] for at in np.argsort([sign * values[entry][-1, 0] for entry in task], kind="stable")]
    rows = [
        {"model": entry.label}
        | {f"{size:,.0f} rows": value for size, value in zip(sizes, values[entry][:, 0])}
        for entry in task
    ]
    drawn, aside = leading(task)
    layers = [
        Layer("line", sizes, values[entry][:, side], entry.label, dashed=on == "train")
        for entry in drawn
        for side, on in enumerate(ONS)
    ]
    layers += [Layer("points", sizes, values[entry][:, 0], entry.label) for entry in drawn]
    chart = Chart(
        "Learning curves (dashed: training rows)", Axis("training rows"), score_axis(result), tuple(layers)
    )
    title = f"Held-out {metrics[0].name} by size of the training set{of_task(task[0])}"
    return [Text(title, "heading"), Grid(Table.from_rows(rows)), chart, *aside]
