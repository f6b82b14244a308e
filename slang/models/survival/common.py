"""This module holds what the survival learners share: their rows, Newton's method and robust errors."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.notes import note
from slang.core.parallel import checkpoint
from slang.core.params import Flag, Whole
from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Data, Frame
from slang.formula.special.strata import Groups, strata_of, variables_of
from slang.models.linear.inference import p_value
from slang.models.linear.lm import OPTIONS
from slang.models.survival.partial import LARGEST_LOG_RISK, PartialLikelihood, relative_risks
from slang.tasks.prediction import Prediction
from slang.tasks.risk_sets import EVENT, RiskSets
from slang.tasks.survival_curves import Baseline, ProportionalCurves

# With fewer events for each coefficient, tests go wrong (Vittinghoff and McCulloch, 2007).
FEW_EVENTS = 5
MOST_STEPS = 60
REGRESSION_PARAMS = {
    **{name: OPTIONS[name] for name in ("weights", "subset")},
    "cluster": replace(OPTIONS["cluster"], doc="The column within whose groups rows may be dependent."),
    "robust": Flag("Whether to give sandwich standard errors; if absent, R's rule decides.", None),
    "iter.max": Whole("The most steps of Newton's method.", MOST_STEPS, low=1, high=10_000),
}


def weights_of(data: Data) -> Array:
    return np.ones(len(data)) if data.weights is None else data.weights


def offset_of(x: Frame) -> Array:
    return np.zeros(len(x)) if x.offset is None else x.offset


def has_fractional_weights(data: Data) -> bool:
    """Tell whether the weights cannot be counts of rows, which R takes for sampling weights."""
    return data.weights is not None and bool((data.weights % 1).any())


def event_count(data: Data) -> int:
    return int(np.count_nonzero(data.y[:, EVENT] * weights_of(data)))


def needs_events(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if not event_count(data):
        raise SlangError("There are too few events: the training rows have none.")
    return params


def check_events(data: Data, columns: int) -> None:
    """Refuse more coefficients than events, and note where the events are few."""
    if (events := event_count(data)) < columns:
        raise SlangError(
            f"There are too few events: {events:,} for {counted(columns, 'coefficient')}.",
            "Use fewer terms, or `lasso` or `ridge`.",
        )
    if events < FEW_EVENTS * columns:
        note(
            f"There are fewer than {FEW_EVENTS} events for each coefficient, so the estimates are unreliable."
        )


def partial_likelihood(data: Data, efron: bool = False) -> tuple[Groups, PartialLikelihood]:
    """Return the strata, and the partial likelihood within them."""
    strata, codes = strata_of(data.x)
    return strata, PartialLikelihood(RiskSets.of(data.y, codes), weights_of(data), efron)


@stored("survival.hazard")
@dataclass(frozen=True, eq=False)
class Hazard:
    """A `Hazard` turns a model's log relative risks into survival curves."""

    strata: Groups
    baseline: Baseline

    def prediction(self, x: Frame, eta: Array) -> Prediction:
        curves = ProportionalCurves(self.baseline, self.strata.codes(x), relative_risks(eta))
        return Prediction(eta.clip(-LARGEST_LOG_RISK, LARGEST_LOG_RISK), curves=curves)


@dataclass(frozen=True, eq=False)
class Point:
    """A `Point` is a log-likelihood at some coefficients, with its gradient and information."""

    coefficients: Array
    value: float
    gradient: Array
    information: Array

    @property
    def inverse(self) -> Array:
        """Return the inverse of the information, made positive definite so that a step goes uphill."""
        sizes, axes = np.linalg.eigh(self.information)
        return axes / np.maximum(np.abs(sizes), 1e-15 * sizes.max(initial=1e-200)) @ axes.T

    @property
    def step(self) -> Array:
        return self.inverse @ self.gradient


def maximise(evaluate: Callable[[Array], Point], point: Point, most: int) -> Point:
    """Climb from a point by Newton's method, halving each step that does not gain."""
    for _ in range(most):
        checkpoint()
        step, slack = point.step, 1e-10 * (abs(point.value) + 1)
        is_last = step @ point.gradient < slack
        for _ in range(60):
            with np.errstate(all="ignore"):
                tried = evaluate(point.coefficients + step)
            if tried.value >= point.value - slack and np.isfinite(tried.information).all():
                point = tried
                break
            step = step / 2
        if is_last:
            return point
    raise SlangError(
        f"The fit did not converge in {counted(most, 'step')}.",
        "A predictor may order the events perfectly. Use fewer terms or `ridge`, or raise `iter.max`.",
    )


def note_infinite(point: Point, names: Sequence[str]) -> None:
    """Name the standardised coefficients that still move although the likelihood has stopped rising."""
    if moving := [name for name, step in zip(names, point.step) if abs(step) > 1e-3]:
        note(
            "The fit did not converge: as when a group has no events, there is no finite estimate for", moving
        )


def sandwich(data: Data, scores: Array, inverse: Array) -> Array:
    """Return the robust covariance, from each row's weighted scores, which are summed within any clusters."""
    if (codes := _clusters(data)) is not None:
        if not codes.any():
            raise SlangError("Clustered standard errors need at least two clusters.")
        scores = np.array([np.bincount(codes, each) for each in scores]).reshape(len(scores), codes.max() + 1)
    influence = inverse @ scores
    return influence @ influence.T


def _clusters(data: Data) -> Array | None:
    """Number the clusters that a `cluster` term or parameter gives, if either does."""
    columns = [data.x.values[:, at] for at in variables_of(data.x.layout, "cluster")]
    columns += [column.values for column in data.named.values()]
    if len(columns) > 1:
        raise SlangError("A survival model takes one column of clusters.")
    if columns and np.isnan(columns[0]).any():
        raise SlangError("Some rows have no cluster.", "Leave them out with `drop_na`.")
    return np.unique(columns[0], return_inverse=True)[1] if columns else None


def is_robust(data: Data, robust: bool | None) -> bool:
    clustered = _clusters(data) is not None
    if clustered and robust is False:
        raise SlangError("Clusters only change robust standard errors.", "Leave out `robust=FALSE`.")
    return clustered or bool(robust)


def with_aliased(values: Array, covariance: Array, kept: Array, size: int) -> tuple[Array, Array]:
    """Spread the estimates of the `kept` columns over all the columns, with NaN for the others."""
    spread, matrix = np.full(size, np.nan), np.full((size, size), np.nan)
    spread[kept], matrix[np.ix_(kept, kept)] = values, covariance
    return spread, matrix


def fit_figures(value: float, null: float, df: int, parameters: int, size: int) -> dict[str, float | None]:
    """Return the columns of `glance` that come from the log-likelihood. BIC counts `size` observations."""
    statistic = max(2 * (value - null), 0)
    return {
        "loglik": value,
        "aic": 2 * parameters - 2 * value,
        "bic": np.log(size) * parameters - 2 * value,
        "statistic": statistic if df else None,
        "df": df,
        "p_value": float(p_value(np.array(statistic), df, None)) if df else None,
    }
