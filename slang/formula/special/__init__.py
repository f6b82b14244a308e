"""This package declares special terms, such as `s(x)`, which mean more to a model than a column."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from slang.core.declaration import Declaration
from slang.core.registry import Registry, registry
from slang.data.expressions.functions import Basis
from slang.data.table import Column
from slang.syntax import tree


@dataclass(frozen=True)
class Meaning:
    """A meaning says what one use of a special term asks for.

    Each of `expressions` becomes a variable of the frame, with the fields in `marks`. A learner finds these
    variables, with the plain values in `options`, in `layout.specials`. The last `groups` of them name
    groups of rows: they are factors even if they hold numbers, and a new level is no cause for a warning.
    """

    expressions: tuple[tree.Node, ...]
    options: dict[str, Any] = field(default_factory=dict)
    marks: dict[str, Any] = field(default_factory=dict)
    groups: int = 0


@dataclass(frozen=True, kw_only=True, eq=False)
class SpecialTerm(Declaration):
    """This declares a special term, by decorating `term(**params) -> Meaning`. A learner must accept it.

    place       "design" if its variables are columns of the model matrix like any term's, "offset" if they
                are added to the offset, and "apart" if the learner makes its own use of them
    check       `check(value)` raises SlangError if the value of one of its expressions does not suit it
    check_call  `check_call(call)` raises SlangError if it is written in a way that it refuses
    apart_with  the parameter whose use makes its place "apart"
    expands     the parameter that is a formula's right side, and arrives as an `Expansion`
    advice      the hint for a learner that does not accept it, in place of a list of those that do
    """

    place: Literal["design", "offset", "apart"]
    check: Callable[[Column | Basis], None] | None = None
    check_call: Callable[[tree.Call], None] | None = None
    apart_with: str = ""
    expands: str = ""
    advice: str = ""
    kind = "term"
    registry = "term"


TERMS: Registry[SpecialTerm] = registry("term")


def special_call(node: tree.Node) -> tuple[SpecialTerm, tree.Call] | None:
    """Return the special term that a node is, if any. An operator's term gets the operands as arguments."""
    if isinstance(node, tree.Chain):
        arguments = tuple(tree.Argument(None, each, span=each.span) for each in node.operands)
        node = tree.Call(node.operators[0], arguments, span=node.span)
    if isinstance(node, tree.Call) and (term := TERMS.find(node.name)):
        is_apart = any(each.name == term.apart_with for each in node.arguments)
        return replace(term, place="apart") if is_apart else term, node
    return None
