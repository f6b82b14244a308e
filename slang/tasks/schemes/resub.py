"""This module defines the `resub` scheme, which scores a model on its training rows."""

import numpy as np

from slang.tasks.schemes import Resampling, Sample, Scheme


@Scheme(on="train", example='data("iris")\nSpecies ~ . | rpart | cv(5); resub')
def resub(sample: Sample, rng: np.random.Generator) -> Resampling:
    """Scores the fitted model on its own training rows. That score is optimistic, so it says little alone."""
    return Resampling((), "training rows")
