"""Times table verbs beside pandas and dplyr, in CPU seconds, on tables that are already in memory.

Run `python benchmarks/verbs.py [ROWS]`. dplyr is timed if R has it and tidyr. Each tool reads the same files
with its own defaults, and each figure is the least of up to three runs.
"""

import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from slang.data.read import read_table
from slang.session.session import Session

# Each job is written for slang, pandas and dplyr. `d` has five rows for each `id`, and `ids` has one.
JOBS = {
    "mean of 10 groups": (
        "d |> summarise(m=mean(v), n=n(), by=g)",
        lambda d, ids: d.groupby("g").v.agg(["mean", "size"]),
        "d |> group_by(g) |> summarise(m=mean(v), n=n())",
    ),
    "median and sd by two keys": (
        "d |> summarise(m=median(v), s=sd(v), n=n(), by=c(id, g))",
        lambda d, ids: d.groupby(["id", "g"]).v.agg(["median", "std", "size"]),
        "d |> group_by(id, g) |> summarise(m=median(v), s=sd(v), n=n())",
    ),
    "quartiles by id": (
        "d |> summarise(q=quantile(v, c(0.25, 0.75)), by=id)",
        lambda d, ids: d.groupby("id").v.quantile([0.25, 0.75]),
        "d |> group_by(id) |> summarise(q=quantile(v, c(0.25, 0.75)))",
    ),
    "distinct days by id": (
        "d |> summarise(days=n_distinct(day), by=id)",
        lambda d, ids: d.groupby("id").day.nunique(),
        "d |> group_by(id) |> summarise(days=n_distinct(day))",
    ),
    "centre by id": (
        "d |> mutate(c=v - mean(v), by=id)",
        lambda d, ids: d.assign(c=d.v - d.groupby("id").v.transform("mean")),
        "d |> group_by(id) |> mutate(c=v - mean(v))",
    ),
    "earlier total by id": (
        "d |> mutate(s=lag(cumsum(v)), by=id)",
        lambda d, ids: d.assign(s=d.groupby("id").v.cumsum().groupby(d.id).shift()),
        "d |> group_by(id) |> mutate(s=lag(cumsum(v)))",
    ),
    "largest row of each id": (
        "d |> filter(v == max(v), by=id)",
        lambda d, ids: d[d.v == d.groupby("id").v.transform("max")],
        "d |> group_by(id) |> filter(v == max(v))",
    ),
    "sample by id": (
        "d |> slice_sample(n=1, by=id)",
        lambda d, ids: d.groupby("id").sample(1),
        "d |> group_by(id) |> slice_sample(n=1)",
    ),
    "paste": (
        "d |> mutate(k=paste(id, g))",
        lambda d, ids: d.assign(k=d.id + " " + d.g),
        "d |> mutate(k=paste(id, g))",
    ),
    "change and search text": (
        'd |> mutate(u=tolower(id), s=substr(id, 2, 3), f=grepl("1.3", id))',
        lambda d, ids: d.assign(u=d.id.str.lower(), s=d.id.str[1:3], f=d.id.str.contains("1.3")),
        'd |> mutate(u=tolower(id), s=substr(id, 2, 3), f=grepl("1.3", id))',
    ),
    "sort": (
        "d |> arrange(g, desc(v))",
        lambda d, ids: d.sort_values(["g", "v"], ascending=[True, False]),
        "d |> arrange(g, desc(v))",
    ),
    "distinct rows": ("d |> distinct()", lambda d, ids: d.drop_duplicates(), "d |> distinct()"),
    "join": (
        "d |> left_join(ids, by=id)",
        lambda d, ids: d.merge(ids, "left", "id"),
        'd |> left_join(ids, by="id")',
    ),
    "pivot longer": (
        "d |> pivot_longer(v, y)",
        lambda d, ids: d.melt(["id", "g", "day"]),
        "d |> tidyr::pivot_longer(c(v, y))",
    ),
}
R = """
suppressMessages(library(dplyr)); loadNamespace("tidyr") -> tidyr; options(dplyr.summarise.inform=FALSE)
d <- read.csv("d.csv"); ids <- read.csv("ids.csv")
for (job in parse("jobs.R")) {
  times <- c()
  while (length(times) < 3 && sum(times) < 1) times <- c(times, sum(system.time(eval(job))[1:2]))
  cat(min(times), "")
}
"""


def write(folder, rows):
    rng = np.random.default_rng(0)
    ids = np.array([f"C{at}" for at in rng.permutation(rows // 5)])
    columns = {"id": rng.choice(ids, rows), "g": rng.choice(list("abcdefghij"), rows)}
    columns |= {"day": rng.integers(1, 1000, rows), "v": rng.lognormal(4, 1, rows).round(2)}
    pd.DataFrame(columns | {"y": rng.normal(size=rows).round(3)}).to_csv(folder / "d.csv", index=False)
    pd.DataFrame({"id": ids, "age": rng.integers(18, 90, len(ids))}).to_csv(folder / "ids.csv", index=False)


def least(work):
    times = []
    while len(times) < 3 and sum(times) < 1:
        times.append(timeit.timeit(work, timer=time.process_time, number=1))
    return min(times)


def run(spec, tables):
    output = Session().run(f"made = {spec}", values=tables)
    assert output.status == 0, output.errors


def dplyr_times(folder):
    (folder / "jobs.R").write_text("\n".join(job[2] for job in JOBS.values()))
    (folder / "time.R").write_text(R)
    if shutil.which("Rscript"):
        done = subprocess.run(["Rscript", "time.R"], cwd=folder, capture_output=True, text=True)
        if done.returncode == 0:
            return list(map(float, done.stdout.split()))
        print(f"dplyr was not timed. {done.stderr}", file=sys.stderr)
    return [np.nan] * len(JOBS)


def main(rows=500_000):
    with tempfile.TemporaryDirectory() as name:
        write(folder := Path(name), int(rows))
        tables = {each: read_table(folder / f"{each}.csv") for each in ("d", "ids")}
        frames = {each: pd.read_csv(folder / f"{each}.csv") for each in tables}
        dplyr = dplyr_times(folder)
    print(f"{'':28}{'slang':>8}{'pandas':>8}{'dplyr':>8}")
    for (job, (spec, with_pandas, _)), in_r in zip(JOBS.items(), dplyr):
        ours, theirs = least(partial(run, spec, tables)), least(partial(with_pandas, **frames))
        print(f"{job:28}{ours:8.3f}{theirs:8.3f}{in_r:8.3f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
