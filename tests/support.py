"""Helpers for tests at every level: a learner alone, or a whole spec."""

import numpy as np

from slang.core.declaration import keywords
from slang.core.errors import INTERNAL
from slang.data.table import Table
from slang.formula.frame import Data, Frame
from slang.formula.layout import Variable
from slang.models.learner import LEARNERS
from slang.session.session import Session


def make_data(columns, target=None):
    """Data for `target ~ .` from a Table or a dict of lists and arrays; a text target gives classes."""
    table = columns if isinstance(columns, Table) else Table.of(columns)
    predictors = table.without(target).columns
    variables = [Variable(name, column.levels, column.ordered) for name, column in predictors.items()]
    x = Frame.of(np.column_stack([column.values for column in predictors.values()]), variables)
    if target is None:
        return Data(x)
    y = table[target]
    return Data(x, y.values.astype(np.intp), y.levels) if y.levels else Data(x, y.values)


def fit(name, data, seed=1, **given):
    """One model, with the learner's defaults for the parameters not given (`lambda_`, `n_trees`)."""
    learner = LEARNERS[name]
    params = {key: given.pop(*keywords({key: None}), value) for key, value in learner.defaults().items()}
    assert not given, f"{name} has no parameter {given}"
    params = dict(learner.resolve_params(data, params)) if learner.resolve_params else params
    params |= {key: (params[key],) for key in learner.shares}
    model = learner.run(data, np.random.default_rng(seed), **keywords(params))
    return model[0] if learner.shares else model


def run_spec(source, data=None, status=0, **options):
    """Runs a spec in this process, checks its exit status, and gives its Output. `options` are Session's."""
    table = data if data is None or isinstance(data, Table) else Table.of(data)
    output = Session(**options).run(source, data=table)
    assert not any(error.message.startswith(INTERNAL) for error in output.errors), output.errors
    assert output.status == status, output.errors
    return output


def tables_of(output, name):
    return [
        table
        for section in output.sections
        if section.shown
        for table in section.shown.tables
        if table.name == name
    ]


def rows_of(output, name, **keys):
    """The rows of every table of that name which have these values."""
    rows = [row for table in tables_of(output, name) for row in table.rows()]
    return [row for row in rows if all(row.get(key) == value for key, value in keys.items())]


def notes_of(output):
    return "\n".join(text for section in output.sections for text in section.notes)
