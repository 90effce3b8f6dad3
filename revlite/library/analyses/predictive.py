"""Checking a model against its data, and a sampler against its model."""

from typing import Annotated

from revlite.graph.annotations import Bool, IntegerPos, Natural, Probability, String
from revlite.graph.model import Model
from revlite.inference.analyses.mcmc import Mcmc
from revlite.inference.analyses.predictive import PredictiveAnalysis, Simulation
from revlite.inference.analyses.validation import Validation
from revlite.inference.monitors import Writer
from revlite.inference.running.stages import Saving
from revlite.inference.variables import ModelTrace, StateTable
from revlite.language.declare import action, procedure
from revlite.language.signature import Also
from revlite.language.workspace import Workspace
from revlite.library import monitors
from revlite.library.analyses.examples import CHAIN, COIN
from revlite.library.analyses.sites import at_most, introduced, output_of, seed_of, site_of
from revlite.library.general.tables import File, Separator
from revlite.tables import read_table
from revlite.tables.logs import burnin_rows

MOST_SIMULATIONS = 10_000
LOGGED = COIN + 'chain = mcmc(model(p), [mnStochasticVariable(filename="coin.var", printgen=50)]); chain.run(400); '
TRACE = LOGGED + 'trace = readStochasticVariableTrace("coin.var"); '
SIMULATED = (
    TRACE + 'simulation = posteriorPredictiveSimulation(model(p), "simulated", trace); simulation.run(thinning=2)'
)
CHECK = CHAIN + 'check = validationAnalysis(chain, 10, directory="validation"); check.burnin(50); check.run(100); '


@monitors.monitor("mnStochasticVariable", example=LOGGED)
def stochastic_variable_monitor(
    filename: String,
    append: Bool = False,
    printgen: IntegerPos = 1,
    separator: monitors.Separator = "\t",
    version: Bool = False,
) -> Writer:
    """Logs every free stochastic variable, trees too, with all its digits: what posterior prediction needs."""
    filename = monitors.checked_filename(filename, separator)
    return StateTable([], [], printgen, filename, append, separator, monitors.version_comment(version))


@procedure("readStochasticVariableTrace", example=TRACE + "trace[2]")
def read_stochastic_variable_trace(
    workspace: Workspace, file: File, separator: Separator = "", burnin: Natural | Probability = 0.25
) -> list[ModelTrace]:
    """Reads the log of `mnStochasticVariable`, without a `burnin`, which is a fraction or a number of rows."""
    table = read_table(workspace.path(file), separator)
    rows = [row for row in table.rows if row != table.header]
    rows = rows[burnin_rows(burnin, len(rows)) :]
    return [ModelTrace(name, [row[at] for row in rows]) for at, name in enumerate(table.header or [])]


@procedure("posteriorPredictiveSimulation", example=SIMULATED)
def predictive_simulation(workspace: Workspace, model: Model, directory: String, trace: list[ModelTrace]) -> Simulation:
    """Simulates the clamped variables anew for each sample of a trace, when it is run.

    An alignment `seq` goes to `directory/posterior_predictive_sim_1/seq.nex` and so on, a tree to `.tre`, and numbers
    to `.txt`.
    """
    return Simulation(model, output_of(workspace), directory, {column.name: column for column in trace})


@action("run", example=SIMULATED)
def simulate(workspace: Workspace, simulation: Simulation, thinning: IntegerPos = 1) -> None:
    """Writes a data set for every `thinning`-th sample."""
    simulation.run(thinning, workspace.rng)


@procedure(
    "posteriorPredictiveAnalysis",
    example=SIMULATED + '; again = posteriorPredictiveAnalysis(chain, "simulated"); again.run(100)',
)
def predictive_analysis(workspace: Workspace, sampler: Mcmc, directory: String) -> PredictiveAnalysis:
    """Repeats an MCMC analysis on each data set that `posteriorPredictiveSimulation` wrote to `directory`.

    A monitor's `out/a.log` becomes `out/posterior_predictive_sim_1/a.log` and so on.
    """
    analysis = PredictiveAnalysis(sampler, site_of(workspace), seed_of(workspace), workspace.path(directory))
    return introduced(workspace, analysis, sampler.preface.splitlines()[1:])


@procedure("validationAnalysis", example=CHECK + "check.summarize()")
def validation_analysis(
    workspace: Workspace, sampler: Mcmc, simulations: IntegerPos, directory: String = "output"
) -> Validation:
    """Tests a sampler: draws parameters and data from the model many times, and analyses each data set.

    The monitors' files go to `directory/Validation_Sim_0/` and so on.
    """
    at_most(MOST_SIMULATIONS, simulations=simulations)
    analysis = Validation(sampler, site_of(workspace), seed_of(workspace), simulations, directory or ".")
    return introduced(workspace, analysis, sampler.preface.splitlines()[1:])


@action("run", example=CHECK)
def run_all(
    analysis: PredictiveAnalysis | Validation,
    generations: Natural,
    tuningInterval: Natural = 0,
    checkpointFile: String = "",
    checkpointInterval: Natural = 0,
) -> None:
    """Runs for so many further generations on every data set, several at a time."""
    analysis.run_all(generations, tuningInterval, Saving(checkpointFile, checkpointInterval))


@action("summarize", example=CHECK + "check.summarize(0.8)")
def summarize(
    workspace: Workspace, analysis: Validation, coverageProbability: Annotated[Probability, Also("probability")] = 0.9
) -> None:
    """Prints how often each parameter's central interval held the truth, and writes the ranks to `ranks.tsv`."""
    for part in analysis.summarize(coverageProbability):
        workspace.sink.out(part)
