"""Splits respect what belongs together, at every depth."""

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec

from slang.data.copies import copies_beyond_chance
from slang.data.identifiers import identifiers
from slang.data.table import Table
from slang.models import fitting


def near_copies(seed=1, groups=120, size=5):
    """Noise, in which the rows of one group are nearly equal."""
    rng = np.random.default_rng(seed)
    g = np.repeat(np.arange(groups), size)
    columns = {
        name: rng.normal(size=groups)[g] + rng.normal(0, 0.01, len(g)) for name in ("a", "b", "c", "y")
    }
    return Table.of(columns | {"g": g, "fold": g % 4, "other": g % 8})


def repeated(seed=1, times=3):
    rng = np.random.default_rng(seed)
    table = Table.of({name: rng.normal(size=150) for name in ("a", "b", "y")})
    return table.take(rng.permutation(np.arange(150 * times) % 150))


def r2(output, on="test"):
    return rows_of(output, "scores", metric="r2", on=on)[0]["value"]


@pytest.mark.parametrize("outer", ["cv(folds=fold)", "cv(3, group=g)", "rolling(time=g)"])
@pytest.mark.parametrize(
    "inner", ["", ", cv(3)", ", cv(200)", ", holdout(0.3)", ", bootstrap(2)", ", cv(2, group=other)"]
)
def test_inner_splits_keep_groups_whole_and_time_in_order(study, outer, inner):
    result = study(f"y ~ a + b + c | tune(knn(k=c(1, 50)){inner}) | {outer}", near_copies())
    (entry,) = result.entries
    train = entry.trial.resampling.splits[0].train
    units = entry.task.table["fold" if "folds" in outer else "g"].values
    for split in entry.task.inner_split(train, entry.candidate.params["scheme"]).splits:
        first, second = units[split.train.index], units[split.test.index]
        assert first.max() < second.min() if "rolling" in outer else not set(first) & set(second)


@pytest.mark.parametrize("outer", ["cv(folds=fold)", "rolling(time=g)"])
@pytest.mark.parametrize(
    "model",
    ["tune(knn(k=c(1, 150)), cv(3))", "ensemble(knn(k=1), null, stack=lm)", "rpart(cp=0, minsplit=2, se=0)"],
)
def test_inner_choices_do_not_favour_a_model_that_memorises(outer, model):
    assert r2(run_spec(f"y ~ a + b + c | {model} | {outer}; scores", near_copies())) > -0.3


def test_a_learner_s_own_folds_are_stretches_of_time(study):
    (trial,) = study("y ~ a | lasso | rolling(time=g)", near_copies()).study.trials
    data = fitting.prepare(trial.task, trial.final, False, None).data
    folds = data.folds(10, np.random.default_rng(1))
    np.testing.assert_array_equal(folds, np.repeat(np.arange(10), 60))


def test_two_given_folds_still_leave_room_for_inner_ones():
    table = near_copies().with_columns({"fold": np.arange(600) % 2})
    assert np.isfinite(r2(run_spec("y ~ a + b | tune(knn(k=1:2)); lasso | cv(folds=fold); scores", table)))


@pytest.mark.parametrize("scheme", ["cv(folds=fold)", "rolling(time=g)", "cv(3, group=g)"])
def test_out_of_bag_figures_are_withheld_where_rows_belong_together(scheme):
    output = run_spec(f"y ~ a + b + c | rf(ntree=10) | {scheme}; glance", near_copies())
    assert rows_of(output, "glance")[0]["oob_mse"] is None
    refused = run_spec(f"y ~ a + b | rf | {scheme}; oob", near_copies(), status=2)
    assert "would flatter" in refused.errors[0].message


@pytest.mark.parametrize("scheme", ["cv(5)", "holdout(0.3)", "bootstrap(3)", "loo"])
def test_copies_of_a_row_stay_on_one_side(scheme):
    table = repeated().with_columns({"id": np.arange(450)})
    output = run_spec(f"y ~ . | knn(k=1) | {scheme}; scores", table)
    assert r2(output) < 0.05
    assert "300 rows repeat others" in notes_of(output)


def test_copies_of_a_row_are_in_a_forest_s_bag_together():
    output = run_spec("y ~ . | rf(ntree=50) | oob; scores; glance", repeated())
    assert r2(output, "oob") < 0.05
    assert rows_of(output, "glance")[0]["oob_mse"] > 0.8


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("questions", "answers", "noise"), [(3, 2, 1), (6, 5, 0.3), (10, 3, 0.4), (16, 2, 0.5)]
)
def test_survey_answers_that_coincide_are_no_copies(questions, answers, noise, seed):
    rng = np.random.default_rng(seed)
    leaning = rng.normal(size=(2000, 1)) + rng.normal(0, noise, (2000, questions))
    given = np.digitize(leaning, np.linspace(-1.5, 1.5, answers + 1)[1:-1])
    assert copies_beyond_chance(Table.of({f"q{at}": each for at, each in enumerate(given.T)})) is None


@pytest.mark.parametrize(
    "name",
    [
        "id",
        "ID",
        "CustomerID",
        "customer_id",
        "Passenger Id",
        "id_no",
        "userid",
        "CUSTID",
        "uuid",
        "account_number",
        "index",
        "X",
    ],
)
def test_a_numeric_identifier_is_no_predictor(name):
    table = Table.of(
        {name: np.arange(200) + 1000, "x": np.sin(np.arange(200)), "y": ["a"] * 100 + ["b"] * 100}
    )
    output = run_spec("y ~ . | rpart | cv(5); scores", table)
    assert rows_of(output, "scores", metric="accuracy")[0]["value"] < 0.65
    assert f"identifies the rows: `{name}`" in notes_of(output)


def test_measurements_and_group_numbers_are_no_identifiers():
    values = np.random.default_rng(1).permutation(5000)[:60]
    columns = {
        "paid": values,
        "index": values,
        "width": np.arange(60),
        "id": np.arange(60) // 2,
        "ID": values / 7,
    }
    assert identifiers(Table.of(columns)) == []


@pytest.mark.parametrize(("questions", "times"), [(20, 12), (5, 3)])
def test_copies_of_coarse_rows_are_found(questions, times):
    given = np.random.default_rng(1).integers(5, size=(questions + 1, 200))
    table = Table.of({f"q{at}": np.tile(each, times) for at, each in enumerate(given)})
    assert copies_beyond_chance(table) is not None


def test_a_column_that_is_not_used_hides_no_copies():
    table = repeated().with_columns({"batch": np.arange(450) % 7})
    assert r2(run_spec("y ~ a + b | knn(k=1) | cv(5); scores", table)) < 0.05
    assert "`batch` parts these copies" in notes_of(run_spec("y ~ a + b | lm | cv(5, group=batch)", table))


def test_few_distinct_rows_get_as_many_folds():
    table = Table.of({"x": np.tile(np.sqrt(np.arange(8)), 4), "y": np.tile(np.sin(np.arange(8)), 4)})
    assert np.isfinite(r2(run_spec("y ~ x | lm", table)))
