import numpy as np
import pytest
from support import rows_of

from slang.data.table import Table
from slang.models.learner import LEARNERS
from slang.session.session import Session

X = np.random.default_rng(0).normal(size=(2, 120))
TABLE = Table.of({"a": X[0], "b": X[1], "y": X[0] * X[1]})


def tried(model):
    done = Session().run(f"y ~ . | {model} | resub; tuning", data=TABLE)
    assert not done.errors
    return [row for row in rows_of(done, "tuning") if row["fit"] == "final"]


@pytest.mark.parametrize(
    "learner", [each for each in LEARNERS.all() if each.ranges], ids=lambda each: each.name
)
def test_a_range_starts_at_the_default_and_keeps_to_the_rule(learner):
    for name, (first, *others) in learner.ranges.items():
        assert first == learner.params[name].default
        assert all(map(learner.params[name].accepts, others))


def test_a_search_drops_poor_variants_and_keeps_what_the_spec_names():
    rows = tried("tune(gbm(n.trees=40))")
    assert len(rows) == 4 and not any("n.trees" in row["variant"] for row in rows)
    assert "depth=1" not in next(row["variant"] for row in rows if row["chosen"])
    scored = [row for row in tried("tune(rpart)") if row["value"] is not None]
    assert len(scored) == 5 and min(scored, key=lambda row: row["value"])["value"] == next(
        row["value"] for row in scored if row["chosen"]
    )


def test_a_search_leaves_out_what_the_rows_rule_out():
    assert len(tried("tune(rf(ntree=3, nodesize=5))")) == 2


def test_a_search_scores_as_a_grid_does():
    searched = {row["variant"]: row["value"] for row in tried("tune(knn)")}
    assert all(searched[row["variant"]] == row["value"] for row in tried("tune(knn(k=c(3, 7)))"))
