"""Random specs on random tables. Each must end in a result or a located diagnostic.

The tests run a few hundred. To run for longer: python tests/fuzz/specs.py SECONDS [FIRST_SEED] [check]
"""

import io
import random
import re
import sys
import time

import numpy as np

from slang import params
from slang.compiler.catalog import declarations
from slang.compiler.program import INTERNAL
from slang.data.table import Column, Table
from slang.render.console import make_console
from slang.render.diagnostics import render_diagnostic
from slang.render.json import render_json
from slang.render.terminal import render_section
from slang.session import Session

DECLARED = {}
for declared in declarations():
    DECLARED.setdefault(declared.kind, []).append(declared)
COLUMNS = ["x", "z", "k", "f", "g", "b", "t", "`a b`", "id"]
TOKENS = [
    *"()|;~+-*/:^,.$=!&\"'`#\n",
    "|>",
    "<-",
    "[[",
    "]]",
    "%in%",
    "NA",
    "0",
    "1e400",
    "-1",
    "é",
    "\0",
    "c()",
    "_",
]
NUMBERS = ["1", "2", "3", "5", "0", "0.5", "0.1", "c(1, 2)", "2:3", "20"]
# What a learner's own bug looks like once it has been caught as that model's failure.
CRASH = re.compile(r"\b\w+(Error|Exception): ")


def random_table(rng):
    rows = int(rng.choice([1, 2, 3, 6, 12, 30, 30, 60, 60]))

    def gaps(values):
        column = Column.of(values)
        lost = rng.random(rows) < rng.choice([0, 0, 0, 0, 0, 0.2, 0.2, 0.9])
        return Column(np.where(lost, np.nan, column.values), column.kind, column.levels)

    return Table.of(
        {
            "x": gaps(rng.normal(size=rows) * rng.choice([1, 1, 1, 0, 1e12, 1e-12])),
            "z": rng.uniform(1, 9, rows).round(1),
            "k": gaps(rng.integers(0, 4, rows)),
            "f": gaps(rng.choice(["p", "q", "r", "[red]"], rows, p=[0.45, 0.3, 0.2, 0.05])),
            "g": rng.choice(["no", "yes"], rows),
            "b": gaps(rng.random(rows) < 0.4),
            "t": np.datetime64("2020-01-01") + np.arange(rows),
            "a b": rng.normal(size=rows),
            "id": [f"row {index}" for index in range(rows)],
        }
    )


class Writer:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.pick = self.chance.choice

    def maybe(self, share):
        return self.chance.random() < share

    def several(self, make, joint, most=3):
        return joint.join(make() for _ in range(self.chance.randint(1, most)))

    def expression(self, depth=2):
        if not depth or self.maybe(0.5):
            return self.pick(COLUMNS) if self.maybe(0.8) else self.pick([*NUMBERS, '"p"', "NA", "TRUE"])
        if self.maybe(0.5):
            return self.call("function", depth - 1)
        operator = self.pick(["+", "-", "*", "/", "^", ">", "==", "&", "%in%", "%%", ":"])
        return f"({self.expression(depth - 1)} {operator} {self.expression(depth - 1)})"

    def argument(self, param, depth):
        if self.maybe(0.03):
            return self.expression(1)
        if isinstance(param, params.Choice):
            return f'"{self.pick(param.words)}"'
        if isinstance(param, params.Flag):
            return self.pick(["TRUE", "FALSE"])
        if isinstance(param, params.Number):
            fitting = [
                text for text in NUMBERS if text[0] == "c" or ":" in text or param.accepts(json_number(text))
            ]
            return self.pick(fitting)
        if isinstance(param, params.Part):
            return (
                self.call("model" if param.kind == "learner" else param.kind, depth - 1)
                if depth > 0
                else "knn"
            )
        if isinstance(param, params.Value) and param.kind != "vector":
            return (
                "fit" if param.kind == "result" else self.pick(["d", "d", "head(d, 2)", "head(d, 0)", "fit"])
            )
        return self.pick(COLUMNS) if isinstance(param, params.ColumnName) else self.expression(max(depth, 0))

    def call(self, kind, depth=2, skip=0, target=None):
        fitting = [each for each in DECLARED[kind] if target in getattr(each, "targets", (target,))]
        declared = self.pick(fitting if target and fitting and self.maybe(0.97) else DECLARED[kind])
        arguments = []
        for name, param in list(declared.params.items())[skip:]:
            if name == "...":
                named = self.pick(["", "v = "]) if kind == "verb" else ""
                arguments.append(self.several(lambda p=param, n=named: n + self.argument(p, depth), ", "))
            elif (
                param.default is params.REQUIRED or self.maybe(0.25) or name in ("ntree", "n.trees", "times")
            ):
                arguments.append(f"{name}={self.argument(param, depth)}")
        return f"{declared.name}({', '.join(arguments)})"

    def term(self):
        if self.maybe(0.8):
            return self.pick(["x", "z", "k", "f", "b", "`a b`", "z", "`a b`"])
        return self.pick(
            [f"I({self.expression()})", self.call("function", 0), "(x + f + z)^2", "s(z)", "offset(z)", "0"]
        )

    def study(self):
        target = self.pick(["classes"] * 4 + ["numbers"] * 4 + ["none"] * 2 + ["series"])
        lefts = {"classes": ["f", "g", "g", "b", "c(f, g)", "factor(k)"], "none": [""]}
        left = self.pick(lefts.get(target, ["x", "z", "k", "log(z)", "scale(z)", "c(x, z)"]))
        right = (
            self.several(self.term, self.pick([" + "] * 6 + [" * ", ":", "/"])) if self.maybe(0.6) else "."
        )
        stages = [f"{left} ~ {'t' if target == 'series' else right}"]
        if self.maybe(0.3):
            stages.append(self.call("step", target=target) if self.maybe(0.8) else "by(g)")
        stages.append(self.several(lambda: self.call("model", target=target), "; ", 2))
        items = [self.call("scheme", target=target)] * (target != "none" and self.maybe(0.6))
        items += [f"metrics({self.call('metric', target=target)})"] * (target != "none" and self.maybe(0.3))
        items += [self.call("report", target=target)] * self.maybe(0.5)
        return " | ".join(stages + ["; ".join(items)] * bool(items)), target

    def spec(self):
        if self.maybe(0.2):
            return "d |> " + self.several(lambda: self.call("verb", skip=1), " |> ", 2)
        study, target = self.study()
        after = [
            "",
            "",
            "predict(fit, d)",
            "predict(fit$best, head(d, 1))",
            "plot(fit)",
            f"fit |> {self.call('report', target=target)}",
        ]
        return f"fit <- {study}\nfit\n{self.pick(after)}"

    def damaged(self, text):
        for _ in range(self.chance.randint(1, 3)):
            at = self.chance.randrange(len(text) + 1)
            text = (
                text[:at]
                + self.pick([*TOKENS, "", "", "", text[at // 2 : at]])
                + text[at + self.pick([0, 1, 4]) :]
            )
        return text


def json_number(text):
    return float(text) if "." in text else int(text)


def faults(seed, mode="run"):
    """The spec of this seed, and what is wrong with how it ended."""
    writer, table = Writer(seed), random_table(np.random.default_rng(seed))
    source = writer.damaged(writer.spec()) if writer.maybe(0.2 if mode == "run" else 0.7) else writer.spec()
    output = Session(files=False, seconds=20, jobs=1).run(source, mode=mode, data=table, values={"d": table})
    console = make_console(io.StringIO())
    render_json(output)
    for section in output.sections:
        console.print(render_section(section, 80))
    for error in output.errors:
        console.print(render_diagnostic(error, source, "spec"))
    found = [
        e.message for e in output.errors if e.line is None or INTERNAL in e.message or CRASH.search(e.message)
    ]
    return (
        source,
        output.status,
        found + ["the status and the errors disagree"] * (bool(output.errors) != bool(output.status)),
    )


if __name__ == "__main__":
    end, seed = time.monotonic() + float(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0
    statuses = [0, 0, 0]
    while time.monotonic() < end:
        try:
            source, status, found = faults(seed, *sys.argv[3:])
            statuses[status] += 1
        except Exception as error:
            source, found = "", [f"raised {error!r}"]
        if found:
            print(seed, repr(source), found[0], sep="\n    ", flush=True)
        seed += 1
    print(f"Stopped before seed {seed}. Exit statuses 0, 1 and 2: {statuses}")
