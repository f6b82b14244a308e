"""This module cuts tokens into statements, and settles what each `|`, `;` and line end means."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lark import Token

from slang.core.errors import Span

OPENERS = {"OPEN": ")", "_OPEN_PICK": "]]"}
CLOSERS = {"CLOSE", "CLOSE_PICK"}
_VALUE_ENDS = {"NAME", "NUMBER", "STRING", "STRAY", *CLOSERS}
_ASSIGNS = {"_ARROW", "_EQUALS"}


def span_of(token: Token) -> Span:
    return Span(token.start_pos or 0, token.end_pos or 0)


@dataclass
class _Level:
    """A level is one depth of nesting: the statement itself, or the inside of one bracket."""

    opener: Token | None = None
    formula: bool = False
    study: bool = False


@dataclass
class Statement:
    """A statement gathers its tokens, and tracks the brackets that are open."""

    tokens: list[Token] = field(default_factory=list)
    levels: list[_Level] = field(default_factory=lambda: [_Level()])

    @property
    def unclosed(self) -> Token | None:
        return self.levels[-1].opener

    def add(self, token: Token) -> None:
        level = self.levels[-1]
        if token.type in OPENERS:
            self.levels.append(_Level(token))
        elif token.type in CLOSERS and level.opener:
            self.levels.pop()
        elif token.type == "TILDE":
            level.formula = True
        elif token.type == "_COMMA":
            level.formula = level.study = False
        elif token.value == "|" and (level.formula or level.study or self._is_one_name()):
            level.study = True
            token = token.update("_STAGE")
        elif token.type == "SEMICOLON" and level.study:
            token = token.update("_ITEM")
        self.tokens.append(token)

    def _is_one_name(self) -> bool:
        """Return whether the value so far is a lone name, which may hold a formula and start a study."""
        kinds = [token.type for token in self.tokens[:4]]
        return kinds == ["NAME"] or (len(kinds) == 3 and kinds[::2] == ["NAME"] * 2 and kinds[1] in _ASSIGNS)

    def split_off(self) -> Statement | None:
        """Remove a study's last item, if a `;` stands before it, and return it as a new statement."""
        depth = 0
        for at in reversed(range(0 if self.unclosed else len(self.tokens))):
            kind = self.tokens[at].type
            depth += (kind in CLOSERS) - (kind in OPENERS)
            if not depth and kind == "_STAGE":
                break
            if not depth and kind == "_ITEM":
                self.tokens, rest = self.tokens[:at], self.tokens[at + 1 :]
                return Statement(rest)
        return None

    def may_end(self) -> bool:
        return not self.unclosed and bool(self.tokens) and self.tokens[-1].type in _VALUE_ENDS


def statements(tokens: Iterable[Token]) -> Iterator[Statement]:
    current = Statement()
    line_ended = False
    for token in tokens:
        if token.type == "NEWLINE":
            line_ended = True
            continue
        if line_ended and current.may_end() and token.value not in ("|", "|>", "%>%"):
            yield current
            current = Statement()
        line_ended = False
        # No item of a study holds these, so the `;` before them ended the study.
        if token.type in ("TILDE", "_ARROW") and current.levels[0].study and (rest := current.split_off()):
            yield current
            current = rest
        if token.type == "SEMICOLON" and not current.unclosed and not current.levels[0].study:
            if current.tokens:
                yield current
            current = Statement()
        else:
            current.add(token)
    if current.tokens:
        yield current
