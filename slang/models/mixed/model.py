"""This module defines a fitted mixed model, with its predictions and tables."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from slang.core.notes import collecting
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.estimates import Estimates, Likelihood
from slang.models.learner import Model
from slang.models.linear.families import FAMILIES, GlmResponse, predicted_values
from slang.models.linear.inference import coefficient_table, quantile, ratio
from slang.models.linear.model import linear_predictor
from slang.models.mixed.problem import Problem
from slang.models.mixed.terms import Grouping
from slang.tasks.prediction import Prediction


@stored("mixed.satterthwaite")
@dataclass(frozen=True, eq=False, kw_only=True)
class Satterthwaite(Estimates):
    """These are estimates whose degrees of freedom come from how uncertain their covariance is.

    `drifts` has the change in the covariance for one standard error of each of some independent parameters.
    """

    drifts: Array

    def each_df(self, combinations: Array) -> Array:
        """Return the degrees of freedom of each row's own t test."""
        variances = (combinations @ np.nan_to_num(self.covariance) * combinations).sum(axis=-1)
        changes = (combinations @ self.drifts * combinations).sum(axis=-1)
        return ratio(2 * variances**2, (changes**2).sum(axis=0))

    def df_of(self, combinations: Array) -> float:
        """Combine the degrees of freedom of independent contrasts, after Fai and Cornelius (1996)."""
        sizes, turn = np.linalg.eigh(combinations @ np.nan_to_num(self.covariance) @ combinations.T)
        each = self.each_df(turn.T[sizes > 1e-10 * sizes.max(initial=0)] @ combinations)
        if len(each) < 2 or np.ptp(each) < 1e-8:
            return float(each[0]) if len(each) else math.nan
        if each.min() <= 2:
            return 2.0
        total = float((each / (each - 2)).sum())
        return 2 * total / (total - len(each))


@stored("mixed.effects")
@dataclass(frozen=True, eq=False)
class Effects:
    """`Effects` are one grouping's random effects.

    `values` and their conditional standard deviations, `errors`, have a row for each group. `covariance` is
    that of the population that the groups come from. If it is `singular`, it has less than full rank.
    """

    grouping: Grouping
    values: Array
    errors: Array
    covariance: Array
    singular: bool

    def at(self, x: Frame) -> Array:
        """Return what they add to each row's linear predictor, which for a new group is nothing."""
        codes = self.grouping.codes(x)
        return np.where(codes < 0, 0, (self.grouping.columns(x) * self.values[codes]).sum(axis=1))

    def variances_at(self, x: Frame) -> Array:
        """Return the variance of what they add to each row. A new group has that of the population."""
        codes, columns = self.grouping.codes(x), self.grouping.columns(x)
        known = ((columns * self.errors[codes]) ** 2).sum(axis=1)
        return np.where(codes < 0, (columns @ self.covariance * columns).sum(axis=1), known)

    def variance_rows(self) -> list[dict[str, object]]:
        """Return a row for each term, with its correlation with the first of its block, the second, ..."""
        grouping, sizes, rows = self.grouping, np.sqrt(self.covariance.diagonal()), []
        correlations, owners = ratio(self.covariance, np.outer(sizes, sizes)).clip(-1, 1), grouping.owners
        for at, name in enumerate(grouping.names):
            row = {"group": grouping.label, "term": name, "variance": sizes[at] ** 2, "sd": sizes[at]}
            row["levels"] = len(self.values)
            for order, value in enumerate(correlations[at, :at][owners[:at] == owners[at]], 1):
                row["correlation" if order == 1 else f"correlation_{order}"] = value
            rows.append(row)
        return rows


@stored("mixed")
@dataclass(frozen=True, eq=False)
class Mixed(Model):
    """`Mixed` is a fitted linear or generalised linear mixed model.

    `sigma` is the residual's standard deviation, in a linear one. If it is `restricted`, it was fitted by
    REML, and `log_likelihood` is the restricted one. `positive` is None for numbers.
    """

    family: str
    fixed: Estimates
    effects: tuple[Effects, ...]
    sigma: float | None
    restricted: bool
    log_likelihood: float
    parameters: int
    rows: int
    positive: int | None

    def _eta(self, x: Frame) -> Array:
        beta = np.nan_to_num(self.fixed.values)[None]
        eta = linear_predictor(beta, self.fixed.layout.intercept, x.design, x.offset)
        return eta + sum(each.at(x) for each in self.effects)

    def predict(self, x: Frame) -> Prediction:
        return Prediction(predicted_values(self.family, self._eta(x), self.positive))

    @abilities.new_group_intervals
    def new_group_intervals(self, x: Frame, level: float) -> dict[str, Array]:
        """Return normal bounds, with the degrees of freedom of the smallest grouping that a row is new to."""
        if self.sigma is None:
            return {}
        reach = np.full(len(x), np.nan)
        for each in self.effects:
            is_new = each.grouping.codes(x) < 0
            reach[is_new] = np.fmax(reach[is_new], quantile(level, len(each.values) - 1))
        design = np.column_stack([np.ones((len(x), int(self.fixed.layout.intercept))), x.design])
        variances = (design @ np.nan_to_num(self.fixed.covariance) * design).sum(axis=1)
        reach *= np.sqrt(variances + self.sigma**2 + sum(each.variances_at(x) for each in self.effects))
        predicted = self.predict(x).values
        return {"low": predicted - reach, "high": predicted + reach}

    @abilities.estimates
    def estimates(self) -> Estimates:
        return self.fixed

    @abilities.likelihood
    def likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood. Restricted ones cannot be compared, so a REML fit is made again by ML."""
        value = self.log_likelihood
        if self.restricted:
            with collecting():  # The first fit has made the notes.
                value = -Problem(data, self.family).optimum(restricted=False).point.deviance / 2
        return Likelihood(value, self.parameters, self.rows, FAMILIES[self.family].name)

    @abilities.coef
    def coef(self) -> Table:
        table = coefficient_table(self.fixed)
        if self.fixed.df is None:
            return table
        order = dict.fromkeys(["term", "estimate", "std_error", "df", *table.columns])
        return table.with_columns({"df": self.fixed.df}).select(order)

    @abilities.variances
    def variances(self) -> Table:
        rows = [row for each in self.effects for row in each.variance_rows()]
        if self.sigma is not None:
            rows.append({"group": "Residual", "variance": self.sigma**2, "sd": self.sigma})
        return Table.from_rows(rows)

    @abilities.ranef
    def ranef(self) -> Table:
        return Table.concat(
            [
                Table.of(
                    {
                        "group": [each.grouping.label] * len(values),
                        "level": each.grouping.levels,
                        "term": [name] * len(values),
                        "estimate": values,
                        "std_error": errors,
                    }
                )
                for each in self.effects
                for name, values, errors in zip(each.grouping.names, each.values.T, each.errors.T)
            ]
        )

    @abilities.glance
    def glance(self) -> Table:
        deviance = -2 * self.log_likelihood
        row = {"n": self.rows} | ({} if self.sigma is None else {"sigma": self.sigma})
        row |= {
            "loglik": self.log_likelihood,
            "aic": deviance + 2 * self.parameters,
            "bic": deviance + math.log(self.rows) * self.parameters,
            "reml" if self.restricted else "deviance": deviance,
            "df_residual": self.rows - self.parameters,
            "singular": any(each.singular for each in self.effects),
        }
        return Table.from_rows([row])

    @abilities.residuals
    def residuals(self, data: Data) -> Table:
        """Return what the fixed and the random effects leave: for `glmer`, deviance residuals."""
        response, eta = GlmResponse.of(data, self.family), self._eta(data.x)
        fitted = response.family.mean(eta)[0]
        errors = response.y[0] - fitted
        sizes = np.sign(errors) * np.sqrt(
            response.weights * response.family.deviances(response.y, eta).clip(0)
        )
        columns = {"row": np.arange(1, len(data) + 1), "fitted": fitted, "residual": sizes}
        if self.sigma is not None:
            columns |= {"residual": errors, "standardised": sizes / self.sigma}
        return Table.of(columns)
