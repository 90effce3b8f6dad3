"""Simulation-based calibration of whole tree models: true values must rank uniformly among the posterior samples."""

import pytest
from scipy import stats

TAXA = 'for (i in 1:6) taxa[i] = taxon("t" + i)\n'
DATA = """
seq ~ dnPhyloCTMC(tree, Q, branchRates=clock, siteRates=rates, nSites=60, type="DNA")
seq.clamp(seq)
length := tree.treeLength()
"""
MODELS = {
    "unrooted GTR+G": """
        tree ~ dnUniformTopologyBranchLength(taxa, dnExponential(8))
        pi ~ dnDirichlet(rep(4, 4)); exchange ~ dnDirichlet(rep(4, 6)); Q := fnGTR(exchange, pi)
        shape ~ dnGamma(4, 4); rates := fnDiscretizeGamma(shape, shape, 4); clock <- 1
        moves = [mvNNI(tree, weight=2), mvSPR(tree, weight=2), mvBranchLengthScale(tree, weight=9), mvScale(shape)]
        moves.append(mvBetaSimplex(pi, weight=2)); moves.append(mvDirichletSimplex(exchange, alpha=20, weight=3))
    """,
    "birth-death with a strict clock": """
        birth ~ dnGamma(6, 3); death ~ dnGamma(3, 6)
        tree ~ dnBDP(birth, death, rootAge=1, taxa=taxa, condition="nTaxa")
        kappa ~ dnLognormal(1, 0.5); Q := fnK80(kappa); rates <- [1.0]; clock ~ dnGamma(4, 16)
        moves = [mvNarrow(tree), mvFNPR(tree), mvSubtreeScale(tree), mvNodeTimeSlideUniform(tree, weight=4)]
    """,
    "coalescent with automatic moves": """
        size ~ dnGamma(8, 50); tree ~ dnCoalescent(size, taxa); age := tree.rootAge()
        Q <- fnJC(4); rates <- [1.0]; clock <- 1
        moves = VectorMoves()
    """,
    "relaxed clock": """
        age ~ dnGamma(20, 20); tree ~ dnUniformTimeTree(age, taxa)
        mean_rate ~ dnGamma(8, 40); for (i in 1:10) clock[i] ~ dnExponential(1 / mean_rate)
        Q <- fnJC(4); rates <- [1.0]
        moves = [mvNNI(tree), mvNarrow(tree), mvFNPR(tree), mvNodeTimeSlideUniform(tree, weight=4), mvScale(age)]
    """,
}


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_ranks_are_uniform(model, rev):
    rev("seed(2)\n" + TAXA + model + DATA + "check = validationAnalysis(mcmc(model(seq), moves), 300)")
    rev("check.burnin(400, 50); check.run(1000)")
    check = rev.workspace.variables["check"].value
    chances = dict(zip(check.names, stats.kstest(check.ranks(), "uniform").pvalue, strict=True))
    assert "length" in chances and min(chances.values()) > 0.002 / len(chances), chances
