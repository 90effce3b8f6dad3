"""Birth-death priors on time trees, with and without fossils."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Natural, Probability, RealPos
from revlite.graph.call import Call, value_of
from revlite.graph.law import Law
from revlite.graph.node import AnyNode, Node
from revlite.jit import Matrix, Rng
from revlite.language.declare import distribution
from revlite.language.signature import Also
from revlite.language.workspace import Workspace
from revlite.library.phylo.examples import FOSSIL_TAXA, TAXA
from revlite.library.phylo.priors.laws import TimeTreeLaw, with_tree_d_and_r
from revlite.library.phylo.priors.timelines import Chances, Rates, Times, episodes, epoch_table, events, piecewise
from revlite.library.phylo.types import TimeTree
from revlite.phylo.clades import members_of
from revlite.phylo.priors.birth_death import (
    blank_memo,
    count_unsampled,
    ln_birth_death,
    ln_diversified,
    ln_incomplete,
    setting,
)
from revlite.phylo.priors.birth_death_draws import birth_death_histories, is_tractable
from revlite.phylo.priors.history import History
from revlite.phylo.priors.tips import TipAges, draw_tip_ages
from revlite.phylo.taxa import Clade, Taxon
from revlite.phylo.tree import Tree

Strategy: TypeAlias = Literal["uniform", "diversified"]
Condition: TypeAlias = Literal["time", "survival", "nTaxa"]


@dataclass(kw_only=True, eq=False)
class BirthDeath(TimeTreeLaw):
    epochs: Call[Matrix]
    condition: str
    diversified: AnyNode | None = None  # the share of species sampled, if they were chosen to be as distinct as can be
    incomplete: Sequence[Clade] = ()

    def ln_density(self, x: Any, tips: TipAges) -> Call[float]:
        given = setting(len(self.taxa), self.origin is not None, self.condition)
        memo = blank_memo(2 * len(self.taxa) - 1, self.epochs.operands[-1])
        density: Call[float] = Call(ln_birth_death, x, tips, self.epochs, self.root_age or self.origin, given, memo)
        if self.diversified:
            density = Call(ln_diversified, x, self.epochs, self.diversified, density)
        if self.incomplete:
            members = np.array([members_of(value_of(x), clade) for clade in self.incomplete])
            missing = np.array([clade.missing for clade in self.incomplete])
            density = Call(ln_incomplete, x, self.epochs, members, missing, given, density)
        return density

    def histories(self, rng: Rng, start: float) -> Callable[[], History]:
        tips = np.zeros(len(self.taxa)) if self.living else draw_tip_ages(rng, self.taxa, start)
        unsampled = count_unsampled(len(tips), self.diversified.value) if self.diversified else 0.0
        return birth_death_histories(rng, self.epochs.value, tips, start, self.origin is not None, unsampled)

    def simulates_exactly(self, tree: Tree) -> bool:
        return super().simulates_exactly(tree) and not self.incomplete and is_tractable(tree.arrays.age[: tree.n_tips])


@with_tree_d_and_r("BDP BirthDeath", "lambda=1, rootAge=2")
@distribution("dnBDP", "dnBirthDeath", example=TAXA + "tree ~ dnBDP(lambda=1, mu=0.5, rootAge=3, taxa=taxa); tree")
def birth_death(
    workspace: Workspace,
    *,
    lambda_: Node[RealPos],
    mu: Node[RealPos] = 0.0,  # type: ignore[assignment]
    rho: Node[Probability] = 1.0,  # type: ignore[assignment]
    rootAge: Node[RealPos],
    samplingStrategy: Strategy = "uniform",
    condition: Condition = "time",
    taxa: list[Taxon],
    incompleteClades: list[Clade] | None = None,
) -> Law[Tree]:
    """Lineages split at rate `lambda` and die at rate `mu`; a share `rho` of the living is sampled. mu=0 is Yule's.

    The sample is random, or if "diversified" lacks only the youngest splits. Each of `incompleteClades` lacks as many
    species as its `missing` says. The density is conditioned on the root's age alone ("time"), on the "survival" of
    both of the root's lineages, or on the number of taxa ("nTaxa").
    """
    return episodic_birth_death(
        workspace,
        lambdaRates=lambda_,
        muRates=mu,
        rho=rho,
        rootAge=rootAge,
        samplingStrategy=samplingStrategy,
        condition=condition,
        taxa=taxa,
        incompleteClades=incompleteClades,
    )


@with_tree_d_and_r("EpisodicBirthDeath EBDP", "lambdaRates=1, muRates=0.5, rootAge=2")
@distribution(
    "dnEpisodicBirthDeath",
    "dnEBDP",
    example=TAXA + "tree ~ dnEBDP(lambdaRates=[2, 0.5], lambdaTimes=1, muRates=0.1, rootAge=3, taxa=taxa); tree",
)
def episodic_birth_death(
    workspace: Workspace,
    *,
    lambdaRates: Rates,
    lambdaTimes: Times = None,
    muRates: Rates,
    muTimes: Times = None,
    rho: Node[Probability] = 1.0,  # type: ignore[assignment]
    rootAge: Node[RealPos],
    samplingStrategy: Strategy = "uniform",
    condition: Condition = "time",
    taxa: list[Taxon],
    incompleteClades: list[Clade] | None = None,
    initialTree: TimeTree | None = None,
) -> Law[Tree]:
    """As `dnBDP`, with rates that change at the given ages. The ages ascend, and the first rate is the youngest."""
    diversified = samplingStrategy == "diversified"
    return BirthDeath(
        taxa=taxa,
        root_age=rootAge,
        living=True,
        initial=initialTree,
        epochs=epoch_table(
            episodes("lambdaRates", lambdaRates, lambdaTimes, workspace.sink),
            episodes("muRates", muRates, muTimes, workspace.sink),
            catch=piecewise("rho", 1.0 if diversified else rho),
        ),
        condition=condition,
        diversified=rho if diversified else None,
        incomplete=incompleteClades or (),
    )


@with_tree_d_and_r(
    "FBDP FossilizedBirthDeath BDSTP BirthDeathSamplingTreatment", "originAge=3, lambda=1, mu=0.5, psi=0.1, rho=1"
)
@distribution(
    "dnFBDP",
    "dnFossilizedBirthDeath",
    "dnFossilizedBirthDeathProcess",
    "dnSerialSampledBirthDeath",
    "dnBDSTP",
    "dnBirthDeathSamplingTreatment",
    example=FOSSIL_TAXA + "tree ~ dnFBDP(originAge=5, lambda=1, mu=0.5, psi=0.2, rho=1, taxa=taxa); tree",
)
def fossilized_birth_death(
    *,
    rootAge: Node[RealPos] | None = None,
    lambda_: Rates,
    mu: Rates,
    phi: Annotated[Rates, Also("psi")],
    timeline: Times = None,
    lambdaTimeline: Annotated[Times, Also("lambdaTimes")] = None,
    muTimeline: Annotated[Times, Also("muTimes")] = None,
    phiTimeline: Annotated[Times, Also("psiTimeline", "psiTimes")] = None,
    PhiTimeline: Annotated[Times, Also("rhoTimeline")] = None,
    condition: Literal["time", "survival", "sampling"] = "time",
    taxa: list[Taxon],
    initialTree: TimeTree | None = None,
    ageCheckPrecision: Natural = 4,
    Lambda: Chances | None = None,
    Mu: Chances | None = None,
    MuTimeline: Times = None,
    Phi: Annotated[Chances, Also("rho")],
    R: Chances | None = None,
    r: Chances = 0.0,  # type: ignore[assignment]
    rTimeline: Times = None,
    originAge: Annotated[Node[RealPos] | None, Also("origin")] = None,
) -> Law[Tree]:
    """Lineages split at rate `lambda`, die at rate `mu` and leave fossils at rate `phi`.

    The process starts from two lineages at `rootAge`, or from one at `originAge`, and a share `Phi` of the living is
    sampled. A lineage that leaves a fossil is removed with chance `r`, and may otherwise be an ancestor of later
    samples. A vector of rates changes at the ages in its own timeline, or else in `timeline`, with the youngest rate
    first. At such ages a mass extinction may kill the share `Mu`, and further elements of `Phi` are shares that are
    sampled, and then removed with chance `R`.
    The density is conditioned on the start alone ("time"), on a living sample ("survival") or on any ("sampling").
    """
    if (rootAge is None) == (originAge is None):
        raise RevError("Give either 'rootAge' or 'originAge'.")
    if Lambda and (Lambda.random or np.any(Lambda.value)):
        raise RevError("Bursts of births are not supported, so 'Lambda' must be 0.")
    if condition == "survival" and not Phi.random and not np.any(Phi.value):
        raise RevError('With rho=0 no living taxon is sampled, so "survival" is impossible. Use condition="sampling".')
    return BirthDeath(
        taxa=taxa,
        root_age=rootAge,
        origin=originAge,
        with_ancestors=r.random or bool(np.any(np.less(r.value, 1))),
        initial=initialTree,
        age_digits=ageCheckPrecision,
        epochs=epoch_table(
            piecewise("lambda", lambda_, lambdaTimeline, timeline),
            piecewise("mu", mu, muTimeline, timeline),
            piecewise("phi", phi, phiTimeline, timeline),
            piecewise("r", r, rTimeline, timeline),
            events("Mu", Mu, MuTimeline or timeline),
            piecewise("Phi", Phi, PhiTimeline, timeline),
            events("R", R, PhiTimeline or timeline),
        ),
        condition=condition,
    )
