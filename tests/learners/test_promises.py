"""Promises that every learner and step keeps. A new one is tested here without a line being added."""

import pytest

from slang.extend import checks, promises
from slang.models.learner import LEARNERS
from slang.models.step import STEPS

OPTIONS = {
    "rf": {"params": {"ntree": 15}},
    "gbm": {"params": {"n.trees": 25}},
    "nn": {"params": {"maxit": 30}},
    "lmer": {"factors": False, "terms": "+ (1 | f)"},
    "glmer": {"factors": False, "terms": "+ (1 | f)", "numbers": False},
    "loess": {"factors": False},
    "mf": {"numbers": False},
    "null": {"learns": False},
    # On the checks' table no value is missing, and each search ends in the same place.
    "rpart": {"idle": ("maxsurrogate", "split")},
    "rq": {"idle": ("se",)},
    # These change the standard errors and the coefficients' coding, and no prediction.
    **{name: {"idle": ("se", "contrasts")} for name in ("lm", "aov", "glm")},
    "glm.nb": {"idle": ("se", "contrasts"), "numbers": False},
    "gam": {"idle": ("method",)},
    "step": {"idle": ("direction",)},
}
for name, value in {"pca": 2, "top": 2, "clip": 0, "threshold": 0.3, "lump": 20}.items():
    OPTIONS[name] = {"params": {next(iter(STEPS[name].params)): value}}
OPTIONS |= {name: {"written": f"{name}(f)"} for name in ("encode", "tfidf")}
# The checks' table has no date or sequence, and its target has no logarithm. These have tests of their own.
TESTED = [each for each in LEARNERS.all() + STEPS.all() if each.name not in ("dates", "target", "crf")]
CHECKS = [c for each in TESTED for c in checks(each, **OPTIONS.get(each.name, {}))]


@pytest.mark.parametrize("check", [c for c in CHECKS if c.test.__module__ == promises.__name__], ids=str)
def test_promise(check):
    check()
