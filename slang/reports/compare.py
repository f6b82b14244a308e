"""The `compare` report tests each model against the best one."""

from __future__ import annotations

from typing import Any

import numpy as np

from slang.core.errors import SlangError, counted, listing
from slang.core.notes import note
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.reports._differences import tested
from slang.reports._views import MODELS_IN_FULL, TASKS_IN_FULL, of_task
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.reports.scores import MEMORISING, best_said
from slang.tasks.kind import SCORED
from slang.tasks.significance import LEVEL, friedman, holm

FEW_SPLITS = 5
FIGURES = ("difference", "low", "high", "p_value", "p_adjusted")
COLUMNS = ("against", "metric", *FIGURES, "test")


def _check(result: StudyResult) -> None:
    if len(result.labels()) < 2:
        raise SlangError("`compare` needs two models or more.", "Add one, such as the baseline `null`.")


@Report(targets=SCORED, check=_check, example='data("iris")\nSpecies ~ . | rpart; nb; null | cv(10); compare')
def compare(result: StudyResult) -> Shown:
    """Tests each model against the best by the first metric. Over several tasks it also gives mean ranks.

    `difference` is the model's score less the best one's, and `low` and `high` bound its 95% interval.
    """
    rankings = [ranked for ranked in result.rankings() if len(ranked) > 1]
    tests = [_against_best(result, ranked) for ranked in rankings]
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
    if (ranks := _mean_ranks(result, rankings)) is None:
        return Shown((table,), (*blocks, *finding(result)))
    by_model = dict(zip(ranks[0]["model"].tolist(), ranks[0]["mean_rank"].values))
    table = table.with_columns({"mean_rank": [by_model.get(row["model"]) for row in rows]})
    return Shown((table, ranks[0]), (*blocks, *_ranks_view(result, *ranks), *finding(result)))


def _against_best(result: StudyResult, ranked: list[Entry]) -> list[dict[str, Any]]:
    best, metric = ranked[0], result.study.metrics[0]
    tests = [tested(result, entry, best, metric) for entry in ranked[1:]]
    adjusted = holm(np.array([each.difference.p_value for each in tests]))
    rows = []
    for entry, test, p_adjusted in zip(ranked[1:], tests, adjusted):
        estimate, margin, p_value = vars(test.difference).values()
        figures = estimate, estimate - margin, estimate + margin, p_value, p_adjusted
        rows.append(entry.keys | dict(zip(COLUMNS, (best.label, metric.name, *figures, test.how))))
    return rows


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


def _mean_ranks(result: StudyResult, rankings: list[list[Entry]]) -> tuple[Table, float] | None:
    """Return the models by mean rank, with Friedman's p-value. Only tasks that rank every model count."""
    on, metric = result.study.on[0], result.study.metrics[0]
    labels = list(dict.fromkeys(entry.label for ranked in rankings for entry in ranked))
    complete = [{entry.label: entry for entry in ranked} for ranked in rankings if len(ranked) == len(labels)]
    if len(complete) < 2:
        return None
    if left_out := len(result.study.trials) - len(complete):
        note(f"Mean ranks leave out {counted(left_out, 'task')} where a model has no score.")
    scores = np.array([[task[label].score(on, metric).value for label in labels] for task in complete])
    # Rounded, so that means which differ only by the order of their sums tie.
    losses = (scores / (np.abs(scores).max(axis=1, keepdims=True) + 1e-300)).round(12)
    losses *= metric.sign
    means, overall, p_values = friedman(losses)
    order = np.argsort(means, kind="stable")
    p_values[order[0] if on != "train" else slice(None)] = np.nan
    wins = (losses == losses.min(axis=1, keepdims=True)).sum(axis=0)
    columns = {"model": labels, "mean_rank": means, "best_in": wins, "tasks": [len(complete)] * len(labels)}
    table = Table.of(columns | {"p_value": p_values, "p_adjusted": holm(p_values)})
    return table.take(order).named("ranks"), overall if on != "train" else np.nan


def _ranks_view(result: StudyResult, ranks: Table, overall: float) -> list[Block]:
    title = f"Mean ranks by {result.study.metrics[0].name} over {int(ranks['tasks'].values[0]):,} tasks"
    if np.isnan(overall):
        return [Text(title, "heading"), Grid(ranks.without("tasks", "p_value", "p_adjusted"), best=(0,))]
    how = f"Friedman's test that all rank alike has p = {overall:.2g}. Those above are against the first."
    return [Text(title, "heading"), Grid(ranks.without("tasks"), best=(0,)), Text(how, "aside")]


def finding(result: StudyResult) -> list[Block]:
    """Return a sentence that names the best model, and those that cannot be told from it."""
    on, metric = result.study.on[0], result.study.metrics[0]
    rankings = [ranked for ranked in result.rankings() if len(ranked) > 1]
    if len(result.study.trials) == 1 and rankings:
        said = best_said(result, rankings[0][0])
        p_values = {row["model"]: row["p_adjusted"] for row in _against_best(result, rankings[0])}
        splits = len(rankings[0][0].resampling(on).splits)
        weak = f" With only {splits} splits the test is weak." if 1 < splits < FEW_SPLITS else ""
    elif ranks := _mean_ranks(result, rankings):
        first, *others = ranks[0].rows()
        said = (
            f"Best by {metric.name} over {first['tasks']:,} tasks: `{first['model']}`, "
            f"with a mean rank of {first['mean_rank']:.3g}."
        )
        p_values = {row["model"]: np.maximum(ranks[1], np.float64(row["p_adjusted"])) for row in others}
        weak = f" With only {first['tasks']} tasks the test is weak." if first["tasks"] < FEW_SPLITS else ""
    else:
        return []
    return [Text(said + (MEMORISING if on == "train" else _ties(p_values, weak)), "finding")]


def _ties(p_values: dict[str, float], caveat: str) -> str:
    tied = [label for label, p_value in p_values.items() if p_value >= LEVEL]
    worse = [label for label, p_value in p_values.items() if p_value < LEVEL]
    untested = [label for label, p_value in p_values.items() if np.isnan(p_value)]
    clauses = [
        f"{listing(labels)} {one if len(labels) == 1 else several}"
        for labels, one, several in (
            (tied, "cannot be told from it", "cannot be told from it"),
            (worse, "is worse beyond chance", "are worse beyond chance"),
            (untested, "was not tested", "were not tested"),
        )
        if labels
    ]
    return f" {'; '.join(clauses)}." + (caveat if tied else "")
