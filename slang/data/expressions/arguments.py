"""This module matches a call's arguments to a declaration's parameters, and checks the plain ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from slang.core import limits
from slang.core.declaration import REST, Declaration
from slang.core.errors import ErrorCollector, SlangError, suggest
from slang.core.hints import parameter_hint
from slang.core.params import REQUIRED, Param
from slang.core.unknown import UNKNOWN
from slang.data.table import Column
from slang.syntax import tree

Convert = Callable[[str, Param, tree.Node], Any]


def bind(declaration: Declaration, call: tree.Call, convert: Convert) -> dict[str, Any]:
    """Return every parameter's value. As in R, named arguments match first, then others from the left."""
    params, values, errors = declaration.params, declaration.defaults(), ErrorCollector()
    named = {declaration.parameter(argument.name) for argument in call.arguments}
    vacant = [name for name in params if name not in named]
    given: set[str] = set()
    for argument in call.arguments:
        with errors.at(argument.span):
            name = _parameter(declaration, call, argument, vacant)
            if name in given:
                raise SlangError(f"`{name}` is given twice.")
            if name == REST:
                values[REST].append(
                    (argument.name, convert(argument.name or call.name, params[REST], argument.value))
                )
            else:
                given.add(name)
                values[name] = convert(name, params[name], argument.value)
    errors.raise_any()
    for name, value in values.items():
        if value is REQUIRED:
            raise SlangError(f"`{call.name}` needs `{name}`.", params[name].doc, call.span)
    return values


def _parameter(declaration: Declaration, call: tree.Call, argument: tree.Argument, vacant: list[str]) -> str:
    params = declaration.params
    if argument.name is None and vacant:
        return REST if vacant[0] == REST else vacant.pop(0)
    if name := declaration.parameter(argument.name):
        return name
    # dplyr starts its own parameters with a dot, and `.by` must not be taken for a new column.
    dotted = argument.name and argument.name.startswith(".")
    if REST in params and not (dotted and parameter_hint(declaration.name, str(argument.name), params)):
        return REST
    if argument.name is None:
        takes = f"It takes {', '.join(f'`{name}`' for name in params)}." if params else "It takes none."
        raise SlangError(f"`{call.name}` has no parameter for this argument.", takes)
    hint = parameter_hint(declaration.name, argument.name, params) or suggest(argument.name, params)
    raise SlangError(f"`{call.name}` has no parameter `{argument.name}`.", hint or "It takes none.")


def plain_values(name: str, param: Param, column: Column) -> list[Any]:
    if column is UNKNOWN:
        return [UNKNOWN]
    if len(column) > limits.VARIANTS:
        raise SlangError(f"`{name}` has {len(column):,} values; the limit is {limits.VARIANTS:,}.")
    if not len(column):
        raise SlangError(f"`{name}` has no values.", f"It must be {param.expected()}.")
    return [param.checked(name, value) for value in column.tolist()]


def plain_value(name: str, param: Param, column: Column) -> Any:
    values = plain_values(name, param, column)
    if param.many:
        return tuple(values)
    if len(values) > 1:
        raise SlangError(f"`{name}` takes one value here, not {len(values):,}.")
    return values[0]
