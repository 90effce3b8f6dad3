"""Pictures of runs and of their logs."""

import re
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from revlite.errors import RevError, nearest
from revlite.figures import traces
from revlite.figures.model import Axis, Figure, Key, Numbers, Panel
from revlite.graph.annotations import Natural, Probability, RealPos, RealPositives, String
from revlite.graph.law import Law
from revlite.inference.analyses.mcmc import Mcmc
from revlite.inference.monitors import DENSITIES
from revlite.inference.results.digest import LEFT_OUT
from revlite.inference.results.trace import Trace
from revlite.language.workspace import Workspace
from revlite.library.analyses.examples import CHAIN
from revlite.library.general import traces as logs
from revlite.library.plots.basic import checked
from revlite.library.plots.distributions import drawable
from revlite.library.plots.easel import FRAME, LINE, picture
from revlite.library.plots.looks import Look, listed
from revlite.library.plots.priors import priors_of
from revlite.tables.logs import burnin_rows

Log: TypeAlias = Trace | list[Trace] | list[list[Trace]]
Names: TypeAlias = String | list[String]
Panels: TypeAlias = Literal["both", "trace", "posterior"]
Columns: TypeAlias = dict[str, Numbers]  # of one run, after its burn-in
ITERATION = "Iteration"
USUALLY_SHOWN, MOST_SHOWN = 8, 40


@picture("plot", FRAME, CHAIN + 'chain.run(2000); plot(chain); plot(chain, "p", type="posterior")')
def plot_run(
    workspace: Workspace,
    x: Mcmc,
    parameters: Names | None = None,
    type: Panels = "both",
    burnin: Probability | Natural = LEFT_OUT,
    *,
    look: Look,
) -> Figure:
    """Draws the trace of each parameter of a run, and its posterior over its prior.

    `parameters` chooses them by name; the name of a vector stands for its elements.
    """
    runs = _of_analysis(x, burnin)
    named = x.recipe.model.named
    sampled = [
        name for name in runs[0] if (node := named.get(name) or named.get(_vector_of(name))) and node.is_stochastic
    ]
    names = _chosen(workspace, runs[0], parameters, sampled)
    return _figure(runs, names, priors_of(x.recipe.model, names) if type != "trace" else {}, type, look)


@picture("plot", FRAME, logs.EXAMPLE + "plot(x, prior=dnExponential(0.5))")
def plot_log(
    workspace: Workspace,
    x: Log,
    parameters: Names | None = None,
    type: Panels = "both",
    prior: Law[Any] | None = None,
    *,
    look: Look,
) -> Figure:
    """Draws the traces from `readTrace`, and their posteriors. A log does not hold the `prior`, so give it here."""
    runs = _of_log(x)
    usual = [name for name in runs[0] if name not in (ITERATION, "Replicate_ID", *DENSITIES)]
    names = _chosen(workspace, runs[0], parameters, usual)
    return _figure(runs, names, dict.fromkeys(names, drawable(prior)) if prior else {}, type, look)


@picture(
    "plotSkyline",
    LINE + FRAME + "log add",
    'for (i in 1:3) N[i] ~ dnLognormal(i, 0.3)\nchain = mcmc(model(N), [mnModel(filename="sizes.log")])\n'
    'chain.run(500); plotSkyline(chain, "N", times=[1, 2], maxAge=4, log="y")',
)
def plot_skyline(
    x: Mcmc | Log, values: String, times: RealPositives | String, maxAge: RealPos | None = None, *, look: Look
) -> Panel:
    """Draws a rate or population size through time: its posterior median and central 95% interval.

    `values` names the vector in a run or log, youngest first. `times` are the rising ages at which it changes,
    or the name of a vector of sampled ages. The picture goes back to `maxAge`.
    """
    runs = _of_analysis(x, LEFT_OUT) if isinstance(x, Mcmc) else _of_log(x)
    heights = _samples(runs, values)
    ages = _samples(runs, times) if isinstance(times, str) else checked(times, "'times'")[None]
    count = heights.shape[1]
    if ages.shape[1] not in (count - 1, count) or np.any(np.diff(ages) < 0):
        raise RevError(f"'{values}' has {count} elements, so 'times' must be {count - 1} rising ages between them.")
    last = float(np.median(ages[:, -1]))
    oldest = maxAge if maxAge is not None else last if ages.shape[1] == count else last * count / (count - 1)
    if not 0 < oldest < np.inf:
        raise RevError(f"'maxAge' must be finite and above 0, not {oldest:g}.")
    marks = traces.skyline_marks(heights, ages[:, : count - 1], oldest, look.pen)
    return Panel(marks, x=Axis("Age", backwards=True), y=Axis(values), keys=[Key("", look.pen)])


def _of_analysis(analysis: Mcmc, burnin: float) -> list[Columns]:
    digests = [replicate.digest for replicate in analysis.jobs]
    if min(len(digest.rows) for digest in digests) < 2:
        raise RevError("This analysis has no samples to draw yet. Run it first.")
    kept = [digest.rows[burnin_rows(burnin, len(digest.rows)) :] for digest in digests]
    return [dict(zip([ITERATION, *digests[0].names], rows.T, strict=True)) for rows in kept]


def _of_log(log: Log) -> list[Columns]:
    if isinstance(log, Trace):
        return [{log.name: logs.values(log)}]
    runs = [each for each in log if isinstance(each, list)] or [[each for each in log if isinstance(each, Trace)]]
    if len(runs[0]) > 1 and len({trace.name for trace in runs[0]}) == 1:  # one parameter of several runs
        runs = [[trace] for trace in runs[0]]
    return [{trace.name: trace.kept for trace in run if not trace.is_text} for run in runs]


def _vector_of(name: str) -> str:
    return name.partition("[")[0]


def _elements(columns: Columns, name: str) -> list[str]:
    found = [each for each in columns if each == name or each.startswith(f"{name}[")]
    if not found:
        raise RevError(f"There are no samples of '{name}'.{nearest(name, {*columns, *map(_vector_of, columns)})}")
    return sorted(found, key=lambda each: list(map(int, re.findall(r"\[(\d+)\]", each))))


def _column(run: Columns, name: str) -> Numbers:
    if name not in run:
        raise RevError(f"Not all of the runs have samples of '{name}'.")
    return checked(run[name], f"the trace of '{name}'")


def _samples(runs: list[Columns], name: str) -> Numbers:
    """A row for each sample of a vector."""
    return np.vstack([np.column_stack([_column(run, each) for each in _elements(runs[0], name)]) for run in runs])


def _chosen(workspace: Workspace, columns: Columns, asked: Names | None, usual: Sequence[str]) -> list[str]:
    if asked is not None:
        names = [each for name in listed(asked, "parameters") for each in _elements(columns, str(name))]
        if len(names) > MOST_SHOWN:
            raise RevError(f"At most {MOST_SHOWN} parameters fit in one picture, not {len(names)}.")
        return names
    names = list(usual) or [name for name in columns if name != ITERATION]
    if not names:
        raise RevError("There are no numeric parameters to draw.")
    if len(names) > USUALLY_SHOWN:
        workspace.sink.note(
            f'Showing {USUALLY_SHOWN} of {len(names)} parameters. Name others as parameters=["{names[-1]}"].'
        )
    return names[:USUALLY_SHOWN]


def _figure(runs: list[Columns], names: list[str], priors: dict[str, Any], panels: Panels, look: Look) -> Figure:
    parameters = []
    for name in names:
        samples = [_column(run, name) for run in runs]
        counts = [run.get(ITERATION, np.empty(0)) for run in runs]
        is_counted = all(len(x) == len(y) and np.all(np.diff(x) > 0) for x, y in zip(counts, samples, strict=True))
        parameters.append(traces.Parameter(name, samples, priors.get(name), counts if is_counted else None))
    figure = traces.run_figure(parameters, panels != "posterior", panels != "trace", look.window)
    if len(figure.panels) > 1 and any(each is not None for each in (look.xlab, look.ylab, look.xlim, look.ylim)):
        raise RevError('Labels and limits need a single panel: name one parameter, with type="posterior" or "trace".')
    return figure
