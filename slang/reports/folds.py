"""The `folds` report shows the score of each fold."""

from __future__ import annotations

import numpy as np

from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.reports._views import MODELS_IN_FULL, best_first, each_task, leading, of_task, score_axis
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.tasks.kind import SCORED

FEWEST_FOR_A_BOX = 3


@Report(targets=SCORED, example='data("iris")\nSpecies ~ . | rpart; nb; knn | cv(5, repeats=2); folds')
def folds(result: StudyResult) -> Shown:
    """The score of each fold, with box plots of the first metric.

    A metric that pools the folds has one value for each repeat, and no `fold`.
    """
    on, metrics = result.study.on[0], result.study.metrics
    rows = [
        entry.keys | {"repeat": repeat, "fold": fold, "metric": metric.name, "value": value}
        for entry in result.scored(on)
        for metric in metrics
        for found in [entry.score(on, metric)]
        for (repeat, fold), value in zip(found.places, found.values)
    ]

    def show(task: list[Entry]) -> list[Block]:
        title = Text(f"{metrics[0].name} by {_unit(result, task[0])}{of_task(task[0])}", "heading")
        return [title, _quartiles(result, task), *boxes(result, task)]

    return Shown((Table.from_rows(rows).named("folds"),), each_task(best_first(result), show))


def _unit(result: StudyResult, entry: Entry) -> str:
    """Return whether the first metric has a value for each "fold" or for each "repeat"."""
    _, fold = entry.score(result.study.on[0], result.study.metrics[0]).places[0]
    return "repeat" if fold is None else "fold"


def _valid(result: StudyResult, entry: Entry) -> np.ndarray:
    return entry.score(result.study.on[0], result.study.metrics[0]).valid


def _quartiles(result: StudyResult, task: list[Entry]) -> Grid:
    rows = []
    for entry in task:
        values = _valid(result, entry)
        marks = np.quantile(values, np.linspace(0, 1, 5)) if len(values) else np.full(5, np.nan)
        figures = dict(zip(("min", "q1", "median", "q3", "max"), marks))
        rows.append({"model": entry.label, "scores": len(values), **figures})
    return Grid(Table.from_rows(rows))


def boxes(result: StudyResult, task: list[Entry]) -> list[Block]:
    drawn, aside = leading([e for e in task if len(_valid(result, e)) >= FEWEST_FOR_A_BOX], MODELS_IN_FULL)
    if not drawn:
        return []
    layers = tuple(Layer("box", np.array([at]), _valid(result, e), e.label) for at, e in enumerate(drawn))
    axes = Axis(ticks=tuple(entry.label for entry in drawn)), score_axis(result)
    return [Chart(f"Scores of the {_unit(result, drawn[0])}s", *axes, layers, flipped=True), *aside]
