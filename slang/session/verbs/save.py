"""The `save` and `load` verbs keep a fitted model in a file, and get it back."""

from __future__ import annotations

from pathlib import Path

from slang.core.errors import RunAborted, SlangError, listing
from slang.core.params import MODEL_FILE, String, Value
from slang.core.tags import TAGS
from slang.data.verbs import Verb, VerbScope
from slang.engine.results.fitted import FittedModels
from slang.engine.results.result import StudyResult
from slang.tasks.kind import SCORED

_EXAMPLE = """data("iris")
fit <- Species ~ . | rpart; nb
save(fit$best, "m.slm")
predict(load("m.slm"), head(iris))"""


def _check(model: StudyResult, path: str) -> None:
    if not model.picks_one:
        hint = f"Pick one, as in `fit$best` or `fit${model.possible[0].candidate.name}`."
        raise SlangError(f"A file keeps one model, and these are several: {listing(model.labels())}.", hint)
    if len(model.labels()) == 1:
        for leaf in model.possible[0].candidate.leaves():
            # A learner may declare the base class of its models, as `arima` does.
            if not any(issubclass(tagged, leaf.learner.model) for tagged in TAGS):
                hint = "A saved model holds no pickle, so its class needs a tag from `slang.extend.stored`."
                raise SlangError(f"`{leaf.learner.name}` comes from Python, so it cannot be saved.", hint)


@Verb(
    params={"model": Value("One model of a study.", kind="result"), "path": MODEL_FILE},
    writes=True,
    check=_check,
    example=_EXAMPLE,
)
def save(scope: VerbScope, model: StudyResult, path: str) -> None:
    """Keeps a fitted model, with its formula and steps, in a `.slm` file."""
    from slang.engine.store.slm import predict_blank, save_models

    _check(model, path)
    fitted = model.fitted(intervals=True, contributions=True)
    if len(fitted.models) < len(model.study.trials):
        raise RunAborted(f"Nothing was saved to `{path}`, as the model failed.")
    if not model.study.kind.among(SCORED):
        predict_blank(fitted)  # Some only describe their rows, and say so here.
    save_models(fitted, scope.destination(path))


@Verb(params={"path": String("A file that `save` wrote.")}, example=_EXAMPLE)
def load(scope: VerbScope, path: str) -> FittedModels:
    """A saved model, for `predict`."""
    from slang.engine.store.slm import load_models

    if not isinstance(file := scope.source(path), Path):
        raise SlangError(f"`{path}` is not one file.", "Name a file that `save` wrote.")
    return load_models(file)
