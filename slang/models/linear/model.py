"""This module fits unpenalised linear models, and computes their predictions, tests and diagnostics."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.tags import stored
from slang.data.table import Array, Column, Table
from slang.formula.frame import Data, Frame
from slang.formula.layout import Layout
from slang.models import abilities
from slang.models.estimates import INTERCEPT, Estimates, Likelihood
from slang.models.learner import Model
from slang.models.linear.basis import ColumnBasis, independent_columns
from slang.models.linear.families import FAMILIES, GlmResponse, predicted_values
from slang.models.linear.inference import p_value, quantile, ratio, term_columns, wald_columns
from slang.models.linear.newton import Solution, solve
from slang.tasks.prediction import Prediction


def column_names(layout: Layout) -> tuple[str, ...]:
    return (INTERCEPT, *layout.design_names) if layout.intercept else layout.design_names


def column_terms(layout: Layout) -> Array:
    """Return the position of each column's term, and -1 for the intercept."""
    return np.append(np.full(int(layout.intercept), -1), layout.design_terms)


def linear_predictor(coefficients: Array, intercept: bool, design: Array, offset: Array | None) -> Array:
    eta = coefficients[:, intercept:] @ design.T
    return eta + (coefficients[:, :1] if intercept else 0) + (0 if offset is None else offset)


@stored("glm")
@dataclass(frozen=True, eq=False)
class Regression(Model):
    """A `Regression` is a fitted linear or generalised linear model with no penalty.

    `coefficients` has a row for each equation and a column for each of `kept`, the columns that are not
    aliased, measured from their `centre`. `root root'` times the dispersion is their covariance.
    `equations` names the classes of a multinomial model; `positive` is None for numbers.
    """

    family: str
    names: tuple[str, ...]
    intercept: bool
    kept: Array
    centre: Array
    coefficients: Array
    root: Array
    equations: tuple[str, ...]
    positive: int | None
    rows: int
    deviance: float
    null_deviance: float
    log_likelihood: float

    def design(self, x: Frame) -> Array:
        return x.design

    @property
    def residual_df(self) -> float:
        return self.rows * len(self.coefficients) - self.parameters

    @property
    def parameters(self) -> float:
        return self.coefficients.size

    @property
    def test_df(self) -> float | None:
        return self.residual_df if self.family == "gaussian" else None

    @property
    def dispersion(self) -> float:
        return float(ratio(self.deviance, self.residual_df)) if self.family == "gaussian" else 1.0

    @property
    def aic(self) -> float:
        return 2 * (self.parameters + (self.family == "gaussian") - self.log_likelihood)

    def _uncentred(self, centred: Array, aliased: float) -> Array:
        """Convert coefficients of the kept columns, along the first axis, to those of all raw columns."""
        raw = np.full((len(self.names), centred.shape[1]), aliased)
        raw[self.kept] = centred
        if self.intercept:
            raw[0] -= self.centre[self.kept] @ centred
        return raw

    def _eta(self, design: Array, offset: Array | None) -> Array:
        return linear_predictor(self._uncentred(self.coefficients.T, 0.0).T, self.intercept, design, offset)

    def _variances(self, design: Array) -> Array:
        """Return the variance of each row's linear predictor, divided by the dispersion."""
        columns = np.column_stack([np.ones((len(design), int(self.intercept))), design])
        return (((columns[:, self.kept] - self.centre[self.kept]) @ self.root) ** 2).sum(axis=1)

    def predict(self, x: Frame) -> Prediction:
        return Prediction(predicted_values(self.family, self._eta(self.design(x), x.offset), self.positive))

    @abilities.intervals
    def intervals(self, x: Frame, kind: str, level: float) -> dict[str, Array]:
        """Return bounds for the mean or probability ("confidence"), or for a new row ("prediction")."""
        if self.equations:
            raise SlangError("A multinomial model has no intervals.", "Leave `interval` out.")
        if kind == "prediction" and self.family != "gaussian":
            raise SlangError(
                f"A {self.family} model has no prediction interval.", 'Use `interval="confidence"`.'
            )
        design = self.design(x)
        eta = self._eta(design, x.offset)[0]
        errors = np.sqrt(self.dispersion * (self._variances(design) + (kind == "prediction")))
        reach = quantile(level, self.test_df) * errors
        mean = FAMILIES[self.family].mean
        return {"low": mean(eta - reach), "high": mean(eta + reach)}

    @abilities.coef
    def coef(self) -> Table:
        estimates = self._uncentred(self.coefficients.T, np.nan).T.ravel()
        roots = np.split(self.root, len(self.coefficients))
        variances = np.concatenate([(self._uncentred(root, np.nan) ** 2).sum(axis=1) for root in roots])
        errors = np.sqrt(self.dispersion * np.where(variances > 0, variances, np.nan))
        return Table.of(
            term_columns(self.names, self.equations) | wald_columns(estimates, errors, self.test_df)
        )

    @abilities.estimates
    def estimates(self, data: Data) -> Estimates:
        values = self._uncentred(self.coefficients.T, np.nan).T.ravel()
        root = np.vstack(
            [self._uncentred(each, np.nan) for each in np.split(self.root, len(self.coefficients))]
        )
        covariance, link = self.dispersion * (root @ root.T), FAMILIES[self.family].link.name
        return Estimates(
            self.names, values, covariance, self.layout(data.x), self.test_df, link, self.equations
        )

    @abilities.likelihood
    def likelihood(self) -> Likelihood:
        if self.test_df is None:
            return Likelihood(self.log_likelihood, self.parameters, self.rows, self.family)
        scale = self.deviance, self.residual_df, self.dispersion
        return Likelihood(self.log_likelihood, self.parameters + 1, self.rows, self.family, *scale)

    @abilities.glance
    def glance(self) -> Table:
        row: dict[str, float] = {"n": self.rows}
        if self.family == "gaussian":
            unexplained = float(ratio(self.deviance, self.null_deviance))
            row["r2"] = 1 - unexplained
            row["adj_r2"] = 1 - unexplained * float(ratio(self.rows - self.intercept, self.residual_df))
            row["sigma"] = math.sqrt(self.dispersion)
        row |= {"aic": self.aic, "deviance": self.deviance}
        if self.family != "gaussian":
            row["null_deviance"] = self.null_deviance
        return Table.from_rows([row | {"df_residual": self.residual_df}])

    @abilities.residuals
    def residuals(self, data: Data) -> Table:
        """Return deviance residuals, and R's `rstandard`, `hatvalues` and `cooks.distance`."""
        response = GlmResponse.of(data, self.family)
        design = self.design(data.x)
        eta = self._eta(design, data.x.offset)
        mean = response.family.mean(eta)
        rows = np.arange(1, len(data) + 1)
        sizes = np.sqrt(response.weights * response.family.deviances(response.y, eta).clip(0))
        if self.equations:
            own = predicted_values(self.family, eta, None)[rows - 1, data.y]
            return Table.of({"row": rows, "fitted": own, "residual": sizes})
        errors, variances = (response.y - mean)[0], response.family.variance(mean)[0]
        leverage = np.minimum(response.weights * variances * self._variances(design), 1)
        free = np.where(leverage < 1 - 1e-10, 1 - leverage, np.nan)
        pearson = response.weights * errors**2 / variances
        return Table.of(
            {
                "row": rows,
                "fitted": mean[0],
                "residual": errors if self.family == "gaussian" else np.sign(errors) * sizes,
                "standardised": ratio(np.sign(errors) * sizes, np.sqrt(self.dispersion * free)),
                "leverage": leverage,
                "cooks_distance": ratio(pearson * leverage / free**2, self.dispersion * self.parameters),
            }
        )

    def layout(self, x: Frame) -> Layout:
        return x.layout

    @abilities.anova
    def anova(self, data: Data) -> Table:
        """Test the terms as they are added in order: by F tests for numbers, else by likelihood ratios."""
        layout, response = self.layout(data.x), GlmResponse.of(data, self.family)
        basis = independent_columns(self.design(data.x), self.intercept, data.weights)
        ends = np.searchsorted(basis.kept, np.cumsum([self.intercept, *layout.term_widths]))
        df = np.diff(ends) * len(response.y)
        labels = [term.label for term in layout.terms]
        if self.family == "gaussian":
            left = response.y[0] - solve(basis.first(ends[0]), response).eta[0]
            effects = (basis.z @ (response.weights * left)) @ basis.whitener
            squares = np.array([(effects[start:end] ** 2).sum() for start, end in pairwise(ends)])
            statistic = ratio(squares, df * self.dispersion)
            columns = {
                "sum_sq": np.append(squares, self.deviance),
                "mean_sq": np.append(ratio(squares, df), self.dispersion),
            }
        else:
            gains = -np.diff([solve(basis.first(end), response).deviance for end in ends]).clip(None, 0)
            statistic = np.where(df > 0, gains, np.nan)
            columns = {"deviance": np.append(gains, self.deviance)}
        return Table.of(
            {
                "term": Column.of([*labels, "Residuals"]),
                "df": np.append(df, self.residual_df),
                **columns,
                "statistic": np.append(statistic, np.nan),
                "p_value": np.append(p_value(statistic, df, self.test_df), np.nan),
            }
        )


def regress(data: Data, family: str) -> Regression:
    layout = data.x.layout
    response = GlmResponse.of(data, family)
    basis = independent_columns(data.x.design, layout.intercept, data.weights)
    solution = solve(basis, response)
    names = column_names(layout)
    note_fit_problems(names, layout.intercept, basis, solution, response)
    return fitted_regression(data, response, names, basis, solution)


def fitted_regression(
    data: Data, response: GlmResponse, names: tuple[str, ...], basis: ColumnBasis, solution: Solution
) -> Regression:
    layout, family = data.x.layout, response.family.name
    by_equation = solution.root.reshape(len(response.y), len(basis.kept), solution.root.shape[1])
    return Regression(
        family=family,
        names=names,
        intercept=layout.intercept,
        kept=basis.kept,
        centre=basis.centre,
        coefficients=basis.unmixed(solution.coefficients.T).T,
        root=basis.unmixed(by_equation).reshape(solution.root.shape),
        equations=data.classes[1:] if family == "multinomial" else (),
        positive=data.positive if data.classes else None,
        rows=response.rows,
        deviance=solution.deviance,
        null_deviance=null_deviance(response, layout.intercept),
        log_likelihood=response.family.log_likelihood(response.y, response.weights, solution.deviance),
    )


def null_deviance(response: GlmResponse, intercept: bool) -> float:
    if intercept and response.offset.any():
        ones = independent_columns(np.empty((len(response.weights), 0)), True, response.weights)
        return solve(ones, response).deviance
    shares = response.y @ response.weights[:, None] / response.weights.sum()
    eta = response.family.link(shares) if intercept else np.zeros_like(shares)
    return response.deviance(eta + response.offset)


def note_fit_problems(
    names: tuple[str, ...], intercept: bool, basis: ColumnBasis, found: Solution, response: GlmResponse
) -> None:
    if len(basis.kept) < len(names):
        kept = set(basis.kept.tolist())
        aliased = [name for index, name in enumerate(names) if index not in kept]
        note("Some coefficients are NA, because earlier terms determine their columns", aliased)
    if len(basis.kept) >= response.rows > 1:
        note("With as many coefficients as rows, a linear model fits any target. Try `ridge` or `lasso`.")
    # Near a true maximum Newton's steps vanish. Under separation they keep moving some rows by about 1.
    can_separate = response.family.name != "gaussian"
    if can_separate and found.step.any() and np.abs(found.step @ basis.z).max() > 0.5:
        extents = np.sqrt((basis.z * basis.z).sum(axis=1))
        moves = (np.abs(found.step) * extents).max(axis=0)
        moving = [names[index] for index in basis.kept[moves > moves.max() / 100] if index >= intercept]
        cause = "Some counts are all zero" if response.family.name == "poisson" else "Some rows are separated"
        note(f"{cause}, so there is no finite estimate or useful standard error for", moving or names[:1])
    elif not found.converged:
        note("The fit did not converge, so its coefficients may be off.")
