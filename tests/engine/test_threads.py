import threading
import time
import weakref

import numpy as np
import pytest

from slang.core.errors import RunAborted, SlangError
from slang.core.jobs import Job
from slang.core.parallel import checkpoint, parallel_map
from slang.engine.runner import Runner


def test_idle_threads_help_inside_a_task():
    both = threading.Barrier(2, timeout=10)
    assert Runner(2).call(parallel_map, lambda item: both.wait() * 0 + item, [1, 2]) == [1, 2]


def test_the_first_error_of_a_map_is_the_one_raised():
    def fail(item):
        raise SlangError(f"item {item}")

    with pytest.raises(SlangError, match="item 0"):
        Runner(1).call(parallel_map, fail, range(5))


def test_a_time_limit_stops_the_task_too():
    runner, ended = Runner(1), threading.Event()

    def forever():
        try:
            while True:
                checkpoint()
                time.sleep(0.01)
        finally:
            ended.set()

    runner.deadline = time.monotonic()
    with pytest.raises(RunAborted):
        runner.call(forever)
    assert ended.wait(10)


def test_memory_does_not_grow_with_the_number_of_folds():
    alive = []

    def large():
        made = np.ones(10)
        alive.append(weakref.ref(made))
        return made

    def count(_):
        return sum(each() is not None for each in alive)

    folds = [Job(f"count {n}", count, (Job(f"large {n}", large, (), False),), True) for n in range(50)]
    assert max(outcome.value for outcome in Runner(1).run(folds)) == 1
