"""This module defines the `glm` learner."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from slang.core.params import Choice
from slang.formula.frame import Data
from slang.models.learner import Learner
from slang.models.linear.families import family_for
from slang.models.linear.lm import WEIGHTS
from slang.models.linear.model import Regression, regress

FAMILY = Choice(
    "The target's distribution. If absent, binomial for two classes, multinomial for more, else gaussian.",
    None,
    words=("gaussian", "binomial", "poisson", "multinomial"),
)


def resolve_family(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    return {**params, "family": family_for(data, params["family"])}


@Learner(
    model=Regression,
    params={"family": FAMILY, "weights": WEIGHTS},
    missing="complete",
    intercept=True,
    accepts=("offset",),
    resolve_params=resolve_family,
    summary=("coef", "glance"),
    effort=5,
    example='data("mtcars")\nam ~ hp + wt | glm | coef',
)
def glm(data: Data, rng: np.random.Generator, family: str, weights: str | None) -> Regression:
    """Fits a logistic, multinomial or Poisson regression with no penalty, as R's `glm` and `multinom` do."""
    return regress(data, family)
