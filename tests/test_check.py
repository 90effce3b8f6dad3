"""`--check` finds every fault at once, and leaves no trace."""

import math
import re

import pytest

from revlite.jit.cache import on_compile
from revlite.library import registry
from revlite.shell.checking import rehearsal
from revlite.shell.cli import main

COIN = "p ~ dnBeta(1, 1)\nk ~ dnBinomial(p, 10)\nk.clamp(7)\n"
CHAIN = 'chain = mcmc(model(p), [mnModel(filename="out/coin.log", printgen=10)], [mvSlide(p)])\n'


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(rehearsal, "TRIAL_SECONDS", 0.005)
    monkeypatch.setattr(rehearsal, "COMPILE_SECONDS", math.inf)

    def run(text):
        (tmp_path / "a.Rev").write_text(text, encoding="utf-8")
        before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
        status = main(["--check", "a.Rev"])
        assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before
        out, notes = capsys.readouterr()
        places = re.findall(r"Error at (\S+?:\d+):", notes)
        assert status == bool(places)
        return places, out + notes

    return run


def test_a_sound_script_gets_estimates(check, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "coin.log").write_text("an earlier run")
    places, said = check(COIN + CHAIN + 'chain.run(1e12)\ntrace = readTrace("out/coin.log")\ntrace.size()')
    assert places == []
    assert re.search(r"run\(1000000000000\): about .+ on 1 core with \d+ MB of memory", said)
    megabytes = float(re.search(r"([\d,.]+) MB of logs", said)[1].replace(",", ""))
    assert 30 < megabytes * 1e6 / 1e11 < 70  # the bytes of a row of five numbers
    assert "Passed over 2 statements, from a.Rev:6:1" in said


def test_every_fault_is_reported_once_and_its_effects_are_not(check, tmp_path):
    (tmp_path / "b.Rev").write_text("c <- 1 +* 2\nd <- sqrrt(4)\n")
    lines = [
        'data <- readDiscreteCharacterData("gone.nex")',
        "taxa <- data.taxa()",
        "x <- 3 * / 4",
        "y <- x + taxa.size()",
        "if (FALSE) { z ~ dnCDBDP(1); z.clmap(2) }",
        'source("b.Rev")',
        "function f() g(); function g() c + d",
        "f()",
        "dnNormal(y, sdd=1)",
        "dnNormal(0, sdd=1)",
    ]
    places, said = check("\n".join(lines))
    assert sorted(places) == sorted([*(f"a.Rev:{line}" for line in (1, 3, 5, 5, 9, 10)), "b.Rev:1", "b.Rev:2"])
    for cause in ("gone.nex", "'dnCDBDP' is not supported yet", "clmap", "Found 8 faults"):
        assert cause in said


@pytest.mark.parametrize(
    "text",
    [
        "for (i in 1:3) {\n x[i] ~ dnExp(1,, 2) #!\n y[i] ~ dnCDBDP(1) #!\n z <- 'a' #!\n}\nsum(x); y[1]; z",
        "function Real f(x) {\n x x #!\n sqrrt(x) #!\n}\ng <- function(x) { x } #!\nf(1); g(2)\nh(3) #!",
        'source("gone.Rev") #!\nits_variable + 1\nits_function(1)\ndnCDBDP(1) #!\nexp(1, 2) #!',
        "x <- gone #!\nx <- 1\nx.size() #!",
        "r ~ dnExp(1); m ~ dnExp(1)\ny ~ dnNormal(m, r,, ) #!\nmcmc(model(m), [], [mvScale(r)])",
        COIN + CHAIN + 'chain.run(10)\nt = readTrace("out/coin.log", brunin=1) #!\nt[1].summarize(mas=0.9)',
        COIN + 'c = mcmc(model(p), [mnModel("a.log")], nruns=2); c.run(5)\nreadTrace("a.log", nruns=2); summary(c)',
        COIN + CHAIN + 'chain.run(10); plot(chain); abline(h=1); savePlot("a.pdf")',
        'savePlot("a.pdf") #!',
        'x <- gone #!\nwrite("a", filename="t"); write(x, filename="t", append=TRUE); readMatrix("t")\n'
        'u = "u"; writeNexus(u + ".tre", x); readTrees("u.tre")\nreadTrees("v.tre") #!',
        "q()\nThese notes are never read.",
    ],
)
def test_a_fault_hides_no_other_and_brings_no_false_one(check, text):
    places, _ = check(text)
    marked = [f"a.Rev:{number}" for number, line in enumerate(text.splitlines(), 1) if line.endswith("#!")]
    assert sorted(places) == marked


def test_a_file_that_is_not_reached_is_read_but_not_run(check, tmp_path):
    (tmp_path / "b.Rev").write_text('function f() 1\nx x\nsystem("ls")\nsource("b.Rev")')
    places, said = check('if (FALSE) { source("b.Rev"); f() }')
    assert places == ["b.Rev:2"]
    assert "Not run" not in said


def test_a_trial_stops_within_a_long_generation(check):
    _, said = check(COIN + "mcmc(model(p), [], [mvSlide(p, weight=1e8)]).run(1e6)")
    assert int(re.search(r"about (\d+) days", said)[1]) > 1  # 1e14 proposals, at even a nanosecond each


def test_with_no_time_to_compile_all_but_the_timing_is_checked(check, monkeypatch):
    monkeypatch.setattr(rehearsal, "COMPILE_SECONDS", 0)
    monkeypatch.setattr(rehearsal.Analysis, "__init__", lambda *_: on_compile.get()())  # as at a missing kernel
    script = COIN + "a ~ dnNormal(p, 1)\n" + CHAIN + 'chain.run("long")\nchain.run(9)\nreadTrace("out/coin.log")\n'
    places, said = check(script + "k.clamp(11)\n" + CHAIN)
    assert places == ["a.Rev:6", "a.Rev:10"]
    for words in ("Automatic moves", "Add --precompile", "'k' has density 0"):
        assert words in said


def test_nodes_with_no_move_are_named(check):
    script = COIN + "a ~ dnNormal(p, 1); b ~ dnNormal(p, 1); b.setValue(1)\n" + CHAIN + "chain.run(10)"
    _, said = check(script)
    assert "with no move: b" in said
    assert re.search(r"Automatic moves:\s+.*=a\b", said)


def test_a_start_with_zero_density(check):
    places, said = check(COIN + "k.clamp(11)\n" + CHAIN + "chain.run(10)")
    assert places == ["a.Rev:5"]
    assert "'k' has density 0" in said


def test_a_script_reads_back_what_it_writes_but_runs_no_command(check):
    places, said = check('write("x <- 1", filename="new/b.Rev")\nsource("new/b.Rev")\nx\nsystem("echo > made")')
    assert places == []
    assert "Not run: echo > made" in said


def test_no_builtin_writes_during_a_check(check):
    """Those that write must take their paths from `workspace.destination`."""
    writes = re.compile(r"write|save|file|graph|director", re.IGNORECASE)
    examples = {builtin.example for builtin in registry().builtins if writes.search(builtin.example)}
    assert len(examples) > 10
    check("\nclear()\n".join(sorted(example for example in examples if "q()" not in example)))


def test_other_analyses_are_timed_and_write_nothing(check, tmp_path):
    stones = f'stones = powerPosterior(model(p), [mvSlide(p)], [], "{tmp_path.as_posix()}/stones.out", cats=4)\n'
    rest = (
        'stones.burnin(1e9, 100); stones.run(1e9); stones.summarize(); s = steppingStoneSampler("stones.out", "a", "b")'
    )
    places, said = check(COIN + stones + rest + "\n" + CHAIN + 'chain.run(rules=[srMaxTime(5, "hours")])')
    assert places == []
    assert said.count("MB of memory") == 3
    assert "for every 100,000 generations" in said
