"""This backend performs a plan's jobs on Dask's distributed scheduler."""

from __future__ import annotations

import asyncio
import logging
import queue
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from slang.core.errors import RunAborted, require_extra
from slang.core.jobs import Job, Outcome
from slang.core.stamp import source_stamp
from slang.core.version import __version__
from slang.engine.batches import batches, pack, perform_batch
from slang.engine.threads import TICK_SECONDS

ANSWER_SECONDS = 5
CLOSE_SECONDS = 1
BATCHES_A_THREAD = 4


class Cluster:
    """A cluster is a connection to Dask, which is made when it first has work.

    `address` is a scheduler's address, or "local" to start `workers` processes on this machine.
    """

    def __init__(self, address: str, workers: int) -> None:
        self.address = address
        self.workers = workers
        self._open = ExitStack()
        self._client: Any = None
        self._sent: dict[int, tuple[Any, Any]] = {}

    def close(self) -> None:
        self._sent.clear()
        self._client = None
        self._open.close()

    def execute(
        self,
        jobs: Sequence[Job],
        known: Mapping[str, Outcome],
        finished: Callable[[Job, Outcome], None],
        tick: Callable[[], None],
    ) -> None:
        client = self._connected()
        arrived: queue.SimpleQueue[Any] = queue.SimpleQueue()
        makers: dict[str, Any] = {}
        waiting: dict[str, list[Job]] = {}
        before, self._sent = self._sent, {}

        def send(value: Any) -> Any:
            if id(value) not in self._sent:
                # Unlike scattered data, a job's result comes back if the workers that hold it die.
                self._sent[id(value)] = before.get(id(value)) or (
                    value,
                    client.submit(tuple, [value], pure=False),
                )
            return self._sent[id(value)][1]

        try:
            groups = batches(jobs, BATCHES_A_THREAD * max(sum(client.nthreads().values()), 1))
            for rank, batch in enumerate(groups):
                needs = {needed.key for job in batch for needed in job.needs}
                packed_batch, large = pack((batch, {key: known[key] for key in needs if key in known}))
                earlier = [makers[key] for key in needs if key in makers]
                future = client.submit(
                    perform_batch, packed_batch, [*map(send, large)], earlier, pure=False, priority=-rank
                )
                makers |= {job.key: future for job in batch}
                waiting[future.key] = batch
                future.add_done_callback(arrived.put)
            while waiting:
                tick()
                if client.status != "running":
                    raise ConnectionError
                try:
                    future = arrived.get(timeout=TICK_SECONDS)
                except queue.Empty:
                    continue
                self._collect(future, waiting.pop(future.key), finished)
        except Exception as error:
            if client.status == "running" and not isinstance(error, OSError):
                raise
            self.close()  # So that the next run connects afresh.
            hint = "Check that it is running and can be reached, then run again."
            raise RunAborted(f"The connection to the scheduler at {self.address} was lost.", hint) from None
        finally:
            if waiting and client.status == "running":
                client.cancel(list(makers.values()))

    def _collect(self, future: Any, batch: list[Job], finished: Callable[[Job, Outcome], None]) -> None:
        try:
            needed = any(job.keep for job in batch) or future.status in ("error", "cancelled")
            outcomes = future.result() if needed else {}
        except Exception as error:
            raise RunAborted(f"The cluster broke off: {type(error).__name__}: {error}") from None
        for job in batch:
            finished(job, outcomes.get(job.key, Outcome(None)))

    def _connected(self) -> Any:
        if self._client is None:
            try:
                self._client = self._connect()
            except BaseException:
                self.close()
                raise
        return self._client

    def _connect(self) -> Any:
        require_extra("A cluster", "cluster", "distributed")
        from distributed import Client

        # The client logs a lost scheduler with a traceback, and `execute` says it plainly.
        log = logging.getLogger("distributed.client")
        log.addFilter(silent := lambda record: False)
        self._open.callback(log.removeFilter, silent)
        address = self.address
        if address == "local":
            address = self._open.enter_context(_local_cluster(self.workers))
        try:
            with ThreadPoolExecutor(1) as apart:  # A notebook's own thread has an event loop already.
                versions = apart.submit(asyncio.run, _scheduler_versions(address)).result()
            _check_dask(f"The scheduler at {self.address}", versions)
            client = Client(address, timeout=ANSWER_SECONDS, set_as_default=False)
        except RunAborted:
            raise
        except Exception:
            hint = "Start one with `dask scheduler`, or use `--cluster local`."
            raise RunAborted(f"No scheduler answers at {self.address}.", hint) from None
        self._open.callback(client.close)
        try:
            client.wait_for_workers(1, timeout=ANSWER_SECONDS)
        except TimeoutError:
            hint = f"Start some with `dask worker {self.address}`."
            raise RunAborted(f"The scheduler at {self.address} has no workers.", hint) from None
        _check_workers(client)
        return client


@contextmanager
def _local_cluster(workers: int) -> Iterator[str]:
    """Start worker processes on loopback, and give their scheduler's address."""
    import dask
    from distributed import LocalCluster

    quiet = {"dashboard_address": None, "silence_logs": logging.CRITICAL, "memory_limit": 0}
    with ExitStack() as starting:
        # Dask's own setting returns every freed array to the system, which doubles the time of a pass.
        starting.enter_context(
            dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None})
        )
        if hasattr(signal, "SIGHUP"):
            # The new processes inherit this, so a hang-up leaves it to this one to close them in order.
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
            starting.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        try:
            local = LocalCluster(host="127.0.0.1", n_workers=workers, threads_per_worker=1, **quiet)
        except RuntimeError as error:
            hint = 'A Python script must start it under `if __name__ == "__main__":`.'
            raise RunAborted(f"The local workers did not start. {error}", hint) from None

    async def close_workers() -> None:
        """Left to Dask, each would get five seconds to finish a fit that nobody wants any more."""
        closing = (each.close(timeout=CLOSE_SECONDS) for each in local.workers.values())
        await asyncio.gather(*closing, return_exceptions=True)

    with local:
        try:
            yield local.scheduler_address
        finally:
            local.sync(close_workers)


async def _scheduler_versions(address: str) -> dict[str, Any]:
    """Asks without Dask's client, which may fail on another version, and waits for ever on a mute port."""
    from distributed import rpc

    async with rpc(address) as scheduler:
        return await asyncio.wait_for(scheduler.versions(), ANSWER_SECONDS)


def _check_dask(who: str, versions: dict[str, Any]) -> None:
    """Work travels as pickles, which hold only for one version of Dask and one of Python."""
    import distributed

    def described(dask: str, python: Sequence[object]) -> str:
        return f"Dask {dask} on Python {python[0]}.{python[1]}"

    theirs = described(versions["packages"]["distributed"], versions["host"]["python"].split("."))
    if theirs != (ours := described(distributed.__version__, sys.version_info)):
        hint = "Install the same version of Dask, and of Python, on every machine."
        raise RunAborted(f"{who} has {theirs}, and this is {ours}.", hint)


def _check_workers(client: Any) -> None:
    for worker, versions in client.get_versions()["workers"].items():
        _check_dask(f"The worker at {worker}", versions)

    def version() -> tuple[str, str]:
        # Defined here so that it travels by value, to workers that may lack slang.
        import slang.core.stamp

        return slang.__version__, slang.core.stamp.source_stamp()

    for worker, found in client.run(version, on_error="return").items():
        if found != (__version__, source_stamp()) and not isinstance(found, OSError):
            theirs = (
                "no slang" if isinstance(found, BaseException) else f"slang {found[0]} (code {found[1][:7]})"
            )
            raise RunAborted(
                f"The worker at {worker} has {theirs}, "
                f"and this is slang {__version__} (code {source_stamp()[:7]}).",
                "Install the same version of slang on every worker.",
            )
