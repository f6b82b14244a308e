"""Contributions are Shapley values, which sum to the prediction."""

import itertools
import math

import numpy as np
import pytest

from slang.models.contributions import trees
from tests.support import fit, make_data, rows_of, run_spec, tables_of


def table(rows=120):
    rng = np.random.default_rng(1)
    a, b, f = rng.normal(size=rows), rng.uniform(1, 3, rows), rng.choice(["p", "q", "r"], rows)
    y = 9 + a * b + 2 * (f == "q") + rng.normal(size=rows) / 3
    three = np.array(["low", "mid", "top"])[np.digitize(y + rng.normal(size=rows), [9, 10.5])]
    return {"a": a, "b": b, "f": f, "y": y, "two": np.where(three == "top", "yes", "no"), "three": three}


def by_definition(tree, x, players=3):
    sizes, entering = np.maximum(tree.sizes.astype(float), 1e-12), tree.entering(x[None])[0]
    children = [np.flatnonzero(tree.parents[1:] == node) + 1 for node in range(len(sizes))]

    def size(node):
        return sum(map(size, children[node])) or sizes[node]

    def worth(known, node=0):
        if not len(children[node]):
            return tree.values[node]
        own = children[node]
        shares = entering[own] if tree.variables[own[0]] in known else [size(c) / size(node) for c in own]
        return sum(share * worth(known, child) for share, child in zip(shares, own))

    orders = list(itertools.permutations(range(players)))
    gains = [[worth(o[: o.index(at) + 1]) - worth(o[: o.index(at)]) for o in orders] for at in range(players)]
    return np.sum(gains, axis=1) / math.factorial(players)


def test_a_trees_values_are_those_of_the_definition():
    data = make_data({name: table()[name] for name in ("a", "b", "f", "y")}, "y")
    model = fit("rpart", data, cp=0.0, minsplit=12)
    found = trees.parts(model, data.x.take(np.arange(3)), (), np.arange(3), ("a", "b", "f"))
    for row in range(3):
        assert found.values[row] == pytest.approx(by_definition(trees._of_rpart(model), data.x.values[row]))


@pytest.mark.parametrize(
    ("study", "link"),
    [
        ("y ~ a * b + f | lm", None),
        ("y ~ poly(a, 2) + log(b) + f | target(log) |> lm", np.log),
        ("y ~ a + b + f | rf(ntree=5)", None),
        ("y ~ a + b + f | encode(f) |> boost(n.trees=9)", None),
        ("y ~ a + b + f | pca(2) |> lm", None),
        ("y ~ a + b + f | ensemble(rpart, knn, target(sqrt) |> lm, weights=1:3) |> clip(8)", None),
        ("two ~ a + b + f | glm", lambda p: np.log(p / (1 - p))),
        ("two ~ a + b + f | boost(n.trees=9)", lambda p: np.log(p / (1 - p))),
        ("two ~ a + b + f | c45", None),
        ("two ~ a + b + f | ridge(0.1) |> calibrate", None),
        ("three ~ a + b + f | ensemble(glm, boost(n.trees=5), rf(ntree=3), rpart)", None),
    ],
)
def test_a_saved_models_contributions_sum_to_its_predictions(study, link, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new.csv").write_text("a,b,f\n1,2,q\n,1.5,p\n-1,,new\n0.2,3,r\n")
    spec = f'fit <- {study}\nsave(fit, "m.slm"); m <- load("m.slm")\n'
    output = run_spec(spec + 'predict(m, "new.csv"); contributions(m, "new.csv")', table())
    assert {row["variable"] for row in rows_of(output, "contributions")} == {"(base)", "a", "b", "f"}
    for row in rows_of(output, "predict"):
        for name in {"y": [None], "two": ["yes"], "three": ["low", "mid", "top"]}[study.split()[0]]:
            own = rows_of(output, "contributions", row=row["row"], **{"class": name})
            predicted = row[f"prob_{name}" if name else "predicted"]
            total = sum(each["contribution"] for each in own)
            assert total == pytest.approx(link(predicted) if link else predicted, abs=1e-7)


def test_the_estimate_is_near_the_exact_values():
    spec = """fit <- y ~ a * b + f | exact = lm; sampled = ensemble(lm, ridge(0), trim=0.1)
    contributions(fit, mutate(head(mtcars, 2), a = 2, b = 1, f = "q"))"""
    (made,) = tables_of(run_spec(spec, table()), "contributions")
    exact, sampled = np.split(made["contribution"].values, 2)
    assert sampled == pytest.approx(exact, abs=0.12)
