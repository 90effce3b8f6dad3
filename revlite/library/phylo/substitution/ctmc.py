"""dnPhyloCTMC: characters that evolve down a tree."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Bool, Natural, Probability, RealPos, RealPositives, Simplex
from revlite.graph.call import Call, value_of
from revlite.graph.law import Law
from revlite.graph.node import AnyNode, Node
from revlite.jit import Rng
from revlite.language.declare import distribution
from revlite.language.workspace import Workspace
from revlite.library.phylo.examples import DATA, TREE
from revlite.library.phylo.substitution.matching import require_same_taxa
from revlite.library.phylo.substitution.mixtures import ONE, Classes, equal_weights
from revlite.library.phylo.substitution.types import SiteModel, check_size
from revlite.library.phylo.types import ALIGNMENT
from revlite.phylo.alignment import Alignment
from revlite.phylo.alphabet import Alphabet, alphabet_named
from revlite.phylo.likelihood import ledger, update
from revlite.phylo.likelihood.coding import Coding
from revlite.phylo.likelihood.hanging import CENTRE
from revlite.phylo.likelihood.patterns import Patterns
from revlite.phylo.likelihood.posterior import Posterior
from revlite.phylo.likelihood.simulation import MAX_CELLS, simulate
from revlite.phylo.likelihood.store import Inputs, Store
from revlite.phylo.likelihood.workspace import Pruning
from revlite.phylo.substitution.matrix import RateMatrix
from revlite.phylo.substitution.mixture import SiteMixture
from revlite.phylo.tree import Tree

DataType: TypeAlias = Literal[
    "DNA", "RNA", "AA", "Protein", "Codon", "Standard", "NaturalNumbers", "Binary", "Restriction"
]
CodingName: TypeAlias = Literal[
    "all",
    "variable",
    "informative",
    "noabsencesites",
    "nopresencesites",
    "nosingletonpresence",
    "nosingletonabsence",
    "nosingletons",
]
USUAL_TYPES = {4: "DNA", 20: "AA", 61: "Codon"}
MOST_LISTED = 12


@dataclass(eq=False)
class PhyloCTMC(Law[Alignment]):
    workspace: Workspace
    tree: Node[Tree]
    branch_rates: Any
    classes: Classes
    site_rates: Any  # crossed with the matrices in `classes`
    edge_rates: Any
    alphabet: Alphabet
    coding: Coding
    n_sites: int
    ambiguous_as_gap: bool
    matches_gaps: bool
    has_fixed_matrices: bool

    type = ALIGNMENT

    @property
    def operands(self) -> tuple[Any, ...]:
        return self.tree, self.branch_rates, self.classes.operand, self.edge_rates

    def inputs(self) -> Inputs:
        return _inputs(list(map(value_of, self.operands)))

    def checked_inputs(self) -> Inputs:
        """For what has no answer at impossible values. The density is then just 0."""
        tree, rates, model, edge_rates = inputs = self.inputs()
        numbers = {
            "branch length": tree.length,
            "rate": np.concatenate([rates, edge_rates, model.rate]),
            "entry of the rate matrix": np.abs(model.q),
            "weight or frequency": np.concatenate([model.weight, model.root.ravel(), model.invariable]),
        }
        for name, values in numbers.items():
            if (wrong := ~((values >= 0) & (values < update.LARGEST))).any():
                raise RevError(f"dnPhyloCTMC cannot work with the {name} {values[wrong][0]:g}.")
        return inputs

    def patterns(self, data: Alignment) -> Patterns:
        store = self.workspace.service(Store)
        return store.patterns(data, self.tree.value.taxa, self.classes.n_states, self.coding, self.ambiguous_as_gap)

    def density(self, x: Any) -> Call[float]:
        focus = x.latent if isinstance(x, Node) and x.is_stochastic and x.law is self else None
        return _Likelihood(self, self.patterns(value_of(x)), focus or CENTRE)

    def latent(self, value: Alignment, rng: Rng) -> int:
        """The focus: the node of the tree at which a sweep is working. Between moves there is none."""
        return CENTRE

    def posterior(self, data: Alignment) -> Posterior:
        """What `data` say about classes, states and edge rates, at the parameters' present values."""
        return self.workspace.service(Store).posterior(self.patterns(data), self.checked_inputs())

    def adopt(self, x: AnyNode, value: Alignment) -> Alignment:
        require_same_taxa(self.workspace, self.tree, value)
        barred = value.included_characters[self.patterns(value).of_site < 0] + 1
        if len(barred):
            listed = ", ".join(map(str, barred[:MOST_LISTED])) + ", ..." * (len(barred) > MOST_LISTED)
            self.workspace.sink.note(
                f'Warning: coding="{self.coding.name}" bars {len(barred)} of the {value.n_characters} characters '
                f"of '{x}', which are left out: {listed}."
            )
        return value

    def draw(self, rng: Rng) -> Alignment:
        taxa = self.tree.value.taxa
        if len(taxa) * self.n_sites > MAX_CELLS:
            raise RevError(
                f"{len(taxa)} taxa by {self.n_sites:,} sites are too many: the limit is {MAX_CELLS:,} cells."
            )
        return Alignment.from_codes(taxa, self.alphabet, self._simulate(rng, np.ones((len(taxa), self.n_sites), bool)))

    def draw_again(self, rng: Rng, old: Alignment) -> Alignment:
        """As many characters as there were, with the same cells unscored."""
        if not old.n_characters or {taxon.name for taxon in old.included_taxa} != set(self.tree.value.names):
            return self.draw(rng)
        patterns, taxa = self.patterns(old), self.tree.value.taxa
        before = old.codes[old.rows(self.tree.value.names)][:, old.included_characters[patterns.of_site >= 0]]
        gaps, missing = (self.matches_gaps & (before == code) for code in (old.alphabet.gap, old.alphabet.missing))
        alphabet = old.alphabet if old.alphabet.n_states == self.alphabet.n_states else self.alphabet
        codes = self._simulate(rng, ~(gaps | missing))
        codes[gaps], codes[missing] = alphabet.gap, alphabet.missing
        rows = [self.tree.value.tip(taxon.name) for taxon in old.included_taxa]
        return Alignment.from_codes([taxa[row] for row in rows], alphabet, codes[rows])

    def _simulate(self, rng: Rng, scored: Any) -> Any:
        if not scored.size:
            return np.zeros(scored.shape, np.uint16)
        tree, rates, model, edge_rates = self.checked_inputs()
        return simulate(rng, self.tree.value, tree.length[:-1] * rates, model, edge_rates, self.coding, scored)


def _inputs(values: list[Any]) -> Inputs:
    tree, branch_rates, mixture, edge_rates = values
    return tree.arrays, np.atleast_1d(branch_rates).astype(float), mixture.arrays, np.asarray(edge_rates, float)


class _Likelihood(Call[float]):
    """The interpreter borrows its memory from the store. A chain gets its own, when it first asks for a part of it."""

    def __init__(self, law: PhyloCTMC, patterns: Patterns, focus: AnyNode | int) -> None:
        self.store, self.patterns, self.is_fixed = law.workspace.service(Store), patterns, law.has_fixed_matrices

        @functools.cache
        def private() -> Pruning:
            tree, _, mixture, edge_rates = law.inputs()
            pool = law.workspace.service(Store).pool(law.workspace.options.cores)
            return Pruning(patterns, tree, mixture, len(edge_rates), pool, is_fixed=law.has_fixed_matrices)

        memory, entries = _Later(lambda: private().memory), _Later(lambda: private().ledger)
        super().__init__(update.evaluate, *law.operands, focus, memory, heavy=True)
        self.commit = Call(ledger.commit, entries)
        self.rollback = Call(ledger.rollback, entries, _Later(lambda: private().send.arrays))

    def apply(self, values: list[Any]) -> float:
        return self.store.ln_likelihood(self.patterns, _inputs(values[:4]), self.is_fixed)


@dataclass(eq=False)
class _Later:
    """An operand that is made only if a kernel is bound to it."""

    make: Callable[[], Any]

    @property
    def arrays(self) -> Any:
        return self.make()


def _matrix_classes(Q: Node[Any], root: Node[Any] | None, site_matrices: Node[Any] | None, n_branches: int) -> Classes:
    given, mixing = Q.value, False if site_matrices is None else site_matrices.value
    is_mixed = np.ndim(mixing) > 0 or bool(mixing)
    if isinstance(given, SiteMixture) and (root or is_mixed):
        raise RevError("A SiteMixtureModel has its own root frequencies and matrices. See fnUnitMixture.")
    if not isinstance(given, list):
        if is_mixed:
            raise RevError("siteMatrices needs a vector of matrices for Q.")
        return Classes.of(Q, root)
    if is_mixed and given:
        weights = site_matrices if np.ndim(mixing) else equal_weights(len(given))
        check_size(weights, "siteMatrices", len(given))
        return Classes.of_matrices(Q, given, weights, root)
    if len(given) != n_branches:
        raise RevError(f"Q has {len(given)} matrices, and the tree {n_branches} branches. Is siteMatrices missing?")
    if root is None:
        raise RevError("A matrix for each branch needs rootFrequencies.")
    return Classes.of_matrices(Q, given, ONE, root)


@distribution(
    "dnPhyloCTMC",
    example=TREE + DATA + "seq ~ dnPhyloCTMC(tree, fnJC(4), branchRates=0.1)\nseq.clamp(data); seq.lnProbability()",
)
def phylo_ctmc(
    workspace: Workspace,
    tree: Node[Tree],
    Q: Node[SiteModel | list[RateMatrix]],
    rootFrequencies: Node[Simplex] | None = None,
    branchRates: Node[RealPos | RealPositives] | None = None,
    siteMatrices: Node[Simplex | Bool] | None = None,
    siteRates: Node[RealPositives] | None = None,
    siteRatesProbs: Node[Simplex] | None = None,
    pInv: Node[Probability] | None = None,
    nSites: Natural = 0,
    type: DataType | None = None,
    treatAmbiguousAsGap: Bool = False,
    coding: CodingName = "all",
    storeInternalNodes: Bool = False,
    gapMatchClamped: Bool = True,
    *,
    edgeRates: Node[RealPositives] | None = None,
) -> Law[Alignment]:
    """Characters that evolve independently down a tree, by a continuous-time Markov chain.

    `Q` is a rate matrix, a site mixture, or a vector of matrices: one for each branch, or classes of sites if
    `siteMatrices` gives their weights or is TRUE. `branchRates` is one rate, or one for each branch. Sites fall into
    the classes `siteRates`, with equal weights or `siteRatesProbs`, and a share `pInv` never change. With
    `edgeRates`, each character draws one of these rates on each branch. `coding` names the characters that could
    have been recorded. Until it is clamped, the variable holds `nSites` simulated characters of the given `type`.
    """
    if storeInternalNodes:
        raise RevError("storeInternalNodes=TRUE is not supported yet.")
    if not tree.value.has_lengths or tree.value.n_nodes < 2:
        raise RevError("The tree has no branch lengths. treeAssembly(topology, lengths) gives it some.")
    if not tree.random and (lengths := tree.value.arrays.length).min() < 0:
        raise RevError(f"The branch above node {lengths.argmin() + 1} has the negative length {lengths.min():g}.")
    n_branches = tree.value.n_nodes - 1
    if branchRates and np.ndim(branchRates.value) and np.size(branchRates.value) != n_branches:
        raise RevError(f"There are {np.size(branchRates.value)} branchRates, but the tree has {n_branches} branches.")
    site_rates = siteRates if siteRates and len(siteRates.value) else ONE
    if siteRatesProbs:
        check_size(siteRatesProbs, "siteRatesProbs", len(value_of(site_rates)))
    classes = _matrix_classes(Q, rootFrequencies, siteMatrices, n_branches)
    if site_rates is not ONE or pInv:
        classes = classes.with_rates(site_rates, siteRatesProbs, pInv or 0.0)
    states = classes.n_states
    alphabet = alphabet_named(type or USUAL_TYPES.get(states, "Standard"), states)
    if alphabet.n_states != states:
        raise RevError(f'The rate matrix has {states} states, but type="{type}" has {alphabet.n_states}.')
    edge_rates = edgeRates if edgeRates and len(edgeRates.value) else ONE
    settings = alphabet, Coding.named(coding, states), nSites, treatAmbiguousAsGap, gapMatchClamped, not Q.random
    return PhyloCTMC(workspace, tree, branchRates or ONE, classes, site_rates, edge_rates, *settings)
