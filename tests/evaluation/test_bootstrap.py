"""`coef` under `bootstrap`, and headings that say what stands under them."""

import numpy as np
import pytest

from slang.data.table import Table
from slang.render.document import passages
from tests.support import notes_of, rows_of, run_spec


def samples(study, source, data):
    return [split.train.index for split in study(source, data).study.trials[0].resampling.splits]


def test_errors_and_bounds_are_those_of_refits_on_the_samples(mtcars, study):
    source = "mpg ~ hp | lm | bootstrap(39); coef"
    x, y = mtcars["hp"].values, mtcars["mpg"].values
    slopes = [np.polyfit(x[rows], y[rows], 1)[0] for rows in samples(study, source, mtcars)]
    (row,) = rows_of(run_spec(source, mtcars), "coef", term="hp")
    assert row["estimate"] == pytest.approx(np.polyfit(x, y, 1)[0])
    assert row["std_error"] == pytest.approx(np.std(slopes, ddof=1))
    assert (row["low"], row["high"]) == pytest.approx((min(slopes), max(slopes)))
    assert row["statistic"] == pytest.approx(row["estimate"] / row["std_error"])


@pytest.mark.parametrize("rare", ["a", "z"])
def test_a_sample_that_lacks_a_level_counts_only_where_terms_keep_their_meaning(study, rare):
    g = np.array([rare] * 2 + ["m", "n"] * 15)
    y = np.random.default_rng(0).normal(size=32) + 50 * (g == rare)
    source, data = "y ~ g | lm | bootstrap(40); coef", {"g": g, "y": y}
    drawn, reference = samples(study, source, Table.of(data)), min(g)
    output = run_spec(source, data)
    for level in set(g) - {reference}:
        gaps = [
            y[rows][g[rows] == level].mean() - y[rows][g[rows] == reference].mean()
            for rows in drawn
            if {level, reference} <= set(g[rows])
        ]
        assert rows_of(output, "coef", term=f"g{level}")[0]["std_error"] == pytest.approx(
            np.std(gaps, ddof=1)
        )
    assert "cannot estimate a term" in notes_of(output)


def test_a_term_that_selection_drops_counts_as_zero(mtcars):
    output = run_spec("mpg ~ wt + hp + qsec + drat | step | bootstrap(39); coef", mtcars)
    assert any(0 in (row["low"], row["high"]) for row in rows_of(output, "coef"))


def test_a_penalised_model_gets_errors_and_no_test(mtcars):
    (row,) = rows_of(
        run_spec("mpg ~ wt + hp | ridge(lambda=1) | bootstrap(9); coef", mtcars), "coef", term="wt"
    )
    assert row["std_error"] > 0 and "p_value" not in row


@pytest.mark.parametrize(
    ("evaluation", "facts"),
    [
        ("bootstrap(5); anova", "32 rows · none held out"),
        ("cv(4); glance; partial(wt)", "32 rows · none held out"),
        ("holdout(0.25); coef", "fitted on 24 training rows"),
        ("cv(4); coef; scores", "4-fold cross-validation"),
    ],
)
def test_a_heading_names_the_scheme_only_over_reports_that_use_it(mtcars, view, evaluation, facts):
    assert view(run_spec(f"mpg ~ wt | lm | {evaluation}", mtcars)).texts("aside")[0].endswith(facts)


def test_reports_of_one_study_share_a_title_though_their_facts_differ(mtcars):
    output = run_spec("fit <- mpg ~ wt | lm | cv(4)\nscores(fit)\ncoef(fit)", mtcars)
    roles = [each.shown.blocks[0].role for each in passages(output) if each.shown]
    assert roles == ["title", "aside"]


@pytest.mark.parametrize(
    ("evaluation", "heading"),
    [
        ('bootstrap(5, method=".632"); scores', "Scores on held-out and training rows (.632)"),
        ("cv(4, repeats=3); metrics(r2); folds", "r2 by repeat"),
    ],
)
def test_scores_are_headed_by_what_they_are(mtcars, view, evaluation, heading):
    assert view(run_spec(f"mpg ~ wt | lm | {evaluation}", mtcars)).texts("heading") == [heading]
