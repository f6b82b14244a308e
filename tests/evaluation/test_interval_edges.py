import numpy as np
import pandas as pd
import pytest

import slang


def bounds(study, training, new):
    source = f'data(d)\nfit <- {study}\npredict(fit, new, interval="prediction", level=0.9)'
    return slang.run(source, values={"d": training, "new": new}).table("predict")


def grouped(seed, names, size):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=len(names) * size)
    y = x + np.repeat(rng.normal(0, 4, len(names)), size) + rng.normal(size=len(x))
    return pd.DataFrame({"g": np.repeat(names, size), "x": x, "y": y})


@pytest.mark.parametrize(("step", "back"), [("", np.asarray), ("target(log) |> ", lambda y: np.exp(y / 9))])
def test_a_mixed_model_s_intervals_cover_new_groups(step, back):
    training, new = grouped(1, np.arange(60), 8), grouped(2, np.arange(100, 600), 1)
    training, new = (each.assign(y=back(each.y)) for each in (training, new))
    made = bounds(f"y ~ x + (1 | g) | {step}lmer", training, pd.concat([new, training], ignore_index=True))
    unseen, seen = made[: len(new)], made[len(new) :]
    assert 0.8 < new.y.between(unseen.low, unseen.high).mean() < 0.97
    assert (seen.high - seen.low).mean() < (unseen.high - unseen.low).mean() / 2


def test_an_interval_stops_at_zero_only_if_no_target_is_negative():
    x = np.linspace(-2, 2, 100)
    counts = pd.DataFrame({"x": x, "y": np.random.default_rng(1).poisson(np.exp(x))})
    assert bounds("y ~ x | glm(family=poisson)", counts, counts).low.min() == 0
    assert bounds("y ~ x | null", counts.assign(y=counts.y - 1), counts).low.max() < 0
