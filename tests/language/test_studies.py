import numpy as np
import pytest
from support import notes_of, rows_of, run_spec, tables_of

from slang.models.learner import LEARNERS, Learner
from slang.models.null import Constant
from slang.session.session import Session


def labels(models, steps=""):
    output = run_spec(f"data(mtcars); mpg ~ wt + hp | {steps}{models} | resub; metrics(mae); scores")
    return [row["model"] for row in rows_of(output, "scores")]


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        ("knn(k=3); lm |> clip(0)", ["knn", "lm"]),
        ("knn(k=c(3, 5, 3))", ["knn(k=3)", "knn(k=5)"]),
        ("knn; knn(k=3)", ["knn(k=5)", "knn(k=3)"]),
        ("tree = rpart(cp=0, se=c(0, 0.5))", ["tree(se=0)", "tree(se=0.5)"]),
        ("lm; lm |> clip(0); lm", ["lm", "lm |> clip(min=0)"]),
        ("pca(1:2) |> lm", ["pca(k=1) |> lm", "pca(k=2) |> lm"]),
        ("ensemble(lm, knn); ensemble(lm, rpart)", ["ensemble(lm, knn)", "ensemble(lm, rpart)"]),
        ("tune(knn(k=1:3)); tune(rpart(cp=c(0, 1)))", ["tune(knn)", "tune(rpart)"]),
    ],
)
def test_labels_add_what_differs(models, expected):
    assert labels(models) == expected


def test_variants_of_a_step_apply_to_every_model():
    assert labels("lm; knn", "pca(1:2) | ") == [f"pca(k={k}) |> {m}" for m in ("lm", "knn") for k in (1, 2)]


def test_picking_models():
    output = run_spec(
        "data(iris); fit <- Species ~ . | null; knn(k=c(1, 9)) | cv(3); metrics(error)\n"
        'scores(fit$null); scores(fit$knn); scores(fit[["knn(k = 9)"]]); scores(fit$best)'
    )
    null, both, nine, best = (table.rows() for table in tables_of(output, "scores"))
    assert [row["model"] for row in null + both + nine] == ["null", "knn(k=1)", "knn(k=9)", "knn(k=9)"]
    assert best == [min(both, key=lambda row: row["value"])]


def test_a_binding_prints_nothing_and_underscore_is_the_last_study():
    output = run_spec("data(iris); fit <- Species ~ . | nb | resub\nconfusion(_)\nscores(_)")
    assert [table.name for each in output.sections for table in each.shown.tables] == ["confusion", "scores"]


@pytest.mark.parametrize(("scheme", "rows"), [("", 32), ("cv(4);", 32), ("holdout(0.25);", 24)])
def test_the_fitted_model_has_all_rows_unless_the_user_wrote_holdout(scheme, rows):
    assert rows_of(run_spec(f"data(mtcars); mpg ~ wt | lm | {scheme} glance"), "glance")[0]["n"] == rows


def test_the_default_scheme_follows_the_size():
    for rows, words in ((4999, "10-fold"), (5000, "holdout of 1,000"), (6, "6-fold")):
        output = run_spec("y ~ x | null | scores", {"x": np.arange(rows), "y": np.arange(rows) % 7})
        assert words in output.sections[-1].shown.blocks[1].text


def test_all_errors_come_at_once_before_any_fit():
    source = """data(iris)
fit <- Species ~ Petal.Lenght | scal | rpat; rf(ntrees=10); knn(k=0) | cv(1); metrics(acuracy)
coef(fit)
good <- Species ~ . | rpart | scores
coef(good); nodes(good$rprat); predict(good, "absent.csv"); scores(good) |> filtr(value > 0)"""
    output = run_spec(source, status=2)
    lines = source.split("\n")
    underlined = [lines[e.line - 1][e.column - 1 : e.end_column - 1] for e in output.errors]
    assert underlined == [
        *("Petal.Lenght", "scal", "rpat", "ntrees=10", "k=0", "1", "acuracy"),
        *("coef(good)", "rprat", '"absent.csv"', "filtr"),
    ]
    assert not output.sections


@pytest.mark.parametrize(
    ("study", "words"),
    [
        ("| lm; coef(fit)", "stage of its own"),
        ("| rf |> scores", "stage of its own"),
        ("| lm | clip(0)", "|>"),
        ("| clip(0) |> lm", "lm |> clip"),
        ("| cv(5)", "no model"),
        ("| lm | cvv(5)", "`cv`"),
        ("| lm | rmse", "metrics(rmse)"),
        ("| lm | cv(5); loo", "one scheme"),
        ("| lm | metrics(auc)", "`rmse`"),
        ("| lm | confusion", "classes"),
        ("| lm | cv(33)", "32 rows"),
        ("| lm | oob", "forests"),
        ("| top(1) | rf | oob", "flatter"),
        ("| nb", "factor(mpg)"),
        ("| kmeans(2)", "no target"),
        ("| knn(k=1:3); ensemble(knn, lm)", "3 variants"),
        ("| e = ensemble(e, lm)", "itself"),
        ("| a = lm; a = rf", "labelled"),
        ("| knn(k=1:1000000000)", "limit"),
        ("| rpart(cp=seq(0, 1, 0.001), minsplit=2:100)", "limit"),
        ("| knn(k=1:20) | cv(10, repeats=2000)", "limit"),
    ],
)
def test_errors_show_the_right_form(study, words):
    (error,) = run_spec(f"data(mtcars); mpg ~ wt + hp {study}", status=2).errors
    assert words in f"{error.message} {error.hint}"


def test_a_model_that_fails_is_reported_and_the_others_go_on(monkeypatch):
    @Learner(model=Constant)
    def flaky(data, rng):
        if 0 not in data.rows:
            raise ArithmeticError("no luck")
        return Constant(np.array(20.0))

    monkeypatch.setitem(LEARNERS.added, "flaky", flaky)
    output = run_spec("data(mtcars); fit <- mpg ~ wt | flaky; null\nscores(fit); scores(fit$best)", status=1)
    assert [error.message for error in output.errors] == [
        "`flaky` failed on 1 of 10 splits. ArithmeticError: no luck"
    ]
    (row,) = rows_of(output, "scores", model="flaky", metric="rmse")
    assert (row["value"], row["invalid"]) == (None, 1)
    assert len(rows_of(output, "scores", model="null", metric="rmse")) == 2


def test_explain_shows_terms_splits_parameters_and_sharing():
    source = "data(iris); Species ~ . | rf; knn(k=1:19); ensemble(rf, nb) | cv(5)"
    output = Session().run(source, mode="explain")
    assert len(rows_of(output, "terms")) == len(rows_of(output, "splits", training=120)) == 5
    assert "mtry=2" in rows_of(output, "models", model="rf")[0]["runs"]
    assert [row["used by"] for row in rows_of(output, "fits")] == ["rf, ensemble", "knn", "ensemble"]
    assert "15 fits and 5 encodings" in output.sections[0].shown.blocks[-1].text


def test_rows_without_a_target_are_left_out_with_a_note():
    output = run_spec("data(airquality); Ozone ~ Wind | lm | glance")
    assert rows_of(output, "glance")[0]["n"] == 116
    assert "37 rows" in notes_of(output)


def test_a_transformed_target_names_its_scale():
    assert "scale of `log(mpg)`" in notes_of(run_spec("data(mtcars); log(mpg) ~ wt | lm | scores"))


def test_tuning_shows_the_tunes_inside_an_ensemble():
    source = "data(iris); Species ~ . | alone = tune(knn(k=1:3)); ensemble(alone, nb) | cv(3); tuning"
    output = run_spec(source)
    inside = rows_of(output, "tuning", model="ensemble", member="alone")
    assert len(inside) == 12
    assert [row["value"] for row in inside] == [
        row["value"] for row in rows_of(output, "tuning", model="alone")
    ]


def test_plot_may_end_a_study():
    first, second = run_spec("data(iris); Species ~ . | rpart | cv(3); plot\nplot(_)").sections
    assert list(map(type, first.shown.blocks)) == list(map(type, second.shown.blocks))
    assert "Tree" in [type(block).__name__ for block in first.shown.blocks]
    assert (
        "plot(roc(fit))" in run_spec("data(iris); Species ~ . | rpart | plot(roc)", status=2).errors[0].hint
    )


def test_a_tree_shows_dates_as_dates():
    output = run_spec("data(airpassengers); passengers ~ month | rpart(maxdepth=1) | nodes")
    assert output.sections[-1].shown.blocks[-1].branches[1].rule.startswith("month < 1955-")


def test_a_wide_confusion_matrix_numbers_its_columns():
    grid = run_spec("data(segment); class ~ . | nb | resub; confusion").sections[-1].shown.blocks[-1].table
    assert list(grid.columns)[1:] == list("1234567")
    assert grid.rows()[0]["actual \\ predicted"] == " 1 brickface"


def test_a_study_can_use_the_one_before_it():
    source = "data(mtcars); f <- mpg ~ wt | lm\nmpg ~ wt | knn(k=c(1, glance(_)$n / 8)) | resub; scores"
    assert {row["model"] for row in rows_of(run_spec(source), "scores")} == {"knn(k=1)", "knn(k=4)"}
