"""Ways in which a target, another row or another model could reach a result that should not depend on it."""

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec, tables_of

from slang.data.table import Table
from slang.models import fitting
from slang.session.session import Session

RNG = np.random.default_rng(5)
NOISE = {"x": RNG.normal(size=90), "z": RNG.normal(size=90), "y": RNG.choice(["a", "b"], 90, p=[0.8, 0.2])}
# Three near copies of each row, with one label.
VISITS = {name: np.repeat(NOISE[name][:40], 3) for name in ("x", "z")} | {
    "g": np.repeat(np.arange(40), 3),
    "y": np.repeat(RNG.choice(["a", "b"], 40), 3),
}


@pytest.mark.parametrize(
    ("study", "data", "given"),
    [
        ("rf(ntree=20) | cv(3)", NOISE, True),
        ("scale | rf(ntree=20) | cv(3)", NOISE, True),
        ('balance("up") | rf(ntree=20) | cv(3)', NOISE, False),
        ("top(1) | rf(ntree=20) | cv(3)", NOISE, False),
        ("rf(ntree=20) | cv(3, group=g)", VISITS, False),
    ],
)
def test_the_summary_gives_no_flattered_out_of_bag_error(study, data, given):
    output = run_spec(f"y ~ . | {study}", data)
    assert (rows_of(output, "glance")[0]["oob_error"] is not None) == given
    assert ("no out-of-bag error" not in notes_of(output)) == given


def test_oob_is_refused_on_grouped_rows():
    assert "groups of `g`" in run_spec("y ~ . | rf | cv(3, group=g); oob", VISITS, status=2).errors[0].message


def test_the_target_is_refused_as_an_offset():
    assert "leak" in run_spec("data(mtcars); mpg ~ wt + offset(mpg) | lm", status=2).errors[0].message


def test_inner_folds_roll_when_the_study_does():
    output = run_spec("y ~ . | tune(knn(k=c(1, 25))) | rolling(time=g); tuning", VISITS)
    assert max(row["value"] for row in rows_of(output, "tuning", fit="final")) < 0.8


@pytest.mark.parametrize("rule", ["vote=1", "stack=glm"])
def test_a_label_that_only_a_test_row_has_changes_no_prediction(rule):
    def predicted(labels):
        source = (
            f'y ~ . | ensemble(nb, knn(k=1), lda, {rule}) | holdout(test=test); positive("a"); predictions'
        )
        test = Table.of({"x": NOISE["z"], "z": NOISE["x"], "y": labels})
        output = Session().run(source, data=Table.of(NOISE), values={"test": test})
        return tables_of(output, "predictions")[0]["predicted"].tolist()

    assert predicted(["maybe", *NOISE["y"][1:]]) == predicted(NOISE["y"])


def test_held_out_rows_keep_their_numbers_in_the_test_table():
    test = Table.of({"x": [1, 2], "z": [None, 9]})
    output = Session().run(
        "z ~ x | lm | holdout(test=t); predictions", data=Table.of(NOISE), values={"t": test}
    )
    assert [row["row"] for row in rows_of(output, "predictions")] == [2]


def test_testing_on_the_training_table_is_pointed_out():
    assert "is the training table" in notes_of(run_spec("data(iris); Species ~ . | nb | holdout(test=iris)"))


def test_a_lack_of_memory_does_not_decide_what_tune_chooses(monkeypatch):
    real = fitting.fit_variants

    def short_of_memory(data, learner, variants, task):
        if variants[0]["minsplit"] == 5:
            raise MemoryError
        return real(data, learner, variants, task)

    monkeypatch.setattr(fitting, "fit_variants", short_of_memory)
    output = run_spec("data(iris); Species ~ . | tune(rpart(minsplit=c(5, 500))) | cv(2); scores", status=1)
    assert "memory" in output.errors[0].message


def test_a_variant_does_not_fail_for_its_neighbour():
    data = {"x": [1, 2, 4], "y": [1.5, 2.5, 2]}
    alone = rows_of(run_spec("y ~ x | it = lasso(lambda=0.1) | loo; scores", data), "scores")
    beside = Session().run("y ~ x | it = lasso(lambda=0.1); lasso | loo; scores", data=Table.of(data))
    assert rows_of(beside, "scores", model="it") == alone


def test_a_computed_seed_is_used():
    study = "mpg ~ wt | knn | cv(4); scores"
    computed = run_spec(f"data(mtcars); f <- mpg ~ wt | lm\nseed(glance(f)$n); {study}")
    assert rows_of(computed, "scores") == rows_of(run_spec(f"data(mtcars); seed(32); {study}"), "scores")


@pytest.mark.parametrize("model", ["lm", "scale |> lm"])
@pytest.mark.parametrize("term", ["poly(hp, 3)", "ns(hp, 3)"])
def test_a_missing_value_in_a_basis_is_filled_with_its_median(term, model):
    source = f"data(mtcars); fit <- mpg ~ {term} | {model}\npredict(fit, new)"
    missing, median = rows_of(Session().run(source, values={"new": Table.of({"hp": [None, 123]})}), "predict")
    assert missing["predicted"] == pytest.approx(median["predicted"])


def test_membership_in_a_column_does_not_depend_on_the_rows_predicted():
    output = run_spec(
        "data(mtcars); fit <- mpg ~ I(carb %in% gear) | lm\n"
        'predict(fit, mtcars); predict(fit, filter(mtcars, model == "Duster 360"))'
    )
    among_all, alone = rows_of(output, "predict", **{"model.1": "Duster 360"})
    assert among_all["predicted"] == alone["predicted"]


def test_tune_inside_an_ensemble_takes_the_variants_of_a_label():
    source = "data(mtcars); mpg ~ wt | knn(k=1:2); ensemble(tune(knn), lm) | cv(2); scores"
    assert len(rows_of(run_spec(source), "scores", metric="rmse")) == 3
