"""Models and MCMC analyses."""

from pathlib import Path
from typing import Any, Literal

from revlite import __version__
from revlite.errors import RevError
from revlite.graph.annotations import Bool, IntegerPos, Natural, RealPos
from revlite.graph.model import Model
from revlite.graph.node import Node
from revlite.graph.vectors import leaves
from revlite.inference.chain import Recipe
from revlite.inference.deferred import Move
from revlite.inference.logs import Output
from revlite.inference.mcmc import Mcmc
from revlite.inference.monitors import Monitor
from revlite.language.declare import action, procedure, update
from revlite.language.workspace import Workspace
from revlite.library.moves.automatic import complete_moves

COIN = "p ~ dnBeta(1, 1); k ~ dnBinomial(p, 10); k.clamp(7); "
CHAIN = COIN + 'chain = mcmc(model(p), [mnModel(filename="output/coin.log")]); '


class _Written(set[Path]):
    """The files that this workspace's runs have made."""


def output_of(workspace: Workspace) -> Output:
    options, written = workspace.options, workspace.service(_Written)
    folder = workspace.destination(".")
    return Output(workspace.sink, folder, options.outputPrecision, options.printNodeIndex, options.backups, written)


@procedure("model", links=True, example=COIN + "mymodel = model(p); mymodel")
def model(x: Node[Any], *others: Node[Any]) -> Model:
    """A copy of every node that is connected to the arguments, through parents and children, as they are now."""
    return Model([x, *others])


@update("ignoreData", example=COIN + "prior = model(p); prior.ignoreData(k)")
def ignore_data(model: Model, *variables: Node[Any]) -> Model:
    """Makes these clamped nodes count for nothing in this model."""
    model = model.copy()
    for node in (leaf for variable in variables for leaf in leaves(model.find(variable))):
        if not node.clamped:
            raise RevError(f"'{node}' is not clamped, so it is no data to ignore.")
        model.ignored.add(node)
    return model


@update("ignoreAllData", example=COIN + "prior = model(p); prior.ignoreAllData()")
def ignore_all_data(model: Model) -> Model:
    """Makes all clamped nodes count for nothing in this model, so that a run samples the prior."""
    model = model.copy()
    model.ignored = {node for node in model.stochastic if node.clamped}
    return model


@procedure("mcmc", example=CHAIN + "chain.run(2000)")
def mcmc(
    workspace: Workspace,
    model: Model,
    monitors: list[Monitor] | None = None,
    moves: list[Move] | None = None,
    moveschedule: Literal["random", "sequential", "single"] = "random",
    nruns: IntegerPos = 1,
    combine: Literal["none", "sequential", "mixed"] = "none",
    ntries: Natural = 1000,
    priorHeat: RealPos = 1.0,
    likelihoodHeat: RealPos = 1.0,
    posteriorHeat: RealPos = 1.0,
) -> Mcmc:
    """An analysis that samples the model. A free node with no move gets automatic ones, unless `setValue` fixed it.

    `nruns` replicates run side by side, and log to `a_run_1.log` and so on; `combine` joins those in `a.log`.
    """
    model = model.copy()
    all_moves, remarks = complete_moves(workspace, model, moves or [])
    recipe = Recipe(model, all_moves, moveschedule, ntries, priorHeat * posteriorHeat, likelihoodHeat * posteriorHeat)
    rngs, threads = workspace.rng.spawn(nruns), workspace.options.cores
    analysis = Mcmc(recipe, monitors or [], output_of(workspace), rngs, combine, threads)
    sampler = analysis.replicates[0].chain.sampler
    if slow := sampler.lowering.called_back:
        remarks.append(f"Not compiled, and so slow: {', '.join(str(node) for node in slow[:5])}.")
    size = f"{len(all_moves)} move{'s' * (len(all_moves) != 1)}, {sampler.schedule.length[0]} a generation"
    analysis.preface = "\n".join([f"revlite {__version__}, seed {workspace.seed}. {model}; {size}.", *remarks])
    return analysis


@action("burnin", example=CHAIN + "chain.burnin(1000, tuningInterval=100)")
def burn_in(
    analysis: Mcmc, generations: Natural, tuningInterval: Natural = 0, verbose: Natural = 1, underPrior: Bool = False
) -> None:
    """Runs without logging or counting, and tunes the moves every `tuningInterval` generations."""
    analysis.burn_in(generations, tuningInterval, underPrior, verbose > 0)


@action("run", example=CHAIN + "chain.run(generations=2000)")
def run(
    analysis: Mcmc, generations: Natural, tuningInterval: Natural = 0, verbose: Natural = 1, underPrior: Bool = False
) -> None:
    """Runs for so many further generations, and logs. It tunes the script's moves only if given a `tuningInterval`."""
    analysis.run(generations, tuningInterval, underPrior, verbose > 0)


@action("operatorSummary", example=CHAIN + "chain.run(1000); chain.operatorSummary()")
def operator_summary(workspace: Workspace, analysis: Mcmc, currentPeriod: Bool = False) -> None:
    """Prints each move's weight, tries, acceptances and step; with `currentPeriod`, those since it was last tuned."""
    workspace.sink.out(analysis.operator_summary(currentPeriod))
