"""This module fits one regression to the lagged values of all of a study's series.

A fit is named by the first and last time that it may see, in any series. So the series with one origin share
a job, and none of them learns from what another did after that origin.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.jobs import Failure, Keyed, Part, Ref, evaluate
from slang.core.params import Param
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table, free_name
from slang.formula.encoder import Predictors, Response
from slang.formula.layout import Layout, Term, Variable
from slang.models.candidate import Candidate, Composite, Wrapper
from slang.models.forecasting.intervals import with_intervals
from slang.models.forecasting.lagged import (
    Features,
    Lagged,
    forecast_together,
    places_in_season,
    regressors_at,
)
from slang.models.keys import Keys
from slang.models.learner import Model
from slang.models.planner import Planner
from slang.models.scales import TargetScale
from slang.syntax import tree
from slang.tasks.kind import KINDS
from slang.tasks.prediction import Prediction
from slang.tasks.series.task import SeriesTask, timeline_of
from slang.tasks.task import Task

Span = tuple[float, float]


class Panel(Keyed):
    """A panel is the series of a study. Its key is made once, as every series' jobs name it."""

    def __init__(self, tasks: Sequence[Any]) -> None:
        self.tasks: tuple[SeriesTask, ...] = tuple(tasks)
        self.places = {task.name: place for place, task in enumerate(tasks)}
        self.key = Keys().of(self.tasks)


def in_panel(tasks: Sequence[Any]) -> list[Task]:
    """Return the tasks, each knowing the others."""
    panel = Panel(tasks)
    return [replace(task, panel=panel) for task in tasks]


@functools.cache
def _learner() -> Wrapper:
    """Return the learner that a chain with `lags` turns into. It has no name of its own in the language."""
    return Wrapper(
        name="lags",
        run=plan_fit,
        predicted=_plan_predictions,
        model=Model,
        params=dict.fromkeys(("lags", "model", "target"), Param("")),
        targets=("series",),
        missing="keep",
        regressors=True,
        summary=("forecast",),
        effort=1000,
    )


def with_lags(model: Candidate, lags: tuple[int, ...]) -> Candidate:
    """Return the forecaster that a regression model makes. A `target` step applies to the lags too."""
    # The model sees standardised values, so the steps that are about the target's own units stay outside it.
    target = model.shared_step(lambda step: step.name == "target")
    inner, after = model.without(target), model.after or (model.cores[0].after if model.cores else ())
    for step in after:
        inner = inner.without(step)
    for leaf in inner.leaves():
        for used in (leaf.learner, *(step.declaration for step in (*leaf.before, *leaf.after))):
            if not KINDS["numbers"].among(used.targets) or used.name in ("target", "clip"):
                hint = "Chain `lags` to one regression model: `y ~ t | snaive; lags(1:7) |> lm`."
                raise SlangError(f"`{used.name}` cannot follow `lags` here.", hint, model.span)
        if leaf.params.get("weights"):
            raise SlangError("A model after `lags` takes no weights.", span=model.span)
    params = {"lags": lags, "model": inner, "target": target}
    return replace(model, learner=_learner(), params=params, before=(), after=after, members=())


def _span(task: Task, rows: Rows) -> Span:
    first, last = task.table[timeline_of(task).name].values[rows.index[[0, -1]]].tolist()
    return first, last


def _within(task: Task, span: Span) -> Rows:
    times = task.table[timeline_of(task).name].values
    return Rows(task.table, np.arange(times.searchsorted(span[0]), times.searchsorted(span[1], "right")))


def _training_span(task: Task, train: Rows) -> Span:
    """Only a window limits the past. The fit to a whole series is never scored, so it sees everything."""
    first, last = _span(task, train)
    return first if train.index[0] else -np.inf, last if len(train) < len(task.table) else np.inf


def plan_fit(planner: Planner, candidate: Candidate, train: Rows) -> Part:
    task = planner.task
    assert isinstance(task, SeriesTask)
    if any((0,) in term.parts for term in task.predictors.layout.terms[1:]):
        name = timeline_of(task).name
        raise SlangError(f"After `lags`, `{name}` cannot interact.", f"Write `as.numeric({name})` there.")
    job = planner.job(
        _fit, task.panel, candidate.params, _training_span(task, train), keep=train is planner.final
    )
    return Part(job, task.panel.places[task.name])


def _plan_predictions(planner: Planner, candidate: Candidate, train: Rows, test: Rows) -> Ref:
    task, fitted = planner.task, planner.once(plan_fit, planner, candidate, train)
    assert isinstance(task, SeriesTask)
    spans = _training_span(task, train), _span(task, test)
    points = Part(planner.job(_predict, fitted.job, task.panel, *spans, keep=True), fitted.index)
    return with_intervals(planner, candidate, train, test, points) if task.intervals else points


def _predict(fits: Sequence[Lagged | Failure], panel: Panel, trained: Span, tested: Span) -> tuple[Any, ...]:
    """Forecast every series' rows in a span. The rows before them give only their regressors."""
    made: list[Prediction | Failure] = [
        each if isinstance(each, Failure) else Failure("It forecasts only after its training rows.")
        for each in fits
    ]
    if tested[0] <= trained[1]:
        return tuple(made)
    places, series, tables, counts = [], [], [], []
    for place, (task, fit) in enumerate(zip(panel.tasks, fits)):
        if isinstance(fit, Lagged) and (count := len(_within(task, tested))):
            later = _within(task, (np.nextafter(trained[1], np.inf), tested[1]))
            places.append(place)
            series.append(fit)
            tables.append(task.inputs(later, _within(task, trained)))
            counts.append(count)
    for place, count, each in zip(places, counts, forecast_together(series, tables) if series else ()):
        finite = np.isfinite(each.values).all()
        made[place] = each.take(slice(-count, None)) if finite else Failure("Its forecasts are not finite.")
    return tuple(made)


@dataclass(frozen=True, eq=False)
class _Past:
    """This is one series up to an origin. `values` is standardised, and has NaN at the gaps."""

    task: SeriesTask
    train: Rows
    ticks: Array
    values: Array
    centre: float
    spread: float

    @staticmethod
    def of(task: SeriesTask, span: Span, scale: TargetScale | None) -> _Past | Failure:
        if not len(train := _within(task, span)):
            return Failure("It has no training rows.")
        ticks, y = task.ticks[train.index], task.actual(train)
        if scale:
            try:
                scale.check(y)
            except SlangError as error:
                return Failure.of(error)
            y = scale.forward(y)
        centre, spread = float(y.mean()), float(y.std() if np.ptp(y) else abs(y[0])) or 1.0
        values = np.full(ticks[-1] - ticks[0] + 1, np.nan)
        values[ticks - ticks[0]] = (y - centre) / spread
        return _Past(task, train, ticks, values, centre, spread)

    def examples(self, lags: Array) -> tuple[Array, Array, Array, Array, Table]:
        """Return the lagged values, target, time, place in the season and regressors of each example."""
        places, timeline = self.ticks - self.ticks[0], timeline_of(self.task)
        rows = np.flatnonzero(places >= lags[-1])
        lagged = self.values[places[rows, None] - lags]
        known = ~np.isnan(lagged).all(axis=1)
        rows, lagged = rows[known], lagged[known]
        inputs = self.task.inputs(self.train, self.train).take(rows) if timeline.outside else Table({})
        times, ticks = self.task.table[timeline.name].values[self.train.index[rows]], self.ticks[rows]
        seasons, regressors = places_in_season(timeline, ticks), regressors_at(timeline, ticks, inputs)
        return lagged, self.values[places[rows]], times, seasons, regressors

    def recent(self, count: int) -> Array:
        """Return the last values, with straight lines across the gaps."""
        places = self.ticks - self.ticks[0]
        return np.interp(np.arange(len(self.values) - count, len(self.values)), places, self.values[places])


def _fit(panel: Panel, params: dict[str, Any], span: Span) -> tuple[Lagged | Failure, ...]:
    lags, model, first = params["lags"], params["model"], panel.tasks[0]
    scale = params["target"].run(None, None) if params["target"] else None
    everyone = [_Past.of(task, span, scale) for task in panel.tasks]
    if not (pasts := [each for each in everyone if isinstance(each, _Past)]):
        return tuple(each for each in everyone if isinstance(each, Failure))
    limits.check_matrix("The lags", sum(len(each.ticks) for each in pasts), len(lags), "Use fewer lags.")
    *parts, regressors = zip(*(each.examples(np.array(lags)) for each in pasts))
    lagged, y, times, seasons = map(np.concatenate, parts)
    if len(y) < 2:
        raise SlangError(
            f"The series is too short for lags of up to {lags[-1]:,}.",
            "Use shorter lags, or a larger `initial` in `rolling`.",
        )
    relative = not all(leaf.learner.design for leaf in model.leaves())
    names = [f"lag{lag}" for lag in lags] + (["level", "season"] if relative else [])
    features = Features(lags, tuple(free_name(name, first.table.columns) for name in names), relative)
    columns, level = features.of(lagged, seasons)
    table = Table.concat(regressors).with_columns(columns)
    task = _regression(first, table, features.names, y - level, times)
    rows = Rows.all(task.table)
    if isinstance(model.learner, Composite):
        model.learner.check(model, task, rows)
    if isinstance(fitted := evaluate(Planner(task, [model]).fitted(model, rows)), Failure):
        raise SlangError(fitted.cause, fitted.hint)
    scales = [scale] * len(pasts)
    if scale and scale.corrects:
        errors = np.split(y - level - fitted.predict(table).values, np.cumsum(list(map(len, parts[1]))))
        scales = [_with_errors(scale, own * past.spread) for own, past in zip(errors, pasts)]
    made = (
        Lagged(
            fitted,
            features,
            timeline_of(each.task),
            each.recent(lags[-1]),
            int(each.ticks[-1]),
            each.centre,
            each.spread,
            own,
        )
        for each, own in zip(pasts, scales)
    )
    return tuple(each if isinstance(each, Failure) else next(made) for each in everyone)


def _with_errors(scale: TargetScale, errors: Array) -> TargetScale:
    errors = errors[np.isfinite(errors)]
    return scale.with_errors(errors - errors.mean(), np.ones(len(errors))) if len(errors) else scale


def _regression(series: SeriesTask, table: Table, features: Sequence[str], y: Array, times: Array) -> Task:
    """Return the task of predicting `y`. The first feature takes the time's place in the series' formula."""
    timeline, (first, *others) = timeline_of(series), features
    old, count = timeline.layout, len(timeline.layout.variables)
    added = (Term(name, ((count + index,),)) for index, name in enumerate(others))
    layout = Layout(
        (Variable(first), *old.variables[1:], *map(Variable, others)),
        (Term(first, ((0,),)), *added, *old.terms[1:]),
        old.intercept,
    )
    expressions = (tree.Name(first), *timeline.expressions[1:], *map(tree.Name, others))
    predictors = Predictors(
        expressions, (), layout, timeline.factors, (), table.take(slice(0)), timeline.constants
    )
    target, time = free_name("target", table.columns), free_name("time", table.columns)
    response = Response(tree.Name(target), Table({target: Column(np.empty(0))}), {})
    kind, whole = KINDS["numbers"], table.with_columns({target: y, time: times})
    return Task(kind, whole, predictors, response, 1, series.seed, time=time, metrics=kind.default_metrics)
