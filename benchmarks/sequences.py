"""Compares `hmm` with hmmlearn and `crf` with CRFsuite on generated data, by fit and by seconds of CPU.

It needs the packages hmmlearn and python-crfsuite. Compiling and imports are left out of the times.
"""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pycrfsuite
from hmmlearn.hmm import GaussianHMM

from slang.data.table import Table
from slang.session.session import Session

RNG = np.random.default_rng(5)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), round(time.process_time() - start, 2)


def glance(study: str, table: Table) -> tuple[dict[str, Any], float]:
    spec = f"fit <- {study}\nglance(fit)"
    Session().run(spec, data=table.take(slice(400)))
    output, seconds = timed(lambda: Session(jobs=1).run(spec, data=table))
    return next(each.shown for each in output.sections if each.shown).tables[0].rows()[0], seconds


def chain(moves: np.ndarray, rows: int) -> np.ndarray:
    states, ends = [0], moves.cumsum(axis=1)
    for draw in RNG.random(rows - 1):
        states.append(int(np.searchsorted(ends[states[-1]], draw)))
    return np.array(states)


def hidden_markov(rows: int = 20_000) -> None:
    state = chain(0.85 * np.eye(3) + 0.05, rows)
    x = RNG.normal(np.array([[0, 0], [1.5, 0], [0, 2]])[state], 1 + state[:, None] / 4)
    row, seconds = glance("~ a + b | hmm(3)", Table.of({"a": x[:, 0], "b": x[:, 1]}))
    print(f"hmm, 10 starts: log-likelihood {row['loglik']:.2f}, {seconds} s")
    peer = GaussianHMM(3, n_iter=500, tol=1e-8 * rows, random_state=0, implementation="scaling")
    seconds = timed(lambda: peer.fit(x))[1]
    print(f"hmmlearn, 1 start: log-likelihood {peer.score(x):.2f}, {seconds} s")


def random_field(rows: int = 40_000, length: int = 20, tags: int = 10, words: int = 3_000) -> None:
    tag, word = chain(RNG.dirichlet(np.full(tags, 0.3), tags), rows), np.zeros(rows, int)
    for each in range(tags):
        shares = RNG.dirichlet(np.full(words, 0.2)) / np.arange(1, words + 1)
        word[tag == each] = RNG.choice(words, (tag == each).sum(), p=shares / shares.sum())
    columns = {"tag": [f"t{each}" for each in tag], "word": [f"w{each}" for each in word]}
    table = Table.of(columns | {"s": np.arange(rows) // length})
    row, seconds = glance("tag ~ word | crf(sequence=s, maxit=500) | resub", table)
    print(f"crf: loss {row['loss']:.2f}, {seconds} s")

    def train() -> float:
        every = {"feature.possible_states": True, "feature.possible_transitions": True}
        peer = pycrfsuite.Trainer(params={"c2": 0.1, **every}, verbose=False)
        for start in range(0, rows, length):
            items = [[each] for each in columns["word"][start : start + length]]
            peer.append([[*items[0], "(start)"], *items[1:]], columns["tag"][start : start + length])
        with tempfile.TemporaryDirectory() as folder:
            peer.train(f"{folder}/model")
        return peer.logparser.last_iteration["loss"]

    print("CRFsuite: loss {:.2f}, {} s".format(*timed(train)))


if __name__ == "__main__":
    hidden_markov()
    random_field()
