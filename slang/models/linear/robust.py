"""This module has what `rq` and `rlm` share: their fitted model, and the columns that they are fitted on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.estimates import INTERCEPT, Estimates
from slang.models.learner import Model
from slang.models.linear.basis import independent_columns
from slang.models.linear.inference import coefficient_table, quantile
from slang.tasks.prediction import Prediction


def orthonormal(data: Data, intercept: bool, weights: Array | None) -> tuple[Array, Array]:
    """Return columns that span the model matrix and are orthonormal under the weights.

    The second matrix turns their coefficients into the model matrix's, with NaN for an aliased column.
    """
    basis = independent_columns(data.x.design, intercept, weights)
    names = (INTERCEPT,)[:intercept] + data.x.layout.design_names
    if not names:
        raise SlangError("The formula has no term and no intercept, so there is nothing to fit.")
    back = np.full((len(names), len(basis.kept)), np.nan)
    back[basis.kept] = basis.unmixed(basis.whitener)
    if intercept:
        back[0] -= basis.centre[basis.kept] @ back[basis.kept]
    if aliased := [names[at] for at in np.setdiff1d(np.arange(len(names)), basis.kept)]:
        note("Some coefficients are NA, because earlier terms determine their columns", aliased)
    return basis.z.T @ basis.whitener, back


def weighted_problem(data: Data, scales: Array | None) -> tuple[Array, Array, Array]:
    """Return orthonormal columns and the target, with each row multiplied by its scale, and the way back."""
    scales = np.ones(len(data)) if scales is None else scales
    x, back = orthonormal(data, data.x.layout.intercept, scales**2)
    y, used = data.y if data.x.offset is None else data.y - data.x.offset, scales > 0
    return (x * scales[:, None])[used], (y * scales)[used], back


@stored("robust")
@dataclass(frozen=True, eq=False)
class RobustRegression(Model):
    """A `RobustRegression` is a fitted `rq` or `rlm` model. `figures` is its row of the `glance` report."""

    found: Estimates
    figures: dict[str, float]

    @staticmethod
    def of(data: Data, back: Array, values: Array, covariance: Array, **figures: float) -> RobustRegression:
        """Make the model from the coefficients and covariance of orthonormal columns."""
        layout, df = data.x.layout, figures["n"] - len(values)
        names = (INTERCEPT,)[: layout.intercept] + layout.design_names
        found = Estimates(names, back @ values, back @ covariance @ back.T, layout, float(df))
        return RobustRegression(
            found, {name: float(each) for name, each in (figures | {"df_residual": df}).items()}
        )

    def _columns(self, x: Frame) -> Array:
        return np.column_stack([np.ones((len(x), int(self.found.layout.intercept))), x.design])

    def predict(self, x: Frame) -> Prediction:
        values = self._columns(x) @ np.nan_to_num(self.found.values)
        return Prediction(values if x.offset is None else values + x.offset)

    @abilities.intervals
    def intervals(self, x: Frame, kind: str, level: float) -> dict[str, Array]:
        if kind != "confidence":
            raise SlangError("This model has no prediction interval.", 'Use `interval="confidence"`.')
        kept = ~np.isnan(self.found.values)
        columns, middle = self._columns(x)[:, kept], self.predict(x).values
        variances = ((columns @ self.found.covariance[np.ix_(kept, kept)]) * columns).sum(axis=1)
        reach = quantile(level, self.found.df) * np.sqrt(variances.clip(0))
        return {"low": middle - reach, "high": middle + reach}

    @abilities.estimates
    def estimates(self) -> Estimates:
        return self.found

    @abilities.coef
    def coef(self) -> Table:
        return coefficient_table(self.found)

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([self.figures])

    @abilities.residuals
    def residuals(self, data: Data) -> Table:
        fitted = self.predict(data.x).values
        return Table.of({"row": np.arange(1, len(data) + 1), "fitted": fitted, "residual": data.y - fitted})
