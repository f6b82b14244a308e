"""This module translates linear and generalised linear models."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from slang.data.table import Array
from slang.engine.export import graph
from slang.engine.export.graph import Value, choose, clipped, exp, lifted, recode, refusal, total
from slang.engine.export.steps import Variables, weighted_sum
from slang.formula.layout import Layout
from slang.models.linear.absorbed import Absorbed, slopes_layout
from slang.models.linear.families import FAMILIES, Binomial, Family, Multinomial
from slang.models.linear.model import Regression
from slang.models.linear.shrinkage import ShrinkageModel


def regression(model: Regression, x: Variables) -> list[Value]:
    etas = _etas(model.raw_coefficients, model.intercept, x, model.layout(x.empty))
    if isinstance(model.distribution, Multinomial):
        return graph.softmax([lifted(0), *etas])
    return _means(model.distribution, etas[0], model.positive)


def absorbed(model: Absorbed, x: Variables) -> list[Value]:
    (eta,) = _etas(model.raw_coefficients, False, x, slopes_layout(model.layout(x.empty), model.term))
    effects = (recode(x.values[at], each) for at, each in zip(model.factors, model.effects))
    return _means(model.distribution, eta + total(effects), model.positive)


def shrunken(model: ShrinkageModel, x: Variables) -> list[Value]:
    etas = _etas(model.coefficients, model.intercept, x, x.layout)
    return graph.softmax(etas) if model.equations else _means(FAMILIES[model.family], etas[0], model.positive)


def _etas(coefficients: Array, intercept: bool, x: Variables, layout: Layout) -> list[Value]:
    return [
        weighted_sum(x.values, layout, own[intercept:]) + (own[0] if intercept else 0) + (x.offset or 0)
        for own in coefficients
    ]


def _means(family: Family, eta: Value, positive: int | None) -> list[Value]:
    if family.link.name not in INVERSE_LINKS:
        raise refusal(f"The {family.link.name} link")
    mean = INVERSE_LINKS[family.link.name](eta)
    if isinstance(family, Binomial):
        mean = clipped(mean, 0, 1)
    return [mean] if positive is None else [1 - mean, mean] if positive else [mean, 1 - mean]


def _normal_share(eta: Value) -> Value:
    """Return the normal distribution function, which not all databases have, to within 1e-12."""
    from scipy.special import erfcx

    # The tail divided by exp(-x^2 / 2) is close to a polynomial in t, which runs from -1 to 1.
    series = np.polynomial.Chebyshev.interpolate(
        lambda t: erfcx(4 * (1 + t) / (1 - t) / math.sqrt(2)) / 2, 18
    )
    t, fitted = (abs(eta) - 4) / (abs(eta) + 4), lifted(0)
    for coefficient in np.polynomial.chebyshev.cheb2poly(series.coef)[::-1].tolist():
        fitted = fitted * t + coefficient
    tail = choose(abs(eta) > 30, 0, exp(eta * eta / -2)) * fitted
    return choose(eta < 0, tail, 1 - tail)


INVERSE_LINKS: dict[str, Callable[[Value], Value]] = {
    "identity": lambda eta: eta,
    "log": lambda eta: exp(clipped(eta, high=300)),
    "logit": graph.logistic,
    "probit": _normal_share,
    "cloglog": lambda eta: 1 - exp(-exp(eta)),
    "sqrt": lambda eta: eta * eta,
    "inverse": lambda eta: lifted(1) / eta,
    "1/mu^2": lambda eta: graph.power(eta, -0.5),
}
