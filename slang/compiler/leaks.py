"""Ways in which a study's target would reach its own scores, found before fitting."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence

import numpy as np

from slang.core.errors import SlangError, counted, listing
from slang.core.notes import note
from slang.data.blocks import blocks
from slang.data.copies import copies_beyond_chance, rows_also_in
from slang.data.expressions.origins import ancestry
from slang.data.expressions.traced import Traced
from slang.data.identifiers import identifiers
from slang.data.table import Array, Column, Table, free_name
from slang.formula.encoder import Predictors, Response
from slang.models import abilities
from slang.models.candidate import Candidate
from slang.models.step import learns_after
from slang.syntax import tree
from slang.syntax.deparse import title
from slang.syntax.tree import names_in
from slang.tasks.task import Task


def related_to(table: Traced, targets: Collection[str]) -> list[str]:
    """Return the columns that the targets were made from, and those made from the same columns."""
    sources = table.sources(name for name in targets if name in table)
    others = (name for name in table.columns if name not in targets)
    return [name for name in others if not sources.isdisjoint(table.sources([name], with_keys=True))]


def check_apart(table: Traced, predictors: Predictors, response: Response) -> None:
    """Refuse a predictor that was computed from the target, in the formula or by a verb."""
    own, target = set(response.types.columns), title(response.expression)
    sources = table.sources(own)
    # A target that replaced a column of the file, as in `y = y / area`, is still that column.
    decisive = sources & own or sources
    earlier = set(ancestry(table.origins, (table.current[name] for name in own if name in table.current)))
    for node in (*predictors.expressions, *predictors.offsets):
        if isinstance(node, tree.Name) and node.name not in own and node.name not in table.current:
            continue
        read = [name for name in names_in(node) if name in table]
        made = [name for name in read if name in table.current and table.current[name] not in earlier]
        if node == response.expression:
            raise SlangError(
                f"`{target}` is the target itself, so scores would leak.",
                "Leave it out on the right.",
                node.span,
            )
        if (own and own <= set(read)) or (
            made and decisive and decisive <= table.sources(made, with_keys=True)
        ):
            raise SlangError(
                f"`{title(node)}` is made from the target itself, `{target}`, so scores would leak.",
                "Leave it out. The step `encode` learns the target's mean in each group inside the folds.",
                node.span,
            )
    if sources and sources <= table.sources(predictors.types.columns):
        note(
            f"The scores are probably leaked: the target `{target}` is computed from the predictors",
            sorted(sources),
        )


def check_oob(candidates: Sequence[Candidate], alone: bool, together: str | None) -> None:
    """`together` names the column by which the study's splits keep rows together, if there is one."""
    if together:
        raise SlangError(
            f"`oob` would flatter a forest: its bags do not keep the groups of `{together}` apart."
        )
    lacking = [each.label for each in candidates if not each.has(abilities.oob)]
    if lacking and (alone or len(lacking) == len(candidates)):
        raise SlangError(f"`oob` scores only forests, not {listing(lacking)}.", "Score them with `cv(10)`.")
    for each in (each for each in candidates if each.has(abilities.oob)):
        steps = [step.declaration for core in each.cores for step in core.before]
        seeing = [step.name for step in steps if step.uses_target]
        seeing += [step.declaration.name for step in each.after if learns_after(step)]
        if seeing or each.members:
            culprit = seeing[0] if seeing else each.learner.name
            message = f"`oob` would flatter `{each.label}`: `{culprit}` has seen every row's target."
            raise SlangError(message, "Score it with `cv(10)`.")


def copy_numbers(
    table: Table, used: Collection[str], labels: Collection[str], split_by: str | None
) -> dict[str, Array]:
    """Return a column that gives copies of a row one number, if there are more than chance explains.

    Rows are compared in the columns that the formula uses, and failing that in all but `labels`. `split_by`
    names the column that decides the study's splits, if any does.
    """
    whole = [name for name in table.columns if name in used or name not in (*labels, split_by)]
    choices = [[name for name in whole if name in used], whole] if len(used) < len(whole) else [whole]
    found = (copies_beyond_chance(Table({name: table[name] for name in names})) for names in choices)
    if (firsts := next((each for each in found if each is not None), None)) is None:
        return {}
    copies = counted(int(np.count_nonzero(firsts != np.arange(len(table)))), "row")
    if split_by is None:
        note(f"{copies} repeat others, more than chance explains, so copies stay on one side of each split.")
    elif (table[split_by].values != table[split_by].values[firsts]).any():
        note(f"{copies} repeat others, and `{split_by}` parts these copies, which flatters the scores.")
    return {free_name("copy of row", table.columns): firsts + 1}


def note_shared_rows(test: Table, training: Table, needed: Table) -> None:
    """Say how many rows of a given test table are training rows too."""
    shared = rows_also_in(Table(test.columns).without(*identifiers(training, needed.columns)), training)
    if shared == len(test) == len(training):
        note("The test table is the training table, so its scores are training scores.")
    elif shared:
        verb = "is" if shared == 1 else "are"
        note(f"{shared:,} of the {counted(len(test), 'test row')} {verb} also in the training table.")


def note_suspects(whole: Task, response: Response) -> None:
    """Says which predictors are the target under another name."""
    target = response.column(whole.table)
    known = np.flatnonzero(~target.missing)
    copies = [name for name in whole.predictors.types.columns if name not in response.types]
    # The first few rows clear nearly every column.
    for rows in (known[:50], known):
        if not copies:
            return
        part, columns = target.take(rows), list(whole.table.select(copies).columns.values())
        same = (each for block in blocks(columns, rows) for each in _same(block, part))
        copies = list(itertools.compress(copies, same))
    if copies:
        message = f"The scores are probably leaked: the target `{title(response.expression)}` is identical to"
        note(message, copies)


def _same(block: Array, target: Column) -> list[bool]:
    """Tell which rows of a block equal the target's numbers, or pair off one to one with its classes."""
    if target.kind != "factor":
        return (block == target.values).all(axis=1).tolist()
    _, firsts, codes = np.unique(target.values, return_index=True, return_inverse=True)
    examples = block[:, firsts]
    return ((examples[:, codes] == block).all(axis=1) & np.diff(np.sort(examples)).all(axis=1)).tolist()
