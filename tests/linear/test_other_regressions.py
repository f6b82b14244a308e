"""`rq`, `rlm` and `polr`. Reference values are from quantreg and MASS under R 4.2."""

import numpy as np
import pytest
from support import fit, make_data, notes_of, run_spec, tables_of

from slang.session.session import Session


@pytest.mark.parametrize(
    ("study", "expected"),
    [
        ("mpg ~ wt + hp | rq(tau=0.3)", [36.1114, -4.33053, -0.0252334, 1.48247, 0.84137, 0.0152404]),
        (
            "mpg ~ wt + hp | rq(tau=0.3, se=ker, weights=carb)",
            [31.9013, -3.22703, -0.0222411, 3.24733, 1.02656, 0.0187425],
        ),
        ("mpg ~ wt + hp | rlm(weights=carb)", [35.398, -3.74281, -0.0252385, 1.44818, 0.467319, 0.0058567]),
        (
            "mpg ~ wt + hp | rlm(psi=psi.bisquare)",
            [36.2779, -3.81272, -0.0291571, 1.55173, 0.614112, 0.00876396],
        ),
        (
            "mpg ~ wt + hp | rlm(psi=psi.hampel)",
            [36.8724, -3.89268, -0.0302234, 1.50978, 0.597508, 0.00852701],
        ),
        (
            "gear ~ wt + vs | polr(method=logistic, weights=carb)",
            [-1.82349, -0.575999, -6.59509, -4.71133, 0.369162, 0.483535, 1.32174, 1.21184],
        ),
        (
            "gear ~ wt + vs | polr(method=probit, weights=carb)",
            [-1.13744, -0.46469, -4.16305, -3.03339, 0.212479, 0.298138, 0.769414, 0.715925],
        ),
        (
            "gear ~ wt + vs | polr(method=cloglog, weights=carb)",
            [-1.15689, -0.681107, -4.75446, -3.57207, 0.230041, 0.300292, 0.870514, 0.804947],
        ),
        (
            "gear ~ wt + vs | polr(method=loglog, weights=carb)",
            [-1.32621, -0.398714, -4.38189, -2.93995, 0.254249, 0.377227, 0.900843, 0.825933],
        ),
    ],
)
def test_estimates_and_errors_agree_with_r(study, expected):
    (table,) = tables_of(run_spec(f"data(mtcars)\n{study} | coef"), "coef")
    assert [*table["estimate"].values, *table["std_error"].values] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("tau", [0.02, 0.5, 0.9])
def test_a_quantile_has_its_share_of_rows_below_it(tau):
    rng = np.random.default_rng(1)
    x = rng.normal(1e6, size=501)
    data = make_data({"x": x, "twice": 2 * x, "y": x + rng.standard_cauchy(501)}, "y")
    residuals = data.y - fit("rq", data, tau=tau).predict(data.x).values
    assert (residuals < -1e-6).mean() <= tau <= (residuals < 1e-6).mean()


@pytest.mark.parametrize(("tau", "digits"), [(0.5, 9), (0.02, 9), (0.7, 0)])
def test_a_quantile_of_many_rows_has_the_least_loss(monkeypatch, tau, digits):
    rng = np.random.default_rng(2)
    x, rare = rng.lognormal(size=6000).round(digits), np.arange(6000) < 3
    y = (x**2 + 50 * rare + x * rng.standard_cauchy(6000)).round(digits)
    data = make_data({"x": x, "rare": rare.astype(float), "y": y}, "y")
    loss = fit("rq", data, tau=tau, se="ker").figures["loss"]
    monkeypatch.setattr("slang.models.linear.rq.FEWEST_SAMPLED", np.inf)
    assert loss == pytest.approx(fit("rq", data, tau=tau, se="ker").figures["loss"], rel=1e-10)


def test_ordinal_chances_match_the_shares_when_there_is_no_predictor():
    output = run_spec("data(mtcars)\nm <- gear ~ 1 | polr; predict(m, head(mtcars, 1))")
    (row,) = tables_of(output, "predict")[0].rows()
    assert [row[f"prob_{gear}"] for gear in (3, 4, 5)] == pytest.approx(np.array([15, 12, 5]) / 32)


@pytest.mark.parametrize(
    ("study", "words"),
    [
        ("I(Species == 'setosa') ~ Petal.Length | polr", "separated"),
        ("Species ~ Sepal.Width | polr", "alphabetical"),
        ("qsec ~ 1 | rq", "equally well"),
        ("I(0 * hp + 2) ~ wt | rlm", "fitted exactly"),
    ],
)
def test_a_doubtful_fit_is_noted(study, words):
    table = "iris" if "Species" in study else "mtcars"
    assert words in notes_of(run_spec(f"data({table})\n{study} | coef"))


def test_an_ordinal_model_has_no_marginal_effect():
    assert "no mean" in Session().run("data(mtcars)\ngear ~ wt | polr | margins").errors[0].message
