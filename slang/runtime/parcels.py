"""Tasks in batches, packed to travel to a worker, with their large data apart so that it travels once."""

from __future__ import annotations

import importlib
import io
import pickle
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from slang.data.table import Table
from slang.declare import Declaration, Shelf
from slang.plan.task import Outcome, Task
from slang.runtime.threads import Threads

LARGE_BYTES = 2**16


def batches(tasks: Sequence[Task], wanted: int) -> list[list[Task]]:
    """Tasks that hang together, such as a fold's, stay in one batch if that leaves enough batches."""
    leader = {task.key: task.key for task in tasks}

    def led_by(key: str) -> str:
        while leader[key] != key:
            leader[key] = leader[leader[key]]
            key = leader[key]
        return key

    for task in tasks:
        for needed in (each for each in task.needs if each.key in leader):
            leader[led_by(task.key)] = led_by(needed.key)
    groups = defaultdict(list)
    for task in tasks:
        groups[led_by(task.key)].append(task)
    if 2 * len(groups) < wanted:
        return [[task] for task in tasks]
    parts = list(groups.values())
    return [
        [task for part in parts[start::wanted] for task in part] for start in range(min(wanted, len(parts)))
    ]


def pack(value: Any) -> tuple[bytes, list[Any]]:
    import cloudpickle

    large: dict[int, tuple[int, Any]] = {}

    class Packer(cloudpickle.Pickler):
        def persistent_id(self, part: Any) -> Any:
            if isinstance(part, Declaration) and not part.identity:
                return part.run.__module__.rpartition(".")[0], part.name
            size = 8 * len(part) * len(part.columns) if isinstance(part, Table) else 0
            if (part.nbytes if isinstance(part, np.ndarray) else size) >= LARGE_BYTES:
                return large.setdefault(id(part), (len(large), part))[0]
            return None

    packed = io.BytesIO()
    Packer(packed).dump(value)
    return packed.getvalue(), [part for _, part in large.values()]


def perform_parcel(
    parcel: bytes, large: list[tuple[Any]], earlier: list[dict[str, Outcome]]
) -> dict[str, Outcome]:
    """Runs on a worker. It gives what is worth keeping, and what other batches may need."""
    from threadpoolctl import threadpool_limits

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, mark: Any) -> Any:
            if isinstance(mark, int):
                return large[mark][0]
            members = vars(importlib.import_module(mark[0])).values()
            return next(each for each in members if isinstance(each, Shelf) and each.package == mark[0])[
                mark[1]
            ]

    tasks, known = Unpacker(io.BytesIO(parcel)).load()
    made = {}

    def finished(task: Task, outcome: Outcome) -> None:
        if task.keep or len(tasks) == 1:
            made[task.key] = outcome

    # One thread, as in a local run: how BLAS splits a sum changes its last digits.
    threadpool_limits(1)
    Threads(1).execute(
        tasks, known | {key: each for part in earlier for key, each in part.items()}, finished, lambda: None
    )
    return made
