"""What a dnPhyloCTMC variable can say about its sites and edges."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import MatrixReal, Natural, RealPositives, Reals
from revlite.graph.call import element_at, value_of
from revlite.jit import Cube, Matrix
from revlite.language.declare import action, method
from revlite.language.signature import Stochastic
from revlite.language.workspace import Workspace
from revlite.library.phylo.examples import DATA, TREE
from revlite.library.phylo.substitution.ctmc import PhyloCTMC
from revlite.phylo.alignment import Alignment
from revlite.phylo.likelihood.posterior import Posterior
from revlite.phylo.likelihood.simulation import draw_rows

SITES = TREE + DATA + "seq ~ dnPhyloCTMC(tree, fnJC(4), siteRates=v(0.02, 0.3)); seq.clamp(data)\n"
EDGES = TREE + DATA + "seq ~ dnPhyloCTMC(tree, fnJC(4), edgeRates=v(0.02, 0.3)); seq.clamp(data)\n"


def ctmc_of(variable: Stochastic[Any]) -> PhyloCTMC:
    if not isinstance(variable.law, PhyloCTMC):
        raise RevError(f"'{variable}' is not drawn from dnPhyloCTMC.")
    return variable.law


def posterior_of(variable: Stochastic[Any]) -> Posterior:
    """For questions that only possible data can answer."""
    posterior = ctmc_of(variable).posterior(variable.value)
    if not np.isfinite(posterior.ln_likelihood):
        raise RevError(f"The data of '{variable}' are impossible at the present values of its parameters.")
    return posterior


def _with_invariable_first(variable: Stochastic[Any], arrange: Callable[[Cube], Any]) -> Matrix:
    """`arrange` turns the shares, as `[site, matrix, rate]`, into columns."""
    law = ctmc_of(variable)
    posterior = law.posterior(variable.value)
    shares = posterior.ln_site_shares()
    n_rates = len(value_of(law.site_rates))
    columns = arrange(shares[:, :-1].reshape(len(shares), law.classes.n_classes // n_rates, n_rates))
    return np.column_stack([shares[:, -1], columns]) if posterior.model.invariable.any() else np.asarray(columns)


@method("siteLikelihoods", example=SITES + "seq.siteLikelihoods()")
def site_likelihoods(variable: Stochastic[Alignment]) -> Reals:
    """The log likelihood of each character that counts, in their order."""
    return np.asarray(np.logaddexp.reduce(ctmc_of(variable).posterior(variable.value).ln_site_shares(), axis=1))


@method("siteRateLikelihoods", example=SITES + "seq.siteRateLikelihoods()")
def rate_likelihoods(variable: Stochastic[Alignment]) -> MatrixReal:
    """For each character and each of `siteRates`, the log of its weight times its likelihood.

    Invariable sites, if there are any, have a first column.
    """
    return _with_invariable_first(variable, lambda shares: np.logaddexp.reduce(shares, axis=1))


@method("siteMixtureLikelihoods", example=SITES + "seq.siteMixtureLikelihoods()")
def class_likelihoods(variable: Stochastic[Alignment]) -> MatrixReal:
    """As `siteRateLikelihoods`, with a column for each matrix within each rate."""
    return _with_invariable_first(variable, lambda shares: np.hstack([*shares.transpose(2, 0, 1)]))


@action("siteRates", example=SITES + 'seq.siteRates("weightedAverage")')
def site_rates(
    workspace: Workspace,
    variable: Stochastic[Alignment],
    estimateMethod: Literal["sampling", "weightedAverage"] = "sampling",
) -> RealPositives:
    """Each character's rate given the data: a draw, or the mean."""
    posterior = posterior_of(variable)
    sites = posterior.work.patterns.of_site
    chances, rates = posterior.class_probabilities(sites[sites >= 0]), np.append(posterior.model.rate, 0.0)
    return rates[draw_rows(workspace.rng, chances)] if estimateMethod == "sampling" else chances @ rates


def _edge_posterior(variable: Stochastic[Any], site: int) -> Matrix:
    posterior = posterior_of(variable)
    pattern = element_at(posterior.work.patterns.of_site, site)
    if pattern < 0:
        raise RevError(f"Character {site} is barred by the coding.")
    return posterior.edge_rate_probabilities(pattern)


@method("edgeRateProbabilities", example=EDGES + "seq.edgeRateProbabilities(site=3)[1]")
def edge_rate_probabilities(variable: Stochastic[Alignment], site: Natural = 1) -> MatrixReal:
    """A row for each branch: the chance of each of `edgeRates` given one of the included characters."""
    return np.minimum(_edge_posterior(variable, site), 1.0)


@method("edgeRateMeans", example=EDGES + "seq.edgeRateMeans(site=3)")
def edge_rate_means(variable: Stochastic[Alignment], site: Natural = 1) -> RealPositives:
    """For each branch, the mean of `edgeRates` given one of the included characters."""
    return np.asarray(_edge_posterior(variable, site) @ value_of(ctmc_of(variable).edge_rates))
