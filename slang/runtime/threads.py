"""Performs tasks on this machine's cores."""

from __future__ import annotations

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from slang.parallel import Workers
from slang.plan.task import Outcome, Task, perform

TICK_SECONDS = 0.05


class Threads:
    def __init__(self, count: int) -> None:
        self.count = count

    def close(self) -> None:
        """Its threads last only as long as one `execute`."""

    def execute(
        self,
        tasks: Sequence[Task],
        known: Mapping[str, Outcome],
        finished: Callable[[Task, Outcome], None],
        tick: Callable[[], None],
    ) -> None:
        """Performs `tasks`, earlier ones first as far as their needs allow, and passes each to `finished`.

        The caller's thread only waits and calls `tick`, so it answers Ctrl-C at once.
        """
        outcomes = dict(known)
        rank = {task.key: index for index, task in enumerate(tasks)}
        unmet = {task.key: sum(needed.key in rank for needed in task.needs) for task in tasks}
        uses = Counter(needed.key for task in tasks for needed in task.needs)
        users = defaultdict(list)
        for task in tasks:
            for needed in task.needs:
                users[needed.key].append(task)
        lock, over, broken = threading.Lock(), threading.Event(), []
        workers = Workers(self.count)

        def start(task: Task) -> None:
            workers.submit(lambda: work(task), rank[task.key])

        def work(task: Task) -> None:
            try:
                outcome = perform(task, outcomes)
                finished(task, outcome)
                with lock:
                    settle(task, outcome)
            except BaseException as error:
                broken.append(error)
                over.set()

        def settle(task: Task, outcome: Outcome) -> None:
            del unmet[task.key]
            if uses[task.key]:
                outcomes[task.key] = outcome
            for needed in task.needs:
                uses[needed.key] -= 1
                if not uses[needed.key]:
                    del outcomes[needed.key]
            for user in users[task.key]:
                unmet[user.key] -= 1
                if not unmet[user.key]:
                    start(user)
            if not unmet:
                over.set()

        try:
            with lock:
                for task in tasks:
                    if not unmet[task.key]:
                        start(task)
            while not over.wait(TICK_SECONDS):
                tick()
        finally:
            workers.stop()
        if broken:
            raise broken[0]
