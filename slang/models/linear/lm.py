"""This module defines the `lm` learner."""

import numpy as np

from slang.core.params import ColumnName
from slang.formula.frame import Data
from slang.models.learner import Learner
from slang.models.linear.model import Regression, regress

WEIGHTS = ColumnName("A column that says how much each row counts. If absent, all rows count equally.", None)


@Learner(
    model=Regression,
    params={"weights": WEIGHTS},
    targets=("numbers",),
    missing="complete",
    intercept=True,
    accepts=("offset",),
    summary=("coef", "glance"),
    example='data("mtcars")\nmpg ~ wt + hp | lm | coef; anova',
)
def lm(data: Data, rng: np.random.Generator, weights: str | None) -> Regression:
    """Fits a linear regression by least squares, as R's `lm` does."""
    return regress(data, "gaussian")
