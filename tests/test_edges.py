"""Unusual arguments and slips give the right value, or an error that names the cause."""

import warnings

import pytest

from revlite.errors import RevError


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("x <- rep(0, 3); x[2] <- 0.5; sum(x); type(x)", "0.5 RealPos[]"),
        ("x[1] <- -1; x[2] ~ dnExponential(1); x[2].setValue(3); s := sum(x); s", "2"),
        ("m <- [[1, 2], [0.5, 0.5]]; type(m); sum(m[2])", "RealPos[][] 1"),
        ("dexp([1, 2.5], dnNormal())", "[ -0.919, -2.255 ]"),  # scipy.stats.lognorm.logpdf([1, 2.5], 1)
        ("round(100 * dexp([1, 2.5], dnIID(2, dnNormal())))", "-317"),
        ("[1e308, 1.0] * 10", "[ inf, 10.000 ]"),
        ("x ~ dnDPP(dnNormal(), 9223372036854775807, 4); fnNumUniqueInVector(x)", "4"),
    ],
)
def test_value(text, shown, rev):
    with warnings.catch_warnings(action="error"):
        assert " ".join(rev(text).split()) == shown


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[4000000000, 1] * [4000000000, 1]", "at most 64 bits"),
        ("[9223372036854775807] + 1", "at most 64 bits"),
        ("floor([1.5, Inf])", "at most 64 bits"),
        ("if (0 / 0) 1", "neither true nor false"),
        ("min([[]])", "empty"),
        ("sd([1, 2])", r"stdev\(x\)"),
        ('sum(["a", "b"])', r"must be an Integer\[\] or Real\[\]"),
        ("x ~ dnNormal(); mcmc(model(x)).run(-1)", r"Usage:\n[^\n]*$"),
        ('readTrace("a\0b")', "control character"),
        (r'readTrace("C:\data\new.log")', "write / between folders"),
        ("summary(3.5)", "^summary: '(?!mass)"),
        ("for (i in 1:2) x[i] ~ dnNormal(); x.clamp([1, 2])", r"x\[i\].clamp"),
        ("x <- -1; x[1] <- 2", "is an Integer"),
        ("function f(a, a) a", "two parameters"),
        ('readTreeTrace("a.trees", nruns=1000000000000)', "no file .*a_run_1"),
        ("exit", r"q\(\)"),
        ('readTrace("~nobody_of_this_name/a.log")', "no file"),
        ("fnSymmetricDirichletMk(1, 2, 1000000000000)", "at most"),
    ],
)
def test_refusal(text, message, rev):
    with pytest.raises(RevError, match=message):
        rev(text)


def test_a_tree_picked_in_a_run_keeps_its_own_tip_names(rev):
    rev("""trees <- readTrees(text="((A:1,B:1):1,C:2);((A:1,C:1):2,B:3);")
        k ~ dnCategorical(simplex(1, 1)); tree := trees[k]; age := tmrca(tree, clade("A", "B"))
        mcmc(model(k), [mnFile(k, age, filename="a.log")]).run(30)""")
    rows = (rev.folder / "a.log").read_text().splitlines()[1:]
    assert {tuple(row.split("\t")[-2:]) for row in rows} == {("1", "1"), ("3", "2")}


@pytest.mark.parametrize(
    "formula",
    ["a - (b - c) * 2 - c", "a / (b * c) + exp(a + b)", "(-a) ^ b", "-a ^ b", "(-2) ^ a", "-(a + b)", "!a < b | c > 1"],
)
def test_a_formula_is_explained_with_only_the_brackets_that_it_needs(formula, rev):
    assert f"y := {formula}\n" in rev(f"a <- 1; b <- 2; c <- 3; y := {formula}; explain(y)")


@pytest.mark.parametrize("separator", ["\\t", ",", " ", ";"])
def test_names_survive_a_log_of_trees(separator, rev):
    names = ['say "hi"', "O'Brien", "Müller (1998)", "a[1],b:c;d", "日本猿", "5%s"]
    rev.workspace.assign("names", names)
    rev(f"""for (i in 1:6) taxa[i] <- taxon(names[i]); tree ~ dnUniformTimeTree(1, taxa)
        mcmc(model(tree), [mnFile(tree, filename="a.trees", separator="{separator}")], [mvNarrow(tree)]).run(3)
        last <- readTreeTrace("a.trees").getTree(4)""")
    assert sorted(rev.workspace.variables["last"].value.names) == sorted(names)


def test_letters_that_every_font_lacks_get_one_note(rev, monkeypatch):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    rev('plot([1, 2], main="日本"); savePlot("a.png", dpi=20); savePlot("a.svg")')
    assert rev.notes.count("Note") == rev.notes.count("has 日本") == 1


def test_a_spreadsheet_s_total_is_not_taken_for_a_taxon(rev):
    table = "taxon,age\nant,2\nbee,3\n"
    (rev.folder / "a.csv").write_text(table)
    assert rev('for (each in readTaxonData("a.csv")) print(each, each.getAge())').split() == ["ant", "2", "bee", "3"]
    (rev.folder / "a.csv").write_text(table + "Total,5\n")
    with pytest.raises(RevError, match=r"a\.csv:4: 'Total' is not a taxon"):
        rev('readTaxonData("a.csv")')
    rev('readDataFrame("a.csv")')
    assert "a.csv:4: the row 'Total' is read as data" in rev.notes


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("m = model(x); y ~ dnNormal(x, 1); y.clamp(5); c = mcmc(m)", "'y' was clamped after model()"),
        ("y ~ dnNormal(x, 1); m = model(x); y.clamp(5); c = mcmc(m)", "'y' was clamped after model()"),
        ("c = mcmc(model(x), [mvScale(x)])", "never changes a sign"),
        ("y ~ dnNormal(x, 1); y.clamp(5); c = mcmc(model(x), [mvScale(x), mvSlide(x)])", None),
        ("x ~ dnNormal(0, 1, min=0, max=9); c = mcmc(model(x), [mvScale(x)])", None),
    ],
)
def test_a_run_warns_of_slips_that_would_give_another_posterior(text, warning, rev):
    rev(f"x ~ dnNormal(0, 1); {text}; c.run(1)")
    assert warning in rev.notes if warning else "Warning" not in rev.notes
