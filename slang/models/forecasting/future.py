"""This module computes a fitted model's forecasts for the times after its series ends."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError
from slang.core.jobs import Ref
from slang.data.rows import Rows
from slang.data.table import Table
from slang.models.candidate import Candidate
from slang.models.forecasting.forecaster import Forecaster
from slang.models.forecasting.intervals import ErrorQuantiles, spread
from slang.models.pipeline import Adjusted, Pipeline, Predictor
from slang.models.planner import Planner
from slang.tasks.prediction import Prediction
from slang.tasks.series.task import timeline_of
from slang.tasks.series.timeline import Timeline


def plan_forecast(
    planner: Planner, candidate: Candidate, train: Rows, steps: int, levels: tuple[float, ...]
) -> Ref:
    """Plan the job that gives the rows of the `forecast` report."""
    timeline = timeline_of(planner.task)
    choices = candidate.members if candidate.cores and candidate.members else (candidate,)
    resampled = levels and not all(each.cores for each in choices)
    errors = planner.once(spread, planner, candidate, train) if resampled else None
    last = int(timeline.ticks(train)[-1])
    return planner.job(
        _forecast, planner.fitted(candidate, train), errors, timeline, last, steps, levels, keep=True
    )


def _forecast(
    predictor: Predictor,
    errors: ErrorQuantiles | None,
    timeline: Timeline,
    last: int,
    steps: int,
    levels: tuple[float, ...],
) -> Table:
    step = np.arange(1, steps + 1)
    times = timeline.clock.written(last + step)

    def predicted(model: Predictor) -> Prediction:
        if isinstance(model, Adjusted):
            return model.adjusted(predicted(model.inner))
        future = Table({timeline.name: times})
        if isinstance(model, Pipeline) and isinstance(model.fit.model, Forecaster):
            # The way back from a `target` step reads the variance from an interval.
            made = model.restored(model.fit.model.predict(model.preparation.apply(future), levels or (80.0,)))
            return made if levels else Prediction(made.values)
        return errors.around(model.predict(future), last + step, levels) if errors else model.predict(future)

    prediction = predicted(predictor)
    if not np.isfinite(prediction.values).all():
        raise SlangError("Its forecasts are not finite.")
    return Table.of({"step": step, "time": times, "predicted": prediction.values} | prediction.extra)
