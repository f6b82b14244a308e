"""The interpreter runs a spec's statements."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from slang.compiler import keywords
from slang.compiler.arguments import argument, bind_in
from slang.compiler.catalog import unknown_call
from slang.compiler.scope import Scope
from slang.compiler.study import compile_study
from slang.compiler.values import kind_of
from slang.core.declaration import Use
from slang.core.declaration import keywords as python_keywords
from slang.core.errors import ErrorCollector, SlangError, located
from slang.core.notes import note
from slang.core.params import String, Value
from slang.core.unknown import UNKNOWN, is_unknown
from slang.data.deferred import load
from slang.data.expressions.arguments import bind, plain_value
from slang.data.expressions.evaluator import Evaluator
from slang.data.expressions.functions import FUNCTIONS
from slang.data.expressions.traced import Traced
from slang.data.large.table import Large, Lazy, held
from slang.data.read import read_large
from slang.data.table import Column, Table
from slang.data.verbs import VERBS, Verb
from slang.engine.results.fitted import FittedModels
from slang.engine.results.result import StudyResult
from slang.engine.runner import Runner
from slang.reports.blocks import Shown
from slang.reports.predict import check_interval, predict
from slang.reports.report import REPORTS, Drawing, Report, draw
from slang.session.display import shown, shown_large, under_heading
from slang.session.frozen import Frozen
from slang.syntax import tree


@dataclass(kw_only=True)
class Interpreter(Scope):
    """An interpreter gives each node its value, and does the fitting and writing that this takes.

    `table_given` lets the host's table stand in for the next `data`, and `seed_given` overrules `seed`.
    Unknown values reach it only through its subclass `Checker`, and it passes them on.
    """

    runner: Runner
    table_given: bool = False
    seed_given: bool = False
    studies: list[tuple[tree.Node, Any]] = field(default_factory=list)
    fits: ClassVar[bool] = True

    def statement(self, node: tree.Node) -> Shown | None:
        if isinstance(node, tree.Binding):
            self.state.bindings[node.name] = self.value(node.value)
            return None
        value = self.value(node)
        if isinstance(node, tree.Name) and isinstance(value, Table):
            value = value.named("table")
        with located(node.span):
            if isinstance(value, StudyResult):
                return self.show(value, value.study.reports or [REPORTS["summary"].use()])
            if isinstance(value, Table):
                load(value)
            if isinstance(value, Large):
                return shown_large(value)
            return self._show_large(value, None) if isinstance(value, Lazy) else shown(value)

    def _show_large(self, study: Any, reports: Sequence[Use] | None) -> Shown:
        result, reports = study.reported(reports, self.fits)
        return study.headed(self.show(result, reports), result)

    def current_table(self) -> Table:
        return held(super().current_table(), "This")

    def lazily(self, value: Any, name: str, param: Value) -> Any:
        if (name, param.kind) == ("table", "table"):
            is_one = isinstance(value, Column) and value.kind == "factor" and len(value) == 1
            if is_one and (path := value.tolist()[0]) and not self.is_out_of_reach(path):
                source = self.source(path)
                read = functools.partial(read_large, source, self.spread, check_time=self.check_time)
                return self.remembered((source, "large"), read) or value
            if isinstance(value, Large):
                return value
        if name == "model" and isinstance(value, Lazy) and not isinstance(value, Large):
            return value.result("This model", self.fits)  # type: ignore[attr-defined]
        return held(value, "This")

    def _frozen(self) -> Interpreter:
        """Return the scope as it is now, for work on batches that is done later."""
        return replace(self, state=self.state.copy())

    def check_time(self) -> None:
        self.runner.check_time()

    def spread(self, work: Callable[[Any], Any], parts: Sequence[Any]) -> Iterator[Any]:
        return self.runner.spread(work, parts)

    def show(self, result: StudyResult, reports: Sequence[Use]) -> Shown:
        """Return reports of a result, under its heading."""
        return under_heading(result, reports, draw([(report, result) for report in reports]))

    def value(self, node: tree.Node) -> Any:
        with located(node.span):
            match node:
                case tree.Known(value):
                    return value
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
        flowing = stages[0]
        for stage in stages[1:]:
            with located(stage.span):
                value = self._call(tree.piped(flowing, stage))
            flowing = tree.Known(value, span=stage.span)
        return value

    def _pick(self, source: tree.Node, key: tree.Node) -> Any:
        value = self.value(source)
        with located(key.span):
            name = plain_value("name", String('Pick by name, as in `x[["name"]]`.'), self.vector(key))
            if is_unknown([value, name]):
                return UNKNOWN
            if isinstance(value, StudyResult | Lazy):
                return value.pick(name)
            if isinstance(value, Shown) and value.tables:
                return value.tables[0][name]
            if isinstance(value, Table):
                return value[name]
        raise SlangError(f"Only results and tables have parts to pick, and this is {kind_of(value)}.")

    def _study(self, node: tree.Study) -> Any:
        formula = self.value(node.formula)
        if formula is UNKNOWN:
            return UNKNOWN
        if isinstance(formula, Column) and all(len(stage) == 1 for stage in node.stages):
            operands = (node.formula, *(stage[0].value for stage in node.stages))
            return self.value(tree.Chain(operands, ("|",) * len(node.stages), span=node.span))
        if not isinstance(formula, tree.Formula):
            raise SlangError(
                f"A study starts with a formula, not {kind_of(formula)}.", span=node.formula.span
            )
        self.state.bindings["_"] = result = self._compile(formula, node)
        if isinstance(result, StudyResult | Lazy):
            self.studies.append((node, result))
        return result

    def _compile(self, formula: tree.Formula, node: tree.Study) -> StudyResult:
        def compiled() -> StudyResult:
            if isinstance(self.state.table, Large):
                from slang.session.large import large_study

                return large_study(formula, node, self._frozen(), self.runner)
            study = compile_study(formula, node, self)
            return UNKNOWN if is_unknown(study) else StudyResult(study, self.runner)

        return self.remembered(node.span, compiled)

    def _call(self, call: tree.Call) -> Any:
        if call.name == "data":
            return self._data(call)
        if call.name == "seed":
            return self._seed(call)
        if call.name != "c" and (verb := VERBS.find(call.name)):
            if verb.writes:
                return self._write(verb, call)
            return self.remembered(call.span, lambda: self._verb(verb, bind_in(self, verb, call)))
        if call.name == "summary" and call.arguments:
            first, *others = call.arguments
            value = self.value(first.value)
            call = replace(
                call, arguments=(replace(first, value=tree.Known(value, span=first.span)), *others)
            )
            if isinstance(value, Large) or not isinstance(value, StudyResult | Lazy):
                return self._call(replace(call, name="describe"))
        if call.name != "c" and (report := REPORTS.find(call.name)):
            return self._report(report, call)
        if FUNCTIONS.find(call.name):
            return Evaluator(self.vector).column(call)
        raise unknown_call(call, "verb", "report", "function")

    def _data(self, call: tree.Call) -> None:
        if not self.table_given:
            self.state.table = bind_in(self, keywords.DATA, call)["table"]
        elif any(
            isinstance(node, tree.Pipe)
            or (isinstance(node, tree.Call) and node.name not in ("data", "read", "c"))
            for node in tree.walk(call)
        ):
            note("The given table stands in for the first `data(...)`, so the verbs there are not applied.")
        self.table_given = False

    def _seed(self, call: tree.Call) -> None:
        seed = bind_in(self, keywords.SEED, call)["n"]
        if not self.seed_given:
            self.state.seed = seed

    def _verb(self, verb: Verb, params: dict[str, Any]) -> Any:
        table = self.state.table if verb.name == "head" and params["table"] is None else params.get("table")
        if isinstance(table, Large):
            made = verb.on_large(Frozen.of(self._frozen()), **python_keywords(params | {"table": table}))
            return made.named(verb.name) if isinstance(made, Table) else made
        traced = {name: Traced.start(each) for name, each in params.items() if isinstance(each, Table)}
        made = verb.run(self, **python_keywords(params | traced))
        return made.named(verb.name) if isinstance(made, Table) and verb.name != "read" else made

    def _path(self, verb: Verb, call: tree.Call) -> str:
        """Return the `path` of a verb that writes, without working out its other arguments."""
        return bind(
            verb,
            call,
            lambda name, param, node: argument(self, name, param, node) if name == "path" else node,
        )["path"]

    def _write(self, verb: Verb, call: tree.Call) -> Any:
        path = self.destination(self._path(verb, call))
        made = self._verb(verb, bind_in(self, verb, call))
        self.files.written.add(path)
        return made

    def _report(self, report: Report, call: tree.Call) -> Shown:
        if not call.arguments or report.parameter(call.arguments[0].name):
            hint = f"Write `{call.name}(fit)` after `fit <- ...`, or name it in a study's last stage."
            raise SlangError(f"`{call.name}` needs a study's result.", hint)
        errors, first = ErrorCollector(), call.arguments[0]
        with errors.at(first.span):
            result = self.value(first.value)
            is_large = isinstance(result, Lazy) and not isinstance(result, Large)
            if (
                result is not UNKNOWN
                and not is_large
                and not isinstance(result, StudyResult | FittedModels if report.loaded else StudyResult)
            ):
                hint = "Bind a study with `fit <- y ~ . | model`, then use `fit` or `fit$model`."
                raise SlangError(f"`{call.name}` needs a study's result, not {kind_of(result)}.", hint)
        with errors.at():
            params = bind_in(self, report, replace(call, arguments=call.arguments[1:]))
        errors.raise_any()
        if report is predict and isinstance(result, StudyResult) and params["interval"] is not UNKNOWN:
            check_interval(result, params["interval"])  # This needs no rows, which may be unknown.
        if is_unknown([result, params]):
            return UNKNOWN
        if is_large:
            return self._show_large(result, [Use(report, params, call.span)])
        if isinstance(result, StudyResult):
            return self.show(result, [Use(report, params, call.span)])
        assert report.loaded
        return self._draw(report.loaded(result, **params))

    def _draw(self, drawing: Drawing) -> Shown:
        return drawing(self.runner)
