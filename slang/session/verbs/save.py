"""The `save` and `load` verbs keep a fitted model in a file, and get it back."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from slang.core.errors import RunAborted, SlangError, listing, require_extra
from slang.core.params import MODEL_FILE, Choice, Flag, String, Value
from slang.core.tags import TAGS
from slang.data.verbs import Verb, VerbScope
from slang.data.write import atomic
from slang.engine.results.fitted import FittedModels
from slang.engine.results.result import StudyResult
from slang.tasks.kind import SCORED

_EXAMPLE = """data("iris")
fit <- Species ~ . | rpart; nb
save(fit$best, "m.slm")
predict(load("m.slm"), head(iris))"""


_FILE = replace(
    MODEL_FILE,
    doc="The file to write. Its name ends in `.slm`, or in `.sql` or `.onnx` to use the model without slang.",
    endings=(".slm", ".sql", ".onnx"),
)


def _ending(path: str) -> str:
    return Path(path).suffix.lower()


def _check(model: StudyResult, path: str, refit: bool, dialect: str | None, table: str | None) -> None:
    if not model.picks_one:
        hint = f"Pick one, as in `fit$best` or `fit${model.possible[0].candidate.name}`."
        raise SlangError(f"A file keeps one model, and these are several: {listing(model.labels())}.", hint)
    if _ending(path) == ".sql" and not (dialect and table):
        hint = 'Write, say, `save(fit, "m.sql", dialect="sqlite", table="orders")`.'
        raise SlangError("A query needs the database's `dialect` and the `table` to predict.", hint)
    if _ending(path) != ".sql" and (dialect or table):
        raise SlangError("`dialect` and `table` are for a `.sql` file.")
    if _ending(path) == ".onnx":
        require_extra("An `.onnx` file", "onnx", "onnx")
    leaves = model.possible[0].candidate.leaves() if len(model.labels()) == 1 else ()
    learners = [leaf.learner for leaf in leaves]
    if _ending(path) != ".slm":
        from slang.engine.export.predictors import check_exportable

        check_exportable(model.study, learners)
    for learner in learners:
        # A learner may declare the base class of its models, as `arima` does.
        if not any(issubclass(tagged, learner.model) for tagged in TAGS):
            hint = "A saved model holds no pickle, so its class needs a tag from `slang.extend.stored`."
            raise SlangError(f"`{learner.name}` comes from Python, so it cannot be saved.", hint)


@Verb(
    params={
        "model": Value("One model of a study.", kind="result"),
        "path": _FILE,
        "refit": Flag("Whether to train the model again with the rows that a holdout kept back.", False),
        "dialect": Choice(
            "The database that will run a query.", None, words=("duckdb", "postgresql", "sqlite")
        ),
        "table": String("The table whose rows a query predicts.", None),
    },
    writes=True,
    check=_check,
    example=_EXAMPLE,
)
def save(
    scope: VerbScope, model: StudyResult, path: str, refit: bool, dialect: str | None, table: str | None
) -> None:
    """Keeps a fitted model, with its formula and steps, as a `.slm` file, an SQL query or an ONNX graph."""
    from slang.engine.store.slm import predict_blank, save_models

    _check(model, path, refit, dialect, table)
    is_own = _ending(path) == ".slm"
    fitted = model.fitted(intervals=is_own, contributions=is_own, target=is_own, refit=refit)
    if len(fitted.models) < len(model.study.trials):
        raise RunAborted(f"Nothing was saved to `{path}`, as the model failed.")
    if not model.study.kind.among(SCORED):
        predict_blank(fitted)  # Some only describe their rows, and say so here.
    if is_own:
        save_models(fitted, scope.destination(path))
        return
    if dialect and table:
        from slang.engine.export.sql import query

        content = query(fitted.models[0], dialect, table).encode()
    else:
        from slang.engine.export.onnx import serialised

        content = serialised(fitted.models[0])
    with atomic(scope.destination(path)) as temporary:
        temporary.write_bytes(content)


@Verb(params={"path": String("A file that `save` wrote.")}, example=_EXAMPLE)
def load(scope: VerbScope, path: str) -> FittedModels:
    """A saved model, for `predict`."""
    from slang.engine.store.slm import load_models

    if not isinstance(file := scope.source(path), Path):
        raise SlangError(f"`{path}` is not one file.", "Name a file that `save` wrote.")
    return load_models(file)
