"""The classical tests. Reference values are from R 4.2."""

import itertools
from math import inf

import numpy as np
import pytest
from scipy.stats import nchypergeom_fisher, random_table
from support import rows_of, run_spec

from slang.models.classical.counts import _two_by_two
from slang.models.classical.hypergeometric import no_likelier
from slang.session.session import Session


def outcome(study):
    (row,) = rows_of(run_spec(f"data(mtcars)\n{study}"), "test")
    return row


@pytest.mark.parametrize(
    ("study", "expected"),
    [
        ("mpg ~ am | t.test", [-3.76712, 18.3323, 0.00137364, -11.2802, -3.20968]),
        (
            "mpg ~ am | t.test(var.equal=TRUE, mu=-5, alternative=less)",
            [-1.27234, 30, 0.106514, -inf, -4.25026],
        ),
        ("mpg ~ 1 | t.test(mu=18, conf.level=0.9)", [1.96225, 31, 0.0587642, 18.2842, 21.8971]),
        ("am ~ vs | t.test", [-0.92732, 27.1034, 0.361945, -0.535375, 0.202042]),
        ("Pair(wt, drat) ~ 1 | t.test", [-1.52155, 31, 0.138257, -0.887749, 0.129124]),
        (
            "ifelse(hp > 300, NA, mpg) ~ I(qsec > 17.7) | t.test(paired=TRUE)",
            [-2.65577, 14, 0.0188159, -5.96506, -0.634935],
        ),
        ("mpg ~ am | wilcox.test", [42, 0.00187139]),
        ("mpg ~ vs | wilcox.test(correct=FALSE, alternative=less)", [22.5, 4.17433e-05]),
        ("qsec * wt ~ vs | wilcox.test", [163, 0.167884]),
        ("qsec * wt ~ 1 | wilcox.test(mu=50)", [376, 0.0358189]),
        ("Pair(gear, carb) ~ 1 | wilcox.test", [267, 0.0044926]),
        ("mpg ~ cyl | kruskal.test", [25.7462, 2, 2.56622e-06]),
        ("am ~ vs | chisq.test", [0.347536, 1, 0.555512]),
        ("gear ~ cyl | chisq.test(weights=carb)", [56.8911, 4, 1.30399e-11]),
        ("cyl ~ 1 | chisq.test(p=c(0.5, 0.25, 0.25))", [6.1875, 2, 0.0453316]),
        ("am ~ vs | fisher.test", [0.472697, 0.382534, 10.5916]),
        ("am ~ vs | fisher.test(alternative=greater)", [0.277631, 0.478085, inf]),
        ("I(gear > 3) ~ am | fisher.test", [7.15368e-06, 6.76558, inf]),
        ("carb ~ gear | fisher.test", [0.243446]),
    ],
)
def test_agrees_with_r(study, expected):
    row = outcome(study)
    found = [row[name] for name in ("statistic", "df", "p_value", "low", "high") if row.get(name) is not None]
    # R finds the bounds of an odds ratio to about three digits.
    assert found == pytest.approx(expected, rel=2e-3 if "fisher" in study else 1e-5)


def test_fishers_p_value_is_the_sum_over_all_tables():
    rng = np.random.default_rng(1)
    for counts in rng.integers(0, 3, (5, 3, 3)) + np.eye(3, dtype=int):
        rows, columns = counts.sum(axis=1), counts.sum(axis=0)
        corners = np.reshape(list(itertools.product(range(rows.max() + 1), repeat=4)), (-1, 2, 2))
        tops = np.concatenate([corners, (rows[:2] - corners.sum(axis=2))[..., None]], axis=2)
        tables = np.concatenate([tops, (columns - tops.sum(axis=1))[:, None]], axis=1)
        chance = random_table(rows, columns).pmf
        chances = chance(tables[tables.min(axis=(1, 2)) >= 0])
        assert no_likelier(counts) == pytest.approx(chances[chances <= chance(counts) * 1.000001].sum())


@pytest.mark.parametrize("counts", [[[1, 3000], [4000, 2500]], [[9000, 8000], [7000, 6500]]])
def test_fishers_bounds_on_large_counts_leave_their_share_in_each_tail(counts):
    (a, b), (c, d) = counts
    found = _two_by_two(np.array(counts), "two.sided", 0.999999).figures
    low, high = (nchypergeom_fisher(a + b + c + d, a + b, a + c, found[end]) for end in ("low", "high"))
    assert [low.pmf(a + np.arange(600)).sum(), high.pmf(a - np.arange(600)).sum()] == pytest.approx(
        [5e-7] * 2, rel=1e-4
    )


def test_a_simulated_p_value_is_near_the_exact_one():
    simulated = outcome("carb ~ gear | fisher.test(simulate.p.value=TRUE, B=5000)")["p_value"]
    assert simulated == pytest.approx(outcome("carb ~ gear | fisher.test")["p_value"], abs=0.02)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("holm", [0.12, 0.05, 0.3, 0.08, 0.12]),
        ("hochberg", [0.09, 0.05, 0.3, 0.08, 0.09]),
        ("hommel", [0.08, 0.05, 0.3, 0.06, 0.09]),
        ("bonferroni", [0.2, 0.05, 1, 0.1, 0.225]),
        ("BH", [0.05625, 0.05, 0.3, 0.05, 0.05625]),
        ("BY", [0.128437, 0.114167, 0.685, 0.114167, 0.128437]),
    ],
)
def test_adjusted_p_values(method, expected):
    table = "expand.grid(p=c(0.04, 0.01, NA, 0.3, 0.02, 0.045), g=1:2)"
    rows = rows_of(run_spec(f"mutate({table}, q=p.adjust(p, '{method}'), by=g)"), "mutate")
    assert [row["q"] for row in rows if row["p"]] == pytest.approx(expected * 2, rel=1e-5)


@pytest.mark.parametrize(
    ("study", "words"),
    [
        ("mpg ~ cyl | t.test", "compares two groups"),
        ("mpg ~ am + vs | t.test", "one variable"),
        ("mpg ~ am | t.test(paired=TRUE)", "do not make pairs"),
        ("factor(cyl) ~ am | wilcox.test", "needs numbers"),
        ("I(0 * wt + 2) ~ am | t.test", "do not vary"),
        ("cyl ~ 1 | chisq.test(p=c(0.5, 0.5))", "a share for each"),
        ("mpg ~ am | t.test; lm", "cannot share a study"),
        ("mpg ~ am | t.test | cv(5)", "not for studies of tests"),
    ],
)
def test_a_test_that_cannot_be_done_says_why(study, words):
    assert words in Session().run(f"data(mtcars)\n{study}").errors[0].message
