"""A package that adds one declaration of each kind to slang."""

from dataclasses import dataclass, replace

import numpy as np

from slang import extend as sl

SHIFT = 0


@sl.stored("middle")
@dataclass(frozen=True, eq=False)
class Middle(sl.Model):
    value: float

    def predict(self, x):
        return sl.Prediction(np.full(len(x), self.value))

    @sl.abilities.coef
    def coef(self):
        return sl.Table.of({"term": ["(Intercept)"], "estimate": [self.value]})


@sl.Learner(
    model=Middle,
    targets=("numbers",),
    params={"share": sl.Number("The quantile to predict.", 0.5, low=0, high=1)},
    metrics=("under",),
    example='data("mtcars")\nmpg ~ . | middle(share=c(0.4, 0.5))',
)
def middle(data, rng, share):
    """Predicts a quantile of the target."""
    return Middle(float(np.quantile(data.y, share)) + SHIFT)


misspelt = replace(middle, name="misspelt", targets=("number",))


@sl.stored("cap")
@dataclass(frozen=True, eq=False)
class Cap(sl.Transform):
    most: sl.Array

    def apply(self, x):
        return replace(x, values=np.minimum(x.values, self.most))


@sl.Step(example='data("mtcars")\nmpg ~ wt | cap | lm')
def cap(data, rng):
    """Caps each number at its largest training value."""
    factors = [bool(each.levels) for each in data.x.variables]
    return Cap(np.where(factors, np.inf, np.nanmax(data.x.values, axis=0)))


@sl.Metric(targets=("numbers",), better="lower")
def under(scored):
    """The share of rows that are predicted too low."""
    return scored.mean(scored.predicted < scored.actual)


def _check_held_out(result):
    if "test" not in result.study.on:
        raise sl.SlangError("`spread` needs held-out rows.", "Add a scheme such as `cv(5)`.")


@sl.Report(
    targets=("numbers",),
    check=_check_held_out,
    needs=lambda result: result.score_needs("test"),
    example='data("mtcars")\nmpg ~ wt | lm | cv(4); spread',
)
def spread(result):
    """The range of each model's held-out predictions."""
    tables = {}
    for entry in result.scored("test"):
        made = [fold.scored.predicted for fold in entry.folds["test"] if fold.scored]
        tables[entry] = sl.Table.of({"range": [np.ptp(np.concatenate(made)) if made else None]})
    table = result.tidy("spread", tables)
    return sl.Shown((table,), (sl.blocks.Grid(table),))


@sl.Function(params={"x": sl.X})
def relative(context, x):
    """A number as a multiple of its training median."""
    values = sl.numbers(x, "relative")
    return sl.Column(values / context.summary(values, np.nanmedian) + SHIFT)


@sl.Source(suffixes=(".pairs",))
def pairs(path, reading):
    """Reads lines such as `a=1 b=2`."""
    rows = [dict(pair.split("=") for pair in line.split()) for line in path.read_text().splitlines()]
    yield sl.Raw({name: sl.Cells.of([row.get(name, "") for row in rows]) for name in rows[0]})


@sl.Source(schemes=("count",))
def count(address, reading):
    """Makes up the numbers below n, for `count://n`."""
    import pandas as pd

    yield pd.DataFrame({"n": range(int(address.removeprefix("count://")))})
