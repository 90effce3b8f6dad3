"""Completion, signatures and highlighting."""

import pytest
from pygments.token import Token

from revlite.shell.completion import complete, signature
from revlite.shell.lexer import RevLexer


@pytest.fixture
def workspace(rev):
    (rev.folder / "data").mkdir()
    (rev.folder / "data" / "two apes.nex").touch()
    rev("rate <- 2; x ~ dnNormal(0, 1); y[1] ~ dnNormal(0, 1); function line(Real at, slope=2) at * slope")
    return rev.workspace


@pytest.mark.parametrize(
    ("text", "typed", "offered", "withheld"),
    [
        ("1 + rat", "rat", "rate", "x"),
        ("z ~ dnnorm", "dnnorm", "dnNormal", "dnGamma"),
        ("lin", "lin", "line", "ln"),
        ("x.cl", "cl", "clamp", "clear"),
        ("y[1].", "", "redraw", "rate"),
        ("?cla", "cla", "clamp", "clear"),
        ("dnNormal(0, s", "s", "sd=", "slope="),
        ("dnNormal(mean=line(1),\n  ", "", "sd=", "mean="),
        ("dnNormal(line(1, s", "s", "slope=", "sd="),
        ('source("da', "da", "data/", "rate"),
        ('source("data/two a', "two a", "two apes.nex", "data/"),
    ],
)
def test_completion(workspace, text, typed, offered, withheld):
    found, candidates = complete(workspace, text)
    assert found == typed
    assert offered in candidates
    assert withheld not in candidates


@pytest.mark.parametrize("text", ["x # ra", "rate.redr", 'source("nowhere/a', 'source("\0', "3"])
def test_nothing_to_offer(workspace, text):
    assert complete(workspace, text)[1] == {}


@pytest.mark.parametrize(
    ("text", "current"),
    [
        ("line(", "Real at"),
        ("line([1, 2][1], (3 + ", "RevObject slope=2"),
        ("line(slope=1, ", "Real at"),
        ('line(sl="a,', "RevObject slope=2"),
        ("x.clamp(", "RevObject x"),
    ],
)
def test_the_signature_marks_the_present_parameter(workspace, text, current):
    assert [part for part, is_current in signature(workspace, text) if is_current] == [current]


def test_a_long_signature_keeps_the_present_parameter_in_view(workspace):
    shown = "".join(part for part, _ in signature(workspace, "dnPhyloCTMC(pInv=", width=60))
    assert shown.startswith("dnPhyloCTMC(..., ")
    assert "pInv" in shown[:60]


@pytest.mark.parametrize("text", ["line(1)", "unknown(", "if (", ".("])
def test_no_signature(workspace, text):
    assert signature(workspace, text) == []


def test_highlighting():
    kinds = {text: kind for kind, text in RevLexer().get_tokens('if (iffy) x ~ f("#", 1e3, TRUE) # note')}
    assert [kinds[text] for text in ("if", "iffy", "f", '"#"', "1e3", "TRUE", "# note")] == [
        Token.Keyword,
        Token.Name,
        Token.Name.Function,
        Token.String,
        Token.Number,
        Token.Keyword.Constant,
        Token.Comment.Single,
    ]
