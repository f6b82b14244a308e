"""Mixed models. Reference values come from lme4 1.1-31 and lmerTest 3.1-3."""

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec

from slang.models.mixed import design, search

ROW = np.arange(120)
A, B, X = ROW // 10, ROW % 7, np.sin(ROW * 1.7)
SIGNAL = X * (1 + np.cos(A * 2.1)) + 2 * np.sin(A * 3.3) + np.cos(B * 5.0) + np.sin(ROW // 5 * 2.9)
NOISY = SIGNAL + np.sin(ROW**2 * 0.37)
ROWS = {"a": A, "b": B, "c": ROW // 5 % 2, "x": X, "y": NOISY, "w": 1 + ROW % 3, "f": ROW % 4}
ROWS |= {"n": np.floor(np.exp(NOISY / 2)), "share": np.round(8 / (1 + np.exp(-NOISY / 2))) / 8}
ROWS |= {"trials": np.full(120, 8)}


def column(output, table, name):
    return [row[name] for row in rows_of(output, table)]


@pytest.mark.parametrize("dense", [0, 10**9], ids=["sparse", "dense"])
@pytest.mark.parametrize(
    ("study", "loglik", "slope", "sds"),
    [
        (
            "y ~ x + (x | a) + (1 | b) | lmer",
            -202.399,
            [0.97988, 0.24012, 11.213],
            [0.6946, 0.7284, 1.0091, 1.3778],
        ),
        (
            "y ~ x + offset(f) + (x || a) | lmer(REML=FALSE, weights=w)",
            -249.062,
            [1.0776, 0.43936, 11.931],
            [1.357, 1.424, 2.1415],
        ),
        (
            "y ~ x + (1 | a/c) + (1 | b) | lmer",
            -192.095,
            [0.96894, 0.11491, 90.38],
            [0.7541, 0.8634, 0.9455, 1.2249],
        ),
        ("n ~ x + (1 | a) + (1 | b) | glmer(family=poisson)", -149.582, [0.71365, 0.13261], [0.5932, 1.2547]),
        (
            'share ~ x + (1 | a) | glmer(family=binomial(link="probit"), weights=trials)',
            -202.008,
            [0.25477, 0.059688],
            [0.371],
        ),
    ],
)
def test_fits_agree_with_lme4(study, loglik, slope, sds, dense, monkeypatch):
    monkeypatch.setattr(design, "DENSE", dense)
    output = run_spec(f"{study} | coef; variances; glance", ROWS)
    assert column(output, "glance", "loglik") == pytest.approx([loglik], abs=2e-3)
    (row,) = rows_of(output, "coef", term="x")
    assert [row[name] for name in ("estimate", "std_error", "df")[: len(slope)]] == pytest.approx(slope, 5e-3)
    assert sorted(column(output, "variances", "sd")) == pytest.approx(sds, abs=2e-3)


def test_a_known_group_adds_its_effect_and_a_new_one_adds_nothing(tmp_path):
    spec = """fit <- y ~ x + (x | a) | lmer
    coef(fit); ranef(fit); save(fit, "m.slm")
    predict(load("m.slm"), data.frame(x=c(2, 2, 2), a=c(3, 99, NA)))"""
    output = run_spec(spec, ROWS, folder=tmp_path)
    fixed = np.dot(column(output, "coef", "estimate"), [1, 2])
    own = np.dot([row["estimate"] for row in rows_of(output, "ranef", level="3")], [1, 2])
    assert column(output, "predict", "predicted") == pytest.approx([fixed + own, fixed, fixed])
    assert "unseen" not in notes_of(output)


def test_held_out_groups_are_scored_without_their_effects():
    def rmse(scheme):
        output = run_spec(f"y ~ x + (1 | a) | impute | lmer | {scheme}; scores", ROWS)
        assert "unseen" not in notes_of(output)
        return rows_of(output, "scores", metric="rmse")[0]["value"]

    assert rmse("cv(3, group=a)") > 1.1 * rmse("cv(3)")


def test_anova_compares_by_maximum_likelihood():
    spec = "a <- y ~ 1 + (x || a) | lmer\nb <- y ~ x + (x || a) | lmer\nanova(a, b)"
    restricted, full = (run_spec(each, ROWS) for each in (spec, spec.replace("lmer", "lmer(REML=FALSE)")))
    assert column(restricted, "anova", "loglik") == pytest.approx(column(full, "anova", "loglik"))
    assert column(restricted, "anova", "df")[1] == 1


def test_units_and_origins_do_not_matter():
    spec = "y ~ x + (x | a) | lmer(REML=FALSE) | glance"
    plain, moved = (run_spec(spec, ROWS | {"x": x}) for x in (X, 1e6 * X + 2e9))
    assert column(moved, "glance", "loglik") == pytest.approx(column(plain, "glance", "loglik"), abs=1e-5)


def test_a_dot_leaves_out_the_groups():
    output = run_spec("y ~ . + (1 | a) | lmer | coef", {name: ROWS[name] for name in "axy"})
    assert column(output, "coef", "term") == ["(Intercept)", "x"]


def test_a_singular_fit_is_named():
    output = run_spec("y ~ x + (1 | a) + (1 | w) | lmer | variances", ROWS)
    assert rows_of(output, "variances", group="w")[0]["sd"] == 0
    assert "singular" in notes_of(output) and "effects of: `w`" in notes_of(output)


def test_a_search_that_stops_short_says_so(monkeypatch):
    monkeypatch.setattr(search, "STEPS", 0)
    assert "did not converge" in notes_of(run_spec("y ~ x + (x | a) | lmer | coef", ROWS))


@pytest.mark.parametrize(
    ("study", "words"),
    [
        ("y ~ x + (1 | a) | lm", "`lmer` and `glmer`"),
        ("y ~ x | lmer", "needs a random term"),
        ("y ~ x + (1 | trials) | lmer", "only one group"),
        ("y ~ (1 | x) | lmer", "a group for each row"),
        ("y ~ (1 | a) + (x | a) | lmer", "both have `(Intercept)`"),
        ("y ~ (1 | a + b) | lmer", "does not name the groups"),
        ("y ~ x + (1 | a) | glmer", "family=poisson"),
    ],
)
def test_what_cannot_be_fitted_is_refused(study, words):
    (error,) = run_spec(study, ROWS, status=2).errors
    assert words in f"{error.message} {error.hint}"


def test_outside_a_random_term_two_bars_mean_or():
    output = run_spec("one <- y ~ I(x > 0 | a > 8) | lm\ncoef(one)\ny ~ I(x > 0 || a > 8) | lm | coef", ROWS)
    estimates = column(output, "coef", "estimate")
    assert len(estimates) == 4 and estimates[:2] == estimates[2:]
