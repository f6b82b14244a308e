"""This module defines what a model tells the reports that test it: its estimates and its likelihood."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.layout import Layout

INTERCEPT = "(Intercept)"


@stored("inference.estimates")
@dataclass(frozen=True, eq=False)
class Estimates:
    """`Estimates` are a model's coefficients with their covariance.

    names       each coefficient's name. Those named in `layout.design_names`, or `INTERCEPT`, multiply that
                column of the model matrix. Others, such as a scale or a threshold, belong to no term.
    values      the coefficients, with NaN for an aliased one
    covariance  their covariance matrix, with NaN in the row and column of an aliased one
    layout      the layout of the model's terms, which is usually `data.x.layout`
    df          the degrees of freedom of t and F tests, as one number or one for each coefficient. With
                None the tests are normal and chi-squared.
    link        the name, in `families.LINKS`, of the function that links the mean to the linear predictor
    equations   the classes of a model with an equation for each. `values` lists `names` once for each.
    robust      the words for a covariance that does not come from the likelihood, such as "clustered by firm"
    latent      whether the linear predictor is that of an unseen variable, which no link turns into a mean
    """

    names: tuple[str, ...]
    values: Array
    covariance: Array
    layout: Layout
    df: float | Array | None = None
    link: str = "identity"
    equations: tuple[str, ...] = ()
    robust: str = ""
    latent: bool = False

    @property
    def errors(self) -> Array:
        variances = self.covariance.diagonal()
        return np.sqrt(np.where(variances > 0, variances, np.nan))

    @property
    def terms(self) -> Array:
        """Return the position in `layout.terms` of each coefficient's term, or -1 if it has none."""
        owners = dict(zip(self.layout.design_names, self.layout.design_terms.tolist()))
        return np.array([owners.get(name, -1) for name in self.names] * max(len(self.equations), 1), np.intp)

    def df_of(self, combinations: Array) -> float | None:
        """Return the denominator's degrees of freedom in the joint test that `combinations @ values` is 0.

        It is the least among the coefficients involved. Override it for a rule such as Satterthwaite's.
        """
        if self.df is None:
            return None
        each = np.broadcast_to(self.df, self.values.shape)
        return float(np.nanmin(each[combinations.any(axis=0)], initial=np.nanmax(each)))


@stored("inference.likelihood")
@dataclass(frozen=True, eq=False)
class Likelihood:
    """A `Likelihood` is what nested models are compared by.

    value       the maximised log-likelihood: not a restricted one, and NaN for a quasi-likelihood
    parameters  how many parameters were estimated, counted as for AIC
    rows        how many rows were fitted
    family      models can be compared only if they agree in this, such as "poisson" or "cox"
    deviance, residual_df, dispersion
                those of a GLM. With a `dispersion`, given only if it was estimated, the test is an F test.
    """

    value: float
    parameters: float
    rows: int
    family: str
    deviance: float | None = None
    residual_df: float | None = None
    dispersion: float | None = None
