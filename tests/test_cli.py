"""The command line, piped input, error display and help."""

import io
import subprocess
import sys

import pytest

from revlite import __version__
from revlite.errors import RevError, Source, Span
from revlite.language.workspace import Workspace
from revlite.library import registry
from revlite.shell.cli import main
from revlite.shell.reference import reference
from revlite.shell.report import describe
from revlite.shell.sinks import CLEAR_LINE, TerminalSink, status


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, and gives its status, output and notes."""
    monkeypatch.chdir(tmp_path)

    def run(*words, piped=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
        try:
            code = main(words)
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run


def test_expressions_share_a_workspace_and_take_arguments(command):
    assert command("-e", "x <- args[1]", "-e", "x + 1; args[2]", "12345678", "0.5") == (0, "12345679\n0.5\n", "")


def test_words_after_the_script_are_its_own(command, tmp_path):
    (tmp_path / "a.Rev").write_bytes(b"\xef\xbb\xbf# caf\xe9\r\nprint(args[1], args[2], args[3] + 1)\r\n")
    assert command("a.Rev", "-v", "nan", "-3") == (0, "-v\tnan\t-2\n", "")


def test_seed_options_and_version(command):
    text = 'printSeed(); 1/3; getOption("threads")'
    _, out, _ = command("-s", "7", "-o", "outputPrecision=3", "--threads", "1", "-e", text)
    assert out.split()[-3:] == ["7", "0.333", "1"]
    assert command("-v")[:2] == (0, f"revlite {__version__}\n")


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        (["missing.Rev"], 1, "no file 'missing.Rev'"),
        (["."], 1, "Cannot read"),
        (["-o", "outputPrecison=3"], 1, "Did you mean 'outputPrecision'"),
        (["--precompile", "a.Rev"], 1, "takes no script"),
        (["-o", "threads"], 2, "KEY=VALUE"),
        (["-s", "-1"], 2, "whole number"),
    ],
)
def test_bad_commands(command, words, code, cause):
    found, out, notes = command(*words)
    assert (found, out) == (code, "")
    assert cause in notes


def test_an_error_shows_its_place_and_ends_the_script(command, tmp_path):
    (tmp_path / "a.Rev").write_text("rate <- 1\nrate\n\ty <- 2 * rtae\n3")
    notes = "Error at a.Rev:3:11: There is no variable 'rtae'. Did you mean 'rate'?\n"
    assert command("a.Rev") == (1, "1\n", notes + "  3 |  y <- 2 * rtae\n    |           ^^^^\n")


def test_continue_passes_syntax_errors_too(command):
    assert command("-c", "-e", "1\n2 * * 3\nnothing\n4")[:2] == (0, "1\n4\n")


def test_a_long_line_is_cut_around_the_fault():
    source = Source("a.Rev", "1, " * 1000 + "oops" + ", 1" * 1000)
    _, line, mark = describe(RevError("No.", Span(source, 3000, 3004))).splitlines()
    assert len(line) < 120
    assert line[mark.index("^") : len(mark)] == "oops"


def test_a_fault_of_our_own_shows_no_traceback(command, monkeypatch):
    monkeypatch.setattr(Workspace, "execute", lambda *_: 1 / 0)
    code, _, notes = command("-e", "1")
    assert code == 1
    assert "a fault in revlite" in notes
    assert "Traceback" not in notes
    assert "Traceback" in command("--traceback", "-e", "1")[2]


def test_piped_input_outlives_an_error_but_reports_it(command):
    code, out, notes = command(piped='x <- 1\nif (TRUE) {\n x <- 2\n stop("no")\n}\nx')
    assert (code, out) == (1, "1\n")
    assert "<input>:4:2" in notes


def test_interactive_goes_on_after_the_script(command):
    assert command("-i", "-e", "x <- 5", piped="x\nq()\n6\n") == (0, "5\n", "")


def test_piped_statements_are_answered_as_they_arrive():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-m", "revlite"], **pipes) as child:
        for piece, answer in (("1 + 1\n", "2\n"), ("v(1,\n", None), ("2)\n", "[ 1, 2 ]\n")):
            child.stdin.write(piece)
            assert answer is None or child.stdout.readline() == answer
    assert child.returncode == 0


def test_saved_history_replays_what_worked(command, tmp_path):
    command(piped='x <- 2\n?seed\nx <- oops\nfor (i in 1:2) {\n  x *= 3\n}\nx\nsaveHistory("mine.Rev")\n')
    assert command("mine.Rev") == (0, "18\n", "")
    code, _, notes = command("-e", 'saveHistory("mine.Rev")')
    assert code == 1
    assert "already exists" in notes


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("?seed", "seed(Natural x)"),
        ('help("quit")', "Also called: quit"),
        ("?x.clamp", "Makes the variable data"),
        ("?for", "for (i in"),
        ("?RealPos", "a kind of Real"),
        ("function f(x) x + 1\n?f", "x + 1"),
        ("help()", "help.search"),
        ('help.search("CLAMP")', ".unclamp"),
        ('help.search("zzzz")', "Nothing mentions"),
    ],
)
def test_help(rev, text, expected):
    assert expected in rev(text)


@pytest.mark.parametrize(("topic", "cause"), [("explian", "Did you mean 'explain'"), ("dnCDBDP", "not supported yet")])
def test_help_on_what_we_lack(rev, topic, cause):
    with pytest.raises(RevError, match=cause):
        rev(f"?{topic}")


def test_the_reference_has_every_name():
    text = "\n".join(reference(registry()))
    assert [name for name in (*registry().functions, *registry().methods) if name.isalnum() and name not in text] == []


def test_progress_gives_the_time_left():
    assert status("Sampling", 25, 100, 30, bar_width=4) == "Sampling ━··· 25%, 0:01:30 left"


def test_text_is_written_above_the_progress_bar():
    screen = io.StringIO()
    sink = TerminalSink(screen, screen)
    with sink.progress("Run", 4) as advance:
        advance(1)
        sink.out("row")
    shown = [part[:3] for part in screen.getvalue().split(CLEAR_LINE)]
    assert shown == ["", "Run", "row", "Run", ""]
