"""What a workspace gives to each of its analyses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from revlite import __version__
from revlite.errors import RevError
from revlite.graph.model import Model
from revlite.inference.chain import Recipe
from revlite.inference.deferred import Move
from revlite.inference.monitors import Monitor
from revlite.inference.running.analysis import Analysis, Site
from revlite.inference.running.crews import Crew, Threads
from revlite.inference.running.job import Setup
from revlite.inference.running.stages import Stage
from revlite.inference.storage.journal import Journal
from revlite.inference.storage.output import Output
from revlite.language.workspace import Workspace
from revlite.library.automatic.completion import complete_moves
from revlite.library.automatic.unobserved import leave_out_unobserved

A = TypeVar("A", bound=Analysis)
Schedule: TypeAlias = Literal["random", "sequential", "single"]


@dataclass
class Runs:
    """A workspace's service. The command line sets the journal, the cluster and the rehearsal."""

    journal: Journal | None = None
    cluster: Crew | None = None
    rehearse: Callable[[Analysis, Stage], None] | None = None
    written: set[Path] = field(default_factory=set)


def output_of(workspace: Workspace) -> Output:
    return Output(
        workspace.sink, workspace.destination("."), workspace.options.backups, workspace.service(Runs).written
    )


def site_of(workspace: Workspace) -> Site:
    runs = workspace.service(Runs)
    return Site(output_of(workspace), runs.cluster or Threads(workspace.options.cores), runs.journal, runs.rehearse)


def seed_of(workspace: Workspace) -> int:
    """A new one each time, which leaves the workspace's own stream alone."""
    return int(workspace.rng.spawn(1)[0].integers(2**63))


def prepared(
    workspace: Workspace, model: Model, monitors: Sequence[Monitor] | None, moves: list[Move] | None, **recipe: Any
) -> tuple[Setup, list[str]]:
    """With automatic moves, and remarks on them."""
    missed, model, options = model.missed_data(workspace.named_nodes()), model.copy(), workspace.options
    left_out = leave_out_unobserved(model, monitors or [])
    all_moves, starts, remarks = complete_moves(workspace, model, moves or [])
    remarks[:0] = left_out
    if missed:
        remarks.insert(0, f"Warning: '{missed[0]}' was clamped after model(), so this model lacks its data.")
    return Setup(
        Recipe(model, all_moves, starts=starts, **recipe),
        monitors or [],
        options.outputPrecision,
        options.printNodeIndex,
    ), remarks


def introduced(workspace: Workspace, analysis: A, remarks: Sequence[str] = ()) -> A:
    sampler, count = analysis.jobs[0].chain.sampler, len(analysis.recipe.moves)
    size = f"{count} move{'s' * (count != 1)}, {sampler.schedule.length[0]} a generation"
    lines = [f"revlite {__version__}, seed {workspace.seed}. {analysis.recipe.model}; {size}.", *remarks]
    if slow := sampler.lowering.called_back:
        lines.append(f"Not compiled, and so slow: {', '.join(str(node) for node in slow[:5])}.")
    analysis.preface = "\n".join(dict.fromkeys(lines))
    return analysis


def at_most(limit: int, **counts: int) -> None:
    for label, count in counts.items():
        if count > limit:
            raise RevError(f"'{label}' can be at most {limit:,}, not {count:,}.")
