"""Scores under `weights`: a row with a whole weight counts as that many rows."""

import numpy as np
import pytest

from slang.data.table import Table
from slang.extend import checks, metrics
from slang.tasks.metrics import METRICS
from tests.support import rows_of, run_spec, tables_of

METRIC_CHECKS = [
    c
    for each in METRICS.all()
    for c in checks(each, multiclass=each.name != "cost")
    if c.test.__module__ == metrics.__name__
]


@pytest.mark.parametrize("check", METRIC_CHECKS, ids=str)
def test_metrics_allow_for_weights_and_agree_with_their_losses(check):
    check()


@pytest.fixture(scope="module")
def counts(mixed):
    return mixed(90).with_columns({"w": np.random.default_rng(2).integers(5, size=90)})


@pytest.mark.parametrize(
    ("study", "reports"),
    [
        (
            "label ~ a + kind | glm({0}); null({0}) | {1}; metrics(logloss, kappa, auc, rae)",
            ("scores", "confusion", "classes", "calibration", "pr"),
        ),
        ("y ~ a + kind | lm({0}); null({0}) | {1}; metrics(rmse, r2, nmse, spearman)", ("scores", "folds")),
        ("y ~ a + kind | lm({0}) | {1}; partial(kind)", ()),
    ],
)
@pytest.mark.parametrize("scheme", ["resub", "cv(folds=part)"])
def test_a_table_of_counts_is_reported_as_its_rows_are(counts, study, reports, scheme):
    spec = "; ".join([study, *reports])
    repeated = counts.take(np.repeat(np.arange(90), counts["w"].values.astype(int)))
    weighted, plain = (
        run_spec(spec.format("weights=w", scheme), counts),
        run_spec(spec.format("", scheme), repeated),
    )
    for name in reports or ["partial"]:
        (ours,), (theirs,) = tables_of(weighted, name), tables_of(plain, name)
        for column in ours.without("model").columns:
            np.testing.assert_allclose(ours[column].values, theirs[column].values, atol=1e-6, err_msg=name)


def test_a_test_table_is_weighted_if_it_has_the_column(view, tmp_path):
    train = {"x": [0, 1, 2, 3], "y": [0, 2, 4, 6], "w": [1, 2, 3, 4]}
    spec = 'y ~ x | lm(weights=w) | holdout(test="test.csv"); metrics(mae); scores'
    for text, mae, said in [
        ("x,y,w\n1,3,3\n2,9,1\n", 2, "scores weighted by w"),
        ("x,y\n1,3\n2,9\n", 3, "test scores unweighted"),
    ]:
        (tmp_path / "test.csv").write_text(text)
        output = run_spec(spec, train, folder=tmp_path)
        assert rows_of(output, "scores")[0]["value"] == pytest.approx(mae)
        assert said in view(output).texts("aside")[0]
    (tmp_path / "test.csv").write_text("x,y,w\n1,3,-3\n2,9,1\n")
    assert "from 0 up" in run_spec(spec, train, status=2, folder=tmp_path).errors[0].message


def test_models_that_differ_in_weights_are_scored_on_rows_alike(counts, view):
    output = run_spec("y ~ a | lm; heavy = lm(weights=w) | resub; metrics(mse); scores", counts)
    left = np.polyfit(counts["a"].values, counts["y"].values, 1, full=True)[1][0]
    assert rows_of(output, "scores", model="lm")[0]["value"] == pytest.approx(left / 90)
    assert "scores unweighted" in view(output).texts("aside")[0]


def test_tune_chooses_by_weighted_scores():
    # The rows that count follow x, and the many that hardly count go against it.
    x = np.random.default_rng(0).normal(size=100)
    heavy = np.arange(100) % 4 == 0
    data = {"x": x, "y": np.where(heavy, x, -x), "w": np.where(heavy, 100, 1)}
    output = run_spec("y ~ x | tune(lasso(lambda=c(9, 0.001), weights=w)) | resub; tuning", data)
    assert "0.001" in rows_of(output, "tuning", chosen=True)[0]["variant"]


@pytest.mark.parametrize(("metric", "chosen"), [("accuracy", "lambda=1"), ("auc", "lambda=0.001")])
@pytest.mark.parametrize("model", ["{}", "ensemble({}, null)"])
def test_tune_chooses_by_the_studys_first_metric(model, metric, chosen):
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    data = {"x": x, "y": np.where(rng.random(300) < np.where(x > 0, 0.2, 0.02), "yes", "no")}
    model = model.format("tune(lasso(lambda=c(1, 0.001)))")
    (row,) = rows_of(
        run_spec(f"y ~ x | {model} | resub; metrics({metric}); tuning", data), "tuning", chosen=True
    )
    assert row["metric"] == metric and chosen in row["variant"]


def test_the_one_standard_error_rule_passes_over_a_pooled_metric(counts):
    output = run_spec("y ~ a | tune(knn(k=c(1, 9)), se=1) | resub; metrics(r2, mae); tuning", counts)
    assert {row["metric"] for row in rows_of(output, "tuning")} == {"mae"}


@pytest.mark.parametrize("metric", ["accuracy", "logloss", "auc"])
def test_compare_weighs_rows_but_takes_no_confidence_from_the_weights_scale(counts, metric):
    spec = f"label ~ a | glm(weights=w); null(weights=w) | holdout(0.5); metrics({metric}); scores; compare"
    small, large = (run_spec(spec, counts.with_columns({"w": counts["w"].values * by})) for by in (1, 1000))
    (found,), (scaled,) = rows_of(small, "compare"), rows_of(large, "compare")
    glm, null = (row["value"] for row in rows_of(small, "scores"))
    assert found["difference"] == pytest.approx(null - glm)
    assert 0 < found["p_value"] == pytest.approx(scaled["p_value"], rel=1e-3)


def test_rows_that_all_weigh_nothing_have_no_score():
    data = Table.of(
        {"y": ["a", "b"] * 6, "x": np.arange(12), "w": [1] * 8 + [0] * 4, "part": np.arange(12) // 4}
    )
    output = run_spec("y ~ x | null(weights=w) | cv(folds=part); scores; classes; roc; calibration", data)
    assert rows_of(output, "scores", metric="accuracy")[0]["invalid"] == 1
