"""A real scheduler and two workers, each its own process, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from support import run_spec

from slang.data.large import memory
from slang.data.large.parquet import Stretch
from slang.data.large.source import FIRST_ROWS
from slang.data.table import Table
from slang.engine import cluster
from slang.engine.batches import pack
from slang.render.json import render_json
from slang.session.session import Session

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")

SUPERVISED = """data(segment)
class ~ . | rpart; rf(ntree=10); tune(knn(k=1:5), cv(2)); ensemble(rpart, knn, stack=lda) | cv(6); scores
class ~ . | rpart; lda | holdout"""
AUTO = "data(mtcars); mpg ~ . | auto | holdout; scores; members"
FORECAST = """data(airpassengers)
passengers ~ month | snaive; drift; ensemble(snaive, drift) | rolling(96, 12); scores; forecast(6)"""


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    found = folder / "scheduler.json"

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, "--scheduler-file", found, "--host", "127.0.0.1"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(
            [*command, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"], cwd=folder, **quiet
        )

    processes = [start("scheduler", "--port", "0")] + [
        start("worker", "--no-nanny", "--nthreads", "1") for _ in "ab"
    ]
    try:
        with distributed.Client(scheduler_file=str(found), timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(found.read_text())["address"], processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def on_cluster(source, address, **options):
    with closing(Session(cluster=address, **options)) as session:
        return session.run(source)


def test_workers_read_their_own_parts_of_a_large_table(dask, tmp_path, monkeypatch):
    rng = np.random.default_rng(1)
    rows = {"x": rng.normal(size=900), "g": np.sort(rng.choice(list("abc"), 900)), "y": rng.poisson(3, 900)}
    parquet.write_table(pa.table(rows), tmp_path / "d.parquet", row_group_size=300)
    monkeypatch.setattr(memory, "LARGE_BYTES", 0)
    monkeypatch.setattr(memory, "CELLS_A_BATCH", 300)
    spec = """least <- -1; keys <- "g"; other <- data.frame(g=c("a", "c"), v=1:2)
    d <- read("d.parquet") |> filter(x > least, !(y %in% other$v)) |> left_join(other, by=keys)
    d |> summarise(n = n(), s = sum(y * v), by=keys)
    d |> slice_sample(n=2, by=g)
    data(d)
    y ~ x + g | glm(family=poisson) | coef"""
    here = run_spec(spec, folder=tmp_path)
    read, sizes = Stretch.raws, []
    monkeypatch.setattr(Stretch, "raws", lambda *given: sizes.append(given[-1]) or read(*given))
    there = on_cluster(spec, dask[0], folder=tmp_path)
    assert not there.errors
    assert sizes == [FIRST_ROWS]
    tables = [[each.shown.tables[0].rows() for each in run.sections if each.shown] for run in (here, there)]
    assert tables[0][:2] == tables[1][:2]
    assert tables[1][2] == [pytest.approx(row) for row in tables[0][2]]


def start_long_run(*words, **options):
    """Gives the `slang` process once the cluster has begun the second, long study."""
    source = "data(iris); Species ~ . | nb | scores\ndata(census); income ~ . | nn(maxit=2000) | cv(10)"
    process = subprocess.Popen(
        [sys.executable, "-m", "slang", "run", "-e", source, "--cluster", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        **options,
    )
    process.stdout.readline()
    time.sleep(0.5)
    return process


class TestWithWorkers:
    @pytest.mark.parametrize("source", [SUPERVISED, FORECAST, AUTO], ids=["supervised", "forecast", "auto"])
    def test_the_output_is_that_of_a_local_run(self, dask, source):
        assert render_json(on_cluster(source, dask[0])) == render_json(run_spec(source))

    def test_workers_with_another_version_are_refused(self, dask, monkeypatch):
        monkeypatch.setattr(cluster, "__version__", "0.0.1")
        output = on_cluster(SUPERVISED, dask[0])
        assert output.status == 1
        assert "this is slang 0.0.1" in output.errors[0].message

    def test_another_version_of_dask_is_named(self, dask, monkeypatch):
        theirs = distributed.__version__
        monkeypatch.setattr(distributed, "__version__", "2001.1.0")
        (error,) = on_cluster(SUPERVISED, dask[0]).errors
        assert f"The scheduler at {dask[0]} has Dask {theirs}" in error.message
        assert "this is Dask 2001.1.0" in error.message

    def test_a_worker_may_die_midway(self, dask):
        address, (_, victim, _) = dask
        source = "data(segment); class ~ . | rf(ntree=60); rpart | cv(10, repeats=3); scores\n" + FORECAST

        def progress(done, total):
            if 0 < done < total:
                victim.kill()

        output = on_cluster(source, address, progress=progress)
        assert victim.wait(5) != 0
        assert render_json(output) == render_json(run_spec(source))

    def test_a_lost_scheduler_ends_the_run_with_one_error(self, dask):
        """It comes last, as it leaves no cluster."""
        address, (scheduler, *_) = dask
        process = start_long_run(address)
        scheduler.kill()
        errors = process.communicate(timeout=30)[1]
        assert process.returncode == 1
        assert errors.startswith("Error: The connection to the scheduler") and "Traceback" not in errors


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr(cluster, "ANSWER_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        output = on_cluster(SUPERVISED, f"tcp://127.0.0.1:{mute.getsockname()[1]}")
    assert output.status == 1
    assert "No scheduler answers" in output.errors[0].message


def test_a_hang_up_closes_local_workers_quietly():
    process = start_long_run("local", "--jobs", "1", start_new_session=True)
    os.killpg(process.pid, signal.SIGHUP)
    assert (process.communicate(timeout=30)[1], process.returncode) == ("Error: Stopped.\n", 1)


def test_a_large_table_travels_apart_from_the_tasks_and_once():
    table = Table.of({"x": np.arange(100_000)})
    packed_batch, large = pack([(table, fold) for fold in range(10)])
    assert large == [table]
    assert len(packed_batch) < 1000
