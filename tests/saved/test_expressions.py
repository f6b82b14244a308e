"""Expressions survive being stored as text, and being migrated from format 1's trees."""

import json
import math
import random
import struct

import pytest

from slang.engine.store.codec import NotPlain, TreeEncoder, decode
from slang.engine.store.format1 import _SYNTAX, migrated
from slang.syntax import tree
from slang.syntax.parser import parse

PIECES = [*"ab.1_e \t\r\n\\\"'`#|~;()=é²·名\u0301\ufeff\ud800😀", "u0041", "TRUE", "NA", "Inf"]
NUMBERS = ["0", "5L", ".5", "0.30000000000000004", "1e999", "5e-324", "1e15", "123456789012345678"]
OPERATORS = ["+", "-", "*", "/", "^", "**", ":", "%%", "%/%", "%in%", "&", "&&", "|", "||", "|>"]


def word(rng, without=""):
    return "".join(rng.choices([each for each in PIECES if each not in without], k=rng.randint(1, 3)))


def atom(rng):
    number = abs(struct.unpack("d", rng.randbytes(8))[0])
    numbers = [rng.choice(NUMBERS), repr(number if math.isfinite(number) else 1.0)]
    return rng.choice([*numbers, name(rng), name(rng), string(rng), rng.choice(["TRUE", "FALSE", "NA"])])


def name(rng):
    return rng.choice(["x", ".", "a.b", "`" + word(rng, "`\n") + "`"])


def string(rng):
    escapes = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\t": "\\t", "é": "\\u00e9"}
    return "'" + "".join(escapes.get(each, each) for each in rng.choice([word(rng), word(rng), ""])) + "'"


def source(rng, depth):
    def inner():
        return source(rng, depth - 1)

    def argument():
        return rng.choice(["", "", f"{name(rng)} = ", f"{string(rng)} = "]) + inner()

    forms = [
        lambda: f"{inner()} {rng.choice(OPERATORS)} {inner()} {rng.choice(OPERATORS)} {inner()}",
        lambda: f"({rng.choice(['', '!', '!!'])}{inner()})",
        lambda: f"({atom(rng)} {rng.choice(['<', '>=', '==', '!='])} -{atom(rng)})",
        lambda: rng.choice("+-") + inner(),
        lambda: f"{name(rng)}({', '.join(argument() for _ in range(rng.randrange(3)))})",
    ]
    return rng.choice(forms)() if depth else atom(rng)


def in_format_1(part):
    if isinstance(part, tree.Node):
        fields = {field: in_format_1(each) for field, each in vars(part).items() if field != "span"}
        return {"class": f"{_SYNTAX}{type(part).__name__}", "fields": fields}
    return [in_format_1(each) for each in part] if isinstance(part, tuple) else TreeEncoder().tree(part)


@pytest.mark.parametrize(
    "store", [TreeEncoder().tree, lambda node: migrated(in_format_1(node))], ids=["2", "1"]
)
def test_random_expressions_come_back_the_same(store):
    for seed in range(500):
        rng = random.Random(seed)
        node = parse(f"({source(rng, seed % 4)})")[0].operand
        back = decode(json.loads(json.dumps(store(node))), bytearray())
        # Unlike `==`, `repr` tells TRUE from 1.
        assert repr(back) == repr(node), seed
        assert not any(each.span for each in tree.walk(back))


def test_the_text_is_as_a_user_would_write_it():
    text = 'cut(log(`my size`)/0.30000000000000004, c(0, 1e+100), labels = "a\\"b") > 2'
    assert TreeEncoder().tree(parse(text)[0]) == {"expression": text}


@pytest.mark.parametrize("column", ["tick`ed", "two\nlines", ""])
def test_a_name_that_no_spec_can_spell_is_stored_only_on_its_own(column):
    node = tree.Name(column)
    assert decode(TreeEncoder().tree(node), bytearray()) == node
    assert decode(migrated(in_format_1(node)), bytearray()) == node
    with pytest.raises(NotPlain, match="no spec text"):
        TreeEncoder().tree(tree.Unary("-", node))
