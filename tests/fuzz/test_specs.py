from collections import Counter

import pytest
from fuzz.specs import FOCUSES, endings
from support import notes_of, rows_of, run_spec, tables_of


@pytest.mark.parametrize(("mode", "last", "stride"), [("run", "run", 8), ("check", "explain", 2)])
def test_random_specs_end_in_a_result_or_a_located_diagnostic(mode, last, stride):
    seeds = range(0, len(FOCUSES), stride)
    ended = [each for seed in seeds for each in endings(seed, mode)]
    assert [(each.source, each.faults) for each in ended if each.faults] == []
    counts = Counter((each.mode, each.status) for each in ended)
    assert min(counts[last, 0], counts["check", 2]) > len(seeds) / 2


def test_tune_may_not_choose_by_a_test_table():
    (error,) = run_spec("data(iris); Species ~ . | tune(knn(k=1:2), holdout(test=iris))", status=2).errors
    assert "test rows" in error.message


def test_a_forest_with_no_row_out_of_bag_has_no_score():
    outputs = [
        run_spec(f"seed({seed}); y ~ x | rf(ntree=1) | oob; scores", {"x": [1, 2], "y": [3, 5]})
        for seed in range(6)
    ]
    empty = [output for output in outputs if "no row to score" in notes_of(output)]
    assert empty
    assert {row["value"] for output in empty for row in rows_of(output, "scores")} == {None}


@pytest.mark.parametrize("model", ["glmnet", "lasso", "ridge"])
def test_a_penalised_model_of_no_terms(model):
    for formula in ("am ~ 0", "mpg ~ 0"):
        assert "nothing to fit" in run_spec(f"data(mtcars); {formula} | {model}", status=2).errors[0].message


@pytest.mark.parametrize("date", ['as.Date("2020-01-01") + c(1, 1e90)', "as.Date(c(18263, -1e12))"])
def test_a_date_beyond_the_calendar_is_missing(date):
    assert [row["value"] for row in rows_of(run_spec(f"factor({date})"), "table")] == ["2020-01-02", None]


@pytest.mark.parametrize("rule", ["", ", vote=2", ", trim=0.2", ", weights=c(1, 2)", ", stack=glm"])
def test_an_ensemble_predicts_no_rows(rule):
    output = run_spec(f"data(iris); Species ~ . | ensemble(lda, nb{rule}) | predict(head(iris, 0))")
    assert [len(table) for table in tables_of(output, "predict")] == [0]
