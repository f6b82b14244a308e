"""This module computes a fitted model's forecasts, with intervals, for the times after its series ends."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.jobs import Failure, Part, Ref
from slang.core.tags import stored
from slang.data.rows import Rows
from slang.data.table import Table
from slang.models import fitting
from slang.models.candidate import Candidate, Wrapper
from slang.models.forecasting.forecaster import Forecaster
from slang.models.forecasting.intervals import SCORED_LEVEL, ErrorQuantiles, spread
from slang.models.forecasting.lagged import Lagged, forecast_together
from slang.models.pipeline import Adjusted, Pipeline, Predictor, adjust
from slang.models.planner import Planner
from slang.tasks.prediction import Prediction
from slang.tasks.series.task import timeline_of
from slang.tasks.series.timeline import Timeline


@stored("series.bounded")
@dataclass(frozen=True, eq=False)
class Bounded(Predictor):
    """`Bounded` is a forecaster with no formula for its intervals, which come from its past `errors`."""

    inner: Predictor
    errors: ErrorQuantiles
    timeline: Timeline

    def predict(self, table: Table) -> Prediction:
        return at_levels(self, table, (SCORED_LEVEL,))


def at_levels(model: Predictor, table: Table, levels: tuple[float, ...]) -> Prediction:
    """Return a forecaster's predictions, with the intervals of these percentages if it has any."""
    if isinstance(model, Adjusted):
        return model.adjusted(at_levels(model.inner, table, levels))
    if isinstance(model, Bounded):
        return model.errors.around(model.inner.predict(table), model.timeline.ticks_of(table), levels)
    if isinstance(model, Pipeline) and isinstance(model.fit.model, Forecaster):
        # The way back from a `target` step reads the variance from an interval.
        made = model.restored(model.fit.model.predict(model.preparation.apply(table), levels or (80.0,)))
        return made if levels else Prediction(made.values)
    return model.predict(table)


def _has_formula(candidate: Candidate) -> bool:
    choices = candidate.members if candidate.cores and candidate.members else (candidate,)
    return all(each.cores and issubclass(each.cores[0].learner.model, Forecaster) for each in choices)


def plan_bounded(planner: Planner, candidate: Candidate, train: Rows) -> Ref:
    """Plan a fitted forecaster that gives intervals."""
    fitted = planner.fitted(candidate, train)
    if _has_formula(candidate):
        return fitted
    errors = planner.once(spread, planner, candidate, train)
    return planner.job(_bounded, fitted, errors, timeline_of(planner.task), keep=train is planner.final)


def _bounded(model: Predictor, errors: ErrorQuantiles, timeline: Timeline) -> Predictor:
    if isinstance(model, Adjusted):
        return replace(model, inner=_bounded(model.inner, errors, timeline))
    return model if model.core else Bounded(model, errors, timeline)


def plan_scored(planner: Planner, candidate: Candidate, train: Rows, test: Rows) -> Ref:
    """Plan forecasts whose intervals are to be scored."""
    if _has_formula(candidate) or candidate.learner.predicted:
        return planner.predicted(candidate, train, test)
    fitted = plan_bounded(planner, candidate, train)
    return planner.job(fitting.predict_rows, fitted, planner.task, train, test, keep=True)


def plan_forecasts(
    candidate: Candidate, futures: Mapping[Planner, Table], levels: tuple[float, ...]
) -> list[Ref]:
    """Plan one candidate's forecasts of the rows that follow each planner's series."""
    if not isinstance(candidate.learner, Wrapper):
        return [_plan_one(planner, candidate, future, levels) for planner, future in futures.items()]
    # A model of all the series forecasts them in one job, as it is far quicker on many rows at once.
    fits = [planner.once(candidate.learner.run, planner, candidate, planner.final) for planner in futures]
    errors = [planner.once(spread, planner, candidate, planner.final) for planner in futures if levels]
    first, places = next(iter(futures)), tuple(each.index for each in fits)
    points = first.job(_together, fits[0].job, places, tuple(futures.values()), keep=True)
    after = tuple(step.run() for step in candidate.after)
    return [
        planner.job(
            _finished, Part(points, index), errors[index] if levels else None, after, levels, keep=True
        )
        for index, planner in enumerate(futures)
    ]


def _plan_one(planner: Planner, candidate: Candidate, future: Table, levels: tuple[float, ...]) -> Ref:
    assert planner.final
    fitted = (
        plan_bounded(planner, candidate, planner.final)
        if levels
        else planner.fitted(candidate, planner.final)
    )
    return planner.job(_forecast, fitted, future, levels, keep=True)


def _forecast(predictor: Predictor, future: Table, levels: tuple[float, ...]) -> Prediction:
    return _finite(at_levels(predictor, future, levels))


def _together(
    fits: Sequence[Lagged | Failure], places: Sequence[int], futures: Sequence[Table]
) -> tuple[Any, ...]:
    chosen = [fits[place] for place in places]
    series = [each for each in chosen if isinstance(each, Lagged)]
    tables = [table for each, table in zip(chosen, futures) if isinstance(each, Lagged)]
    made = iter(forecast_together(series, tables) if series else ())
    return tuple(each if isinstance(each, Failure) else next(made) for each in chosen)


def _finished(
    points: Prediction, errors: ErrorQuantiles | None, after: tuple[Any, ...], levels: tuple[float, ...]
) -> Prediction:
    if errors:
        points = errors.around(points, errors.last + 1 + np.arange(len(points.values)), levels)
    return _finite(adjust(points, after, 1))


def _finite(prediction: Prediction) -> Prediction:
    if not np.isfinite(prediction.values).all():
        raise SlangError("Its forecasts are not finite.")
    return prediction
