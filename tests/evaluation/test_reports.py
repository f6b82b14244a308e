import dataclasses

import numpy as np
import pytest
from sklearn import calibration, metrics

from slang.core.errors import SlangError
from slang.models.learner import LEARNERS
from slang.reports.curves import POINTS_A_CURVE
from tests.support import notes_of, rows_of, run_spec, tables_of

CLASSES = 'data("iris")\nSpecies ~ Sepal.Length + Sepal.Width | '
REPORTS = (
    "summary; folds; compare; classes; roc; pr; calibration; curve; learning(c(0.5, 1)); bias_variance(2); "
    'predictions; worst; importance(method="permutation"); partial(a, 4); boundary(a, b, 5)'
)


def values(output, table, name, **keys):
    return np.array([row[name] for row in rows_of(output, table, **keys)])


@pytest.fixture
def fussy(monkeypatch):
    """A learner that fails unless the first row is among its training rows."""
    null = LEARNERS["null"]

    def fit(data, rng, weights):
        if 0 not in data.rows:
            raise SlangError("It misses the first row.")
        return null.run(data, rng, weights)

    monkeypatch.setitem(LEARNERS.added, "fussy", dataclasses.replace(null, name="fussy", run=fit))


def test_folds_average_to_the_score_and_pooled_metrics_have_no_fold(mtcars, view):
    output = run_spec("mpg ~ wt | lm; null | cv(4, repeats=2); metrics(mae, r2); scores; folds", mtcars)
    by_fold = values(output, "folds", "value", model="lm", metric="mae")
    assert len(by_fold) == 8 and by_fold.mean() == pytest.approx(rows_of(output, "scores")[0]["value"])
    assert list(values(output, "folds", "fold", model="lm", metric="r2")) == [None, None]
    assert view(output).charts[0].x.ticks == ("lm", "null")


def test_classes_agree_with_scikit_learn():
    output = run_spec(CLASSES + "nb | holdout(0.47); classes; predictions")
    actual, predicted = (values(output, "predictions", name) for name in ("actual", "predicted"))
    by_class = metrics.precision_recall_fscore_support(actual, predicted)
    weighted = metrics.precision_recall_fscore_support(actual, predicted, average="weighted")
    for at, name in enumerate(("precision", "recall", "f1")):
        assert values(output, "classes", name) == pytest.approx([*by_class[at], weighted[at]])
    (row,) = rows_of(output, "classes", **{"class": "virginica"})
    is_class, chance = actual == "virginica", values(output, "predictions", "prob_virginica")
    assert row["fp_rate"] == pytest.approx(np.mean(predicted[~is_class] == "virginica"))
    assert row["auc"] == pytest.approx(metrics.roc_auc_score(is_class, chance))
    assert rows_of(output, "classes")[-1]["class"] == "(weighted)"


def test_curves_agree_with_scikit_learn_for_the_positive_class(mixed):
    source = 'label ~ a | glm | cv(3); positive("no"); roc; pr; calibration(5); predictions'
    output = run_spec(source, mixed())
    truth, chance = values(output, "predictions", "actual") == "no", values(output, "predictions", "prob_no")
    across, up, _ = metrics.roc_curve(truth, chance, drop_intermediate=False)
    assert values(output, "roc", "fp_rate") == pytest.approx(across)
    assert values(output, "roc", "tp_rate") == pytest.approx(up)
    assert values(output, "pr", "precision") == pytest.approx(
        metrics.precision_recall_curve(truth, chance)[0][-2::-1]
    )
    observed, predicted = calibration.calibration_curve(truth, chance, n_bins=5)
    assert values(output, "calibration", "observed") == pytest.approx(observed)
    assert values(output, "calibration", "predicted") == pytest.approx(predicted)


def test_a_long_curve_is_thinned_and_keeps_its_area(mixed):
    output = run_spec("label ~ a | glm | holdout(0.5); metrics(auc); scores; roc", mixed(20_000))
    across, up = values(output, "roc", "fp_rate"), values(output, "roc", "tp_rate")
    assert len(across) <= POINTS_A_CURVE and (across[0], up[0], across[-1], up[-1]) == (0, 0, 1, 1)
    assert np.trapezoid(up, across) == pytest.approx(rows_of(output, "scores")[0]["value"], abs=1e-4)


def test_many_classes_overlay_models_or_a_lone_models_classes(view):
    def series(models):
        (chart,) = view(run_spec(CLASSES + f"{models} | cv(3); roc")).charts
        return {layer.series for layer in chart.layers if layer.mark == "line"}

    assert series("nb; lda") == {"nb", "lda"}
    assert series("nb") == {"setosa", "versicolor", "virginica"}


def test_curve_puts_training_beside_held_out_scores(mixed, view):
    output = run_spec("y ~ a + b | lm; knn(k=c(100, 1, 10)) | cv(10); metrics(rmse); curve; scores", mixed())
    assert list(values(output, "curve", "setting", on="test")) == [100, 1, 10]
    assert list(values(output, "curve", "value", on="test")) == list(values(output, "scores", "value")[1:])
    assert rows_of(output, "curve", on="train", setting=1)[0]["value"] == pytest.approx(0)
    (chart,) = view(output).charts
    assert chart.x.scale == "log" and list(chart.layers[0].x) == [1, 10, 100]


def test_learning_ends_at_the_studys_score(mixed):
    output = run_spec("y ~ a + b + noise | knn | cv(4); metrics(rmse); scores; learning", mixed(400))
    held_out = values(output, "learning", "value", on="test")
    assert list(values(output, "learning", "n", on="test")) == [30, 75, 150, 225, 300]
    assert held_out[-1] == pytest.approx(rows_of(output, "scores")[0]["value"]) and held_out[0] > held_out[-1]


def test_learning_goes_on_where_a_part_is_too_small_for_a_model(mtcars):
    output = run_spec("mpg ~ wt | tune(knn(k=1:2), cv(5)) | cv(3); metrics(mae); learning(c(0.1, 1))", mtcars)
    assert [value is None for value in values(output, "learning", "value", on="test")] == [True, False]
    assert "shares of the training rows: `0.1`" in notes_of(output)


def test_the_variance_of_a_mean_is_what_theory_says(mixed):
    table = mixed(200)
    (row,) = rows_of(run_spec("y ~ a | null | cv(2); bias_variance(200)", table), "bias_variance")
    spread = table["y"].values.var()
    assert row["variance"] == pytest.approx(spread / 100, rel=0.2)
    assert row["bias"] == pytest.approx(spread, rel=0.05)


def test_more_neighbours_trade_variance_for_bias(mixed):
    output = run_spec("y ~ a + b | knn(k=c(1, 40)) | cv(3); bias_variance", mixed())
    few, many = rows_of(output, "bias_variance")
    assert few["variance"] > many["variance"] and few["bias"] < many["bias"]


def test_worst_rows_come_once_each_and_are_named_in_the_chart(mtcars, view):
    output = run_spec("mpg ~ wt | lm | cv(4, repeats=3); worst(3)", mtcars)
    every = run_spec("mpg ~ wt | lm | cv(4, repeats=3); predictions", mtcars)
    worst = rows_of(output, "worst")
    assert abs(worst[0]["error"]) == np.abs(values(every, "predictions", "error")).max()
    names = [mtcars["model"].tolist()[row["row"] - 1] for row in worst]
    assert len(set(names)) == 3 and names == [row["model.1"] for row in worst]
    assert view(output).charts[0].layers[-1].labels == tuple(names)


def test_row_numbers_count_rows_that_have_no_target():
    output = run_spec('data("airquality")\nOzone ~ Wind | by(Month) | lm | cv(3); predictions\nairquality')
    ozone = tables_of(output, "table")[0]["Ozone"].tolist()
    assert all(row["actual"] == ozone[row["row"] - 1] for row in rows_of(output, "predictions"))


def test_permutation_importance_is_what_theory_says_for_a_linear_model(mixed):
    source = 'y ~ a + b + noise | lm | cv(3); metrics(mse); importance(method="permutation")'
    output = run_spec(source, mixed(3000))
    assert list(values(output, "importance", "variable")) == ["a", "b", "noise"]
    assert values(output, "importance", "importance") == pytest.approx([8, 2, 0], rel=0.1, abs=0.02)


def test_permutation_importance_is_not_fooled_by_memorising(mixed):
    output = run_spec('y ~ noise | knn(k=1) | resub; importance(method="permutation")', mixed(600))
    assert abs(rows_of(output, "importance")[0]["importance"]) < 0.3
    assert "cross-validation of its own" in notes_of(output)


def test_partial_dependence_of_a_linear_model_has_its_coefficients(mixed):
    table = mixed().select(["y", "a", "kind"])
    output = run_spec("fit <- y ~ . | lm\ncoef(fit)\npartial(fit, a)\npartial(fit, kind)", table)
    _, slope, *effects = values(output, "coef", "estimate")
    by_a, by_kind = tables_of(output, "partial")
    assert np.diff(by_a["predicted"].values) / np.diff(by_a["a"].values) == pytest.approx(slope)
    assert (by_kind["predicted"].values - by_kind["predicted"].values[0])[1:] == pytest.approx(effects)


def test_the_boundary_of_a_logistic_model_is_its_line(mixed):
    output = run_spec("label ~ . | glm | boundary(a, b, 20); coef", mixed().select(["a", "b", "label"]))
    intercept, *slopes = values(output, "coef", "estimate")
    sides = intercept + slopes @ np.array([values(output, "boundary", name) for name in "ab"])
    assert len(sides) == 400 and ((values(output, "boundary", "predicted") == "yes") == (sides > 0)).all()


def test_a_summary_has_one_finding_pictures_for_the_page_and_wekas_scores(view):
    output = run_spec(CLASSES + "c45; null; knn(k=c(1, 9, 27)) | cv(5)")
    (finding,) = view(output).texts("finding")
    assert "cannot be told from it" in finding and "`null`" in finding.split(";")[1]
    titles = [chart.title for chart in view(output).charts if chart.page_only]
    assert titles == ["ROC: mean over classes", "Scores of the folds", "knn by k"]
    assert list(values(output, "scores", "model", metric="rrse")) == ["c45"]


def test_a_view_that_does_not_apply_leaves_the_summary_whole(monkeypatch, mtcars):
    odd = dataclasses.replace(LEARNERS["lm"], name="odd", summary=("nodes", "glance"))
    monkeypatch.setitem(LEARNERS.added, "odd", odd)
    output = run_spec("mpg ~ wt | odd", mtcars)
    assert rows_of(output, "scores") and rows_of(output, "glance")
    assert "leaves out `nodes`" in notes_of(output)


@pytest.mark.usefixtures("fussy")
def test_a_model_that_fails_on_one_fold_is_not_ranked_and_spoils_no_report(mixed, view):
    output = run_spec(f"label ~ a + b | fussy; knn(k=c(3, 9)) | cv(3); {REPORTS}", mixed(), status=1)
    assert "failed on 1 of 3 splits" in output.errors[0].message
    assert rows_of(output, "scores", model="fussy", metric="accuracy")[0]["value"] is None
    assert "fussy" not in view(output).texts("finding")[0]
    for name in ("compare", "roc", "learning", "bias_variance", "worst", "importance"):
        assert rows_of(output, name) and not rows_of(output, name, model="fussy")


@pytest.mark.usefixtures("fussy")
def test_reports_survive_when_every_model_fails(mixed):
    source = f"fit <- label ~ a + b | fussy |> threshold(c(0.2, 0.4)) | cv(3); {REPORTS}\nfit\n"
    picked = "\n".join(f"fit$best |> {report}" for report in REPORTS.split("; "))
    output = run_spec(source + picked, mixed(), status=1)
    assert all("misses the first row" in error.message for error in output.errors)


@pytest.mark.parametrize("scheme", ["resub", "oob", "holdout(0.3)", "bootstrap(2)"])
def test_every_report_works_under_each_scheme_and_for_the_best(mixed, scheme):
    source = f"fit <- label ~ a + b | rf(ntree=c(3, 9)) | {scheme}\n"
    for report in REPORTS.split("; "):
        source += f"fit |> {report}\n" + f"fit$best |> {report}\n" * (report != "compare")
    assert all(
        len(section.shown.tables[0]) for section in run_spec(source, mixed()).sections if section.shown
    )


def test_many_groups_are_all_in_the_tables_and_few_in_the_view(mixed, view):
    table = mixed(600).with_columns({"site": np.arange(600) % 20})
    output = run_spec(f"label ~ a + b | by(site) | knn(k=c(1, 3)) | cv(2); confusion; {REPORTS}", table)
    assert len(view(output).texts("heading")) < 50
    for made in output.sections[-1].shown.tables:
        assert made.name == "ranks" or len(set(made["task"].tolist())) == 20
