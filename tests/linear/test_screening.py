"""The screen of a wide penalised fit admits exactly the columns that a pass over all of them would."""

import numpy as np
import pytest

from slang.models.linear.screening import Screen
from slang.models.linear.shrinkage import StandardisedDesign


@pytest.mark.parametrize("size", [1e-60, 1.0, 1e60])
def test_a_screen_misses_no_column(size):
    rng = np.random.default_rng(1)
    z, pulls = rng.normal(size=(600, 30)), size * rng.normal(size=(3, 30))
    screen = Screen(StandardisedDesign(z, np.zeros(600), np.ones(600), False), 3)
    for move in rng.choice([0, 1e-9, 1e-3, 0.05, 1], 100):
        pulls = pulls + size * move * rng.normal(size=pulls.shape)
        slopes, beta = np.abs(pulls @ z.T), rng.random((3, 600)) < 0.02
        # Some penalties are nearer to their slopes than single precision can tell.
        l1 = np.full(slopes.shape, np.quantile(slopes, 0.999))
        l1[:, :5] = slopes[:, :5] * (1 + rng.choice([-1e-10, 1e-10], (3, 5)))
        assert np.array_equal(screen.working(beta, pulls, l1), beta | (slopes > l1))
