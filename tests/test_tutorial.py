"""The tutorial's scores are real. They also show when a seed starts to give other folds."""

import re
from itertools import pairwise
from pathlib import Path

import pytest

import slang

PAGE = (Path(__file__).parents[1] / "docs/tutorial.md").read_text("utf-8")
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.M | re.S)
SHOWN = [(spec, shown) for (kind, spec), (_, shown) in pairwise(BLOCKS) if kind == "r" and "±" in shown]


@pytest.mark.parametrize("index", [0, 1])
def test_a_spec_prints_what_the_tutorial_shows(index):
    spec, shown = SHOWN[index]
    printed = slang.run(spec).to_text().splitlines()
    assert [line for line in shown.splitlines() if line not in printed] == []
