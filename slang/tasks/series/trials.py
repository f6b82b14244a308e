"""This module puts each of a study's series on its timeline, and leaves out those that cannot be forecast."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slang.core.declaration import Use
from slang.core.errors import SlangError, counted, located
from slang.core.notes import note
from slang.data.expressions.functions import Context
from slang.data.rows import Rows
from slang.data.table import Array, Table
from slang.formula.encoder import Predictors, Response
from slang.syntax import tree
from slang.tasks.schemes import SCHEMES
from slang.tasks.series.clock import Clock, as_times
from slang.tasks.series.task import timeline_of
from slang.tasks.series.timeline import Timeline, time_name
from slang.tasks.task import Task, Trial

CAUSES_NOTED = 5


def check_formula(response: Response, predictors: Predictors, table: Table) -> None:
    terms, time = predictors.layout.terms, next(iter(predictors.expressions), None)
    if not (isinstance(time, tree.Name) and time.name in table and terms and terms[0].parts == ((0,),)):
        raise SlangError(
            "A forecast's formula has the time column first, right of `~`.",
            "Write `sales ~ month`, or with regressors `sales ~ month + price`.",
        )
    if predictors.offsets:
        raise SlangError("A forecast's formula takes no `offset`.", "Subtract it from the target.")
    if missing := int(as_times(table[time.name]).missing.sum()):
        note(f"Left out {counted(missing, 'row')} where the time `{time.name}` is missing.")


def series_trials(tasks: Sequence[Task], scheme: Use | None) -> tuple[list[Trial], dict[str, str]]:
    """Return the trials, and the reason for each series that has none. It is an error if all lack one."""
    trials, errors = [], {}
    for task in tasks:
        try:
            timed = _on_timeline(task)
            rows = Rows.all(timed.table)
            with located(scheme.span if scheme else None):
                trials.append(Trial(timed, timed.split(scheme or SCHEMES["rolling"].use(), rows), rows))
        except SlangError as error:
            errors[task.name] = error
    if not trials:
        name, first = next(iter(errors.items()))
        message = f"For `{name}`: {first.message}" if name else first.message
        raise SlangError(message, first.hint, first.span)
    left_out = {name: error.message for name, error in errors.items()}
    _note_left_out(left_out)
    _note_gaps(trials)
    return trials, left_out


def _on_timeline(task: Task) -> Task:
    name = time_name(task.predictors)
    times = np.where(_lacks_regressor(task), np.nan, as_times(task.table[name]).values)
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    table = task.table.take(order)
    if len(table) < 2:
        raise SlangError("The series is too short: it needs at least two rows.")
    if len(repeats := np.flatnonzero(np.diff(times[order]) == 0)):
        raise SlangError(
            f"The time `{table[name].take(repeats[:1]).tolist()[0]}` comes more than once in `{name}`.",
            "If the table holds several series, name what tells them apart with `by`: "
            "`sales ~ month | by(store) | ets`.",
        )
    clock = Clock.of(table[name])
    if clock.ticks(table[name].take(slice(-1, None)))[0] >= 2 * len(table):
        raise SlangError(
            f"Taken as {clock.frequency}, `{name}` has more gaps than values.",
            "Use evenly spaced times. Write months as `2024-03`, not as a number.",
        )
    source = order if task.source_rows is None else task.source_rows[order]
    return replace(task, table=table, predictors=Timeline.of(task.predictors, clock), source_rows=source)


def _lacks_regressor(task: Task) -> Array:
    lacking = np.zeros(len(task.table), bool)
    if len(task.predictors.expressions) > 1:
        columns, _ = task.predictors.columns(task.table, Context(whole_table=False))
        for variable, column in zip(task.predictors.layout.variables[1:], columns[1:]):
            if column.missing.any():
                note("No model sees the rows where these regressors are missing", [variable.name])
                lacking |= column.missing
    return lacking


def gaps(trial: Trial) -> Array:
    """Return the ticks that have no value."""
    ticks = timeline_of(trial.task).ticks(trial.final)
    return np.setdiff1d(np.arange(ticks[-1]), ticks, assume_unique=True)


def _note_gaps(trials: Sequence[Trial]) -> None:
    treated = "filled from the past for training and never scored"
    for trial in trials:
        task, missing = trial.task, gaps(trial)
        if len(missing) and task.name:
            note(f"Gaps, which `series` counts, are {treated}, in", [task.name])
        elif len(missing):
            times = map(str, timeline_of(task).clock.written(missing).tolist())
            note(f"`{timeline_of(task).name}` has {counted(len(missing), 'gap')}, {treated}", times)


def _note_left_out(left_out: dict[str, str]) -> None:
    noted = list(dict.fromkeys(left_out.values()))[:CAUSES_NOTED]
    for name, cause in left_out.items():
        note(
            f"{cause} Left out" if cause in noted else "Also left out, for causes that `series` lists", [name]
        )
