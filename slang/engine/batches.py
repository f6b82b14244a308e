"""A batch is a group of jobs that is sent to a worker. Its large data goes apart, and so only once."""

from __future__ import annotations

import io
import pickle
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from slang.core.declaration import Declaration
from slang.core.jobs import Job, Outcome
from slang.core.registry import registry
from slang.data.expressions.functions import FUNCTIONS, Function
from slang.data.table import Table
from slang.engine.threads import Threads
from slang.syntax.tree import Call, Name

LARGE_BYTES = 2**16


def batches(jobs: Sequence[Job], wanted: int) -> list[list[Job]]:
    """Group the jobs. Those that need each other stay in one batch, if that leaves enough batches."""
    leader = {job.key: job.key for job in jobs}

    def led_by(key: str) -> str:
        while leader[key] != key:
            leader[key] = leader[leader[key]]
            key = leader[key]
        return key

    for job in jobs:
        for needed in (each for each in job.needs if each.key in leader):
            leader[led_by(job.key)] = led_by(needed.key)
    groups = defaultdict(list)
    for job in jobs:
        groups[led_by(job.key)].append(job)
    if 2 * len(groups) < wanted:
        return [[job] for job in jobs]
    parts = list(groups.values())
    return [
        [job for part in parts[start::wanted] for job in part] for start in range(min(wanted, len(parts)))
    ]


def pack(value: Any) -> tuple[bytes, list[Any]]:
    """Return a pickle of a value and of the outside functions that it names, and its large parts."""
    import cloudpickle

    large: dict[int, tuple[int, Any]] = {}

    functions: dict[str, Function] = {}

    class Packer(cloudpickle.Pickler):
        """A packer pickles jobs for a worker, and sets their large data aside."""

        def persistent_id(self, part: Any) -> Any:
            if isinstance(part, Declaration) and (part.installed or registry(part.registry).is_own(part)):
                return part.registry, part.name, part.identity
            if isinstance(part, Call | Name) and part.name in FUNCTIONS.added:
                functions[part.name] = FUNCTIONS.added[part.name]
            size = 8 * len(part) * len(part.columns) if isinstance(part, Table) else 0
            if (part.nbytes if isinstance(part, np.ndarray) else size) >= LARGE_BYTES:
                return large.setdefault(id(part), (len(large), part))[0]
            return None

    packed = io.BytesIO()
    packer = Packer(packed)
    packer.dump(value)
    packer.dump(dict(functions))
    return packed.getvalue(), [part for _, part in large.values()]


def perform_batch(
    packed_batch: bytes, large: list[tuple[Any]], earlier: list[dict[str, Outcome]]
) -> dict[str, Outcome]:
    """Perform a batch on a worker, and return what is worth keeping, and what other batches may need."""
    from threadpoolctl import threadpool_limits

    class Unpacker(pickle.Unpickler):
        """An unpacker reads what a packer wrote, and puts the large data back."""

        def persistent_load(self, mark: Any) -> Any:
            if isinstance(mark, int):
                return large[mark][0]
            kind, name, identity = mark
            found = registry(kind).find(name)
            if not found or found.identity != identity:
                package = identity.rpartition(" ")[0]
                raise LookupError(f"a worker lacks `{name}` from {package}, or has other code for it.")
            return found

    unpacker = Unpacker(io.BytesIO(packed_batch))
    jobs, known = unpacker.load()
    FUNCTIONS.added.update(unpacker.load())
    made = {}

    def finished(job: Job, outcome: Outcome) -> None:
        if job.keep or len(jobs) == 1:
            made[job.key] = outcome

    # One thread, as in a local run: how BLAS splits a sum changes its last digits.
    threadpool_limits(1)
    Threads(1).execute(
        jobs, known | {key: each for part in earlier for key, each in part.items()}, finished, lambda: None
    )
    return made
