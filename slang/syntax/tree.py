"""The syntax tree. Spans take no part in equality, so the same expression is equal wherever it stands."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from slang.core.errors import SlangError, Span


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


@dataclass(frozen=True)
class Known(Node):
    """A value that is already worked out, standing where its expression stood. No spec parses to one."""

    value: object


def children(node: Node) -> Iterator[Node]:
    for value in vars(node).values():
        for each in value if type(value) is tuple else (value,):
            yield from (part for part in (each if type(each) is tuple else (each,)) if isinstance(part, Node))


def walk(node: Node) -> Iterator[Node]:
    """Every node, in the order written."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if type(node) is not Name:
            waiting += reversed(list(children(node)))


def names_in(root: Node | None) -> list[str]:
    """Return every name within a node, in the order written."""
    return [node.name for node in walk(root) if isinstance(node, Name)] if root else []


def as_call(node: Node) -> Call:
    """Empty brackets may be left out: `nb` is `nb()`."""
    if isinstance(node, Name):
        return Call(node.name, (), span=node.span)
    if not isinstance(node, Call):
        raise SlangError("A name or a call belongs here, such as `name(...)`.", span=node.span)
    return node


def name_span(call: Call) -> Span | None:
    return call.span and Span(call.span.start, min(call.span.end, call.span.start + len(call.name)))


def piped(value: Node, stage: Node) -> Call:
    """`x |> f(a)` as `f(x, a)`."""
    call = as_call(stage)
    return Call(call.name, (Argument(None, value, span=value.span), *call.arguments), span=call.span)
