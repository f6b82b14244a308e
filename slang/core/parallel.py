"""This module holds a run's threads. They take a plan's jobs first, and help inside long jobs when idle."""

from __future__ import annotations

import contextvars
import itertools
import math
import os
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Made = TypeVar("Made")

# Two threads that import parts of one large package at once can deadlock, or see it half made.
importing = threading.RLock()


class Cancelled(BaseException):
    """This exception unwinds a job whose run has stopped."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """This is a pool of daemon threads, so that a stopped run need not wait for a kernel to return."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.stopped = False
        self._jobs: queue.PriorityQueue[tuple[float, int, Callable[[], None]]] = queue.PriorityQueue()
        self._order = itertools.count()
        self._context = contextvars.copy_context()

    def submit(self, job: Callable[[], None], rank: float = math.inf) -> None:
        """Queue a function that raises nothing. The one with the lowest rank starts first."""
        self._jobs.put((rank, order := next(self._order), job))
        if order < self.count and not self.stopped:
            threading.Thread(
                target=self._context.copy().run, args=(self._work,), name="slang", daemon=True
            ).start()

    def stop(self) -> None:
        self.stopped = True
        for _ in range(self.count):
            self.submit(lambda: None, -math.inf)

    def _work(self) -> None:
        _workers.set(self)
        while not self.stopped:
            self._jobs.get()[2]()


_workers: contextvars.ContextVar[Workers | None] = contextvars.ContextVar("workers", default=None)


@contextmanager
def helped(threads: int) -> Iterator[None]:
    """Let `parallel_map` use this many threads in a block that is no job of a plan."""
    token = _workers.set(workers := Workers(threads))
    try:
        yield
    finally:
        _workers.reset(token)
        workers.stop()


def checkpoint() -> None:
    """Raise Cancelled if the run has stopped. Long loops call this, to obey Ctrl-C and time limits."""
    if (workers := _workers.get()) and workers.stopped:
        raise Cancelled


def parallel_map(function: Callable[[Item], Made], items: Sequence[Item]) -> list[Made]:
    """Map over items in order, helped by idle threads. Split work by size, never by the thread count."""
    workers = _workers.get()
    made: list[Any] = [None] * len(items)
    waiting = list(reversed(range(len(items))))
    errors: dict[int, BaseException] = {}
    finished = threading.Semaphore(0)
    # Emptied on return: a helper still in the queue must not keep the caller's arrays alive.
    work = [function, items, made]

    def drain() -> None:
        while True:
            try:
                index = waiting.pop()
            except IndexError:
                return
            apply, given, results = work
            try:
                checkpoint()
                if not errors:
                    results[index] = apply(given[index])  # type: ignore[index, operator]
            except BaseException as error:
                errors[index] = error
            finished.release()

    if workers:
        for _ in range(min(workers.count, len(items)) - 1):
            context = contextvars.copy_context()
            workers.submit(lambda context=context: context.run(drain))  # type: ignore[misc]
    drain()
    for _ in items:
        finished.acquire()
    work.clear()
    if errors:
        raise errors[min(errors)]
    return made
