"""dnPhyloCTMC and the substitution models, as a script sees them."""

import csv
import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import expm, null_space
from scipy.special import logsumexp
from scipy.stats import chisquare

from revlite.errors import RevError

TREE = 'tree <- readTrees(text="((a:0.1,b:0.3):0.2,c:0.4,d:0.15);", treetype="non-clock")[1]\n'
DNA = {"a": "ACGTAAC-", "b": "ACGTGACR", "c": "ACTTGTCA", "d": "AGTTGTCA"}
TRAITS = {"a": "0012", "b": "0112", "c": "0201", "d": "0?00"}


def load(rev, rows):
    (rev.folder / "data.fasta").write_text("".join(f">{name}\n{row}\n" for name, row in rows.items()))
    rev(TREE + 'data <- readDiscreteCharacterData("data.fasta")')


def value(rev, expression):
    rev(f"result <- {expression}")
    return rev.workspace.variables["result"].value


def clamped(rev, arguments):
    rev(f"x ~ dnPhyloCTMC(tree, {arguments}); x.clamp(data)")
    return value(rev, "x.lnProbability()")


def enumerated(tree, matrices, root, column):
    """The chance of a column, summed over all inner states. `matrices` is `[..., branch, from, to]`."""
    total = 0.0
    for inner in itertools.product(range(root.shape[-1]), repeat=tree.n_nodes - tree.n_tips):
        states = np.array([*column, *inner])
        steps = matrices[..., np.arange(tree.root), states[tree.arrays.parent[:-1]], states[:-1]]
        total = total + root[..., inner[-1]] * steps.prod(axis=-1)
    return total


def f81(frequencies, lengths):
    """The closed form, as `[..., branch, from, to]`."""
    stay = np.exp(-lengths / (1 - (frequencies**2).sum(axis=-1, keepdims=True)))[..., None, None]
    return stay * np.eye(frequencies.shape[-1]) + (1 - stay) * frequencies[..., None, None, :]


@pytest.mark.parametrize(
    ("model", "mean_rate"),
    [
        ("fnFreeK(v(1.0, 4.0, 0.5, 0.7, 0.3, 6.0))", 1),
        ("fnFreeK(v(0.0, 0.0, 0.5, 0.7, 0.3, 6.0), rescaled=FALSE)", 0),
        ("fnFreeK(v(2.0, 0.0, 0.5, 0.0, 0.3, 6.0))", 1),
        ("fnFreeSymmetricRateMatrix(v(1.0, 2.0, 3.0))", 1),
        ("fnOrderedRateMatrix(5, 0.5, 1.5)", 1),
        ("fnHiddenStateRateMatrix(fnF81(simplex(1, 2, 3)), v(0.1, 0.3))", 1),
        ("fnCovarion([fnK80(3), fnF81(simplex(1, 2, 3, 4))], v(0.1, 2.0), [v(0.0, 0.5), v(0.2, 0.0)])", 1),
        ("fnMutSel(fnHKY(2, simplex(1, 2, 3, 4)), v(0.0, 1.0, -2.0, 0.0))", 1),
        ("fnFMutSel0(fnHKY(2, simplex(1, 2, 3, 4)), rnorm(20, 0, 1), 0.3)", 3),
        ("fnCodon(0.4, fnF1x4(simplex(1, 2, 3, 4)))", 3),
        ("fnMtMam()", 1),
    ],
)
def test_a_matrix_knows_its_stationary_frequencies(rev, model, mean_rate):
    q, stationary = value(rev, model).arrays
    (null,) = null_space(q.T).T
    np.testing.assert_allclose(stationary, null / null.sum(), atol=1e-12)
    np.testing.assert_allclose(q.sum(axis=1), 0, atol=1e-12)
    assert -stationary @ q.diagonal() == pytest.approx(mean_rate)


def test_closed_sets_of_states_share_the_frequencies(rev):
    frequencies = value(rev, "fnFreeK(v(0.0, 0.0, 1.0, 2.0, 0.0, 0.0), rescaled=FALSE).getStationaryFrequencies()")
    assert frequencies.tolist() == [0.5, 0, 0.5]


@pytest.mark.parametrize(("states", "alpha"), list(itertools.product([3, 4], [0.5, 2, 20])))
def test_the_symmetric_dirichlet_rule_against_monte_carlo(rev, states, alpha):
    load(rev, {"a": "0011", "b": "0012", "c": "0102", "d": "0100"})
    clamped(rev, f"fnSymmetricDirichletMk({alpha}, {states}, 5)")
    gammas = stats.gamma.ppf(stats.qmc.Sobol(states, seed=1).random(2**13), alpha)
    tree, frequencies = value(rev, "tree"), gammas / gammas.sum(axis=1, keepdims=True)
    matrices = f81(frequencies, tree.arrays.length[:-1])
    columns = value(rev, "data").codes[value(rev, "data").rows(tree.names)].T
    expected = [np.log(enumerated(tree, matrices, frequencies, column).mean()) for column in columns]
    np.testing.assert_allclose(value(rev, "x.siteLikelihoods()"), expected, atol=0.006)


def test_a_sampled_alpha_gives_the_likelihood_of_a_fixed_one(rev):
    load(rev, TRAITS)
    rev("alpha ~ dnLoguniform(0.01, 100)")
    clamped(rev, "fnSymmetricDirichletMk(alpha, 4)")
    rev('mcmc(model(x), [mnFile(alpha, filename="a.log")], [mvScale(alpha, 5, weight=5)]).run(8)')
    for _, _, likelihood, _, alpha in np.loadtxt(rev.folder / "a.log", skiprows=1):
        assert clamped(rev, f"fnSymmetricDirichletMk({alpha}, 4)") == pytest.approx(likelihood, abs=1e-5)


def test_the_symmetric_dirichlet_treats_all_states_alike(rev):
    load(rev, {"a": "012", "b": "012", "c": "120", "d": "201"})
    clamped(rev, "fnSymmetricDirichletMk(0.3, 3)")
    assert np.ptp(value(rev, "x.siteLikelihoods()")) < 1e-12


@pytest.mark.parametrize(("states", "rows"), [(2, {"a": "01", "b": "01", "c": "11", "d": "10"}), (3, TRAITS)])
def test_an_infinite_alpha_is_the_mk_model(rev, states, rows):
    load(rev, rows)
    assert clamped(rev, f"fnSymmetricDirichletMk(Inf, {states})") == pytest.approx(clamped(rev, f"fnJC({states})"))


def test_edge_rate_posteriors_against_enumeration(rev):
    load(rev, {"a": "00", "b": "10", "c": "10", "d": "00"})
    clamped(rev, "fnF81(simplex(1, 3)), siteRates=v(0.5, 2.0), pInv=0.2, edgeRates=v(0.1, 1.0, 5.0)")
    tree, frequencies = value(rev, "tree"), np.array([0.25, 0.75])
    choices = np.array(list(itertools.product(range(3), repeat=tree.root)))
    lengths = np.array([0.1, 1, 5])[choices] * tree.arrays.length[:-1] / 0.8
    for site, column in enumerate(value(rev, "data").codes[value(rev, "data").rows(tree.names)].T, start=1):
        chance = sum(0.4 * enumerated(tree, f81(frequencies, lengths * r), frequencies, column) for r in (0.5, 2))
        chance += 0.2 * 0.25 * (not column.any())
        expected = [np.bincount(edge, chance) / chance.sum() for edge in choices.T]
        np.testing.assert_allclose(value(rev, f"x.edgeRateProbabilities(site={site})"), expected, rtol=1e-10)
        np.testing.assert_allclose(value(rev, f"x.edgeRateMeans({site})"), np.dot(expected, [0.1, 1, 5]), rtol=1e-10)


def test_site_likelihoods_add_up(rev):
    load(rev, TRAITS)
    models = "[fnJC(3), fnF81(simplex(1, 2, 5))], siteMatrices=TRUE"
    total = clamped(rev, f'{models}, siteRates=v(0.2, 1.0, 3.0), pInv=0.1, coding="variable"')
    sites, by_rate = value(rev, "x.siteLikelihoods()"), value(rev, "x.siteRateLikelihoods()")
    assert "left out: 1." in rev.notes
    assert (len(sites), by_rate.shape, sites.sum()) == (3, (3, 4), pytest.approx(total))
    np.testing.assert_allclose(logsumexp(value(rev, "x.siteMixtureLikelihoods()"), axis=1), sites)
    means = np.exp(by_rate - sites[:, None]) @ [0, 0.2, 1, 3] / 0.9
    np.testing.assert_allclose(value(rev, 'x.siteRates("weightedAverage")'), means)


def test_simulation_draws_each_allowed_pattern_as_often_as_it_should(rev):
    rev(TREE + "Q <- fnFreeBinary(v(1.0, 3.0), rescaled=FALSE); root <- simplex(1, 1)")
    rev('x ~ dnPhyloCTMC(tree, Q, rootFrequencies=root, edgeRates=v(0.1, 2.0), coding="variable", nSites=20000)')
    tree, q = value(rev, "tree"), np.array([[-1.0, 1], [3, -3]])
    matrices = np.array([(expm(q * t * 0.1) + expm(q * t * 2)) / 2 for t in tree.arrays.length[:-1]])
    columns = list(itertools.product(range(2), repeat=4))[1:-1]
    chances = np.array([enumerated(tree, matrices, np.full(2, 0.5), column) for column in columns])
    counts = np.bincount([8, 4, 2, 1] @ value(rev, "x").codes, minlength=16)
    assert chisquare(counts[1:-1], 20000 * chances / chances.sum()).pvalue > 0.001


def test_a_new_draw_keeps_the_gaps_of_the_data(rev):
    load(rev, DNA)
    clamped(rev, "fnJC(4)")
    rev("x.unclamp(); x.redraw()")
    drawn = value(rev, "x")
    assert drawn.names == list(DNA)
    assert np.argwhere(drawn.codes > 3).tolist() == [[0, 7]]


@pytest.mark.parametrize(
    "arguments",
    [
        "fnK80(k), siteRates=fnDiscretizeGamma(k, k, 4), pInv=p",
        "fnMixtureASRV([fnGammaASRV(fnJC(4), k), fnInvASRV(fnK80(k), p)])",
    ],
)
def test_a_run_logs_the_likelihood_that_the_prompt_gives(rev, arguments):
    load(rev, DNA)
    rev('k ~ dnExponential(1); p ~ dnBeta(2, 2); setOption("outputPrecision", "15")')
    rev("tree ~ dnUniformTopologyBranchLength(data.taxa(), branchLengthDistribution=dnExponential(10))")
    clamped(rev, arguments)
    rev("moves = [mvNNI(tree), mvBranchLengthScale(tree), mvScale(k), mvSlide(p)]")
    rev('mcmc(model(x), [mnFile(k, p, tree, filename="run.log", printgen=30)], moves).run(300)')
    for row in csv.DictReader((rev.folder / "run.log").read_text().splitlines(), delimiter="\t"):
        rev(f"k.setValue({row['k']}); p.setValue({row['p']})")
        rev(f'tree.setValue(readTrees(text="{row["tree"]}", treetype="non-clock")[1])')
        assert float(row["Likelihood"]) == pytest.approx(value(rev, "x.lnProbability()"), rel=1e-7)
    assert "Not compiled" not in rev.notes


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        (TRAITS, "fnJC(2)", "Character 2 of 'c' is 2, but the rate matrix has only 2 states"),
        (DNA, "fnJC(3)", "3 states, but DNA data have 4"),
        (DNA, 'fnJC(4), type="AA"', '4 states, but type="AA" has 20'),
        (DNA | {"cc": DNA["c"]}, "fnJC(4)", "'cc' is in the alignment but not in the tree"),
        (DNA, "fnJC(4), branchRates=v(1.0, 2.0)", "2 branchRates, but the tree has 5 branches"),
        (DNA, "[fnJC(4), fnK80(2)]", "Is siteMatrices missing"),
        (DNA, "[fnJC(4), fnJC(3)], siteMatrices=TRUE", "needs 4 states, not 3"),
        (DNA, "fnJC(4), siteRates=v(1.0, 2.0), siteRatesProbs=simplex(1, 1, 1)", "needs 2 elements, not 3"),
        (DNA, "fnJC(4), rootFrequencies=simplex(1, 1)", "needs 4 elements, not 2"),
        (DNA, 'fnJC(4), coding="nosingletons"', "for characters with 2 states"),
        (DNA, "fnGTR(simplex(1, 1, 1), simplex(1, 1, 1, 1))", "needs 6 elements, not 3"),
        (DNA, "fnFreeK(v(1.0, 2.0, 3.0))", "3 rates fill no matrix"),
        (DNA, "fnJC(100000)", "from 2 to 1024 states"),
        (DNA, "fnSymmetricDirichletMk(1, 30)", "Lower numCats"),
        (DNA, "fnJC(4), branchRates=Inf, nSites=3", "cannot work with the rate inf"),
        (DNA, "fnJC(4), nSites=1000000000", "too many"),
    ],
)
def test_faults_are_explained(rev, rows, arguments, message):
    load(rev, rows)
    with pytest.raises(RevError, match=message):
        clamped(rev, arguments)


UNOBSERVED = """taxa = [taxon("A"), taxon("B"), taxon("C"), taxon("D")]
tree ~ dnUniformTopologyBranchLength(taxa, branchLengthDistribution=dnExponential(10)); length := tree.treeLength()
for (i in 1:2) seq[i] ~ dnPhyloCTMC(tree, fnJC(4), nSites=500)
"""


def test_characters_that_are_not_clamped_leave_the_prior(rev):
    rev(UNOBSERVED + 'chain = mcmc(model(tree), [mnFile(length, filename="run.log", printgen=1)]); chain.run(10000)')
    lengths = np.loadtxt(rev.folder / "run.log", skiprows=1000)[:, -1]
    assert (lengths.mean(), lengths.var()) == pytest.approx((0.5, 0.05), rel=0.1)
    assert "'seq[2]' is not clamped" in rev.notes


@pytest.mark.parametrize(
    ("line", "monitors"),
    [
        ("same := seq[1].getNumInvariantSites()", ""),
        ("", ', [mnFile(seq[1].getNumInvariantSites(), filename="run.log")]'),
        ("", ', [mnJointConditionalAncestralState(tree, seq[1], filename="run.log")]'),
    ],
)
def test_characters_that_are_read_but_not_clamped_are_refused(rev, line, monitors):
    rev(UNOBSERVED + line)
    with pytest.raises(RevError, match=r"'seq\[1\]' has no move"):
        rev(f"mcmc(model(tree){monitors})")
