"""A program takes a whole spec through its passes. Every statement is checked before the first is run."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from slang.core import limits
from slang.core.errors import RunAborted, SlangError, Span, unexpected
from slang.core.notes import collecting, worded
from slang.data.changes import SourceChanged
from slang.engine.results.result import StudyResult
from slang.reports.output import Diagnostic, Output, Section, position
from slang.session.checker import Checker
from slang.session.interpreter import Interpreter
from slang.session.sequel import separated
from slang.session.subjects import TABLE, comment_in, may_use_seed, opening_comment, subject_of
from slang.syntax import tree


class Program:
    """A program is one parsed spec that can be checked, explained or run. It fills in `output`."""

    def __init__(
        self,
        statements: Sequence[tree.Node],
        interpreter: Interpreter,
        output: Output,
        show: Callable[[Section], None] | None,
    ) -> None:
        self.statements = list(statements)
        self.interpreter = interpreter
        self.output = output
        self.source_changed = False
        self.show = show or (lambda section: None)
        for section in output.sections:
            self.show(section)

    def check(self) -> None:
        for section in self._check_all():
            self._emit(section)

    def _emit(self, section: Section) -> None:
        if section.shown or section.notes:
            self.output.sections.append(section)
            self.show(section)

    def _check_all(self) -> list[Section]:
        """Find every error that needs no fitting, and return each statement's notes."""
        real, written = self.interpreter, self.statements
        sections = self._check_once()
        if self.source_changed and real.uses:
            # Columns that were put off do not match those in hand, so all are now read at one time.
            real.uses, self.statements, self.output.errors, self.output.status = None, written, [], 0
            real.memo.clear()
            real.studies.clear()
            sections = self._check_once()
        return sections

    def _check_once(self) -> list[Section]:
        real = self.interpreter
        given = {each.name: getattr(real, each.name) for each in dataclasses.fields(Interpreter)}
        checker, sections = Checker(**given), []
        checker.state = real.state.copy()
        # Where a study ends depends on what the statements before it have bound.
        written, self.statements = self.statements, []
        for node in (part for each in written for part in separated(each, checker.state)):
            self.statements.append(node)
            with collecting() as notes, self._reported(node):
                real.runner.check_time()
                checker.statement(node)
            sections.append(Section(self.line(node), None, worded(notes)))
            if self.output.status == 1 or len(self.output.errors) >= limits.ERRORS_TOLD:
                break
        real.files.promised.clear()
        return sections

    def explain(self) -> None:
        from slang.reports.explain import explain

        notes = {section.line: section.notes for section in self._check_all()}
        for node, result in self.interpreter.studies if not self.output.errors else ():
            with self._reported(node):
                line = self.line(node)
                self._emit(
                    Section(
                        line,
                        explain(result) if isinstance(result, StudyResult) else result.explained(),
                        notes.get(line, ()),
                    )
                )

    def run(self) -> None:
        self._check_all()
        if self.output.errors:
            return
        self.interpreter.studies.clear()
        try:
            source, end = self.output.source, 0
            self.output.comment = opening_comment(source, self.statements)
            for node in self.statements:
                assert node.span
                comment = comment_in(
                    source[end : node.span.start] if end else "\n" + source[: node.span.start]
                )
                end = node.span.end
                if not self._run_statement(
                    node, source[node.span.start : end], "" if comment == self.output.comment else comment
                ):
                    return
            self.output.finished = True
        finally:
            bindings = self.interpreter.state.bindings
            # A later spec has another text, in which these spans would point at nothing.
            bindings |= {
                name: _unplaced(value) for name, value in bindings.items() if isinstance(value, tree.Node)
            }

    def _run_statement(self, node: tree.Node, code: str, comment: str) -> bool:
        failures, done = self.interpreter.runner.failures, False
        failures.clear()
        given = self.interpreter.table_given
        with collecting() as notes, self._reported(node):
            self.interpreter.runner.check_time()
            shown = self.interpreter.statement(node)
            done = True
        told = {error.message for error in self.output.errors}
        for failure in (each for each in failures if each.message not in told):
            results = (each for _, each in self.interpreter.studies if isinstance(each, StudyResult))
            ours = any(failure.span is each.span for result in results for each in result.study.candidates)
            self._add(SlangError(failure.message, failure.hint, failure.span if ours else node.span), 1)
        if done:
            state = self.interpreter.state
            subject = subject_of(node, code, comment, shown, state)
            if given and not self.interpreter.table_given:
                state.subjects.pop(TABLE, None)  # The host's table stood in for this `data`.
            if may_use_seed(node) and state.seed not in self.output.seeds:
                self.output.seeds.append(state.seed)
            self._emit(Section(self.line(node), shown, worded(notes), subject, comment))
        return done

    def line(self, node: tree.Node) -> int:
        return position(self.output.source, node.span.start if node.span else 0)[0]

    @contextmanager
    def _reported(self, node: tree.Node) -> Iterator[None]:
        try:
            yield
        except SlangError as error:
            for part in sorted(error.parts, key=lambda part: part.span or Span(0, 0))[: limits.ERRORS_TOLD]:
                part.span = part.span or node.span
                self.source_changed |= isinstance(part, SourceChanged)
                self._add(part, 1 if isinstance(part, RunAborted) else 2)
        except Exception as error:
            failure = unexpected(error)
            failure.span = node.span
            self._add(failure, 1)

    def _add(self, error: SlangError, status: int) -> None:
        diagnostic = Diagnostic.of(error, self.output.source)
        if diagnostic not in self.output.errors:
            self.output.errors.append(diagnostic)
        self.output.status = max(self.output.status, status)


def _unplaced(value: Any) -> Any:
    if isinstance(value, tree.Node):
        return type(value)(**{name: _unplaced(part) for name, part in vars(value).items() if name != "span"})
    return tuple(map(_unplaced, value)) if type(value) is tuple else value
