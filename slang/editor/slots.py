"""This module works out what belongs at the cursor, from the outermost bracket inwards."""

from __future__ import annotations

from dataclasses import dataclass

from lark import Token

from slang.compiler import keywords
from slang.compiler.catalog import declarations, find_model, named
from slang.core.declaration import REST, Declaration
from slang.core.params import Choice, ColumnName, Component, Flag, Number, Param, Quoted, Value
from slang.editor.cursor import Bracket, Cursor, cut, last_operand, name_of, value_of
from slang.models.step import STEPS
from slang.tasks.kind import KINDS, SCORED

CURRENT_TABLE = ""
RESULT = "result"
RESULT_PARAM = Value("A study's result, such as `fit`, `fit$rf` or `_`.", kind="result")


@dataclass(frozen=True)
class Slot:
    """A slot says what may be written at one place.

    table   the expression whose columns belong here, or CURRENT_TABLE
    picked  the expression before `$` or `[[`
    labels  the labels that the study's models have been given so far
    """

    calls: tuple[Declaration, ...] = ()
    table: str | None = None
    picked: str | None = None
    words: tuple[str | bool, ...] = ()
    labels: tuple[str, ...] = ()
    bindings: bool = False
    files: bool = False
    in_study: bool = False


@dataclass(frozen=True)
class OpenCall:
    """This is a call whose bracket is open. The argument at the cursor fills the parameter `current`."""

    declaration: Declaration
    params: dict[str, Param]
    current: str | None
    vacant: list[str]


def _of_kind(*kinds: str) -> tuple[Declaration, ...]:
    every = declarations()
    return tuple(each for kind in kinds for each in every if each.kind == kind)


def slot_at(cursor: Cursor) -> tuple[Slot, OpenCall | None]:
    """Return the slot at the cursor, and the innermost open call."""
    # A statement may start with a formula's target, so columns belong there too.
    starts = (keywords.DATA, keywords.SEED, *_of_kind("verb", "report", "function"))
    slot, call, outer = Slot(starts, CURRENT_TABLE, bindings=True, files=True), None, Bracket()
    for bracket in cursor.brackets:
        if bracket.picks:
            slot = Slot(picked=cursor.source(last_operand(outer.tokens[:-1])))
        elif bracket.call and bracket.call != "c" and named(bracket.call):
            piped = value_of(outer.tokens[:-3]) if outer.ends_with("PIPE", "NAME", "OPEN") else []
            piped = [] if slot.in_study else piped
            call = _open_call(bracket, slot, bool(piped))
            subject = CURRENT_TABLE if slot.in_study else cursor.source(piped or _subject(bracket))
            slot = _argument_slot(call, slot, subject)
        slot, outer = _within(bracket, slot, cursor), bracket
    return slot, call


def _subject(bracket: Bracket) -> list[Token]:
    """Return the argument whose columns a call's other arguments refer to."""
    given = [each for name in ("data", "table", None) for each in bracket.earlier if name_of(each) == name]
    return value_of(given[0]) if given else []


def _open_call(bracket: Bracket, around: Slot, piped: bool) -> OpenCall:
    found = named(bracket.call or "")
    declaration = next((each for each in around.calls if each in found), found[0])
    params = dict(declaration.params)
    if declaration.kind == "report" and not around.in_study:
        params = {RESULT: RESULT_PARAM} | params
    names: list[str | None] = [None] if piped else []
    names += [declaration.parameter(name) or name for name in map(name_of, bracket.earlier)]
    vacant = [name for name in params if name not in names]
    for _ in range(names.count(None)):
        if vacant and vacant[0] != REST:
            vacant.pop(0)
    if written := name_of(bracket.tokens):
        written = declaration.parameter(written) or written
        current = written if written in params else REST if REST in params else None
    else:
        current = next(iter(vacant), None)
    return OpenCall(declaration, params, current, vacant)


def _argument_slot(call: OpenCall, around: Slot, subject: str) -> Slot:
    if call.current is None:
        return Slot()
    param, functions = call.params[call.current], _of_kind("function")
    in_expression = call.declaration.kind in ("function", "term")
    match param:
        case Component(kind=kind):
            calls = _of_kind("model", "step") if kind == "learner" else _of_kind(kind)
            return Slot(calls, labels=around.labels if kind == "learner" else (), in_study=True)
        case Choice(words=words):
            return Slot(words=words)
        case Flag():
            return Slot(words=(True, False))
        case Number(words=words):
            return Slot(words=words, bindings=True)
        case ColumnName():
            return Slot(table=subject)
        case Quoted() | Value() if in_expression:
            return Slot(functions, around.table, bindings=True)
        case Quoted():
            return Slot(functions, subject, bindings=True)
        case Value(kind="result"):
            return Slot(bindings=True)
        case Value(kind=kind):
            table = subject if kind == "any" and "data" in call.params else None
            return Slot(_of_kind("verb", "report"), table, bindings=True, files=kind != "vector")
    return Slot(bindings=True, files=call.current == "path")


def _within(bracket: Bracket, slot: Slot, cursor: Cursor) -> Slot:
    """Return a bracket's slot, as changed by the operators written in it so far."""
    written = bracket.tokens
    if written and written[-1].type == "OPEN":
        written = written[: -2 if bracket.ends_with("NAME", "OPEN") else -1]
    last = written[-1].type if written else None
    if last == "_DOLLAR":
        return Slot(picked=cursor.source(last_operand(written[:-1])))
    if bracket.has("_STAGE"):
        return _stage_slot(value_of(written))
    if bracket.has("TILDE"):
        calls = _of_kind("term", "function")
        return Slot(calls, slot.table or CURRENT_TABLE, bindings=True)
    if last == "PIPE" and not slot.in_study:
        return Slot((*_of_kind("verb", "report"), keywords.DATA))
    return slot


def _stage_slot(study: list[Token]) -> Slot:
    formula, *earlier, current = cut(study, "_STAGE")
    one_sided = bool(formula) and formula[0].type == "TILDE"

    def suited(*kinds: str) -> tuple[Declaration, ...]:
        possible = [kind for kind in KINDS.all() if kind.among(SCORED) != one_sided]
        found = _of_kind(*kinds)
        if not any(token.type == "TILDE" for token in formula):
            return found
        return tuple(each for each in found if any(kind.among(each.targets) for kind in possible))

    before = [token for stage in earlier for token in stage]
    evaluation = (*suited("scheme"), keywords.METRICS_CALL, keywords.POSITIVE, *suited("report"))
    if has_model(before):
        return Slot(evaluation, in_study=True)
    *items, item = cut(current, "_ITEM")
    if has_model(value_of(item)):
        return Slot(tuple(step for step in STEPS.all() if step.after), in_study=True)
    calls = (*suited("model"), *(step for step in STEPS.all() if not step.after), keywords.BY)
    if any(map(find_model, before)):  # As after `pca`, which is a step or a model.
        calls += evaluation
    return Slot(calls, labels=tuple(filter(None, map(name_of, items))), in_study=True)


def has_model(stages: list[Token]) -> bool:
    return any(token.type == "NAME" and find_model(token) and not STEPS.find(token) for token in stages)
