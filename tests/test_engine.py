"""The compiled sampler must agree with the interpreter, which computes everything afresh."""

import re

import numpy as np
import pytest

from revlite.errors import RevError

FUNCTIONS = """
gain ~ dnExponential(1)
function hinge(x, knot=0.5) { if (x < knot) return -knot else x - knot }
function Real halvings(Real x) { n <- 0; while (x > 0.1) { x /= 2; n++ }; return n * gain }
function series(x, n) { total <- 0; for (i in 1:n) { if (i == 3) next; if (i > 5) break; total += x ^ i }; total }
function ramp(x) { for (i in 1:3) { if (x > i - 2) out[i] <- hinge(x) * i else out[i] <- 0 }; return out }
function Real falling(Real x, Natural n) { if (n == 0) return 1; return x * falling(x - 1, n - 1) }
function swap(a, b) { for (i in 1:3) { if (a < b) { t <- a; a <- b * 0.5; b <- t } }; return a - b }
x ~ dnNormal(0, 1)
n ~ dnPoisson(3)
"""


def check(rev, model, moves="", generations=300):
    """Each record's densities and deterministic values equal those that Python computes from its free nodes."""
    rev(f"{model}\nchain = mcmc(model(root), {moves or 'VectorMoves()'})")
    chain = rev.workspace.variables["chain"].value.jobs[0].chain
    model, seen = chain.model, set()
    for generation in range(10, generations, 10):
        list(chain.advance(generation))
        record = chain.sampler.now()
        named = [node for node in model.named.values() if node in chain.sampler.columns]
        logged = {node: record.numbers(node)[0] for node in named}
        chain.sampler.update_model()
        for node in model.nodes:
            if node.rule and not node.is_stochastic:
                node.invalidate()
        fresh = sum(np.sum(node.law.density(node).value) for node in model.stochastic)
        assert (record.prior + record.likelihood)[0] == pytest.approx(fresh, rel=1e-10)
        for node, numbers in logged.items():
            assert numbers == pytest.approx(np.ravel(node.value), rel=1e-10), node
        seen.add(fresh)
    assert len(seen) > generations / 20
    return [str(node) for node in chain.sampler.lowering.called_back]


@pytest.mark.parametrize(
    "call", ["hinge(x)", "halvings(abs(x))", "series(x, n + 1)", "sum(ramp(x))", "falling(x, 3)", "swap(x, gain)"]
)
def test_a_function_runs_compiled(rev, call):
    assert check(rev, f"{FUNCTIONS}\ny := {call}; root ~ dnNormal(y, 5); root.clamp(1)") == []


@pytest.mark.parametrize(
    "call", ["falling(x, n)", "sum(rep(x, n + 1))", '("a" + n).size() * x', "sum(ifelse(n > 2, [x, 1, 2], [x]))"]
)
def test_what_cannot_be_compiled_is_called_back(rev, call):
    assert check(rev, f"{FUNCTIONS}\ny := {call}; root ~ dnNormal(y, 50); root.clamp(1)") != []


def test_a_vector_may_pick_from_itself(rev):
    model = """
    root ~ dnNormal(0, 1)
    depth[1] := root
    for (i in 2:8) {
        above[i - 1] ~ dnUniformNatural(1, i - 1)
        step[i - 1] ~ dnExponential(1)
        depth[i] := depth[above[i - 1]] + step[i - 1]
        y[i - 1] ~ dnNormal(depth[i], 1)
        y[i - 1].clamp(i / 2)
    }"""
    assert check(rev, model) == []


@pytest.mark.parametrize("seed", range(6))
def test_random_graphs(rev, seed):
    rng = np.random.default_rng(seed)
    lines = ["root ~ dnNormal(0, 1)", "n0 := root", "k ~ dnCategorical(simplex(1, 1, 1))"]
    forms = [
        "{new} ~ dnNormal({a}, abs({b}) + 0.5)",
        "{new} ~ dnNormal({a}, 2); {new}.clamp(0.3)",
        "{new} := {a} * 0.5 - {b}",
        "{new} := ifelse({a} > 0, {b}, 1)",
        "{new} := v({a}, {b}, 2)[k]",
        "{new} := sum(v({a}, {b}) * [0.25, 0.5])",
        "{new} := ifelse({a} > {b}, v({a}, 1), v(0, {b}))[2]",
        "{new} := root.lnProbability() * 0.1",
    ]
    for at in range(1, 30):
        a, b = (f"n{each}" for each in rng.integers(at, size=2))
        lines.append(rng.choice(forms).format(new=f"n{at}", a=a, b=b))
    assert check(rev, "\n".join(lines)) == []


def test_an_index_out_of_range_stops_the_run_and_names_the_node(rev):
    rev("k ~ dnPoisson(2); k.setValue(1); m := [1, 2][k]; y ~ dnNormal(m, 1); y.clamp(1)")
    with pytest.raises(RevError, match="'m' had an index out of range"):
        rev("chain = mcmc(model(y), [mvRandomIntegerWalk(k)]); chain.run(500)")


def test_pauses_do_not_change_the_chain(rev):
    rev("a ~ dnNormal(0, 1); b ~ dnGamma(2, 1); a.setValue(0); b.setValue(1)")

    def final(*stops):
        rev("seed(4); chain = mcmc(model(a, b), [mvSlide(a, weight=3), mvScale(b, weight=2)])")
        sampler = rev.workspace.variables["chain"].value.jobs[0].chain.sampler
        for proposals in stops:
            sampler.sample(100, proposals)
        return sampler.now().records.tolist()

    assert final(500) == final(1, 7, 123, 500)


@pytest.mark.parametrize("choice", ["trees[k]", "ifelse(k == 1, trees[1], trees[2])"])
def test_a_chosen_tree_keeps_its_own_tip_names(rev, choice):
    rev(f"""
        trees <- readTrees(text="((A:1,B:1):1,C:2);((A:1,C:1):2,B:3);")
        k ~ dnCategorical(simplex(1, 1))
        tree := {choice}
        age := tmrca(tree, clade("A", "B"))
        y ~ dnNormal(age, 10); y.clamp(2)
        mcmc(model(k), [mnFile(age, k, tree, filename="a.log")]).run(60)""")
    rows = [line.split("\t")[4:] for line in (rev.folder / "a.log").read_text().splitlines()[1:]]
    found = {(age, k, re.sub(r"[^A-C()]", "", tree)) for age, k, tree in rows}
    assert found == {("1", "1", "((AB)C)"), ("3", "2", "((AC)B)")}


def test_a_vector_that_changes_size_is_logged_in_one_cell(rev):
    rev("n ~ dnPoisson(3); r := rep(2, n + 1) * 1")
    rev('mcmc(model(n), [mnFile(n, r, filename="a.log"), mnModel("b.log")]).run(40)')
    rows = [line.split("\t")[4:] for line in (rev.folder / "a.log").read_text().splitlines()[1:]]
    assert all(cell == ",".join("2" * (int(n) + 1)) for n, cell in rows) and len({n for n, _ in rows}) > 1
    assert (rev.folder / "b.log").read_text().startswith("Iteration\tPosterior\tLikelihood\tPrior\tn\n")


def test_moves_that_share_the_plan_below_a_hub_sample_the_right_posterior(rev):
    """Each of 80 data picks one of two means, and 40 weigh as much as its prior, so the means halve 3 and -1."""
    rev("""for (i in 1:2) x[i] ~ dnNormal(0, 1)
        flip ~ dnBernoulli(0.5); flip.setValue(0)
        for (i in 1:80) { y[i] ~ dnNormal(x[1 + i % 2 + 0 * flip], sqrt(40)); y[i].clamp([3, -1][1 + i % 2]) }
        moves = [mvSlide(x[1], delta=4), mvSlide(x[2], delta=4), mvBinarySwitch(flip)]
        mcmc(model(x), moves, [mnFile(x, filename="a.log")]).run(10000)""")
    x = np.loadtxt(rev.folder / "a.log", skiprows=1)[:, -2:]
    assert x.mean(axis=0) == pytest.approx([1.5, -0.5], abs=0.06)
    assert x.var(axis=0) == pytest.approx([0.5, 0.5], abs=0.06)


class RandomFunction:
    """Writes a function of a real `a` and a natural `n`, with every kind of statement."""

    def __init__(self, rng, callees):
        self.rng, self.callees, self.counters = rng, callees, 0

    def pick(self, *forms):
        """Fill in one of the forms: E is an expression, C a condition, V a variable and I an index."""
        makers = {"E": self.expression, "C": self.condition, "V": self.variable, "I": self.index}
        return re.sub(r"\b[ECVI]\b", lambda found: makers[found[0]](), str(self.rng.choice(forms)))

    def variable(self):
        return self.pick("a", "b", "c", "w[1]", "w[2]")

    def index(self):
        return self.pick("1", "3", "ifelse(a > b, 1, 2)", "n % 3 + 1")

    def expression(self):
        if self.rng.random() < 0.6:
            return self.pick("V", "V", "w[I]", "n", "2", "0.5", "-1", "gain")
        calls = [f"{name}(E, n)" for name in self.callees]
        return self.pick("(E + E)", "(E - E)", "(E / 3)", "abs(E)", "floor(E)", "sum(w)", "max([E, E])", *calls)

    def condition(self):
        return self.pick("E < E", "V > 0", "n == 2", "n > 1 && V < 1", "TRUE", "1 > 2")

    def statement(self, depth, in_loop):
        self.counters += 1
        simple = ["V <- E", "V = E", "V += E", "V /= 2", "V++", "w <- [E, E, E]", "w <- w / 2", "if (C) return E"]
        if depth == 0 or self.rng.random() < 0.5:
            return self.pick(*simple, *["if (C) break", "if (C) next"] * in_loop)
        i = f"i{self.counters}"
        head = self.pick(
            *["if (C) { X }", "if (C) { X } else { X }"] * 2,
            f"for ({i} in 1:3) {{ b += {i}; X }}",
            f"for ({i} in n:1) {{ X; c -= {i} }}",
            f"for ({i} in w) {{ X; a += {i} / 4 }}",
            f"{i} <- 0; while ({i} < n) {{ {i}++; X }}",
        )
        return re.sub("X", lambda _: self.block(depth - 1, in_loop or not head.startswith("if")), head)

    def block(self, depth, in_loop=False):
        return "; ".join(self.statement(depth, in_loop) for _ in range(self.rng.integers(1, 4)))

    def definition(self, name):
        return f"function {name}(a, n) {{ b <- 1; c <- a; w <- [a, 2, n]; {self.block(2)}; a + b - c + sum(w) }}"


@pytest.mark.parametrize("seed", range(5))
def test_random_functions(rev, seed):
    rng = np.random.default_rng(seed)
    inner, outer = RandomFunction(rng, []).definition("inner"), RandomFunction(rng, ["inner"]).definition("outer")
    model = "y := outer(x, n); root ~ dnCauchy(y, 1e6); root.clamp(1)"
    assert check(rev, "\n".join([FUNCTIONS, inner, outer, model])) == []
