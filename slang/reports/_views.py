"""These helpers give reports the held-out predictions, and keep the views of large studies short."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from slang.core.errors import SlangError, counted
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.reports.blocks import Axis, Block, Layer, Shown, Text
from slang.syntax import tree
from slang.syntax.deparse import deparse, title
from slang.tasks.metrics import Scored
from slang.tasks.scoring import pooled
from slang.tasks.task import Trial

ON_WORDS = {"test": "held-out rows", "train": "training rows", "oob": "out-of-bag rows"}
TASKS_IN_FULL = 8
MODELS_IN_FULL = 24
MODELS_OVERLAID = 8
DIAGONAL = Layer("guide", np.array([0, 1]), np.array([0, 1]))

Item = TypeVar("Item")


def abridged(
    items: Sequence[Item], show: Callable[[Item], Iterable[Block]], most: int, noun: str
) -> list[Block]:
    """Return the views of the first few items, and a line that counts the rest."""
    blocks = [block for item in items[:most] for block in show(item)]
    if len(items) > most:
        said = f"… {counted(len(items) - most, 'more ' + noun)}, which `write` saves with the rest."
        blocks.append(Text(said, "aside", abridges=True))
    return blocks


def each_task(
    entries: Iterable[Entry], show: Callable[[list[Entry]], Iterable[Block]], most: int = TASKS_IN_FULL
) -> tuple[Block, ...]:
    tasks: dict[Trial, list[Entry]] = {}
    for entry in entries:
        tasks.setdefault(entry.trial, []).append(entry)
    return tuple(abridged(list(tasks.values()), show, most if len(tasks) <= most else 2, "task"))


def each_model(entries: Iterable[Entry], show: Callable[[Entry], Iterable[Block]]) -> tuple[Block, ...]:
    return each_task(entries, lambda task: abridged(task, show, MODELS_IN_FULL, "model"))


def titled(
    result: StudyResult,
    name: str,
    title: str,
    tables: Mapping[Entry, Table],
    show: Callable[[Entry, Table], Iterable[Block]],
) -> Shown:
    """Return a report with a table for each model, under `title` with the model's name in place of {}."""
    blocks = each_model(
        tables, lambda entry: [Text(title.format(entry.name), "heading"), *show(entry, tables[entry])]
    )
    return Shown((result.tidy(name, tables),), blocks)


def of_task(entry: Entry) -> str:
    return f" for {entry.task.name}" if entry.task.name else ""


def on_rows(result: StudyResult, entry: Entry) -> str:
    return f"on {ON_WORDS[result.study.on[0]]}{of_task(entry)}"


def scored_on(result: StudyResult, on: str) -> str:
    """Return the words for the rows that a score comes from."""
    blended = result.possible[0].resampling(on).resub_share
    return "held-out and training rows (.632)" if blended else ON_WORDS[on]


def score_axis(result: StudyResult) -> Axis:
    metric = result.study.metrics[0]
    return Axis(f"{metric.name} ({metric.better} is better)")


def target_name(entry: Entry) -> str:
    assert entry.task.response
    return title(entry.task.response.expression)


def written_name(node: tree.Node) -> str:
    """Return a name that is written with or without quotes. Unlike a `ColumnName`, it stays in `.`."""
    match node:
        case tree.Name(name) | tree.Literal(str(name)):
            return name
    raise SlangError(f"This must be a name, not `{deparse(node)}`.", span=node.span)


def best_first(result: StudyResult) -> list[Entry]:
    """Return the entries that gave every prediction asked of them, task by task, in order of rank."""
    on = result.study.on[0]
    ordered = (
        entry for task, ranked in zip(result.by_task(), result.rankings()) for entry in (*ranked, *task)
    )
    return [
        entry
        for entry in dict.fromkeys(ordered)
        if on in entry.folds and all(fold.scored for fold in entry.folds[on])
    ]


def held_out(result: StudyResult) -> dict[Entry, Scored]:
    """Return as many of the entries as a chart can hold, and a line that says if some are left out."""
    on = result.study.on[0]
    return {
        entry: pooled([fold.scored for fold in entry.folds[on] if fold.scored]).without_weightless()
        for entry in best_first(result)
    }


def best_variants(ranked: Iterable[Entry]) -> list[Entry]:
    """Return the first entry of each model, given a task's entries in order of rank."""
    firsts: dict[str, Entry] = {}
    for entry in ranked:
        firsts.setdefault(entry.candidate.name, entry)
    return list(firsts.values())


def leading(ranked: list[Entry], most: int = MODELS_OVERLAID) -> tuple[list[Entry], list[Block]]:
    """Return as many of a task's entries as a chart can hold, and a line if some are left out."""
    drawn = set(list(dict.fromkeys([*best_variants(ranked), *ranked]))[:most])
    said = Text(
        f"The chart has {most} of {len(ranked):,}: each model's best variant, then the next best.", "aside"
    )
    return [entry for entry in ranked if entry in drawn], ([said] if len(ranked) > most else [])


def over_folds(result: StudyResult, pool: Callable[[list[Scored]], Any]) -> dict[Entry, dict[str, Any]]:
    """Pool the folds that were scored, for each entry and each of the study's kinds of rows."""
    result.scored(*result.study.on)
    found: dict[Entry, dict[str, Any]] = {}
    for entry in result.entries:
        for on in result.study.on:
            if folds := [fold.scored for fold in entry.folds.get(on, ()) if fold.scored]:
                found.setdefault(entry, {})[on] = pool(folds)
    return found
