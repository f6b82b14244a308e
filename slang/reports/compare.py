"""The `compare` report tests each model against the best one."""

from __future__ import annotations

from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.reports._differences import COLUMNS, FIGURES, against_best, mean_ranks
from slang.reports._headline import finding
from slang.reports._views import MODELS_IN_FULL, TASKS_IN_FULL, of_task
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.tasks.kind import SCORED


def _check(result: StudyResult) -> None:
    if len(result.labels()) < 2:
        raise SlangError("`compare` needs two models or more.", "Add one, such as the baseline `null`.")


@Report(targets=SCORED, check=_check, example='data("iris")\nSpecies ~ . | rpart; nb; null | cv(10); compare')
def compare(result: StudyResult) -> Shown:
    """Tests each model against the best by the first metric. Over several tasks it also gives mean ranks.

    `difference` is the model's score less the best one's, and `low` and `high` bound its 95% interval.
    """
    rankings = [ranked for ranked in result.rankings() if len(ranked) > 1]
    tests = [against_best(result, ranked) for ranked in rankings]
    rows = [row for task in tests for row in task]
    if not rows:
        empty = Table.of({name: [] for name in ("model", *COLUMNS)}).named("compare")
        return Shown((empty,), (Text("Fewer than two models have a score, so none are compared."),))
    for row in rows:
        if np.isnan(row["p_value"]):
            note(f"`compare` gives no p-value because {row['test']}, for", [row["model"]])
            row["test"] = None
    table, blocks = Table.from_rows(rows).named("compare"), []
    for ranked, task in zip(rankings, tests) if len(rankings) <= TASKS_IN_FULL else ():
        blocks += _view(result, ranked, task)
    if (ranks := mean_ranks(result, rankings)) is None:
        return Shown((table,), (*blocks, *finding(result)))
    by_model = dict(zip(ranks[0]["model"].tolist(), ranks[0]["mean_rank"].values))
    table = table.with_columns({"mean_rank": [by_model.get(row["model"]) for row in rows]})
    return Shown((table, ranks[0]), (*blocks, *_ranks_view(result, *ranks), *finding(result)))


def _view(result: StudyResult, ranked: list[Entry], rows: list[dict[str, Any]]) -> list[Block]:
    on, metric, best = result.study.on[0], result.study.metrics[0], ranked[0]
    table = Table.from_rows(rows)
    values = [entry.score(on, metric).value for entry in ranked]
    title = f"Against the best{of_task(best)}: {best.label}, {metric.name} {values[0]:.4g}"
    figures = [name for name in FIGURES if not table[name].missing.all()]
    grid = Grid(table.with_columns({metric.name: values[1:]}).select(["model", metric.name, *figures]))
    tests = table["test"].levels
    if not tests:
        return [Text(title, "heading"), grid]
    how = Text(f"By {' and '.join(tests)}, with 95% intervals and Holm's adjustment.", "aside")
    return [Text(title, "heading"), grid, how, _intervals(rows[:MODELS_IN_FULL], metric.name, best.label)]


def _intervals(rows: list[dict[str, Any]], metric: str, best: str) -> Chart:
    layers = [Layer("guide", np.array([-0.5, len(rows) - 0.5]), np.zeros(2))]
    for place, row in enumerate(rows):
        at, middle, low, high = (np.array([each]) for each in (place, *map(row.get, FIGURES[:3])))
        layers += [
            Layer("segments", at, low, row["model"], at, high),
            Layer("points", at, middle, row["model"]),
        ]
    axes = Axis(ticks=tuple(row["model"] for row in rows)), Axis(f"{metric} less that of {best}")
    return Chart("Differences from the best", *axes, tuple(layers), flipped=True, page_only=True)


def _ranks_view(result: StudyResult, ranks: Table, overall: float) -> list[Block]:
    title = f"Mean ranks by {result.study.metrics[0].name} over {int(ranks['tasks'].values[0]):,} tasks"
    if np.isnan(overall):
        return [Text(title, "heading"), Grid(ranks.without("tasks", "p_value", "p_adjusted"), best=(0,))]
    how = f"Friedman's test that all rank alike has p = {overall:.2g}. Those above are against the first."
    return [Text(title, "heading"), Grid(ranks.without("tasks"), best=(0,)), Text(how, "aside")]
