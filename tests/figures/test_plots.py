import re

import numpy as np
import pytest
from scipy import stats

from revlite.errors import RevError
from revlite.figures import canvas, model, terminal
from revlite.library.plots.easel import Easel

TREE = 'tree <- readTrees(text="((a:1,b:1):2,c:3);")[1]; '
LOG = r'write("Iteration\tPrior\tN[1]\tN[2]\n0\t1\t9\t9\n1\t1\t2\t5\n2\t1\t4\t7\n3\t1\t3\t6\n", filename="a.log"); '
LOG += 'log = readTrace("a.log"); '


def figure(rev, text):
    rev(text)
    return rev.workspace.service(Easel).figure


def marks(rev, text, kind):
    return [mark for panel in figure(rev, text).panels for mark in panel.marks if isinstance(mark, kind)]


@pytest.mark.parametrize(
    "text",
    [
        'hist(rpoisson(50, 3)); plot(dnPoisson(3), add=TRUE); abline(v=2); abline(1, 2); legend(1, 5, ["a", "b"])',
        'plot(1:3, [1, 20, 300], type="b", log="y", xlim=v(4, 0), lty=3, pch="+")',
        "plot(dnDirichlet([0.5, 2, 3]))",
        "plotDiscreteGamma(0.05, 1)",
        TREE + "plot(tree, edgeValues=rep(1, 4))",
        LOG + 'plotSkyline(log, "N", times=[1])',
        LOG + "plot(log)",
        "m <- 1; for (i in 1:3) x[i] ~ dnNormal(m, 1); y := sum(x); plot(model(y))",
    ],
)
def test_both_renderers_draw_each_kind(rev, text):
    drawn = figure(rev, text)
    assert canvas.render(drawn, "png", 20).startswith(b"\x89PNG")
    assert {len(line) for line in terminal.render(drawn, 70, coloured=False).splitlines()} == {70}


def test_a_density_is_that_of_scipy(rev):
    [line] = marks(rev, "plot(dnGamma(shape=3, scale=2), from=1, to=9)", model.Line)
    assert (line.x[0], line.x[-1]) == (1, 9)
    assert line.y == pytest.approx(stats.gamma(3, scale=2).pdf(line.x))


def test_masses_are_those_of_scipy(rev):
    [heads] = marks(rev, "plot(dnBinomial(6, 0.3))", model.Points)
    assert heads.y == pytest.approx(stats.binom(6, 0.3).pmf(range(7)))


def test_the_parts_of_a_dirichlet_are_betas(rev):
    _, second = marks(rev, "plot(dnDirichlet([2, 3, 3, 2]))", model.Line)
    assert second.y == pytest.approx(stats.beta(3, 7).pdf(second.x), abs=1e-9)


def test_a_curve_has_its_own_x_and_spans_the_picture_beneath(rev):
    [line] = marks(rev, "x <- [2, 6]; a <- 3; plot(x, x); curve(a * x^2, n=3, add=TRUE)", model.Line)
    assert list(line.y) == [12, 48, 108]
    assert rev("x[2]").strip() == "6"


def test_a_curve_sees_a_procedure_s_own_variables(rev):
    [line] = marks(rev, "procedure draw(slope) curve(slope * x, n=2)\ndraw(7)", model.Line)
    assert list(line.y) == [0, 7]


def test_a_curve_takes_a_function_s_name(rev):
    [line] = marks(rev, "function f(t) t + 1; curve(f, 0, 2, n=3)", model.Line)
    assert list(line.y) == [1, 2, 3]


def test_the_usual_slips_with_densities_are_pointed_out(rev):
    rev("curve(dnorm(x, 0, 1, log=FALSE)); hist([1, 2], freq=FALSE); plot(dnNormal(0, 1), add=TRUE)")
    assert "Note" not in rev.notes
    rev("curve(dnorm(x, 0, 1)); hist([1, 2]); plot(dnNormal(0, 1), add=TRUE)")
    assert "log=FALSE" in rev.notes
    assert "freq=FALSE" in rev.notes


def test_unequal_bins_show_a_density(rev):
    [bars] = marks(rev, "hist([1, 2, 3, 4], breaks=[0, 1, 4])", model.Bars)
    assert bars.height == pytest.approx([0.25, 0.25])


def test_a_legend_names_what_was_drawn(rev):
    [panel] = figure(rev, 'curve(x, col="red"); points(1, 1, pch=2); legend("top", ["line", "point"])').panels
    assert (panel.keys[0].pen.colour, panel.keys[1].symbol.shape) == ("#ff0000", "triangle")


def test_a_faulty_addition_leaves_the_picture_as_it_was(rev):
    rev("curve(x)")
    with pytest.raises(RevError):
        rev('curve(x, add=TRUE, xlab="new", ylim=v(1, 1))')
    [panel] = figure(rev, "1").panels
    assert (len(panel.marks), panel.x.title) == (1, "x")


def test_a_run_is_drawn_over_exact_and_simulated_priors(rev):
    rev('m ~ dnNormal(0, 3); x ~ dnNormal(m, 4); chain = mcmc(model(x), [mnModel(filename="a.log")]); chain.run(500)')
    state = rev.workspace.rng.bit_generator.state
    exact, simulated = marks(rev, 'plot(chain, type="posterior")', model.Line)
    assert exact.y == pytest.approx(stats.norm(0, 3).pdf(exact.x))
    assert simulated.y == pytest.approx(stats.norm(0, 5).pdf(simulated.x), abs=0.015)
    assert rev.workspace.rng.bit_generator.state == state


def test_a_skyline_has_the_youngest_value_first(rev):
    [median] = marks(rev, LOG + 'plotSkyline(log, "N", times=[2], maxAge=5)', model.Line)
    assert np.column_stack([median.x, median.y]).tolist() == [[0, 3], [2, 3], [2, 6], [5, 6]]


def test_a_loop_is_folded_into_a_plate(rev):
    text = "x[1] <- 0; for (i in 2:9) { x[i] ~ dnNormal(x[i - 1], 1); y[i] ~ dnNormal(x[i], 1); y[i].clamp(1) }\n"
    badges = marks(rev, text + "plot(model(x))", model.Badge)
    assert {badge.name: badge.role for badge in badges if badge.name} == {
        "x[1]": "constant",
        "x[i]": "stochastic",
        "y[i]": "clamped",
    }
    assert "i in 2:9" in [text.words for text in marks(rev, "1", model.Text)]


def test_a_dot_file_has_an_arrow_from_each_named_parent(rev):
    rev('a <- 1; p ~ dnBeta(a, 2 * a); q := 1 - p; m = model(p); m.graph("out/m.dot")')
    text = (rev.folder / "out/m.dot").read_text()
    names = dict(re.findall(r'(n\d+) \[label="(\w+)', text))
    assert [(names[a], names[b]) for a, b in re.findall(r"(n\d+) -> (n\d+)", text)] == [("a", "p"), ("p", "q")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hist([])", "empty vector"),
        ("hist([1, Inf - Inf])", "element 2 is NaN"),
        ("hist([1, Inf])", "too large"),
        ("hist([1, 9], breaks=[0, 5])", "from 1 to 9"),
        ("hist([1, 9], breaks=100000000)", "10,000 bins"),
        ("plot(1:3, 1:2)", "3 elements and y has 2"),
        ('plot([0, 1], log="y")', "above 0"),
        ('plot(1:3, col="bleu")', "not a colour"),
        ('plot(1:3, type="l", lty="dashes")', "Did you mean 'dashed'"),
        ("plot(1:3, pch=99)", "'pch' is"),
        ("plot(1:3, xlim=v(1, 1))", "two different"),
        ("lines(1:3)", "needs a picture"),
        ('savePlot("a.png")', "needs a picture"),
        ('plot(1:3); savePlot("a.jpg")', ".pdf, .png or .svg"),
        ('plot(1:3); savePlot("a.png", dpi=100000)', "pixels"),
        ('write("", filename="a"); plot(1:3); savePlot("a/b.svg")', "File exists"),
        ('plot(1:3); legend("upperleft", "a")', "topleft"),
        ("curve([x, x])", "one number for each x"),
        ('plot(dnDirichlet([1, 1, 1]), col="red")', "only 'main'"),
        (LOG + 'plot(log, "M")', "no samples of 'M'"),
        (LOG + "plot(log); abline(h=1)", "several panels"),
        (LOG + 'plotSkyline(log, "N", times=[1, 2, 3])', "1 rising ages"),
    ],
)
def test_bad_input_is_explained(rev, text, message):
    with pytest.raises(RevError, match=re.escape(message)):
        rev(text)
