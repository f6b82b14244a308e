"""Random specs on random tables. Each must end in a result or a located diagnostic.

Each seed has a focus, one declaration that its specs must use. It drafts specs until one passes the checker,
and runs that one. The tests try a hundred or so. To go on for longer, without fitting if `check` is given:

    python tests/fuzz/specs.py SECONDS [FIRST_SEED] [check]
"""

import io
import random
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from slang.compiler.catalog import declarations
from slang.core import params
from slang.core.errors import INTERNAL
from slang.data.table import Column, Table
from slang.render.console import Screen
from slang.render.diagnostics import render_diagnostic
from slang.render.html import render_page
from slang.render.json import render_json
from slang.render.markdown import render_markdown
from slang.render.terminal import render_section
from slang.session.session import Session
from slang.tasks.kind import KINDS, SCORED

DECLARED = {}
for declared in declarations():
    DECLARED.setdefault(declared.kind, []).append(declared)
FOCUSES = [each for each in declarations() if each.kind not in ("keyword", "term")]
# The models without which a focus would hardly ever get past the checker.
NEEDED = {
    "oob": "rf(ntree=2)",
    "tuning": "tune(rpart(cp=c(0, 0.1)))",
    "curve": "knn(k=1:3)",
    "tune": "tune(knn(k=1:2), se=1)",
}
DRAFTS = 30
SECONDS = 60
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
    rows = int(rng.choice([1, 2, 3, 6, 12, 12, 30, 30, 30, 60, 60, 60, 60, 60]))

    def gaps(values):
        column = Column.of(values)
        lost = rng.random(rows) < rng.choice([0, 0, 0, 0, 0, 0.2, 0.2, 0.9])
        return Column(np.where(lost, np.nan, column.values), column.kind, column.levels)

    return Table.of(
        {
            "x": gaps(rng.normal(size=rows) * rng.choice([1, 1, 1, 1, 0, 1e12, 1e-12, 1e90, 1e-200, 1e300])),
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
        self.focus = FOCUSES[seed % len(FOCUSES)]
        self.target = None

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

    def argument(self, name, param, depth):
        if self.maybe(0.03):
            return self.expression(1)
        if name == "path":
            return self.pick(['"d.csv"', '"m.slm"', '"a.json"', '"a.csv"'])
        if name in ("x", "y") and self.focus.name == "boundary":
            return {"x": "z", "y": "`a b`"}[name]
        if name == "ref":
            return self.pick(['"q"', '"yes"'])
        if name == "time":
            return "t"
        if isinstance(param, params.Choice):
            return f'"{self.pick(param.words)}"'
        if isinstance(param, params.Flag):
            return self.pick(["TRUE", "FALSE"])
        if isinstance(param, params.Number):
            fitting = [
                text for text in NUMBERS if text[0] == "c" or ":" in text or param.accepts(json_number(text))
            ]
            return self.pick(fitting)
        if isinstance(param, params.Component):
            return self.call(param.kind.replace("learner", "model"), depth - 1) if depth > 0 else "knn"
        if isinstance(param, params.Value) and param.kind != "vector":
            return (
                "fit" if param.kind == "result" else self.pick(["d", "d", "head(d, 2)", "head(d, 0)", "fit"])
            )
        return self.pick(COLUMNS) if isinstance(param, params.ColumnName) else self.expression(max(depth, 0))

    def call(self, kind, depth=2, skip=0, focused=False):
        declared = self.focus if focused and self.focus.kind == kind else self.pick(self.fitting(kind))
        arguments = []
        for name, param in list(declared.params.items())[skip:]:
            if name == "...":
                named = self.pick(["", "v = "]) if kind == "verb" else ""
                arguments += [named + self.argument(name, param, depth) for _ in range(self.pick([1, 2, 2]))]
            elif (
                param.default is params.REQUIRED or self.maybe(0.25) or name in ("ntree", "n.trees", "times")
            ):
                arguments.append(f"{name}={self.argument(name, param, depth)}")
        return f"{declared.name}({', '.join(arguments)})"

    def fitting(self, kind):
        """Mostly, the declarations that suit the target, and the models that have the report in focus."""
        found = [each for each in DECLARED[kind] if KINDS[self.target].among(each.targets)]
        if kind == "model" and (ability := getattr(self.focus, "ability", None)):
            found = [
                each for each in found if ability in getattr(getattr(each, "model", None), "abilities", ())
            ]
        return found if found and self.maybe(0.97) else DECLARED[kind]

    def model(self):
        call = self.call("model", focused=True)
        call = NEEDED.get(self.focus.name, call) if self.maybe(0.6) else call
        chained = f"{self.call('step')} |> {call}", f"{call} |> {self.call('step')}"
        tuned = f"tune({self.pick(['knn(k=1:2)', 'rpart(cp=c(0, 0.1))', call])})"
        nested = f"ensemble({call}, {self.pick([tuned, self.call('model', 1)])})"
        return self.pick([call] * 8 + [*chained, tuned, nested])

    def term(self):
        if self.maybe(0.8):
            return self.pick(["x", "z", "k", "f", "b", "`a b`", "z", "`a b`"])
        return self.pick(
            [f"I({self.expression()})", self.call("function", 0), "(x + f + z)^2", "s(z)", "offset(z)", "0"]
        )

    def study(self):
        target, kind = self.target, self.focus.kind
        lefts = {"classes": ["f", "g", "g", "b", "c(f, g)", "factor(k)"], "none": [""]}
        lefts |= {"survival": ["Surv(z, b)", 'Surv(z, g == "yes")'], "tests": ["z", "x", "g"]}
        left = self.pick(lefts.get(target, ["x", "z", "z", "k", "log(z)", "scale(z)", "c(x, z)"]))
        right = self.several(self.term, self.pick([" + "] * 6 + [" * ", ":", "/"]))
        right = self.pick([right, right, ".", "z + `a b`", "f + g + b"])
        if kind == "function":
            right += f" + {self.call('function', 0, focused=True)}"
        rights = {"series": "t", "precedence": f"t + {self.term()}", "tests": self.pick(["g", "g", right])}
        stages = [f"{left} ~ {rights.get(target, right)}"]
        if kind == "step" or self.maybe(0.2):
            stages.append(self.call("step", focused=True))
        stages += ["by(g)"] * self.maybe(0.1)
        stages.append(self.several(self.model, "; ", 2))
        scored = KINDS[target].among(SCORED)
        items = [self.call("scheme", focused=True)] * (scored and (kind == "scheme" or self.maybe(0.8)))
        metric = self.call("metric", focused=True)
        items += [f"metrics({metric})"] * (scored and (kind == "metric" or self.maybe(0.2)))
        items += [self.call("report", focused=True)] * (kind == "report" or self.maybe(0.3))
        return " | ".join(stages + ["; ".join(items)] * bool(items))

    def spec(self):
        kinds = ["classes"] * 3 + ["numbers"] * 3 + ["none"] * 2
        kinds += ["series", "survival", "tests", "precedence"]
        self.target = self.pick([each for each in kinds if KINDS[each].among(self.focus.targets)])
        if self.focus.name in ("save", "load"):
            return f'fit <- {self.study()}\nsave(fit$best, "m.slm")\npredict(load("m.slm"), d)'
        if self.focus.name == "read":
            return f'write(d, "d.csv")\n{self.call("verb", focused=True)}'
        if self.focus.kind == "verb":
            before = self.pick(["", "", f" |> {self.call('verb', skip=1)}"])
            return f"d{before} |> {self.call('verb', skip=1, focused=True)}"
        if self.focus.kind == "function" and self.maybe(0.7):
            verb = self.pick(["mutate(d, v = {})", "summarise(d, v = {}, by=f)", "arrange(d, {})"])
            return verb.format(self.call("function", 1, focused=True))
        report = f"fit |> {self.call('report')}"
        after = ["predict(fit, d)", "predict(fit$best, head(d, 1))", "plot(fit)", report, f"plot({report})"]
        return f"fit <- {self.study()}\nfit\n{self.pick(['', '', '', *after])}"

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


class Ending(NamedTuple):
    source: str
    mode: str
    status: int
    faults: list[str]


def ending(source, table, mode):
    with tempfile.TemporaryDirectory() as folder:
        session = Session(Path(folder), files=Path(folder), seconds=SECONDS, jobs=1)
        try:
            output = session.run(source, mode=mode, data=table, values={"d": table})
            render_everywhere(output)
        except Exception as error:
            return Ending(source, mode, 1, [f"raised {error!r}"])
    faults = [
        each.message
        for each in output.errors
        if each.line is None or INTERNAL in each.message or CRASH.search(each.message)
    ]
    faults += ["the status and the errors disagree"] * (bool(output.errors) != bool(output.status))
    faults += [each.message for each in output.errors if "time limit" in each.message]
    return Ending(source, mode, output.status, faults)


def render_everywhere(output):
    console = Screen(io.StringIO())
    render_json(output)
    render_markdown(output)
    if output.sections:
        render_page(output)
    for section in output.sections:
        console.print(render_section(section, 80))
    for error in output.errors:
        console.print(render_diagnostic(error, output.source, "spec"))


def endings(seed, mode="run"):
    """How each of this seed's specs ended: a damaged one, the drafts, and the one that passed."""
    writer, table = Writer(seed), random_table(np.random.default_rng(seed))
    found = [ending(writer.damaged(writer.spec()), table, "check")]
    for _ in range(DRAFTS):
        source = writer.spec()
        found.append(ending(source, table, "check"))
        if not found[-1].status:
            return [*found, ending(source, table, "run" if mode == "run" else "explain")]
        if mode == "check":
            found.append(ending(writer.damaged(source), table, "check"))
    return found


def main(seconds, seed=0, mode="run"):
    end, seed, counts, reached = time.monotonic() + float(seconds), int(seed), Counter(), set()
    while time.monotonic() < end:
        for each in endings(seed, mode):
            counts[each.mode, "fault" if each.faults else f"status {each.status}"] += 1
            if each.faults:
                print(seed, repr(each.source), each.faults[0], sep="\n    ", flush=True)
            elif each.mode != "check" and not each.status:
                reached |= set(re.findall(r"([\w.]+)\(", each.source))
        seed += 1
    print(f"Stopped before seed {seed}:", dict(sorted(counts.items())))
    print("In no spec that worked:", sorted({each.name for each in FOCUSES} - reached))
    return any(kind == "fault" for _, kind in counts)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
