"""This module makes a network's inputs from the model matrix. A wide factor makes them sparse."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.parallel import importing
from slang.data.table import Array
from slang.formula.frame import Frame
from slang.models.inputs import Scaling, columns_by_content
from slang.models.wide_factor import WideFactor


def scaling_and_order(x: Frame) -> tuple[Scaling, Array]:
    """Learn how to scale the model matrix, and order its columns by their content."""
    if not (wide := WideFactor.of(x)):
        return Scaling.of_design(x.design), columns_by_content(x.design)
    rest, counts = Scaling.of_design(wide.rest), wide.sums()
    varies = (counts > 0) & (counts < len(x))
    scaling = Scaling(wide.joined(rest.centre, counts == len(x)), wide.joined(rest.factor, varies))
    return scaling, columns_by_content(wide.sparse())


def scaled_design(x: Frame, scaling: Scaling) -> Any:
    if not (wide := WideFactor.of(x)):
        return scaling(x.design)
    return (replace(wide, rest=wide.rest - scaling.centre[~wide.own]).sparse() * scaling.factor).tocsr()


def input_layer(scaled: Any, order: Array, dtype: type) -> Any:
    """Return a row for each column in `order`, and then a row of ones for the bias."""
    ones = np.ones((1, scaled.shape[0]))
    if isinstance(scaled, np.ndarray):
        return np.ascontiguousarray(np.vstack([scaled.T[order], ones]), dtype)
    with importing:
        from scipy import sparse

    return sparse.vstack([scaled.T[order], sparse.coo_array(ones)], "csc", dtype)
