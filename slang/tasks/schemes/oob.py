"""This module defines the `oob` scheme, which scores a forest out of bag."""

import numpy as np

from slang.tasks.schemes import Resampling, Sample, Scheme


@Scheme(on="oob", example='data("iris")\nSpecies ~ . | rf(ntree=100) | oob')
def oob(sample: Sample, rng: np.random.Generator) -> Resampling:
    """Scores a forest on each training row with the trees that did not see it."""
    return Resampling((), "out of bag")
