"""Past each limit of docs/limits.md a spec is refused; below it, large things work."""

import numpy as np
import pytest
from fuzz.specs import render_everywhere
from support import rows_of, run_spec

from slang.core import limits
from slang.reports.blocks import Tree

ROWS = np.arange(30_000)
LONG = {"x": ROWS / 7, "y": ROWS % 11, "g": np.char.add("g", (ROWS // 2).astype(str))}
NAMED_ENSEMBLES = "; ".join(f"e{at + 1} = ensemble({', '.join([f'e{at}'] * 200)})" for at in range(5))
TOO_LARGE = {
    "1,000,000 characters": "#" * 1_000_001,
    "symbols than the limit of 200,000": "-" * 200_000 + "1",
    "statements than the limit of 10,000": "1\n" * 10_001,
    "100 levels": "(" * 100 + "1" + ")" * 100,
    "1,000,000,000 values": "1:1e9",
    "1,001,000 variants": "y ~ x | rpart(cp=seq(0, 1, 0.001), minsplit=2:1001)",
    "models and members": f"y ~ x | e0 = lm(); {NAMED_ENSEMBLES}",
    "10,000,000 fits": "y ~ x | lm | cv(10, repeats=1e6)",
    "terms or more": "y ~ " + " * ".join(f"x{at}" for at in range(40)) + " | lm",
    "in one term": "y ~ " + ":".join(f"x{at}" for at in range(5000)) + " | lm",
    "The model matrix": "y ~ g * x | lm",
    "25,000 rows": "~ x + y | hclust",
    "The joined table": 'left_join(mutate(read("census"), k=1), mutate(read("census"), k=1), by=k)',
}


@pytest.mark.parametrize("said", TOO_LARGE)
def test_past_a_limit_the_refusal_names_it(said, monkeypatch):
    monkeypatch.setattr(limits, "MODELS_AND_MEMBERS", 1000)
    assert said in run_spec(TOO_LARGE[said], LONG, status=2).errors[0].message


@pytest.mark.parametrize(
    "source", ["zz\n" * 500, "y ~ " + " + ".join(f"z{at}" for at in range(500)) + " | lm"]
)
def test_only_so_many_errors_are_told(source):
    assert len(run_spec(source, LONG, status=2).errors) == limits.ERRORS_TOLD


def test_a_formula_of_5000_terms_fits_and_prints():
    rng = np.random.default_rng(1)
    data = {f"x{at}": rng.normal(size=20) for at in range(5000)}
    output = run_spec(f"y ~ {' + '.join(data)} | lm | coef", data | {"y": rng.normal(size=20)})
    assert len(rows_of(output, "coef")) == 5001
    render_everywhere(output)


def test_a_tree_deeper_than_pythons_stack_fits_and_prints():
    rows = np.arange(36_000)
    data = {"x": rows, "y": np.array(["a", "b"])[rows // 30 % 2]}
    output = run_spec("y ~ x | c45(unpruned=TRUE) | resub; scores; nodes", data)
    assert rows_of(output, "scores", metric="accuracy")[0]["value"] == 1
    (tree,) = (block for block in output.sections[0].shown.blocks if isinstance(block, Tree))
    assert max(branch.depth for branch in tree.branches) > 1100
    render_everywhere(output)
