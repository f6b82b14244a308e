"""Time verbs and fits on a large folder of Parquet, and measure the peak memory of each run.

usage: python benchmarks/large.py [ROWS] [--cap GB] [--folder PATH]

The files take about 26 bytes a row, and are removed afterwards unless `--folder` is given. Each spec runs in
a process of its own whose data may not exceed the cap. The true coefficients are 1, 2, -1 and 0.1 a level.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS_A_FILE = 2_000_000
SPECS = {
    "summarise": 'read("rows") |> filter(x1 > 0) |> summarise(n = n(), m = mean(y), s = sd(y), by=g)',
    "join": 'read("rows") |> left_join(data.frame(g=c("a", "b"), v=1:2), by=g) |> summarise(mean(y), by=v)',
    "sample": 'read("rows") |> slice_sample(n=1e5) |> summarise(n = n(), y = mean(y))',
    "lm": 'data("rows")\nfit <- y ~ x1 + x2 + g | lm\ncoef(fit)\nglance(fit)\nsave(fit, "m.slm")',
    "glm": 'data("rows")\nevent ~ x1 + x2 + g | glm | coef; glance',
    "refusal": 'data("rows")\ny ~ . | rf',
}


def write(folder: Path, rows: int) -> None:
    import numpy as np
    import pyarrow as pa
    from pyarrow import parquet

    folder.mkdir(parents=True)
    rng = np.random.default_rng(1)
    for start in range(0, rows, ROWS_A_FILE):
        size = min(ROWS_A_FILE, rows - start)
        x1, x2, g = *rng.normal(size=(2, size)), rng.integers(0, 5, size)
        eta = 1 + 2 * x1 - x2 + g / 10
        columns = {"x1": x1, "x2": x2, "g": pa.array(list("abcde")).take(g)}
        columns |= {"y": eta + rng.normal(size=size), "event": eta + rng.logistic(size=size) > 0}
        parquet.write_table(pa.table(columns), folder / f"part-{start}.parquet")


def measure(name: str, folder: Path, cap: int) -> None:
    (folder / "spec.sl").write_text(SPECS[name])
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "slang", "run", "--no-cache", "spec.sl"],
        cwd=folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)),
    )
    _, status, used = os.wait4(process.pid, 0)
    seconds = f"{time.perf_counter() - start:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of CPU"
    print(f"{name}: {seconds}, {used.ru_maxrss / 1024:.0f} MB, status {os.WEXITSTATUS(status)}\n", flush=True)


if __name__ == "__main__":
    from concurrent.futures import ProcessPoolExecutor

    parser = argparse.ArgumentParser()
    parser.add_argument("rows", type=float, nargs="?", default=1e8)
    parser.add_argument("--cap", type=float, default=2)
    parser.add_argument("--folder", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        place = given.folder or Path(temporary)
        if not (place / "rows").exists():
            # A run's peak would count the memory that this process had taken to write the files.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write, place / "rows", int(given.rows)).result()
        for each in SPECS:
            measure(each, place, int(given.cap * 2**30))
