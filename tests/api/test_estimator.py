import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import slang


def test_cross_validation_agrees_with_scikit_learns_own_models(iris, cars):
    x, y = iris.drop(columns="Species"), iris["Species"]
    for scoring in ("accuracy", "roc_auc_ovr"):
        ours = cross_val_score(slang.Model("Species ~ . | lda"), x, y, cv=3, scoring=scoring)
        assert ours == pytest.approx(
            cross_val_score(LinearDiscriminantAnalysis(), x, y, cv=3, scoring=scoring)
        )
    x, y = cars[["wt", "hp"]].to_numpy(), cars["mpg"].to_numpy()
    pipeline = make_pipeline(StandardScaler(), slang.Model("y ~ x1 + x2 | lm"))
    assert cross_val_score(pipeline, x, y) == pytest.approx(cross_val_score(LinearRegression(), x, y))


def test_the_target_may_stay_in_the_frame(cars):
    scores = cross_val_score(slang.Model("mpg ~ wt | lm"), cars)
    assert scores == pytest.approx(cross_val_score(LinearRegression(), cars[["wt"]], cars["mpg"]))


def test_a_search_reaches_the_spec(iris):
    search = GridSearchCV(slang.Model("factor(Species) ~ . | knn(k=k)"), {"k": [100, 5]}, cv=3)
    search.fit(iris, iris["Species"])
    assert search.best_params_ == {"k": 5} and search.cv_results_["mean_test_score"][0] < 0.4
    with pytest.raises(ValueError, match="does not use `k`"):
        slang.Model("Species ~ . | knn").set_params(k=3)


def test_a_clone_has_the_parameters_and_no_fit(iris):
    model = slang.Model("Species ~ . | rf(ntree=n)", seed=3, n=5).fit(iris)
    twin = clone(model)
    assert twin.get_params() == model.get_params() and "n=5" in repr(twin)
    with pytest.raises(NotFittedError):
        twin.predict(iris)
    for other in (twin.fit(pl.from_pandas(iris)), pickle.loads(pickle.dumps(model))):
        assert (other.predict_proba(iris) == model.predict_proba(iris)).all()


@pytest.mark.parametrize(
    ("left", "labels"),
    [
        ("y", np.array([1, 0])),
        ("y", np.array([1.0, 0.0], np.float32)),
        ("y", np.array([True, False])),
        ("y", np.array(["a", "B"], object)),
        ("y", np.array([" yes", "no "], object)),
        ("y", np.array(["1", "0"], object)),
        ("y", pd.Categorical(["z", "a"], ["z", "unused", "a"])),
        ("y", pd.Categorical([10, 9])),
        ("factor(y)", np.array([10, -9], np.int8)),
    ],
)
def test_labels_come_back_as_they_were_given(iris, left, labels):
    x, y = iris.iloc[:100, :4], pd.Series(labels.repeat(50), index=range(100, 0, -1))
    model = slang.Model(f"{left} ~ . | lda").fit(x, y)
    predicted = model.predict(x)
    assert predicted.tolist() == y.tolist() and predicted.dtype == y.to_numpy().dtype
    assert model.classes_.tolist() == sorted(set(y))
    assert (model.classes_[model.predict_proba(x).argmax(axis=1)] == predicted).all()


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (1, 2), (0, 1, 2), (3, 4, 5), (0.0, 1.0), ("a", "b")])
@pytest.mark.parametrize("spec", ["y ~ wt | rpart", "factor(y) ~ wt | rpart", "y ~ wt | knn(k=3)"])
def test_a_target_is_read_as_a_spec_reads_it_and_the_tags_agree(cars, spec, labels):
    x, y = cars[["wt"]], np.resize(labels, 32)
    frame = x.assign(y=y)
    expected = slang.run(f"{spec} | resub", frame).model()
    for given in ((x, y), (frame,)):
        model = slang.Model(spec)
        claimed = is_classifier(model), is_regressor(model)
        assert model.fit(*given).predict(x).tolist() == expected.predict(x).tolist()
        assert is_classifier(model) == hasattr(model, "predict_proba") == bool(expected.classes)
        assert claimed in ((False, False), (is_classifier(model), is_regressor(model)))


@pytest.mark.parametrize("spec", ["factor(y) ~ . | rpart", "y ~ . | lda"])
def test_a_classifier_takes_the_codes_that_scikit_learns_tools_pass(iris, spec):
    x, y = iris.drop(columns="Species"), iris["Species"]
    shares = cross_val_predict(slang.Model(spec), x, y, method="predict_proba", cv=3)
    assert (shares.argmax(axis=1) == np.repeat([0, 1, 2], 50)).mean() > 0.9
    assert VotingClassifier([("ours", slang.Model(spec))], voting="soft").fit(x, y).score(x, y) > 0.9


def test_tools_work_where_only_the_target_tells_the_kind(cars):
    model, x = slang.Model("y ~ wt | knn(k=3)"), cars[["wt"]]
    folds = KFold(3, shuffle=True, random_state=0)
    assert cross_val_score(model, x, cars["am"], scoring="roc_auc", cv=folds).mean() > 0.8
    assert cross_val_predict(model, x, cars["am"], method="predict_proba").shape == (32, 2)
    assert np.isfinite(cross_val_score(model, x, cars["hp"])).all()


def test_scoring_a_class_that_training_lacked_warns(iris):
    model = slang.Model("Species ~ . | rpart").fit(iris[:100])
    with pytest.warns(UserWarning, match="unseen in training.*virginica"):
        assert model.score(iris[50:]) == 0.5
    with pytest.raises(ValueError, match="No label to score was seen"):
        model.score(iris[100:])


def test_every_way_to_predict_warns_once_of_an_unseen_level(tmp_path):
    train = pd.DataFrame({"g": ["a", "b"] * 5 + ["rare"], "y": np.arange(11.0)})
    new = pd.DataFrame({"g": ["a", "new"], "y": [1.0, 2.0]})
    model = slang.Model("y ~ g | lm").fit(train)
    model.save(tmp_path / "m.slm")
    classifier = slang.Model("I(y > 4) ~ g | nb").fit(train)
    for predict in (
        model.predict,
        model.score,
        classifier.predict_proba,
        slang.load(tmp_path / "m.slm").predict_table,
        lambda rows: slang.run("fit <- y ~ g | lm\np <- predict(fit, rows)", train, {"rows": rows}),
        lambda rows: slang.run("predict(m, rows)", values={"m": model.model_, "rows": rows}),
    ):
        with pytest.warns(UserWarning, match="unseen in training.*new") as raised:
            predict(new)
        assert [each.filename for each in raised] == [__file__]
    with warnings.catch_warnings(action="error"):
        model.predict(train)
        assert "unseen in training" in str(slang.run("y ~ g | lm | cv(3); scores", train).notes)


def test_the_score_is_on_the_left_sides_scale(cars):
    x, y = cars[["wt"]], cars["mpg"]
    expected = LinearRegression().fit(x, np.log(y)).score(x, np.log(y))
    assert slang.Model("log(mpg) ~ wt | lm").fit(x, y).score(x, y) == pytest.approx(expected)
    model = slang.Model("I(mpg > 20) ~ wt | lda").fit(cars)
    assert model.score(cars) == (model.predict(cars) == (y > 20)).mean()


def test_tags_come_from_the_spec_and_then_from_the_target(cars):
    assert is_regressor(slang.Model("mpg ~ wt | scale | lm |> clip(0)"))
    assert is_regressor(slang.Model("as.numeric(hp) ~ wt | rf"))
    assert is_classifier(slang.Model("y ~ . | pca(2) |> lda"))
    assert is_classifier(slang.Model("factor(cyl) ~ wt | rf"))
    fitted = slang.Model("mpg ~ wt | rpart").fit(cars)
    assert is_regressor(fitted) and not hasattr(fitted, "predict_proba")


def test_of_several_models_the_best_is_kept(iris, tmp_path):
    model = slang.Model("Species ~ . | null; lda | cv(3)").fit(iris)
    model.save(tmp_path / "m.slm")
    assert model.score(iris) == 0.98
    assert (slang.load(tmp_path / "m.slm").predict(iris) == model.predict(iris)).all()


def test_clusters(iris):
    assert set(slang.Model("~ . | kmeans(3)").fit(iris.iloc[:, :4]).predict(iris)) == {1, 2, 3}


@pytest.mark.parametrize(
    ("spec", "message"),
    [("head(iris)", "end in a study"), ("c(mpg, hp) ~ wt | lm", "one target"), ("mpg ~ w | lm", "no column")],
)
def test_what_cannot_be_an_estimator(cars, spec, message):
    with pytest.raises(slang.SpecError, match=message):
        slang.Model(spec).fit(cars)
