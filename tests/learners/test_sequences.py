import itertools

import numpy as np
import pytest
from support import rows_of, run_spec, tables_of

from slang.data.table import Table
from slang.models.sequences.chains import Chains


def states(rng, rows, leave=0.1):
    return np.cumsum(rng.random(rows) < leave) % 2


def test_inference_agrees_with_listing_every_path():
    rng = np.random.default_rng(0)
    start, moves, scores = rng.normal(size=3), rng.normal(size=(3, 3)), rng.normal(size=(5, 3))
    chains = Chains(np.arange(5), np.array([True, False, False, True, False]))
    paths, pairs = np.array(list(itertools.product(range(3), repeat=5))), [(0, 1), (1, 2), (3, 4)]
    totals = scores[np.arange(5), paths].sum(axis=1) + start[paths[:, [0, 3]]].sum(axis=1)
    totals += sum(moves[paths[:, a], paths[:, b]] for a, b in pairs)
    shares = np.exp(totals) / np.exp(totals).sum()
    found = chains.infer(start, moves, scores)
    assert found.log_total == pytest.approx(np.log(np.exp(totals).sum()))
    assert found.chances == pytest.approx(np.array([np.bincount(each, shares) for each in paths.T]))
    assert found.moves.ravel() == pytest.approx(
        sum(np.bincount(3 * paths[:, a] + paths[:, b], shares) for a, b in pairs)
    )
    assert chains.decode(start, moves, scores)[0].tolist() == paths[totals.argmax()].tolist()


def test_hmm_recovers_planted_states_from_shuffled_rows_with_gaps():
    rng = np.random.default_rng(1)
    state, order = states(rng, 1500), rng.permutation(1500)
    x = np.where(rng.random(1500) < 0.1, np.nan, rng.normal(2 * state))
    face = np.where(rng.random(1500) < 0.2 + 0.6 * state, "heads", "tails")
    table = Table.of({"t": np.arange(1500), "x": x, "face": face}).take(order)
    output = run_spec("~ . | hmm(2, time=t, nstart=2) | transitions; conditionals; clusters", table)
    stays = [row["probability"] for row in rows_of(output, "transitions") if row["from"] == row["to"]]
    assert stays == pytest.approx([0.9, 0.9], abs=0.04)
    for figure, planted in {"mean": [0, 2], "heads": [0.2, 0.8]}.items():
        found = sorted(row["value"] for row in rows_of(output, "conditionals", figure=figure))
        assert found == pytest.approx(planted, abs=0.12)
    same = np.mean(tables_of(output, "clusters")[0]["cluster"].values - 1 == state[order])
    assert max(same, 1 - same) > 0.93


@pytest.fixture(scope="module")
def tagged():
    rng = np.random.default_rng(2)
    state = states(rng, 600, 0.05)
    word = np.where(rng.random(600) < 0.25 + 0.5 * state, "up", "down")
    return Table.of({"s": np.arange(600) // 20, "word": word, "tag": np.array(["b", "a"])[state]})


def test_crf_uses_neighbours_and_splits_keep_sequences_whole(tagged):
    output = run_spec("tag ~ . | crf(sequence=s); nb | cv(3); metrics(accuracy); scores; predictions", tagged)
    scores = {row["model"]: row["value"] for row in rows_of(output, "scores")}
    assert scores["crf"] > scores["nb"] + 0.05
    assert len({((row["row"] - 1) // 20, row["fold"]) for row in rows_of(output, "predictions")}) == 30


def test_crf_reads_new_sequences_from_the_rows_to_predict(tagged):
    new = 'data.frame(s=c(91, 91, 91, 91, 92, 92, 92), word=c("up", "up", "up", "new", "down", "down", NA))'
    output = run_spec(f"fit <- tag ~ word | crf(sequence=s) | resub\npredict(fit, {new})", tagged)
    assert [row["predicted"] for row in rows_of(output, "predict")] == [*"aaaabbb"]


@pytest.mark.parametrize(
    ("study", "said"),
    [("~ word | hmm(time=s)", "share a time"), ("tag ~ word | crf(s) | bootstrap(2)", "repeated rows")],
)
def test_rows_that_make_no_chain_are_refused(tagged, study, said):
    assert said in run_spec(study, tagged, status=1).errors[0].message


@pytest.mark.parametrize("report", ["partial(word)", "contributions(mtcars)"])
def test_reports_that_make_up_rows_are_refused(tagged, report):
    output = run_spec(f"tag ~ word | crf(s) | {report}", tagged, status=2)
    assert "whole sequences" in output.errors[0].message
