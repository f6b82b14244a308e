"""The steps that name columns: `encode`, `dates` and `tfidf`."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from slang.models.steps.tfidf import _ridge
from tests.support import notes_of, rows_of, run_spec


def score(output, model):
    return rows_of(output, "scores", model=model)[0]["value"]


def reviews(rows=300, signal=True):
    rng = np.random.default_rng(1)
    good = rng.random(rows) < 0.5
    moods = [rng.choice(["Fine", "lovely"] if g and signal else ["awful", "dull"]) for g in good]
    texts = [f"{mood}, " + " ".join(f"w{at}" for at in rng.integers(400, size=8)) for mood in moods]
    return {"text": texts, "x": rng.normal(size=rows), "y": np.where(good, "yes", "no")}


@pytest.mark.parametrize(("spread", "low", "high"), [(0, -0.1, 0.03), (3, 0.8, 0.92)])
def test_encode_finds_the_effects_of_levels_and_nothing_in_noise(spread, low, high):
    rng = np.random.default_rng(2)
    codes = rng.integers(60, size=500)
    y = spread * rng.normal(size=60)[codes] + rng.normal(size=500)
    spec = "y ~ . | encode(zip) | lm | cv(3); resub; metrics(r2); scores"
    output = run_spec(spec, {"zip": codes, "x": rng.normal(size=500), "y": y})
    assert low < score(output, "lm") < high


def test_boost_encodes_many_levels_by_itself_and_gbm_does_not():
    codes = np.arange(300) % 70
    data = {"zip": [f"z{each}" for each in codes], "y": np.sin(codes)}
    output = run_spec("y ~ zip | boost(n.trees=3); gbm(n.trees=3) | importance", data)
    assert [row["variable"] for row in rows_of(output, "importance")] == ["zip_mean", "zip"]


def test_training_rows_are_not_encoded_by_their_own_targets():
    rng = np.random.default_rng(3)
    data = {**reviews(signal=False), "zip": rng.integers(100, size=300)}
    output = run_spec("y ~ . | encode(zip); tfidf(text, k=0) | glm | cv(3); coef", data)
    assert all(abs(row["statistic"] or 0) < 3.5 for row in rows_of(output, "coef"))


@pytest.mark.parametrize(("signal", "low", "high"), [(True, 0.97, 1), (False, 0.38, 0.62)])
def test_tfidf_brings_back_free_text_for_its_own_models(signal, low, high):
    spec = "y ~ . | words = impute |> tfidf(text) |> lda; lda | cv(3); metrics(auc); scores"
    output = run_spec(spec, reviews(signal=signal))
    assert low <= score(output, "words") <= high
    assert score(output, "lda") < 0.62
    assert "unseen" not in notes_of(output) and "leaves out" not in notes_of(output)


def test_words_shows_each_end_of_the_score_and_only_selective_models_get_columns():
    output = run_spec("y ~ . | tfidf(text) | glm; rpart | words(2); coef; importance", reviews())
    found = {(row["towards"], row["word"]) for row in rows_of(output, "words")}
    assert found == {("yes", "fine"), ("yes", "lovely"), ("no", "awful"), ("no", "dull")}
    assert len(rows_of(output, "coef")) == 3
    assert any(row["variable"].startswith("text[") for row in rows_of(output, "importance"))


def test_tfidf_takes_survival_times():
    data, rng = reviews(), np.random.default_rng(0)
    days = rng.exponential(np.where(data.pop("y") == "yes", 20, 1))
    spec = "Surv(days, died) ~ . | tfidf(text) | coxph | cv(3); scores; words(1)"
    output = run_spec(spec, {**data, "days": days, "died": rng.random(300) < 0.8})
    assert score(output, "coxph") > 0.65
    assert rows_of(output, "words", towards="high risk")[0]["word"] in ("awful", "dull")


def test_the_score_is_a_weighted_ridge_regression():
    rng = np.random.default_rng(0)
    matrix, y, weights = sparse.csr_array(rng.random((60, 30)) < 0.2) / 2, rng.random((60, 3)), rng.random(60)
    y[:, 2] = 0
    expected = Ridge().fit(matrix.toarray(), y, weights).coef_.T
    assert _ridge(matrix, y, weights) == pytest.approx(expected, abs=2e-3)


def test_a_saved_model_reads_new_text_and_keeps_no_training_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new.csv").write_text("text,x\nLOVELY and fine,0\nso dull and awful,0\n,0\n")
    spec = 'fit <- y ~ . | tfidf(text) | lda\nsave(fit, "m.slm")\npredict(load("m.slm"), "new.csv")'
    output = run_spec(spec, reviews())
    assert [row["predicted"] for row in rows_of(output, "predict")][:2] == ["yes", "no"]
    assert "unseen" not in notes_of(output)


def test_dates_finds_weekends():
    days = np.datetime64("2023-01-01") + np.arange(200)
    y = 5.0 * ~np.is_busday(days) + np.random.default_rng(1).normal(size=200) / 10
    output = run_spec(
        "y ~ . | scale; dates(on) | lm | cv(3); metrics(r2); scores; coef", {"on": days, "y": y}
    )
    assert score(output, "lm") > 0.99
    assert not any("month" in row["term"] or "hour" in row["term"] for row in rows_of(output, "coef"))


@pytest.mark.parametrize(
    ("study", "said"),
    [
        ("y ~ . | tfidf(x)", "needs text"),
        ("y ~ . | dates(text)", "needs dates"),
        ("y ~ . | encode", "needs a column"),
        ("y ~ . | tfidf(text, words=3)", "no parameter `words`"),
        ("y ~ x | tfidf(text)", "not a predictor"),
        ("y ~ . | encode(y)", "not a predictor"),
        ("y ~ . | tfidf(blank)", "empty in every row"),
    ],
)
def test_a_step_refuses_a_column_that_it_cannot_use(study, said):
    output = run_spec(f"{study} | lda", {**reviews(40), "blank": [None] * 40}, status=2)
    assert said in output.errors[0].message
