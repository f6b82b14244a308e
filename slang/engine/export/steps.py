"""This module translates a formula's encoding, and the steps between it and a model."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.tags import TAGS
from slang.data.expressions.functions import Context
from slang.data.table import Array
from slang.engine.export import graph
from slang.engine.export.columns import Number, Operand, clock, coded, factor, number
from slang.engine.export.expressions import Translator
from slang.engine.export.functions import TRANSLATED
from slang.engine.export.graph import Value, filled, recode, refusal, total
from slang.formula.encoder import Encoder
from slang.formula.frame import Frame
from slang.formula.layout import Layout
from slang.models.missing import CompleteRows, Fill
from slang.models.pipeline import Preparation
from slang.models.scales import TargetScale
from slang.models.steps.balance import BalanceClasses
from slang.models.steps.dates import DateParts
from slang.models.steps.encode import TargetEncoding
from slang.models.steps.lump import Lump
from slang.models.steps.pca import Projection
from slang.models.steps.scale import Standardise
from slang.models.steps.top import KeepTerms

Changed = dict[str, Value]


@dataclass(frozen=True)
class Variables:
    """These stand in for a frame: a value for each variable of `layout`, and the sum of the offsets."""

    values: list[Value]
    layout: Layout
    offset: Value | None = None

    @property
    def empty(self) -> Frame:
        return Frame(np.empty((0, len(self.values)), order="F"), self.layout)

    @property
    def named(self) -> Changed:
        return {variable.name: value for variable, value in zip(self.layout.variables, self.values)}


def prepared(preparation: Preparation, columns: Mapping[str, Operand]) -> Variables:
    """Return a model's input. A step says here which values it changes; its own `apply` gives the layout."""
    x = _encoded(preparation.encoder, columns)
    for step in preparation.transforms:
        if type(step) not in STEPS:
            raise refusal(f"The step `{TAGS.get(type(step), type(step).__name__)}`")
        layout, values = step.apply(x.empty).layout, x.named | STEPS[type(step)](step, x)
        x = replace(x, values=[values[each.name] for each in layout.variables], layout=layout)
    return x


def _encoded(encoder: Encoder, columns: Mapping[str, Operand]) -> Variables:
    predictors = encoder.predictors
    translator = Translator(predictors.constants | dict(columns), encoder.facts)
    made = (translator.value(node) for node in predictors.expressions)
    operands = [operand for each in made for operand in (each if isinstance(each, list) else [each])]
    values = []
    for at, (variable, operand) in enumerate(zip(encoder.layout.variables, operands)):
        if at not in predictors.factors:
            values.append(graph.finite(clock(operand) if at in encoder.raw else number(operand)))
            continue
        codes = factor(operand).codes_in(variable.levels)
        if len(empty := encoder.empty.get(variable.name, ())):
            codes = recode(codes, [math.nan if at in empty else at for at in range(len(variable.levels))])
        values.append(codes)
    offsets = [number(translator.value(node)) for node in predictors.offsets]
    offset = filled(graph.finite(total(offsets)), encoder.typical_offset) if offsets else None
    return Variables(values, encoder.layout, offset)


def weighted_sum(values: list[Value], layout: Layout, coefficients: Array) -> Value:
    """Return the model matrix times a vector. A factor's columns become one table with a number by level."""
    counts = [len(each.levels) for each in layout.variables]
    every_level = np.minimum(np.arange(max([1, *counts]))[:, None], np.maximum(np.array(counts) - 1, 0))
    owned = np.split(coefficients, np.cumsum(layout.term_widths))
    parts = []
    for term, blocks, own in zip(layout.terms, layout.part_columns(every_level), owned):
        table, code = own.reshape([len(each) for each in blocks], order="F"), None
        numbers: list[list[tuple[Any, Value | None]]] = []
        for axis, (part, block) in enumerate(zip(term.parts, blocks)):
            if count := counts[part[0]]:
                table = np.moveaxis(np.tensordot(table, block[:, :count], (axis, 0)), -1, axis)
                code = values[part[0]] if code is None else code * count + values[part[0]]
            numbers.append([(slice(None), None)] if count else [(at, values[v]) for at, v in enumerate(part)])
        for choice in itertools.product(*numbers):
            if (slopes := np.ravel(table[tuple(at for at, _ in choice)])).any():
                first = graph.lifted(slopes[0]) if code is None else recode(code, slopes, 0)
                parts.append(math.prod((each for _, each in choice if each), start=first))
    return total(parts)


def _fill(step: Fill, x: Variables) -> Changed:
    return {name: filled(value, answer) for (name, value), answer in zip(x.named.items(), step.answers)}


def _complete(step: CompleteRows, x: Variables) -> Changed:
    pairs = zip(x.values, x.layout.variables, step.levels)
    return _fill(step.fill, replace(x, values=[coded(a, b.levels).codes_in(kept) for a, b, kept in pairs]))


def _scale(step: Standardise, x: Variables) -> Changed:
    triples = zip(x.named.items(), step.center.tolist(), step.spread.tolist())
    return {name: (value - center) / spread for (name, value), center, spread in triples}


def _lump(step: Lump, x: Variables) -> Changed:
    return {each.variable.name: recode(x.values[each.column], each.codes) for each in step.recodings}


def _encode(step: TargetEncoding, x: Variables) -> Changed:
    return {
        variable.name: recode(x.values[each.column], dict(zip(each.keys, means)), means[-1])
        for each in step.factors
        for variable, means in zip(each.variables, (step.mean + each.effects).T)
    }


def _dates(step: DateParts, x: Variables) -> Changed:
    made = {}
    for column, parts in step.parts.items():
        for part, variable in parts.items():
            own = TRANSLATED[part](Context(), Number(x.values[column], "date"))
            made[variable.name] = factor(own).codes_in(variable.levels) if variable.levels else own.value
    return made


def _pca(step: Projection, x: Variables) -> Changed:
    axes, values = step.axes, list(_fill(step.fill, x).values())
    if axes.space.of_levels:
        raise refusal("`pca` of factors alone")
    return {
        name: weighted_sum(values, axes.space.layout, turn) - float(turn @ axes.center)
        for name, turn in zip(axes.names, axes.rotation.T / axes.spread)
    }


STEPS: dict[type, Callable[[Any, Variables], Changed]] = {
    Fill: _fill,
    CompleteRows: _complete,
    Standardise: _scale,
    Lump: _lump,
    TargetEncoding: _encode,
    DateParts: _dates,
    Projection: _pca,
    **dict.fromkeys((BalanceClasses, KeepTerms, TargetScale), lambda step, x: {}),
}
