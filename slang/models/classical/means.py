"""This module defines `t.test`."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError
from slang.core.parallel import importing
from slang.core.params import Flag
from slang.formula.frame import Data
from slang.models.classical.outcome import (
    ALTERNATIVE,
    LEVEL,
    MU,
    PAIRED,
    ClassicalTest,
    TestOutcome,
    bounds,
    one_or_two_samples,
    outcome,
    sided,
)


@ClassicalTest(
    name="t.test",
    params={
        "alternative": ALTERNATIVE,
        "mu": MU,
        "paired": PAIRED,
        "var.equal": Flag("Whether the two groups are taken to have one variance.", False),
        "conf.level": LEVEL,
    },
    example='data("mtcars")\nmpg ~ am | t.test',
)
def t_test(
    data: Data,
    rng: np.random.Generator,
    alternative: str,
    mu: float,
    paired: bool,
    var_equal: bool,
    conf_level: float,
) -> TestOutcome:
    """Tests the mean of `y ~ 1` or `Pair(a, b) ~ 1`, or by Welch's method the two means of `y ~ group`."""
    with importing:
        from scipy import special

    samples, contrast = one_or_two_samples(data, paired)
    sizes, means = np.array([len(each) for each in samples]), np.array([each.mean() for each in samples])
    squares = np.array([np.square(each - each.mean()).sum() for each in samples])
    df, welch = (sizes - 1).sum(), len(samples) == 2 and not var_equal
    if not df or (welch and sizes.min() < 2):
        raise SlangError("There are too few values to estimate a variance.")
    variances = (squares / (sizes - 1) if welch else squares.sum() / df) / sizes
    estimate, error = means[0] - means[1:].sum(), np.sqrt(variances.sum())
    if error <= 10 * np.finfo(float).eps * np.abs(means).max():
        raise SlangError("The values do not vary, so there is no t statistic.")
    if welch:
        df = error**4 / (variances**2 / (sizes - 1)).sum()
    statistic = (estimate - mu) / error
    kind = "Paired" if paired else "One-sample" if len(samples) == 1 else "Welch" if welch else "Two-sample"
    return outcome(
        f"{kind} t-test",
        statistic,
        df,
        sided(alternative, special.stdtr(df, statistic), special.stdtr(df, -statistic)),
        **contrast,
        estimate=estimate,
        std_error=error,
        **bounds(
            alternative,
            conf_level,
            lambda side, tail: estimate + side * error * special.stdtrit(df, 1 - tail),
        ),
    )
