"""The tutorial's scores are real. They also show when a seed starts to give other folds."""

import http.client
import json
import re
import shlex
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

import slang

PAGE = (Path(__file__).parents[1] / "docs/tutorial.md").read_text("utf-8")
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.M | re.S)
SHOWN = [(spec, shown) for (kind, spec), (_, shown) in pairwise(BLOCKS) if kind == "r" and "±" in shown]


@pytest.mark.parametrize("index", [0, 1])
def test_a_spec_prints_what_the_tutorial_shows(index):
    spec, shown = SHOWN[index]
    printed = slang.run(spec).to_text().splitlines()
    assert [line for line in shown.splitlines() if line not in printed] == []


def test_a_sqlite_file_becomes_a_served_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script, spec, commands = (text for _, text in BLOCKS if "census.sqlite" in text or "slang serve" in text)
    exec(script, {})
    slang.run(spec)
    serve, curl = map(shlex.split, commands.splitlines())
    with subprocess.Popen(
        [sys.executable, "-m", *serve[:-1], "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            (port,) = re.findall(r"127\.0\.0\.1:(\d+)", server.stderr.readline())
            connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=20)
            connection.request("POST", curl[1].partition(serve[-1])[2], curl[-1])
            (row,) = json.load(connection.getresponse())["predictions"]
        finally:
            server.terminate()
    assert f"class is `{row['predicted']}`, with a probability of {row['prob_>50K']:.2f}." in PAGE
