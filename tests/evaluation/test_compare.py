"""Figures are R's: `t.test`, `binom.test`, `p.adjust` and `friedman.test`."""

import numpy as np
import pytest

from slang.tasks.significance import friedman, holm, mcnemar
from tests.support import notes_of, rows_of, run_spec


def test_mcnemar_is_the_binomial_test_of_the_rows_that_differ():
    first, second = np.repeat([[1, 0], [0, 1], [1, 1]], [3, 12, 85], axis=0).T.astype(bool)
    found = mcnemar(first, second)
    assert (found.estimate, found.p_value) == pytest.approx((-0.09, 0.03515625))
    assert mcnemar(first, first).p_value == 1


def test_holm_skips_missing_values():
    adjusted = holm(np.array([0.01, 0.04, 0.03, np.nan, 0.5]))
    np.testing.assert_allclose(adjusted, [0.04, 0.09, 0.09, np.nan, 0.5])


def test_friedman_allows_for_ties():
    means, overall, _ = friedman(np.array([[1, 2, 3], [2, 2, 3], [1, 3, 2], [1, 5, 5], [2, 1, 4]]))
    assert means == pytest.approx([1.3, 2, 2.7]) and overall == pytest.approx(0.06572852862)


def test_folds_get_the_corrected_resampled_t_test(mtcars, view):
    table = mtcars.with_columns({"part": np.arange(32) % 4})
    output = run_spec("mpg ~ wt + hp | lm; null | cv(folds=part); scores; compare", table)
    (row,) = rows_of(output, "compare", model="null", against="lm", metric="rmse")
    assert (row["difference"], row["low"], row["p_value"]) == pytest.approx(
        (2.8977238732, -2.4297750846, 0.1818850736)
    )
    assert len(view(output).texts("finding")) == 1


def test_a_holdout_of_numbers_gets_the_paired_t_test_on_the_scale_of_the_metric(mtcars, tmp_path):
    lines = [f"{row['mpg']},{row['wt']},{row['hp']}" for row in mtcars.rows()[1::2]]
    (tmp_path / "even.csv").write_text("\n".join(["mpg,wt,hp", *lines]))
    source = 'mpg ~ wt + hp | lm; null | holdout(test="even.csv"); metrics({}); compare'
    mse, rmse, r2 = (
        rows_of(run_spec(source.format(name), mtcars.take(slice(0, 32, 2)), folder=tmp_path), "compare")[0]
        for name in ("mse", "rmse", "r2")
    )
    assert [mse[name] for name in ("difference", "low", "high", "p_value")] == pytest.approx(
        [38.5561457466, 10.6894553127, 66.4228361805, 0.009952463111]
    )
    assert rmse["p_value"] == r2["p_value"] == mse["p_value"]
    assert rmse["low"] / rmse["difference"] == pytest.approx(mse["low"] / mse["difference"])
    assert r2["low"] < r2["difference"] < r2["high"] < 0


def test_the_jackknife_of_auc_agrees_with_delongs_variance(mixed):
    source = "label ~ a + b + noise | glm; knn(k=3) | holdout(0.5); metrics(auc); compare; predictions"
    output = run_spec(source, mixed(2000))
    placements = []
    for model in ("knn", "glm"):
        yes, no = (
            np.array([row["prob_yes"] for row in rows_of(output, "predictions", model=model, actual=name)])
            for name in ("yes", "no")
        )
        placements.append((np.sign(yes[:, None] - no) + 1) / 2)
    gaps = placements[0] - placements[1]
    error = np.sqrt(sum(gaps.mean(axis=side).var(ddof=1) / gaps.shape[1 - side] for side in (0, 1)))
    (row,) = rows_of(output, "compare", model="knn")
    assert row["difference"] == pytest.approx(gaps.mean())
    assert row["high"] - row["difference"] == pytest.approx(1.96 * error, rel=0.3)


@pytest.mark.parametrize(
    ("evaluation", "test"),
    [
        ("cv(5, repeats=2); metrics(r2)", "corrected jackknife t-test over folds"),
        ("loo", "corrected jackknife t-test over folds"),
        ("bootstrap(20)", "corrected resampled t-test"),
        ("holdout(0.5, group=person)", "jackknife t-test over groups"),
        ("holdout(0.5); metrics(mae)", "paired t-test of the rows' losses"),
    ],
)
def test_every_scheme_finds_a_plain_difference_and_no_other(mixed, view, evaluation, test):
    output = run_spec(f"y ~ a + b | lm; twin = scale |> lm; null | {evaluation}; compare", mixed())
    twin, null = rows_of(output, "compare", test=test)
    assert twin["p_value"] == 1 and null["p_adjusted"] == 2 * null["p_value"] < 0.01
    assert (
        view(output).texts("finding")[0].endswith("` cannot be told from it; `null` is worse beyond chance.")
    )


@pytest.mark.parametrize("scheme", ["resub", 'bootstrap(3, method=".632")'])
def test_training_scores_are_not_tested(mixed, scheme):
    output = run_spec(f"y ~ a + b | lm; null | {scheme}; compare", mixed())
    (row,) = rows_of(output, "compare")
    assert row["p_value"] is None and row["difference"] > 0
    assert "training rows cannot be tested" in notes_of(output)


def test_tasks_get_mean_ranks(mixed, view):
    table = mixed(400).with_columns({"site": np.arange(400) % 10})
    output = run_spec("y ~ a + b | by(site) | null; lm | cv(4); compare", table)
    assert [(row["model"], row["mean_rank"]) for row in rows_of(output, "ranks")] == [("lm", 1), ("null", 2)]
    assert len(rows_of(output, "compare", model="null", mean_rank=2)) == 10
    assert "`null` is worse beyond chance" in view(output).texts("finding")[0]
