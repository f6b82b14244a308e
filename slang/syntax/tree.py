"""The syntax tree. Spans take no part in equality, so the same expression is equal wherever it stands."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from slang.errors import Span


@dataclass(frozen=True)
class Node:
    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Literal(Node):
    """A number, text, TRUE, FALSE, or None for NA."""

    value: float | str | bool | None


@dataclass(frozen=True)
class Name(Node):
    name: str


@dataclass(frozen=True)
class Argument(Node):
    """An argument of a call, or an item of a study's stage, with its name or label if it has one."""

    name: str | None
    value: Node


@dataclass(frozen=True)
class Call(Node):
    name: str
    arguments: tuple[Argument, ...]


@dataclass(frozen=True)
class Unary(Node):
    """`-x`, `+x`, `!x`, or `(x)`, whose operator is "("."""

    operator: str
    operand: Node


@dataclass(frozen=True)
class Chain(Node):
    """Operands joined left to right by operators of one precedence. Flat, so a long sum is not deep."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]


@dataclass(frozen=True)
class Pipe(Node):
    stages: tuple[Node, ...]


@dataclass(frozen=True)
class Pick(Node):
    """`x$name` or `x[["name"]]`."""

    source: Node
    key: Node


@dataclass(frozen=True)
class Formula(Node):
    left: Node | None
    right: Node


@dataclass(frozen=True)
class Study(Node):
    """`formula` is a Formula, or a name bound to one."""

    formula: Node
    stages: tuple[tuple[Argument, ...], ...]


@dataclass(frozen=True)
class Binding(Node):
    name: str
    value: Node


def children(node: Node) -> Iterator[Node]:
    for value in vars(node).values():
        for each in value if type(value) is tuple else (value,):
            yield from (part for part in (each if type(each) is tuple else (each,)) if isinstance(part, Node))


def walk(node: Node) -> Iterator[Node]:
    """Every node, in the order written."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(list(children(node)))
