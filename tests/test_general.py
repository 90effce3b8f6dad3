"""The general built-ins: values against NumPy and SciPy, the same under `:=` in a run, and their refusals."""

import math

import numpy as np
import pytest
from scipy import special, stats

from revlite.errors import RevError
from revlite.tables import read_log

# Rev formulas of a vector x of three numbers between 0 and 1, and the same in Python.
FORMULAS = {
    "v(abs(x[1] - 1), exp(x[1]), ln(x[1]), log(x[1], 3), sqrt(x[1]), power(x[1], x[2]))": lambda x: [
        *(1 - x[0], np.exp(x[0]), np.log(x[0]), math.log(x[0], 3), x[0] ** 0.5, x[0] ** x[1])
    ],
    "c(floor(9 * x), ceil(9 * x), trunc(-9 * x), round(9 * x))": lambda x: np.r_[
        np.floor(9 * x), np.ceil(9 * x), np.trunc(-9 * x), np.round(9 * x)
    ],
    "c(logit(x), logistic(x), sigmoid(x, 1, 3, 0.5, 2), gamma(x))": lambda x: np.r_[
        special.logit(x), special.expit(x), 1 + 2 * special.expit(2 * x - 1), special.gamma(x)
    ],
    "c(sin(x), cos(x), sinh(x), tanh(x), choose(ceil(9 * x[1]), 2))": lambda x: np.r_[
        np.sin(x), np.cos(x), np.sinh(x), np.tanh(x), special.comb(np.ceil(9 * x[0]), 2)
    ],
    "v(sum(x), mean(x), geometricMean(x), var(x), stdev(x), min(x), max(x))": lambda x: [
        *(x.sum(), x.mean(), stats.gmean(x), x.var(ddof=1), x.std(ddof=1), x.min(), x.max())
    ],
    "c(median(x), quantile(x, 0.9), sort(x, FALSE), rev(x))": lambda x: np.r_[
        np.median(x), x.max(), np.sort(x)[::-1], x[::-1]
    ],
    "c(simplex(x), simplex(x[1], 1), normalize(x, 2), rep(x[2], 2), append(x, 1))": lambda x: np.r_[
        x / x.sum(), np.array([x[0], 1]) / (x[0] + 1), 2 * x / x.mean(), x[1], x[1], x, 1
    ],
    "v(x.size(), x.find(x[2]), ifelse(x.contains(2), 1, 0), fnNumUniqueInVector(round(x)))": lambda x: [
        *(3, 2, 0, len(set(x.round())))
    ],
    "c(posteriorPredictiveProbability(x, x[1]), fnBSPInterval(x, [2, 0, 1]))": lambda x: np.r_[
        np.mean(x < x[0]), 1 / 3, np.mean(x > x[0]), x[0], x[0], x[2]
    ],
    "fnassembleContinuousMRF(2, x, x[1], [1, 2, 4, 3], FALSE, 2)": lambda x: (
        2 * np.exp(np.r_[0, x.cumsum().cumsum()] + x[0] * np.array([0, 1, 3, 2]))
    ),
    "vectorFlatten(fnVarCovar([x[1], x[2]], [x[3]]))": lambda x: np.outer(x[:2], x[:2]) * [[1, x[2]], [x[2], 1]],
    "vectorFlatten(matrix([x, x]) * (diagonalMatrix(3) * x[1] - diagonalMatrix(3)))": lambda x: [x * (x[0] - 1)] * 2,
    "c(matrix([[1, 2, 3], [0, -1, 4]]) * x, quantile(x, [0.0, 0.5]), sum(sort(ceil(9 * x))))": lambda x: [
        *(x @ [1, 2, 3], x @ [0, -1, 4], x.min(), np.median(x), np.ceil(9 * x).sum())
    ],
    "c(matrix([x, 2 * x]).column(2), matrix([x, x]).diagonal(), sum([x, x]), max([x, 2 * x]))": lambda x: [
        *(x[1], 2 * x[1], x[0], x[1], 2 * x.sum(), 2 * x.max())
    ],
}


def value(rev, expression):
    rev(f"result <- {expression}")
    return rev.workspace.variables["result"].value


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula_is_right_at_the_prompt_and_compiled_in_a_run(rev, formula):
    rev(f"for (i in 1:3) x[i] ~ dnBeta(3, 3); y := {formula}; z ~ dnNormal(sum(y), 1000); z.clamp(0)")
    assert value(rev, "y") == pytest.approx(np.ravel(FORMULAS[formula](value(rev, "x"))))
    rev('mcmc(model(x), [mvVectorSingleElementSlide(x)], [mnFile(x, y, filename="a.log", printgen=5)]).run(50)')
    assert "Not compiled" not in rev.notes
    for row in read_log(rev.folder / "a.log").values:
        assert row[7:] == pytest.approx(np.ravel(FORMULAS[formula](row[4:7])), rel=1e-4, abs=1e-5)


@pytest.mark.parametrize(
    ("expression", "printed"),
    [
        ("choose(62, 31)", "465428353255261088"),
        ("round(0.49999999999999994)", "0"),
        ("floor(log(1000, 10))", "3"),
        ("seq(0, 0.3, 0.1)", "0,0.1,0.2,0.3"),
        ("v(min(3, -1, 2), max(1, 2.5))", "-1,2.5"),
        ("seq(3, 1)", "3,2,1"),
        ('c("a", ["b", "c"])', "a,b,c"),
        ('vectorFlatten([["a"], ["b", "c"]])', "a,b,c"),
        ("append([[1, 2]], [3]).size()", "2"),
        ("v(length(3), length([]), sum(rep(1, 0)))", "1,0,0"),
        ("type(abs(-1 * 2)) + type(sum([0.5, 0.25])) + type(floor(-0.5))", "NaturalRealPosInteger"),
    ],
)
def test_edge_cases(rev, expression, printed):
    assert rev(f"print({expression})").strip() == printed


def test_a_vector_whose_length_is_sampled(rev):
    rev("n ~ dnPoisson(3); x := v(n, rep(1, n + 1).size(), sum(rep(1.5, n + 1)))")
    rev('mcmc(model(n), [mnFile(x, filename="a.log")]).run(50)')
    n, size, total = read_log(rev.folder / "a.log").values[:, 4:].T
    assert len(set(n)) > 1
    assert (size.tolist(), total.tolist()) == ((n + 1).tolist(), (1.5 * size).tolist())


def test_methods_lists_what_a_value_can_do(rev):
    shown = rev('name <- "oak"; name.methods()')
    assert ".substr(Natural begin, Natural end)" in shown
    assert "append" not in shown


def test_append_leaves_nodes_and_distributions_linked(rev):
    rev("x[1] ~ dnNormal(); x.append(3); x[1].setValue(2)")
    assert value(rev, "x").tolist() == [2, 3]
    rev("mu <- 0.0; laws = [dnNormal(0, 1)]; laws.append(dnNormal(mu, 1e-9)); mu <- 5.5; y ~ laws[2]")
    assert value(rev, "y") == pytest.approx(5.5)


def test_folders_are_the_workspaces_own(rev):
    rev('for (name in ["b.txt", "a.txt", ".hidden", "deep/c.txt"]) write("x", filename="notes/" + name)')
    assert value(rev, 'listFiles("notes")') == ["notes/a.txt", "notes/b.txt", "notes/deep"]
    rev('setwd("notes")')
    assert value(rev, "listFiles(recursive=TRUE, includeDirs=TRUE)") == ["a.txt", "b.txt", "deep", "deep/c.txt"]
    assert value(rev, "listFiles(allFiles=TRUE, recursive=TRUE)") == [".hidden", "a.txt", "b.txt", "deep/c.txt"]
    assert rev('system("echo hello"); system("echo x > made.txt"); fileExists("made.txt")').split() == ["hello", "TRUE"]


def test_a_data_frame_has_named_rows_and_columns(rev):
    (rev.folder / "bears.csv").write_text('"","mass","diet"\n"brown",250.5,"all"\n"giant",NA,"bamboo"\n')
    rev('d = readDataFrame("bears.csv")')
    assert value(rev, 'd["mass"]') == pytest.approx([250.5, np.nan], nan_ok=True)
    assert rev('print(d.names(), d.rowNames(), d["giant"][2], d.nrows(), d.ncolumns())').split() == [
        *("mass,diet", "brown,giant", "bamboo", "2", "2")
    ]
    with pytest.raises(RevError, match=r"no column 'Mass'.*Did you mean 'mass'"):
        rev('d["Mass"]')


def test_a_data_frame_is_written_whole(rev):
    rows = "".join(f'"bear {i}",{i / 7},{i},"a ""b"", c"\n' for i in range(30))
    (rev.folder / "bears.csv").write_text(f',mass,age,diet\n{rows}panda,NA,4,"#1"\n')
    rev('d = readDataFrame("bears.csv"); write(d, filename="copy.tsv"); copy = readDataFrame("copy.tsv")')
    assert value(rev, 'copy["mass"]').tolist()[:30] == [i / 7 for i in range(30)]
    assert value(rev, 'isNA(copy["mass"])').tolist() == [False] * 30 + [True]
    assert value(rev, 'copy["bear 7"]') == [1, 7, 'a "b", c']
    with pytest.raises(RevError, match="no column 'panda'"):
        rev('d.column("panda")')
    with pytest.raises(RevError, match="one character"):
        rev('write(d, "\\n", filename="copy.tsv")')


@pytest.mark.parametrize(
    ("text", "kind", "shown"),
    [
        ("1,2\n3,4\n", "Natural[][]", "[ [ 1, 2 ], [ 3, 4 ] ]"),
        ("1,-2\n3\n4,5\n", "Integer[][]", "[ [ 1, -2 ], [ 3 ], [ 4, 5 ] ]"),
        ("1;2,5\n3;inf\n", "MatrixRealPos", "[ [ 1.0000, 2.5000 ] , [ 3.0000, inf ] ]"),
        ("a,b\nc,d\n", "String[][]", "[ [ a, b ], [ c, d ] ]"),
        ("1,-\n1e3,1_0\n", "RevObject[][]", "[ [ 1, - ], [ 1000.000, 1_0 ] ]"),
    ],
)
def test_rows_take_the_narrowest_type(rev, text, kind, shown):
    (rev.folder / "a.csv").write_text(text)
    assert rev('x <- readDataDelimitedFile("a.csv"); type(x); x').split() == [kind, *shown.split()]


def test_many_vectors_drawn_at_once_stay_a_vector_of_vectors(rev):
    rev("k <- rmultinomial(2, simplex(1, 0), 3); p <- rdirichlet(3, [1, 1]); x ~ dnMixture(p, simplex(1, 1, 1))")
    assert rev("k; type(k); type(p[2])").split("\n")[:3] == ["[ [ 3, 0 ], [ 3, 0 ] ]", "Natural[][]", "Simplex"]
    rev('y ~ dnCategorical(x); y.clamp(1); mcmc(model(x), [mnFile(x, filename="a.log")]).run(200)')
    assert np.unique(read_log(rev.folder / "a.log").values[:, 4]) == pytest.approx(np.sort(value(rev, "p")[:, 0]))
    assert rev("k.append([1]); k[1][2] <- 7; k") == "[ [ 3, 7 ], [ 3, 0 ], [ 1 ] ]\n"


def test_a_table_of_positive_numbers_gives_rates(rev):
    (rev.folder / "rates.txt").write_text("name a b\nx 0.5 2\ny 3 4\n")
    rev('m <- readTable("rates.txt", rownames=TRUE); r ~ dnExponential(1); wait ~ dnExponential(r * m[2][1])')
    assert value(rev, "m").tolist() == [[0.5, 2], [3, 4]]
    with pytest.raises(RevError, match=r"rates\.txt:2: column 'name' holds 'x'"):
        rev('readMatrix("rates.txt")')


def test_traces_of_several_runs(rev):
    for run in (1, 2):
        (rev.folder / f"a_run_{run}.log").write_text(f"Iteration\tx\n0\t9\n1\t{run}\n2")
    assert value(rev, 'readTrace("a.log", burnin=1, nruns=2)[2][2].getValues()').tolist() == [2]
    assert "a_run_2.log:4: this row was cut short" in rev.notes
    with pytest.raises(RevError, match="leaves none of the 2 samples"):
        rev('readTrace("a_run_1.log", burnin=2)')


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("mean([])", "is empty"),
        ("rep(1, 1e12)", "at most 100,000,000 elements"),
        ("seq(0, 1, 1e-12)", "at most 100,000,000 elements"),
        ("seq(1, 5, -1)", "never lead from 1 to 5"),
        ("seq(0, 1, Inf)", "never lead from 0 to 1"),
        ("diagonalMatrix(2) * [1, 2, 3]", "2 by 3, not one of 2 by 2"),
        ("fnassembleContinuousMRF(-1, [0.1], initialValueIsLogScale=FALSE, order=1)", "above 0"),
        ("simplex(0, 0)", "sum to 0"),
        ("choose(1000000000, 500000000)", "64 bits"),
        ("floor(Inf)", "64 bits"),
        ("matrix([[1, 2], [3]])", "same length"),
        ("diagonalMatrix(2) + diagonalMatrix(3)", "2 by 2, not one of 3 by 3"),
        ('int("1.5")', "not a whole number"),
        ('s <- "oak"; s.substr(2, 9)', "has characters 1 to 3"),
        ('x = [1, 2]; x.append("a")', "cannot hold a String"),
        ("x ~ dnIID(2, dnNormal()); x.sort()", "cannot be changed in place"),
        ('setwd("nowhere")', "no folder"),
    ],
)
def test_bad_input_is_refused(rev, script, message):
    with pytest.raises(RevError, match=message):
        rev(script)
