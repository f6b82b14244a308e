from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from slang.tasks.metrics import METRICS, Scored, Undefined
from slang.tasks.metrics.by_class import against_rest
from slang.tasks.metrics.curves import pr_points, roc_points
from slang.tasks.prediction import Prediction
from tests.support import rows_of, run_spec


def score(name, scored):
    return METRICS[name].run(scored)


def classified(actual, chances, counts=None):
    chances = np.asarray(chances, float)
    rows, size = chances.shape
    counts = np.ones(size) if counts is None else np.array(counts)
    shares = np.tile(counts / counts.sum(), (rows, 1))
    classes = tuple("abcde"[:size])
    return Scored(
        np.array(actual), Prediction(chances), np.ones(rows), shares, np.full(rows, counts.sum()), classes
    )


def regressed(actual, predicted, mean=0.0, **extra):
    prediction = Prediction(np.array(predicted, float), extra={k: np.array(v) for k, v in extra.items()})
    return Scored(
        np.array(actual, float),
        prediction,
        np.ones(len(actual)),
        np.full(len(actual), mean),
        np.full(len(actual), 9),
    )


def random_classes(size, seed):
    """Probabilities with many ties, as a tree gives."""
    rng = np.random.default_rng(seed)
    actual = rng.integers(size, size=90)
    votes = rng.integers(1, 5, (90, size)) + np.eye(size)[actual]
    return classified(actual, votes / votes.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("size", [2, 4])
def test_metrics_of_classes_agree_with_scikit_learn(size, seed):
    scored = random_classes(size, seed)
    actual, predicted, chances = scored.actual, scored.predicted, scored.prediction.values
    average = "binary" if size == 2 else "macro"
    of_labels = {
        "accuracy": sk.accuracy_score,
        "error": sk.zero_one_loss,
        "kappa": sk.cohen_kappa_score,
        "mcc": sk.matthews_corrcoef,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "precision": partial(sk.precision_score, average=average),
        "recall": partial(sk.recall_score, average=average),
        "f1": partial(sk.f1_score, average=average),
    }
    of_chances = {
        "auc": partial(sk.roc_auc_score, multi_class="ovr"),
        "pr_auc": sk.average_precision_score,
        "logloss": sk.log_loss,
        "brier": sk.brier_score_loss,
    }
    for name, oracle in of_labels.items():
        assert score(name, scored) == pytest.approx(oracle(actual, predicted)), name
    for name, oracle in of_chances.items():
        assert score(name, scored) == pytest.approx(oracle(actual, chances[:, 1] if size == 2 else chances))
    others = [sk.recall_score(actual != each, predicted != each) for each in range(size)]
    assert score("specificity", scored) == pytest.approx(others[1] if size == 2 else np.mean(others))


def test_the_positive_class_may_be_the_first():
    scored = replace(random_classes(2, 0), positive=0)
    wanted = sk.precision_score(scored.actual, scored.predicted, pos_label=0)
    assert score("precision", scored) == pytest.approx(wanted)
    wanted = sk.average_precision_score(scored.actual == 0, scored.prediction.values[:, 0])
    assert score("pr_auc", scored) == pytest.approx(wanted)


def test_errors_of_probabilities_agree_with_weka():
    """J48 on the training rows of iris: its five leaves, and the classes that reach each."""
    leaves = np.array([[50, 0, 0], [0, 47, 1], [0, 0, 3], [0, 2, 1], [0, 1, 45]])
    actual = np.concatenate([np.repeat(range(3), leaf) for leaf in leaves])
    chances = np.repeat(leaves / leaves.sum(axis=1, keepdims=True), leaves.sum(axis=1), axis=0)
    scored = classified(actual, chances, [50, 50, 50])
    for name, wanted in {"kappa": 0.97, "mae": 0.0233, "rmse": 0.108}.items():
        assert round(score(name, scored), 4) == wanted
    assert [round(score(name, scored), 6) for name in ("rae", "rrse")] == [0.052482, 0.229089]


def test_relative_errors_smooth_the_class_shares():
    scored = classified([0, 1], [[0.8, 0.2], [0.8, 0.2]], counts=[7, 1])
    assert [score("rae", scored), score("rrse", scored)] == pytest.approx([1, 1])


def test_a_fold_that_lacks_a_class_is_scored_over_the_others():
    scored = classified([0, 0, 2, 2], [[0.6, 0.2, 0.2], [0.3, 0.6, 0.1], [0.4, 0.1, 0.5], [0, 0.1, 0.9]])
    assert score("auc", scored) == (0.75 + 1) / 2
    assert score("recall", scored) == score("balanced_accuracy", scored) == 0.75


def test_one_class_against_the_rest():
    scored = random_classes(4, 1)
    found = [score("f1", against_rest(scored, index)) for index in range(4)]
    assert found == pytest.approx(sk.f1_score(scored.actual, scored.predicted, average=None))
    wanted = sk.roc_auc_score(scored.actual == 2, scored.prediction.values[:, 2])
    assert score("auc", against_rest(scored, 2)) == pytest.approx(wanted)


def test_curves_agree_with_scikit_learn():
    scored = random_classes(2, 5)
    pair = scored.actual == 1, scored.prediction.values[:, 1]
    np.testing.assert_allclose(roc_points(scored, 1), sk.roc_curve(*pair, drop_intermediate=False))
    precision, recall, threshold = sk.precision_recall_curve(*pair)
    np.testing.assert_allclose(pr_points(scored, 1), [recall[-2::-1], precision[-2::-1], threshold[::-1]])


def test_metrics_of_numbers_agree_with_scikit_learn_and_scipy():
    rng = np.random.default_rng(2)
    actual = rng.integers(1, 12, 60).astype(float)
    predicted, mean = np.round(actual + rng.normal(0, 3, 60)), np.full(60, 5.0)
    squared, absolute = sk.mean_squared_error, sk.mean_absolute_error
    wanted = {
        "mse": squared(actual, predicted),
        "rmse": sk.root_mean_squared_error(actual, predicted),
        "mae": absolute(actual, predicted),
        "mape": sk.mean_absolute_percentage_error(actual, predicted),
        "nmse": squared(actual, predicted) / squared(actual, mean),
        "nmae": absolute(actual, predicted) / absolute(actual, mean),
        "r2": sk.r2_score(actual, predicted),
        "pearson": stats.pearsonr(actual, predicted).statistic,
        "spearman": stats.spearmanr(actual, predicted).statistic,
    }
    assert {name: score(name, regressed(actual, predicted, 5.0)) for name in wanted} == pytest.approx(wanted)


def test_kendall_allows_for_ties():
    assert score("kendall", regressed([1, 2, 2, 4], [1, 3, 2, 2])) == pytest.approx(0.4)


def test_metrics_of_forecasts():
    bounds = {"low_80": [9, 9, 9], "high_80": [9, 9, 9], "low_95": [0, 8, 0], "high_95": [1, 10, 1]}
    scored = replace(regressed([0, 10, 30], [0, 30, 10], **bounds), naive_error=np.full(3, 4.0))
    assert [score(name, scored) for name in ("smape", "mase", "coverage")] == pytest.approx(
        [2 / 3, 10 / 3, 2 / 3]
    )


ONE_CLASS = classified([0, 0], [[0.9, 0.1], [0.8, 0.2]])


@pytest.mark.parametrize(
    ("names", "scored", "reason"),
    [
        ("auc pr_auc recall f1", ONE_CLASS, "no row is of class `b`"),
        ("kappa mcc balanced_accuracy", ONE_CLASS, "every row is of class `a`"),
        ("precision", ONE_CLASS, "no row is predicted to be `b`"),
        ("specificity auc", replace(ONE_CLASS, positive=0), "every row is of class `a`"),
        ("mcc", replace(ONE_CLASS, actual=np.array([0, 1])), "given the same class"),
        ("mape", regressed([0, 1], [1, 1]), "an actual value is 0"),
        ("r2 pearson spearman kendall", regressed([1, 1], [1, 2]), "actual values are all the same"),
        ("pearson spearman kendall", regressed([1, 2], [1, 1]), "predictions are all the same"),
        ("nmse nmae rae rrse", regressed([0.1] * 3, [1, 2, 3], np.mean([0.1] * 3)), "training mean"),
        ("coverage", regressed([1], [1]), "no intervals"),
        ("mase", replace(regressed([1], [1]), naive_error=np.zeros(1)), "makes no error"),
    ],
)
def test_an_undefined_score_gives_its_reason(names, scored, reason):
    for name in names.split():
        with pytest.raises(Undefined, match=reason):
            score(name, scored)


def test_wekas_errors_count_a_declared_class_that_has_no_rows(tmp_path):
    rows = "".join(f"{x},{y}\n" for x, y in enumerate("aaababbbbb", 1))
    (tmp_path / "t.arff").write_text(
        f"@relation r\n@attribute x numeric\n@attribute y {{a,none,b}}\n@data\n{rows}"
    )
    output = run_spec(
        'data("t.arff")\ny ~ x | c45 | resub; metrics(mae, rmse, rae, rrse); scores', folder=tmp_path
    )
    as_j48_prints = [0.1067, 0.2309, 0.305882, 0.571463]
    assert [row["value"] for row in rows_of(output, "scores")] == pytest.approx(as_j48_prints, abs=5e-5)
