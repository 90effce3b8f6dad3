"""With no data, a chain must agree with direct draws from the tree prior, whichever move does most of the work."""

import numpy as np
import pytest

from revlite.maths.diagnostics import standard_error

LIVING = 'taxa = [taxon("A"), taxon("B"), taxon("C"), taxon("D"), taxon("E")]\n'
DATED = 'taxa = [taxon("A"), taxon("B"), taxon("C", age=0.3), taxon("D", age=0.3), taxon("E", age=1.0)]\n'
FOSSILS = "lambda=0.9, mu=0.4, psi=0.5, rho=0.6, taxa=taxa"
PIECES = "[dfExponential(3, 1, 0, 0.8), dfLinear(1, 2, 0.8, 2), dfConstant(0.7)], changePoints=[0.8, 2.0]"

# Each prior: its taxa, its distribution, and which of the root and the ancestors a move may change.
PRIORS = {
    "uniform": (LIVING, "dnUniformTimeTree(2, taxa)", ""),
    "yule": (LIVING, "dnBDP(lambda=1.5, rootAge=2, taxa=taxa)", ""),
    "birth_death": (LIVING, "dnBDP(lambda=1.5, mu=2, rho=0.4, rootAge=2, taxa=taxa)", ""),
    "diversified": (LIVING, 'dnBDP(lambda=1, mu=0.5, rho=0.4, rootAge=2, samplingS="diversified", taxa=taxa)', ""),
    "episodic": (LIVING, "dnEBDP([0.3, 2], 0.7, [0.1, 1], 1.2, rootAge=2, taxa=taxa)", ""),
    "constrained": (LIVING, 'dnConstrainedTopology(dnUniformTimeTree(2, taxa), [clade("A", "C", "E")])', ""),
    "fossils_from_root": (DATED, f"dnFBDP(rootAge=2.5, {FOSSILS})", "ancestors"),
    "fossils": (DATED, f"dnFBDP(origin=4, {FOSSILS})", "root ancestors"),
    "treatment": (DATED, f"dnBDSTP(origin=4, r=[0.6, 0.2], timeline=[0.7], Mu=[0.5], {FOSSILS})", "root ancestors"),
    "coalescent": (DATED, "dnCoalescent(1, taxa)", "root"),
    "skyline": (DATED, "dnCoalescentSkyline([2, 0.5], events_per_interval=[2, 2], taxa=taxa)", "root"),
    "linear_skyline": (LIVING, 'dnCoalescentSkyline([2, 0.5], [1.0], model="linear", taxa=taxa)', "root"),
    "demography": (DATED, f"dnCoalescentDemography({PIECES}, taxa=taxa)", "root"),
}
# Each move: its call without the closing bracket, and what it needs.
MOVES = {
    "narrow": ("mvNarrow(tree", ""),
    "nni": ("mvNNI(tree", ""),
    "fnpr": ("mvFNPR(tree", ""),
    "gpr": ("mvGPR(tree", ""),
    "slide": ("mvNodeTimeSlideUniform(tree", ""),
    "beta": ("mvNodeTimeSlideBeta(tree, delta=4, offset=1", ""),
    "node_scale": ("mvNodeTimeScale(tree, lambda=3", ""),
    "subtree": ("mvSubtreeScale(tree", ""),
    "tree_scale": ("mvTreeScale(tree, delta=1.5", ""),
    "rate_shift": ("mvRateAgeBetaShift(tree, rates, delta=3", ""),
    "rate_slide": ("mvNodeRateTimeSlideUniform(tree, rates", ""),
    "root_uniform": ("mvRootTimeSlideUniform(tree, 6", "root"),
    "root_slide": ("mvRootTimeSlide(tree, delta=3", "root"),
    "root_scale": ("mvRootTimeScaleBactrian(tree", "root"),
    "guided": ("mvParsimonySPR(tree", ""),
    "guided_rates": ("mvParsimonySPR(tree, rates", ""),
    "jump": ("mvCladeJump(tree, scouting=0.05", ""),
    "jump_rates": ("mvCladeJump(tree, rates, scouting=0.05", ""),
    "collapse": ("mvCollapseExpandFossilBranch(tree", "ancestors"),
}
# Made-up characters that guide the moves and are then ignored. Most changes are on the branch to A.
ROWS = {"A": "AAACA" + "T" * 40, "B": "AACAA", "C": "CACAC", "D": "CCAAC", "E": "ACACA"}
DATED_FIGURES = """
for (i in 1:8) rates[i] ~ dnExponential(1)
seq ~ dnPhyloCTMC(tree, fnJC(4), branchRates=rates); seq.clamp(readDiscreteCharacterData("rows.fasta"))
figures[1] := ln(tree.rootAge())
figures[2] := ln(tree.treeLength())
figures[3] := ln(tmrca(tree, clade("A", "B")))
figures[4] := ifelse(tree.containsClade(clade("A", "B")), 1.0, 0.0)
figures[5] := ifelse(tree.containsClade(clade("A", "B", "C", "D")), 1.0, 0.0)
figures[6] := ifelse(tree.containsClade(clade("C", "E")), 1.0, 0.0)
figures[7] := 1.0 * tree.numSampledAncestors()
"""
PAIRS = [(prior, move) for prior in PRIORS for move in MOVES if MOVES[move][1] in PRIORS[prior][2]]
QUICK = {"fossils", ("coalescent", "nni"), ("uniform", "tree_scale"), ("episodic", "gpr"), ("skyline", "subtree")}
QUICK |= {("uniform", "guided"), ("coalescent", "guided_rates"), ("uniform", "jump_rates")}


def sampled(rev, moves, generations, options=""):
    listed = "".join(f"moves.append({move})\n" for move in moves)
    rev(f'moves = VectorMoves()\n{listed}log = mnFile(figures, filename="run.log", printgen=1)')
    rev(f"chain = mcmc(model(figures), [log], moves{options}); chain.run({generations})")
    return np.loadtxt(rev.folder / "run.log", skiprows=100)[:, 4:]


def drawn(rev, count):
    text = rev(f"for (i in 1:{count}) {{ tree.redraw(); print(figures) }}")
    return np.loadtxt(text.splitlines(), delimiter=",")


def assert_same_means(chain, expected, errors=0.0):
    errors = np.hypot(errors, np.nan_to_num([standard_error(column) for column in chain.T]))
    assert np.all(np.abs(chain.mean(axis=0) - expected) <= 4.5 * errors + 1e-5), (chain.mean(axis=0), expected)


@pytest.fixture(scope="module")
def draws():
    """By prior and number, as many moves are checked against the same ones."""
    return {}


def declare_dated(rev, taxa, law):
    (rev.folder / "rows.fasta").write_text("".join(f">{name}\n{row:A<45}\n" for name, row in ROWS.items()))
    rev(f"{taxa}tree ~ {law}{DATED_FIGURES}figures[8] := ln(rates[1] * rates[7])")


def check_dated(rev, draws, prior, moves, size):
    taxa, law, _ = PRIORS[prior]
    declare_dated(rev, taxa, law)
    if (prior, size) not in draws:
        draws[prior, size] = drawn(rev, size)[:, :-1]
    direct, chain = draws[prior, size], sampled(rev, moves, 3 * size, ", likelihoodHeat=0")
    assert_same_means(chain[:, :-1], direct.mean(axis=0), direct.std(axis=0) / size**0.5)
    assert_same_means(chain[:, -1:], -2 * np.euler_gamma)


def with_helpers(prior, move):
    """The move under test, and a few others that let the chain reach every tree."""
    helpers = [MOVES[name] for name in ("narrow", "slide", "root_scale", "collapse")]
    moves = [f"{call})" for call, needs in helpers if needs in PRIORS[prior][2]]
    return [f"{MOVES[move][0]}, weight=25)", *moves, "mvVectorSingleElementScale(rates, lambda=4, weight=5)"]


@pytest.mark.parametrize(("prior", "move"), [pair for pair in PAIRS if QUICK & {pair, pair[0]}])
def test_a_move_keeps_a_time_tree_prior(rev, draws, prior, move):
    check_dated(rev, draws, prior, with_helpers(prior, move), 1200)


@pytest.mark.slow
@pytest.mark.parametrize(("prior", "move"), PAIRS)
def test_every_move_keeps_every_time_tree_prior(rev, draws, prior, move):
    check_dated(rev, draws, prior, with_helpers(prior, move), 6000)


@pytest.mark.parametrize("prior", [pytest.param(p, marks=[] if p in QUICK else pytest.mark.slow) for p in PRIORS])
def test_automatic_moves_keep_a_time_tree_prior(rev, draws, prior):
    check_dated(rev, draws, prior, [], 1200)


def test_a_rate_that_makes_up_for_a_regrafted_stem_keeps_its_prior(rev):
    """The branches to the n tips of a coalescent have a mean length of 2 / n."""
    declare_dated(rev, LIVING, "dnCoalescent(1, taxa)")
    rev("clear(figures); figures := [tree.branchLength(1), rates[1], tree.branchLength(1) * rates[1]]")
    moves = ["mvParsimonySPR(tree, rates, weight=100)", "mvTreeScale(tree, delta=2)", "mvScale(rates[1], lambda=3)"]
    assert_same_means(sampled(rev, moves, 4000, ", likelihoodHeat=0"), [0.4, 1, 0.4])


@pytest.mark.parametrize("move", ["mvFossilTimeSlideUniform(tree, delta=3)", 'mvFossilTipTimeUniform(tree, tip="C")'])
def test_a_fossil_age_follows_its_density(rev, move):
    """The coalescent integrates to 1 whatever the ages of its tips, so a tip is uniform within its range."""
    rev('tree ~ dnCoalescent(1, [taxon("A"), taxon("B"), taxon("C", min=0.1, max=2.1)])')
    rev('age := tmrca(tree, clade("C")); figures := [age, age * age]')
    moves = [move, "mvNarrow(tree)", "mvNodeTimeSlideUniform(tree)", "mvRootTimeScaleBactrian(tree)"]
    assert_same_means(sampled(rev, moves, 10000), [1.1, 1.1**2 + 2**2 / 12])


def test_the_root_age_variable_keeps_its_prior_when_only_the_tree_scales_it(rev):
    rev(LIVING + 'root ~ dnGamma(4, 2); tree ~ dnBDP(1, 0.5, rootAge=root, condition="nTaxa", taxa=taxa)')
    rev("figures := [root, tree.rootAge()]")
    moves = ["mvTreeScale(tree, root, 2.0, weight=3)", "mvNodeTimeSlideUniform(tree, weight=3)"]
    assert_same_means(sampled(rev, moves, 5000), [2, 2])


def test_one_move_shifts_several_vectors_of_rates(rev):
    rev(LIVING + "tree ~ dnUniformTimeTree(1, taxa); for (i in 1:8) { a[i] ~ dnGamma(3, 1); b[i] ~ dnGamma(5, 1) }")
    rev("figures := [tree.treeLength(), sum(a), sum(b)]; shift = mvRateAgeProposal(tree, alpha=5, weight=10)")
    rev("shift.addRates(a); shift.addRates(b)")
    scales = [f"mvVectorSingleElementScale({name}, lambda=2, weight=5)" for name in "ab"]
    assert_same_means(sampled(rev, ["shift", "mvNarrow(tree)", *scales], 5000), [3.5, 24, 40])


@pytest.mark.parametrize("move", ["mvNNI", "mvSPR", "mvSubtreeSwap"])
@pytest.mark.parametrize(
    ("options", "expected"),
    [("", [1 / 7, 3 / 35]), (', outgroup=clade("E", "F")', [1 / 5, 1 / 5]), (", rooted=TRUE", [1 / 9, 1 / 21])],
)
def test_a_move_keeps_all_topologies_equally_likely(rev, move, options, expected):
    """A clade's chance is the number of topologies within it, times that of the rest, over that of all."""
    rev(f'{LIVING}taxa[6] = taxon("F"); tree ~ dnUniformTopology(taxa{options})')
    rev('figures[1] := ifelse(tree.containsClade(clade("A", "B")), 1.0, 0.0)')
    rev('figures[2] := ifelse(tree.containsClade(clade("A", "B", "C")), 1.0, 0.0)')
    assert_same_means(sampled(rev, [f"{move}(tree, weight=20)"], 5000), expected)


def test_scaling_branches_keeps_their_prior(rev):
    rev(LIVING + "tree ~ dnUniformTopologyBranchLength(taxa, branchLengthDistribution=dnGamma(2, 10))")
    rev("figures := [tree.treeLength(), tree.branchLength(7)]")
    assert_same_means(sampled(rev, ["mvBranchLengthScale(tree, 2, weight=10)", "mvSPR(tree)"], 4000), [1.4, 0.2])


@pytest.mark.parametrize(("hastings", "expected"), [("TRUE", [1 / 4, 2 / 4]), ("FALSE", [1 / 3, 1 / 3])])
def test_data_weigh_the_trees_of_an_empirical_prior(rev, hastings, expected):
    rev('trees <- readTrees(text="((a:9,b:9):1,c:10); ((a:1,b:1):1,c:2); ((c:1,b:1):1,a:2); (b:1,(c:0.5,a:0.5):0.5);")')
    rev("tree ~ dnEmpiricalTree(treeTrace(trees, burnin=1)); x ~ dnUniform(0, tree.rootAge()); x.clamp(0.5)")
    rev('figures[1] := ifelse(tree.containsClade(clade("b", "c")), 1.0, 0.0)')
    rev('figures[2] := ifelse(tree.containsClade(clade("a", "c")), 1.0, 0.0)')
    assert_same_means(sampled(rev, [f"mvEmpiricalTree(tree, {hastings})"], 4000), expected)
