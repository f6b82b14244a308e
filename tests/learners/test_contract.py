"""What every supervised learner must do. A new learner is tested here without a line being added."""

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec, tables_of

from slang.data.table import Column, Table
from slang.models.keys import Keys
from slang.models.learner import LEARNERS
from slang.session.session import Session

QUICK = {"rf": "rf(ntree=25)", "boost": "boost(n.trees=40)"}
COMPOSITE = ["ensemble(rpart, knn)", "ensemble(rpart, knn, stack=glm)", "tune(knn(k=c(3, 5)), cv(3))"]
KINDS = {"two": "classes", "three": "classes", "numbers": "numbers"}
CASES = [
    (QUICK.get(learner.name, learner.name), kind)
    for learner in LEARNERS.all()
    for kind in KINDS
    if KINDS[kind] in learner.targets and (learner.name, kind) != ("gam", "three")
] + [(model, kind) for model in COMPOSITE for kind in KINDS]
every_case = pytest.mark.parametrize(("model", "kind"), CASES)


def make_table(kind, rows=120, seed=1):
    """The classes' order by name is not their order along `a`, so a mix-up of columns shows."""
    rng = np.random.default_rng(seed)
    group = np.arange(rows) % (2 if kind == "two" else 3)
    a = 3.0 * group + rng.normal(scale=0.9, size=rows)
    b = np.where(group == 1, 2.0, 0.0) + rng.normal(size=rows)
    y = 2 * a + rng.normal(size=rows) if kind == "numbers" else np.array(["mid", "top", "low"])[group]
    return Table.of({"a": a, "b": b, "f": rng.choice(["p", "q", "r"], rows), "y": y})


def formula(model):
    return "y ~ a + b" if model == "loess" else "y ~ ."


def predict(model, train, new, seed=1):
    source = f"seed({seed}); fit <- {formula(model)} | {model} | resub\npredict(fit, new)"
    output = Session().run(source, data=train, values={"new": new})
    assert not output.errors, output.errors
    return tables_of(output, "predict")[0], output


def answers(table):
    names = [name for name in table.columns if name.startswith("prob_")] or ["predicted"]
    return np.column_stack([table[name].values for name in names])


@every_case
def test_it_learns_and_probabilities_line_up_with_labels(model, kind):
    new = make_table(kind, seed=2)
    made, _ = predict(model, make_table(kind), new)
    assert made["row"].tolist() == list(range(1, 121))
    if kind == "numbers":
        unexplained = np.var(made["predicted"].values - new["y"].values) / np.var(new["y"].values)
        assert unexplained < 0.25 or model == "null"
        return
    shares = answers(made)
    assert shares.min() >= 0
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    own = [row[f"prob_{label}"] for row, label in zip(made.rows(), new["y"].tolist())]
    right = np.mean(np.array(made["predicted"].tolist()) == new["y"].tolist())
    assert (np.mean(own) > 0.6 and right > 0.75) or model == "null"


@every_case
def test_the_seed_decides_the_result_and_not_the_company_or_the_threads(model, kind):
    def scores(models, jobs):
        source = f"seed(7); {formula(model)} | {models} | cv(3); scores"
        return rows_of(run_spec(source, make_table(kind), jobs=jobs), "scores", model="it")

    alone = scores(f"it = {model}", jobs=1)
    assert len(alone) == 3
    assert scores(f"other = rf(ntree=3); it = {model}; near = knn(k=c(1, 4))", jobs=2) == alone


@every_case
def test_missing_values_and_unseen_levels_get_answers(model, kind):
    train = make_table(kind)
    train = train.with_columns({"b": np.where(np.arange(120) % 10 == 0, np.nan, train["b"].values)})
    new = Table.of(
        {"f": [None, "new", "p", "p", None], "b": [1, 1, None, np.inf, None], "a": [2, 2, 2, 2, None]}
    )
    made, output = predict(model, train, new)
    found = answers(made)
    assert np.isfinite(found).all()
    np.testing.assert_allclose(found[[0, 2]], found[[1, 3]], atol=1e-9)
    assert "`f: new`" in notes_of(output) or model == "loess"


@every_case
def test_held_out_rows_never_change_a_fit(model, kind):
    table, session = make_table(kind), Session()

    def fitted(data):
        assert not session.run(f"fit <- {formula(model)} | {model} | holdout(0.25)", data=data).errors
        result = session.state.bindings["fit"]
        return result.study.trials[0].resampling.splits[0].test.index, result.fitted().models[0].predictor

    held_out, first = fitted(table)
    changed = {name: table[name].values.copy() for name in ("a", "b", "f", "y")}
    changed["a"][held_out], changed["b"][held_out], changed["f"][held_out] = 1e6, np.nan, 3
    changed["f"] = Column(changed["f"], "factor", ("p", "q", "r", "unseen"))
    if kind == "numbers":
        changed["y"][held_out] = -1e6
    else:
        del changed["y"]
    assert Keys().of(fitted(table.with_columns(changed))[1]) == Keys().of(first)


@every_case
def test_the_order_of_columns_does_not_matter(model, kind):
    train, new = make_table(kind), make_table(kind, 40, seed=2)
    first, _ = predict(model, train, new)
    second, _ = predict(model, train.select(["f", "y", "b", "a"]), new.select(["b", "f", "a"]))
    np.testing.assert_allclose(answers(second), answers(first), atol=0.01)


@pytest.mark.parametrize(("model", "kind"), [case for case in CASES if case[1] != "numbers"])
def test_the_names_of_classes_do_not_matter(model, kind):
    train, new = make_table(kind), make_table(kind, 40, seed=2)
    names = {"mid": "z", "top": "a", "low": "m"}
    first, _ = predict(model, train, new)
    second, _ = predict(model, train.with_columns({"y": [names[each] for each in train["y"].tolist()]}), new)
    for name in train["y"].levels:
        # A forest's tree may break a tie in a leaf the other way.
        np.testing.assert_allclose(
            second[f"prob_{names[name]}"].values, first[f"prob_{name}"].values, atol=0.05
        )


@pytest.mark.parametrize("model", [model for model, kind in CASES if kind == "three" and model != "null"])
def test_a_class_that_is_absent_from_a_fold_keeps_its_column(model):
    table = make_table("three")
    folds = np.where(np.array(table["y"].tolist()) == "low", 1, np.arange(120) % 2 + 1)
    source = f"{formula(model)} | {model} | cv(folds=fold); confusion"
    counts = rows_of(run_spec(source, table.with_columns({"fold": folds})), "confusion")
    right = {row["actual"]: row["count"] for row in counts if row["actual"] == row["predicted"]}
    assert right["low"] == 0
    assert min(right["mid"], right["top"]) > 25


@every_case
def test_no_rows_get_no_answers(model, kind):
    train = make_table(kind)
    assert len(predict(model, train, train.take(slice(0)))[0]) == 0
