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
    """A study with nothing left of `~`. It holds no rows out, and its models describe the rows."""
