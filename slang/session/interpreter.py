"""Evaluates a spec's statements. The same code checks a spec: then nothing is fitted or written."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from slang.compiler import keywords
from slang.compiler.catalog import unknown_call
from slang.compiler.scope import UNKNOWN, Scope, kind_of, known
from slang.compiler.study import compile_study
from slang.core.declaration import Use
from slang.core.declaration import keywords as python_keywords
from slang.core.errors import Deferred, ErrorCollector, SlangError, located
from slang.core.params import String
from slang.data.expressions.arguments import bind, plain_value
from slang.data.expressions.evaluator import Evaluator
from slang.data.expressions.functions import FUNCTIONS
from slang.data.expressions.traced import Traced
from slang.data.table import Column, Table
from slang.data.verbs import VERBS, Verb
from slang.engine.results.fitted import FittedModels
from slang.engine.results.result import Result
from slang.reports.blocks import Grid, Shown, Text
from slang.reports.heading import heading
from slang.reports.predict import predict, predicted
from slang.reports.report import REPORTS, Report, make, make_all
from slang.syntax import tree
from slang.syntax.deparse import deparse


@dataclass
class Interpreter(Scope):
    """`table_given` lets the host's table stand in for the next `data`; `seed_given` overrules `seed`."""

    checking: bool = False
    table_given: bool = False
    seed_given: bool = False
    studies: list[tuple[tree.Node, Result]] = field(default_factory=list)

    def statement(self, node: tree.Node) -> Shown | None:
        if not isinstance(node, tree.Binding):
            value = self.value(node)
            if isinstance(node, tree.Name) and isinstance(value, Table):
                value = value.named("table")
            with located(node.span):
                return shown(value)
        try:
            self.state.bindings[node.name] = self.value(node.value)
        except SlangError:
            if self.checking:
                self.state.bindings[node.name] = UNKNOWN
            raise
        return None

    def value(self, node: tree.Node) -> Any:
        with located(node.span):
            match node:
                case tree.Known(value):
                    return known(value)
                case tree.Name(name):
                    return self.lookup(name)
                case tree.Unary("(", operand):
                    return self.value(operand)
                case tree.Formula():
                    return node
                case tree.Pipe(stages):
                    return self._pipe(stages)
                case tree.Pick(source, key):
                    return self._pick(source, key)
                case tree.Call():
                    return self._call(node)
                case tree.Study():
                    return self._study(node)
            return Evaluator(self.vector).column(node)

    def _pipe(self, stages: tuple[tree.Node, ...]) -> Any:
        errors, flowing = ErrorCollector(), stages[0]
        value = UNKNOWN
        for stage in stages[1:]:
            value = UNKNOWN
            with errors.at(stage.span):
                value = self._call(tree.piped(flowing, stage))
            flowing = tree.Known(value, span=stage.span)
        errors.raise_any()
        return value

    def _pick(self, source: tree.Node, key: tree.Node) -> Any:
        value = self.value(source)
        with located(key.span):
            name = plain_value("name", String('Pick by name, as in `x[["name"]]`.'), self.vector(key))
            if isinstance(value, Result):
                return value.pick(name)
            if isinstance(value, Shown) and value.tables:
                return value.tables[0][name]
            if isinstance(value, Table):
                return value[name]
        raise SlangError(f"Only results and tables have parts to pick, and this is {kind_of(value)}.")

    def _study(self, node: tree.Study) -> Any:
        formula = self.value(node.formula)
        if isinstance(formula, Column) and all(len(stage) == 1 for stage in node.stages):
            operands = (node.formula, *(stage[0].value for stage in node.stages))
            return self.value(tree.Chain(operands, ("|",) * len(node.stages), span=node.span))
        if not isinstance(formula, tree.Formula):
            raise SlangError(
                f"A study starts with a formula, not {kind_of(formula)}.", span=node.formula.span
            )
        try:
            result = self.remembered(
                node.span, lambda: Result(compile_study(formula, node, self), self.runner)
            )
        except SlangError:
            if self.checking:
                self.state.bindings["_"] = UNKNOWN
            raise
        self.state.bindings["_"] = result
        self.studies.append((node, result))
        return result

    def _call(self, call: tree.Call) -> Any:
        if call.name == "data":
            return self._data(call)
        if call.name == "seed":
            if self.checking and not self.seed_given:
                self.state.seed = UNKNOWN
            seed = bind(keywords.SEED, call, self.argument)["n"]
            self.state.seed = self.state.seed if self.seed_given else seed
            return None
        if call.name != "c" and (report := REPORTS.find(call.name)):
            return self._report(report, call)
        if call.name != "c" and (verb := VERBS.find(call.name)):
            return self._verb(verb, call)
        if FUNCTIONS.find(call.name):
            return Evaluator(self.vector).column(call)
        raise unknown_call(call, "verb", "report", "function")

    def _data(self, call: tree.Call) -> None:
        if self.table_given:
            self.table_given = False
            return
        if self.checking:
            self.state.table = UNKNOWN
        self.state.table = bind(keywords.DATA, call, self.argument)["table"]

    def _verb(self, verb: Verb, call: tree.Call) -> Any:
        def run() -> Any:
            params = bind(verb, call, self.argument)
            traced = {name: Traced.start(each) for name, each in params.items() if isinstance(each, Table)}
            made = verb.run(self, **python_keywords(params | traced))
            return made.named(verb.name) if isinstance(made, Table) and verb.name != "read" else made

        if not verb.writes:
            return self.remembered(call.span, run)
        params = bind(
            verb, call, lambda name, param, node: self.argument(name, param, node) if name == "path" else node
        )
        path = self.destination(params["path"])
        if self.checking:
            try:
                given = bind(verb, call, self.argument)
            finally:  # The other arguments may have read this very file.
                self.files.promised.add(self.destination(params["path"]))
            if verb.check:
                verb.check(**python_keywords(given))
            raise Deferred
        made = run()
        self.files.written.add(path)
        return made

    def _report(self, report: Report, call: tree.Call) -> Shown:
        if not call.arguments or call.arguments[0].name in report.params:
            hint = f"Write `{call.name}(fit)` after `fit <- ...`, or name it in a study's last stage."
            raise SlangError(f"`{call.name}` needs a study's result.", hint)
        errors, first = ErrorCollector(), call.arguments[0]
        with errors.at(first.span):
            result = self.value(first.value)
            if not isinstance(result, Result | FittedModels if report is predict else Result):
                hint = "Bind a study with `fit <- y ~ . | model`, then use `fit` or `fit$model`."
                raise SlangError(f"`{call.name}` needs a study's result, not {kind_of(result)}.", hint)
        with errors.at():
            params = bind(report, replace(call, arguments=call.arguments[1:]), self.argument)
        errors.raise_any()
        if isinstance(result, FittedModels):
            rows = params.pop("table")(result.types)
            result.check(rows, "The rows to predict")
            return predicted(result, self.runner, rows, **params)
        used = Use(report, params, call.span)
        return _opened(result, {used: make(used, result)})


def shown(value: Any) -> Shown | None:
    """What a bare value prints."""
    if isinstance(value, Result):
        reports = value.study.reports or [REPORTS["summary"].use()]
        return _opened(value, dict(zip(reports, make_all([(report, value) for report in reports]))))
    if isinstance(value, FittedModels):
        value = Table.from_rows([model.keys | {"formula": model.formula} for model in value.models])
    if isinstance(value, Column):
        value = Table({"value": value})
    if isinstance(value, Table):
        return Shown((value,), (Grid(value),))
    if isinstance(value, tree.Formula):
        return Shown((), (Text(deparse(value)),))
    return value


def _opened(result: Result, reports: dict[Use, Shown]) -> Shown:
    tables = tuple(table for report in reports.values() for table in report.tables)
    blocks = (block for report in reports.values() for block in report.blocks)
    return Shown(tables, (*heading(result, list(reports)), *blocks))
