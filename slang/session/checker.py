"""The checker finds a spec's errors before it runs. It fits nothing and writes nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from slang.compiler.arguments import bind_in
from slang.core.declaration import REST, Use
from slang.core.declaration import keywords as python_keywords
from slang.core.errors import ErrorCollector, SlangError
from slang.core.unknown import UNKNOWN, is_unknown
from slang.data.expressions.evaluator import Evaluator
from slang.data.expressions.functions import Context
from slang.data.table import Column, Table
from slang.data.verbs import Verb
from slang.engine.results.result import StudyResult
from slang.reports.blocks import Shown
from slang.reports.report import Drawing, no_jobs, plan
from slang.session.interpreter import Interpreter
from slang.syntax import tree


class Checker(Interpreter):
    """A checker is an interpreter that gives `UNKNOWN` for whatever takes a fit or a written file.

    A name whose statement has an error is left unknown too, so that later statements are still checked.
    """

    fits = False

    def statement(self, node: tree.Node) -> Shown | None:
        if not isinstance(node, tree.Binding):
            return super().statement(node)
        value = UNKNOWN
        try:
            value = self.value(node.value)
        finally:
            self.state.bindings[node.name] = value
        return None

    def show(self, result: StudyResult, reports: Sequence[Use]) -> Shown:
        if all(report.declaration.needs is no_jobs for report in reports):
            return super().show(result, reports)
        plan([(report, result) for report in reports])
        return UNKNOWN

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

    def _compile(self, formula: tree.Formula, node: tree.Study) -> StudyResult:
        try:
            return super()._compile(formula, node)
        except SlangError:
            self.state.bindings["_"] = UNKNOWN
            raise

    def _data(self, call: tree.Call) -> None:
        if not self.table_given:
            self.state.table = UNKNOWN
        super()._data(call)

    def _seed(self, call: tree.Call) -> None:
        if not self.seed_given:
            self.state.seed = UNKNOWN
        super()._seed(call)

    def _draw(self, drawing: Drawing) -> Shown:
        return UNKNOWN

    def _write(self, verb: Verb, call: tree.Call) -> Any:
        if (path := self._path(verb, call)) is UNKNOWN:
            return UNKNOWN
        self.destination(path)
        try:
            params = bind_in(self, verb, call)
        finally:  # The other arguments may have read this very file.
            self.files.promised.add(self.destination(path))
        if verb.check and not is_unknown(params):
            verb.check(**python_keywords(params))
        return UNKNOWN

    def _verb(self, verb: Verb, params: dict[str, Any]) -> Any:
        if is_unknown(params) or any(map(self._is_promised, params.values())):
            return UNKNOWN
        table = next((each for each in params.values() if isinstance(each, Table)), Table({}))
        rest = params.get(REST, [])
        for at, (_, node) in enumerate(rest):
            if self._waits(node, table):
                # The expressions before it can still be checked, and they may make columns that it uses.
                made = self._verb(verb, params | {REST: rest[:at]}) if at else table
                if isinstance(made, Table):
                    self._check_expression(node, table, made)
                return UNKNOWN
        if any(self._waits(each, table) for each in params.values()):
            return UNKNOWN
        return super()._verb(verb, params)

    def _is_promised(self, value: Any) -> bool:
        is_one = isinstance(value, Column) and len(value) == 1
        return self.files.is_promised(value.tolist()[0] if is_one else value)

    def _waits(self, value: Any, table: Table) -> bool:
        return isinstance(value, tree.Node) and self.uses_unknown(value, table)

    def _check_expression(self, node: tree.Node, table: Table, made: Table) -> None:
        """Check the known parts of a verb's argument, which may use the columns of either table."""
        match node:
            case tree.Call("desc" | "c", arguments):
                for each in arguments:
                    self._check_expression(each.value, table, made)
            case tree.Unary("-" | "!" | "(", operand):
                self._check_expression(operand, table, made)
            case tree.Chain(ends, (":",)):  # This may be a range of columns.
                for end in ends:
                    self._check_expression(end, table, made)
            case _:
                known = Table({**table.columns, **made.columns}) if len(made) == len(table) else table
                summaries = made.columns.keys() - known.columns.keys()

                def resolve(leaf: tree.Node) -> Column:
                    is_summary = isinstance(leaf, tree.Name) and leaf.name in summaries
                    return UNKNOWN if is_summary else self.resolve(leaf, known)

                Evaluator(resolve, Context(len(table))).for_rows(node)
