"""This module tells whether an expression gives each row the same value in a batch as in the whole table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from slang.core.errors import SlangError
from slang.data.expressions.evaluator import Evaluator
from slang.data.expressions.functions import FUNCTIONS, Context
from slang.data.large.table import Large
from slang.data.table import Column, Table
from slang.syntax import tree

Resolve = Callable[[tree.Node, Table], Column]


def is_rowwise(node: tree.Node, large: Large, first: Table, resolve: Resolve) -> bool:
    """Try each call of an expression on the `first` rows, and see whether it looks at other rows."""
    settled = [column.levels for column in large.source.types.columns.values()]

    def value(node: tree.Node, context: Context | None = None) -> Column:
        return Evaluator(lambda leaf: resolve(leaf, first), context or Context(len(first))).column(node)

    def varies(node: tree.Node) -> bool:
        return any(name in first for name in tree.names_in(node))

    def check(node: tree.Node) -> bool:
        match node:
            case tree.Pick():
                return True
            case tree.Pipe((flowing, *stages)):
                for stage in stages:
                    flowing = tree.piped(flowing, stage)
                return check(flowing)
            case tree.Chain(operands, joints):
                sets = [each for each, joint in zip(operands[1:], joints) if joint == "%in%"]
                if any(map(varies, operands if ":" in joints else sets)):
                    return False
            case tree.Call(name) if FUNCTIONS.find(name) and not check_call(node):
                return False
        return all(map(check, tree.children(node)))

    def check_call(call: tree.Call) -> bool:
        known = [
            each
            if isinstance(each.value, tree.Formula)
            else replace(each, value=tree.Known(value(each.value), span=each.span))
            for each in call.arguments
        ]
        made = value(replace(call, arguments=tuple(known)), context := Context(len(first)))
        if not varies(call):
            return not context.uses_order and call.name != "n"
        inputs = [value(each.value) for each in call.arguments if not isinstance(each.value, tree.Formula)]
        if call.name == "cut":
            return not any(varies(each.value) for each in call.arguments[1:]) and len(inputs[1]) > 1
        if context.learns or context.uses_order or len(made) != len(first) or call.name in ("c", "p.adjust"):
            return False
        # A level's position is the same in all batches only if the source has settled the levels.
        by_position = call.name == "relevel" or any(context.facts)
        return not by_position or (inputs[0].kind == "factor" and any(inputs[0].levels is s for s in settled))

    try:
        return check(node) and (varies(node) or len(value(node)) == 1)
    except SlangError:
        return False
