"""The figures of width.py as Markdown."""

import functools
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from width_cases import CASES

WARM, CLI, OVER = "slang", "command line", "over the cap"
HEAD = (
    "Case | Data | Rows | slang | Figure | Fastest peer | Its time | Its figure | Ratio | "
    "Command line | MB | Other peers"
)
METHOD = """# Width

Written by `python benchmarks/width.py` on {machine}.

- **slang** is `slang.run` on pandas tables in a warm process: it parses, copies the tables, fits, predicts
  and scores. Peers are warm too, have the same cores, and start from a data frame or a ready matrix. Each
  time is the best of 2 to 7 runs, but a run of over 1 s is made once, and one is stopped at {cap:g} s.
- **Ratio** is the fastest peer's time over slang's, so above 1 slang is ahead.
- **Command line** is one whole `slang run --no-cache` on CSV files, and **MB** its peak memory.
- **Figure** is accuracy for classes and RMSE for numbers, on 1,000 other rows (200 if wide) or under the
  scheme. For inference and `hmm` it is the log-likelihood or the test's statistic, and for `kmeans` the sum
  of squares within clusters.
- A step, scheme or report is timed with the whole of a small study. `width_cases.py` has the specs.
- **Data** mostly has ten numeric predictors, and a target that is a `number` or has `two`, `five` or 26
  `classes`. `broad` has 300 predictors, `wide` 5,000, `levels` a factor of 1,000 levels, and `gaps` 2% of
  cells missing. `stairs` makes a deep tree. `width_data.py` makes these and the others.
"""


@functools.cache
def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn", "pandas"))
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()} with "
        f"{memory:.0f} GB, Python {platform.python_version()}, {libraries}"
    )


def took(run):
    if "word" in run:
        return run["word"].replace("|", "/")
    return f"{run['seconds']:.2f} s" if run["seconds"] >= 0.9995 else f"{1000 * run['seconds']:.3g} ms"


def figure(run):
    return "" if run.get("figure") is None else f"{run['figure']:.5g}"


def cells(row, cap):
    peers = dict(row["times"])
    own, command = peers.pop(WARM), peers.pop(CLI)
    finished = [who for who, run in peers.items() if "seconds" in run]
    versus = ["" if peers else "none", "", "", ""]
    if not finished and {"word": OVER} in peers.values() and "seconds" in own:
        versus[3] = f"> {cap / own['seconds']:.2f}"
    if finished:
        fastest = min(finished, key=lambda who: peers[who]["seconds"])
        peer = peers.pop(fastest)
        ratio = f"{peer['seconds'] / own['seconds']:.2f}" if "seconds" in own else ""
        versus = [fastest, took(peer), figure(peer), ratio]
    memory = f"{command['megabytes']:.0f}" if "megabytes" in command else ""
    notes = "; ".join(f"{who}: {took(run)}" for who, run in peers.items())
    return [
        row["name"],
        row["kind"],
        f"{row['rows']:,}",
        took(own),
        figure(own),
        *versus,
        took(command),
        memory,
        notes,
    ]


def markdown(done, planned, absent, cap):
    lines = [METHOD.format(machine=machine(), cap=cap)]
    if absent:
        lines.append(f"The peers that need {' and '.join(absent)} were skipped, as they did not start.\n")
    for section in dict.fromkeys(case.section for case in CASES):
        rows = [
            row
            for case in CASES
            for kind in case.data.split() * (case.section == section)
            for row in sorted(done, key=lambda row: row["rows"])
            if (row["name"], row["kind"]) == (case.name, kind)
        ]
        if rows:
            lines += [f"## {section}\n", f"| {HEAD} |", "|---" * (HEAD.count("|") + 1) + "|"]
            lines += [*(f"| {' | '.join(cells(row, cap))} |" for row in rows), ""]
    reached = {(row["name"], row["kind"], row["rows"]) for row in done}
    left = [
        f"{c.name} ({kind}, {rows:,})" for c, kind, rows in planned if (c.name, kind, rows) not in reached
    ]
    if left:
        lines.append(f"Not reached in the time allowed: {', '.join(left)}.\n")
    return "\n".join(lines)
