"""This module writes the statements that worked as a spec that gives the same results from its folder."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from slang.core.errors import Span
from slang.core.params import spelled
from slang.data.bundled import bundled_path
from slang.syntax import tree


@dataclass(frozen=True)
class RecordedStatement:
    """This is a statement of `text` that worked. `paths` are the text's file names, from `folder`."""

    text: str
    node: tree.Node
    folder: Path
    paths: set[str]


def spec_of(worked: Sequence[RecordedStatement], folder: Path) -> str:
    lines = []
    later_uses: dict[str, Path] = {}
    for each in reversed(worked):
        uses = dict.fromkeys(each.paths, each.folder)
        later_uses |= uses
        # In `file <- "a.csv"`, only a later statement shows that the text is a path.
        binds_text = isinstance(each.node, tree.Binding) and isinstance(each.node.value, tree.Literal)
        lines.append(_rewritten(each, later_uses if binds_text else uses, folder) + "\n")
    return "".join(reversed(lines))


def _rewritten(worked: RecordedStatement, uses: dict[str, Path], folder: Path) -> str:
    assert worked.node.span
    pieces, (at, end) = [], worked.node.span
    for span, name in sorted(_texts(worked.node)):
        if name in uses and (moved := _moved(name, uses[name], folder)) != name:
            pieces += [worked.text[at : span.start], spelled(moved)]
            at = span.end
    return "".join([*pieces, worked.text[at:end]])


def _texts(statement: tree.Node) -> Iterator[tuple[Span, str]]:
    """Yield the strings that could be paths: arguments, the starts of pipes, and bound values."""
    for node in tree.walk(statement):
        match node:
            case tree.Argument(_, found) | tree.Binding(_, found) | tree.Pipe((found, *_)):
                if isinstance(found, tree.Literal) and isinstance(found.value, str) and found.span:
                    yield found.span, found.value


def _moved(name: str, old: Path, new: Path) -> str:
    old, new = old.resolve(), new.resolve()
    if old == new or bundled_path(name) or os.path.isabs(os.path.expanduser(name)):
        return name
    file = old / name
    moved = os.path.relpath(file.parent.resolve() / file.name, new)
    return f"./{moved}" if bundled_path(moved) or moved.startswith("~") else moved
