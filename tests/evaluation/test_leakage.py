"""Held-out rows reach no fitted thing, and threads change no result."""

from dataclasses import replace

import numpy as np
import pytest

from slang.models.keys import Keys
from tests.support import run_spec

STUDIES = [
    "y ~ scale(a) + poly(noise, 2) + ns(b, 3) + kind | lm",
    "scale(y) ~ a + b + kind | impute |> scale |> pca(2) |> lm |> clip(0)",
    'y ~ a + b + noise | impute(method="knn", k=3) |> top(2, by="cor") |> knn',
    'label ~ a + b + noise + kind | lump(30) |> top(3) |> balance("up") |> nb |> threshold(0.3)',
    "label ~ a + b + kind | tune(knn(k=1:5), se=1); rpart(se=1); rf(ntree=5)",
    "y ~ a + b + kind | lasso; ensemble(knn, rpart, stack=lm)",
]


def with_gaps(table, rng):
    a = table["a"].values
    return table.with_columns({"a": np.where(rng.random(len(a)) < 0.1, np.nan, a)})


def changed(table, rows, rng):
    """Other predictors and targets in these rows, with a level that no other row has."""
    numbers = {name: table[name].values for name in ("a", "b", "noise", "y")}
    columns = {name: np.where(rows, rng.normal(50, 20, len(rows)), each) for name, each in numbers.items()}
    columns["kind"] = np.where(rows, rng.choice(["new", "p"], len(rows)), table["kind"].tolist())
    columns["label"] = replace(table["label"], values=np.where(rows, 1, table["label"].values))
    return table.with_columns(columns)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("source", STUDIES)
def test_changing_held_out_rows_changes_no_fitted_step_or_model(study, mixed, source, seed):
    def fingerprints(table):
        result = study(f"{source} | cv(folds=part)", table)
        made = [
            result.values(result.each(lambda entry, split=split: _kept(entry, split)))
            for split in result.study.trials[0].resampling.splits[:2]
        ]
        assert all(len(each) == len(result.entries) for each in made)
        return [list(each.values()) for each in made]

    rng = np.random.default_rng(seed)
    table = with_gaps(mixed(seed=seed), rng)
    before, after = fingerprints(table), fingerprints(changed(table, table["part"].values == 0, rng))
    assert before[0] == after[0]
    assert all(first != second for first, second in zip(before[1], after[1]))


def _kept(entry, split):
    return entry.planner.job(_fingerprint, entry.planner.fitted(entry.candidate, split.train), keep=True)


def _fingerprint(predictor):
    return Keys().of(predictor)


def test_one_and_two_threads_give_identical_output(mixed):
    source = """label ~ a + b + kind | balance
      | rf(ntree=10); tune(knn(k=1:4)); ensemble(nb, rpart, stack=glm)
      | cv(3); summary; compare; learning(c(0.5, 1)); bias_variance(2); partial(a);
        importance(method="permutation"); predictions"""
    first, second = (run_spec(source, mixed(), jobs=jobs).sections[-1] for jobs in (1, 2))
    assert [table.rows() for table in first.shown.tables] == [table.rows() for table in second.shown.tables]
    assert first.notes == second.notes
