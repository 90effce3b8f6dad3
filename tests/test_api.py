"""The Python API, its conversions, and users' own declarations."""

import io
import re
import sys
import types
from math import inf, pi
from pathlib import Path

import dendropy
import numpy as np
import pandas
import pytest
from scipy import stats

import revlite
from revlite.extend import Natural, Real, RealPos, Rng, exp, family, function, lgamma, log, parameter, sqrt
from revlite.jit import compiled


@pytest.fixture
def rev(tmp_path):
    return revlite.Workspace(seed=1, folder=tmp_path, quiet=True)


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (3, "Natural", 3),
        (np.float32(2.5), "RealPos", 2.5),
        (np.True_, "Bool", True),
        ("é", "String", "é"),
        (range(1, 3), "Natural[]", [1, 2]),
        ((1, -0.5), "Real[]", [1, -0.5]),
        (np.array([1, -2], np.int8), "Integer[]", [1, -2]),
        (np.arange(-1.0, 3).reshape(2, 2).T, "MatrixReal", [[-1, 1], [0, 2]]),
        ([[1], [2, 3]], "Natural[][]", [[1], [2, 3]]),
        (np.ma.array([1, 2], mask=[False, True]), "Real[]", [1, np.nan]),
        (pandas.Series(["a", "b"], index=[5, 6]), "String[]", ["a", "b"]),
    ],
)
def test_values_go_in_and_out(rev, value, kind, expected):
    rev["x"] = value
    assert rev["type(x)"] == kind
    np.testing.assert_equal(rev["x"], expected)


def test_arrays_are_copied_and_children_follow(rev):
    rev["x"] = mine = np.array([1.0, 2.0])
    rev.run("total := sum(x)")
    mine[0] = rev["x"][1] = 100
    assert list(rev["x"]) == [1, 2]
    rev["x"] = [3.0, 4.0]
    assert rev["total"] == 7


def test_a_bad_assignment_changes_nothing(rev):
    rev.run("x <- 4; y := sqrt(x)")
    for name, value, error in (("x", "text", revlite.RevError), ("x", {}, TypeError), ("for", 1, revlite.RevError)):
        with pytest.raises(error):
            rev[name] = value
    assert (rev["x"], rev["y"]) == (4, 2)


def test_errors_carry_their_place(rev, tmp_path):
    (tmp_path / "a.Rev").write_text("x <- 1\ny <- x + nothing")
    with pytest.raises(revlite.RevError, match=r"a\.Rev:2:10") as caught:
        rev.source("a.Rev")
    assert (caught.value.span.line, caught.value.span.text) == (2, "nothing")
    assert list(rev) == ["args", "x"]
    assert "y" not in rev
    with pytest.raises(revlite.RevError, match="<expression>:1:5"):
        rev["x + nothing"]


def test_workspaces_are_independent(tmp_path):
    @function("exp")
    def not_exp(x: Real) -> Real:
        return -x

    outputs = io.StringIO(), io.StringIO()
    first, second = (revlite.Workspace(seed=5, folder=tmp_path, output=output) for output in outputs)
    first.declare(not_exp)
    first.run('setOption("outputPrecision", 2); x ~ dnNormal(0, 1); mine <- 1; setwd(".."); exp(1 / 3); q(); 1')
    second.run("x ~ dnNormal(0, 1); exp(1 / 3)")
    assert [output.getvalue() for output in outputs] == ["-0.33\n", "1.395612\n"]
    assert first["x"] == second["x"]
    assert "mine" not in second
    assert second["getwd()"] == str(tmp_path)


TWO_NORMALS = "a ~ dnNormal(0, 1); for (i in 1:2) { x[i] ~ dnNormal(a + 10 * i, 1) }\n"


def test_a_run_as_a_table_and_for_arviz(rev):
    from arviz_stats.base import array_stats

    monitors = '[mnFile(a, filename="a.log"), mnModel(filename="all.log", printgen=10)]'
    rev.run(f"{TWO_NORMALS}chain = mcmc(model(a), {monitors}, nruns=2)")
    with pytest.raises(revlite.RevError, match="no samples yet"):
        revlite.to_pandas(rev["chain"])
    rev.run("chain.run(20000)")

    table = revlite.to_pandas(rev["chain"])
    assert list(table.columns) == ["Posterior", "Likelihood", "Prior", "a", "x[1]", "x[2]"]
    assert list(table.loc[2].index) == list(range(0, 20001, 10))

    posterior = revlite.to_arviz(rev["chain"], burnin=0.5)
    x = posterior["x"]
    assert dict(x.sizes) == {"chain": 2, "draw": 1001, "x_dim_0": 2}
    assert x.sel(chain=1, x_dim_0=2)[-1] == table.loc[(2, 20000), "x[2]"]
    assert x.mean(["chain", "draw"]).values == pytest.approx([10, 20], abs=0.3)
    assert array_stats.rhat(posterior["a"].values) < 1.05
    assert list(posterior) == ["a", "x"]


def test_a_run_without_a_log_still_has_samples(rev):
    rev.run(TWO_NORMALS + "chain = mcmc(model(a)); chain.run(100)")
    assert revlite.to_pandas(rev["chain"]).shape == (101, 3)


NAMES = ["Homo sapiens", "Pan_paniscus", "it's (é)", "Abc", "abc"]


def test_trees_to_and_from_dendropy(rev):
    text = "(('Homo sapiens':1,Pan_paniscus:1):2,('it''s (é)':2.5,(Abc:0.125,abc:0.125):2.375):0.5);"
    rev["text"] = text
    theirs = revlite.to_dendropy(rev["readTrees(text=text)[1]"])
    assert [leaf.taxon.label for leaf in theirs.leaf_node_iter()] == NAMES
    assert (theirs.is_rooted, theirs.length()) == (True, 9.625)
    rev["tree"] = revlite.from_dendropy(theirs, clock=True)
    assert (rev["tree.rootAge()"], sorted(rev["tree.names()"])) == (3, sorted(NAMES))


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        (dendropy.DnaCharacterMatrix, "AR-?"),
        (dendropy.ProteinCharacterMatrix, "MK-X"),
        (dendropy.StandardCharacterMatrix, "02-?"),
    ],
)
def test_alignments_to_and_from_dendropy(rev, kind, cells):
    rows = {name: cells[at:] + cells[:at] for at, name in enumerate(NAMES)}
    rev["data"] = revlite.from_dendropy(kind.from_dict(rows, case_sensitive_taxon_labels=True))
    assert (rev["data.names()"], rev["data.nchar()"]) == (NAMES, 4)
    back = revlite.to_dendropy(rev["data"])
    assert {taxon.label: row.symbols_as_string() for taxon, row in back.items()} == rows


@family("dnCount", value=Natural, support=lambda mean: (0, inf))
class Count:
    mean: RealPos = parameter("The mean.")

    def ln_density(k: float, mean: float) -> float:
        return k * log(mean) - mean - lgamma(k + 1)

    def draw(rng: Rng, mean: float) -> float:
        count, time = 0, -log(rng.random())
        while time < mean:
            count, time = count + 1, time - log(rng.random())
        return count


@family("dnRayleigh", support=lambda scale: (0.0, inf))
class Rayleigh:
    scale: RealPos = parameter("The mode.")

    def ln_density(x: float, scale: float) -> float:
        return log(x / scale**2) - (x / scale) ** 2 / 2 if x > 0 else -inf

    def cdf(x: float, below: bool, scale: float) -> float:
        above = exp(-((max(x, 0.0) / scale) ** 2) / 2)
        return 1 - above if below else above


@function("thrice", compiled=True)
def thrice(x: RealPos) -> RealPos:
    return 3 * x


def test_own_declarations_sample_compiled(tmp_path, capsys):
    rev = revlite.Workspace(seed=1, folder=tmp_path)
    rev.declare(Count, thrice)
    rev.run("r ~ dnGamma(2, 1); k ~ dnCount(thrice(r)); k.clamp(8); chain = mcmc(model(r)); chain.run(30000)")
    assert "Not compiled" not in capsys.readouterr().err
    assert revlite.to_pandas(rev["chain"])["r"].mean() == pytest.approx((2 + 8) / (1 + 3), abs=0.08)


def test_own_families_give_their_functions(rev):
    rev.declare(Count, Rayleigh)
    assert rev["dcount(2, 3.5)"] == pytest.approx(stats.poisson(3.5).logpmf(2))
    assert rev["rcount(1000, 3.5)"].mean() == pytest.approx(3.5, abs=0.3)
    assert rev["qrayleigh(0.9, 2)"] == pytest.approx(stats.rayleigh(scale=2).ppf(0.9))
    assert rev["rrayleigh(300, 2)"].mean() == pytest.approx(2 * sqrt(pi / 2), abs=0.4)
    with pytest.raises(revlite.RevError, match="without a cdf"):
        rev["pcount(2, 3.5)"]


def test_what_numba_cannot_compile_is_named_with_its_line(rev):
    def helper(x):
        return stats.norm.cdf(x)

    @function("phi", compiled=True)
    def phi(x: Real) -> Real:
        return helper(x)

    rev.declare(phi)
    with pytest.raises(revlite.RevError, match="cannot compile 'helper'") as caught:
        rev.run("a ~ dnNormal(0, 1); b ~ dnNormal(phi(a), 1)\nmcmc(model(a))")
    assert f"test_api.py, line {helper.__code__.co_firstlineno + 1}" in caught.value.message
    assert "return stats.norm.cdf(x)" in caught.value.message
    assert caught.value.span.line == 2


def test_a_constant_in_a_users_module_is_part_of_what_is_compiled():
    settings = types.ModuleType("settings")
    for settings.factor in (2.0, 5.0):
        names = {"settings": settings}
        exec("def scaled(x: float) -> float: return x * settings.factor", names)
        assert compiled(names["scaled"])(3.0) == 3 * settings.factor


def test_a_faulty_declaration_says_what_it_lacks():
    def untyped(x, scale: float) -> float: ...
    def no_result(x: float): ...
    def of_text(x: str) -> float: ...

    for body, words in ((untyped, "a type for 'x'"), (no_result, "for its result"), (of_text, "only numbers")):
        with pytest.raises(TypeError, match=rf"'{body.__name__}' .*test_api.py, line \d+.*{words}"):
            function("f", compiled=True)(body)
    members = {"__annotations__": {"scale": RealPos}, "scale": parameter("The width."), "ln_density": no_result}
    with pytest.raises(TypeError, match=r"must take \(x, scale\)"):
        family("dnMine")(type("Mine", (), members))


def test_a_conversion_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "dendropy", None)
    with pytest.raises(ModuleNotFoundError, match="pip install dendropy"):
        revlite.to_dendropy(None)


def test_the_manual_runs(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, {"__name__": "manual"})
    out, notes = capsys.readouterr()
    assert float(re.search(r"^0\.\d+$", out, re.MULTILINE)[0]) == pytest.approx(64 / 102, abs=0.005)
    assert "dnRayleigh(RealPos scale)" in out
    assert "Not compiled" not in notes
