"""Expressions are stored as spec text, which stays the same when the syntax tree's classes change."""

from __future__ import annotations

import dataclasses
from contextlib import suppress
from typing import Any

from slang.core.errors import SlangError
from slang.syntax import tree
from slang.syntax.deparse import deparse


def to_text(node: tree.Node) -> str:
    """Returns text that `from_text` turns into an equal tree, and raises ValueError if there is none."""
    text = deparse(node, exact=True)
    if from_text(text) != node:
        raise ValueError(f"`{text}` would be read as another expression")
    return text


def from_text(text: str) -> tree.Node:
    from slang.syntax.parser import parse

    # Outside brackets, `a | b` would be a study.
    with suppress(SlangError):
        match parse(f"({text})"):
            case (tree.Unary("(", node),):
                return _without_spans(node)
    raise ValueError("the text of an expression does not parse")


def _without_spans(part: Any) -> Any:
    """An error would show a span as a place in the running spec, which is not where this text stood."""
    if isinstance(part, tuple):
        return tuple(map(_without_spans, part))
    if not isinstance(part, tree.Node):
        return part
    inner = {name: _without_spans(each) for name, each in vars(part).items()}
    return dataclasses.replace(part, **inner | {"span": None})
