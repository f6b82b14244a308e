"""This module nests the branches of a Tree block, and cuts them down to those that are shown."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from slang.core.errors import counted
from slang.render.text import visible
from slang.reports.blocks import Branch, Tree


@dataclass(eq=False)
class OutlineNode:
    """This is one shown node of a tree. `hidden` counts the nodes below it that are not shown."""

    branch: Branch
    children: list[OutlineNode] = field(default_factory=list)
    size: int = 1
    hidden: int = 0

    @property
    def folded(self) -> str:
        return f"… {counted(self.hidden, 'more node')}" if self.hidden else ""

    @property
    def parts(self) -> tuple[str, str, str, str]:
        """Return the node's rule, answer, figures and count of hidden nodes as text. Any may be empty."""
        rule, answer, detail = self.branch.rule, self.branch.answer, self.branch.detail
        return rule, answer and f"→ {answer}", detail and f"({detail})", self.folded

    def walk(self) -> Iterator[OutlineNode]:
        yield self
        for child in self.children:
            yield from child.walk()


def outline(tree: Tree, most: int, deepest: int = 30) -> list[OutlineNode]:
    """Return the roots, opened level by level to about `most` nodes. No split is shown in part."""
    roots = _nested(tree)
    room = most - len(roots)
    level, depth = roots, 0
    while level:
        for node in level:
            if depth < deepest and (len(node.children) <= room or depth == 0):
                room -= len(node.children)
            else:
                node.children, node.hidden = [], node.size - 1
        level, depth = [child for node in level for child in node.children], depth + 1
    return roots


def _nested(tree: Tree) -> list[OutlineNode]:
    """Nest the branches. Going backwards, each adopts the deeper ones that still lack a parent."""
    waiting: list[OutlineNode] = []
    for branch in reversed(tree.branches):
        node = OutlineNode(branch)
        while waiting and waiting[-1].branch.depth > branch.depth:
            node.children.append(waiting.pop())
        node.size += sum(child.size for child in node.children)
        waiting.append(node)
    return waiting[::-1]


def drawn(roots: list[OutlineNode]) -> Iterator[tuple[OutlineNode, str, str]]:
    """Yield each node, with the tree lines to put before its first line and before its later lines."""

    def below(node: OutlineNode, lead: str, margin: str) -> Iterator[tuple[OutlineNode, str, str]]:
        yield node, lead, margin + ("│ " if node.children else "  ")
        for child in node.children:
            last = child is node.children[-1]
            yield from below(child, margin + ("└─ " if last else "├─ "), margin + ("   " if last else "│  "))

    for root in roots:
        yield from below(root, "", "")


def plain(roots: list[OutlineNode]) -> str:
    return "\n".join(lead + visible(" ".join(filter(None, node.parts))) for node, lead, _ in drawn(roots))
