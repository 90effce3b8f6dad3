"""The prompt, in a real pseudo-terminal."""

import os
import signal
import subprocess
import sys

import pexpect
import pytest
from platformdirs import user_cache_dir

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
READY = "\x1b[6n"  # each new prompt asks where the cursor is


class Terminal:
    def __init__(self, folder, *words):
        home = {"HOME": str(folder), "XDG_STATE_HOME": str(folder), "XDG_CACHE_HOME": user_cache_dir()}
        environment = os.environ | home | {"TERM": "xterm"}
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "revlite", *words],
            env=environment,
            encoding="utf-8",
            timeout=120,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
        )
        self.child.delaybeforesend = None
        self.opening = self.wait()

    def wait(self):
        """All that appears before the next prompt."""
        self.child.expect_exact(READY)
        before = self.child.before
        self.child.send("\x1b[1;1R")
        return before

    def enter(self, keys):
        self.child.send(keys + "\r")
        return self.wait()

    def sees(self, keys, text):
        self.child.send(keys)
        self.child.expect_exact(text)


@pytest.fixture
def open_terminal(tmp_path):
    opened = []

    def start(*words):
        opened.append(Terminal(tmp_path, *words))
        return opened[-1]

    yield start
    for terminal in opened:
        terminal.child.close(force=True)


def test_a_sitting(open_terminal):
    terminal = open_terminal()
    assert "revlite" in terminal.opening
    assert "\x1b[0;36m" in terminal.enter("height <- 111")  # numbers are coloured

    assert "222\r\n333\r\n" in terminal.enter("for (i in 2:3) {\ri * height\r}")
    assert "There is no variable 'oops'" in terminal.enter("height <- oops")
    terminal.sees("4 * heig\t", "ht")
    assert "444\r\n" in terminal.enter("")
    assert "555\r\n" in terminal.enter("\x1b[200~a <- 5\r\n# a pasted script\r\n\tb <- a *\r\n height\r\nb\x1b[201~")

    terminal.sees("seed(", "Natural x")
    terminal.child.sendintr()
    terminal.wait()

    terminal.sees("for (i in 0:100000) { if (i == 0) 6 * height; while (TRUE) { } }\r", "666")
    terminal.child.sendintr()
    assert "Interrupted" in terminal.wait()
    assert "777\r\n" in terminal.enter("7 * height")

    terminal.child.sendeof()
    terminal.child.expect(pexpect.EOF)
    assert terminal.child.wait() == 0

    again = open_terminal("-q", "-i", "-e", "height <- 2")
    assert "revlite" not in again.opening
    again.sees("", ">")
    assert "14\r\n" in again.enter("\x1b[A")  # the last input of the sitting before


def test_ctrl_c_stops_a_run_that_can_then_go_on(open_terminal, tmp_path):
    log = tmp_path / "x.log"
    terminal = open_terminal()
    terminal.enter(f'x ~ dnNormal(0, 1); chain = mcmc(model(x), [mnModel("{log}", printgen=100)], [mvSlide(x)])')
    terminal.sees("chain.run(1e12)\r", " left")
    terminal.child.sendintr()
    assert "Interrupted" in terminal.wait()
    assert "ESS" in terminal.enter("chain.run(1000)")
    rows = [line.split("\t") for line in log.read_text().splitlines()[1:]]
    assert [(int(row[0]), len(row)) for row in rows] == [(100 * at, 5) for at in range(len(rows))]


def test_the_prompt_waits_for_no_heavy_library():
    code = "import sys, revlite.shell.cli, revlite.shell.prompt; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "lark", "revlite.library"}.isdisjoint(loaded)


def test_the_library_loads_no_heavy_library():
    code = "import sys, revlite.library; revlite.library.registry(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"numba", "scipy", "matplotlib", "dendropy", "plotext", "pandas"}.isdisjoint(loaded)
