"""This module finds and checks the columns that steps name, such as the `comment` of `tfidf(comment)`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from slang.core.declaration import REST, Use
from slang.core.errors import SlangError
from slang.data.doubts import is_prose
from slang.data.table import Column, Table
from slang.formula.encoder import Predictors
from slang.models.candidate import Candidate
from slang.models.step import columns_of

_WORDS = {"factor": "text", "number": "numbers", "logical": "logicals", "date": "dates"}


def _named(candidates: Sequence[Candidate]) -> list[tuple[Use, str]]:
    steps = dict.fromkeys(step for each in candidates for leaf in each.leaves() for step in leaf.before)
    return [(step, name) for step in steps for name in columns_of(step)]


def _reads_text(candidate: Candidate) -> bool:
    return any(leaf.learner.reads_text for leaf in candidate.leaves())


def asked_for(candidates: Sequence[Candidate], table: Table, identifiers: Sequence[str]) -> list[str]:
    """Return the columns that never repeat and that some step or model will use all the same."""
    names, any_text = {name for _, name in _named(candidates)}, any(map(_reads_text, candidates))
    return [name for name in identifiers if name in names or (any_text and is_prose(table[name]))]


def with_any_text(table: Table, candidates: Sequence[Candidate]) -> Table:
    """Declare the levels of the text that is read word by word, so that none is taken for a typing error."""
    raw = [name for step, name in _named(candidates) if step.declaration.raw and table[name].levels]
    return (
        Table(table.columns | {name: replace(table[name], declared=True) for name in raw}) if raw else table
    )


def _reading(predictors: Predictors, table: Table, names: Sequence[str]) -> Predictors:
    types = {name: Column(table[name].values[:0], table[name].kind) for name in names}
    return replace(predictors, types=predictors.types.with_columns(types))


def with_spare(predictors: Predictors, table: Table, names: Sequence[str]) -> Predictors:
    return replace(_reading(predictors, table, names), spare=tuple(names))


def with_carried(predictors: Predictors, table: Table, candidates: Sequence[Candidate]) -> Predictors:
    """Return predictors that also ask new rows for the columns that models carry."""
    names = [
        name for each in candidates for leaf in each.leaves() for name in leaf.learner.carried(leaf.params)
    ]
    names = [name for name in names if name not in predictors.types]
    return _reading(predictors, table, names) if names else predictors


def sequence(candidates: Sequence[Candidate]) -> str | None:
    """Return the column whose groups some model takes as sequences."""
    return next(filter(None, (leaf.params.get("sequence") for c in candidates for leaf in c.leaves())), None)


def check_steps(candidates: Sequence[Candidate], predictors: Predictors, table: Table) -> None:
    usable = {*(each.name for each in predictors.layout.variables), *predictors.spare}
    for step, name in _named(candidates):
        called, kinds, column = step.declaration.name, step.declaration.params[REST].kinds, table[name]
        if column.missing.all():
            message, hint = f"`{name}` is empty in every row.", f"Leave it out of `{called}`."
        elif column.kind not in kinds:
            message = f"`{called}` needs {_WORDS[kinds[0]]}, and `{name}` holds {_WORDS[column.kind]}."
            hint = f"Convert it with `{'as.Date' if kinds[0] == 'date' else 'factor'}` in `mutate`."
        elif name not in usable:
            message = f"`{called}` names `{name}`, which is not a predictor."
            hint = "Put it, as it is, on the right of the formula."
        else:
            continue
        raise SlangError(message, hint, step.span)
