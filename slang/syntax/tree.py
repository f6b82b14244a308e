"""This module defines the syntax tree. Nodes are compared without their spans."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from slang.core.errors import SlangError, Span


@dataclass(frozen=True)
class Node:
    """A node is one piece of a syntax tree, and `span` is where it stands in the spec."""

    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Literal(Node):
    """A literal is a number, text, TRUE, FALSE, or NA, which is held as None."""

    value: float | str | bool | None


@dataclass(frozen=True)
class Name(Node):
    """A name refers to a column or a binding, or is a call without its brackets."""

    name: str


@dataclass(frozen=True)
class Argument(Node):
    """This is an argument of a call, or an item of a study's stage, with its name or label if any."""

    name: str | None
    value: Node


@dataclass(frozen=True)
class Call(Node):
    """A call is a name with arguments, such as `rpart(cp=0.01)`."""

    name: str
    arguments: tuple[Argument, ...]


@dataclass(frozen=True)
class Unary(Node):
    """This node is `-x`, `+x`, `!x`, or `(x)`, whose operator is "("."""

    operator: str
    operand: Node


@dataclass(frozen=True)
class Chain(Node):
    """A chain joins operands by operators of one precedence. It is flat, so a long sum is not deep."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]


@dataclass(frozen=True)
class Pipe(Node):
    """A pipe passes a value through calls, as in `x |> f |> g`."""

    stages: tuple[Node, ...]


@dataclass(frozen=True)
class Pick(Node):
    """A pick takes one part of a value, as in `x$name` or `x[["name"]]`."""

    source: Node
    key: Node


@dataclass(frozen=True)
class Formula(Node):
    """A formula is `left ~ right`, whose left side may be absent."""

    left: Node | None
    right: Node


@dataclass(frozen=True)
class Study(Node):
    """A study is a formula, or a name bound to one, followed by stages that each start with `|`."""

    formula: Node
    stages: tuple[tuple[Argument, ...], ...]


@dataclass(frozen=True)
class Binding(Node):
    """A binding gives a name to a value, as in `name <- value`."""

    name: str
    value: Node


@dataclass(frozen=True)
class Known(Node):
    """This node holds a value that is already worked out, in place of its expression. No spec has one."""

    value: object


def children(node: Node) -> Iterator[Node]:
    for value in vars(node).values():
        for each in value if type(value) is tuple else (value,):
            yield from (part for part in (each if type(each) is tuple else (each,)) if isinstance(part, Node))


def walk(node: Node) -> Iterator[Node]:
    """Yield every node, in the order written."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if type(node) is not Name:
            waiting += reversed(list(children(node)))


def names_in(root: Node | None) -> list[str]:
    """Return every name within a node, in the order written."""
    return [node.name for node in walk(root) if isinstance(node, Name)] if root else []


def as_call(node: Node) -> Call:
    """Return a node as a call. Empty brackets may be left out, so `nb` is `nb()`."""
    if isinstance(node, Name):
        return Call(node.name, (), span=node.span)
    if not isinstance(node, Call):
        raise SlangError("A name or a call belongs here, such as `name(...)`.", span=node.span)
    return node


def name_span(call: Call) -> Span | None:
    return call.span and Span(call.span.start, min(call.span.end, call.span.start + len(call.name)))


def piped(value: Node, stage: Node) -> Call:
    """Rewrite `x |> f(a)` as `f(x, a)`, and `x |> f(a, .)` as `f(a, x)`."""
    call, dot = as_call(stage), Name(".")
    if any(each.value == dot for each in call.arguments):
        placed = (replace(each, value=value) if each.value == dot else each for each in call.arguments)
        return replace(call, arguments=tuple(placed))
    return Call(call.name, (Argument(None, value, span=value.span), *call.arguments), span=call.span)
