"""This module defines the `lmer` and `glmer` learners."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Flag
from slang.formula.frame import Data
from slang.models.learner import Learner
from slang.models.linear.families import FAMILIES
from slang.models.linear.glm import LINKED_FAMILY, resolve_family
from slang.models.linear.lm import SUBSET, WEIGHTS
from slang.models.mixed.fit import fit_mixed
from slang.models.mixed.model import Mixed
from slang.models.mixed.terms import RANDOM, check_groupings, groupings_of


def _check_terms(data: Data, name: str, otherwise: str) -> None:
    if not (groupings := groupings_of(data.x)):
        message = f"`{name}` needs a random term in the formula, such as `(1 | g)`."
        raise SlangError(message, f"Without one, use `{otherwise}`.")
    check_groupings(groupings, len(data), has_residual=name == "lmer")


def _resolve_linear(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    _check_terms(data, "lmer", "lm")
    return params


def _resolve_generalised(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    _check_terms(data, "glmer", "glm")
    if len(data.classes) > 2:
        message = f"`glmer` takes counts or two classes, but the target has {len(data.classes):,} classes."
        raise SlangError(message, "Compare the target with one class.")
    params = resolve_family(data, params)
    if FAMILIES[params["family"]].name not in ("binomial", "poisson"):
        hint = "For normal errors use `lmer`. For overdispersion, add a random intercept for each row."
        raise SlangError("`glmer` needs `family=binomial` or `family=poisson`.", hint)
    return params


@Learner(
    model=Mixed,
    params={
        "REML": Flag("Whether to fit by restricted maximum likelihood, and not by maximum likelihood.", True),
        "weights": WEIGHTS,
        "subset": SUBSET,
    },
    targets=("numbers",),
    missing="complete",
    intercept=True,
    accepts=(*RANDOM, "offset"),
    resolve_params=_resolve_linear,
    summary=("coef", "variances", "glance"),
    effort=30,
    example='data("airquality")\nOzone ~ Wind + (1 | Month) | lmer | coef; variances',
)
def lmer(data: Data, rng: np.random.Generator, REML: bool, weights: str | None, subset: Any) -> Mixed:
    """Fits a linear mixed model, as lme4's `lmer` does, with lmerTest's degrees of freedom."""
    return fit_mixed(data, "gaussian", REML)


@Learner(
    model=Mixed,
    params={
        "family": replace(
            LINKED_FAMILY, doc="`binomial` or `poisson`, with any link. If absent, binomial for two classes."
        ),
        "weights": WEIGHTS,
        "subset": SUBSET,
    },
    missing="complete",
    intercept=True,
    accepts=(*RANDOM, "offset"),
    resolve_params=_resolve_generalised,
    summary=("coef", "variances", "glance"),
    effort=100,
    example='data("airquality")\nOzone ~ Wind + (1 | Month) | glmer(family=poisson) | coef; variances',
)
def glmer(data: Data, rng: np.random.Generator, family: str, weights: str | None, subset: Any) -> Mixed:
    """Fits a binomial or Poisson mixed model by the Laplace approximation, as lme4's `glmer` does."""
    return fit_mixed(data, family, restricted=False)
