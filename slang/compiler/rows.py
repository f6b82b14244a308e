"""This module applies what models say of a study's rows: `subset`, computed `weights` and `cbind(s, f)`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slang.compiler.parts import Parts
from slang.compiler.scope import Scope
from slang.core.errors import SlangError, located
from slang.core.params import Choice
from slang.data.expressions.evaluator import Evaluator
from slang.data.expressions.functions import Context
from slang.data.expressions.traced import Traced
from slang.models.candidate import Candidate
from slang.syntax import tree
from slang.syntax.deparse import deparse


def prepared_rows(
    table: Traced, left: tree.Node | None, candidates: list[Candidate], parts: Parts
) -> tuple[Traced, tree.Node | None, list[Candidate]]:
    """Return the study's table, the left side of its formula and its models, as the rest must see them."""
    scope = parts.scope
    for name, node in parts.computed.items():
        with located(node.span):
            table = table.mutated([(name, node)], (), scope.resolve)
    if isinstance(left, tree.Call) and left.name == "cbind":
        with located(left.span):
            table, left, candidates = _as_shares(table, left, candidates, parts)
    return _subset(table, candidates, parts), left, candidates


def _subset(table: Traced, candidates: Sequence[Candidate], parts: Parts) -> Traced:
    given = [leaf.params.get("subset") for each in candidates for leaf in each.leaves()]
    if not (node := next(filter(None, given), None)):
        return table
    if any(each != node for each in given):
        hint = "Give each `subset` a study of its own, or fit each group with `| by(g) |`."
        raise SlangError("The models of one study must have the same `subset`.", hint, node.span)
    if parts.scope.uses_unknown(node, table):
        parts.unknowns += 1
        return table
    with located(node.span):
        if not len(rows := _chosen(table, node, parts.scope)):
            raise SlangError(f"No row is in the subset `{deparse(node)}`.")
    return table.filtered(rows, [node])


def _chosen(table: Traced, node: tree.Node, scope: Scope) -> np.ndarray:
    column = Evaluator(lambda leaf: scope.resolve(leaf, table), Context(len(table))).column(node)
    values = column.values
    if column.kind == "logical" and len(values) in (1, len(table)):
        return np.flatnonzero(np.broadcast_to(values == 1, len(table)))
    if column.kind == "number" and np.isin(values, np.arange(1, len(table) + 1)).all():
        if len(np.unique(values)) == len(values):
            return values.astype(np.intp) - 1
    elif column.kind == "number" and np.isin(-values, np.arange(1, len(table) + 1)).all():
        return np.delete(np.arange(len(table)), -values.astype(np.intp) - 1)
    hint = f"Write a comparison such as `x > 0`, or distinct positions from 1 to {len(table):,}."
    raise SlangError("`subset` must be a condition on each row, or the positions of rows.", hint)


def _as_shares(
    table: Traced, call: tree.Call, candidates: list[Candidate], parts: Parts
) -> tuple[Traced, tree.Node, list[Candidate]]:
    """Turn successes and failures into a share, with the number of trials as each model's weights."""
    if len(call.arguments) != 2:
        raise SlangError(
            "`cbind` takes the successes and the failures.", "For several targets, write `c(a, b)`."
        )
    counts = [each.value for each in call.arguments]
    if any(parts.scope.uses_unknown(each, table) for each in counts):
        return table, call, candidates
    for node in counts:
        column = parts.scope.evaluate(node, table)
        if column.kind not in ("number", "logical") or (column.values < 0).any():
            raise SlangError(f"`{deparse(node)}` must be a count, from 0 up.", span=node.span)
    successes, failures = (
        tree.Unary("(", each, span=each.span) if isinstance(each, tree.Chain) else each for each in counts
    )
    trials = tree.Unary("(", tree.Chain((successes, failures), ("+",), span=call.span), span=call.span)
    made: dict[str, tree.Node] = {}

    def weighted(model: Candidate) -> Candidate:
        if model.members:
            return replace(model, members=tuple(map(weighted, model.members)))
        own = model.params.get("weights")
        node = tree.Chain((tree.Name(own), trials), ("*",)) if own else trials.operand
        made[name := deparse(node)] = node
        return replace(model, params=model.params | _binomial(model) | {"weights": name})

    candidates = list(map(weighted, candidates))
    parts.aside |= dict.fromkeys(made)
    share = tree.Chain((successes, trials), ("/",), span=call.span)
    return table.mutated(list(made.items()), (), parts.scope.resolve), share, candidates


def _binomial(model: Candidate) -> dict[str, str]:
    rule, family = model.learner.params.get("family"), model.params.get("family") or "binomial"
    can = isinstance(rule, Choice) and "binomial" in rule.words and "weights" in model.params
    if not can or "binomial" not in family:
        hint = "Use `glm` with a binomial family. For several targets, write `c(a, b)`."
        raise SlangError(f"`{model.label}` cannot take successes and failures.", hint, model.span)
    return {"family": family}
