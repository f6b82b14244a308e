"""This module has all that is needed to add a learner, step, metric, report, function or data source.

docs/extending.md describes it.
"""

from slang.core.errors import SlangError
from slang.core.kernel import kernel
from slang.core.notes import note
from slang.core.parallel import checkpoint, parallel_map
from slang.core.params import Choice, ColumnName, Flag, Number, Param, String, Value, Whole
from slang.core.tags import stored
from slang.data.cells import Cells, Raw, Reading
from slang.data.expressions.functions import Basis, Context, Function, X
from slang.data.expressions.operators import numbers
from slang.data.formats import Source
from slang.data.table import Array, Column, Table
from slang.engine.results.result import StudyResult
from slang.extend.checking import check, checks
from slang.formula.frame import Data, Frame
from slang.formula.layout import Variable
from slang.models import abilities
from slang.models.abilities import Ability
from slang.models.foreign import adapt
from slang.models.learner import Learner, Model
from slang.models.step import Adjustment, Step, Transform
from slang.reports import blocks
from slang.reports.blocks import Shown
from slang.reports.report import Report
from slang.tasks.metrics import Metric, Scored, Undefined
from slang.tasks.prediction import Prediction

__all__ = [  # noqa: RUF022
    "Learner", "Model", "Prediction", "Data", "Frame", "Variable", "Ability", "abilities",
    "Step", "Transform", "Adjustment", "Metric", "Scored", "Undefined",
    "Report", "StudyResult", "Shown", "blocks", "Function", "Context", "Basis", "X", "numbers",
    "Source", "Reading", "Raw", "Cells", "Table", "Column", "Array",
    "Param", "Number", "Whole", "Flag", "String", "Choice", "ColumnName", "Value",
    "SlangError", "note", "stored", "kernel", "checkpoint", "parallel_map", "adapt", "check", "checks",
]  # fmt: skip
