"""Times the learners and the main steps, schemes and readers beside their peers, and writes width.md.

    python benchmarks/width.py                               every case, at a size that makes its peers work
    python benchmarks/width.py --resume                      what an earlier run did not reach
    python benchmarks/width.py knn svm --rows 1000 --out some.md

The table is written again after every row, and the raw figures are appended to a `.jsonl` file beside it.
"""

import argparse
import json
import os
import select
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from width_cases import CASES, SHAPE_ROWS
from width_table import CLI, OVER, WARM, markdown

HERE = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
WEKA = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
PEERS = [
    (["Rscript", HERE / "width_peers.R", str(CORES)], "csv"),
    ([sys.executable, HERE / "width_peers.py"], "csv"),
    (["java", "-cp", WEKA, HERE / "WidthPeers.java"], "arff"),
]
WARMING_ROWS, WARMING_SECONDS = 500, 90
REPEATS, REPEAT_SECONDS, TWICE_SECONDS = 7, 0.8, 1


def _write_data(*arguments):
    import width_data

    width_data.write(*arguments)


class Files:
    """Another process makes them, as a child's peak memory starts from its parent's."""

    def __init__(self, folder):
        self.folder, self.maker = Path(folder), ProcessPoolExecutor(1)
        self.maker.submit(int).result()  # It must not inherit the workers' pipes.

    def stem(self, kind, rows, *suffixes):
        stem = self.folder / f"{kind}-{rows}"
        for suffix in ("csv", *suffixes):
            if not Path(f"{stem}.{suffix}").exists():
                self.maker.submit(_write_data, stem, kind, rows, suffix).result()
        return stem


class Worker:
    """A warm process. It is killed when it passes the cap, and started again when next needed."""

    def __init__(self, command, suffix):
        self.command, self.suffix, self.process = command, suffix, None
        self.keys = self.start()

    def start(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        try:
            self.process, self.warmed = subprocess.Popen(self.command, text=True, **pipes), set()
        except FileNotFoundError:
            return []
        return [key for key in self.process.stdout.readline().strip().split("\t") if "/" in key]

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def ask(self, key, stem, spec, figure, seconds):
        if not self.process:
            self.start()
        print(key, stem, spec, figure, sep="\t", file=self.process.stdin, flush=True)
        ready = select.select([self.process.stdout], [], [], seconds)[0]
        if not (reply := ready and self.process.stdout.readline().rstrip("\n")):
            self.stop()
            return {"word": "crashed" if ready else OVER}
        if reply.startswith("!"):
            return {"word": reply[1:]}
        took, _, figure = reply.partition("\t")
        return {"seconds": float(took), "figure": None if figure in ("", "NA") else float(figure)}

    def time(self, key, case, kind, rows, files, cap):
        def run(key, kind, rows, seconds, figure=""):
            stem = files.stem(kind, rows, case.suffix, self.suffix)
            return self.ask(key, stem, spec_of(case, kind, stem), figure, seconds)

        if not self.process or (key, case.name) not in self.warmed:
            run(key, case.data.split()[0], min(case.rows // 2, WARMING_ROWS), WARMING_SECONDS)
            self.warmed.add((key, case.name))
        run("load", kind, rows, WARMING_SECONDS)
        runs = [run(key, kind, rows, cap, case.figure)]
        if runs[0].get("seconds", cap) < TWICE_SECONDS:  # A first run pays for fresh pages of memory.
            runs.append(run(key, kind, rows, cap))
        while len(runs) < REPEATS and sum(each.get("seconds", cap) for each in runs) < REPEAT_SECONDS:
            runs.append(run(key, kind, rows, cap))
        return runs[0] | {"seconds": min(each.get("seconds", cap) for each in runs)} if runs[1:] else runs[0]


def spec_of(case, kind, stem):
    return case.spec.format(stem=stem, metric="rmse" if "number" in kind else "accuracy")


def time_command(case, kind, stem, cap):
    spec = spec_of(case, kind, stem)
    before = f'test <- read("{stem}-test.csv")\n' * ("test" in spec) + f'data("{stem}.csv")\n' * ("~" in spec)
    command = [sys.executable, "-m", "slang", "run", "--no-cache", "-e", before + spec]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    timer = threading.Timer(cap, process.kill)
    timer.start()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    timer.cancel()
    if status:
        return {"word": OVER if seconds >= cap else "failed"}
    return {"seconds": seconds, "megabytes": usage.ru_maxrss / 1024}


def measure(case, kind, rows, files, workers, cap):
    own, *peers = workers
    times = {WARM: own.time(WARM, case, kind, rows, files, cap)}
    if "word" in times[WARM]:
        times[CLI] = {"word": "skipped"}
    else:
        times[CLI] = time_command(case, kind, files.stem(kind, rows, case.suffix), cap + 3)
    for worker in peers:
        for name, _, who in (key.partition("/") for key in worker.keys):
            if name == case.name:
                times[who] = worker.time(f"{name}/{who}", case, kind, rows, files, cap)
    return {"name": case.name, "kind": kind, "rows": rows, "times": times}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="cases, or sections such as Readers; all if absent")
    parser.add_argument("--rows", type=int, nargs="+", help="sizes to use in place of the usual one")
    parser.add_argument("--cap", type=float, default=6, help="seconds for one run")
    parser.add_argument("--minutes", type=float, default=15, help="start no row after this")
    parser.add_argument("--resume", action="store_true", help="keep the rows of the last run")
    parser.add_argument("--out", type=Path, default=HERE / "width.md")
    asked = parser.parse_args()
    if unknown := set(asked.names) - {word for case in CASES for word in (case.name, case.section)}:
        parser.error(f"no such case: {', '.join(unknown)}")
    end, log = time.monotonic() + 60 * asked.minutes, asked.out.with_suffix(".jsonl")
    log.write_text(log.read_text() if asked.resume and log.exists() else "")
    done = [json.loads(line) for line in log.read_text().splitlines()]
    planned = [
        (case, kind, rows)
        for case in CASES
        if not asked.names or {case.name, case.section} & set(asked.names)
        for kind in case.data.split()
        for rows in ([SHAPE_ROWS[kind]] if kind in SHAPE_ROWS else asked.rows or [case.rows])
    ]
    with tempfile.TemporaryDirectory() as folder:
        files = Files(folder)
        workers = [
            Worker([sys.executable, HERE / "width_worker.py"], "csv"),
            *(Worker(*each) for each in PEERS),
        ]
        absent = [Path(worker.command[0]).name for worker in workers[1:] if not worker.keys]
        try:
            for case, kind, rows in planned:
                if time.monotonic() > end:
                    break
                if not any(
                    (row["name"], row["kind"], row["rows"]) == (case.name, kind, rows) for row in done
                ):
                    done.append(measure(case, kind, rows, files, workers, asked.cap))
                    with log.open("a") as file:
                        print(json.dumps(done[-1]), file=file)
                    asked.out.write_text(markdown(done, planned, absent, asked.cap))
                    print(f"{len(done)}/{len(planned)}", case.name, kind, rows, file=sys.stderr)
        finally:
            for worker in workers:
                worker.stop()
            files.maker.shutdown()


if __name__ == "__main__":
    main()
