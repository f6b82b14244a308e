"""The `scores` report ranks the models by their scores."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import collecting, note
from slang.core.params import Quoted, Value
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.fitted import FittedModels
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.reports._groups import groups_of, scores_by
from slang.reports._headline import finding
from slang.reports._new_rows import rows_to_score, scores_on
from slang.reports._views import TASKS_IN_FULL, scored_on, written_name
from slang.reports.blocks import Block, Grid, Shown, Text
from slang.reports.report import Drawing, Report, all_scores
from slang.syntax import tree
from slang.tasks.kind import SCORED, SUPERVISED
from slang.tasks.metrics import Metric
from slang.tasks.scoring import Score

Test = Callable[[Table], Table] | None


def _loaded(models: FittedModels, by: tree.Node | None, test: Test) -> Drawing:
    if by or not test:
        raise SlangError(
            "A saved model is scored on new rows, as a whole.", 'Write `scores(model, test="new.csv")`.'
        )
    rows = rows_to_score(models, test)
    return lambda runner: scores_on(models, runner, rows)


def _needs(result: StudyResult, by: tree.Node | None, test: Test) -> Needs:
    return result.each(Entry.fitted) if test else all_scores(result)


def _check(result: StudyResult, by: tree.Node | None, test: Test) -> None:
    if test and (by or result.study.kind.name not in ("classes", "numbers")):
        hint = "Use `holdout(test=table)` in the study." if result.study.kind.among(SUPERVISED) else None
        raise SlangError("`test` is for models of classes or numbers, and without `by`.", hint)
    if by:
        for entry in {each.trial: each for each in result.possible}.values():
            groups_of(result, entry, written_name(by))


@Report(
    targets=SCORED,
    needs=_needs,
    loaded=_loaded,
    check=_check,
    params={
        "by": Quoted("A column of the table, to score each of its groups apart, with intervals.", None),
        "test": Value(
            "New rows with their target, on which to score the fitted or saved model.", None, kind="rows"
        ),
    },
    example='data("iris")\nSpecies ~ . | rpart; nb | cv(5); scores',
)
def scores(result: StudyResult, by: tree.Node | None, test: Test) -> Shown:
    """Each model's scores, ranked by the first metric."""
    if test:
        return _loaded(result.fitted(target=True), by, test)(result.runner)
    if by:
        return scores_by(result, written_name(by))
    shown = ranked_scores(result)
    said_elsewhere = any(report.declaration.name in ("compare", "summary") for report in result.study.reports)
    with collecting():  # What a test lacks is for `compare` to say.
        said = [] if said_elsewhere else finding(result)
    return replace(shown, blocks=(*shown.blocks, *said))


def ranked_scores(result: StudyResult) -> Shown:
    study = result.study
    result.scored(*study.on)
    entries, rankings = result.entries, result.rankings()
    blocks: list[Block] = []
    for on in (on for on in study.on if any(on in entry.folds for entry in entries)):
        blocks.append(Text(f"Scores on {scored_on(result, on)}", "heading"))
        blocks.append(
            _ranked(result, on, rankings)
            if len(rankings) <= TASKS_IN_FULL
            else _over_tasks(result, on, rankings)
        )
    return Shown((score_table(result, study.on, study.metrics),), tuple(blocks))


def score_table(result: StudyResult, ons: tuple[str, ...], metrics: tuple[Metric, ...]) -> Table:
    rows = []
    for entry in result.entries:
        for on in (on for on in ons if on in entry.folds):
            for metric in metrics:
                found = entry.score(on, metric)
                _explain_gaps(entry, metric, found)
                low, high = (
                    (found.valid.min(), found.valid.max()) if found.value == found.value else (None, None)
                )
                figures = {"value": found.value, "sd": found.sd, "min": low, "max": high}
                invalid = len(found.values) - len(found.valid)
                rows.append(entry.keys | {"on": on, "metric": metric.name, **figures, "invalid": invalid})
    return Table.from_rows(rows).named("scores")


def _explain_gaps(entry: Entry, metric: Metric, found: Score) -> None:
    if found.reason and len(found.valid):
        note(f"`{metric.name}` leaves out the folds where {found.reason}, for", [entry.label])
    elif found.reason:
        note(f"`{metric.name}` is NA because {found.reason}, for", [entry.label])


def _ranked(result: StudyResult, on: str, rankings: list[list[Entry]]) -> Grid:
    rows: list[dict[str, Any]] = []
    best, metrics = [], result.study.metrics
    for entries, ranked in zip(result.by_task(), rankings):
        ranks = {entry: rank for rank, entry in enumerate(ranked)}
        first = set(_tied_first(result, ranked) if on == result.study.on[0] and len(entries) > 1 else ())
        for entry in sorted(
            (each for each in entries if on in each.folds), key=lambda e: ranks.get(e, len(ranks))
        ):
            if entry in first:
                best.append(len(rows))
            found = {metric.name: entry.score(on, metric) for metric in metrics}
            spreads = {f"{name} sd": each.sd for name, each in found.items()}
            rows.append(entry.keys | {name: each.value for name, each in found.items()} | spreads)
    table = Table.from_rows(rows)
    spread = {each.name: f"{each.name} sd" for each in metrics if not table[f"{each.name} sd"].missing.all()}
    unused = [f"{each.name} sd" for each in metrics if each.name not in spread]
    return Grid(table.without(*unused), tuple(best), spread, most=100)


def _tied_first(result: StudyResult, ranked: list[Entry]) -> list[Entry]:
    def value(entry: Entry) -> float:
        return entry.score(result.study.on[0], result.study.metrics[0]).value

    tied = []
    for entry in ranked:
        if not math.isclose(value(entry), value(ranked[0]), rel_tol=1e-12):
            break
        tied.append(entry)
    return tied


def _over_tasks(result: StudyResult, on: str, rankings: list[list[Entry]]) -> Grid:
    """List each model's mean score over many tasks, and in how many of them it is the best."""
    rows, first = [], result.study.metrics[0]
    for label in result.labels():
        entries = [entry for entry in result.entries if entry.label == label and on in entry.folds]
        row: dict[str, Any] = {"model": label}
        for metric in result.study.metrics:
            values = np.array([entry.score(on, metric).value for entry in entries])
            known = values[~np.isnan(values)]
            row[f"mean {metric.name}"] = known.mean() if len(known) else None
            row.setdefault("tasks", len(known))
        if entries:
            rows.append(row | {"best in": sum(ranked[0].label == label for ranked in rankings if ranked)})
    sign = first.sign
    rows.sort(key=lambda row: (-row["tasks"], sign * (row[f"mean {first.name}"] or 0)))
    means = [f"mean {metric.name}" for metric in result.study.metrics]
    table = Table.from_rows(rows).select(["model", *means, "tasks", "best in"])
    return Grid(table if on == result.study.on[0] else table.without("best in"))
