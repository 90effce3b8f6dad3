"""`summary`: a distribution, a vector, traces, log files or a run, in a few lines."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.files import run_path
from revlite.graph.annotations import Natural, Numbers, Probability, String
from revlite.graph.call import value_of
from revlite.graph.law import Law
from revlite.inference.analyses.mcmc import Mcmc
from revlite.inference.monitors import variables_of
from revlite.inference.results.digest import FEWEST_ROWS, MOST_COLUMNS, digested, settled
from revlite.inference.results.summary import Estimate, estimate_table, figure, verdict, wrapped
from revlite.inference.results.trace import Trace, read_traces
from revlite.jit import Vector
from revlite.language.declare import procedure
from revlite.language.workspace import Workspace
from revlite.library.distributions.laws import Univariate, moments_of
from revlite.sink import Tabular
from revlite.tables.logs import burnin_rows

COUNTERS = {"iteration", "gen", "generation", "state", "sample"}  # as the first column of any program's log
RUN = 'x ~ dnNormal(0, 1); chain = mcmc(model(x), [mnModel("a.log")]); chain.run(2000, verbose=FALSE); '


@procedure("summary", example="summary(dnGamma(shape=10, rate=1))")
def of_distribution(workspace: Workspace, x: Law[Any], mass: Probability = 0.95) -> None:
    """Describes a distribution: its mean, standard deviation and median, and the central interval with this `mass`."""
    _check_mass(mass)
    mean, variance = moments_of(x)
    if isinstance(x, Univariate):
        low, median, high = np.asarray(x.quantile(np.array([(1 - mass) / 2, 0.5, (1 + mass) / 2])).value)
        least, most = map(value_of, x.bounds)
        rows = [
            ["mean", figure(mean)],
            ["sd", figure(variance**0.5)],
            ["median", figure(median)],
            [f"central {mass * 100:g}%", f"{figure(low)} to {figure(high)}"],
            ["range", f"{figure(least)} to {figure(most)}"],
        ]
    elif np.ndim(mean) == 0:
        rows = [["mean", figure(mean)], ["sd", figure(variance**0.5)]]
    else:
        pairs = enumerate(zip(np.ravel(mean), np.sqrt(np.ravel(variance)), strict=True), 1)
        rows = [["element", "mean", "sd"], *([str(at), *map(figure, pair)] for at, pair in pairs)]
    workspace.sink.out(Tabular(rows, has_header=np.ndim(mean) > 0, caption=str(x)))


@procedure("summary", example="summary(rgamma(1000, 2, 1))")
def of_vector(workspace: Workspace, x: Numbers, mass: Probability = 0.95) -> None:
    """Describes a vector: its size, mean, standard deviation, median and range, and the central interval."""
    _check_mass(mass)
    if len(x) == 0:
        raise RevError("summary: the vector is empty.")
    if not np.isfinite(x).all():
        at = np.argmin(np.isfinite(x))
        raise RevError(f"summary needs finite numbers, but element {at + 1} is {'NaN' if np.isnan(x[at]) else x[at]}.")
    least, low, median, high, most = map(figure, np.quantile(x, [0, (1 - mass) / 2, 0.5, (1 + mass) / 2, 1]))
    rows = [
        ["size", str(len(x))],
        ["mean", figure(x.mean())],
        ["sd", figure(x.std(ddof=1)) if len(x) > 1 else "-"],
        ["median", median],
        [f"central {mass * 100:g}%", f"{low} to {high}"],
        ["range", f"{least} to {most}"],
    ]
    workspace.sink.out(Tabular(rows, has_header=False))


@procedure("summary", example=RUN + 'summary(readTrace("a.log"))')
def of_traces(workspace: Workspace, x: Trace | list[Trace] | list[list[Trace]], mass: Probability = 0.95) -> None:
    """Describes traces from `readTrace`, after their burn-in: one, those of a log, or those of several runs."""
    if isinstance(x, Trace):
        _report(workspace, [{x.name: x.kept}] if not x.is_text else [{}], mass)
    else:
        _report(workspace, [_columns(run) for run in (x if x and isinstance(x[0], list) else [x])], mass)  # type: ignore[arg-type]


@procedure("summary", example=RUN + 'summary("a.log", burnin=0.1)')
def of_logs(
    workspace: Workspace, x: String | list[String], burnin: Probability | Natural = 0.25, mass: Probability = 0.95
) -> None:
    """Describes each column of a log file, and says in plain words what has not converged and what to try.

    It gives the mean, standard deviation, median, the shortest interval with this `mass` (HPD) and the effective sample
    size (ESS). For several runs it adds R-hat. They may be a vector of files, a combined log, or "a.log" for
    "a_run_1.log" and so on. `burnin` is the fraction or number of each run's rows to drop.
    """
    paths = [workspace.path(name) for name in ([x] if isinstance(x, str) else x)]
    if isinstance(x, str) and paths[0].name and not paths[0].exists():
        parts = (run_path(paths[0], run) for run in itertools.count(1))
        paths = list(itertools.takewhile(Path.exists, parts)) or paths
    runs = [run for path in paths for run in _replicates(read_traces(path, workspace.sink.note, burnin=0))]
    _report(workspace, [_without_burnin(run, burnin) for run in runs], mass)


@procedure("summary", example=RUN + "summary(chain)")
def of_run(workspace: Workspace, x: Mcmc, burnin: Probability = 0.1, mass: Probability = 0.95) -> None:
    """Describes a run as for a log file, from the evenly spaced samples that it keeps, less the fraction `burnin`."""
    if burnin == 1:
        raise RevError("summary: a burn-in of 1 leaves no samples. Give a fraction, such as 0.25.")
    digests = [job.digest for job in x.jobs]
    if not len(runs := settled(digests, burnin)):
        raise RevError(f"summary: this analysis has kept fewer than {FEWEST_ROWS} samples. Call its run() for more.")
    _report(workspace, [dict(zip(digests[0].names, run.T, strict=True)) for run in runs], mass)
    if len(digested(x.recipe.model)) < sum(node.random for node in variables_of(x.recipe.model)):
        workspace.sink.out(f'A run keeps at most {MOST_COLUMNS} quantities. For all, use its log: summary("my.log").')


def _columns(traces: Sequence[Trace]) -> dict[str, Vector]:
    counted = traces[1:] if traces and traces[0].name.lower() in COUNTERS else traces
    return {each.name: each.kept for each in counted if not each.is_text and each.name != "Replicate_ID"}


def _replicates(traces: list[Trace]) -> list[dict[str, Vector]]:
    """The runs in one log, which are several if it combines them."""
    columns = _columns(traces)
    ids = next((each.values for each in traces if each.name == "Replicate_ID" and len(each.values)), None)
    if ids is None:
        return [columns]
    return [{name: values[ids == run] for name, values in columns.items()} for run in np.unique(ids)]


def _without_burnin(run: dict[str, Vector], burnin: float) -> dict[str, Vector]:
    return {name: values[burnin_rows(burnin, len(values)) :] for name, values in run.items()}


def _report(workspace: Workspace, runs: list[dict[str, Vector]], mass: float) -> None:
    """Runs of unequal length are cut to the shortest, at their start."""
    _check_mass(mass)
    if not runs or not runs[0]:
        raise RevError("summary: there is no column of numbers to describe. Trees are read by readTreeTrace.")
    for number, run in enumerate(runs, 1):
        if differing := sorted(run.keys() ^ runs[0].keys()):
            raise RevError(
                f"summary: the runs must have the same columns, but 1 and {number} differ in '{differing[0]}'."
            )
    lengths = [len(values) for run in runs for values in run.values()]
    count, has_runs = min(lengths), len(runs) > 1
    if count == 0:
        raise RevError("summary: there are no samples to describe.")
    estimates = [Estimate.of(name, np.array([run[name][-count:] for run in runs]), mass) for name in runs[0]]
    source = f"From {'the last ' * (count < max(lengths))}{count:,} samples"
    source += f"{f' of each of {len(runs)} runs' * has_runs}, after the burn-in."
    remarks = map(wrapped, (source, *verdict(estimates, has_runs)))
    workspace.sink.out(estimate_table(estimates, mass, has_runs))
    workspace.sink.out("\n".join(["", *remarks]))


def _check_mass(mass: float) -> None:
    if not 0 < mass < 1:
        raise RevError("summary needs a mass between 0 and 1, such as 0.95.")
