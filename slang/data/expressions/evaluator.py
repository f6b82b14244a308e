"""This module evaluates an expression's syntax tree to a column."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.declaration import keywords
from slang.core.errors import ErrorCollector, SlangError, located
from slang.core.hints import call_hint
from slang.core.params import Param, Value
from slang.core.registry import registry
from slang.core.unknown import UNKNOWN, is_unknown
from slang.data.expressions import operators
from slang.data.expressions.arguments import bind, plain_value
from slang.data.expressions.functions import FUNCTIONS, Basis, Case, Context
from slang.data.table import Column
from slang.syntax import tree

CONSTANTS = {"pi": np.pi, "Inf": np.inf, "T": True, "F": False}


class Evaluator:
    """An evaluator computes expressions. It asks `resolve` for the value of a name or of `x$name`."""

    def __init__(self, resolve: Callable[[tree.Node], Column], context: Context | None = None) -> None:
        self.resolve = resolve
        self.context = context or Context()

    def value(self, node: tree.Node) -> Column | Basis:
        with located(node.span), np.errstate(all="ignore"):
            match node:
                case tree.Literal(None):
                    return Column(np.array([np.nan]), "logical")
                case tree.Literal(value):
                    return Column.of([value])
                case tree.Unary(operator, operand):
                    inner = self.column(operand)
                    return UNKNOWN if inner is UNKNOWN else operators.unary(operator, inner)
                case tree.Chain(operands, joints):
                    return self._chain(operands, joints)
                case tree.Pipe((first, *stages)):
                    for stage in stages[:-1]:
                        first = tree.Known(self.column(tree.piped(first, stage)), span=stage.span)
                    return self.value(tree.piped(first, stages[-1]))
                case tree.Known(Column() as column):
                    return column
                case tree.Call():
                    return self._call(node)
            return self.resolve(node)

    def column(self, node: tree.Node) -> Column:
        value = self.value(node)
        if isinstance(value, Basis):
            raise SlangError("This makes several columns, so it must be a formula's term.", span=node.span)
        return value

    def for_rows(self, node: tree.Node) -> Column:
        """Return a column that has one value, or one for each row of the context."""
        column, rows = self.column(node), self.context.rows
        if column is not UNKNOWN and len(column) not in (1, rows):
            raise SlangError(f"This has {len(column):,} values, for {rows:,} rows.", span=node.span)
        return column

    def _chain(self, operands: tuple[tree.Node, ...], joints: tuple[str, ...]) -> Column:
        errors, total = ErrorCollector(), None
        for joint, operand in zip(("", *joints), operands):
            with errors.at():
                value = self.column(operand)
                if value is UNKNOWN or total is UNKNOWN:
                    total = UNKNOWN
                    continue
                if joint == "%in%":
                    value = self.context.learned(functools.partial(_distinct, value))
                total = value if total is None or errors.found else operators.binary(joint, total, value)
        errors.raise_any()
        assert total is not None
        return total

    def _call(self, call: tree.Call) -> Column | Basis:
        function = FUNCTIONS.find(call.name)
        if function is None and (verb := registry("verb").find(call.name)) and verb.gives_vector:
            return self.resolve(call)
        if function is None:
            hint = call_hint(call.name, FUNCTIONS.names(), ["function"])
            message = f"There is no function `{call.name}`."
            raise SlangError(message, hint or "`slang help` lists every function.", tree.name_span(call))
        params = bind(function, call, self.argument)
        return UNKNOWN if is_unknown(params) else function.run(self.context, **keywords(params))

    def argument(self, name: str, param: Param, node: tree.Node) -> Any:
        """Return an argument's value, in the form that its parameter takes."""
        if isinstance(param, Case):
            if not (isinstance(node, tree.Formula) and node.left):
                raise SlangError(f"Each case must be {param.expected()}.", span=node.span)
            return self.column(node.left), self.column(node.right)
        column = self.column(node)
        return column if isinstance(param, Value) else plain_value(name, param, column)


def _distinct(column: Column) -> Column:
    return replace(column, values=np.unique(column.values))
