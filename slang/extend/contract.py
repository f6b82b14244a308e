"""The contract is what every supervised learner must do, for "two" classes, "three" classes and "numbers"."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.testing import assert_allclose

from slang.data.table import Column, Table
from slang.extend.subject import Subject, answers, notes, require, run, tables
from slang.models.keys import Keys
from slang.reports.output import Output
from slang.session.session import Session


def cases(subject: Subject) -> Iterator[tuple[Any, ...]]:
    """Yield each check that applies, with its further arguments."""
    if subject.declaration.kind != "model":
        return
    for target, kind in {"two": "classes", "three": "classes", "numbers": "numbers"}.items():
        if kind in subject.kinds and (target != "three" or subject.multiclass):
            yield learns, target
            yield seed_alone_decides, target
            yield answers_missing_values, target
            yield ignores_held_out_rows, target
            yield ignores_column_order, target
            yield answers_no_rows, target
            if kind == "classes":
                yield ignores_class_names, target
            if target == "three" and subject.learns:
                yield (keeps_absent_class,)


def _table(target: str, rows: int = 120, seed: int = 1) -> Table:
    """Return an easy table. Its classes lie along `a` out of alphabetical order, so a mix-up shows."""
    rng = np.random.default_rng(seed)
    group = np.arange(rows) % (2 if target == "two" else 3)
    a = 3.0 * group + rng.normal(scale=0.9, size=rows)
    b = np.where(group == 1, 2.0, 0.0) + rng.normal(size=rows)
    y = 2 * a + rng.normal(size=rows) if target == "numbers" else np.array(["mid", "top", "low"])[group]
    return Table.of({"a": a, "b": b, "f": rng.choice(["p", "q", "r"], rows), "y": y})


def _study(subject: Subject, models: str = "") -> str:
    return f"y ~ {'.' if subject.factors else 'a + b'} {subject.terms} | {models or subject.model()}"


def _predict(subject: Subject, train: Table, new: Table) -> tuple[Table, Output]:
    output = run(f"fit <- {_study(subject)} | resub\npredict(fit, new)", train, new=new)
    return tables(output, "predict")[0], output


def learns(subject: Subject, target: str) -> None:
    """It learns an easy target, and its probabilities line up with the classes."""
    new = _table(target, seed=2)
    made, _ = _predict(subject, _table(target), new)
    require(made["row"].tolist() == list(range(1, 121)), "It does not give one answer for each row.")
    if target == "numbers":
        good = np.var(made["predicted"].values - new["y"].values) / np.var(new["y"].values) < 0.25
    else:
        require(answers(made).min() >= 0, "A probability is negative.")
        assert_allclose(answers(made).sum(axis=1), 1)
        own = [row[f"prob_{label}"] for row, label in zip(made.rows(), new["y"].tolist())]
        good = (
            np.mean(own) > 0.6 and np.mean(np.array(made["predicted"].tolist()) == new["y"].tolist()) > 0.75
        )
    require(good or not subject.learns, "It predicts an easy target badly. A baseline needs `learns=False`.")


def seed_alone_decides(subject: Subject, target: str) -> None:
    """The seed decides its result, and neither the other models nor the number of threads do."""

    def scores(models: str, jobs: int) -> list[Any]:
        spec = f"seed(7); {_study(subject, models)} | cv(3); scores"
        output = run(spec, _table(target), Session(jobs=jobs))
        return [row for table in tables(output, "scores") for row in table.rows() if row["model"] == "it"]

    alone = scores(f"it = {subject.model()}", jobs=1)
    models = "it = {}" if subject.terms else "other = rf(ntree=3); it = {}; near = knn(k=c(1, 4))"
    among = scores(models.format(subject.model()), jobs=2)
    require(len(alone) == 3 and among == alone, "Its scores change. Take all randomness from `rng`.")


def answers_missing_values(subject: Subject, target: str) -> None:
    """Missing values get answers, and unseen levels and infinite numbers count as missing."""
    train = _table(target)
    train = train.with_columns({"b": np.where(np.arange(120) % 10 == 0, np.nan, train["b"].values)})
    new = {"f": [None, "new", "p", "p", None], "b": [1, 1, None, np.inf, None], "a": [2, 2, 2, 2, None]}
    made, output = _predict(subject, train, Table.of(new))
    found = answers(made)
    require(np.isfinite(found).all(), "A row with a missing value gets no answer.")
    assert_allclose(found[[0, 2]], found[[1, 3]], atol=1e-9)
    require("`f: new`" in "".join(notes(output)) or not subject.factors, "No note names the unseen level.")


def ignores_held_out_rows(subject: Subject, target: str) -> None:
    """Held-out rows never change a fit."""
    table, session = _table(target), Session()

    def fitted(data: Table) -> tuple[Any, str]:
        run(f"fit <- {_study(subject)} | holdout(0.25)", data, session)
        result = session.state.bindings["fit"]
        key = Keys().of(result.fitted().models[0].predictor)
        return result.study.trials[0].resampling.splits[0].test.index, key

    held_out, first = fitted(table)
    changed: dict[str, Any] = {name: table[name].values.copy() for name in ("a", "b", "f")}
    changed["a"][held_out], changed["b"][held_out], changed["f"][held_out] = 1e6, np.nan, 3
    changed["f"] = Column(changed["f"], "factor", ("p", "q", "r", "unseen"))
    if target == "numbers":
        changed["y"] = table["y"].values.copy()
        changed["y"][held_out] = -1e6
    require(fitted(table.with_columns(changed))[1] == first, "Two fits to the same training rows differ.")


def ignores_column_order(subject: Subject, target: str) -> None:
    """The order of the columns does not matter."""
    train, new = _table(target), _table(target, 40, seed=2)
    first, _ = _predict(subject, train, new)
    second, _ = _predict(subject, train.select(["f", "y", "b", "a"]), new.select(["b", "f", "a"]))
    assert_allclose(answers(second), answers(first), atol=0.01)


def ignores_class_names(subject: Subject, target: str) -> None:
    """The names of the classes do not matter."""
    train, new = _table(target), _table(target, 40, seed=2)
    names = {"mid": "z", "top": "a", "low": "m"}
    first, _ = _predict(subject, train, new)
    second, _ = _predict(subject, train.with_columns({"y": [names[y] for y in train["y"].tolist()]}), new)
    for name in train["y"].levels:
        # A forest's tree may break a tie in a leaf the other way.
        assert_allclose(second[f"prob_{names[name]}"].values, first[f"prob_{name}"].values, atol=0.05)


def keeps_absent_class(subject: Subject) -> None:
    """A class that is absent from a fold keeps its column."""
    table = _table("three")
    folds = np.where(np.array(table["y"].tolist()) == "low", 1, np.arange(120) % 2 + 1)
    output = run(f"{_study(subject)} | cv(folds=fold); confusion", table.with_columns({"fold": folds}))
    counts = tables(output, "confusion")[0].rows()
    right = {row["actual"]: row["count"] for row in counts if row["actual"] == row["predicted"]}
    require(right["low"] == 0 and min(right["mid"], right["top"]) > 25, f"It gets these right: {right}.")


def answers_no_rows(subject: Subject, target: str) -> None:
    """No rows get no answers."""
    train = _table(target)
    require(not len(_predict(subject, train, train.take(slice(0)))[0]), "It answers rows that do not exist.")
