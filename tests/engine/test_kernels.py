"""The cache of compiled kernels, seen from one process after another, with a package from outside slang."""

import json
import os
import pickle
import shutil
import subprocess
import sys

import cloudpickle
import numpy as np
import pandas as pd
import pytest

from slang.core.kernel import kernel
from slang.core.stamp import function_stamp
from slang.models.discriminants.kernels import improve

# Each kernel of `top` depends on one other thing, so that one process can try every kind of edit.
FILES = {
    "plain.py": """
from typing import NamedTuple
STEP = 1
LIMIT = 5
class Pair(NamedTuple):
    first: int; second: int
def describe(): return "old"
""",
    "deep/down/helper.py": """
from slang.core.kernel import kernel, trailing_zeros
@kernel(allocates=False, from_python=False)
def twice(x): return 2 * trailing_zeros(x)
""",
    "deep/top.py": """
import math
import numpy as np
from outside import plain
from outside.deep.down.helper import twice
from outside.plain import STEP
from slang.core.kernel import kernel
@kernel
def calls(x): return twice(x)
@kernel
def constant(x): return x + STEP
@kernel
def attribute(x, times=1): return x + times * plain.LIMIT
@kernel
def field(pair): return pair.first
@kernel
def made(x):
    if x[0] < 0: raise ValueError("below zero")
    return np.exp(x) + math.lgamma(x[0]), plain.Pair(len(x), 2), x.dtype.type(3)
""",
}
PROGRAM = """
import json
from slang.core.kernel import Kernel
compiled, compile_ = [], Kernel._compile
Kernel._compile = lambda self, *given: compiled.append(self.__name__) or compile_(self, *given)
from outside.deep import top
from outside.plain import Pair
given = {"calls": 8, "constant": 8, "attribute": 8, "field": Pair(first=3, second=4)}
values = [getattr(top, name)(value) for name, value in given.items()]
print(json.dumps([values, compiled]))
"""
ALL = ["calls", "constant", "attribute", "field"]


def run(folder, program=PROGRAM):
    """The kernels' values, and the names of those that had to be compiled."""
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    done = subprocess.run(
        [sys.executable, "-B", "-c", program], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert not done.stderr
    return json.loads(done.stdout)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    for name, text in FILES.items():
        (folder / "outside" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "outside" / name).write_text(text)
    assert run(folder) == [[6, 9, 13, 3], ALL]
    return folder


@pytest.fixture
def package(compiled, tmp_path):
    return shutil.copytree(compiled / "outside", tmp_path / "outside")


def test_a_second_process_compiles_nothing_though_other_code_was_edited(package):
    edit(package / "plain.py", '"old"', '"new"')
    assert run(package.parent) == [[6, 9, 13, 3], []]


def test_an_edit_to_anything_that_a_kernel_uses_compiles_it_again(package):
    edit(package / "deep/down/helper.py", "2 *", "3 *")
    edit(package / "plain.py", "STEP = 1\nLIMIT = 5", "STEP = 2\nLIMIT = 7")
    edit(package / "plain.py", "first: int; second: int", "second: int; first: int")
    assert run(package.parent) == [[9, 10, 15, 3], ALL]


def test_damaged_files_are_compiled_again_once(package):
    for pattern, kept in {"calls*.kernel": 0, "constant*.kernel": 10, "attribute*.kernel": -1}.items():
        (path,) = package.rglob(f"top.{pattern}")
        path.write_bytes(path.read_bytes()[:kept])
    assert run(package.parent) == [[6, 9, 13, 3], ALL[:3]]
    assert run(package.parent) == [[6, 9, 13, 3], []]


def test_stored_code_runs_without_numba_and_beside_it(package):
    program = """
import json, sys
import numpy as np
from outside.deep.top import made
def answers(x):
    values, pair, three = made(x)
    return [values.tolist(), type(pair).__name__, pair.first, three]
seen = [answers(np.array([1.0, 2.0])), answers(np.array([1.0, 9.0, 2.0])[::2])]
try:
    made(np.array([-1.0]))
except ValueError as error:
    seen += [str(error), "numba" in sys.modules]
seen += [answers(np.array(FRESH)), answers(np.array([1.0, 2.0]))]
print(json.dumps(seen))
"""
    both = [pytest.approx(np.exp([1, 2]).tolist()), "Pair", 2, 3]
    for fresh, imported in (("[1.0, 2.0]", True), ("[1, 2]", False)):
        seen = run(package.parent, program.replace("FRESH", fresh))
        assert seen == [both, both, "below zero", imported, both, both]


def test_compiling_never_waits_for_imports_while_it_holds_numbas_lock(package):
    """Another thread may hold the two locks in the other order, and then both would wait for ever."""
    program = """
import contextlib
from numba.core.compiler_lock import global_compiler_lock
from slang.core import parallel
held = []
class Watched(contextlib.nullcontext):
    def __enter__(self): held.append(int(global_compiler_lock.is_locked()))
parallel.importing = Watched()
from outside.deep.top import calls
import numpy as np
calls(np.int32(8))
print(sorted(set(held)))
"""
    assert run(package.parent, program) == [0]


def test_default_and_named_arguments_use_the_stored_code(package):
    program = """
import json, sys
from outside.deep.top import attribute
print(json.dumps([attribute(8), attribute(times=2, x=1), "numba" in sys.modules]))
"""
    assert run(package.parent, program) == [13, 11, False]


def test_a_run_says_so_when_numbas_compiler_is_turned_off():
    command = [sys.executable, "-m", "slang", "run", "--no-cache", "--format=json", "-e"]
    done = subprocess.run(
        [*command, "data(iris); Species ~ . | rpart | scores"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    (error,) = json.loads(done.stdout)["errors"]
    assert done.returncode == 1 and "Compiling" not in done.stderr
    assert "`NUMBA_DISABLE_JIT`" in error["message"] and error["hint"].startswith("Unset")


def test_a_kernel_that_a_worker_cannot_import_is_sent_whole():
    @kernel
    def inner(x):
        return x + 1

    @kernel(allocates=False)
    def outer(x):
        return inner(x)

    sent = pickle.loads(cloudpickle.dumps(outer))
    assert sent is not outer and function_stamp(sent) == function_stamp(outer)
    assert pickle.loads(cloudpickle.dumps(improve)) is improve


def test_a_stamp_covers_every_entry_of_a_constant_array():
    def stamp(changed):
        table = np.zeros(5000)
        table[changed] = 1e-12
        return function_stamp(lambda index: table[index])

    assert stamp(2500) == stamp(2500) != stamp(2501)


def test_a_stamp_takes_any_variable_that_shares_a_name_with_an_attribute():
    function = eval(
        "lambda x: x.mean() + x.sum()",
        {"__name__": "script", "mean": pd.Series([1.0]), "sum": {1: 2, "a": 3}},
    )
    assert function_stamp(function) != function_stamp(lambda x: x.mean())
