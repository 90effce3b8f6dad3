"""Mixtures of rates and of matrices over sites."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Bool, IntegerPos, Natural, Probability, RealPos, RealPositives, Simplex
from revlite.graph.call import Call, Choice, Stack, value_of
from revlite.graph.node import Node
from revlite.jit.kinds import Kernel
from revlite.language.declare import function
from revlite.library.distributions.discretised import discrete_gamma
from revlite.library.general.vectors import elements_of
from revlite.library.phylo.substitution.types import SiteModel, check_size, check_states
from revlite.phylo.substitution import dirichlet, mixture
from revlite.phylo.substitution.cubature import blank_cubature
from revlite.phylo.substitution.matrix import RateMatrix, blank
from revlite.phylo.substitution.mixture import SiteMixture, blank_mixture

NONE, ONE = np.zeros(0), np.ones(1)


@dataclass(frozen=True)
class Classes:
    """An operand that holds a mixture, with the sizes that its formula gives it."""

    operand: Any
    n_states: int
    n_classes: int
    n_branches: int = 1

    @classmethod
    def made_by(cls, kernel: Kernel, sizes: tuple[int, ...], *operands: Any) -> "Classes":
        out = blank_mixture(*sizes)
        return cls(Call(kernel, *operands, out, like=SiteMixture(out)), *sizes)

    @classmethod
    def of(cls, model: Any, root: Any = None) -> "Classes":
        """From a mixture or a matrix."""
        value = value_of(model)
        if isinstance(value, SiteMixture):
            return cls(model, value.n_states, value.n_classes)
        return cls.of_matrices(model, [value], ONE, root)

    @classmethod
    def of_matrices(cls, operand: Any, matrices: list[RateMatrix], weights: Any, root: Any) -> "Classes":
        """A class for each weight. With one weight and more matrices, these belong to the branches."""
        n_states, n_classes = matrices[0].n_states, len(value_of(weights))
        for matrix in matrices:
            check_states(matrix, "each matrix", n_states)
        if root is not None:
            check_size(root, "rootFrequencies", n_states)
        sizes = n_states, n_classes, len(matrices) // n_classes
        return cls.made_by(mixture.of_matrices, sizes, operand, weights, NONE if root is None else root)

    def with_rates(self, rates: Any = ONE, weights: Any = None, p_inv: Any = 0.0) -> "Classes":
        count = np.size(value_of(rates))
        sizes = self.n_states, self.n_classes * count, self.n_branches
        weights = equal_weights(count) if weights is None else weights
        return self.made_by(mixture.with_rates, sizes, self.operand, rates, weights, p_inv)

    @property
    def call(self) -> Call[SiteMixture]:
        return self.operand  # type: ignore[no-any-return]


def equal_weights(count: int) -> Any:
    return np.full(count, 1 / count)


@function("fnUnitMixture", example="fnUnitMixture(fnJC(2), rootFrequencies=simplex(1, 3), rate=2)")
def unit_mixture(
    model: Node[RateMatrix], rootFrequencies: Node[Simplex] | None = None, rate: Node[RealPos] | None = None
) -> Call[SiteMixture]:
    """A mixture of one class, with its own root frequencies and rate if these are given."""
    return Classes.of(model, rootFrequencies).with_rates(rate or ONE).call


@function("fnGammaASRV", example="fnJC(4) |> fnGammaASRV(alpha=0.5)")
def gamma_rates(
    submodel: Node[SiteModel], alpha: Node[RealPos], n: IntegerPos = 4, median: Bool = False
) -> Call[SiteMixture]:
    """A model whose rate varies among sites by a gamma distribution with mean 1, in `n` classes."""
    return Classes.of(submodel).with_rates(discrete_gamma(alpha, alpha, n, median)).call


@function("fnInvASRV", example="fnJC(4) |> fnGammaASRV(0.5) |> fnInvASRV(pInv=0.2)")
def invariable_sites(submodel: Node[SiteModel], pInv: Node[Probability]) -> Call[SiteMixture]:
    """A model in which a share of sites never change. The others speed up, so that the mean rate stays."""
    return Classes.of(submodel).with_rates(p_inv=pInv).call


@function("fnScale", example="fnScale(fnJC(4), 2.0).rate()")
def scaled(model: Node[SiteModel], rate: Node[RealPos]) -> Call[SiteMixture]:
    """A model with all its rates multiplied."""
    return Classes.of(model).with_rates(rate).call


@function("fnScale", example="fnScale(fnJC(4), v(0.5, 1.5)) |> fnMixtureASRV()")
def each_scaled(models: Node[SiteModel | list[SiteModel]], rates: Node[RealPositives]) -> Call[list[SiteMixture]]:
    """A model for each of the rates: the one model, or the one at the same place, multiplied by it."""
    parts = elements_of(models) if isinstance(models.value, list) else [models] * len(rates.value)
    check_size(rates, "rates", len(parts))
    return Stack(*(Classes.of(part).with_rates(Choice(rates, at + 1)).call for at, part in enumerate(parts)))


@function("fnMixtureASRV", example="fnMixtureASRV([fnGammaASRV(fnJC(4), 0.5), fnK80(4)], simplex(7, 3))")
def mixed(models: Node[list[SiteModel]], fractions: Node[Simplex] | None = None) -> Call[SiteMixture]:
    """Each site follows one of several models, which are equally likely unless `fractions` are given."""
    if not models.value:
        raise RevError("A mixture needs at least one model.")
    shares = fractions or equal_weights(len(models.value))
    check_size(shares, "fractions", len(models.value))
    whole, *others = map(Classes.of, elements_of(models))
    for at, part in enumerate(others, start=1):
        check_states(models.value[at], "each model", whole.n_states)
        sizes = whole.n_states, whole.n_classes + part.n_classes
        whole = Classes.made_by(mixture.joined, sizes, whole.operand, part.operand, shares, at)
    return (whole if others else whole.with_rates()).call


@function("fnSymmetricDirichletMk", example="fnSymmetricDirichletMk(alpha=2, numStates=2, numCats=5)")
def symmetric_dirichlet(alpha: Node[RealPos], numStates: Natural = 2, numCats: IntegerPos = 5) -> Call[SiteMixture]:
    """The Mk model in which each character has its own state frequencies, from a symmetric Dirichlet distribution.

    A small `alpha` makes change asymmetric, and `Inf` gives the plain Mk model. Two states have `numCats` equally
    probable classes. More states have a class for each way to share `numCats` + 1 draws among them.
    """
    if numCats > dirichlet.MAX_CLASSES:
        raise RevError(f"numCats is at most {dirichlet.MAX_CLASSES:,}, not {numCats:,}.")
    if not alpha.value > 0:
        raise RevError("'alpha' must be greater than 0.")
    if len(blank(numStates).q) == 2:
        return Classes.made_by(dirichlet.two_states, (2, numCats), alpha, np.zeros(numCats)).call
    counts = dirichlet.lattice(numStates, numCats + 1)
    return Classes.made_by(dirichlet.many_states, (numStates, len(counts)), alpha, blank_cubature(counts)).call
