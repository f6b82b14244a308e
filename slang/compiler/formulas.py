"""Checks a formula against its table, and compiles its two sides into recipes."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from slang.compiler import keywords
from slang.compiler.scope import Scope
from slang.core import limits
from slang.core.errors import ErrorCollector, SlangError, counted, listing
from slang.core.notes import note
from slang.data.doubts import refuse_doubtful_levels
from slang.data.expressions.arguments import bind
from slang.data.expressions.functions import Basis, Context
from slang.data.table import Column, Kind, Table
from slang.formula.encoder import Predictors, Response, evaluate
from slang.formula.layout import Layout, Term, Variable
from slang.formula.terms import expand
from slang.syntax import tree
from slang.syntax.deparse import deparse, title
from slang.syntax.tree import names_in


def compile_responses(left: tree.Node, table: Table, scope: Scope) -> list[Response]:
    several = left.arguments if isinstance(left, tree.Call) and left.name == "c" else ()
    errors, responses = ErrorCollector(), []
    for node in dict.fromkeys(each.value for each in several) or [left]:
        with errors.at(node.span):
            responses.append(_response(node, table, scope))
    errors.raise_any()
    if len({bool(each.classes) for each in responses}) > 1:
        classes = [title(each.expression) for each in responses if each.classes]
        hint = "Use a study for each kind, or wrap a target in `as.numeric` or `factor`."
        raise SlangError(f"These targets mix numbers with classes ({listing(classes)}).", hint, left.span)
    return responses


def _response(node: tree.Node, table: Table, scope: Scope) -> Response:
    types, constants = _inputs([node], table, scope)
    context, name = Context(), title(node)
    column = _checked(node, table, constants, context)
    if isinstance(column, Basis):
        raise SlangError("A target must be one column.", "For several targets, write `c(a, b) ~ .`.")
    known = column.values[~column.missing]
    if not len(known):
        raise SlangError(f"The target `{name}` is missing in every row.")
    regressed = isinstance(node, tree.Call) and node.name == "as.numeric"
    zero_one = known.min() == 0 and known.max() == 1 and bool(((known == 0) | (known == 1)).all())
    response = Response(node, types, constants, tuple(context.facts))
    if regressed or (column.kind in ("number", "date") and not zero_one):
        if not regressed and not isinstance(node, tree.Name):
            note(f"Scores and predictions are on the scale of `{name}`.")
        return response
    classes = column.as_factor().without_unused_levels().levels
    if len(classes) == 1:
        raise SlangError(
            f"The target `{name}` has only one class, `{classes[0]}`, so there is nothing to learn."
        )
    if len(classes) == len(known) > 2:
        raise SlangError(f"The target `{name}` never repeats, so every row would be a class of its own.")
    return replace(response, classes=classes)


def compile_predictors(right: tree.Node, table: Table, scope: Scope, dot: Sequence[str]) -> Predictors:
    """`dot` has the columns that `.` stands for."""
    expansion = expand(right, dot)
    used = sorted({index for term in expansion.terms for index in term})
    errors, smooths = ErrorCollector(), {}
    expressions = dict(enumerate(expansion.mentioned))
    for index, node in expressions.items():
        if isinstance(node, tree.Call) and node.name == "s":
            with errors.at(node.span):
                _check_smooth(node)
                params = bind(keywords.SMOOTH, node, scope.argument)
                expressions[index], smooths[index] = params["x"], params["k"] or -1
    with errors.at():
        _inputs([*expressions.values(), *expansion.offsets], table, scope)
    errors.raise_any()
    chosen = [expressions[index] for index in used]
    types, constants = _inputs([*chosen, *expansion.offsets], table, scope)

    variables: list[Variable] = []
    parts, factors, declared = {}, [], []
    for index, node in zip(used, chosen):
        with errors.at(node.span):
            value, start = _checked(node, table, constants, Context()), len(variables)
            variables += _variables(title(expansion.mentioned[index]), value, smooths.get(index, 0))
            parts[index] = tuple(range(start, len(variables)))
            if isinstance(value, Column) and value.kind in ("factor", "logical"):
                factors.append(start)
                if np.fmin.reduce(value.values) == np.fmax.reduce(value.values):
                    note("These terms have only one level, so they add nothing", [variables[start].name])
                declared += [start] * (value.declared and isinstance(node, tree.Name))
    for node in expansion.offsets:
        with errors.at(node.span):
            _check_offset(_checked(node, table, constants, Context()))
    errors.raise_any()
    terms = tuple(
        Term(
            ":".join(title(expansion.mentioned[index]) for index in term),
            tuple(parts[index] for index in term),
        )
        for term in expansion.terms
    )
    layout = Layout(tuple(variables), terms, expansion.intercept)
    return Predictors(
        tuple(chosen), expansion.offsets, layout, tuple(factors), tuple(declared), types, constants
    )


def _check_smooth(call: tree.Call) -> None:
    if len(unnamed := [each for each in call.arguments if each.name is None]) > 1:
        raise SlangError(
            "`s` takes one column. R's packages disagree on what an unnamed second argument means.",
            "Name the size of the basis, as in `s(x, k=5)`. The data decide the degrees of freedom.",
            unnamed[1].span,
        )


def _inputs(nodes: Iterable[tree.Node], table: Table, scope: Scope) -> tuple[Table, dict[str, Column]]:
    """The types of the columns that expressions read, and the values of the bindings."""
    errors, types, constants = ErrorCollector(), {}, {}
    for node in nodes:
        for name in _names_read(node):
            if name.name in table:
                column = table[name.name]
                types[name.name] = _type(column.kind, column.levels if column.ordered else None)
                continue
            with errors.at(name.span):
                if name is node:
                    raise scope.no_column(name.name, table)
                value = scope.lookup(name.name, table)
                constants[name.name] = scope.vector(tree.Known(value, span=name.span))
            if len(errors.found) >= limits.ERRORS_TOLD:
                errors.raise_any()
    errors.raise_any()
    return Table(types), constants


def _names_read(root: tree.Node) -> list[tree.Name]:
    """Not those that follow a pipe, which are functions."""
    if isinstance(root, tree.Name):
        return [root]
    nodes = list(tree.walk(root))
    if pick := next((each for each in nodes if isinstance(each, tree.Pick)), None):
        hint = "Set the table with `data(...)`, and name its columns alone: `y ~ x`."
        raise SlangError("A formula cannot pick from a table.", hint, pick.span)
    piped = {id(stage) for each in nodes if isinstance(each, tree.Pipe) for stage in each.stages[1:]}
    return [each for each in nodes if isinstance(each, tree.Name) and id(each) not in piped]


@functools.lru_cache(64)
def _type(kind: Kind, ranked: tuple[str, ...] | None) -> Column:
    """One object for all the columns of a kind, so that a wide table's key is quick to make."""
    return Column(np.empty(0), kind, ranked or (), ranked is not None, ranked is not None)


def _checked(node: tree.Node, table: Table, constants: dict[str, Column], context: Context) -> Column | Basis:
    value, name = evaluate(node, table, constants, context), title(node)
    if not isinstance(node, tree.Name):
        replay = Context(facts=list(context.facts), replays=True, whole_table=False)
        first = evaluate(node, table.take(slice(1)), constants, replay)
        if (len(value.values), len(first.values)) != (len(table), 1):
            hint = "Add a vector to the table with `mutate`, so that it follows its rows into the folds."
            raise SlangError(f"`{name}` does not give each row a value from that row's columns.", hint)
        _note_undefined(node, value, table)
    largest = float(np.fmax.reduce(np.abs(value.values), axis=None, initial=0))
    if largest == np.inf:
        infinite = np.flatnonzero(np.isinf(value.values).reshape(len(table), -1).any(axis=1))
        raise SlangError(
            f"`{name}` is infinite in {counted(len(infinite), 'row')}, first in row {infinite[0] + 1:,}.",
            f"Leave them out with `filter(is.finite({deparse(node)}))`; for logarithms of 0, use `log1p`.",
        )
    _check_scale(name, largest)
    if isinstance(value, Column):
        refuse_doubtful_levels(value, name, deparse(node), computed=not isinstance(node, tree.Name))
    return value


def _check_scale(name: str, largest: float) -> None:
    if largest > limits.LARGEST_VALUE:
        raise SlangError(
            f"`{name}` has values too large to fit on: {largest:.3g}; the limit is {limits.LARGEST_VALUE:g}.",
            "Divide it, or take its logarithm. If that value marks a missing one, make it `NA`.",
        )
    if 0 < largest < limits.SMALLEST_SCALE:
        raise SlangError(
            f"`{name}` has values too small to fit on: all are below {limits.SMALLEST_SCALE:g}.",
            "Multiply it, or take its logarithm.",
        )


def _note_undefined(node: tree.Node, value: Column | Basis, table: Table) -> None:
    undefined = np.isnan(value.values).reshape(len(table), -1).any(axis=1)
    for name in names_in(node):
        if name in table:
            undefined &= ~table[name].missing
    if undefined.any():
        note(f"`{title(node)}` is undefined in {counted(int(undefined.sum()), 'row')}, so missing there.")


def _variables(name: str, value: Column | Basis, smooth: int) -> list[Variable]:
    if smooth and (isinstance(value, Basis) or value.kind in ("factor", "logical")):
        raise SlangError("`s` smooths one column of numbers.")
    if np.isnan(value.values).all():
        raise SlangError(f"`{name}` is missing in every row.", "Leave it out of the formula.")
    if isinstance(value, Column):
        return [Variable(name, ordered=value.ordered, smooth=smooth)]
    width = value.values.shape[1]
    return [Variable(f"{name}{index + 1}" if width > 1 else name) for index in range(width)]


def _check_offset(value: Column | Basis) -> None:
    if isinstance(value, Basis) or value.kind == "factor" or value.missing.any():
        raise SlangError("An offset must be a number in every row.")
