"""This module finds the word, brackets and statement that the cursor is in, in unfinished text."""

from __future__ import annotations

from dataclasses import dataclass, field

from lark import Token

from slang.syntax.parser import tokens
from slang.syntax.statements import CLOSERS, OPENERS, Statement, span_of, statements

QUOTES = ('"', "'", "`")
VALUE_ENDS = {"NAME", "NUMBER", "STRING", *CLOSERS}


@dataclass
class Bracket:
    """A bracket holds the tokens written so far in one open bracket, or in the statement itself.

    `earlier` has the arguments before the last comma, and `tokens` the one being written. Of a bracket
    inside this one, only the opening and closing tokens are kept.
    """

    call: str | None = None
    picks: bool = False
    earlier: list[list[Token]] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)

    def has(self, kind: str) -> bool:
        return any(token.type == kind for token in self.tokens)

    def ends_with(self, *kinds: str) -> bool:
        return tuple(token.type for token in self.tokens[-len(kinds) :]) == kinds


@dataclass(frozen=True)
class Cursor:
    """A cursor is a place in unfinished text. `before` has the statements above the one it is in.

    `word` is what has been typed of a name or string. It starts at `start`, after any opening `quote`.
    """

    text: str
    start: int
    word: str
    quote: str
    brackets: list[Bracket]
    before: list[Statement]
    in_comment: bool

    def source(self, part: list[Token]) -> str:
        return self.text[span_of(part[0]).start : span_of(part[-1]).end] if part else ""


def locate(text: str, offset: int) -> Cursor:
    found = list(tokens(text[:offset]))
    line_start = text.rfind("\n", 0, offset) + 1
    start, quote = offset, ""
    for token in found:
        if token.type == "STRAY" and token in QUOTES and span_of(token).start >= line_start:
            start, quote = span_of(token).end, str(token)
            break
    last_end = span_of(found[-1]).end if found else 0
    if not quote and last_end == offset > 0 and found[-1].type == "NAME" and found[-1][0] != "`":
        start = span_of(found[-1]).start
    found = [token for token in found if span_of(token).end <= start - len(quote)]
    # A stand-in for the word settles whether its line starts a statement.
    *before, current = statements([*found, Token("NAME", "")])
    in_comment = not quote and "#" in text[last_end:offset]
    return Cursor(text, start, text[start:offset], quote, _brackets(current.tokens[:-1]), before, in_comment)


def _brackets(written: list[Token]) -> list[Bracket]:
    brackets = [Bracket()]
    for token in written:
        inner = brackets[-1]
        if token.type in CLOSERS and len(brackets) > 1:
            brackets.pop()
            brackets[-1].tokens.append(token)
        elif token.type == "_COMMA":
            inner.earlier.append(inner.tokens)
            inner.tokens = []
        else:
            if token.type in OPENERS:
                called = token.type == "OPEN" and inner.ends_with("NAME")
                brackets.append(
                    Bracket(inner.tokens[-1].strip("`") if called else None, token.type != "OPEN")
                )
            inner.tokens.append(token)
    return brackets


def name_of(argument: list[Token]) -> str | None:
    """Return the name in `name = value` or `name <- value`."""
    named = len(argument) > 1 and argument[1].type in ("_EQUALS", "_ARROW")
    return argument[0].strip("`\"'") if named else None


def value_of(argument: list[Token]) -> list[Token]:
    return argument[2:] if name_of(argument) else argument


def last_operand(part: list[Token]) -> list[Token]:
    """Return the tokens of the value that these tokens end with, such as `scores(fit)` or `fit$rf`."""
    start = len(part)
    while start and part[start - 1].type in (*VALUE_ENDS, *OPENERS, "_DOLLAR"):
        start -= 1
    return part[start:]


def cut(part: list[Token], kind: str) -> list[list[Token]]:
    pieces: list[list[Token]] = [[]]
    for token in part:
        if token.type == kind:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces
