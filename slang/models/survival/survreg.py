"""This module defines `survreg`, which fits accelerated failure time models."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.params import Choice, Number
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.formula.special.strata import Groups, strata_of
from slang.models import abilities
from slang.models.estimates import Estimates, Likelihood
from slang.models.learner import Learner
from slang.models.linear.basis import whiten
from slang.models.linear.inference import coefficient_table
from slang.models.linear.model import column_names, column_terms, linear_predictor
from slang.models.linear.shrinkage import StandardisedDesign
from slang.models.survival import common
from slang.models.survival.common import Point, offset_of, weights_of
from slang.models.survival.distributions import DISTRIBUTIONS, OF_LOG_TIME, ParametricCurves
from slang.models.survival.partial import LARGEST_LOG_RISK
from slang.models.survival.terms import TestedByLikelihood, likelihood_ratios
from slang.tasks.prediction import Prediction
from slang.tasks.risk_sets import EVENT, STOP, has_starts

MOST_SCALES = 100


@stored("survreg")
@dataclass(frozen=True, eq=False)
class Accelerated(TestedByLikelihood):
    """`Accelerated` is a fitted accelerated failure time model.

    `values` has the coefficients, with NaN for an aliased one, and then the logarithm of each stratum's scale
    unless that was fixed. Risks are relative to a row whose linear predictor is `centre`.
    """

    distribution: str
    values: Array
    covariance: Array
    scales: Array
    strata: Groups
    centre: float
    rows: int
    events: int
    log_likelihood: float
    null_log_likelihood: float
    tested: int
    robust: bool = False

    def predict(self, x: Frame) -> Prediction:
        slopes = np.nan_to_num(self.values[None, : x.layout.intercept + x.layout.width])
        (eta,) = linear_predictor(slopes, x.layout.intercept, x.design, x.offset)
        scales = self.scales[self.strata.codes(x)]
        log_risks = ((self.centre - eta) / scales).clip(-LARGEST_LOG_RISK, LARGEST_LOG_RISK)
        return Prediction(log_risks, curves=ParametricCurves(self.distribution, eta, scales))

    @abilities.estimates
    def estimates(self, data: Data) -> Estimates:
        layout = data.x.layout
        scales = [f"Log(scale) {label}".removesuffix(" all") for label in self.strata.labels(layout)]
        names = (*column_names(layout), *scales)[: len(self.values)]
        return Estimates(names, self.values, self.covariance, layout)

    @abilities.likelihood
    def likelihood(self) -> Likelihood:
        value = np.nan if self.robust else self.log_likelihood
        return Likelihood(value, int(np.isfinite(self.values).sum()), self.rows, "survreg")

    def _likelihood_ratios(self, data: Data, kind: int) -> Table:
        z = StandardisedDesign.of(data.x, weights_of(data)).z
        kept = np.flatnonzero(np.isfinite(self.values[: len(z)]))
        scale = float(self.scales[0]) if len(self.values) == len(z) else None

        def fit(marks: Array) -> float:
            return _Problem(data, self.distribution, z[kept[marks]], scale).solved(common.MOST_STEPS).value

        return likelihood_ratios(data.x.layout, column_terms(data.x.layout)[kept], fit, kind)

    @abilities.coef
    def coef(self, data: Data) -> Table:
        return coefficient_table(self.estimates(data))

    @abilities.glance
    def glance(self) -> Table:
        about = {"n": self.rows, "events": self.events} | (
            {"scale": self.scales[0]} if len(self.scales) == 1 else {}
        )
        size = int(self.likelihood().parameters)
        figures = common.fit_figures(
            self.log_likelihood, self.null_log_likelihood, self.tested, size, self.rows
        )
        return Table.from_rows([about | figures])


class _Problem:
    """This is the likelihood of a design `z`. Each row of `members` marks the rows of one estimated scale."""

    def __init__(self, data: Data, dist: str, z: Array, scale: float | None) -> None:
        self.z, self.distribution = z, DISTRIBUTIONS[dist]
        strata, codes = strata_of(data.x)
        self.members = (codes == np.arange(0 if scale else len(strata))[:, None]).astype(float)
        self.weights, self.events = weights_of(data), data.y[:, EVENT]
        times = np.log(data.y[:, STOP]) if dist in OF_LOG_TIME else data.y[:, STOP]
        # Times are divided by their spread, so that their unit does not decide when Newton's method stops.
        self.unit = float((times - offset_of(data.x)).std()) or 1.0
        self.times = (times - offset_of(data.x)) / self.unit
        self.fixed = np.log(scale / self.unit) if scale else 0.0
        self.jacobians = np.log(self.unit) + (times if dist in OF_LOG_TIME else 0)

    def _rows(self, values: Array) -> tuple[Array, Array, Array, Array, Array]:
        """Return each row's log-likelihood, its two derivatives by the error, that error, and the scale."""
        log_scales = values[len(self.z) :] @ self.members + self.fixed
        errors = (self.times - values[: len(self.z)] @ self.z) / np.exp(log_scales)
        value, slope, bend = np.where(
            self.events, self.distribution.density(errors), self.distribution.survival(errors)
        )
        value -= self.events * (log_scales + self.jacobians)
        return self.weights * value, self.weights * slope, self.weights * bend, errors, np.exp(log_scales)

    def _scores(self, slope: Array, errors: Array, scales: Array) -> Array:
        return -np.vstack(
            [self.z * (slope / scales), self.members * (errors * slope + self.weights * self.events)]
        )

    def scores(self, values: Array) -> Array:
        _, slope, _, errors, scales = self._rows(values)
        return self._scores(slope, errors, scales)

    def at(self, values: Array) -> Point:
        value, slope, bend, errors, scales = self._rows(values)
        z, members, mixed = self.z, self.members, slope + errors * bend
        between = (z * (mixed / scales)) @ members.T
        hessian = np.block(
            [[(z * (bend / scales**2)) @ z.T, between], [between.T, np.diag(members @ (errors * mixed))]]
        )
        return Point(values, float(value.sum()), self._scores(slope, errors, scales).sum(axis=1), -hessian)

    def solved(self, most: int) -> Point:
        start = np.append(
            np.linalg.lstsq(self.z @ self.z.T, self.z @ self.times)[0], np.zeros(len(self.members))
        )
        return common.maximise(self.at, self.at(start), most)


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if has_starts(data.y):
        raise SlangError("`survreg` cannot use `Surv(start, stop, event)`.", "Use `coxph`.")
    if params["dist"] in OF_LOG_TIME and not data.y[:, STOP].all():
        hint = "Leave those rows out with `filter`, or use `coxph`."
        raise SlangError(f"The {params['dist']} distribution needs times above 0, and some are 0.", hint)
    if params["dist"] == "exponential" and params["scale"] not in (None, 1):
        raise SlangError("The exponential distribution has a scale of 1.", 'Use `dist="weibull"`.')
    scale, strata = 1.0 if params["dist"] == "exponential" else params["scale"], len(strata_of(data.x)[0])
    if strata > (1 if scale else MOST_SCALES):
        limit = "the scale is fixed" if scale else f"the limit is {MOST_SCALES}"
        raise SlangError(f"`survreg` fits a scale for each of these {strata:,} strata, and {limit}.")
    return common.needs_events(data, {**params, "scale": scale})


@Learner(
    model=Accelerated,
    targets=("survival",),
    params={
        "dist": Choice("The distribution of the times.", "weibull", words=tuple(DISTRIBUTIONS)),
        "scale": Number("A fixed scale; it is estimated if absent.", None, above=0),
    }
    | common.REGRESSION_PARAMS,
    missing="complete",
    intercept=True,
    accepts=("offset", "strata", "cluster"),
    resolve_params=_resolve_params,
    summary=("coef", "glance"),
    effort=3,
    example='data("lung")\nSurv(time, status) ~ age + sex | survreg(dist=c("weibull", "lognormal")) | glance',
)
def survreg(
    data: Data,
    rng: np.random.Generator,
    dist: str,
    scale: float | None,
    robust: bool | None,
    iter_max: int,
    **applied: Any,
) -> Accelerated:
    """Fits a parametric survival model. A positive coefficient means a longer time."""
    data = data.without_weightless()
    names = column_names(data.x.layout)
    scaled = StandardisedDesign.of(data.x, weights_of(data))
    kept, _ = whiten(scaled.z @ scaled.z.T, np.full(len(names), 1e-11 * len(data)))
    if len(kept) < len(names):
        note("These columns add nothing to earlier ones", np.delete(names, kept).tolist())
    problem = _Problem(data, dist, scaled.z[kept], scale)
    members, tested = problem.members, len(kept) - scaled.intercept
    common.check_events(data, tested + len(members))
    best = problem.solved(iter_max)
    common.note_infinite(best, [*(names[at] for at in kept), *["Log(scale)"] * len(members)])
    null = _Problem(data, dist, scaled.z[: scaled.intercept], scale).solved(iter_max)

    covariance = best.inverse
    robust = common.is_robust(data, robust)
    if robust:
        covariance = common.sandwich(data, problem.scores(best.coefficients), covariance)
    to_units = np.eye(len(covariance))
    to_units[: len(kept), : len(kept)] = problem.unit * scaled.raw(np.eye(len(names)))[np.ix_(kept, kept)].T
    values = to_units @ best.coefficients
    values[len(kept) :] += np.log(problem.unit)
    places = np.append(kept, len(names) + np.arange(len(members)))
    eta = problem.unit * best.coefficients[: len(kept)] @ problem.z + offset_of(data.x)
    return Accelerated(
        dist,
        *common.with_aliased(values, to_units @ covariance @ to_units.T, places, len(names) + len(members)),
        scales=np.array([scale]) if scale else np.exp(values[len(kept) :]),
        strata=strata_of(data.x)[0],
        centre=float(eta.mean()),
        rows=len(data),
        events=common.event_count(data),
        log_likelihood=best.value,
        null_log_likelihood=null.value,
        tested=tested,
        robust=robust,
    )
