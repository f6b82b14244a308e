"""This module checks a formula against its table, and compiles its two sides."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from slang.compiler.arguments import bind_in
from slang.compiler.scope import Scope
from slang.core import limits
from slang.core.declaration import keywords
from slang.core.errors import ErrorCollector, SlangError, counted, listing
from slang.core.notes import note
from slang.core.parallel import parallel_map
from slang.core.unknown import UNKNOWN, is_unknown
from slang.data.blocks import column_blocks, stacked
from slang.data.doubts import refuse_doubtful_levels
from slang.data.expressions.functions import Basis, Context
from slang.data.table import Array, Column, Kind, Table
from slang.formula.encoder import Predictors, Response, evaluate
from slang.formula.layout import Layout, Special, Term, Variable
from slang.formula.special import Meaning, SpecialTerm, special_call
from slang.formula.terms import expand
from slang.models.candidate import Candidate
from slang.syntax import tree
from slang.syntax.deparse import deparse, title
from slang.syntax.tree import names_in
from slang.tasks.kind import ANY, KINDS, Target, TaskKind, kind_of_study, kinds_among


def compile_responses(
    left: tree.Node | None,
    table: Table,
    scope: Scope,
    models: Collection[Candidate],
    suggests: Callable[[TaskKind], bool],
) -> tuple[TaskKind, list[Response]]:
    """Return the kind of task and each target. `models` are the study's plain candidates.

    `suggests(kind)` tells whether the rest of the study points to another kind for a numeric target.
    """

    def compiled(node: tree.Node) -> tuple[Response, Column | Basis]:
        (types, constants), context = _inputs([node], table, scope), Context()
        value = _checked(node, table, constants, context)
        return Response(node, types, constants, tuple(context.facts)), value

    if left and any(
        scope.uses_unknown(each, table) for each in tree.walk(left) if isinstance(each, tree.Name)
    ):
        _inputs([left], table, scope)
        return UNKNOWN, UNKNOWN
    several = left.arguments if isinstance(left, tree.Call) and left.name == "c" else ()
    errors, by_kind = ErrorCollector(), defaultdict(list)
    for node in dict.fromkeys(each.value for each in several) or [left]:
        with errors.at(node.span if node else None):
            kind = _kind(target := Target(node, compiled), models)
            if kind.name == "numbers":
                kind = next((each for each in kinds_among(ANY) if suggests(each)), kind)
            by_kind[kind].append(kind.run(target))
    errors.raise_any()
    kind, *others = sorted(by_kind, key=lambda kind: kind.order)
    if left and others:
        names = listing(title(each.expression) for each in by_kind[kind])
        hint = "Use a study for each kind, or wrap a target in `as.numeric` or `factor`."
        raise SlangError(f"These targets mix {others[0].words} with {kind.words} ({names}).", hint, left.span)
    return kind, by_kind[kind] if left else []


def _kind(target: Target, models: Collection[Candidate]) -> TaskKind:
    """Return a target's kind of task. A model may ask for numbers to be read as classes, or the reverse."""
    kind = kind_of_study(target, {each.learner.targets for each in models})
    asked = sorted(set(filter(None, (each.learner.asks_for(each.params) for each in models))))
    if not asked or kind.name not in ("classes", "numbers"):
        return kind
    if len(asked) > 1:
        raise SlangError("Some models ask for classes and others for numbers.", "Use a study for each.")
    if asked == ["numbers"] and target.compiled[1].kind == "factor":
        raise SlangError(
            "A model asks for numbers, and the target holds classes.", "Wrap it in `as.numeric`."
        )
    return KINDS[asked[0]]


def compile_predictors(right: tree.Node, table: Table, scope: Scope, dot: Sequence[str]) -> Predictors:
    """Return the right side of a formula. `dot` has the columns that `.` stands for."""
    expansion, errors = expand(right, dot), ErrorCollector()
    written = (*expansion.mentioned, *expansion.apart)
    meant: list[tuple[SpecialTerm | None, Meaning]] = []
    for node in written:
        with errors.at(node.span):
            meant.append(_meaning(node, scope))
    with errors.at():
        nodes = (node for _, meaning in meant if meaning is not UNKNOWN for node in meaning.expressions)
        _, constants = _inputs(nodes, table, scope)
    errors.raise_any()
    if any(meaning is UNKNOWN for _, meaning in meant) or is_unknown(constants):
        return UNKNOWN
    used = [
        *sorted({at for term in expansion.terms for at in term}),
        *range(len(expansion.mentioned), len(written)),
    ]
    types, constants = _inputs((node for at in used for node in meant[at][1].expressions), table, scope)

    variables: list[Variable] = []
    expressions: list[tree.Node] = []
    parts: dict[int, tuple[int, ...]] = {}
    offsets, factors, declared, specials = [], [], [], []
    sound = _sound_numbers(table.select(types.columns))
    for at in used:
        (special, meaning), start = meant[at], len(variables)
        if isinstance(node := written[at], tree.Name) and node.name in sound:
            parts[at] = (start,)
            variables.append(Variable(node.name))
            expressions.append(node)
            continue
        own = []
        for position, node in enumerate(meaning.expressions):
            is_group = position >= len(meaning.expressions) - meaning.groups
            with errors.at(node.span):
                value = _checked(node, table, constants, Context())
                if special and special.check:
                    special.check(value)
                if special and special.place == "offset":
                    offsets.append(node)
                    continue
                name = title(
                    written[at] if at < len(expansion.mentioned) and len(meaning.expressions) == 1 else node
                )
                if is_group and isinstance(value, Basis):
                    raise SlangError(f"`{name}` has several columns, so it cannot name groups.")
                if isinstance(value, Column) and (is_group or value.kind in ("factor", "logical")):
                    factors.append(len(variables))
                    if value.declared and isinstance(node, tree.Name):
                        declared.append(len(variables))
                made = _variables(name, value, {**meaning.marks, "grouping": is_group})
                own.append(tuple(range(len(variables), len(variables) + len(made))))
                variables += made
                expressions.append(node)
        parts[at] = tuple(range(start, len(variables)))
        if special:
            label, is_apart = title(written[at]), special.place == "apart"
            label = f"({label})" if isinstance(written[at], tree.Chain) else label
            specials.append(Special(special.name, label, parts[at], meaning.options, tuple(own), is_apart))
    errors.raise_any()
    titles = list(map(title, written))
    terms = tuple(
        Term(":".join(map(titles.__getitem__, term)), tuple(map(parts.__getitem__, term)))
        for term in expansion.terms
    )
    layout = Layout(tuple(variables), terms, expansion.intercept, tuple(specials))
    return Predictors(
        tuple(expressions), tuple(offsets), layout, tuple(factors), tuple(declared), types, constants
    )


def _sound_numbers(table: Table) -> set[str]:
    """Return the columns of numbers in which `_checked` would find no fault. It tries many at once."""
    numeric = {name: column for name, column in table.columns.items() if column.kind == "number"}
    columns, rows = [column.values for column in numeric.values()], len(table)
    sizes = parallel_map(
        lambda block: _largest(stacked(columns[block], rows)), column_blocks(len(columns), rows)
    )
    largest = (each for block in sizes for each in block.tolist())
    return {
        name for name, each in zip(numeric, largest) if limits.SMALLEST_SCALE <= each <= limits.LARGEST_VALUE
    }


def _largest(block: Array) -> Array:
    return np.fmax(np.fmax.reduce(block, axis=1, initial=0), -np.fmin.reduce(block, axis=1, initial=0))


def _meaning(node: tree.Node, scope: Scope) -> tuple[SpecialTerm | None, Meaning]:
    if isinstance(node, tree.Name) or not (found := special_call(node)):
        return None, Meaning((node,))
    special, call = found
    if special.check_call:
        special.check_call(call)
    params = bind_in(scope, special, call)
    if is_unknown(params):
        return special, UNKNOWN
    if special.expands:
        params[special.expands] = expand(params[special.expands], ())
    return special, special.run(**keywords(params))


def _inputs(nodes: Iterable[tree.Node], table: Table, scope: Scope) -> tuple[Table, dict[str, Column]]:
    """Return the types of the columns that expressions read, and the values of the bindings."""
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
    """Return the names that an expression reads. A name after `|>` is a function, so it is left out."""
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
    """Return one object for all the columns of a kind, so that a wide table's key is quick to make."""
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
    if isinstance(value, Column) and value.kind == "factor":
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


def _variables(name: str, value: Column | Basis, marks: Mapping[str, Any]) -> list[Variable]:
    if np.isnan(value.values).all():
        raise SlangError(f"`{name}` is missing in every row.", "Leave it out of the formula.")
    if isinstance(value, Basis):
        width = value.values.shape[1]
        return [Variable(f"{name}{index + 1}" if width > 1 else name, **marks) for index in range(width)]
    if value.kind in ("factor", "logical") and np.fmin.reduce(value.values) == np.fmax.reduce(value.values):
        note("These terms have only one level, so they add nothing", [name])
    return [Variable(name, ordered=value.ordered, **marks)]
