"""This module defines the `glm` learner."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from slang.core.errors import SlangError, listing
from slang.core.params import Called, Choice
from slang.formula.frame import Data
from slang.models.learner import Learner
from slang.models.linear.absorbed import fixed_effects
from slang.models.linear.families import FAMILIES, family_for
from slang.models.linear.lm import OPTIONS, check_options
from slang.models.linear.model import Regression
from slang.models.linear.regress import regress

FAMILY = Choice(
    "The target's distribution. If absent, binomial for two classes, multinomial for more, else gaussian.",
    None,
    words=("gaussian", "binomial", "poisson", "multinomial"),
)

QUASI = {"constant": "gaussian", "mu(1-mu)": "quasibinomial", "mu": "quasipoisson"}
QUASI |= {"mu^2": "Gamma", "mu^3": "inverse.gaussian"}


def _linked(name: str, arguments: dict[str | int, str]) -> str:
    """Return the name in `FAMILIES` of a call such as `binomial(link="probit")`."""
    link = arguments.pop("link", None) or arguments.pop(0, None)
    if name == "quasi":
        variance = Choice("", words=tuple(QUASI)).checked("variance", arguments.pop("variance", "constant"))
        name, link = QUASI[variance], link or "identity"
    if arguments:
        raise SlangError(f"`{name}` takes only a link.", f'Write `{name}(link="{FAMILIES[name].links[0]}")`.')
    links = FAMILIES[name].links
    if link not in (None, *links):
        raise SlangError(f"The {name} family has no link `{link}`.", f"It takes {listing(links, 9)}.")
    return name if link in (None, links[0]) else f"{name}({link})"


LINKED_FAMILY = Called(
    f'{FAMILY.doc} It can take a link, as in `binomial(link="probit")`.',
    None,
    words=(*(name for name in FAMILIES if "(" not in name), "quasi"),
    read=_linked,
    results=tuple(FAMILIES),
)


def resolve_family(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    return {**params, "family": family_for(data, params["family"])}


def resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    params = resolve_family(data, check_options(data, params))
    if fixed_effects(data.x.layout) and params["family"] not in ("gaussian", "poisson", "quasipoisson"):
        message = f"`fe` is for the gaussian, poisson and quasipoisson families, not {params['family']}."
        raise SlangError(message, "Write the groups as `factor(g)`.")
    return params


@Learner(
    model=Regression,
    params={"family": LINKED_FAMILY, **OPTIONS},
    missing="complete",
    intercept=True,
    accepts=("offset", "fe"),
    resolve_params=resolve_params,
    summary=("coef", "glance"),
    effort=5,
    example='data("mtcars")\nam ~ hp + wt | glm | coef',
)
def glm(
    data: Data, rng: np.random.Generator, family: str, weights: str | None, subset: Any, **options: Any
) -> Regression:
    """Fits a generalised linear model, such as a logistic or Poisson one, as R's `glm` and `multinom` do."""
    return regress(data, family, **options)
