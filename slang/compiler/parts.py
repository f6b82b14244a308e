"""This module compiles a study's models and steps into candidates, one for each variant."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from slang.compiler.arguments import argument, plain
from slang.compiler.catalog import find_model, unknown_call
from slang.compiler.labels import labelled
from slang.compiler.scope import Scope
from slang.core import limits
from slang.core.declaration import REST, Declaration, Use
from slang.core.errors import ErrorCollector, SlangError, listing, located
from slang.core.params import ColumnName, Component, NamedVector, Param, PredictorName, Quoted, Value
from slang.core.unknown import UNKNOWN, is_unknown
from slang.data.expressions.arguments import Convert, bind, plain_values
from slang.data.table import Table
from slang.models.candidate import Candidate, Composite
from slang.models.learner import Learner
from slang.models.step import STEPS
from slang.syntax import tree
from slang.syntax.deparse import deparse
from slang.tasks.metrics import METRICS
from slang.tasks.schemes import SCHEMES


class Variants(list[Any]):
    """These are the values of a parameter that was given a vector."""


def links(node: tree.Node) -> list[tree.Call]:
    """Return the calls of a chain such as `pca(3) |> lm`."""
    if isinstance(node, tree.Formula | tree.Study):
        raise SlangError("A formula cannot stand inside a study.", span=node.span)
    return [tree.as_call(each) for each in (node.stages if isinstance(node, tree.Pipe) else (node,))]


class Parts:
    """This compiles the calls within one study.

    `aside` gathers the columns that parameters name, which a formula's `.` leaves out, and `computed` the
    expression of each that the study must first make. `unknowns` counts
    the calls with an argument that is not known yet. Such a call is checked, but gives no candidate.
    """

    def __init__(self, scope: Scope, models: Sequence[tree.Argument]) -> None:
        self.scope = scope
        self.models = models
        self.aside: dict[str, None] = {}
        self.computed: dict[str, tree.Node] = {}
        self._compiling: list[tree.Argument] = []
        self._made = 0
        self._searching = False
        self.unknowns = 0

    def use(self, declaration: Declaration, call: tree.Call) -> Use:
        return Use(declaration, self._bind(declaration, call, self.argument), call.span)

    def _bind(self, declaration: Declaration, call: tree.Call, convert: Convert) -> dict[str, Any]:
        values = bind(declaration, call, convert)
        if is_unknown(values):
            self.unknowns += 1
        return values

    def argument(self, name: str, param: Param, node: tree.Node) -> Any:
        if isinstance(param, ColumnName):
            if isinstance(node, tree.Literal):
                param.checked(name, node.value)
            table = self.scope.current_table()
            if table is not UNKNOWN and name == "weights" and self._is_expression(node, table):
                if self.scope.uses_unknown(node, table):
                    return UNKNOWN
                self.computed[deparse(node)], self.aside[deparse(node)] = node, None
                return deparse(node)
            if table is not UNKNOWN and param.many:
                if is_unknown(columns := self.scope.names(node, table)):
                    return UNKNOWN
                self.aside |= dict.fromkeys(columns)
                return tuple(dict.fromkeys(columns))
            if table is UNKNOWN or (column := self.scope.column_name(node, table)) is UNKNOWN:
                return UNKNOWN
            if not isinstance(param, PredictorName):
                self.aside[column] = None
            return column
        if not isinstance(param, Component):
            return argument(self.scope, name, param, node)
        if param.kind == "learner":
            return Variants(labelled(self._chain(node)))
        call = tree.as_call(node)
        declaration = (SCHEMES if param.kind == "scheme" else METRICS).find(call.name)
        if declaration is None:
            raise unknown_call(call, param.kind)
        used = self.use(declaration, call)
        if param.kind == "scheme" and used.params.get("test"):
            raise SlangError("A model may not choose by the test rows.", "Use `cv(5)`.", call.span)
        return used if param.kind == "scheme" else used.declaration.given(used.params)

    def _is_expression(self, node: tree.Node, table: Table) -> bool:
        """Tell whether an argument gives each row's value, and not the name of a column."""
        if isinstance(node, tree.Name) and (node.name in table or node.name not in self.scope.state.bindings):
            return False
        if self.scope.uses_unknown(node, table):
            return True
        return self.scope.evaluate(node, table).kind != "factor"

    def candidates(self, steps: Sequence[tree.Call]) -> list[Candidate]:
        """Return every variant of every model, under the steps that apply to them all."""
        errors, chains, found = ErrorCollector(), [], []
        with errors.at():
            chains = self._steps(steps)
        for item in self.models:
            with errors.at(item.span):
                found += self._item(item)
                _check_count(len(found) * len(chains))
        errors.raise_any()
        if self.unknowns:
            return []
        return [
            _pushed_down(each) for each in labelled([_under(c, chain) for c in found for chain in chains])
        ]

    def _item(self, item: tree.Argument) -> list[Candidate]:
        if any(item is each for each in self._compiling):
            raise SlangError(f"`{item.name}` is a member of itself.")
        if len(self._compiling) > limits.NESTING // 10:
            raise SlangError(f"Models are nested past the limit of {limits.NESTING // 10} levels.")
        self._compiling.append(item)
        try:
            return [replace(each, name=item.name or each.name) for each in self._chain(item.value)]
        finally:
            self._compiling.pop()

    def _chain(self, node: tree.Node) -> list[Candidate]:
        # Ensembles of named ensembles multiply, though none of them has variants.
        if self._made > limits.MODELS_AND_MEMBERS:
            message = (
                f"The study has more models and members than the limit of {limits.MODELS_AND_MEMBERS:,}."
            )
            raise SlangError(message, span=self.models[0].span)
        calls = links(node)
        at = _model_position(calls)
        errors, unknowns = ErrorCollector(), self.unknowns
        with errors.at():
            chains = self._steps(calls[:at] + calls[at + 1 :])
            for index, used in enumerate(chains[0]):
                if used.declaration.after != (index >= at):
                    name = used.declaration.name
                    form = f"lm |> {name}(...)" if used.declaration.after else f"{name}(...) |> lm"
                    side = "after" if used.declaration.after else "before"
                    raise SlangError(f"`{name}` goes {side} the model.", f"Write `{form}`.", used.span)
        with errors.at():
            found = self._model(calls[at])
            self._made += len(found)
        errors.raise_any()
        if self.unknowns > unknowns:
            return []
        _check_count(len(found) * len(chains))
        return [_under(each, chain) for each in found for chain in chains]

    def _model(self, call: tree.Call) -> list[Candidate]:
        learner = find_model(call.name)
        if learner is None:
            raise unknown_call(call, "model", also=tuple(item.name for item in self.models if item.name))

        def convert(name: str, param: Param, node: tree.Node) -> Any:
            if isinstance(learner, Composite) and param is learner.params[learner.members]:
                return self._member(node, learner.selects)
            return self._variants(name, param, node)

        values = self._bind(learner, call, convert)
        if not isinstance(learner, Composite):
            if self._searching and isinstance(learner, Learner):
                unnamed = [name for name in learner.ranges if not isinstance(values[name], Variants)]
                values |= {name: Variants(learner.ranges[name]) for name in unnamed}
            return [Candidate(learner, params, name=call.name, span=call.span) for params in _grid(values)]
        given = values.pop(learner.members)
        if learner.members == REST and (named := [name for name, _ in given if name]):
            raise SlangError(f"`{call.name}` has no parameter `{named[0]}`.", f"It takes {listing(values)}.")
        searches = learner.selects and len(given) == 1 and not given[0].members
        if searches:
            self._searching = True
            try:
                given = self._bind(learner, call, convert)[learner.members]
            finally:
                self._searching = False
        if learner.selects:
            choices = [tuple(given)]
        elif learner.members != REST:
            choices = [(variant,) for variant in given]
        else:
            _check_count(math.prod(len(variants) for _, variants in given))
            choices = list(itertools.product(*(variants for _, variants in given)))
        grid = _grid(values)
        _check_count(len(grid) * len(choices))
        return [
            Candidate(learner, params, members=members, searches=searches, name=call.name, span=call.span)
            for members in choices
            for params in grid
        ]

    def _member(self, node: tree.Node, selecting: bool) -> list[Candidate]:
        """Compile a member. A bare name means the study's model of that label, or else that learner."""
        items = [item for item in self.models if isinstance(node, tree.Name) and _name(item) == node.name]
        found = labelled([each for item in items for each in self._item(item)] or self._chain(node))
        if items and len(found) > 1 and not selecting:
            hint = f"Write the one you mean, as in `{found[0].label}`."
            raise SlangError(f"`{found[0].name}` has {len(found)} variants in this study.", hint, node.span)
        return found

    def _steps(self, calls: Sequence[tree.Call]) -> list[tuple[Use, ...]]:
        errors, grids = ErrorCollector(), []
        for call in calls:
            with errors.at(call.span):
                step = STEPS.find(call.name)
                if step is None:
                    raise unknown_call(call, "step", also=("by",))
                _check_columns_named(step, call)
                grids.append(
                    [Use(step, params, call.span) for params in _grid(self._bind(step, call, self._variants))]
                )
        errors.raise_any()
        with located(calls[0].span if calls else None):
            _check_count(math.prod(map(len, grids)))
        return list(itertools.product(*grids))

    def _variants(self, name: str, param: Param, node: tree.Node) -> Any:
        if param.many or isinstance(param, ColumnName | Component | Value | Quoted | NamedVector):
            return self.argument(name, param, node)
        return Variants(dict.fromkeys(plain_values(name, param, plain(self.scope, param, node))))


def _check_columns_named(step: Declaration, call: tree.Call) -> None:
    if not isinstance(step.params.get(REST), PredictorName):
        return
    if wrong := [each.name for each in call.arguments if each.name and each.name not in step.params]:
        raise SlangError(f"`{call.name}` has no parameter `{wrong[0]}`.", f"It takes {listing(step.params)}.")
    if all(each.name for each in call.arguments):
        raise SlangError(f"`{call.name}` needs a column.", f"Name one or more, as in `{call.name}(x)`.")


def _model_position(calls: list[tree.Call]) -> int:
    """Return the position of a chain's last model or, if it has none, of the last call that is not a step."""
    if len(calls) == 1:
        return 0
    others = [index for index, call in enumerate(calls) if not STEPS.find(call.name)]
    models = [index for index in others or range(len(calls)) if find_model(calls[index].name)]
    return (models or others or [len(calls) - 1])[-1]


def _name(item: tree.Argument) -> str | None:
    if item.name or not isinstance(item.value, tree.Name | tree.Call | tree.Pipe):
        return item.name
    calls = links(item.value)
    return calls[_model_position(calls)].name


def _grid(values: dict[str, Any]) -> list[dict[str, Any]]:
    choices = [value if isinstance(value, Variants) else [value] for value in values.values()]
    _check_count(math.prod(map(len, choices)))
    return [dict(zip(values, chosen)) for chosen in itertools.product(*choices)]


def _check_count(variants: int) -> None:
    if variants > limits.VARIANTS:
        raise SlangError(
            f"This makes {variants:,} variants; the limit is {limits.VARIANTS:,}.", "Use a coarser grid."
        )


def _under(candidate: Candidate, steps: Sequence[Use]) -> Candidate:
    before = tuple(step for step in steps if not step.declaration.after)
    after = tuple(step for step in steps if step.declaration.after)
    return replace(candidate, before=before + candidate.before, after=candidate.after + after)


def _pushed_down(candidate: Candidate) -> Candidate:
    """Move a composite's steps onto its members, so that they are fitted inside its inner folds too."""
    if not isinstance(candidate.learner, Composite):
        return candidate
    members = [_under(member, candidate.before) for member in candidate.members]
    if candidate.learner.selects:
        # It must choose by the predictions that it will give.
        members, candidate = [_under(each, candidate.after) for each in members], replace(candidate, after=())
    return replace(candidate, before=(), members=tuple(map(_pushed_down, members)))
