import random
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import slang
from slang import extend
from slang.editor.completion import complete
from slang.editor.surroundings import Surroundings
from slang.models.learner import LEARNERS
from slang.models.null import Constant
from slang.tasks.metrics import METRICS


def test_an_estimator_scores_as_the_built_in_model_does(cars):
    slang.register("ols", LinearRegression(copy_X=False))
    scores = slang.run("mpg ~ wt * factor(am) | ols; lm | cv(4)", cars).table("scores")
    assert scores.query("model == 'ols'")["value"].tolist() == pytest.approx(
        scores.query("model == 'lm'")["value"].tolist()
    )


def test_parameters_make_variants_and_the_seed_decides(iris, cars):
    slang.register("extra", ExtraTreesClassifier(3), ExtraTreesRegressor(3))
    spec = "Species ~ . | extra(max_depth=c(1, 4)); ensemble(extra(), nb) | cv(2); predictions"
    first = slang.run(spec, iris).table()
    assert "extra(max_depth=4)" in set(first["model"]) and first.equals(slang.run(spec, iris).table())
    assert slang.run("mpg ~ wt | extra | cv(2)", cars).ok
    assert "max_depth" in slang.check("Species ~ . | extra(max_depth=-1)", iris)[0].message
    assert "`max_depth`" in slang.check("Species ~ . | extra(maxdepth=1)", iris)[0].hint


def test_registering_again_shares_no_results(cars):
    workspace, found = slang.Workspace(), []
    for alpha in (1, 1000):
        slang.register("shrunk", Ridge(alpha))
        found.append(workspace.run("mpg ~ wt | shrunk | cv(2)", cars).table("scores")["value"][0])
    assert found[0] < found[1]


def test_a_classifier_without_probabilities_says_so_and_cannot_be_saved(iris, tmp_path):
    slang.register("votes", RidgeClassifier)
    result = slang.run("Species ~ . | votes | cv(2)", iris)
    assert any("all 0 or 1" in note for note in result.notes)
    with pytest.raises(slang.SpecError, match="cannot be saved"):
        result.model().save(tmp_path / "m.slm")
    assert "cannot be saved" in slang.check('fit <- Species ~ . | votes\nsave(fit, "m.slm")', iris)[0].message


def test_what_cannot_be_registered():
    for name in ("rf", "cv", "two words"):
        with pytest.raises(ValueError, match=name):
            slang.register(name, Ridge())
    for estimators in ([], [StandardScaler(), Ridge()], [Ridge(), Ridge()]):
        with pytest.raises(TypeError, match="one of each"):
            slang.register("mine", *estimators)


def test_a_pipeline_that_names_columns_gets_a_data_frame(cars):
    columns = make_column_transformer((OneHotEncoder(drop="first"), ["cyl"]), ("passthrough", ["wt"]))
    slang.register("piped", make_pipeline(columns, LinearRegression()))
    cars["cyl"] = cars["cyl"].astype("category")
    scores = slang.run("mpg ~ wt + cyl | piped; lm | cv(4); metrics(rmse)", cars).table("scores")
    assert scores["value"][0] == pytest.approx(scores["value"][1])


def test_an_estimator_may_ask_for_a_data_frame(iris):
    class Picky(LinearRegression):
        def fit(self, x, y):
            assert list(x["Species"].cat.categories) == ["setosa", "versicolor", "virginica"]
            return super().fit(x[["Petal.Width"]], y)

        def predict(self, x):
            return super().predict(x[["Petal.Width"]])

    slang.register("picky", Picky, frame=True)
    assert slang.run("Sepal.Length ~ . | picky | cv(2)", iris).ok


@pytest.mark.parametrize(
    ("transformer", "ours", "right", "model"),
    [
        (StandardScaler(), "scale", "wt * hp + factor(am)", "lm"),
        (PCA(2), "pca(2)", "wt + hp + qsec + factor(am)", "lm"),
        (SimpleImputer(strategy="median"), "impute", "wt + hp", "knn"),
        (
            make_column_transformer(("passthrough", ["wt", "factor(am)"])).set_output(transform="pandas"),
            "scale",
            "wt + factor(am)",
            "lm",
        ),
    ],
)
def test_a_transformer_is_a_step_that_learns_in_each_fold(transformer, ours, right, model, cars):
    slang.register("theirs", transformer)
    cars.loc[3, "hp"] = None if ours == "impute" else 100
    result = slang.run(
        f"mpg ~ {right} | a = theirs |> {model}; b = {ours} |> {model} | cv(4); metrics(mae)", cars
    )
    assert result.ok and result.table("scores")["value"][0] == pytest.approx(
        result.table("scores")["value"][1]
    )


def test_a_transformer_that_reads_the_target_gets_it_and_drops_no_term_silently(iris):
    slang.register("kbest", SelectKBest())
    assert set(
        slang.run("Sepal.Width ~ . - Species | kbest(k=1) | lm | coef", iris).table("coef")["term"][1:]
    ) < set(iris)
    assert "plain sum" in slang.run("Species ~ .^2 | kbest(k=1) | lda | cv(2)", iris).errors[0].message
    assert slang.check("~ . | kbest | kmeans(k=2)", iris)


@pytest.mark.parametrize(
    ("function", "ours", "study"),
    [
        (metrics.mean_absolute_error, "mae", "mpg ~ wt | lm(weights=cyl)"),
        (metrics.recall_score, "recall", "factor(am) ~ qsec | lda | positive(0)"),
        (metrics.roc_auc_score, "auc", "am ~ qsec | lda | positive(0)"),
        (lambda y_true, y_pred: (y_true == y_pred).mean(), "accuracy", "factor(cyl) ~ wt | lda"),
    ],
)
def test_a_function_is_a_metric(function, ours, study, cars):
    slang.register("theirs", function)
    scores = slang.run(f"data(mtcars); {study} | holdout(0.5); metrics(theirs, {ours})").table("scores")
    assert scores["value"][0] == pytest.approx(scores["value"][1])
    assert METRICS["theirs"].better == METRICS[ours].better


def test_a_metric_function_is_not_guessed_at(cars):
    with pytest.raises(TypeError, match="better="):
        slang.register("bias", lambda y_true, y_pred: (y_pred - y_true).mean())
    slang.register("worst_error", lambda y_true, y_pred: abs(y_pred - y_true).max())
    result = slang.run("mpg ~ wt | lm(weights=cyl) | cv(2); metrics(worst_error)", cars)
    assert "sample_weight" in result.to_text(500)


def test_a_function_that_is_registered_again_shares_no_results(cars):
    workspace, found = slang.Workspace(), []
    for factor in (1, 2):
        times = extend.Function(name="times", params={"x": extend.X})
        slang.register(times(lambda context, x, factor=factor: extend.Column(x.values * factor)))
        found.append(workspace.run("mpg ~ times(wt) | lm | coef", cars).table("coef")["estimate"][1])
    assert found[0] == pytest.approx(2 * found[1])


@pytest.mark.parametrize(
    ("field", "said"),
    [
        ({"targets": ("number",)}, "`numbers`"),
        ({"targets": "numbers"}, "tuple"),
        ({"accepts": ("ofset",)}, "`offset`"),
        ({"summary": ("coeff",)}, "`coef`"),
        ({"metrics": ("acuracy",)}, "`accuracy`"),
        ({"missing": "kep"}, "`keep`"),
        ({"params": {"k": 3}}, "needs a rule"),
    ],
)
def test_a_slip_in_a_declaration_is_an_error(field, said):
    with pytest.raises((TypeError, ValueError), match=said):
        slang.register(replace(LEARNERS["null"], name="mine", **field))


def test_the_public_checks_find_faults_and_leave_nothing_registered():
    def fit(data, rng, idle):
        return Constant(np.array(random.random()))

    params = {"idle": extend.Flag("Does nothing.", False)}
    with pytest.raises(AssertionError, match=r"(?s)is_documented.*learns.*seed_alone.*held_out"):
        extend.check(extend.Learner(name="dice", model=Constant, targets=("numbers",), params=params)(fit))
    plain = extend.Metric(name="plain", doc="Unweighted.", targets=("numbers",), better="lower")
    with pytest.raises(AssertionError, match="weights_count_as_rows"):
        extend.check(plain(lambda scored: np.abs(scored.actual - scored.predicted).mean()))
    assert not LEARNERS.added and not METRICS.added


def test_what_a_script_registers_is_completed_and_reaches_the_workers(cars, tmp_path):
    slang.register("standard", StandardScaler)
    twice = extend.Function(name="twice", params={"x": extend.X})
    slang.register(twice(lambda context, x: extend.Column(2 * x.values)))
    typed = 'data("iris")\nSpecies ~ . | standa'
    assert "standard" in [each.text for each in complete(typed, len(typed), Surroundings(tmp_path))]
    spec = "mpg ~ twice(wt) | standard | lm | cv(2)"
    there = slang.run(spec, cars, cluster="local", jobs=1)
    assert there.ok and there.table("scores").equals(slang.run(spec, cars).table("scores"))
