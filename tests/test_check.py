"""`--check` finds every fault at once, and leaves no trace."""

import re

import pytest

from revlite.library import registry
from revlite.shell import rehearsal
from revlite.shell.cli import main

COIN = "p ~ dnBeta(1, 1)\nk ~ dnBinomial(p, 10)\nk.clamp(7)\n"
CHAIN = 'chain = mcmc(model(p), [mnModel(filename="out/coin.log", printgen=10)], [mvSlide(p)])\n'


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(rehearsal, "TRIAL_SECONDS", 0.005)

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
    assert sorted(places) == ["a.Rev:1", "a.Rev:10", "a.Rev:3", "a.Rev:5", "a.Rev:5", "b.Rev:1", "b.Rev:2"]
    for cause in ("gone.nex", "'dnCDBDP' is not supported yet", "clmap", "Found 7 faults"):
        assert cause in said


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
