"""Inner splits, which `tune` and stacks make of training rows. They respect what the study's splits do."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from slang.core.declaration import Use
from slang.core.errors import SlangError
from slang.core.notes import note
from slang.data.groups import connected
from slang.tasks.schemes import SCHEMES, Sample

INNER_FOLDS = 5


def within_units(scheme: Use | None, sample: Sample) -> tuple[Use, Sample]:
    """Return the scheme and the sample for an inner split that keeps the study's groups whole."""
    if scheme and sample.units is None:
        return scheme, sample
    scheme, sample = _joined(scheme, sample) if scheme else (SCHEMES["cv"].use(k=INNER_FOLDS), sample)
    if scheme.declaration.name != "cv" or scheme.params["folds"]:
        return scheme, sample
    folds = max(2, min(scheme.params["k"] or 10, sample.unit_count))
    return replace(scheme, params=scheme.params | {"k": folds}), sample


def _joined(scheme: Use, sample: Sample) -> tuple[Use, Sample]:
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


def in_time(scheme: Use | None, sample: Sample, time: str) -> Use:
    """Return the rolling scheme that is nearest to the one named."""
    if scheme is None:
        return SCHEMES["rolling"].use(time=time)
    if scheme.declaration.name == "rolling":
        return replace(scheme, params=scheme.params | {"time": scheme.params["time"] or time})
    note(f"The inner `{scheme.declaration.name}` rolls along `{time}` too, to keep time order.")
    times = sample.unit_count
    if scheme.declaration.name == "holdout":
        origins, horizon = 1, round((scheme.params["share"] or 0.2) * times)
    else:
        origins = scheme.params.get("k") or INNER_FOLDS
        horizon = times // (origins + 1)
    horizon = max(1, min(horizon, times - 1))
    return SCHEMES["rolling"].use(time=time, horizon=horizon, initial=max(1, times - origins * horizon))
