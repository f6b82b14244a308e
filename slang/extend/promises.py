"""These checks hold learners and steps to the language's promises: no leak, and nothing silently ignored."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from slang.core.params import Choice, Flag, Number, Whole
from slang.data.table import Array, Table
from slang.extend.subject import Subject, answers, notes, require, run, tables
from slang.session.session import Session

Outcome = tuple[Array | None, set[str]]


def cases(subject: Subject) -> Iterator[tuple[Any, ...]]:
    """Yield each check that applies, with its further arguments."""
    kind = subject.declaration.registry
    if kind in ("learner", "step") and {"classes", "numbers"} & set(subject.kinds):
        target = "label" if "classes" in subject.kinds else "y" if subject.numbers else "count"
        if "numbers" in subject.declaration.targets and subject.numbers:
            target = "y"
        yield saved_model_agrees, target
        yield noise_scores_as_noise, target
        if kind == "learner":
            yield parameters_matter, target
            if subject.learns:
                yield terms_matter, target


def _table(rows: int = 90, seed: int = 1, signal: float = 1) -> Table:
    rng = np.random.default_rng(seed)
    a, b, f = rng.normal(size=rows), rng.lognormal(size=rows), rng.choice(["p", "q", "r"], rows)
    y = signal * (a + np.log(b) + (f == "q") + a * np.log(b)) + rng.normal(size=rows)
    columns = {"a": a, "b": b, "f": f, "w": rng.integers(1, 9, rows), "g": np.arange(rows) // 3}
    columns["count"] = np.round(2 * np.exp(y / 2))
    return Table.of(columns | {"y": y, "label": np.where(y > np.median(y), "up", "down")})


def _formula(subject: Subject, target: str) -> str:
    return f"{target} ~ {'a + b + f' if subject.factors else 'a + b'} {subject.terms}"


def saved_model_agrees(subject: Subject, target: str) -> None:
    """A saved model answers one raw row as the study answers it among others."""
    new = _table(12, seed=2)
    new = new.with_columns({"a": [None, 50, *new["a"].values[2:]], "f": ["p", "q", "new"] * 4})
    spec = f"""data(d |> mutate(b = log(b), a = a - mean(a), by=f))
    fit <- {_formula(subject, target)} | {subject.model()} | resub
    save(fit, "m.slm")
    predict(fit, new)
    saved <- load("m.slm")
    predict(saved, first); predict(saved, third); predict(saved, fourth)"""
    rows = {name: new.take(np.array([at])) for name, at in {"first": 0, "third": 2, "fourth": 3}.items()}
    with TemporaryDirectory() as folder:
        output = run(spec, None, Session(Path(folder)), d=_table(), new=new, **rows)
    batch, *alone = map(answers, tables(output, "predict"))
    np.testing.assert_allclose(np.vstack(alone), batch[[0, 2, 3]], rtol=1e-6, atol=1e-9)


def noise_scores_as_noise(subject: Subject, target: str) -> None:
    """Noise scores as noise under every scheme."""
    table, session = _table(240, signal=0), Session()
    metric, most = ("r2", 0.1) if target != "label" else ("accuracy", 0.64)
    for scheme in ("cv(3)", "holdout(0.5)", "bootstrap(2)", "cv(2, group=g)", "rolling(40, 40, time=g)"):
        spec = f"""data(d |> mutate(b = mean(b), by=g))
        {_formula(subject, target)} | {subject.model()} | {scheme}; metrics({metric}); scores"""
        score = tables(run(spec, None, session, d=table), "scores")[0]["value"].values[0]
        require(score < most, f"Under `{scheme}`, its `{metric}` on noise is {score:.2f}.")


def _outcome(session: Session, formula: str, model: str, table: Table) -> Outcome:
    """Return the predictions, or None after an error, and the notes."""
    spec = f"fit <- {formula} | {model} | resub\npredict(fit, d)"
    output = session.run(spec, data=table, values={"d": table})
    return None if output.errors else answers(tables(output, "predict")[0]), notes(output)


def _differs_or_is_told(first: Outcome, second: Outcome) -> bool:
    if first[0] is None:
        raise AssertionError("It cannot be fitted to an ordinary table.")
    return second[0] is None or bool(second[1] - first[1]) or not np.allclose(first[0], second[0], 1e-9, 0)


def terms_matter(subject: Subject, target: str) -> None:
    """Every term and weight changes the fit, or is reported in an error or a note."""
    table, session, base, model = _table(200), Session(), f"{target} ~ a {subject.terms}", subject.model()
    first = _outcome(session, base, model, table)
    for term in ("+ log(b)", "* log(b)", "+ offset(b / 9)", "+ s(b)", "- 1"):
        second = _outcome(session, f"{base} {term}", model, table)
        require(_differs_or_is_told(first, second), f"It silently ignores `{term}`.")
    weighted = _outcome(session, base, subject.model("weights=w"), table)
    require(_differs_or_is_told(first, weighted), "It silently ignores `weights`.")


def parameters_matter(subject: Subject, target: str) -> None:
    """Every parameter changes the fit, or is reported in an error or a note."""
    table, session, formula = _table(200), Session(), _formula(subject, target)
    first = _outcome(session, formula, subject.model(), table)
    for name, param in subject.declaration.params.items():
        if isinstance(param, Number | Flag | Choice) and name not in subject.idle:
            models = (subject.model(**{name: value}) for value in _other_values(param))
            outcomes = (_outcome(session, formula, model, table) for model in models)
            message = (
                f"`{name}` changes nothing. If this table gives it nothing to decide, list it in `idle`."
            )
            require(any(_differs_or_is_told(first, each) for each in outcomes), message)


def _other_values(param: Number | Flag | Choice) -> list[Any]:
    if isinstance(param, Number):
        values: Any = (2, 1, 5, 60) if isinstance(param, Whole) else (0.3, 0.001, 0.9, 30.0)
    else:
        values = param.words if isinstance(param, Choice) else (True, False)
    return [value for value in values if param.accepts(value) and value != param.default]
