"""This module fits unpenalised linear models, and computes their predictions, tests and diagnostics."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.tags import stored
from slang.data.table import Array, Column, Table
from slang.formula.frame import Data, Frame
from slang.formula.layout import Layout
from slang.models import abilities
from slang.models.estimates import INTERCEPT, Estimates, Likelihood
from slang.models.learner import Model
from slang.models.linear.families import (
    FAMILIES,
    Family,
    GlmResponse,
    NegativeBinomial,
    predicted_values,
)
from slang.models.linear.inference import p_value, quantile, ratio, term_columns, wald_columns
from slang.models.linear.links import LINKS
from slang.models.linear.refits import Refits
from slang.models.linear.wald import containing, wald, wald_tests
from slang.tasks.prediction import Prediction

ROWS_AT_ONCE = 4096


def column_names(layout: Layout) -> tuple[str, ...]:
    return (INTERCEPT, *layout.design_names) if layout.intercept else layout.design_names


def column_terms(layout: Layout) -> Array:
    """Return the position of each column's term, and -1 for the intercept."""
    return np.append(np.full(int(layout.intercept), -1), layout.design_terms)


def linear_predictor(coefficients: Array, intercept: bool, design: Any, offset: Array | None) -> Array:
    eta = coefficients[:, intercept:] @ design.T
    return eta + (coefficients[:, :1] if intercept else 0) + (0 if offset is None else offset)


@stored("glm")
@dataclass(frozen=True, eq=False)
class Regression(Model):
    """A `Regression` is a fitted linear or generalised linear model with no penalty.

    `coefficients` has a row for each equation and a column for each of `kept`, the columns that are not
    aliased, measured from their `centre`. `root root'` times the dispersion is their covariance.
    `equations` names the classes of a multinomial model; `positive` is None for numbers. `pearson` is the
    sum of the squared Pearson residuals, and `theta` the shape of a negative binomial. A `robust` covariance
    replaces the usual one; `errors` says which it is, and `clusters` counts the clusters.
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
    _: KW_ONLY
    pearson: float | None = None
    theta: float | None = None
    robust: Array | None = None
    errors: str = ""
    clusters: int | None = None
    contrasts: str = "treatment"

    def layout(self, x: Frame) -> Layout:
        return x.layout.with_contrasts(self.contrasts)

    def design(self, x: Frame) -> Array:
        return x.design if self.contrasts == "treatment" else self.layout(x).design(x.values)

    def response(self, data: Data) -> GlmResponse:
        return GlmResponse.of(data, self.distribution)

    @property
    def distribution(self) -> Family:
        if self.theta is None:
            return FAMILIES[self.family]
        return NegativeBinomial(LINKS[self.family.partition("(")[2][:-1] or "log"], self.theta)

    @property
    def residual_df(self) -> float:
        return self.rows * len(self.coefficients) - self.parameters

    @property
    def parameters(self) -> float:
        return self.coefficients.size

    @property
    def test_df(self) -> float | None:
        if not self.distribution.is_dispersed:
            return None
        return self.clusters - 1 if self.clusters else self.residual_df

    @property
    def dispersion(self) -> float:
        squares = self.deviance if self.pearson is None or self.family == "gaussian" else self.pearson
        return float(ratio(squares, self.residual_df)) if self.distribution.is_dispersed else 1.0

    @property
    def all_parameters(self) -> float:
        """The number of parameters, with the dispersion or `theta` if that was estimated."""
        return self.parameters + (self.distribution.is_dispersed or self.theta is not None)

    @property
    def aic(self) -> float:
        return 2 * (self.all_parameters - self.log_likelihood)

    def baseline(self) -> tuple[float, float]:
        """Return the deviance and the size of the model that the overall test compares this one with."""
        return self.null_deviance, self.intercept * len(self.coefficients)

    def _uncentred(self, centred: Array, aliased: float) -> Array:
        """Convert coefficients of the kept columns, along the first axis, to those of all raw columns."""
        raw = np.full((len(self.names), centred.shape[1]), aliased)
        raw[self.kept] = centred
        if self.intercept:
            raw[0] -= self.centre[self.kept] @ centred
        return raw

    @property
    def raw_coefficients(self) -> Array:
        """The coefficients of all the columns as they are, with 0 for those that are aliased."""
        return self._uncentred(self.coefficients.T, 0.0).T

    def _eta(self, design: Array, offset: Array | None) -> Array:
        return linear_predictor(self.raw_coefficients, self.intercept, design, offset)

    def eta(self, x: Frame) -> Array:
        return self._eta(self.design(x), x.offset)

    def unit_variances(self, x: Frame, robust: bool = False) -> Array:
        """Return the variance of each row's linear predictor, divided by the dispersion."""
        design, variances = self.design(x), np.empty(len(x))
        for start in range(0, len(x), ROWS_AT_ONCE):
            rows = design[start : start + ROWS_AT_ONCE]
            columns = np.vstack([np.ones((int(self.intercept), len(rows))), rows.T])[self.kept]
            columns -= self.centre[self.kept, None]
            if robust:
                products = self.robust @ columns * columns / self.dispersion
            else:
                products = (self.root.T @ columns) ** 2
            variances[start : start + ROWS_AT_ONCE] = products.sum(axis=0)
        return variances

    def predict(self, x: Frame) -> Prediction:
        return Prediction(predicted_values(self.distribution, self.eta(x), self.positive))

    @abilities.intervals
    def intervals(self, x: Frame, kind: str, level: float) -> dict[str, Array]:
        """Return bounds for the mean or probability ("confidence"), or for a new row ("prediction")."""
        family = self.distribution
        if self.equations:
            raise SlangError("A multinomial model has no intervals.", "Leave `interval` out.")
        if kind == "prediction" and family.name != "gaussian":
            raise SlangError(
                f"A {family.name} model has no prediction interval.", 'Use `interval="confidence"`.'
            )
        variances = self.unit_variances(x, self.robust is not None)
        if len(x) and np.isnan(variances).all():
            hint = "Write the groups as `factor(g)`, or leave `interval` out."
            raise SlangError(
                "With several `fe` terms, or one and robust errors, there are no intervals.", hint
            )
        eta, reach = self.eta(x)[0], quantile(level, self.test_df) * math.sqrt(self.dispersion)
        if kind == "prediction":
            reach = reach * np.sqrt(variances * family.link.slope(eta) ** 2 + 1)
            return {"low": family.mean(eta) - reach, "high": family.mean(eta) + reach}
        return dict(zip(("low", "high"), family.link.bounds(eta, reach * np.sqrt(variances))))

    def _values(self) -> Array:
        return self._uncentred(self.coefficients.T, np.nan).T.ravel()

    def _raw_root(self) -> Array:
        return np.vstack(
            [self._uncentred(each, np.nan) for each in np.split(self.root, len(self.coefficients))]
        )

    def _covariance(self) -> Array:
        if self.robust is not None:
            return self._uncentred(self._uncentred(self.robust, np.nan).T, np.nan)
        return self.dispersion * ((root := self._raw_root()) @ root.T)

    @abilities.coef
    def coef(self) -> Table:
        if self.robust is None:
            variances = self.dispersion * (self._raw_root() ** 2).sum(axis=1)
        else:
            variances = self._covariance().diagonal()
        errors = np.sqrt(np.where(variances > 0, variances, np.nan))
        return Table.of(
            term_columns(self.names, self.equations) | wald_columns(self._values(), errors, self.test_df)
        )

    @abilities.estimates
    def estimates(self, data: Data) -> Estimates:
        about = self.layout(data.x), self.test_df, self.distribution.link.name, self.equations, self.errors
        return Estimates(self.names, self._values(), self._covariance(), *about)

    @abilities.likelihood
    def likelihood(self) -> Likelihood:
        # The Poisson is the negative binomial's limit, so the two can be compared.
        family = self.family.replace(NegativeBinomial.name, "poisson")
        scale = self.dispersion if self.distribution.is_dispersed else None
        about = self.rows, family, self.deviance, self.residual_df, scale
        return Likelihood(self.log_likelihood, self.all_parameters, *about)

    def refits(self, data: Data, layout: Layout) -> Refits:
        design = data.x.design if layout is data.x.layout else layout.design(data.x.values)
        return Refits(design, layout.design_terms, self.intercept, self.response(data))

    def _is_likelihood_apt(self, x: Frame) -> bool:
        """Tell whether fitting again gives valid tests, which robust errors and smooths rule out."""
        return self.robust is None and all(each.name in ("offset", "fe") for each in x.layout.specials)

    @abilities.profile
    def profile(self, data: Data, level: float) -> Array | None:
        if self.family == "gaussian" or self.equations or not self._is_likelihood_apt(data.x):
            return None
        reach, errors = float(quantile(level, None)), self.coef()["std_error"].values
        refits, rise = self.refits(data, self.layout(data.x)), reach**2 * self.dispersion
        return (
            refits.profile(self.kept, self._values(), reach * errors, self.deviance, rise)
            if rise > 0
            else None
        )

    @abilities.anova
    def anova(self, data: Data) -> Table:
        """Test the terms as they are added in order, or each given the others if the errors are robust."""
        layout = self.layout(data.x)
        if self.robust is not None:
            return wald_tests(self.estimates(data), data.x, 2)
        count = len(layout.terms)
        if self.family != "gaussian" or self.parameters > len(self.kept):
            return self._gain_tests(layout, *self.refits(data, layout).in_order(count))
        # With a column for every parameter, the triangular `root` gives what each adds to those before it.
        squares = np.linalg.solve(self.root, self.coefficients[0]) ** 2
        owners = column_terms(layout)[self.kept] + 1
        return self._gain_tests(
            layout, *(np.bincount(owners, each, count + 1)[1:] for each in (squares, None))
        )

    @abilities.term_tests
    def term_tests(self, data: Data, kind: int) -> Table | None:
        if not self._is_likelihood_apt(data.x):
            return None
        layout = self.layout(data.x).with_contrasts("sum") if kind == 3 else self.layout(data.x)
        fit, everything = cache(self.refits(data, layout).fit), frozenset(range(len(layout.terms)))
        changes = np.zeros((len(everything), 2))
        for term in everything:
            given = everything.difference(containing(layout, term) if kind == 2 else ())
            changes[term] = np.subtract(fit(given - {term}), fit(given))
        return self._gain_tests(layout, changes[:, 0], -changes[:, 1])

    def _gain_tests(self, layout: Layout, gains: Array, df: Array) -> Table:
        """Test gains in deviance: by F where the dispersion is estimated, else by likelihood ratios."""
        gains = np.where(df > 0, gains.clip(0), 0)
        statistic = ratio(gains, df * self.dispersion if self.test_df is not None else df > 0)
        columns = {"deviance": np.append(gains, self.deviance)}
        if self.family == "gaussian":
            columns = {"sum_sq": columns["deviance"], "mean_sq": np.append(ratio(gains, df), self.dispersion)}
        return Table.of(
            {
                "term": Column.of([*(term.label for term in layout.terms), "Residuals"]),
                "df": np.append(df, self.residual_df),
                **columns,
                "statistic": np.append(statistic, np.nan),
                "p_value": np.append(p_value(statistic, df, self.test_df), np.nan),
            }
        )

    @abilities.glance
    def glance(self) -> Table:
        row: dict[str, float] = {"n": self.rows}
        if self.family == "gaussian":
            unexplained = float(ratio(self.deviance, self.null_deviance))
            row["r2"] = 1 - unexplained
            row["adj_r2"] = 1 - unexplained * float(ratio(self.rows - self.intercept, self.residual_df))
            row["sigma"] = math.sqrt(self.dispersion)
        row |= {"aic": self.aic, "bic": self.aic + (math.log(self.rows) - 2) * self.all_parameters}
        row |= {"loglik": self.log_likelihood, "deviance": self.deviance}
        if self.family != "gaussian":
            row |= {"null_deviance": self.null_deviance, "dispersion": self.dispersion}
        if self.theta is not None:
            row["theta"] = self.theta
        return Table.from_rows([row | self._overall_test() | {"df_residual": self.residual_df}])

    def _overall_test(self) -> dict[str, float]:
        deviance, size = self.baseline()
        df = self.parameters - size
        squares = float(ratio(max(deviance - self.deviance, 0), self.dispersion))
        if self.robust is not None:
            slopes = slice(len(self.robust) - int(df), None)
            values = self.coefficients[0, slopes]
            squares = wald(values, self.robust[slopes, slopes]) if len(values) == df else np.nan
        statistic = ratio(squares, df if self.test_df is not None else df > 0)
        return {
            "statistic": float(statistic),
            "df": df,
            "p_value": float(p_value(statistic, df, self.test_df)),
        }

    @abilities.residuals
    def residuals(self, data: Data) -> Table:
        """Return deviance, Pearson, standardised and studentised residuals, and each row's influence."""
        response, eta = self.response(data), self.eta(data.x)
        family, rows = response.family, np.arange(1, len(data) + 1)
        mean = family.mean(eta)
        sizes = np.sqrt(response.weights * family.deviances(response.y, eta).clip(0))
        if self.equations:
            own = predicted_values(family, eta, None)[rows - 1, data.y]
            return Table.of({"row": rows, "fitted": own, "residual": sizes})
        errors, curvatures = (response.y - mean)[0], family.derivatives(response.y, eta)[0][0]
        leverage = np.minimum(response.weights * curvatures * self.unit_variances(data.x), 1)
        free = np.where(leverage < 1 - 1e-10, 1 - leverage, np.nan)
        pearson = errors * np.sqrt(response.weights / family.variance(mean)[0])
        standardised = ratio(np.sign(errors) * sizes, np.sqrt(self.dispersion * free))
        left_out = {}
        if self.family == "gaussian":
            shrinkage = ratio(self.residual_df - 1, self.residual_df - standardised**2)
            left_out["studentised"] = standardised * np.sqrt(shrinkage.clip(0))
        return Table.of(
            {
                "row": rows,
                "fitted": mean[0],
                "residual": errors if self.family == "gaussian" else np.sign(errors) * sizes,
                "standardised": standardised,
                "leverage": leverage,
                "cooks_distance": ratio((pearson / free) ** 2 * leverage, self.dispersion * self.parameters),
                "pearson": pearson,
                **left_out,
            }
        )
