"""Scores under `weights`: a row with a whole weight counts as that many rows."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from slang.data.table import Table
from slang.tasks.metrics import METRICS, Scored
from slang.tasks.prediction import Prediction
from slang.tasks.scoring import measure
from tests.support import rows_of, run_spec, tables_of


def random_scored(kind, size, rng, rows=40):
    weights, trained_on = rng.integers(5, size=rows).astype(float), np.full(rows, 30.0)
    if kind == "classes":
        votes = rng.integers(1, 5, (rows, size))
        prediction = Prediction(votes / votes.sum(axis=1, keepdims=True))
        shares = rng.dirichlet(np.ones(size), rows)
        return Scored(
            rng.integers(size, size=rows), prediction, weights, shares, trained_on, tuple("abc"[:size])
        )
    actual, predicted = rng.integers(1, 9, (2, rows)).astype(float)
    prediction = Prediction(predicted, extra={"low_80": predicted - 2, "high_80": predicted + 2})
    return Scored(
        actual, prediction, weights, rng.normal(4, size=rows), trained_on, naive_error=1 + rng.random(rows)
    )


@pytest.mark.parametrize("metric", METRICS.all(), ids=lambda metric: metric.name)
def test_whole_weights_equal_repeated_rows(metric):
    rng = np.random.default_rng(0)
    for kind in metric.targets:
        for size in (2, 2, 3, 3):
            scored = random_scored(kind, size, rng)
            copies = np.repeat(np.arange(40), scored.weights.astype(int))
            value, reason = measure(metric, replace(scored.take(copies), weights=np.ones(len(copies))))
            assert reason is None
            assert measure(metric, scored)[0] == pytest.approx(value)
            assert measure(metric, replace(scored, weights=scored.weights / 7e3))[0] == pytest.approx(value)


@pytest.mark.parametrize("metric", [each for each in METRICS.all() if each.loss], ids=lambda each: each.name)
def test_a_declared_loss_orders_models_as_its_metric_does(metric):
    rng = np.random.default_rng(1)
    for kind in metric.targets:
        truth = random_scored(kind, 2, rng).without_weightless()
        rows = len(truth.actual)
        models = [replace(truth, prediction=random_scored(kind, 2, rng, rows).prediction) for _ in range(8)]
        losses = [round(each.mean(metric.loss(each)), 10) for each in models]
        scores = [round(metric.sign * metric.run(each), 10) for each in models]
        assert stats.rankdata(losses).tolist() == stats.rankdata(scores).tolist()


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
