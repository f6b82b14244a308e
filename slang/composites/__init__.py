"""Models made of other models. Each plans its members' tasks, so they are shared like any others."""

from slang.declare import Shelf
from slang.plan.study import Composite

COMPOSITES = Shelf(__name__, Composite)
