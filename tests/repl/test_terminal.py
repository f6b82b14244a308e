import os
import re
import signal
import sys
import time

import pytest

pexpect = pytest.importorskip("pexpect")

ESCAPE = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")
PROMPT_ENDS = "\x1b[?2004l"
SLOW = "slow <- income ~ . | rf(ntree=3000) | cv(10)\r"


class Screen:
    """slang on a pseudo-terminal, which answers when it is asked where the cursor is."""

    def __init__(self, folder):
        environment = os.environ | {"TERM": "xterm", "SLANG_HISTORY": str(folder / "state" / "history")}
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "slang"],
            cwd=folder,
            env=environment,
            encoding="utf-8",
            dimensions=(40, 100),
        )
        self.child.delaybeforesend = None
        self.raw, self.seen = "", 0
        self.shows("Tab completes")

    def shows(self, text):
        """Waits for new output that holds the text. Spaces may be drawn as moves, so they do not count."""
        self.read_until(lambda new: text.replace(" ", "") in ESCAPE.sub("", new).replace(" ", ""))

    def read_until(self, found):
        deadline = time.monotonic() + 60
        while not found(self.raw[self.seen :]):
            assert time.monotonic() < deadline, ESCAPE.sub("", self.raw[self.seen :])
            if self.child.expect([r"(?s).+", pexpect.TIMEOUT], timeout=0.1) == 0:
                self.raw += self.child.after
                self.child.send("\x1b[1;1R" * self.child.after.count("\x1b[6n"))

    def type(self, keys, then):
        self.seen = len(self.raw)
        self.child.send(keys)
        self.shows(then)

    def run(self, keys, then):
        """Types, and waits for the answer and the next prompt."""
        self.type(keys, then)
        self.read_until(lambda new: "completes" in new.partition(PROMPT_ENDS)[2])

    def status(self):
        self.child.expect(pexpect.EOF, timeout=20)
        self.child.close()
        return self.child.exitstatus


@pytest.fixture
def screen(tmp_path):
    made = Screen(tmp_path)
    yield made
    made.child.close(force=True)


def test_a_conversation(screen, tmp_path):
    screen.type('data("ir\t', 'is"')
    assert re.search(r'\x1b\[[0-9;]*32m"', screen.raw), "strings are green"
    screen.run(")\r", "150 rows")
    screen.type("fit <- Species ~ .\r", "...")
    screen.type("| null; nb(", "nb(laplace=0)")
    screen.run(")\r", "nb is best")
    screen.run("| cv(3); scores\r", "nb is best")
    screen.run("_\r", "3-fold")
    screen.run("nonsense\r", "is not defined")
    screen.type("confusion(fit$\t", "the best model by accuracy")
    screen.run("\x03", "slang>")
    screen.type("\x1b[200~k <- 4\nSpecies ~ . | null\n  | cv(k)\n\x1b[201~", "cv(k)")
    screen.run("\r", "4-fold")
    screen.run("Species ~ . | null\r  | cv(6)\r", "6-fold")
    assert "10-fold" not in screen.raw
    screen.child.sendeof()
    assert screen.status() == 0

    assert (tmp_path / "state" / "history").stat().st_mode & 0o777 == 0o600
    again = Screen(tmp_path)
    again.type("\x1b[A", "cv(6)")
    again.child.close(force=True)


def test_names_are_never_interpreted(screen, tmp_path):
    (tmp_path / "odd.csv").write_text("<b>x</b>,[red]y,\x1b]0;title\x07z\n1,2,3\n")
    screen.run('data("odd.csv")\r', "3 columns")
    screen.type("~ `\t", "\\x1b]0;title\\x07z")
    screen.shows("<b>x</b>")
    screen.shows("[red]y")
    screen.run("\t\t\t\r\r", "\\x1b]0")
    screen.run(":list\r", "[red]y")
    assert "\x1b]0;title" not in screen.raw


def test_ctrl_c_stops_a_fit_and_sigterm_ends_the_repl(screen):
    screen.run('data("census"); k <- 41\r', "k is 41")
    screen.type(SLOW, "Fitting")
    started = time.monotonic()
    screen.child.sendintr()
    screen.shows("Stopped")
    assert time.monotonic() - started < 1
    screen.shows("Tab completes")
    screen.run("k + 1\r", "42")
    screen.run("slow\r", "is not defined")
    screen.type(SLOW, "Fitting")
    screen.child.kill(signal.SIGTERM)
    assert screen.status() == 1


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_at_the_prompt_restores_the_terminal(screen, sent):
    screen.child.kill(sent)
    screen.child.expect("Stopped")
    assert PROMPT_ENDS in screen.child.before
    assert screen.status() == 1


def test_a_dumb_terminal_works():
    environment = os.environ | {"TERM": "dumb", "SLANG_HISTORY": os.devnull}
    child = pexpect.spawn(sys.executable, ["-m", "slang"], env=environment, encoding="utf-8", timeout=60)
    child.expect("slang>")
    child.send("40 +\r2\r")
    child.expect("42")
    child.close(force=True)
