"""The runner gets the outcomes of jobs from memory, from the cache, or by having them performed."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from slang.core.errors import RunAborted, SlangError
from slang.core.jobs import Job, Outcome, Ref, in_order
from slang.core.notes import pass_on
from slang.core.parallel import available_cores
from slang.core.plain import walk
from slang.engine.threads import Threads

MEMORY_BYTES = 2**30
# Storing an outcome costs more than a brief job does, so a batch stores this many, and then at this rate.
STORED_AT_ONCE, STORED_A_SECOND = 500, 20
# The results of this many parts of a large table are in memory at one time.
PARTS_AT_ONCE = 128


class Backend(Protocol):
    """A backend performs jobs, on this machine's threads or on a cluster."""

    def execute(
        self,
        jobs: Sequence[Job],
        known: Mapping[str, Outcome],
        finished: Callable[[Job, Outcome], None],
        tick: Callable[[], None],
    ) -> None:
        """Perform jobs.

        `jobs` come after those they need, unless those are `known`. `finished` must get the outcome of each
        job that is marked `keep`, and is called for every job. `tick` may raise to stop the run.
        """

    def close(self) -> None: ...


class Store(Protocol):
    """A store keeps outcomes between processes."""

    def get(self, key: str) -> Outcome | None: ...

    def put(self, key: str, outcome: Outcome) -> None: ...


class Runner:
    """A runner has jobs performed, and remembers their outcomes.

    `progress(done, total)` is called while jobs run. `failures` gathers the models that failed.
    """

    def __init__(self, jobs: int | None = None) -> None:
        self.threads = Threads(jobs or available_cores())
        self.backend: Backend = self.threads
        self.cache: Store | None = None
        self.progress: Callable[[int, int], None] | None = None
        self.deadline: float | None = None
        self.failures: list[SlangError] = []
        self._memory: dict[str, Outcome] = {}

    def run(self, refs: Sequence[Ref]) -> list[Outcome]:
        """Return the outcomes of jobs that are marked `keep`. Work starts in the order asked."""
        outcomes: dict[str, Outcome] = {}
        jobs = in_order((ref.job for ref in refs), lambda job: self._recall(job, outcomes))
        done: list[None] = []
        stored: list[None] = []
        start = time.monotonic()

        def finished(job: Job, outcome: Outcome) -> None:
            done.append(None)
            if job.keep:
                outcomes[job.key] = outcome
                if not outcome.failure:
                    self._memory[job.key] = outcome
                    allowed = STORED_AT_ONCE + STORED_A_SECOND * (time.monotonic() - start)
                    if self.cache and len(stored) < allowed:
                        stored.append(None)
                        self.cache.put(job.key, outcome)

        if jobs:
            self.backend.execute(jobs, dict(outcomes), finished, lambda: self._tick(len(done), len(jobs)))
        return [ref.outcome(outcomes) for ref in refs]

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function on this machine's threads, where it can use them all and be stopped."""
        made: list[Outcome] = []
        job = Job("", function, arguments, keep=True)
        self.threads.execute([job], {}, lambda _, outcome: made.append(outcome), self.check_time)
        return _value(made[0])

    def spread(self, work: Callable[[Any], Any], parts: Sequence[Any]) -> Iterator[Any]:
        """Yield what `work` gives for each part, in order. A cluster's workers make the calls."""
        if self.backend is self.threads:
            yield from map(work, parts)
            return
        made: dict[Job, Outcome] = {}
        for start in range(0, len(parts), PARTS_AT_ONCE):
            some = parts[start : start + PARTS_AT_ONCE]
            jobs = [Job(str(at), work, (part,), keep=True) for at, part in enumerate(some)]
            self.backend.execute(jobs, {}, made.__setitem__, self.check_time)
            yield from (_value(made.pop(job)) for job in jobs)

    def check_time(self) -> None:
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise RunAborted("The run went past its time limit.")

    def forget_oldest(self) -> None:
        """Drop the oldest outcomes, so that a long-lived runner's memory stays bounded."""
        total, seen = 0, set[int]()
        for key, outcome in reversed(list(self._memory.items())):
            if total > MEMORY_BYTES:
                del self._memory[key]
            else:
                total += _size(outcome, seen)

    def _tick(self, done: int, total: int) -> None:
        self.check_time()
        if self.progress:
            self.progress(done, total)

    def _recall(self, job: Job, outcomes: dict[str, Outcome]) -> bool:
        if not job.keep:
            return False
        outcome = self._memory.pop(job.key, None) or (self.cache.get(job.key) if self.cache else None)
        if outcome:
            outcomes[job.key] = self._memory[job.key] = outcome
        return bool(outcome)


def _value(outcome: Outcome) -> Any:
    pass_on(outcome.notes)
    if failure := outcome.failure:
        raise SlangError(failure.cause, failure.hint)
    return outcome.value


def _size(value: Any, seen: set[int]) -> int:
    return sum(part.nbytes if isinstance(part, np.ndarray) else 100 for part in walk(value, seen))
