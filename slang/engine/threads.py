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
        outcomes = dict(known)
        rank = {job.key: index for index, job in enumerate(jobs)}
        unmet = {job.key: sum(needed.key in rank for needed in job.needs) for job in jobs}
        uses = Counter(needed.key for job in jobs for needed in job.needs)
        users = defaultdict(list)
        for job in jobs:
            for needed in job.needs:
                users[needed.key].append(job)
        lock, over, broken = threading.Lock(), threading.Event(), []
        workers = Workers(self.count)

        def start(job: Job) -> None:
            workers.submit(lambda: work(job), rank[job.key])

        def work(job: Job) -> None:
            try:
                outcome = perform(job, outcomes)
                finished(job, outcome)
                with lock:
                    pass_on(job, outcome)
            except BaseException as error:
                broken.append(error)
                over.set()

        def pass_on(job: Job, outcome: Outcome) -> None:
            del unmet[job.key]
            if uses[job.key]:
                outcomes[job.key] = outcome
            for needed in job.needs:
                uses[needed.key] -= 1
                if not uses[needed.key]:
                    del outcomes[needed.key]
            for user in users[job.key]:
                unmet[user.key] -= 1
                if not unmet[user.key]:
                    start(user)
            if not unmet:
                over.set()

        try:
            with lock:
                for job in jobs:
                    if not unmet[job.key]:
                        start(job)
            while not over.wait(TICK_SECONDS):
                tick()
        finally:
            workers.stop()
        if broken:
            raise broken[0]
