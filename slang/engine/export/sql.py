"""This module spells a translated model as one SQL query."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase, ascii_uppercase

from slang.core.errors import SlangError
from slang.data.table import free_name
from slang.engine.export.graph import CONDITIONS, Split, Text, Tree, Value, in_order, size
from slang.engine.export.predictors import outputs
from slang.engine.results.fitted import FittedModel

# SQLite's parser stops at some 20 levels of nesting, and PostgreSQL at 1,664 columns.
DEEPEST, MOST_COLUMNS, TERMS_A_BRACKET = 4, 1_600, 40


@dataclass(frozen=True)
class Dialect:
    """A dialect has what databases spell differently.

    `number`, `date` and `clock` are formats that read a column, the last two as days since 1970.
    One that `translates` has that function, and its `lower` changes more letters than those of ASCII.
    `na` has the texts that are missing, unless training had marks of its own.
    `IN` takes up to `longest_list` values. DuckDB plans a join for more, and thousands of those take minutes.
    """

    infinity: str
    number: str
    date: str
    clock: str
    translates: bool = True
    na: tuple[str, ...] = ()
    longest_list: float = math.inf


def _sqlite(value: str, kind: str) -> str:
    """Let text such as 'NA' be missing, and stop at text such as '1,5', which `predict` would read.

    A faulty JSON path is the one way in which a query can stop with a message of its own.
    """
    stop = f"json_extract(0, 'this is not {kind}: ' || {{0}})"
    return f"coalesce({value}, CASE WHEN {{0}} GLOB '*[1-9]*' THEN {stop} END)"


def _typed(type_of: str) -> Dialect:
    """Return the dialect of a database with types. No result depends on its session's time zone."""
    text = "CAST({0} AS TEXT)"
    instant = f"extract(epoch FROM CAST({text} AS TIMESTAMPTZ))"
    clock = f"extract(epoch FROM CAST(regexp_replace({text}, '{_ZONED}', '\\1') AS TIMESTAMP))"
    is_instant = f"lower(CAST({type_of}({{0}}) AS TEXT)) = 'timestamp with time zone'"
    date, shown = (
        f"CAST(CASE WHEN {text} = '' THEN NULL WHEN {test} THEN {instant} ELSE {clock} END"
        " AS DOUBLE PRECISION) / 86400"
        for test in (f"{is_instant} OR {text} ~ '.*{_ZONED}'", is_instant)
    )
    number = "nullif(CAST({0} AS DOUBLE PRECISION), 'NaN')"
    return Dialect("CAST('Infinity' AS DOUBLE PRECISION)", number, date, shown)


_ZONED = "(:[0-9.]+) ?(Z|UTC|[+-][0-9:]+)$"
DIALECTS = {
    "sqlite": Dialect(
        "9e999",
        _sqlite("CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END", "a plain number"),
        _sqlite("unixepoch({0}) / 86400e0", "an ISO date"),
        _sqlite("unixepoch(substr({0}, 1, 19)) / 86400e0", "an ISO date"),
        translates=False,
        na=("NA",),
    ),
    "duckdb": replace(_typed("typeof"), longest_list=4),
    "postgresql": _typed("pg_typeof"),
}


def query(model: FittedModel, dialect: str, table: str) -> str:
    """Return the query that gives the columns of `predict` for each row of `table`.

    A value that is used twice, or nested deeply, becomes a column of one of the query's stages. They are
    materialised, since a database that merges them computes each column again wherever it is used.
    """
    wanted = outputs(model)
    writer = _Writer(DIALECTS[dialect], wanted.values())
    shown = {name: _text(label) for name, label in model.keys.items()} | {"row": "n"}
    carried, first = ["n"], ["row_number() OVER () AS n"]
    if model.identifier:
        shown[free_name(model.identifier, {*shown, *wanted})] = "id"
        carried, first = ["n", "id"], [*first, f"{_column(model.identifier)} AS id"]
    shown |= {name: writer.names[value] for name, value in wanted.items()}
    if model.classes:
        labels = " ".join(f"WHEN {at} THEN {_text(name)}" for at, name in enumerate(model.classes))
        shown["predicted"] = f"CASE {shown['predicted']} {labels} END"
    prefix = "stage" if not table.lower().startswith("stage") else "part"
    source, stages = ".".join(map(_name, table.split("."))) + " AS t", []
    for at, columns in enumerate(writer.stages()):
        listed = ",\n    ".join([*(carried if at else first), *columns])
        stages.append(f"{prefix}{at} AS MATERIALIZED (\n  SELECT\n    {listed}\n  FROM {source}\n)")
        source = f"{prefix}{at}"
    listed = ",\n  ".join(f"{code} AS {_name(name)}" for name, code in shown.items())
    return "WITH " + ", ".join(stages) + f"\nSELECT\n  {listed}\nFROM {source}\nORDER BY {source}.n\n"


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _column(name: str) -> str:
    # Without the table's name, SQLite reads a column that it cannot find as text.
    return f"t.{_name(name)}"


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _splits(trees: Iterable[Tree]) -> Iterator[Split]:
    waiting = list(trees)
    while waiting:
        if isinstance(tree := waiting.pop(), Split):
            yield tree
            waiting += [tree.no, tree.yes]


def _operands(value: Value) -> list[Value]:
    """Return the numbers that a value's text mentions, once for each mention. A condition is no column."""
    inputs = value.inputs
    if value.op == "trees":
        inputs = tuple(inputs[each.variable] for each in _splits(value.detail))
    return [own for each in inputs for own in (_operands(each) if each.op in CONDITIONS else [each])] + [
        each for each in inputs if each.op == "no text"
    ]


class _Writer:
    """A writer decides which values become columns, and in which stage, and spells each."""

    def __init__(self, dialect: Dialect, wanted: Iterable[Value]) -> None:
        self.dialect, self.wanted = dialect, set(wanted)
        order = [each for each in in_order(wanted) if each.op not in CONDITIONS or each.op == "no text"]
        uses, operands = Counter(self.wanted), {}
        for value in reversed(order):
            if uses[value]:
                mentions = Counter(_operands(value))
                uses.update(mentions)
                operands[value] = list(mentions)
        self.names: dict[Value, str] = {}
        self.stage: dict[Value, int] = {}
        self.needs: dict[Value, set[Value]] = {}
        depth: dict[Value, int] = {}
        for value in reversed(operands):
            own = operands[value]
            self.needs[value] = set().union(
                *({each} if each in self.names else self.needs[each] for each in own)
            )
            depth[value] = 1 + max((depth[each] for each in own if each not in self.names), default=0)
            is_own = not own or value.op == "trees" or uses[value] > 1 or depth[value] >= DEEPEST
            if value in self.wanted or (is_own and value.op != "constant"):
                self.names[value] = f"v{len(self.names) + 1}"
                self.stage[value] = 1 + max((self.stage[each] for each in self.needs[value]), default=-1)

    def stages(self) -> list[list[str]]:
        """Return the columns of each stage: those that it computes, and those that later ones need."""
        stages: list[list[str]] = [[] for _ in range(1 + max(self.stage.values()))]
        until = dict.fromkeys(self.wanted, len(stages))
        for value, at in self.stage.items():
            until |= {each: max(at, until.get(each, 0)) for each in self.needs[value]}
        for value, at in self.stage.items():
            stages[at].append(f"CAST({self._spelled(value)} AS DOUBLE PRECISION) AS {self.names[value]}")
            for later in stages[at + 1 : until[value]]:
                later.append(self.names[value])
        if (most := max(map(len, stages))) > MOST_COLUMNS:
            message = f"This query would need {most:,} columns at once, and the limit is {MOST_COLUMNS:,}."
            raise SlangError(message, "Use a smaller model, or save it as `.onnx`.")
        return stages

    def _number(self, number: float) -> str:
        if not math.isfinite(number):
            sign = "-" if number < 0 else ""
            return "CAST(NULL AS DOUBLE PRECISION)" if math.isnan(number) else sign + self.dialect.infinity
        text = repr(float(number)).removesuffix(".0")
        return text if "e" in text else text + "e0"  # With no exponent, it would be an integer or a decimal.

    def _use(self, value: Value) -> str:
        if value in self.names:
            return f"{self.names[value]} = 1" if value.op == "no text" else self.names[value]
        text = self._spelled(value)
        return f"({text})" if value.op in ("+", "-", "*", "/", "or") else text

    def _spelled(self, value: Value) -> str:
        if value.op == "trees":
            return _sum([self._tree(each, value.inputs) for each in value.detail], "\n      + ")
        parts = [self._use(each) for each in value.inputs]
        match value.op:
            case "constant":
                return self._number(value.detail)
            case "column":
                return self._read(_column(value.detail[0]), value.detail[1])
            case "level":
                text, codes = value.detail
                if text.op == "column":  # A database may hold the code 3 of a factor as a double.
                    codes = {
                        f"{each}.0": at for each, at in codes.items() if re.fullmatch(r"-?\d+", each)
                    } | codes
                cases = " ".join(f"WHEN {_text(each)} THEN {at:.0f}" for each, at in codes.items())
                return f"CASE {self._string(text)} {cases} END"
            case "length":
                return f"length({self._string(value.detail)})"
            case "no text":
                return f"CASE WHEN {self._string(value.detail)} IS NULL THEN 1 ELSE 0 END"
            case "missing":
                return f"{parts[0]} IS NULL"
            case "choose":
                cases = " ".join(f"WHEN {test} THEN {then}" for test, then in zip(parts[::2], parts[1::2]))
                return f"CASE {cases} ELSE {parts[-1]} END"
            case "recode":
                new, other = value.detail
                cases = " ".join(f"WHEN {self._number(a)} THEN {self._number(b)}" for a, b in new.items())
                return f"CASE {parts[0]} {cases} ELSE {self._number(other)} END"
            case "+":
                return _sum(parts, " + ")
            case "-" | "*" | "/" | ">" | ">=" | "=" | "and" | "or":
                return f" {value.op.upper()} ".join(parts)
        return f"{value.op}({', '.join(parts)})"

    def _string(self, text: Text | str | int) -> str:
        if not isinstance(text, Text):
            return _text(text) if isinstance(text, str) else str(text)
        if text.op == "column":
            name, *marks = map(str, text.inputs)
            cell = f"trim(CAST({_column(name)} AS TEXT))"
            missing = ", ".join(map(_text, ["", *(marks or self.dialect.na)]))
            return f"CASE WHEN {cell} NOT IN ({missing}) THEN {cell} END"
        parts = [self._string(each) for each in text.inputs]
        if text.op in ("||", "literal"):
            return f"({' || '.join(parts)})"
        if text.op in ("tolower", "toupper"):
            if not self.dialect.translates:
                return f"{text.op.removeprefix('to')}({parts[0]})"
            old, new = sorted([ascii_uppercase, ascii_lowercase], reverse=text.op == "toupper")
            return f"translate({parts[0]}, '{old}', '{new}')"
        return f"{text.op}({', '.join(parts)})"

    def _read(self, column: str, kind: str) -> str:
        text = f"CAST({column} AS TEXT)"
        if kind == "logical":
            spellings = {1: ("true", "t", "1", "1.0"), 0: ("false", "f", "0", "0.0")}
            cases = " ".join(
                f"WHEN '{each}' THEN {truth}" for truth, own in spellings.items() for each in own
            )
            return f"CASE lower({text}) {cases} END"
        formats = {"number": self.dialect.number, "date": self.dialect.date, "clock": self.dialect.clock}
        return formats[kind].format(column)

    def _among(self, variable: str, codes: Sequence[int]) -> str:
        if len(codes) <= self.dialect.longest_list:
            return f"{variable} IN ({', '.join(map(str, codes or [-1]))})"
        chosen = set(codes)
        marks = "".join("1" if code in chosen else "0" for code in range(max(codes) + 1))
        return f"substr('{marks}', CAST({variable} AS INTEGER) + 1, 1) = '1'"

    def _tree(self, tree: Tree, variables: Sequence[Value]) -> str:
        """Nest the smaller side of each split and go on with the larger, which keeps the nesting shallow."""
        cases = []
        while isinstance(tree, Split):
            variable, is_yes = self._use(variables[tree.variable]), size(tree.yes) < size(tree.no)
            if isinstance(tree.test, tuple):
                test = ("" if is_yes else "NOT ") + self._among(variable, tree.test)
            else:
                test = f"{variable} {'>' if is_yes else '<='} {self._number(tree.test)}"
            if tree.missing_is_yes == is_yes:
                test = f"({test}) IS NOT FALSE"
            nested, tree = (tree.yes, tree.no) if is_yes else (tree.no, tree.yes)
            cases.append(f"WHEN {test} THEN {self._tree(nested, variables)}")
        return f"CASE {' '.join(cases)} ELSE {self._number(tree)} END" if cases else self._number(tree)


def _sum(terms: list[str], plus: str) -> str:
    """Add terms in brackets, since databases limit the depth of an expression, and a long sum is deep."""
    while len(terms) > TERMS_A_BRACKET:
        starts = range(0, len(terms), TERMS_A_BRACKET)
        terms = [f"({plus.join(terms[at : at + TERMS_A_BRACKET])})" for at in starts]
    return plus.join(terms)
