"""Reading a log as one trace for each column."""

from dataclasses import replace
from typing import Any

from revlite.errors import RevError
from revlite.files import run_path
from revlite.graph.annotations import Bool, IntegerPos, Natural, Probability, Reals, String
from revlite.graph.types import Type
from revlite.inference.results.trace import Trace, read_traces
from revlite.language.declare import action, method, procedure, update
from revlite.language.workspace import Workspace
from revlite.library.general.tables import File, Separator
from revlite.maths.diagnostics import effective_size, hpd_interval
from revlite.tables.logs import burnin_rows

TRACE = Type("Trace", holds=Trace)
EXAMPLE = r'write("Iteration\tx\n0\t9\n1\t2\n2\t4\n3\t3\n4\t1\n", filename="a.log"); x = readTrace("a.log")[2]; '


@procedure("readTrace", example=EXAMPLE + "mean(x.getValues())")
def read_trace(
    workspace: Workspace,
    file: File,
    separator: Separator = "",
    burnin: Probability | Natural = 0.25,
    thinning: IntegerPos = 1,
    nruns: IntegerPos = 1,
) -> Any:
    """One trace for each column of a log. `burnin` is a fraction or a count of the rows left by `thinning`.

    With `nruns`, "a.log" stands for "a_run_1.log" and so on, and the result has a vector of traces for each run.
    """
    path = workspace.path(file)
    paths = (run_path(path, run) for run in range(1, nruns + 1)) if nruns > 1 else [path]
    runs = [read_traces(each, workspace.sink.note, separator, burnin, thinning) for each in paths]
    return runs if nruns > 1 else runs[0]


@method("getValues", example=EXAMPLE + "x.getValues()")
def values(trace: Trace) -> Reals:
    """The samples after the burn-in."""
    if trace.is_text:
        raise RevError(f"The column '{trace.name}' holds text, not numbers. Trees are read by readTreeTrace.")
    return trace.kept


@method("size", "getNumberSamples", example=EXAMPLE + "x.size(); x.size(post=TRUE)")
def size(trace: Trace, post: Bool = False) -> Natural:
    """The number of samples; with `post`, of those after the burn-in."""
    return len(trace.kept if post else trace.values)


@method("getName", example=EXAMPLE + "x.getName()")
def name(trace: Trace) -> String:
    """The name of the column."""
    return trace.name


@method("getBurnin", example=EXAMPLE + "x.getBurnin()")
def burnin(trace: Trace) -> Natural:
    """The number of samples that are dropped."""
    return trace.burnin


@update("setBurnin", example=EXAMPLE + "x.setBurnin(0.5); x.getBurnin()")
def set_burnin(trace: Trace, burnin: Probability | Natural) -> Trace:
    """Sets the samples to drop, as a fraction or a count."""
    return replace(trace, burnin=burnin_rows(burnin, len(trace.values)))


@action("summarize", example=EXAMPLE + "x.summarize()")
def summarize(workspace: Workspace, trace: Trace, mass: Probability = 0.95) -> None:
    """Prints the mean, the highest-density interval with this mass, and the effective sample size."""
    kept = values(trace)
    if len(kept) == 0:
        raise RevError(f"The trace of '{trace.name}' has no samples after its burn-in.")
    low, high = hpd_interval(kept, mass)
    workspace.sink.out(
        f"{trace.name}: mean {kept.mean():.6g}, {mass * 100:g}% HPD interval {low:.6g} to {high:.6g}, "
        f"ESS {effective_size(kept):.0f} from {len(kept)} samples"
    )
