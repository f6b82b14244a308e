import os
import subprocess
import sys

import pytest
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.preprocessing import StandardScaler

import slang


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


def test_entry_points_are_read_only_for_unknown_names(tmp_path):
    (about := tmp_path / "offer-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: offer\nVersion: 1\n")
    points = "[slang.learners]\nols = sklearn.linear_model:LinearRegression\nbroken = absent:thing\n"
    (about / "entry_points.txt").write_text(points)
    code = """if True:
        import sys, slang
        slang.run("data(mtcars); mpg ~ wt | scale | lm |> clip(0); tune(rpart(cp=1:2/9)) | cv(2); scores")
        assert "slang.models.foreign" not in sys.modules
        assert slang.run("data(mtcars); mpg ~ wt | ols | cv(2)").ok
        assert "`ols`" in slang.check("data(mtcars); mpg ~ wt | olss")[0].hint
        assert "cannot be loaded" in slang.check("data(mtcars); mpg ~ wt | broken")[0].message
    """
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True)
