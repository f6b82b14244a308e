"""This module gives intervals to a model with no formula for them, by resampling its past forecast errors."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from slang.core.jobs import Failure, Ref, Tolerated
from slang.core.tags import stored
from slang.data.rows import Rows
from slang.data.table import Array, number_label
from slang.models.candidate import Candidate, Wrapper
from slang.models.planner import Planner
from slang.tasks.prediction import Prediction
from slang.tasks.series.task import ticks_of, timeline_of
from slang.tasks.task import Task

ORIGINS = 5
SPACING = 5
DRAWS = 4000
# So few origins tell little of how errors grow, so the estimate moves this far towards a random walk's.
SHRINKAGE = 0.25


@stored("series.spread")
@dataclass(frozen=True, eq=False)
class ErrorQuantiles:
    """`ErrorQuantiles` describes the size of a model's forecast errors, and how it grows with the horizon.

    An error `h` ticks after `last` is one of `sizes` times `h ** growth`. `sizes` are evenly spaced
    quantiles, which are all NaN if there were too few errors.
    """

    last: int
    growth: float
    sizes: Array

    def around(self, prediction: Prediction, ticks: Array, levels: tuple[float, ...]) -> Prediction:
        extra: dict[str, Array] = {}
        for level in levels:
            size = np.interp(level, np.linspace(0, 100, len(self.sizes)), self.sizes)
            extra |= bounds(prediction.values, size * (ticks - self.last) ** self.growth, level)
        return Prediction(prediction.values, extra=extra)


def spread(planner: Planner, candidate: Candidate, train: Rows) -> Ref:
    """Plan to estimate the errors by refitting at origins inside `train`, so that no later row is used."""
    task = planner.task
    points_only = Planner(replace(task, intervals=False), (candidate,)) if task.intervals else planner
    ticks, clock = ticks_of(task, train), timeline_of(task).clock
    # Series that share a model share its fits too, if their origins fall on the same times.
    shared = any(isinstance(leaf.learner, Wrapper) for leaf in candidate.leaves())
    cuts = _cuts(ticks - ticks[0], clock.period, clock.phase + int(ticks[0]) if shared else 0)
    forecasts = [Tolerated(points_only.predicted(candidate, *_parted(train, cut))) for cut in cuts]
    return planner.job(_resample, forecasts, cuts, task, train, keep=True)


def with_intervals(planner: Planner, candidate: Candidate, train: Rows, test: Rows, points: Ref) -> Ref:
    errors, ticks = planner.once(spread, planner, candidate, train), ticks_of(planner.task, test)
    return planner.job(ErrorQuantiles.around, errors, points, ticks, (SCORED_LEVEL,), keep=True)


def _cuts(ticks: Array, period: int, phase: int) -> tuple[int, ...]:
    """Return how many rows train at each origin: at least half, and two seasons (or one) if there are enough.

    Their ticks plus `phase` are multiples of the spacing, so that a study's origins share these fits.
    """
    times = int(ticks[-1]) + 1
    needs = [seasons * period + 1 for seasons in (2, 1)]
    least = max(times // 2, 1, next((need for need in needs if need + ORIGINS <= times), 0))
    spacing = int(np.clip((times - least) // ORIGINS, 1, SPACING))
    origins = range(times - 1 - (times - 1 + phase) % spacing, least - 1, -spacing)[:ORIGINS]
    return tuple(dict.fromkeys(np.searchsorted(ticks, origins).tolist()))


def _parted(rows: Rows, cut: int) -> tuple[Rows, Rows]:
    return Rows(rows.table, rows.index[:cut]), Rows(rows.table, rows.index[cut:])


def _resample(
    forecasts: list[Prediction | Failure], cuts: tuple[int, ...], task: Task, train: Rows
) -> ErrorQuantiles:
    ticks = ticks_of(task, train)
    worked = [(cut, each) for cut, each in zip(cuts, forecasts) if isinstance(each, Prediction)]
    if len(worked) < 2:
        return ErrorQuantiles(int(ticks[-1]), 0.0, np.full(2, np.nan))
    errors = np.concatenate([task.truth(*_parted(train, cut)).actual - each.values for cut, each in worked])
    ahead = np.concatenate([ticks[cut:] - ticks[cut - 1] for cut, _ in worked])
    origins = np.repeat(np.arange(len(worked)), [len(each.values) for _, each in worked])
    growth = _growth(errors, ahead)
    drawn = _draw(errors / ahead**growth, origins, task.rng("ensemble", len(train)))
    return ErrorQuantiles(int(ticks[-1]), growth, np.quantile(np.abs(drawn), np.linspace(0, 1, 201)))


def _growth(errors: Array, ahead: Array) -> float:
    """Estimate, by normal likelihood, the power of the horizon that the size of the errors follows."""
    powers = np.linspace(0, 1, 21)
    variances = np.mean((errors / ahead ** powers[:, None]) ** 2, axis=1)
    best = powers[np.argmin(np.log(variances) + 2 * powers * np.log(ahead).mean())]
    return float((1 - SHRINKAGE) * best + SHRINKAGE / 2)


def _draw(errors: Array, origins: Array, rng: np.random.Generator) -> Array:
    """Draw errors by a smoothed, studentised bootstrap.

    The errors of one origin are correlated, so the uncertainty of their size is found by resampling whole
    origins.
    """
    size = np.sqrt(np.mean(errors**2))
    squares, counts = np.bincount(origins, errors**2), np.bincount(origins)
    chosen = rng.integers(len(counts), size=(DRAWS, len(counts)))
    redrawn = np.sqrt(squares[chosen].sum(axis=1) / counts[chosen].sum(axis=1))
    bandwidth = 0.9 * size * len(errors) ** -0.2  # Silverman's rule
    smoothed = rng.choice(errors, DRAWS) + bandwidth * rng.standard_normal(DRAWS)
    return smoothed * size / np.where(redrawn > 0, redrawn, size or 1)


SCORED_LEVEL = 95.0


def bounds(middle: Array, half_width: Array, level: float) -> dict[str, Array]:
    return {
        f"low_{number_label(level)}": middle - half_width,
        f"high_{number_label(level)}": middle + half_width,
    }
