"""MCMC, with or without heated chains."""

import math
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Bool, IntegerPos, Natural, Probabilities, Probability, RealPos, String
from revlite.graph.model import Model
from revlite.inference.analyses.mcmc import MCMC, MCMCMC, Mcmc
from revlite.inference.analyses.power import PowerPosterior
from revlite.inference.analyses.replicates import Replicated
from revlite.inference.analyses.stopping import Rule
from revlite.inference.deferred import Move
from revlite.inference.monitors import Monitor
from revlite.inference.results.acceptance import operator_summary
from revlite.inference.results.digest import MOST_ROWS
from revlite.inference.running.job import Setup
from revlite.inference.running.stages import Saving
from revlite.inference.swaps import Swapping
from revlite.inference.tempering import Tempering
from revlite.language.declare import action, procedure
from revlite.language.workspace import Workspace
from revlite.library.analyses.examples import CHAIN, COIN
from revlite.library.analyses.sites import Schedule, at_most, introduced, prepared, seed_of, site_of

Combine: TypeAlias = Literal["none", "sequential", "mixed"]
MOST_RUNS = MOST_CHAINS = 200
USUAL_CHAINS, USUAL_DELTA_HEAT = 4, 0.2


@procedure("mcmc", result=lambda *_: MCMC, example=CHAIN + "chain.run(2000)")
def mcmc(
    workspace: Workspace,
    model: Model,
    monitors: list[Monitor] | None = None,
    moves: list[Move] | None = None,
    moveschedule: Schedule = "random",
    nruns: IntegerPos = 1,
    combine: Combine = "none",
    ntries: Natural = 1000,
    priorHeat: RealPos = 1.0,
    likelihoodHeat: RealPos = 1.0,
    posteriorHeat: RealPos = 1.0,
) -> Mcmc:
    """An analysis that samples the model. A free node with no move gets automatic ones, unless `setValue` fixed it.

    `nruns` replicates run side by side, and log to `a_run_1.log` and so on; `combine` joins those in `a.log`.
    """
    heats = {"prior_heat": priorHeat * posteriorHeat, "likelihood_heat": likelihoodHeat * posteriorHeat}
    setup, remarks = prepared(workspace, model, monitors, moves, schedule=moveschedule, tries=ntries, **heats)
    return _analysis(workspace, setup, nruns, combine, remarks)


@procedure(
    "mcmcmc",
    result=lambda *_: MCMCMC,
    example=COIN + "chain = mcmcmc(model(p), nchains=3, tuneHeat=TRUE); chain.run(1000); chain.operatorSummary()",
)
def mcmcmc(
    workspace: Workspace,
    model: Model,
    monitors: list[Monitor] | None = None,
    moves: list[Move] | None = None,
    moveschedule: Schedule = "random",
    nruns: IntegerPos = 1,
    combine: Combine = "none",
    ntries: Natural = 1000,
    nchains: IntegerPos | None = None,
    swapInterval: IntegerPos = 10,
    deltaHeat: RealPos = USUAL_DELTA_HEAT,
    heats: Probabilities | None = None,
    tuneHeat: Bool = False,
    tuneHeatTarget: Probability = 0.23,
    swapMethod: Literal["neighbor", "random", "both"] = "neighbor",
    swapInterval2: IntegerPos | None = None,
    swapMode: Literal["single", "multiple"] = "single",
) -> Mcmc:
    """Like `mcmc`, with heated chains that cross valleys and swap heats with the cold one, which the monitors follow.

    Chain i of `nchains` (4 unless given) has the heat 1 / (1 + (i - 1) `deltaHeat`), or `heats[i]`. `tuneHeat` spaces
    the heats so that a share `tuneHeatTarget` of swaps is accepted. With "both", neighbours try a swap every
    `swapInterval` generations and a random pair every `swapInterval2`; "multiple" tries as many as there are pairs.
    """
    at_most(MOST_CHAINS, nchains=(count := nchains or (USUAL_CHAINS if heats is None else len(heats))))
    ladder = 1 / (1 + deltaHeat * np.arange(count)) if heats is None else np.sort(heats)[::-1]
    if len(ladder) != count or not count or ladder[0] != 1 or not ladder[-1] > 0 or not math.isfinite(deltaHeat):
        raise RevError(f"mcmcmc needs a heat above 0 for each of its {count} chains, and one of them must be 1.")
    if not 0 < tuneHeatTarget < 1:
        raise RevError("tuneHeatTarget must be between 0 and 1.")
    if tuneHeat and swapMethod == "random" and count > 2:
        workspace.sink.note("Heats are tuned by the swaps between neighbours, which are only some of the random ones.")
    if swapInterval2 and swapMethod != "both":
        workspace.sink.note('swapInterval2 has no effect, since swapMethod is not "both".')
    swapping = Swapping(
        neighbour_interval=0 if swapMethod == "random" else swapInterval,
        random_interval={"neighbor": 0, "random": swapInterval, "both": swapInterval2 or swapInterval}[swapMethod],
        swaps_all=swapMode == "multiple",
    )
    tempering = Tempering(tuple(ladder.tolist()), swapping, tuneHeatTarget if tuneHeat else None)
    setup, remarks = prepared(workspace, model, monitors, moves, schedule=moveschedule, tries=ntries)
    return _analysis(workspace, replace(setup, tempering=tempering), nruns, combine, remarks)


def _analysis(workspace: Workspace, setup: Setup, runs: int, combine: str, remarks: list[str]) -> Mcmc:
    at_most(MOST_RUNS, nruns=runs)
    setup = replace(setup, digest_rows=MOST_ROWS, compares_trees=runs > 1)
    return introduced(workspace, Mcmc(setup, site_of(workspace), seed_of(workspace), runs, combine), remarks)


@action("burnin", example=CHAIN + "chain.burnin(1000, tuningInterval=100)")
def burn_in(
    analysis: Replicated,
    generations: Natural,
    tuningInterval: Natural = 0,
    verbose: Natural = 1,
    underPrior: Bool = False,
) -> None:
    """Runs without logging or counting, and tunes the moves every `tuningInterval` generations."""
    analysis.burn_in(generations, tuningInterval, underPrior, verbose > 0)


@action("run", example=CHAIN + "chain.run(generations=2000)")
def run(
    analysis: Mcmc,
    generations: Natural | None = None,
    rules: list[Rule] | Rule | None = None,
    tuningInterval: Natural = 0,
    checkpointFile: String = "",
    checkpointInterval: Natural = 0,
    verbose: Natural = 1,
    underPrior: Bool = False,
) -> None:
    """Runs for so many further generations, or until the stopping `rules` end it, and logs.

    It tunes the script's moves only if given a `tuningInterval`. `checkpointFile` is written at multiples of
    `checkpointInterval`, or else every minute and at the end.
    """
    listed = [rules] if isinstance(rules, Rule) else rules or []
    if generations is None and not listed:
        raise RevError("A run needs a number of generations, or stopping rules.")
    saving = Saving(checkpointFile, checkpointInterval)
    analysis.run(generations or (None if listed else 0), tuningInterval, underPrior, verbose > 0, listed, saving)


@action(
    "initializeFromCheckpoint",
    example=CHAIN
    + 'chain.run(500, checkpointFile="coin.ckp"); chain.initializeFromCheckpoint("coin.ckp"); chain.run(500)',
)
def initialize(analysis: Replicated | PowerPosterior, checkpointFile: String) -> None:
    """Takes up the values, generation and tuning of a checkpoint. The next run first cuts the logs back to match.

    An `mcmc` or `mcmcmc` then runs for further generations. Any other analysis finishes the run that was stopped.
    """
    analysis.initialize(checkpointFile)


@action("operatorSummary", example=CHAIN + "chain.run(1000); chain.operatorSummary()")
def summarize_moves(workspace: Workspace, analysis: Mcmc, currentPeriod: Bool = False) -> None:
    """Prints each move's weight, tries, acceptances and step; with `currentPeriod`, those since it was last tuned."""
    for part in operator_summary(analysis.jobs[0].wake(), currentPeriod):
        workspace.sink.out(part)
