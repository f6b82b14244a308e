"""This module defines `coxph`, Cox's proportional hazards model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.notes import note
from slang.core.params import Choice
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.estimates import Estimates, Likelihood
from slang.models.learner import Learner
from slang.models.linear.basis import whiten
from slang.models.linear.inference import coefficient_table
from slang.models.linear.shrinkage import StandardisedDesign
from slang.models.survival import common
from slang.models.survival.bands import curve_table
from slang.models.survival.common import Hazard, Point, offset_of, weights_of
from slang.models.survival.partial import Hazards, PartialLikelihood, relative_risks
from slang.models.survival.proportionality import score_tests
from slang.models.survival.terms import TestedByLikelihood, likelihood_ratios
from slang.tasks.metrics.survival import harrell
from slang.tasks.prediction import Prediction
from slang.tasks.risk_sets import EVENT, RiskSets, has_starts

# A column is aliased when earlier ones leave it less than this much information for each event.
ALIASED = 1e-11


@stored("coxph")
@dataclass(frozen=True, eq=False)
class Cox(TestedByLikelihood):
    """`Cox` is a fitted proportional hazards model. An aliased coefficient is NaN.

    Risks are relative to a row whose columns are `centre` and whose offset is `offset`.
    """

    coefficients: Array
    covariance: Array
    centre: Array
    offset: float
    hazard: Hazard
    efron: bool
    rows: int
    log_likelihood: float
    null_log_likelihood: float
    robust: bool = False

    @property
    def _kept(self) -> Array:
        return np.flatnonzero(~np.isnan(self.coefficients))

    def _eta(self, x: Frame) -> Array:
        slopes = np.nan_to_num(self.coefficients)
        return x.design @ slopes - self.centre @ slopes + offset_of(x) - self.offset

    def _z(self, x: Frame) -> Array:
        return (x.design - self.centre).T[self._kept]

    def _hazards(self, data: Data) -> Hazards:
        return common.partial_likelihood(data, self.efron)[1].at(self._eta(data.x))

    def predict(self, x: Frame) -> Prediction:
        return self.hazard.prediction(x, self._eta(x))

    @abilities.estimates
    def estimates(self, data: Data) -> Estimates:
        layout = data.x.layout
        return Estimates(layout.design_names, self.coefficients, self.covariance, layout)

    @abilities.likelihood
    def likelihood(self) -> Likelihood:
        family = f"Cox ({'Efron' if self.efron else 'Breslow'}, {len(self.hazard.strata)} strata)"
        return Likelihood(np.nan if self.robust else self.log_likelihood, len(self._kept), self.rows, family)

    @abilities.coef
    def coef(self, data: Data) -> Table:
        return coefficient_table(self.estimates(data))

    @abilities.glance
    def glance(self, data: Data) -> Table:
        data, size = data.without_weightless(), len(self._kept)
        events, strata = common.event_count(data), self.hazard.strata.codes(data.x)
        concordance = harrell(data.y, self._eta(data.x), weights_of(data), strata)
        figures = common.fit_figures(self.log_likelihood, self.null_log_likelihood, size, size, events)
        return Table.from_rows([{"n": self.rows, "events": events, "concordance": concordance} | figures])

    def _likelihood_ratios(self, data: Data, kind: int) -> Table:
        partial, z = common.partial_likelihood(data, self.efron)[1], self._z(data.x)
        z /= z.std(axis=1, keepdims=True)

        def fit(marks: Array) -> float:
            evaluate = _evaluator(partial, z[marks], offset_of(data.x) - self.offset)
            return common.maximise(evaluate, evaluate(np.zeros(marks.sum())), common.MOST_STEPS).value

        return likelihood_ratios(data.x.layout, data.x.layout.design_terms[self._kept], fit, kind)

    @abilities.residuals
    def residuals(self, data: Data) -> Table:
        """Return the martingale and deviance residuals, beside the linear predictor."""
        counted = data.without_weightless()
        hazards, events = self._hazards(counted), counted.y[:, EVENT]
        left = events - hazards.expected
        deviances = -2 * (left + np.log(np.where(events > 0, hazards.expected, 1)))
        columns = {"row": np.flatnonzero(weights_of(data)) + 1, "fitted": hazards.eta, "residual": left}
        return Table.of(columns | {"deviance": np.sign(left) * np.sqrt(deviances.clip(0))})

    @abilities.proportionality
    def proportionality(self, data: Data, transform: str) -> Table:
        data, layout = data.without_weightless(), data.x.layout
        labels = [layout.terms[at].label for at in layout.design_terms[self._kept]]
        return score_tests(self._hazards(data), self._z(data.x), data.y, labels, transform)

    @abilities.survival
    def survival(self, data: Data, x: Frame | None) -> Table:
        """Return each stratum's curve at the centre, or that of each row of `x`, with Tsiatis's errors."""
        data, strata = data.without_weightless(), self.hazard.strata
        sets = RiskSets.of(data.y, strata.codes(data.x), every_stop=True)
        hazards = PartialLikelihood(sets, weights_of(data), self.efron).at(self._eta(data.x))
        baseline, (variances, slopes) = hazards.baseline().hazards, hazards.hazard_errors(self._z(data.x))
        variances = sets.cumulative(variances)
        slopes = np.array([sets.cumulative(each) for each in slopes]).reshape(slopes.shape)
        if x is None:
            labels, steps, curves = strata.labels(data.x.layout), np.arange(len(sets)), sets.strata
            risks, z = np.ones(len(sets)), np.zeros(slopes.shape)
        else:
            labels = [f"row {row + 1}" for row in range(len(x))]
            curves, steps = np.nonzero(strata.codes(x)[:, None] == sets.strata)
            risks, z = relative_risks(self._eta(x))[curves], self._z(x)[:, curves]
        gradients = z * baseline[steps] - slopes[:, steps]
        covariance = self.covariance[np.ix_(self._kept, self._kept)]
        errors = np.sqrt(variances[steps] + (gradients * (covariance @ gradients)).sum(axis=0))
        return curve_table(
            sets, weights_of(data), steps, curves, labels, risks * baseline[steps], risks * errors
        )


def _evaluator(partial: PartialLikelihood, z: Array, offset: Array) -> Callable[[Array], Point]:
    def evaluate(coefficients: Array) -> Point:
        hazards = partial.at(coefficients @ z + offset)
        return Point(coefficients, hazards.value, z @ hazards.slopes, hazards.information(z))

    return evaluate


@Learner(
    model=Cox,
    targets=("survival",),
    params={"ties": Choice("How to treat tied events.", "efron", words=("efron", "breslow"))}
    | common.REGRESSION_PARAMS,
    missing="complete",
    intercept=True,
    accepts=("offset", "strata", "cluster"),
    resolve_params=common.needs_events,
    summary=("coef", "glance"),
    effort=3,
    example='data("lung")\nSurv(time, status) ~ age + sex + ph.ecog | coxph | coef; cox.zph',
)
def coxph(
    data: Data, rng: np.random.Generator, ties: str, robust: bool | None, iter_max: int, **applied: Any
) -> Cox:
    """Fits Cox's proportional hazards model. Each coefficient is the logarithm of a hazard ratio.

    As in R, the standard errors are robust where there are clusters, or weights that are not whole numbers.
    """
    data = data.without_weightless()
    design, names, row_weights = data.x.design, data.x.layout.design_names, weights_of(data)
    strata, partial = common.partial_likelihood(data, ties == "efron")
    scaled = StandardisedDesign.of(data.x, row_weights)
    z, typical_offset = scaled.z[scaled.intercept :], float(offset_of(data.x).mean())
    offset = offset_of(data.x) - typical_offset
    null = _evaluator(partial, z, offset)(np.zeros(len(z)))
    kept, _ = whiten(null.information, np.full(len(z), ALIASED * partial.failed.sum()))
    if len(kept) < len(z):
        note("These columns add nothing to earlier ones or to the strata", np.delete(names, kept).tolist())
        z = z[kept]
        null = _evaluator(partial, z, offset)(np.zeros(len(z)))
    common.check_events(data, len(kept))
    best = common.maximise(_evaluator(partial, z, offset), null, iter_max)
    common.note_infinite(best, [names[at] for at in kept])

    eta, covariance, scale = best.coefficients @ z + offset, best.inverse, scaled.scale[kept]
    if robust is None and common.has_fractional_weights(data):
        note("The weights are not whole numbers, so errors are robust and likelihoods cannot be compared.")
        robust = True
    robust = common.is_robust(data, robust)
    if robust:
        covariance = common.sandwich(data, partial.at(eta).scores(z), covariance)
    slopes, covariance = common.with_aliased(
        best.coefficients / scale, covariance / np.outer(scale, scale), kept, len(names)
    )
    # As in R, an indicator is not centred, so risks are relative to the first level of each factor.
    is_indicator = np.array([np.isin(column, (-1, 0, 1)).all() for column in design.T], bool)
    # R's means ignore the weights where rows are intervals.
    centre = np.where(is_indicator, 0, design.mean(axis=0) if has_starts(data.y) else scaled.centre)
    eta = design @ np.nan_to_num(slopes) - centre @ np.nan_to_num(slopes) + offset
    hazard = Hazard(strata, partial.at(eta).baseline())
    return Cox(
        slopes,
        covariance,
        centre,
        typical_offset,
        hazard,
        ties == "efron",
        len(data),
        best.value,
        null.value,
        robust,
    )
