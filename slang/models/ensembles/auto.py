"""This module declares `auto`, which fits a portfolio of models and weighs them."""

from __future__ import annotations

import numpy as np

from slang.core.params import ColumnName, Number
from slang.formula.frame import Data
from slang.models.ensembles.blend import Blend
from slang.models.learner import Learner


@Learner(
    model=Blend,
    params={
        "time": Number(
            "The seconds that each fit may take, in which it tries more members.", None, above=0, high=86_400
        ),
        "weights": ColumnName("A column of row weights.", None),
    },
    missing="keep",
    design=False,
    summary=("members",),
    effort=100,
    example='data("iris")\nSpecies ~ . | auto | holdout(0.3); scores; members',
)
def auto(data: Data, rng: np.random.Generator, time: float | None, weights: str | None) -> Blend:
    """Builds the best model that it can: boosted trees and smooth models, weighed on inner folds.

    Without `time`, the result depends only on the rows and the seed.
    """
    from slang.models.ensembles._portfolio import fit_portfolio

    return fit_portfolio(data, rng, time)
