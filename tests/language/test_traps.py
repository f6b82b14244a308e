"""Inputs of kinds that have bitten the users of other tools."""

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec

from slang.data.table import Table
from slang.models.learner import LEARNERS
from slang.session.session import Session

NEED_GROUPS = ("glmer", "crf")
CLASSIFIERS = [
    each.name for each in LEARNERS.all() if "classes" in each.targets and each.name not in NEED_GROUPS
]
REGRESSORS = [each.name for each in LEARNERS.all() if "numbers" in each.targets]
FORECASTERS = [each.name for each in LEARNERS.all() if "series" in each.targets]
UNSUPERVISED = {
    "kmeans(2)": "centers",
    "hclust": "merges",
    "pca": "components",
    "svd": "components",
    "gmm(2)": "centers",
    "lof": "outliers",
    "glasso(0.1)": "edges",
    "apriori(support=0.1, confidence=0.5)": "rules",
}
RNG = np.random.default_rng(3)
X = RNG.normal(size=60)
BASE = {"x": X, "z": RNG.normal(size=60), "y": np.where(X + RNG.normal(size=60) / 2 > 0, "yes", "no")}


def error_of(source, data):
    (error,) = run_spec(source, data, status=2).errors
    return f"{error.message} {error.hint}"


def test_an_infinite_value_is_named():
    assert "first in row 5" in error_of(
        "y ~ . | rpart", BASE | {"z": np.where(np.arange(60) == 4, np.inf, 1)}
    )


def test_a_column_that_is_all_missing():
    data = BASE | {"empty": np.full(60, np.nan)}
    assert "`empty`" in notes_of(run_spec("y ~ . | glm; knn | scores", data))
    assert "missing in every row" in error_of("y ~ x + empty | glm", data)
    assert "missing in every row" in error_of("empty ~ x | lm", data)


def test_one_row_or_one_class():
    assert "two rows" in error_of("z ~ x | lm", {"x": [1.5], "z": [2.5]})
    assert "one class" in error_of("y ~ x | rpart", BASE | {"y": ["yes"] * 60})


@pytest.mark.parametrize(
    ("target", "copy"), [("z", BASE["z"]), ("y", BASE["y"] == "no"), ("y", np.char.upper(BASE["y"]))]
)
def test_a_copy_of_the_target_is_called_a_leak(target, copy):
    assert "leaked" not in notes_of(run_spec(f"{target} ~ . | rpart | scores", BASE))
    assert "identical to: `copy`" in notes_of(
        run_spec(f"{target} ~ . | rpart | scores", BASE | {"copy": copy})
    )


def test_levels_that_differ_in_case_stop_the_study_until_merged_or_kept():
    data = BASE | {"sex": ["Male", "male", "F"] * 20}
    assert "mutate(sex = tolower(sex))" in error_of("z ~ sex | lm", data)
    for way, terms in (("tolower", 2), ("factor", 3)):
        source = f"data(mutate(d, sex = {way}(sex))); z ~ sex | lm | coef"
        assert len(rows_of(Session().run(source, values={"d": Table.of(data)}), "coef")) == terms


def test_test_labels_that_match_no_training_label():
    test = Table.of(BASE | {"y": np.char.add(BASE["y"], "2")})
    output = Session().run("y ~ . | rpart | holdout(test=test)", data=Table.of(BASE), values={"test": test})
    assert "Test: `no2`, `yes2`. Training: `no`, `yes`." in output.errors[0].message


def test_a_tree_does_not_depend_on_units():
    output = run_spec(
        "data(mtcars); mpg ~ wt + hp | rpart(minsplit=6) | resub; metrics(nmse); scores\n"
        "I(mpg * 1e6) ~ I(wt * 1e-9) + I(hp + 1e9) | rpart(minsplit=6) | resub; metrics(nmse); scores"
    )
    assert [row["value"] for row in rows_of(output, "scores")] == pytest.approx([0.0617618] * 2, rel=1e-5)


def test_any_column_name_works():
    names = ["class", "lambda", "log", "C", "data", "rf", "Intercept", "weight [kg]", "收入"]
    data = {name: np.abs(RNG.normal(size=30)) for name in [*names, "y"]}
    output = run_spec("y ~ . + log(log) | lm | coef", data)
    assert [row["term"] for row in rows_of(output, "coef")] == ["(Intercept)", *names, "log(log)"]


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_a_class_of_one_a_level_of_one_and_a_constant_column(model):
    data = BASE | {"y": [*BASE["y"][:-1], "rare"], "site": ["b"] + ["a"] * 59, "constant": np.ones(60)}
    output = Session().run(f"y ~ . | {model} | cv(3); metrics(accuracy); scores", data=Table.of(data))
    if output.errors:
        assert model in ("gam", "qda"), output.errors
        assert "Error" not in output.errors[0].message
    else:
        assert rows_of(output, "scores")[0]["value"] > (0.4 if model == "null" else 0.6)
        assert "`rare`" in notes_of(output)


@pytest.mark.parametrize("model", ["rpart", "rf(ntree=10)", "c45", "nb", "knn", "boost(n.trees=20)"])
def test_a_factor_with_thousands_of_levels(model):
    rng = np.random.default_rng(1)
    x = rng.normal(size=6000)
    data = {"x": x, "shop": np.char.add("s", rng.integers(3000, size=6000).astype(str))}
    output = run_spec(
        f"y ~ . | {model} | scores", data | {"y": np.array(["a", "b", "c"])[np.digitize(x, [-0.5, 0.5])]}
    )
    assert rows_of(output, "scores", metric="accuracy")[0]["value"] > 0.6


@pytest.mark.parametrize("model", REGRESSORS)
def test_a_constant_target_is_predicted_or_refused_in_words(model):
    output = Session().run(
        f"w ~ x + z | {model} | cv(3); scores", data=Table.of(BASE | {"w": np.full(60, 7.0)})
    )
    if output.errors:
        assert "Error" not in output.errors[0].message
    else:
        assert rows_of(output, "scores", metric="rmse")[0]["value"] < 0.2
        assert rows_of(output, "scores", metric="r2")[0]["value"] is None


@pytest.mark.parametrize(("size", "said"), [(1e200, "too large"), (1e-200, "too small")])
@pytest.mark.parametrize("study", ["y ~ . | knn", "x ~ z | lasso", "~ x + z | kmeans(2)"])
def test_values_that_would_overflow_or_vanish_are_refused(study, size, said):
    assert f"`x` has values {said}" in error_of(study, BASE | {"x": X * size})


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_within_the_limits_units_do_not_matter(model):
    # A net without decay overfits so few rows, and then the last bit of an input changes its fit.
    source = f"y ~ x + z | {model}{'(decay=0.1)' * (model == 'nn')} | cv(2); metrics(accuracy); scores"
    usual, large, small = (
        Session().run(source, data=Table.of(BASE | {"x": X * size})) for size in (1, 1e69, 1e-69)
    )
    if model in ("boost", "gbm"):
        assert "as small as those of `x`" in small.errors[0].message
    for other in [large] + [small] * (model not in ("boost", "gbm")):
        assert rows_of(other, "scores")[0]["value"] == pytest.approx(
            rows_of(usual, "scores")[0]["value"], abs=0.04
        )


@pytest.mark.parametrize("model", ["lm", "lasso", "ridge", "lar", "rpart", "knn", "boost"])
def test_within_the_limits_the_units_of_a_target_do_not_matter(model):
    source = f"w ~ x + z | {model} | cv(2); metrics(r2); scores"
    usual, *others = (
        rows_of(run_spec(source, BASE | {"w": (X + BASE["z"] ** 2) * size}), "scores")[0]["value"]
        for size in (1, 1e68, 1e-68)
    )
    assert others == pytest.approx([usual] * 2, abs=0.02)


@pytest.mark.parametrize(("model", "report"), UNSUPERVISED.items())
def test_without_a_target_neither_column_order_nor_an_empty_column_matters(model, report):
    def found(data):
        rows = rows_of(run_spec(f"~ . | {model} | {report}", data), report)
        return np.sort([cell for row in rows for cell in row.values() if isinstance(cell, int | float)])

    x = X + 8 * (np.arange(60) % 2)
    z = x / 2 + BASE["z"]
    usual = found({"x": x, "z": z})
    assert len(usual)
    np.testing.assert_allclose(found({"z": z, "empty": np.full(60, np.nan), "x": x}), usual, rtol=1e-4)
    assert "two rows" in error_of(f"~ . | {model}", {"x": [1.5], "z": [2.5]})
    assert "infinite" in error_of(f"~ . | {model}", {"x": x, "z": np.append(z[1:], np.inf)})


@pytest.mark.parametrize("model", FORECASTERS)
def test_a_forecast_depends_on_neither_row_order_nor_the_future(model):
    def rows(report, y, order=slice(None)):
        source = f"y ~ t | {model}(period=4) | rolling(initial=16, horizon=4, step=4); {report}"
        return [row["predicted"] for row in rows_of(run_spec(source, {"t": t[order], "y": y[order]}), report)]

    t = np.arange(20)
    y = 50 + t + 5 * (t % 4) + X[:20]
    assert rows("forecast", y, np.argsort(X[:20])) == rows("forecast", y) != []
    assert rows("predictions", np.where(t < 16, y, 1e6)) == rows("predictions", y) != []
    assert rows("forecast", np.full(20, 7.0)) == pytest.approx([7] * 10)
    assert "too short" in error_of(f"y ~ t | {model}", {"t": [1], "y": [2.5]})
    assert "infinite" in error_of(f"y ~ t | {model}", {"t": t, "y": np.append(y[1:], np.inf)})


@pytest.mark.parametrize("model", FORECASTERS)
def test_a_forecast_does_not_depend_on_units(model):
    def bounds(unit):
        data = {"t": t, "y": (50 + t + 5 * (t % 4) + X[:24]) * unit}
        rows = rows_of(run_spec(f"y ~ t | {model}(period=4) | forecast(2)", data), "forecast")
        return [row[name] / unit for row in rows for name in ("predicted", "high_95")]

    t = np.arange(24)
    assert bounds(1e-15) == pytest.approx(bounds(1), rel=0.005)
