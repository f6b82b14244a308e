"""Times absorbed effects beside pyfixest, as whole processes: python benchmarks/panel.py [PEER_PYTHON]

The table has a million rows, 2,000 firms and 50,000 workers. The peer's Python needs pyfixest.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

SLOPES = "y ~ x0 + x1 + x2 + x3 + x4"
SPEC = f'data("panel.csv")\n{SLOPES} + fe(firm) + fe(worker) | lm(cluster=firm) | coef'
PEER = f"""
import pandas, pyfixest
table = pandas.read_csv("panel.csv", engine="pyarrow")
print(pyfixest.feols("{SLOPES} | firm + worker", table, vcov={{"CRV1": "firm"}}).tidy())
"""


def write_panel(path, rows=1_000_000, firms=2_000, workers=50_000):
    rng = np.random.default_rng(1)
    worker = rng.integers(workers, size=rows)
    firm = np.where(rng.random(rows) < 0.7, worker % firms, rng.integers(firms, size=rows))
    effect = rng.normal(size=firms)[firm]
    x = rng.normal(effect / 2, size=(5, rows))
    y = x[0] - x[1] / 2 + effect + rng.normal(size=workers)[worker] + rng.normal(size=rows)
    table = pd.DataFrame({"y": y, **{f"x{index}": each for index, each in enumerate(x)}}).round(4)
    table.assign(firm=[f"F{n}" for n in firm], worker=[f"W{n}" for n in worker]).to_csv(path, index=False)


def seconds_and_megabytes(command, folder):
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


if __name__ == "__main__":
    commands = {
        "slang": [sys.executable, "-m", "slang", "run", "panel.sl", "--no-cache"],
        "pyfixest": [sys.argv[1] if sys.argv[1:] else sys.executable, "-c", PEER],
    }
    with tempfile.TemporaryDirectory() as folder:
        write_panel(Path(folder, "panel.csv"))
        Path(folder, "panel.sl").write_text(SPEC)
        for name, command in commands.items():
            times, sizes = zip(*[seconds_and_megabytes(command, folder) for _ in range(4)][1:])
            print(f"{name}: {statistics.median(times):.2f} s, {max(sizes):.0f} MB")
