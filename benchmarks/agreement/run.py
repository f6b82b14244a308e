"""Runs each model and its twin on real tables, and counts the tables on which they agree. See README.md."""

from __future__ import annotations

import argparse
import hashlib
import itertools
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from tables import tasks
from twins import TWINS, Twin

import slang

OUTCOMES = ("agree", "differ", "twin stops", "slang stops")


@dataclass(frozen=True)
class Job:
    twin: Twin
    table: str
    formula: str
    rows: pd.DataFrame
    key: str


def jobs_of(twin: Twin, count: int, folder: Path) -> list[Job]:
    """A job's key comes from its content, so a folder's answers serve the next run too."""
    jobs = []
    for table, formula, rows in itertools.islice(tasks(twin), count):
        text = rows.assign(held=rows.held.map({True: "TRUE", False: "FALSE"})).to_csv(index=False)
        key = hashlib.sha256(f"{twin.r} {formula} {text}".encode()).hexdigest()[:12]
        (folder / f"{key}.csv").write_text(text)
        jobs.append(Job(twin, table, formula, rows, key))
    return jobs


def answers_in_r(jobs: list[Job], folder: Path) -> dict[str, list[str]]:
    def known() -> dict[str, list[str]]:
        lines = (folder / "answers.txt").read_text().splitlines()
        return {key: words for key, *words in map(str.split, lines)}

    (folder / "answers.txt").touch()
    done = known()
    if lines := [f"{j.key}\t{j.key}.csv\t{j.formula}\t{j.twin.r}\n" for j in jobs if j.key not in done]:
        (folder / "jobs.tsv").write_text("key\tfile\tformula\tr\n" + "".join(lines))
        subprocess.run(["Rscript", Path(__file__).with_name("answers.R"), folder], check=True)
    return known()


def answer_in_slang(job: Job) -> tuple[np.ndarray, list[str]]:
    twin, rows = job.twin, job.rows.drop(columns="held")
    scheme = " | resub" if twin.target and ".test" not in twin.model else ""
    spec = f"fit <- {job.formula} | {twin.model}{scheme}\n{twin.report}"
    tables = {"train": rows[~job.rows.held], "test": rows[job.rows.held]}
    result = slang.run(spec, tables["train"], tables, jobs=1)
    if not result.ok:
        raise RuntimeError(result.errors[0].message)
    table = result.table()
    if twin.target in ("class", "binary") and "predicted" in table:
        table["top"] = table.filter(like="prob_").max(axis=1)
        table["predicted"] = np.searchsorted(np.unique(rows.y), table["predicted"].astype(str)) + 1
    columns = twin.columns or ("prob_.*" if "top" in table else "predicted")
    return table.filter(regex=f"^{columns}$").to_numpy(float).ravel("F"), list(result.notes)


def compare(job: Job, words: list[str]) -> tuple[str, str]:
    """The outcome, and what there is to say about it."""
    theirs = np.array([] if words[:1] == ["error"] else [word.replace("NA", "nan") for word in words], float)
    if not (known := np.isfinite(theirs)).any():
        return "twin stops", " ".join(words[1:12])
    try:
        ours, notes = answer_in_slang(job)
    except (slang.SlangError, RuntimeError) as error:
        return "slang stops", str(error)
    if len(ours) != len(theirs):
        return "differ", f"{len(ours)} numbers for {len(theirs)} {notes}"
    ours, theirs = ours[known], theirs[known]
    if not job.twin.signed and ours @ theirs < 0:
        ours = -ours
    is_share = job.twin.target in ("class", "binary") and not job.twin.columns
    gaps = np.abs(ours - theirs) / (1 if is_share else np.ptp(theirs) or np.abs(theirs).max() or 1)
    if job.twin.relative:
        gaps = np.abs(ours / theirs - 1)
    gaps[job.twin.better * (ours - theirs) > 0] = 0
    off = ~(gaps <= job.twin.tolerance)
    return "differ" if off.any() else "agree", f"by {gaps.max():.2g} in {off.sum()} of {len(off)} {notes}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="the starts of the names to run; all if none")
    parser.add_argument("--tables", type=int, default=100, help="how many tables for each model")
    parser.add_argument("--folder", type=Path, help="keeps the tables and R's answers for the next run")
    parser.add_argument("--details", action="store_true", help="lists each table that does not agree")
    asked = parser.parse_args()
    twins = [twin for twin in TWINS if twin.name.startswith(tuple(asked.models) or "")]
    with tempfile.TemporaryDirectory() as temporary:
        folder = asked.folder or Path(temporary)
        folder.mkdir(exist_ok=True)
        jobs = {twin: jobs_of(twin, asked.tables, folder) for twin in twins}
        answers = answers_in_r([job for each in jobs.values() for job in each], folder)
    print("| Model, target | Tolerance |", " | ".join(OUTCOMES).capitalize(), "|\n" + "|---" * 6 + "|")
    for twin in twins:
        counts = Counter()
        for job in jobs[twin]:
            outcome, detail = compare(job, answers[job.key])
            counts[outcome] += 1
            if asked.details and outcome != "agree":
                print(f"  {job.table} {job.key} {outcome}: {detail}")
        figures = " | ".join(str(counts[outcome]) for outcome in OUTCOMES)
        print(f"| {twin.name} | {twin.tolerance:g} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
