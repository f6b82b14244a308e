"""This module parses a spec, and explains what is wrong with one that does not parse."""

from __future__ import annotations

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedToken, v_args
from lark.lark import PostLex

from slang.core import limits
from slang.core.errors import ErrorCollector, SlangError, Span
from slang.syntax import tree
from slang.syntax.statements import CLOSERS, OPENERS, Statement, span_of, statements

WORDS = {"TRUE": True, "FALSE": False, "NA": None}
_SPELLINGS = {"**": "^", "&&": "&", "%>%": "|>"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'"}
_STRAY_HINTS = {
    "[": 'Pick a model or column with `x$name` or `x[["name"]]`, and rows with `filter`.',
    **dict.fromkeys("“”‘’", 'Use straight quotes: "text".'),
}


class Unfinished(SlangError):
    """This error says that the text stops in the middle of a statement, so more could complete it."""


@functools.lru_cache(16)
def parse(source: str) -> tuple[tree.Node, ...]:
    if len(source) > limits.SPEC_CHARACTERS:
        raise SlangError(f"The spec is longer than the limit of {limits.SPEC_CHARACTERS:,} characters.")
    errors, parsed = ErrorCollector(), list[tree.Node]()
    for statement in statements(_counted(tokens(source))):
        if len(parsed) == limits.STATEMENTS:
            message = f"The spec has more statements than the limit of {limits.STATEMENTS:,}."
            raise SlangError(message, span=span_of(statement.tokens[0]))
        with errors.at():
            parsed.append(_parse_statement(statement))
        if len(errors.found) >= limits.ERRORS_TOLD:
            break
    errors.raise_any()
    return tuple(parsed)


def tokens(source: str) -> Iterator[Token]:
    return _lark().lex(source)


def _counted(stream: Iterator[Token]) -> Iterator[Token]:
    yield from itertools.islice(stream, limits.TOKENS)
    if (extra := next(stream, None)) is not None:
        message = f"The spec has more names, values and symbols than the limit of {limits.TOKENS:,}."
        raise SlangError(message, "Put long lists of values in a file.", span_of(extra))


def _parse_statement(statement: Statement) -> tree.Node:
    parser = _lark().parse_interactive("")
    last = statement.tokens[-1]
    for index, token in enumerate(statement.tokens):
        try:
            parser.feed_token(token)
        except UnexpectedToken:
            raise _unexpected(statement, index) from None
    if statement.unclosed:
        raise _never_closed(statement.unclosed, Unfinished)
    try:
        node: Any = parser.feed_eof(last)
    except UnexpectedToken:
        raise Unfinished(f"Something must follow `{last}`.", span=span_of(last)) from None
    level = [node]
    for _ in range(limits.NESTING):
        level = [child for parent in level for child in tree.children(parent)]
    if level:
        raise SlangError(f"This is nested past the limit of {limits.NESTING} levels.", span=level[0].span)
    return node


def _never_closed(opener: Token, kind: type[SlangError] = SlangError) -> SlangError:
    return kind(
        f"This `{opener}` is never closed.", f"Add the missing `{OPENERS[opener.type]}`.", span_of(opener)
    )


def _unexpected(statement: Statement, index: int) -> SlangError:
    token, before = statement.tokens[index], statement.tokens[:index]
    span = span_of(token)
    if token.type == "STRAY" and token in ('"', "'", "`"):
        return SlangError("This quote is never closed.", f"End it with {token} on the same line.", span)
    if token.type == "STRAY":
        plain = unicodedata.normalize("NFKC", token)
        hint = f"Type it as `{plain}`." if plain != token else "A name that holds it goes in backticks."
        return SlangError(f"`{token}` has no meaning here.", _STRAY_HINTS.get(token, hint), span)
    if statement.unclosed and statement.unclosed.start_pos < span.start:  # type: ignore[operator]
        return _never_closed(statement.unclosed)
    values = ("NAME", "NUMBER", "STRING")
    if before and token.type in values and before[-1].type in (*values, *CLOSERS):
        hint = "Put an operator, `,` or `;` before it. A name with spaces goes in backticks: `my name`."
        return SlangError(f"Unexpected `{token}` after `{before[-1]}`.", hint, span)
    in_study = any(each.type == "_STAGE" for each in before)
    hints = {
        "_COMMA": "Separate the items of a stage with `;`." if in_study else None,
        "_EQUALS": "Compare with `==`.",
    }
    return SlangError(f"Unexpected `{token}`.", hints.get(token.type), span)


def _text(token: Token) -> str:
    def unescaped(found: re.Match[str]) -> str:
        return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else _ESCAPES.get(found[1], found[0])

    if token.type == "STRING":
        return re.sub(r"\\(u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|.)", unescaped, token[1:-1])
    return token.strip("`")


def _over(first: Any, last: Any) -> Span:
    start, end = (span_of(part) if isinstance(part, Token) else part.span for part in (first, last))
    return Span(start.start, end.end)


@v_args(inline=True)
class _Builder(Transformer[Token, tree.Node]):
    """The builder makes a node of the syntax tree for each rule of the grammar."""

    def number(self, token: Token) -> tree.Node:
        return tree.Literal(float(token.rstrip("L")), span=span_of(token))

    def string(self, token: Token) -> tree.Node:
        return tree.Literal(_text(token), span=span_of(token))

    def name(self, token: Token) -> tree.Node:
        if token in WORDS:
            return tree.Literal(WORDS[token], span=span_of(token))
        return tree.Name(_text(token), span=span_of(token))

    def argument(self, name: Token | None, value: tree.Node) -> tree.Node:
        return tree.Argument(_text(name) if name else None, value, span=_over(name or value, value))

    def call(self, name: Token, _: Token, *rest: Any) -> tree.Node:
        return tree.Call(_text(name), rest[:-1], span=_over(name, rest[-1]))

    def bracketed(self, opener: Token, value: tree.Node, closer: Token) -> tree.Node:
        return tree.Unary("(", value, span=_over(opener, closer))

    def unary(self, operator: Token, operand: tree.Node) -> tree.Node:
        return tree.Unary(str(operator), operand, span=_over(operator, operand))

    def chain(self, node: tree.Node, *rest: Any) -> tree.Node:
        links = zip((_SPELLINGS.get(token, str(token)) for token in rest[::2]), rest[1::2])
        for piped, run in itertools.groupby(links, key=lambda link: link[0] == "|>"):
            operators, operands = zip(*run)
            span = _over(node, operands[-1])
            parts = (node, *operands)
            node = tree.Pipe(parts, span=span) if piped else tree.Chain(parts, operators, span=span)
        return node

    def dollar(self, source: tree.Node, name: Token) -> tree.Node:
        return tree.Pick(source, self.string(name), span=_over(source, name))

    def index(self, source: tree.Node, key: tree.Node, closer: Token) -> tree.Node:
        return tree.Pick(source, key, span=_over(source, closer))

    def formula(self, left: tree.Node | None, tilde: Token, right: tree.Node) -> tree.Node:
        return tree.Formula(left, right, span=_over(left or tilde, right))

    def stage(self, *items: tree.Argument) -> tuple[tree.Argument, ...]:
        return items

    def study(self, formula: tree.Node, *stages: tuple[tree.Argument, ...]) -> tree.Node:
        return tree.Study(formula, stages, span=_over(formula, stages[-1][-1]))

    def binding(self, name: Token, value: tree.Node) -> tree.Node:
        return tree.Binding(_text(name), value, span=_over(name, value))


class _KeepSeparators(PostLex):
    """This hook makes lark keep the tokens that no rule of the grammar uses."""

    always_accept = ("NEWLINE", "SEMICOLON", "STRAY")

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


@functools.cache
def _lark() -> Lark:
    # A wheel has the grammar beside this file; a checkout has it at the top.
    here = Path(__file__)
    grammar = next(
        filter(Path.exists, [here.with_name("slang.lark"), here.parents[2] / "grammar/slang.lark"])
    )
    return Lark(
        grammar.read_text("utf-8"),
        start="statement",
        parser="lalr",
        lexer="basic",
        postlex=_KeepSeparators(),
        transformer=_Builder(),
        # Building the tables is a tenth of a small run, so they are kept beside the bytecode.
        cache=str(here.with_name("__pycache__") / "slang.lark.cache"),
    )
