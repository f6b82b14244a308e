"""What every supervised learner must do. A new learner is tested here without a line being added."""

import pytest

from slang.extend import checks, contract
from slang.models.candidate import COMPOSITES
from slang.models.learner import LEARNERS

OPTIONS = {
    "rf": {"params": {"ntree": 25}},
    "gbm": {"params": {"n.trees": 40}},
    "gam": {"multiclass": False},
    "lmer": {"factors": False, "terms": "+ (1 | f)"},
    "glmer": {"factors": False, "terms": "+ (1 | f)", "multiclass": False, "numbers": False},
    "glm.nb": {"numbers": False},
    "loess": {"factors": False},
    "polr": {"multiclass": False},
    "mf": {"numbers": False},
    "null": {"learns": False},
}
COMPOSITE = ["ensemble(rpart, knn)", "ensemble(rpart, knn, stack=glm)", "tune(knn(k=c(3, 5)), cv(3))"]
# The checks' rows are in no sequence, so `crf` has such tests of its own.
TESTED = [each for each in LEARNERS.all() if each.name != "crf"]
CHECKS = [check for each in TESTED for check in checks(each, **OPTIONS.get(each.name, {}))]
CHECKS += [check for call in COMPOSITE for check in checks(COMPOSITES[call.split("(")[0]], written=call)]


@pytest.mark.parametrize("check", [c for c in CHECKS if c.test.__module__ == contract.__name__], ids=str)
def test_contract(check):
    check()
