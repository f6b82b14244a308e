"""This module defines the `pca` learner."""

from __future__ import annotations

import numpy as np

from slang.formula.frame import Data
from slang.models.learner import Learner
from slang.models.unsupervised.axes import COMPONENTS, SCALE, PrincipalAxes, fit_axes, resolve_axes
from slang.models.unsupervised.points import training_points


@Learner(
    params={"k": COMPONENTS, "scale": SCALE},
    aliases=("prcomp",),
    model=PrincipalAxes,
    targets=("none",),
    design=False,
    shares=("k",),
    resolve_params=resolve_axes,
    summary=("components", "loadings"),
    example='data("usarrests")\n~ . | pca(scale=TRUE)',
)
def pca(data: Data, rng: np.random.Generator, k: tuple[int | None, ...], scale: bool) -> list[PrincipalAxes]:
    """Finds the principal components, which are the directions along which the rows vary most."""
    return fit_axes(*training_points(data.x, scale), k, centered=True, scaled=scale)
