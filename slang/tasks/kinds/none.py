"""This module defines unsupervised learning, the kind of task that has no target."""

from slang.tasks.kind import Target, TaskKind
from slang.tasks.task import Task


@TaskKind(
    title="Unsupervised",
    words="no target",
    recognises=lambda target: target.node is None,
    order=4,
    traits=(),
    task=Task,
)
def none(target: Target) -> None:
    """An unsupervised study has nothing left of `~`. Its models describe the rows, and hold none out."""
