"""This module finds the statements that follow a study on its line, as in `fit <- y ~ x | lm; coef(fit)`.

The parser takes them for items of the study, because it knows no name.
"""

from __future__ import annotations

from collections.abc import Iterator

from slang.compiler.catalog import find_model
from slang.compiler.scope import State
from slang.core.errors import SlangError, Span
from slang.core.unknown import UNKNOWN
from slang.data.bundled import bundled_path
from slang.data.large.table import Lazy
from slang.data.table import Table
from slang.data.verbs import VERBS
from slang.engine.results.result import StudyResult
from slang.models.step import STEPS
from slang.reports.report import REPORTS
from slang.syntax import tree
from slang.tasks.schemes import SCHEMES

Stages = tuple[tuple[tree.Argument, ...], ...]


def separated(node: tree.Node, state: State) -> Iterator[tree.Node]:
    """Yield the statements that a parsed one holds. Each must act on `state` before the next is asked for."""
    bound, study = (node.name, node.value) if isinstance(node, tree.Binding) else (None, node)
    stages = study.stages if isinstance(study, tree.Study) else ()
    for at, stage in enumerate(stages):
        for index in range(1, len(stage)):
            if isinstance(study, tree.Study) and _is_statement(stage[index].value, bound, state):
                yield _statement(node, bound, study.formula, (*stages[:at], stage[:index]))
                *plain, last = stage[index:]
                yield from (_statement(each, each.name, each.value, ()) for each in plain)
                yield from separated(_statement(last, last.name, last.value, stages[at + 1 :]), state)
                return
    yield node


def _statement(start: tree.Node, name: str | None, value: tree.Node, stages: Stages) -> tree.Node:
    """Return `name <- value | stages`, of which the name and the stages may be absent."""
    if stages:
        value = tree.Study(value, stages, span=_over(value, stages[-1][-1]))
    return tree.Binding(name, value, span=_over(start, value)) if name else value


def _over(first: tree.Node, last: tree.Node) -> Span | None:
    return first.span and last.span and Span(first.span.start, last.span.end)


def _is_statement(node: tree.Node, bound: str | None, state: State) -> bool:
    """Tell whether a node is a statement that could not be an item of the study being bound to `bound`."""
    try:
        return _starts_statement(node.stages[0] if isinstance(node, tree.Pipe) else node, bound, state)
    except SlangError:  # A package that cannot be loaded is reported when the study is compiled.
        return False


def _starts_statement(node: tree.Node, bound: str | None, state: State) -> bool:
    match node:
        case tree.Pick() | tree.Call("data" | "seed") | tree.Call("plot" | "summary", (_, *_)):
            return True
        case tree.Name(name) if name in (bound, "_") or name in state.bindings or bundled_path(name):
            return not (_is_item(name) or REPORTS.find(name))
        case tree.Call(name, (first, *_)):
            if REPORTS.find(name):
                return not first.name and _is_result(first.value, bound, state)
            return bool(VERBS.find(name)) and not _is_item(name)
    return False


def _is_item(name: str) -> bool:
    return name in ("by", "metrics", "positive") or bool(
        SCHEMES.find(name) or STEPS.find(name) or find_model(name)
    )


def _is_result(node: tree.Node, bound: str | None, state: State) -> bool:
    """Tell whether a report's first argument names a result, and nothing that the report could take."""
    while isinstance(node, tree.Pick):
        node = node.source
    if not isinstance(node, tree.Name) or (isinstance(state.table, Table) and node.name in state.table):
        return False
    if node.name in state.bindings and node.name != "_":
        value = state.bindings[node.name]
        return isinstance(value, StudyResult | Lazy) or (value is UNKNOWN and node.name == bound)
    return node.name in (bound, "_") and not bundled_path(node.name)
