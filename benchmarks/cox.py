"""Times a Cox model in slang and in R's survival, as whole processes. R also needs data.table."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

FORMULA = "Surv(time, status) ~ x0 + x1 + x2 + x3 + x4"
IN_R = f'library(survival); coef(summary(coxph({FORMULA}, data.table::fread("lives.csv", nThread=2))))'
COMMANDS = {"slang": ["slang", "run", "--no-cache", "cox.sl"], "R": ["Rscript", "-e", IN_R]}


def write_lives(path: Path, rows: int) -> None:
    """Times are whole days, so that there are many ties."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(rows, 5))
    due, lost = rng.exponential(300 * np.exp(x[:, 1] / 4 - x[:, 0] / 2)), rng.uniform(0, 900, rows)
    columns = np.column_stack([np.ceil(np.minimum(due, lost)), due < lost, x])
    np.savetxt(path, columns, "%.5g", ",", header="time,status,x0,x1,x2,x3,x4", comments="")


def measured(command: list[str], folder: str) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and the peak memory in MB as Linux counts it."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed.")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_lives(Path(folder, "lives.csv"), asked.rows)
        Path(folder, "cox.sl").write_text(f'data("lives.csv")\n{FORMULA} | coxph | coef\n')
        for name, command in COMMANDS.items():
            clock, cpu, memory = map(
                statistics.median, zip(*(measured(command, folder) for _ in range(asked.runs)))
            )
            print(f"{name}: {clock:.2f} s, {cpu:.2f} s of CPU, {memory:.0f} MB")


if __name__ == "__main__":
    main()
