"""Ways in which a study's target would reach its own scores, found before fitting."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slang.compiler.formulas import names_in
from slang.data.table import Array, Column
from slang.errors import SlangError, listing
from slang.formula.encoder import Predictors, Response
from slang.notes import note
from slang.plan.study import Candidate, Problem
from slang.syntax.deparse import title


def check_apart(predictors: Predictors, responses: Sequence[Response]) -> None:
    for node in (*predictors.expressions, *predictors.offsets):
        for response in responses:
            if len(response.types.columns) == 1 and set(response.types.columns) & set(names_in(node)):
                raise SlangError(
                    "A predictor is made from the target itself, so scores would leak.", span=node.span
                )


def check_oob(candidates: Sequence[Candidate], alone: bool, group: str | None) -> None:
    if group:
        raise SlangError(f"`oob` would flatter a forest: its bags do not keep the groups of `{group}` apart.")
    lacking = [each.label for each in candidates if not each.has("oob")]
    if lacking and (alone or len(lacking) == len(candidates)):
        raise SlangError(f"`oob` scores only forests, not {listing(lacking)}.", "Score them with `cv(10)`.")
    for each in (each for each in candidates if each.has("oob")):
        steps = [step.declaration for core in each.cores for step in core.before]
        seeing = [step.name for step in steps if step.uses_target] + [each.learner.name] * bool(each.members)
        if seeing:
            message = f"`oob` would flatter `{each.label}`: `{seeing[0]}` has seen every row's target."
            raise SlangError(message, "Score it with `cv(10)`.")


def note_suspects(whole: Problem, response: Response) -> None:
    """Says which predictors are the target under another name."""
    target = response.column(whole.table)
    known = np.flatnonzero(~target.missing)
    copies = [name for name in whole.predictors.types.columns if name not in response.types]
    # The first few rows clear nearly every column.
    for rows in (known[:50], known):
        part = target.take(rows)
        copies = [name for name in copies if _same(whole.table[name].values[rows], part)]
    if copies:
        message = f"The scores are probably leaked: the target `{title(response.expression)}` is identical to"
        note(message, copies)


def _same(values: Array, target: Column) -> bool:
    """Equal numbers, or values that pair off one to one with the classes."""
    if target.kind != "factor":
        return bool((values == target.values).all())
    codes, example = target.values.astype(np.intp), np.empty(len(target.levels))
    example[codes] = values
    return bool((example[codes] == values).all()) and len(np.unique(values)) == len(np.unique(codes))
