import json
from pathlib import Path

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec

from slang.session.session import Session

CASES = json.loads(Path(__file__).with_name("inference.json").read_text())


def last_table(source, data=None):
    output = run_spec(source if data else f'data("mtcars")\n{source}', data)
    return output.sections[-1].shown.tables[0]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['spec']}: {case['report']}")
def test_answers_are_those_of_r(case):
    table = last_table(f"fit <- {case['spec']}\n{case['report']}")
    # R finds profile bounds by interpolation, and its fits stop early where they converge slowly.
    tolerance = 2e-3 if "level=0.9" in case["report"] or "identity" in case["spec"] else 1e-4
    expected = np.array(case["values"], float, ndmin=1)
    assert table[case["column"]].values == pytest.approx(expected, rel=tolerance, nan_ok=True)


def test_margins_follow_a_column_through_its_terms():
    fit = "fit <- mpg ~ wt + I(wt^2) + factor(am) | lm\n"
    _, straight, square, manual = last_table(fit + "coef(fit)")["estimate"].values
    effects = last_table(fit + "margins(fit)")
    assert effects["term"].tolist() == ["wt", "am1"]
    assert effects["estimate"].values == pytest.approx([straight + 2 * square * 3.21725, manual])


def test_the_mean_of_an_empty_cell_is_not_invented():
    table = last_table("fit <- mpg ~ factor(cyl) * factor(gear) | lm\nemmeans(fit, cyl)")
    assert table["estimate"].missing.tolist() == [False, False, True]


def test_subset_takes_positions():
    kept, dropped = (last_table(f"mpg ~ wt | lm(subset={rows}) | glance") for rows in ("3:32", "-c(1, 2)"))
    assert kept.rows() == dropped.rows()
    assert kept["n"].tolist() == [30]


@pytest.mark.parametrize(
    ("source", "said", "is_said"),
    [
        ("hp ~ wt | glm(family=poisson) | coef", "overdispersed", True),
        ("carb ~ wt | glm(family=poisson) | coef", "overdispersed", False),
        ("vs ~ mpg | glm(family=binomial(log)) | coef", "at the edge", True),
        ("carb ~ hp | glm(family=poisson(identity)) | coef", "at the edge", False),
        ("mpg ~ hp | target(log) | lm | margins", "scale that the `target` step", True),
        ("contributions(hp ~ wt | glm.nb, head(mtcars, 1))", "overdispersed", False),
        ("carb ~ hp | glm.nb | coef", "not overdispersed", True),
        ("mpg ~ wt | lm(cluster=cyl) | coef", "only 3 clusters", True),
        ("anova(mpg ~ wt | lm, mpg ~ hp + qsec | lm)", "not a special case", True),
        ("anova(mpg ~ wt | lm, mpg ~ poly(wt, 3) | lm)", "not a special case", False),
        ("am ~ mpg + wt + qsec | glm(family=binomial(probit)) | coef", "separated", True),
        ("am ~ wt | glm(family=binomial(probit)) | coef", "separated", False),
    ],
)
def test_notes(source, said, is_said):
    assert (said in notes_of(run_spec(f'data("mtcars")\n{source}'))) == is_said


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("am ~ wt | glm(family=binomial(link=sqrt))", "no link `sqrt`"),
        ("I(carb - 1) ~ wt | glm(family=Gamma)", "above 0"),
        ("cbind(carb, gear) ~ wt | lm", "cannot take successes"),
        ("cbind(carb, 3 - carb) ~ wt | glm", "must be a count"),
        ("mpg ~ wt | lm(subset=am == 1); all = lm", "same `subset`"),
        ("mpg ~ wt | lm(subset=am)", "a condition on each row"),
        ("mpg ~ wt | lm(weights=-wt)", "from 0 up"),
        ("mpg ~ wt | lm(cluster=cyl, se=HC3)", "cannot be HC3"),
        ("am ~ wt + fe(cyl) | glm", "`fe` is for"),
        ("anova(mpg ~ wt | lm(subset=1:20), mpg ~ wt + hp | lm)", "different rows"),
        ("anova(qsec ~ wt | lm, mpg ~ wt + hp | lm)", "same target"),
        ("emmeans(mpg ~ wt | lm, wt)", "many values"),
        ("emmeans(mpg ~ factor(am) + fe(cyl) | lm, am)", "no one intercept"),
    ],
)
def test_errors(source, said):
    assert said in Session().run(f'data("mtcars")\n{source}').errors[0].message


def test_marginal_means_of_a_logged_target_go_back_to_its_units():
    source = 'data("mtcars"); fit <- log(mpg) ~ factor(cyl) | lm\nemmeans(fit, cyl, type="{}")'
    logs, means = (rows_of(run_spec(source.format(each)), "emmeans") for each in ("link", "response"))
    for name in ("estimate", "low", "high"):
        assert [row[name] for row in means] == pytest.approx([np.exp(row[name]) for row in logs])
