"""These functions do the work of a large study on one part of its table, maybe on a cluster's worker."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from slang.compiler.scope import Scope
from slang.core.errors import SlangError
from slang.core.notes import collecting
from slang.data.expressions.traced import Traced
from slang.data.large.table import Large
from slang.data.table import Array, Column, Table
from slang.formula.encoder import Encoder, Response
from slang.formula.frame import Data
from slang.models.missing import with_levels
from slang.syntax import tree

MOST_LEVELS = 2_000


def sample_rows(
    scope: Scope, parts: list[tree.Node], names: list[str], share: float, at: int, table: Large
) -> Iterator[tuple[Traced, Array]]:
    """Choose rows at random, and also one with each level, each extreme and each kind of gap."""
    rng, seen = np.random.default_rng(at), [(set(), set()) for _ in parts]  # type: ignore[var-annotated]
    for batch in table.batches(names):
        chosen = rng.random(len(batch)) < share
        with collecting():
            columns = [scope.evaluate(each, batch) for each in parts] if len(batch) else []
        complete = np.flatnonzero(~np.any([each.missing for each in columns if len(each) > 1], axis=0))
        for column, (anywhere, among_complete) in zip(columns, seen):
            chosen[_telling(column, among_complete if len(complete) == len(batch) else anywhere)] = True
            if len(column) == len(batch) > len(complete):
                column = column.take(complete)
                chosen[complete[_telling(column, among_complete)]] = True
        yield batch, np.flatnonzero(chosen)


def on_data(
    work: Callable[[Iterator[Data]], Any],
    names: set[str],
    as_data: Callable[[Table], tuple[int, Data]],
    _: int,
    table: Large,
) -> tuple[Any, int]:
    """Return what `work` makes of a table's batches, and how many of its rows have a target."""
    labelled = []

    def batches() -> Iterator[Data]:
        for batch in table.batches(names):
            rows, data = as_data(Table(batch.columns))
            labelled.append(rows)
            if len(data) and (data.weights is None or data.weights.any()):
                yield data

    return work(batches()), sum(labelled)


def encoded(
    response: Response, encoder: Encoder, weights: Callable[[Table], Column] | None, like: Data, batch: Table
) -> tuple[int, Data]:
    """Return how many rows of a batch have a target, and those that are complete, coded as `like` is."""
    with collecting() as notes:
        target = response.column(batch)
        if not (known := np.isfinite(target.values)).all():
            batch, target = batch.take(known), target.take(known)
        x = encoder.encode(batch, len(batch))
        given = weights(batch).values if weights else None
    data = Data(x, target.values, like.classes, given, positive=like.positive)
    if like.classes:
        data = replace(data, y=target.codes_in(like.classes))
    if x.has_missing:
        data = data.take(np.flatnonzero(~np.isnan(x.values).any(axis=1)))
    if x.variables != like.x.variables:
        data = replace(data, x=with_levels(data.x, tuple(each.levels for each in like.x.variables)))
    if any(each.warns for each in notes) or data.x.has_missing or np.isnan(data.y).any():
        raise SlangError(
            f"A fit by passes takes factors of up to {MOST_LEVELS:,} levels, and a complete row of each.",
            "Name the predictors in place of `.`, or draw a sample with `slice_sample`.",
        )
    return len(batch), data


def _telling(column: Column, seen: set[Any]) -> list[int]:
    """Return a row for each level that is not among those `seen`, or else the rows of the extreme values."""
    if not len(values := column.values):
        return []
    rows = [] if "" in seen or not column.missing.any() else [int(column.missing.argmax())]
    seen.update([""] if rows else [])
    if column.kind in ("number", "date"):
        tests = values == np.fmin.reduce(values), values == np.fmax.reduce(values), values > np.floor(values)
        return [*rows, *(int(each.argmax()) for each in tests)]
    factor = column.as_factor()
    for code in np.flatnonzero(factor.counts()).tolist():
        if factor.levels[code] not in seen and len(seen) <= MOST_LEVELS:
            seen.add(factor.levels[code])
            rows.append(int((values == code).argmax()))
    return rows
