"""This script measures the CPU seconds and peak memory of `tfidf` and `contributions`."""

import resource
import time

import numpy as np

from slang.data.table import Table
from slang.session.session import Session


def reviews(rows: int = 100_000, words: int = 20_000) -> Table:
    rng = np.random.default_rng(1)
    drawn = (rng.zipf(1.2, (rows, 15)) - 1) % words
    liked = rng.normal(size=words)[drawn].sum(axis=1) + rng.logistic(size=rows)
    texts = [" ".join(f"w{word}" for word in row) for row in drawn.tolist()]
    return Table.of({"text": texts, "y": np.where(liked > np.median(liked), "yes", "no")})


def measure(name: str, session: Session, spec: str, table: Table | None = None) -> None:
    start = time.process_time()
    output = session.run(spec, data=table)
    assert not output.errors, output.errors
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{name}: {time.process_time() - start:.1f} s, peak so far {peak:.0f} MB", flush=True)


if __name__ == "__main__":
    measure("tfidf, 100,000 rows", Session(), "y ~ . | tfidf(text) | glm | holdout; scores", reviews())
    for model, rows in (("glm", 1000), ("rpart", 1000), ("boost", 1000), ("rf(ntree=50)", 100)):
        session = Session()
        fit = f'data("census")\nfit <- income ~ . | {model}\ncontributions(fit, head(census, 1))'
        measure(f"{model}, fit and one row", session, fit)
        measure(f"{model}, {rows:,} more rows", session, f"contributions(fit, head(census, {rows}))")
