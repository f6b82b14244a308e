"""Promises that every learner and step keeps. A new one is tested here without a line being added."""

import numpy as np
import pytest
from support import notes_of, rows_of, tables_of

from slang.core.params import Choice, Flag, Number, Whole, spelled
from slang.data.table import Table
from slang.models.learner import LEARNERS
from slang.models.step import STEPS
from slang.session.session import Session

QUICK = {"rf": "ntree=15", "boost": "n.trees=25", "nn": "maxit=30"}
STEP_ARGUMENTS = {"pca": "2", "top": "2", "clip": "0", "threshold": "0.3", "lump": "20"}
SUPERVISED = [each for each in LEARNERS.all() if {"classes", "numbers"} & set(each.targets)]


def call(learner, *more):
    quick = QUICK.get(learner.name, "")
    kept = [] if any(each.split("=")[0] == quick.split("=")[0] for each in more) else [quick]
    return f"{learner.name}({', '.join(filter(None, [*kept, *more]))})"


def chained(step):
    written = f"{step.name}({STEP_ARGUMENTS.get(step.name, '')})"
    return f"knn |> {written}" if step.after else f"{written} |> knn"


def target_for(declaration):
    return "y" if "numbers" in declaration.targets else "label"


MODELS = [(call(each), target_for(each)) for each in SUPERVISED]
MODELS += [(chained(each), target_for(each)) for each in STEPS.all()]
every_model = pytest.mark.parametrize(("model", "target"), MODELS)


def make_table(rows=90, seed=1, signal=1.0):
    rng = np.random.default_rng(seed)
    a, b, f = rng.normal(size=rows), rng.lognormal(size=rows), rng.choice(["p", "q", "r"], rows)
    y = signal * (a + np.log(b) + (f == "q") + a * np.log(b)) + rng.normal(size=rows)
    columns = {"a": a, "b": b, "f": f, "w": rng.integers(1, 9, rows), "g": np.arange(rows) // 3}
    return Table.of(columns | {"y": y, "label": np.where(y > np.median(y), "up", "down")})


def right(model):
    return "a + b" if model.startswith("loess") else "a + b + f"


def answers(table):
    names = [name for name in table.columns if name.startswith("prob_")] or ["predicted"]
    return np.column_stack([table[name].values for name in names])


@every_model
def test_a_saved_model_answers_one_raw_row_as_the_study_answers_it_in_a_batch(model, target, tmp_path):
    new = make_table(12, seed=2)
    new = new.with_columns({"a": [None, 50, *new["a"].values[2:]], "f": ["p", "q", "new"] * 4})
    source = f"""data(d |> mutate(b = log(b), a = a - mean(a), by=f))
    fit <- {target} ~ {right(model)} | {model} | resub
    save(fit, "m.slm")
    predict(fit, new)
    saved <- load("m.slm")
    predict(saved, first); predict(saved, third); predict(saved, fourth)"""
    rows = {name: new.take(np.array([at])) for name, at in {"first": 0, "third": 2, "fourth": 3}.items()}
    output = Session(tmp_path).run(source, values={"d": make_table(), "new": new, **rows})
    assert not output.errors, output.errors
    batch, *alone = map(answers, tables_of(output, "predict"))
    np.testing.assert_allclose(np.vstack(alone), batch[[0, 2, 3]], rtol=1e-6, atol=1e-9)


@every_model
def test_noise_scores_as_noise_under_every_scheme(model, target):
    table, session = make_table(240, signal=0), Session()
    metric, most = ("r2", 0.1) if target == "y" else ("accuracy", 0.64)
    for scheme in ("cv(3)", "holdout(0.5)", "bootstrap(2)", "cv(2, group=g)", "rolling(40, 40, time=g)"):
        source = f"""data(d |> mutate(b = mean(b), by=g))
        {target} ~ {right(model)} | {model} | {scheme}; metrics({metric}); scores"""
        output = session.run(source, values={"d": table})
        assert not output.errors, output.errors
        assert rows_of(output, "scores")[0]["value"] < most, scheme


def outcome(session, formula, model, table):
    """The predictions, and what the user was told."""
    output = session.run(
        f"fit <- {formula} | {model} | resub\npredict(fit, d)", data=table, values={"d": table}
    )
    made = None if output.errors else answers(tables_of(output, "predict")[0])
    return made, set(notes_of(output).splitlines())


def differs_or_is_told(first, second):
    return (
        second[0] is None
        or bool(second[1] - first[1])
        or not np.allclose(first[0], second[0], rtol=1e-9, atol=0)
    )


@pytest.mark.parametrize(
    "learner", [each for each in SUPERVISED if each.name != "null"], ids=lambda each: each.name
)
def test_every_term_and_weight_changes_the_fit_or_is_reported(learner):
    table, session, base = make_table(200), Session(), f"{target_for(learner)} ~ a"
    first = outcome(session, base, call(learner), table)
    for term in ("+ log(b)", "* log(b)", "+ offset(b / 9)", "+ s(b)", "- 1"):
        assert differs_or_is_told(first, outcome(session, f"{base} {term}", call(learner), table)), term
    assert differs_or_is_told(first, outcome(session, base, call(learner, "weights=w"), table))


# On this table they have nothing to decide: no value is missing, and each search ends in the same place.
UNEXERCISED = {("rpart", "maxsurrogate"), ("rpart", "split"), ("step", "direction")}


def other_values(param):
    if isinstance(param, Flag | Choice):
        values = param.words if isinstance(param, Choice) else (True, False)
    else:
        values = (2, 1, 5, 60) if isinstance(param, Whole) else (0.3, 0.001, 0.9, 30.0)
    return [value for value in values if param.accepts(value) and value != param.default]


@pytest.mark.parametrize("learner", SUPERVISED, ids=lambda each: each.name)
def test_every_parameter_changes_the_fit_or_is_reported(learner):
    table, session = make_table(200), Session()
    formula = f"{target_for(learner)} ~ {right(learner.name)}"
    first = outcome(session, formula, call(learner), table)
    for name, param in learner.params.items():
        if isinstance(param, Number | Flag | Choice) and (learner.name, name) not in UNEXERCISED:
            models = (call(learner, f"{name}={spelled(value)}") for value in other_values(param))
            assert any(
                differs_or_is_told(first, outcome(session, formula, each, table)) for each in models
            ), name
