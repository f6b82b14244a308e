"""This module defines the `svd` learner."""

from __future__ import annotations

import numpy as np

from slang.formula.frame import Data
from slang.models.learner import Learner
from slang.models.unsupervised.axes import COMPONENTS, PrincipalAxes, fit_axes, resolve_axes
from slang.models.unsupervised.points import training_points


@Learner(
    params={"k": COMPONENTS},
    model=PrincipalAxes,
    targets=("none",),
    design=False,
    shares=("k",),
    resolve_params=resolve_axes,
    summary=("components", "loadings"),
    example='data("iris")\n~ . - Species | svd(k=2) | components; coordinates',
)
def svd(data: Data, rng: np.random.Generator, k: tuple[int | None, ...]) -> list[PrincipalAxes]:
    """Finds the singular value decomposition X = UDV' of uncentred X. Loadings are V, coordinates UD."""
    return fit_axes(*training_points(data.x), k, centered=False)
