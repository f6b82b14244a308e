"""Keeps a fitted model in a file, and gets it back."""

from __future__ import annotations

from slang.errors import SlangError, listing
from slang.params import Text, Value
from slang.results.fitted import FittedModels
from slang.results.result import Result
from slang.verbs import Scope, Verb

_EXAMPLE = 'data("iris")\nfit <- Species ~ . | rpart; nb\nsave(fit$best, "m.slm")\npredict(load("m.slm"), head(iris))'


def _check(model: Result, path: str) -> None:
    if not model.picks_one:
        hint = f"Pick one, as in `fit$best` or `fit${model.possible[0].candidate.name}`."
        raise SlangError(f"A file keeps one model, and these are several: {listing(model.labels())}.", hint)


@Verb(
    params={"model": Value("One model of a study.", kind="result"), "path": Text("The file to write.")},
    writes=True,
    check=_check,
    example=_EXAMPLE,
)
def save(scope: Scope, model: Result, path: str) -> None:
    """Keeps a fitted model, with its formula and steps, in a `.slm` file."""
    from slang.store.slm import save_models

    _check(model, path)
    fitted = model.fitted()
    if fitted.models:
        save_models(fitted, scope.destination(path))


@Verb(params={"path": Text("A file that `save` wrote.")}, example=_EXAMPLE)
def load(scope: Scope, path: str) -> FittedModels:
    """A saved model, for `predict`."""
    from slang.store.slm import load_models

    return load_models(scope.source(path))
