"""The tails that need no import agree with scipy's."""

import math

import numpy as np
import pytest
from scipy import special

from slang.tasks.tails import f_tail, fair_coin_tail, t_quantile


def test_tails_agree_with_scipy():
    rng = np.random.default_rng(1)
    for _ in range(1000):
        statistic, df, residual_df = (10 ** rng.uniform([-8, 0, 0], [4, 2, 5])).tolist()
        for each in (1, df):
            expected = special.fdtrc(each, residual_df, statistic)
            assert f_tail(statistic, each, residual_df) == pytest.approx(expected, rel=1e-8, abs=1e-250)
        level = 1 - 10 ** rng.uniform(-6, -0.3)
        expected = -special.stdtrit(residual_df, (1 - level) / 2)
        assert t_quantile(level, residual_df) == pytest.approx(expected, rel=1e-8)
        tosses = int(residual_df)
        heads = int(rng.binomial(tosses, 0.49))
        assert fair_coin_tail(heads, tosses) == pytest.approx(special.bdtr(heads, tosses, 0.5), rel=1e-8)


def test_the_ends_of_the_tails():
    assert [f_tail(each, 1, 5) for each in (0, 1e-320, math.inf)] == [1, 1, 0]
    assert math.isnan(f_tail(math.nan, 1, 5))
    assert fair_coin_tail(0, 0) == 1
