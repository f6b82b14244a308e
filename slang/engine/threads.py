"""This backend performs jobs on this machine's cores."""

from __future__ import annotations

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from slang.core.jobs import Job, Outcome, perform
from slang.core.parallel import Workers

TICK_SECONDS = 0.05


class Threads:
    """This is the backend that performs jobs on a number of threads."""

    def __init__(self, count: int) -> None:
        self.count = count

    def close(self) -> None:
        """Its threads last only as long as one `execute`."""

    def execute(
        self,
        jobs: Sequence[Job],
        known: Mapping[str, Outcome],
        finished: Callable[[Job, Outcome], None],
        tick: Callable[[], None],
    ) -> None:
        """Performs `jobs`, earlier ones first as far as their needs allow, and passes each to `finished`.

        The caller's thread only waits and calls `tick`, so it answers Ctrl-C at once.
        """
        run = _Run(jobs, known, finished, Workers(self.count))
        try:
            with run.lock:
                for job in jobs:
                    run.start_if_ready(job)
            while not run.over.wait(TICK_SECONDS):
                tick()
        finally:
            run.workers.stop()
        if run.broken:
            raise run.broken[0]


class _Run:
    """This is the state of one `execute`. It keeps an outcome only while some job still needs it."""

    def __init__(
        self,
        jobs: Sequence[Job],
        known: Mapping[str, Outcome],
        finished: Callable[[Job, Outcome], None],
        workers: Workers,
    ) -> None:
        self.outcomes, self.finished, self.workers = dict(known), finished, workers
        self.rank = {job.key: index for index, job in enumerate(jobs)}
        self.unmet = {job.key: sum(needed.key in self.rank for needed in job.needs) for job in jobs}
        self.uses = Counter(needed.key for job in jobs for needed in job.needs)
        self.users = defaultdict(list)
        for job in jobs:
            for needed in job.needs:
                self.users[needed.key].append(job)
        self.lock, self.over = threading.Lock(), threading.Event()
        self.broken: list[BaseException] = []

    def start_if_ready(self, job: Job) -> None:
        if not self.unmet[job.key]:
            self.workers.submit(lambda: self._work(job), self.rank[job.key])

    def _work(self, job: Job) -> None:
        try:
            outcome = perform(job, self.outcomes)
            self.finished(job, outcome)
            with self.lock:
                self._pass_on(job, outcome)
        except BaseException as error:
            self.broken.append(error)
            self.over.set()

    def _pass_on(self, job: Job, outcome: Outcome) -> None:
        del self.unmet[job.key]
        if self.uses[job.key]:
            self.outcomes[job.key] = outcome
        for needed in job.needs:
            self.uses[needed.key] -= 1
            if not self.uses[needed.key]:
                del self.outcomes[needed.key]
        for user in self.users[job.key]:
            self.unmet[user.key] -= 1
            self.start_if_ready(user)
        if not self.unmet:
            self.over.set()
