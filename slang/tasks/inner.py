"""Inner splits, which `tune` and stacks make of training rows. They respect what the study's splits do."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from slang.core.declaration import Use
from slang.core.errors import SlangError
from slang.core.notes import note
from slang.data.groups import connected
from slang.data.rows import Rows
from slang.tasks.schemes import SCHEMES, Resampling, Sample
from slang.tasks.task import Task

INNER_FOLDS = 5


def inner_folds(task: Task, rows: Rows, scheme: Use | None = None) -> Resampling:
    """Split training rows by the scheme given, or else five ways. Units stay whole and time runs forward."""
    if task.kind == "series":
        return task.split(scheme or _use("rolling"), rows)
    if task.time:
        return task.split(_in_time(task, rows, scheme), rows)
    sample, named = task.sample(rows), scheme is not None
    scheme = scheme or _use("cv", k=INNER_FOLDS)
    if sample.units is not None:
        scheme, sample = _within_units(scheme, sample)
    if (
        scheme.declaration.name == "cv"
        and not scheme.params["folds"]
        and (sample.units is not None or not named)
    ):
        available = len(sample) if sample.units is None else len(np.unique(sample.units))
        scheme = replace(
            scheme, params=scheme.params | {"k": max(2, min(scheme.params["k"] or 10, available))}
        )
    return task.split(scheme, rows, sample)


def _use(name: str, **params: object) -> Use:
    return Use(SCHEMES[name], SCHEMES[name].defaults() | params)


def _within_units(scheme: Use, sample: Sample) -> tuple[Use, Sample]:
    """Join the groups that an inner scheme names to those of the study."""
    assert sample.units is not None
    if folds := scheme.params.get("folds"):
        if len(set(zip(sample.units, sample.column(folds).values))) > len(set(sample.units)):
            message = f"The inner folds in `{folds}` cut across rows that the study keeps together."
            raise SlangError(message, "Use `cv(5)`, which keeps them whole.", scheme.span)
    elif group := scheme.params.get("group"):
        units = connected(sample.units, sample.column(group).values)
        if not np.ptp(units):
            message = f"No inner split can keep both `{group}` and the study's own groups whole."
            raise SlangError(message, "Leave `group` out of the inner scheme.", scheme.span)
        return replace(scheme, params=scheme.params | {"group": None}), replace(sample, units=units)
    return scheme, sample


def _in_time(task: Task, rows: Rows, scheme: Use | None) -> Use:
    """Return the rolling scheme that is nearest to the one named."""
    if scheme is None:
        return _use("rolling", time=task.time)
    if scheme.declaration.name == "rolling":
        return replace(scheme, params=scheme.params | {"time": scheme.params["time"] or task.time})
    note(f"The inner `{scheme.declaration.name}` rolls along `{task.time}` too, to keep time order.")
    times = len(np.unique(task.units(rows)))  # type: ignore[arg-type]
    if scheme.declaration.name == "holdout":
        origins, horizon = 1, round((scheme.params["share"] or 0.2) * times)
    else:
        origins = scheme.params.get("k") or INNER_FOLDS
        horizon = times // (origins + 1)
    horizon = max(1, min(horizon, times - 1))
    return _use("rolling", time=task.time, horizon=horizon, initial=max(1, times - origins * horizon))
