"""These functions turn the arguments of a call into the values that its declaration asks for."""

from __future__ import annotations

import functools
from typing import Any

from slang.compiler.scope import Scope
from slang.compiler.values import ReportValue, StudyValue, kind_of
from slang.core.declaration import Declaration
from slang.core.errors import SlangError, located
from slang.core.params import (
    Called,
    Choice,
    ColumnName,
    NamedVector,
    Number,
    Param,
    Query,
    Quoted,
    String,
    Value,
)
from slang.core.passwords import Place, Variable
from slang.core.unknown import UNKNOWN, is_unknown
from slang.data.expressions.arguments import bind, plain_value
from slang.data.expressions.traced import Traced
from slang.data.large.table import Large
from slang.data.table import Column, Table
from slang.data.types import conform
from slang.syntax import tree

_WORD, _BARE = String("Write a word."), Choice("", words=())


def bind_in(scope: Scope, declaration: Declaration, call: tree.Call) -> dict[str, Any]:
    """Return the value of each of a declaration's parameters. While checking, some may be unknown."""
    return bind(declaration, call, functools.partial(argument, scope))


def argument(scope: Scope, name: str, param: Param, node: tree.Node) -> Any:
    if isinstance(param, Quoted):
        return node
    if isinstance(param, Value):
        return _rich(scope, name, param, node)
    if isinstance(param, NamedVector):
        return _named(scope, name, param, node)
    if isinstance(param, Query) and not _is_typed_out(node):
        hint = 'Give it values with `params`, as in `query="... WHERE city = $city", params=c(city=town)`.'
        raise SlangError(f"`{name}` must be typed out in quotes, so that no value becomes SQL.", hint)
    if isinstance(param, Place):
        if isinstance(value := scope.value(node), Variable):
            return value
        node = tree.Known(value, span=node.span)
    return plain_value(name, param, plain(scope, param, node))


def _is_typed_out(node: tree.Node) -> bool:
    parts = (
        [each.value for each in node.arguments]
        if isinstance(node, tree.Call) and node.name == "c"
        else [node]
    )
    return all(isinstance(each, tree.Literal) for each in parts)


def plain(scope: Scope, param: Param, node: tree.Node) -> Column:
    """Return an argument as a vector. A column's name or a listed word needs no quotes."""
    words = param.words if isinstance(param, Choice | Number) else ()
    match node:
        case tree.Name(word) | tree.Call(word, ()) if word in words:
            return Column.of([word])
        case tree.Call(word, arguments) if word in words and isinstance(param, Called):
            given = {
                each.name or at: plain_value(each.name or word, _WORD, plain(scope, _BARE, each.value))
                for at, each in enumerate(arguments)
            }
            return UNKNOWN if is_unknown(given) else Column.of([param.read(word, given)])
        case tree.Name(word) if isinstance(param, Choice | ColumnName) and word not in scope.state.bindings:
            return Column.of([word])
        case tree.Call("c", arguments) if arguments and isinstance(param, Choice | ColumnName):
            columns = [plain(scope, param, each.value) for each in arguments]
            return UNKNOWN if is_unknown(columns) else Column.concat(columns)
    return scope.vector(node)


def _named(scope: Scope, name: str, param: Param, node: tree.Node) -> dict[str, Any]:
    if not (isinstance(node, tree.Call) and node.name == "c" and all(each.name for each in node.arguments)):
        raise SlangError(f"`{name}` must be {param.expected()}.", param.doc)
    entry = Param(param.doc)
    return {str(each.name): plain_value(name, entry, scope.vector(each.value)) for each in node.arguments}


def _rich(scope: Scope, name: str, param: Value, node: tree.Node) -> Any:
    if param.kind == "vector":
        return scope.vector(node)
    value = scope.lazily(scope.value(node), name, param)
    if isinstance(value, Large):
        return value
    if value is UNKNOWN or param.kind == "any" or (param.kind == "result" and isinstance(value, StudyValue)):
        return value
    if param.kind in ("table", "rows"):
        if isinstance(value, ReportValue) and value.tables:
            value = value.tables[0]
        is_path = isinstance(value, Column) and value.kind == "factor" and len(value) == 1
        if is_path and (path := value.tolist()[0]) and scope.is_out_of_reach(path):
            return UNKNOWN
        if isinstance(value, Table) or (is_path and value.tolist()[0] is not None):
            table = functools.partial(_table, scope, value, node)
            return table if param.kind == "rows" else table(None)
    hint = "Take a report of it first, as in `scores(fit)`." if isinstance(value, StudyValue) else param.doc
    raise SlangError(f"`{name}` must be {param.expected()}, not {kind_of(value)}.", hint)


def _table(scope: Scope, value: Table | Column, node: tree.Node, like: Table | None) -> Table:
    with located(node.span):
        if isinstance(value, Column):
            return scope.read(value.tolist()[0], like)
        # A model's recipe types traced rows, once it knows how far they have come.
        return value if like is None or isinstance(value, Traced) else conform(value, like)
