"""Edits saved models at random, signs them again, and checks that loading and predicting stay safe.

    python tests/fuzz/models.py SECONDS [FIRST_SEED]

It compiles the kernels with bounds checks, into a folder of its own, which takes a minute the first time.
It prints each kind of fault once, with the seed that shows it, and exits with 1 if there was any.
"""

import copy
import faulthandler
import functools
import hashlib
import json
import math
import os
import random
import resource
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np

import slang
from slang.core import notes

SAVED = Path(__file__).parents[1] / "saved"
NUMBERS = [0, 1, -1, 2, 3, 7, 63, 64, 1000, -1000, 2**24, 2**31 - 1, -(2**31), 2**32, 2**62, -(2**63)]
FRACTIONS = [0.5, -0.5, 1e-320, 1e18, 1e300, -1e300, math.nan, math.inf, -math.inf]
OTHERS = [None, True, "", "x", [], [[]], {}, {"entries": []}, {"number": "nan"}, 0.5, 10**30]
TYPES = ["<f8", "<f4", "<i8", "<i4", "<u8", "<u4", "|u1", "|i1", "|b1", "|O", ">f8"]
LONGEST_SECONDS = 3
MOST_GROWTH_KB = 300_000


def unpacked(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json")), bytearray(archive.read("arrays.bin"))


def write_signed(path, tree, arrays, version=1):
    text = json.dumps(tree).encode()
    about = {"format": version, "slang": "9.9", "sha256": hashlib.sha256(text + arrays).hexdigest()}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("format.json", json.dumps(about))
        archive.writestr("model.json", text)
        archive.writestr("arrays.bin", bytes(arrays))


def places(tree):
    """Every (container, key) in a tree."""
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from places(value)


def edit_cells(rng, array, arrays):
    cells = np.frombuffer(arrays, array["array"], math.prod(array["shape"]), array["at"])
    if cells.dtype.itemsize == 8 and cells.dtype.kind in "iu" and rng.random() < 0.5:
        cells = cells.view(np.int32)  # Forests pack two numbers in a word.
    at = slice(None) if rng.random() < 0.2 else rng.randrange(len(cells))
    choices = [*NUMBERS, *FRACTIONS * (cells.dtype.kind == "f"), rng.choice(cells).item() + 1, len(cells)]
    with np.errstate(all="ignore"):
        cells[at] = np.array(rng.choice(choices)).astype(cells.dtype)


def edit_form(rng, array):
    shape, axis = array["shape"], rng.randrange(len(array["shape"]) or 1)
    resized = [
        max(size + rng.choice([-size, -1, 1, -size // 2]) * (at == axis), 0) for at, size in enumerate(shape)
    ]
    changes = [{"shape": each} for each in (resized, resized, resized, shape[::-1], [*shape, 1], shape[1:])]
    array |= rng.choice([*changes, {"array": rng.choice(TYPES)}, {"order": rng.choice("CF")}, {"at": 0}])


def edit(rng, tree, arrays, donor):
    """One change, most often to what a kernel might trust: an array's cells or form, or a count."""
    everywhere = list(places(tree))
    found = [box[key] for box, key in everywhere if isinstance(box[key], dict) and "array" in box[key]]
    filled = [each for each in found if 0 not in each["shape"]]
    counts = [(box, key) for box, key in everywhere if type(box[key]) in (int, float) and key != "at"]
    lists = [box[key] for box, key in everywhere if isinstance(box[key], list) and box[key]]
    way = rng.random()
    if way < 0.4:
        edit_cells(rng, rng.choice(filled), arrays)
    elif way < 0.6:
        edit_form(rng, rng.choice(filled))
    elif way < 0.75:
        box, key = rng.choice(counts)
        box[key] = rng.choice([*NUMBERS, box[key] + 1, box[key] - 1])
    elif way < 0.87:
        chosen = rng.choice(lists)
        rng.choice([chosen.pop, chosen.clear, chosen.reverse, lambda: chosen.append(chosen[0])])()
    else:
        box, key = rng.choice(everywhere)
        alike = [other[at] for other, at in places(donor) if at == key]
        box[key] = copy.deepcopy(rng.choice(alike if alike and way < 0.95 else OTHERS))


@functools.cache
def originals():
    return {path.stem: unpacked(path) for path in sorted((SAVED / "version1").glob("*.slm"))}


def attempt(seed, path, rows):
    """The name of the model that a seed edits, and "refused", "predicted", or what went wrong."""
    rng = random.Random(seed)
    name, other = (rng.choice(list(originals())) for _ in range(2))
    tree, arrays = copy.deepcopy(originals()[name])
    for _ in range(rng.choice([1, 1, 2, 3])):
        try:
            edit(rng, tree, arrays, originals()[other][0])
        except (ValueError, TypeError, IndexError, KeyError, OverflowError):
            break  # An earlier edit left nothing of that sort to change.
    write_signed(path, tree, arrays)
    return name, outcome(path, rows)


def outcome(path, rows):
    try:
        answers = slang.load(path).predict_table(rows)
    except slang.SlangError as error:
        # These are numba's words, where numpy's name the index. Without the checks it reads stray memory.
        faults = ("index is out of bounds", "Unable to allocate", "out of memory", "nopython")
        return next((f"{each}: {error.message[:80]}" for each in faults if each in error.message), "refused")
    except Exception as error:
        return f"raised {error!r}"[:200]
    return "predicted" if len(answers) % len(rows) == 0 and len(answers) else "lost rows"


def main(seconds, first):
    sys.path.insert(0, str(SAVED))
    from zoo import new_rows

    from slang.data.frames import to_pandas

    rows, faults, counts, compiled = to_pandas(new_rows()), set(), {}, []
    for name in originals():
        assert outcome(SAVED / "version1" / f"{name}.slm", rows) == "predicted", name
    notes.listener.set(compiled.append)
    resource.setrlimit(resource.RLIMIT_AS, (8 * 2**30, 8 * 2**30))
    seed, end = first, time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < end:
            print(f"\r{seed}", end=" ", file=sys.stderr, flush=True)
            faulthandler.dump_traceback_later(60, exit=True)
            started, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            name, what = attempt(seed, Path(folder, "edited.slm"), rows)
            if compiled:
                what = "an array of an unchecked type reached a kernel"
            elif time.process_time() - started > LONGEST_SECONDS:
                what = "slow"
            elif resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak > MOST_GROWTH_KB:
                what = "greedy"
            if what in ("refused", "predicted"):
                counts[what] = counts.get(what, 0) + 1
            elif (name, what[:30]) not in faults:
                faults.add((name, what[:30]))
                print(f"seed {seed}, {name}: {what}", flush=True)
            compiled.clear()
            seed += 1
    faulthandler.cancel_dump_traceback_later()
    print(f"{seed - first} files: {counts}, {len(faults)} kinds of fault")
    return bool(faults)


if __name__ == "__main__":
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(tempfile.gettempdir(), "slang-checked-kernels")))
    faulthandler.enable()
    sys.exit(main(float(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0))
