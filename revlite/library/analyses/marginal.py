"""Marginal likelihoods and Bayes factors."""

import math
from typing import Annotated

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import IntegerPos, Natural, Probability, Real, RealPos, RealPositives, String
from revlite.graph.model import Model
from revlite.inference.analyses.power import PowerPosterior, StonePlan
from revlite.inference.deferred import Move
from revlite.inference.monitors import Monitor
from revlite.inference.results import marginal
from revlite.inference.results.marginal import Marginal
from revlite.inference.running.stages import Saving
from revlite.language.declare import action, method, procedure
from revlite.language.signature import Also
from revlite.language.workspace import Workspace
from revlite.library.analyses.examples import COIN
from revlite.library.analyses.sites import at_most, introduced, prepared, seed_of, site_of
from revlite.library.general.tables import Separator
from revlite.library.monitors import checked_filename

MOST_STONES = 10_000
STONES = COIN + 'stones = powerPosterior(model(p), filename="output/coin.out", cats=6, sampleFreq=2); '
SAMPLED = STONES + "stones.run(200); "
ESTIMATE = SAMPLED + 'estimate = steppingStoneSampler("output/coin.out"); '


@procedure("powerPosterior", example=ESTIMATE + "estimate")
def power_posterior(
    workspace: Workspace,
    model: Model,
    moves: list[Move] | None = None,
    monitors: list[Monitor] | None = None,
    *,
    filename: String,
    powers: RealPositives | None = None,
    cats: IntegerPos = 100,
    alpha: RealPos = 0.2,
    sampleFreq: IntegerPos = 100,
    procPerLikelihood: IntegerPos = 1,
) -> PowerPosterior:
    """An analysis that samples with the likelihood raised to powers from 1 to 0, for a marginal likelihood.

    There are `cats` powers, (i / (`cats` - 1)) ^ (1 / `alpha`), unless `powers` gives them. Each is a stone, with logs
    of its own, such as `a_stone_1.log`; nothing is printed. Blocks of stones run side by side.
    """
    at_most(MOST_STONES, cats=cats if powers is None else len(powers))
    if powers is None and (cats < 2 or not 0 < alpha < math.inf):
        raise RevError("powerPosterior needs at least 2 cats, and an alpha above 0.")
    ladder = np.sort(np.linspace(0, 1, cats) ** (1 / alpha) if powers is None else powers)[::-1]
    if not len(ladder) or not ladder[0] <= 1 or not np.diff(ladder).all():
        raise RevError("The powers must lie from 0 to 1, and differ from each other.")
    if procPerLikelihood > 1:
        workspace.sink.note("procPerLikelihood has no effect: cores are shared out by themselves, or with --threads.")
    setup, remarks = prepared(workspace, model, monitors, moves)
    site, seed = site_of(workspace), seed_of(workspace)
    analysis = PowerPosterior(setup, site, seed, checked_filename(filename), ladder.tolist(), sampleFreq)
    return introduced(workspace, analysis, remarks)


@action("burnin", example=STONES + "stones.burnin(500, tuningInterval=100)")
def burn_in(analysis: PowerPosterior, generations: Natural, tuningInterval: Natural = 0) -> None:
    """Samples the posterior without logging. Every block of stones starts where this ends."""
    analysis.burn_in(generations, tuningInterval)


@action("run", example=SAMPLED)
def run(
    analysis: PowerPosterior,
    generations: Natural,
    burninFraction: Probability = 0.25,
    preburninGenerations: Natural | None = None,
    tuningInterval: Natural = 100,
    checkpointFile: String = "",
    checkpointInterval: Natural = 0,
) -> None:
    """Each stone tunes for `preburninGenerations` (`generations` unless given), then runs for `generations`.

    The samples of the first `burninFraction` of those are dropped.
    """
    plan = _plan(generations, burninFraction, preburninGenerations, tuningInterval)
    analysis.run(plan, Saving(checkpointFile, checkpointInterval))


@action("runOneStone", example=STONES + "for (i in 1:6) stones.runOneStone(i, 100); stones.summarize()")
def run_one_stone(
    analysis: PowerPosterior,
    index: IntegerPos,
    generations: Natural,
    burninFraction: Probability = 0.25,
    preburninGenerations: Natural | None = None,
    tuningInterval: Natural = 100,
) -> None:
    """As `run`, for one stone, counted from 1. `summarize` joins the stones' files when all are there."""
    at_most(len(analysis.powers), index=index)
    analysis.run(_plan(generations, burninFraction, preburninGenerations, tuningInterval), Saving(), only=index - 1)


def _plan(generations: int, burnin_fraction: float, tuning: int | None, tuning_interval: int) -> StonePlan:
    return StonePlan(generations, burnin_fraction, generations if tuning is None else tuning, tuning_interval)


@action("summarize", example=SAMPLED + "stones.summarize()")
def join_stones(analysis: PowerPosterior) -> None:
    """Joins the stones' files in one, as `run` does."""
    analysis.join()


@procedure("steppingStoneSampler", example=ESTIMATE + "estimate.marginal()")
def stepping_stone_sampler(
    workspace: Workspace,
    filename: Annotated[String, Also("file")],
    powerColumnName: String = "power",
    likelihoodColumnName: String = "likelihood",
    separator: Separator = "",
) -> Marginal:
    """The log marginal likelihood by stepping stones, from the file of a `powerPosterior`."""
    stones = marginal.read_stones(workspace.path(filename), powerColumnName, likelihoodColumnName, separator)
    return marginal.stepping_stones(stones)


@procedure("pathSampler", example=SAMPLED + 'pathSampler("output/coin.out").marginal()')
def path_sampler(
    workspace: Workspace,
    filename: Annotated[String, Also("file")],
    powerColumnName: String = "power",
    likelihoodColumnName: String = "likelihood",
    separator: Separator = "",
) -> Marginal:
    """The log marginal likelihood by path sampling, from the file of a `powerPosterior`. Few stones bias it low."""
    return marginal.path(
        marginal.read_stones(workspace.path(filename), powerColumnName, likelihoodColumnName, separator)
    )


@method("marginal", example=ESTIMATE + "estimate.marginal()")
def value(estimate: Marginal) -> Real:
    """The log of the marginal likelihood."""
    return estimate.value


@method("standardError", "stdError", example=ESTIMATE + "estimate.standardError()")
def standard_error(estimate: Marginal) -> RealPos:
    """The Monte Carlo standard error of the log marginal likelihood, allowing for autocorrelation."""
    return estimate.error


@procedure("bayesFactor", example=ESTIMATE + "bayesFactor(estimate, ln(dbinomial(7, 0.5, 10, log=FALSE)))")
def bayes_factor(workspace: Workspace, a: Marginal | Real, b: Marginal | Real) -> Real:
    """The log of the Bayes factor for model `a` over model `b`. It prints the strength of the support in words.

    Each is the result of `steppingStoneSampler` or `pathSampler`, or a log marginal likelihood.
    """
    first, second = (each if isinstance(each, Marginal) else Marginal("Given", each, 0.0) for each in (a, b))
    if math.isnan(ln_factor := first.value - second.value):
        raise RevError("These marginal likelihoods cannot be compared: their difference is not a number.")
    workspace.sink.out(marginal.support(first, second))
    return ln_factor
