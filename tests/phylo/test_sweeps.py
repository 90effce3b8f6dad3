"""Sweeps against priors, and against posteriors found by weighing draws from the prior."""

import numpy as np
import pytest

from revlite.errors import RevError
from revlite.maths.diagnostics import standard_error

# Made up. All tests have the topology ((a, b), c, (d, e)), or ((a, b), (c, (d, e))) if it is rooted.
ROWS = {"a": "AAAAAACCGTAAAAAA", "b": "AACCAACCGAAAAAAA", "c": "CCAAAACGGCAATAAA", "d": "CCCAGAAGTGAAAAAA"}
ROWS |= {"e": "CACCGTAGTTGAAAAA"}
UNROOTED = 'given <- readTrees(text="((a:1,b:1):1,c:1,(d:1,e:1):1);", treetype="non-clock")[1]\n'
DATED = 'given <- readTrees(text="((a:0.1,b:0.1):0.4,(c:0.3,(d:0.2,e:0.2):0.1):0.2);")[1]\n'
DRAWS = 40000


def sampled(rev, model, figures, moves, heat=1.0, generations=10000):
    """The characters are in two partitions. `model` may name `rates` for them."""
    (rev.folder / "rows.fasta").write_text("".join(f">{name}\n{row}\n" for name, row in ROWS.items()))
    rev('data <- readDiscreteCharacterData("rows.fasta"); taxa <- data.taxa(); rates <- 1.0\n' + model)
    rev("""for (i in 1:2) {
        part = data; part.excludeCharacter((8 * i - 7):(8 * i))
        seq[i] ~ dnPhyloCTMC(tree, fnJC(4), branchRates=rates); seq[i].clamp(part)
    }""")
    rev(f'figures := [{figures}]; log = [mnFile(figures, filename="run.log", printgen=1)]')
    rev(f"chain = mcmc(model(tree), log, [{moves}], likelihoodHeat={heat})")
    rev(f"chain.burnin(500, tuningInterval=50); chain.run({generations})")
    assert "Automatic" not in rev.notes
    return np.loadtxt(rev.folder / "run.log", skiprows=1)[:, 4:]


def likelihoods(a, b, c, d, e, ab, de):
    """Under Jukes and Cantor's model, for vectors of branch lengths."""
    tips = (np.array([list(row) for row in ROWS.values()])[..., None] == np.array(list("ACGT"))).astype(float)

    def along(message, length):
        kept = np.exp(-4 / 3 * length)[:, None, None]
        return kept * message + (1 - kept) * message.mean(axis=-1, keepdims=True)

    a, b, c, d, e = map(along, tips, (a, b, c, d, e))
    return (along(a * b, ab) * c * along(d * e, de)).mean(axis=-1).prod(axis=-1)


def assert_means(chain, draws, weights):
    weights = weights / weights.sum()
    expected = np.array(draws) @ weights
    variances = (np.array(draws) - expected[:, None]) ** 2 @ weights**2
    errors = np.sqrt(variances + [standard_error(column) ** 2 for column in chain.T])
    assert np.all(errors < 0.03 * np.abs(expected))
    assert np.all(np.abs(chain.mean(axis=0) - expected) <= 4.5 * errors), (chain.mean(axis=0), expected, errors)


def tip_length(name):
    return f'tree.branchLength(tree.tipIndex("{name}"))'


@pytest.mark.parametrize(
    ("model", "arguments", "heat"),
    [
        ("for (i in 1:7) x[i] ~ dnGamma(2, 8); tree := treeAssembly(given, x)", "x, given", 1.0),
        ("for (i in 1:7) x[i] ~ dnGamma(2, 8); tree := treeAssembly(given, x)", "x, given", 0.3),
        ("x ~ dnDirichlet(rep(2, 7)); sum ~ dnGamma(14, 8); tree := treeAssembly(given, sum * x)", "x, given, sum", 1),
        (
            "tree ~ dnUniformTopologyBranchLength(taxa, branchLengthDistribution=dnGamma(2, 8))\ntree.setValue(given)",
            "tree",
            1,
        ),
    ],
    ids=["assembled", "heated", "shares", "own"],
)
def test_a_sweep_of_lengths_keeps_the_posterior(rev, model, arguments, heat):
    figures = f"{tip_length('a')}, {tip_length('c')}, tree.treeLength()"
    chain = sampled(rev, UNROOTED + model, figures, f"mvBranchSweep({arguments})", heat)
    lengths = np.random.default_rng(1).gamma(2, 1 / 8, (7, DRAWS))
    assert_means(chain, [lengths[0], lengths[2], lengths.sum(axis=0)], likelihoods(*lengths) ** heat)


def test_a_sweep_keeps_a_prior_with_bounds_that_ties_the_lengths_together(rev):
    model = "x ~ dnDirichlet(rep(3, 7)); sum ~ dnUniform(1, 1.5); tree := treeAssembly(given, sum * x)"
    chain = sampled(rev, UNROOTED + model, f"{tip_length('b')}, sum", "mvBranchSweep(x, given, sum)")
    rng = np.random.default_rng(1)
    lengths = rng.dirichlet(np.full(7, 3), DRAWS).T * rng.uniform(1, 1.5, DRAWS)
    assert_means(chain, [lengths[1], lengths.sum(axis=0)], likelihoods(*lengths))


@pytest.mark.parametrize("heat", [1.0, 0.0])
def test_sweeps_of_ages_and_rates_keep_the_posterior(rev, heat):
    """Given the topology and the root's age, a birth rate near 0 makes the other ages uniform."""
    model = """tree ~ dnBDP(lambda=1e-6, mu=0, rootAge=0.5, taxa=taxa); tree.setValue(given)
    for (i in 1:8) r[i] ~ dnLognormal(0, 0.5); rates := r"""
    figures = 'tmrca(tree, clade("a", "b")), tmrca(tree, clade("d", "e")), r[tree.tipIndex("c")]'
    chain = sampled(rev, DATED + model, figures, "mvNodeTimeSweep(tree), mvBranchSweep(r, tree)", heat)
    rng = np.random.default_rng(1)
    ab, (de, cde), r = (
        rng.uniform(0, 0.5, DRAWS),
        np.sort(rng.uniform(0, 0.5, (2, DRAWS)), 0),
        rng.lognormal(0, 0.5, (8, DRAWS)),
    )
    lengths = r * [ab, ab, cde, de, de, 0.5 - ab, cde - de, 0.5 - cde]
    assert_means(chain, [ab, de, r[2]], likelihoods(*lengths[:5], lengths[5] + lengths[7], lengths[6]) ** heat)


def test_a_sweep_leaves_the_likelihood_that_a_fresh_start_finds_to_the_last_bit(rev):
    """Else a resumed chain could differ. The bounds reject many steps before any likelihood is computed."""
    rev("""setOption("outputPrecision", "17"); taxa <- rep(taxon("t"), 30); for (i in 1:30) taxa[i] <- taxon("t" + i)
    topology ~ dnUniformTopology(taxa); for (i in 1:57) x[i] ~ dnUniform(0.05, 0.1); tree := treeAssembly(topology, x)
    seq ~ dnPhyloCTMC(tree, fnJC(4), siteRates=[0.1, 0.5, 1, 2], nSites=200); seq.clamp(seq)""")
    rev("moves = [mvBranchSweep(x, topology), mvNNI(topology)]")
    start = 'chain = mcmc(model(tree), [mnModel(filename="{}", printgen=1)], moves)\n'
    rev("seed(3)\n" + start.format("whole.log") + "chain.run(30)")
    rev("seed(3)\n" + start.format("parts.log") + 'chain.run(5, checkpointFile="c.state", checkpointInterval=5)')
    for _ in range(5):
        rev(start.format("parts.log") + 'chain.initializeFromCheckpoint("c.state")')
        rev('chain.run(5, checkpointFile="c.state", checkpointInterval=5)')
    assert (rev.folder / "parts.log").read_text() == (rev.folder / "whole.log").read_text()


@pytest.mark.parametrize(
    ("move", "complaint"),
    [
        ("mvBranchSweep(x)", "Give a 'tree'"),
        ("mvBranchSweep(x, tree)", "is made from 'x'"),
        ("mvBranchSweep([x[1], x[2]], given)", "7 branches"),
        ("mvBranchSweep(x, given, x[1])", "'total'"),
        ("mvBranchSweep(tree)", "stochastic"),
    ],
)
def test_a_sweep_without_the_right_tree_is_refused(rev, move, complaint):
    rev(UNROOTED + "for (i in 1:7) x[i] ~ dnExponential(1); tree := treeAssembly(given, x)")
    with pytest.raises(RevError, match=complaint):
        rev(move)
