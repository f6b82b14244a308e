import numpy as np
import pytest

from slang.data.table import Table
from tests.support import notes_of, rows_of, run_spec


def splits_of(result):
    return result.study.trials[0].resampling.splits


def test_each_repeat_holds_every_row_out_once_with_classes_spread_evenly(study, mixed):
    table = mixed(103)
    splits = splits_of(study("label ~ a | null | cv(5, repeats=2)", table))
    for repeat in (splits[:5], splits[5:]):
        assert sorted(np.concatenate([split.test.index for split in repeat])) == list(range(103))
        assert np.ptp([table["label"].values[split.test.index].sum() for split in repeat]) <= 1
    assert all(not np.intersect1d(split.train.index, split.test.index).size for split in splits)
    assert set(splits[0].test.index) != set(splits[5].test.index)


@pytest.mark.parametrize("scheme", ["cv(4, ", "holdout(0.3, ", "loo(", "bootstrap(5, "])
def test_a_group_stays_on_one_side(study, mixed, scheme):
    table = mixed()
    person = table["person"].values
    for split in splits_of(study(f"y ~ a | null | {scheme}group=person)", table)):
        assert len(split.test) and not set(person[split.train.index]) & set(person[split.test.index])


def test_given_folds_are_used_and_are_no_predictor(mixed):
    table = mixed().select(["a", "y", "part"])
    output = run_spec("y ~ . | lm | cv(folds=part); predictions; coef", table)
    assert [row["fold"] - 1 for row in rows_of(output, "predictions")] == table["part"].tolist()
    assert [row["term"] for row in rows_of(output, "coef")] == ["(Intercept)", "a"]


def test_leave_one_out_equals_the_press_residuals(mtcars):
    x = np.column_stack([np.ones(32), mtcars["wt"].values])
    hat, y = x @ np.linalg.pinv(x), mtcars["mpg"].values
    output = run_spec("mpg ~ wt | lm | loo; predictions", mtcars)
    errors = [row["error"] for row in rows_of(output, "predictions")]
    assert errors == pytest.approx((y - hat @ y) / (1 - hat.diagonal()))


def test_the_632_score_blends_out_of_bag_and_training_scores(mtcars):
    plain = run_spec("mpg ~ wt | lm | bootstrap(8); resub; metrics(mse); scores", mtcars)
    out_of_bag, training = (row["value"] for row in rows_of(plain, "scores"))
    blended = run_spec('mpg ~ wt | lm | bootstrap(8, method=".632"); metrics(mse); scores', mtcars)
    assert rows_of(blended, "scores")[0]["value"] == pytest.approx(0.632 * out_of_bag + 0.368 * training)


def test_bootstrap_copies_never_straddle_an_inner_split():
    # Were a copy on each side, one neighbour would find it and be right on most rows of random labels.
    rng = np.random.default_rng(3)
    table = {"x": rng.normal(size=300), "y": rng.choice(["a", "b"], 300)}
    output = run_spec("y ~ x | tune(knn(k=c(1, 15))) | bootstrap(5); tuning", table)
    assert np.mean([row["value"] for row in rows_of(output, "tuning", fit="fold", variant="knn(k=1)")]) < 0.6


def test_rolling_trains_on_the_past_and_never_splits_a_time(study, mixed):
    table = mixed().take(np.random.default_rng(1).permutation(120))
    time = table["person"].values
    splits = splits_of(study("y ~ a | lm | rolling(10, 5, time=person)", table))
    assert [time[split.train.index].max() for split in splits] == [9, 14, 19, 24]
    for split in splits:
        assert set(time[split.test.index] - time[split.train.index].max()) == {1, 2, 3, 4, 5}
        assert len(split.test) == 20


def test_a_class_that_training_lacks_keeps_the_probabilities_aligned():
    table = Table.of({"x": [0.0] + [5.0, 5.1, 5.2, 9.0, 9.1, 9.2] * 2, "y": ["a"] + list("bbbccc") * 2})
    output = run_spec("y ~ x | knn(k=1) | cv(3); predictions", table)
    rare, *others = rows_of(output, "predictions")
    assert (rare["prob_a"], rare["prob_b"]) == (0, 1)
    assert all(row[f"prob_{row['actual']}"] == 1 for row in others)
    assert "too few rows to go round: `a`" in notes_of(output)


def test_each_target_and_group_is_a_task_with_its_own_best(mixed):
    source = "fit <- c(y, noise) ~ a + b | by(part) | lm; knn(k=1) | cv(4)\nscores(fit)\nscores(fit$best)"
    rows = rows_of(run_spec(source, mixed()), "scores", metric="rmse")
    every, best = rows[:12], rows[12:]
    assert len({row["task"] for row in best}) == len(best) == 6
    for row in best:
        assert row["value"] == min(each["value"] for each in every if each["task"] == row["task"])


def test_an_undefined_score_is_missing_with_its_reason(mtcars):
    output = run_spec("as.numeric(am) ~ wt | lm | resub; metrics(mape); scores", mtcars)
    assert rows_of(output, "scores")[0]["value"] is None
    assert "an actual value is 0" in notes_of(output)


def test_scores_of_a_transformed_target_name_their_scale(mtcars):
    assert "on the scale of `log(mpg)`" in notes_of(run_spec("log(mpg) ~ wt | lm | scores", mtcars))


@pytest.mark.parametrize(
    ("stages", "said"),
    [
        ("lm | cv(33)", "33 folds are more than the 32 rows"),
        ("lm | cv(4, group=cyl)", "4 folds are more than the 3 groups"),
        ("lm | metrics(auc)", "`auc`"),
        ("knn(k=c())", "`k`"),
        ("lm | holdout(0.001)", "one side empty"),
        ("lm | rolling(40, 1, time=qsec)", "too few"),
        ("tune(lm)", "nothing to choose from"),
        ("tune(knn(k=1:3), resub)", "held-out parts"),
        ("tune(knn(k=1:3), metric=auc)", "`auc`"),
        ("ensemble(lm, knn, weights=c(1, 2, 3))", "`weights`"),
        ("lm | compare", "two models or more"),
        ("lm | roc", "studies of classes"),
        ("lm | curve", "several numbers"),
        ("knn(k=1:3) | curve(cp)", "`cp`"),
        ("lm | tuning", "does not apply"),
        ("lm | importance", "does not apply"),
        ("lm | partial(wtt)", "`wtt` is not among the predictors"),
        ("lm | partial(wt + 1)", "must be a name"),
        ("lm | worst(0)", "at least 1"),
        ("lm | learning(c(0.5, 2))", "at most 1"),
        ("lm | bias_variance(1000000)", "the limit is"),
    ],
)
def test_bad_input_is_refused_before_fitting(mtcars, stages, said):
    fitted = []
    source = f"mpg ~ wt | null | scores\nmpg ~ wt + hp | {stages}"
    output = run_spec(source, mtcars, status=2, progress=lambda *counts: fitted.append(counts))
    assert said in output.errors[0].message and output.errors[0].line == 2
    assert not fitted and not rows_of(output, "scores")
