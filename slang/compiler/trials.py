"""Cuts a study into its tasks, one for each target and group, and splits each one's rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from slang.compiler.checks import check_weights
from slang.compiler.leaks import note_shared_rows
from slang.core import limits
from slang.core.declaration import Use
from slang.core.errors import SlangError, counted, listing, located, suggest
from slang.core.notes import collecting, note
from slang.data.expressions.origins import Origin, ancestry
from slang.data.expressions.recipe import Recipe
from slang.data.expressions.traced import Traced
from slang.data.levels import as_target, cleaned, trained_types
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table
from slang.formula.encoder import Response
from slang.syntax.deparse import title
from slang.tasks.schemes import Resampling
from slang.tasks.task import Task, Trial

AUTOMATIC = Use(None, {})


def make_trials(
    whole: Task,
    table: Table,
    responses: Sequence[Any],
    by: Sequence[str],
    scheme: Use | None,
    positive: Use | None,
    steps: Mapping[str, Use],
    reads_unlabelled: bool,
) -> tuple[list[Trial], dict[str, str]]:
    """`whole` is the task of all the rows of `table`, with no target yet.

    The scheme AUTOMATIC leaves the choice to the kind of task. A task that is left out gets a cause in
    place of a trial. `steps` are those that hold for the whole study.
    """
    test, given = _test_rows(whole, table, responses, by, scheme)
    groups = _groups(whole.table, by, "The table")
    test_groups = {} if test is None else _groups(test, by, "The test table")
    limits.check_fits(len(groups) * len(responses))
    parts = []
    for response in responses or [None]:
        with collecting() if reads_unlabelled else nullcontext():  # Then no row is left out.
            has_target = _has_target(response, whole.table, "")
        if scheme and test is not None:
            with located(scheme.span):
                tested = _has_target(response, test, "test ")
                response = with_test_classes(response, test)
        task = replace(whole, response=response, positive=_positive(response, positive))
        for group, index in groups.items():
            names = ([title(response.expression)] if len(responses) > 1 else []) + ([group] if by else [])
            known = has_target[index] if by else has_target
            part = _on_rows(replace(task, name=", ".join(names)), index if known.all() else index[known])
            if len(unlabelled := index[~known]) and (
                whole.predictors.computes or whole.kind.trials or reads_unlabelled
            ):
                part = replace(part, unlabelled=whole.table.take(unlabelled))
            own, held_out = scheme, None
            if scheme and test is not None:
                held_out = test_groups.get(group, np.empty(0, np.intp))
                held_out = held_out[tested[held_out]]
                own_test = test if len(held_out) == len(test) else test.take(held_out)
                own = replace(scheme, params=scheme.params | {"test": own_test})
            parts.append((part, own, held_out))
    if whole.kind.trials:
        return whole.kind.trials(
            [part for part, _, _ in parts], None if scheme is AUTOMATIC else scheme, steps, table
        )
    return [
        replace(_trial(part, own), test_rows=held_out, test_table=given) for part, own, held_out in parts
    ], {}


def _on_rows(task: Task, index: Array) -> Task:
    if len(index) == len(task.table):
        return task
    return replace(task, table=task.table.take(index), source_rows=index)


def _trial(task: Task, scheme: Use | None) -> Trial:
    rows = Rows.all(task.table)
    try:
        if len(rows) < 2:
            raise SlangError(
                f"A study needs at least two rows, and there {'is one' if rows else 'are none'}."
            )
        if scheme is None:
            return Trial(task, None, rows)
        if "test" in scheme.params and scheme.params["test"] is not None and not len(scheme.params["test"]):
            raise SlangError("There is no test row to score on.")
        automatic = scheme is AUTOMATIC
        with located(scheme.span):
            resampling = task.split(
                task.kind.scheme(task) if automatic and task.kind.scheme else scheme, rows
            )
    except SlangError as error:
        error.message = f"For `{task.name}`: {error.message}" if task.name else error.message
        raise
    _note_rare_classes(task, resampling)
    on_training = resampling.fits_on_training and not automatic
    return Trial(task, resampling, resampling.splits[0].train if on_training else rows)


def _groups(table: Table, by: Sequence[str], what: str) -> dict[str, Array]:
    if not by:
        return {"": np.arange(len(table))}
    factors = [table[name].as_factor() for name in by]
    known = np.flatnonzero(~np.any([factor.missing for factor in factors], axis=0))
    if not len(known):
        raise SlangError(f"{what} has no row with a value for {listing(by)}.")
    if len(known) < len(table):
        note(f"{what} has {counted(len(table) - len(known), 'row')} with no {listing(by)}, left out.")
    order = known[np.lexsort([factor.values[known] for factor in reversed(factors)])]
    starts = np.flatnonzero(np.any([np.diff(factor.values[order]) for factor in factors], axis=0)) + 1
    return dict(_named(factors, np.split(order, starts)))


def _named(factors: Sequence[Column], parts: Sequence[Array]) -> Iterator[tuple[str, Array]]:
    seen: Counter[str] = Counter()
    for rows in parts:
        name = ", ".join(factor.levels[int(factor.values[rows[0]])] for factor in factors)
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}", rows


def _has_target(response: Response | None, table: Table, which: str) -> Array:
    if response is None:
        return np.ones(len(table), bool)
    known = response.known(table)
    if not known.all():
        rows = counted(int((~known).sum()), f"{which}row")
        note(f"Left out {rows} where the target `{title(response.expression)}` is missing.")
    return known


def _test_rows(
    whole: Task, table: Table, responses: Sequence[Response], by: Sequence[str], scheme: Use | None
) -> tuple[Table | None, Table | None]:
    """Return the test table with the columns that the study uses, and with all of them."""
    if scheme is None or scheme.params.get("test") is None:
        return None, None
    types = whole.predictors.types.columns | {name: whole.table[name].take(slice(0)) for name in by}
    needed = Table(
        types | {name: column for each in responses for name, column in each.types.columns.items()}
    )
    needed = trained_types(needed, whole.table)
    targets = {name for each in responses for name in each.types.columns}
    needed = needed.with_columns({name: as_target(needed[name]) for name in targets})
    recipe = Recipe.of(table, needed.columns, target_origins(table, targets))
    with located(scheme.span):
        given = scheme.params["test"](recipe.readable_types(needed))
        test = recipe.apply(given, needed, "The test rows")
        if whole.weights:
            with suppress(SlangError):  # The rows of a test table that has no weights count alike.
                test = test.with_columns({whole.weights: _made(table, whole.weights, given)})
        if whole.weights and whole.weights in test:
            check_weights(whole.weights, test[whole.weights])
    note_shared_rows(test, table, needed)
    return test.select(
        name for name in test.columns if name in needed or name in (whole.identifier, whole.weights)
    ), Table(given.columns | test.columns)


def target_origins(table: Table, targets: set[str]) -> dict[int, Origin]:
    """Return the origins of the targets and of the columns that they were made from, marked as targets."""
    traced = Traced.start(table)
    numbers = ancestry(traced.origins, (traced.current[name] for name in targets & traced.current.keys()))
    return {at: replace(traced.origins[at], type=as_target(traced.origins[at].type)) for at in numbers}


def _made(table: Table, name: str, rows: Table) -> Column:
    return Recipe.of(table, [name]).apply(rows, Table({name: table[name].take(slice(0))}), "The test rows")[
        name
    ]


def with_test_classes(response: Response, test: Table) -> Response:
    """A label that only the test rows have is a class that no model can get right."""
    labels = response.column(test).without_unused_levels().levels if response.classes else ()
    new = tuple(label for label in labels if label not in set(response.classes))
    if new and new == labels:
        raise SlangError(
            "No test label matches a training label. "
            f"Test: {listing(labels)}. Training: {listing(response.classes)}.",
            "Spell the labels alike in both tables.",
        )
    spellings = {cleaned(label): label for label in response.classes}
    if slip := next((label for label in new if cleaned(label) in spellings), None):
        raise SlangError(
            f"The test label `{slip}` is spelled `{spellings[cleaned(slip)]}` in training.",
            "Spell the labels alike in both tables.",
        )
    if new:
        note("No training row has these test labels, so every model gets them wrong", new)
    return replace(response, classes=response.classes + new, test_only=len(new))


def _positive(response: Response | None, positive: Use | None) -> int:
    if positive is None:
        return 1
    (name,) = Column.of([positive.params["class"]]).as_factor().tolist()
    if response is None or len(response.classes) - response.test_only != 2:
        raise SlangError("`positive` is for a target with two classes.", span=positive.span)
    if name not in response.classes[:2]:
        raise SlangError(f"There is no class `{name}`.", suggest(str(name), response.classes), positive.span)
    return response.classes.index(name)


def _note_rare_classes(task: Task, resampling: Resampling) -> None:
    if not task.classes:
        return
    limits.check_matrix("The probabilities", len(task.table), len(task.classes), "Merge rare classes.")
    folds = 2 if resampling.pooled else max(2, resampling.splits[-1].fold)
    counts = np.bincount(task.actual(Rows.all(task.table)), minlength=len(task.classes))
    if rare := [name for name, count in zip(task.classes, counts) if 0 < count < folds]:
        note("Some splits lack these classes, which have too few rows to go round", rare)
