"""This module defines `survfit`, which estimates Kaplan-Meier curves and tests their differences."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.tags import stored
from slang.data.table import Array, Column, Table
from slang.formula.frame import Data, Frame
from slang.formula.special.strata import Groups, strata_of, variables_of
from slang.models import abilities
from slang.models.learner import Adaptation, Learner, Model
from slang.models.linear.inference import p_value
from slang.models.linear.lm import SUBSET, WEIGHTS
from slang.models.survival import common
from slang.models.survival.bands import curve_table, medians, with_bands
from slang.models.survival.common import weights_of
from slang.tasks.prediction import Prediction
from slang.tasks.risk_sets import EVENT, RiskSets, share
from slang.tasks.survival_curves import Baseline, ProportionalCurves


@stored("survfit")
@dataclass(frozen=True, eq=False)
class KaplanMeier(Model):
    """`KaplanMeier` has a curve for each group, and the log ratio of its observed to expected events."""

    groups: Groups
    baseline: Baseline
    log_risks: Array

    def predict(self, x: Frame) -> Prediction:
        codes = self.groups.codes(x)
        return Prediction(
            self.log_risks[codes], curves=ProportionalCurves(self.baseline, codes, np.ones(len(x)))
        )

    @abilities.survival
    def survival(self, data: Data, x: Frame | None) -> Table:
        data = data.without_weightless()
        sets, weights = RiskSets.of(data.y, self.groups.codes(data.x), every_stop=True), weights_of(data)
        at_risk, failed = sets.at_risk(weights), sets.failing(weights)
        greenwood = sets.cumulative(share(failed, at_risk * (at_risk - failed)))
        variances = _jackknife(sets, weights, greenwood) if common.has_fractional_weights(data) else greenwood
        labels, steps, curves = self.groups.labels(data.x.layout), np.arange(len(sets)), sets.strata
        if x is not None:
            labels = [f"row {row + 1}" for row in range(len(x))]
            curves, steps = np.nonzero(self.groups.codes(x)[:, None] == sets.strata)
        hazards, errors = sets.kaplan_meier(weights)[steps], np.sqrt(variances.clip(0))[steps]
        return curve_table(sets, weights, steps, curves, labels, hazards, errors)

    @abilities.glance
    def glance(self, data: Data) -> Table:
        return medians(with_bands(self.survival(data, None), 0.95, "log"))

    @abilities.logrank
    def logrank(self, data: Data, rho: float) -> tuple[Table, Table]:
        """Return the test within any strata (Harrington and Fleming, 1982), and each group's events."""
        if common.has_fractional_weights(data):
            raise SlangError("The log-rank test needs weights that count rows.", "Use `coxph`.")
        data = data.without_weightless()
        weights, apart = weights_of(data), variables_of(data.x.layout, "strata")
        groups, codes = Groups.of(data.x, [at for at in self.groups.variables if at not in apart])
        if len(groups) < 2:
            raise SlangError("The log-rank test needs two groups or more.", "Name them right of `~`.")
        sets = RiskSets.of(data.y, strata_of(data.x)[1])
        limits.check_matrix("The log-rank test", len(sets) + len(groups), len(groups), "Use fewer groups.")
        at_risk, failed = sets.at_risk(weights), sets.failing(weights)
        is_first = np.diff(sets.strata, prepend=-1) > 0
        emphasis = np.exp(-np.where(is_first, 0, np.roll(sets.kaplan_meier(weights), 1))) ** rho
        shares = np.array([sets.at_risk(np.where(codes == at, weights, 0)) for at in range(len(groups))])
        shares /= at_risk
        counted = weights[sets.events] * emphasis[sets.last[sets.events]]
        observed, expected = (
            np.bincount(codes[sets.events], counted, len(groups)),
            shares @ (emphasis * failed),
        )
        spreads = emphasis**2 * failed * share(at_risk - failed, at_risk - 1)
        variance = np.diag(shares @ spreads) - (shares * spreads) @ shares.T
        solved, _, df, _ = np.linalg.lstsq(variance, observed - expected, rcond=1e-10)
        if not df:
            raise SlangError("There are too few events for the log-rank test: none tells the groups apart.")
        statistic = np.array([solved @ (observed - expected)])
        test = {"statistic": statistic, "df": [int(df)], "p_value": p_value(statistic, df, None)}
        labels = Column.coded(np.arange(len(groups)), groups.labels(data.x.layout))
        counts = {
            "group": labels,
            "n": np.bincount(codes, weights),
            "observed": observed,
            "expected": expected,
        }
        return Table.of(test), Table.of(counts)


def _jackknife(sets: RiskSets, weights: Array, greenwood: Array) -> Array:
    """Return the infinitesimal jackknife's variance of the cumulative hazard, which suits sampling weights.

    A row's influence is its own event over the survivors, less the growth of Greenwood's sum while at risk.
    """
    totals, squares = np.append(greenwood, 0), weights**2
    entered = np.zeros(len(weights)) if sets.before is None else totals[sets.before]
    final = entered - totals[sets.last]
    survivors = sets.at_risk(weights) - sets.failing(weights)
    final[sets.events] += share(np.ones(len(sets)), survivors)[sets.last[sets.events]]
    staying = [sets.at_risk(each) - sets.leaving(each) for each in (squares * entered**k for k in range(3))]
    gone = sets.cumulative(sets.leaving(squares * final**2))
    return gone + greenwood**2 * staying[0] - 2 * greenwood * staying[1] + staying[2]


def _curves(data: Data, variables: list[int]) -> KaplanMeier:
    data = data.without_weightless()
    (groups, codes), weights = Groups.of(data.x, variables), weights_of(data)
    sets, pooled = RiskSets.of(data.y, codes), RiskSets.of(data.y)
    expected = pooled.while_at_risk(pooled.failing(weights) / pooled.at_risk(weights))
    # Half an event more on each side keeps the risk of a group without events above 0.
    observed, due = (
        np.bincount(codes, weights * each) / weights.mean() + 0.5 for each in (data.y[:, EVENT], expected)
    )
    baseline = Baseline(sets.strata, sets.times, sets.kaplan_meier(weights))
    return KaplanMeier(groups, baseline, np.log(observed / due).round(12))


@Learner(
    model=KaplanMeier,
    targets=("survival",),
    params={"weights": WEIGHTS, "subset": SUBSET},
    missing="complete",
    design=False,
    intercept=True,
    accepts=("strata",),
    summary=("survival",),
    example='data("lung")\nSurv(time, status) ~ sex | survfit | survival; logrank',
)
def survfit(data: Data, rng: np.random.Generator, weights: str | None, subset: Any) -> KaplanMeier:
    """Estimates a Kaplan-Meier curve for each combination of the predictors' values."""
    return _curves(data, list(range(len(data.x.variables))))


@Adaptation(
    name="null",
    model=KaplanMeier,
    targets=("survival",),
    params={"weights": WEIGHTS},
    missing="keep",
    intercept=True,
    accepts=("offset", "s", "strata", "cluster"),
    effort=0,
)
def null_survival(data: Data, rng: np.random.Generator, weights: str | None) -> KaplanMeier:
    """For survival times, it gives every row the one Kaplan-Meier curve."""
    return _curves(data, [])
