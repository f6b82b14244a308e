"""This module defines the `lm` learner, and the parameters that it shares with other regressions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Choice, ColumnName, Param, Quoted
from slang.formula.frame import Data
from slang.models.learner import Learner
from slang.models.linear.model import Regression
from slang.models.linear.regress import regress

WEIGHTS = ColumnName(
    "A column, or an expression, that says how much each row counts. If absent, all rows count equally.", None
)
SUBSET = Quoted("The rows for the study to use: a condition, or their positions. If absent, all.", None)
OPTIONS: dict[str, Param] = {
    "weights": WEIGHTS,
    "subset": SUBSET,
    "se": Choice(
        "Standard errors that allow for unequal variances. If absent, the usual ones.",
        None,
        words=("HC0", "HC1", "HC2", "HC3"),
    ),
    "cluster": ColumnName(
        "The column, or columns, within whose groups the errors may be correlated.", None, many=True
    ),
    "contrasts": Choice(
        "Whether a factor's levels are compared with the first, or with their mean.",
        "treatment",
        words=("treatment", "sum", "contr.treatment", "contr.sum"),
    ),
}


def check_options(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if params.get("cluster") and params["se"] in ("HC2", "HC3"):
        raise SlangError(
            f"Clustered errors cannot be {params['se']}.", 'Leave `se` out, or use "HC0" or "HC1".'
        )
    return params


@Learner(
    model=Regression,
    params=OPTIONS,
    targets=("numbers",),
    missing="complete",
    intercept=True,
    accepts=("offset", "fe"),
    resolve_params=check_options,
    summary=("coef", "glance"),
    example='data("mtcars")\nmpg ~ wt + hp | lm | coef; anova',
)
def lm(data: Data, rng: np.random.Generator, weights: str | None, subset: Any, **options: Any) -> Regression:
    """Fits a linear regression by least squares, as R's `lm` does."""
    return regress(data, "gaussian", **options)
