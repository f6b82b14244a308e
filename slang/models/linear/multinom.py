"""This module defines the `multinom` learner."""

import numpy as np

from slang.formula.frame import Data
from slang.models.learner import Learner
from slang.models.linear.lm import WEIGHTS
from slang.models.linear.model import Regression
from slang.models.linear.regress import regress


@Learner(
    model=Regression,
    params={"weights": WEIGHTS},
    targets=("classes",),
    asks_for=lambda params: "classes",
    missing="complete",
    intercept=True,
    summary=("coef", "glance"),
    effort=5,
    example='data("mtcars")\ngear ~ wt | multinom | coef',
)
def multinom(data: Data, rng: np.random.Generator, weights: str | None) -> Regression:
    """Fits a multinomial logistic regression, as R's `multinom` does. Each number of a target is a class."""
    return regress(data, "binomial" if len(data.classes) == 2 else "multinomial")
