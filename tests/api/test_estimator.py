import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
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
    search = GridSearchCV(slang.Model("Species ~ . | knn(k=k)"), {"k": [100, 5]}, cv=3)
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


def test_scikit_learns_class_codes_are_classes(iris, cars):
    x, y = iris.drop(columns="Species"), iris["Species"]
    shares = cross_val_predict(slang.Model("y ~ . | rpart"), x, y, method="predict_proba")
    assert (shares.argmax(axis=1) == np.repeat([0, 1, 2], 50)).mean() > 0.9
    codes = cars["gear"] - 3
    assert slang.Model("y ~ wt | rpart").fit(cars, codes).predict(cars).dtype == codes.dtype
    for spec in ("as.numeric(y) ~ wt | rpart", "y ~ wt | lm", "y ~ wt | glm(family=poisson)"):
        assert is_regressor(slang.Model(spec).fit(cars, codes))
    assert is_regressor(slang.Model("y ~ wt | rpart").fit(cars, cars["gear"]))


def test_the_score_is_on_the_left_sides_scale(cars):
    x, y = cars[["wt"]], cars["mpg"]
    expected = LinearRegression().fit(x, np.log(y)).score(x, np.log(y))
    assert slang.Model("log(mpg) ~ wt | lm").fit(x, y).score(x, y) == pytest.approx(expected)
    model = slang.Model("I(mpg > 20) ~ wt | lda").fit(cars)
    assert model.score(cars) == (model.predict(cars) == (y > 20)).mean()


def test_tags_come_from_the_spec_and_then_from_the_target(cars):
    assert is_regressor(slang.Model("mpg ~ wt | scale | lm |> clip(0)"))
    assert is_regressor(slang.Model("as.numeric(hp) ~ wt | rf"))
    assert is_classifier(slang.Model("y ~ . | pca(2) |> rf"))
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
