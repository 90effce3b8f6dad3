"""The unit of work that all analyses share: a chain, or coupled chains, with their monitors.

A job touches no file. It can pause anywhere, be saved as plain data, and go on in another process with the same result.
"""

import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np

from revlite.engine.samples import Samples
from revlite.graph.model import Model
from revlite.graph.node import AnyNode
from revlite.inference.chain import Chain, Recipe
from revlite.inference.monitors import Monitor, Setting, Writer, column_names
from revlite.inference.results.digest import Digest, digested
from revlite.inference.storage.checkpoints import Saved, whole
from revlite.inference.storage.fingerprint import stochastic_by_name
from revlite.inference.storage.logs import Piece
from revlite.inference.tempering import Ladder, Tempering
from revlite.jit import Matrix, Rng
from revlite.phylo.tree import Tree

MOST_TREES = 512
MOST_TEXT = 1 << 24  # characters in one turn
NOT_BEGUN = -1


@dataclass(frozen=True)
class Setup:
    """All that the jobs of one analysis have in common."""

    recipe: Recipe
    monitors: Sequence[Monitor]
    digits: int = 7
    with_indices: bool = True
    tempering: Tempering = field(default_factory=Tempering)
    digest_rows: int = 0
    compares_trees: bool = False


@dataclass(frozen=True)
class Place:
    """Where a job puts a monitor's file: out/a.log becomes out/SUBFOLDER/aTAG.log, or ROOT/SUBFOLDER/aTAG.log."""

    tag: str = ""
    subfolder: str = ""
    root: str = ""

    def of(self, filename: str) -> str:
        path = PurePath(filename)
        return PurePath(self.root or path.parent, self.subfolder, f"{path.stem}{self.tag}{path.suffix}").as_posix()


@dataclass(frozen=True)
class Leg:
    """A stretch of sampling, from generation `first` to `last`. A logged one with a `tag` has files of its own."""

    first: int
    last: int
    tuning_interval: int = 0
    is_logged: bool = False
    under_prior: bool = False
    power: float = 1.0
    readapts: bool = False
    tag: str = ""
    writers: tuple[Writer, ...] = ()  # besides the monitors; they may read only the densities


@dataclass
class _Watchers:
    """What follows one chain's model."""

    writers: list[Writer]
    variables: list[AnyNode]
    trees: dict[str, AnyNode]

    @functools.cached_property
    def headers(self) -> dict[int, str]:
        """By the writer's identity."""
        return {id(writer): writer.header() for writer in self.writers}


@dataclass(eq=False)
class Job:
    """`edit` changes the job's own copy of the model, to give it other data. Its text gathers in `outbox`."""

    setup: Setup
    seed: Sequence[int]
    place: Place = field(default_factory=Place)
    from_prior: bool = False
    has_screen: bool = False
    edit: Callable[[Model, Rng], None] | None = None
    legs: Sequence[Leg] = ()

    def __post_init__(self) -> None:
        self.outbox: list[Piece] = []
        self.generation = NOT_BEGUN  # the last that the monitors have seen
        self.leg, self.position = 0, NOT_BEGUN  # the present leg, and the generation reached in it
        self.digest = Digest()
        self.topologies: dict[str, Digest] = {}  # by tree: each node's parent
        self._ladder: Ladder | None = None
        self._asleep: Saved = {"ladder": {}, "monitors": {}}
        self._watchers: dict[Model, _Watchers] = {}

    @property
    def is_done(self) -> bool:
        return self.leg >= len(self.legs)

    @property
    def is_asleep(self) -> bool:
        return self._ladder is None

    @property
    def work_done(self) -> int:
        finished = sum(leg.last - leg.first for leg in self.legs[: self.leg])
        return finished if self.is_done else finished + max(0, self.position - self.legs[self.leg].first)

    @property
    def chain(self) -> Chain:
        return self.wake().chains[0]

    @property
    def writers(self) -> list[Writer]:
        return self._followers.writers

    def data_rng(self) -> Rng:
        """For `edit`. It is the same for the jobs whose seeds differ only in their last number."""
        return np.random.default_rng(self.seed[:-1])

    def rewind(self) -> None:
        """Be ready for new legs."""
        self.leg, self.position = 0, NOT_BEGUN

    def wake(self) -> Ladder:
        """Build the chains, unless they are built."""
        if not self._ladder:
            recipe = self.setup.recipe
            if self.edit:
                recipe = replace(recipe, model=recipe.model.copy())
                self.edit(recipe.model, self.data_rng())
            saved = self._asleep["ladder"]
            self._ladder = Ladder(recipe, self.setup.tempering, self.seed, self._watch, self.from_prior, saved)
            if (names := column_names(self._followers.variables)) != self.digest.names:
                self.digest = Digest(names, self.setup.digest_rows)
            self.topologies = {
                name: self.topologies.get(name, Digest((), MOST_TREES)) for name in self._followers.trees
            }
        return self._ladder

    def sleep(self) -> None:
        """Give back the memory of the chains."""
        self._asleep, self._ladder, self._watchers = self._live_state(), None, {}

    def saved(self) -> Saved:
        return self._live_state() | {
            "seed": list(self.seed),
            "progress": [self.generation, self.leg, self.position],
            "digest": self.digest.saved(),
            "topologies": {name: digest.saved() for name, digest in self.topologies.items()},
        }

    def restore(self, saved: Saved) -> None:
        self._asleep, self._ladder, self._watchers = {key: saved[key] for key in self._asleep}, None, {}
        self.seed = saved["seed"]
        self.generation, self.leg, self.position = (whole(count, NOT_BEGUN) for count in saved["progress"])
        self.digest = Digest.restored(saved["digest"])
        self.topologies = {name: Digest.restored(each) for name, each in saved["topologies"].items()}

    def branch_from(self, saved: Saved, seed: Sequence[int]) -> None:
        """Take another job's values and tuning, but not its random stream."""
        chains = [_without_rng(chain) for chain in saved["ladder"].get("chains", [])]
        ladder = _without_rng(saved["ladder"]) | {"chains": chains} if chains else {}
        self.restore(saved | {"ladder": ladder, "monitors": {}, "seed": seed})

    def turn(self, until: int, seconds: float, threads: int = 1) -> None:
        """Work for about so long, but not beyond generation `until` of a leg."""
        ladder, deadline = self.wake(), 0.0
        while not self.is_done:
            leg = self.legs[self.leg]
            ladder.aim(leg.power, leg.under_prior)
            writers = [*self.writers, *leg.writers] if leg.is_logged else []
            pieces = [(writer, self._new_piece(writer, leg)) for writer in writers]
            if self.position == NOT_BEGUN:
                self._enter(leg, pieces)
            stop, deadline = min(leg.last, until), deadline or time.monotonic() + seconds
            while self.position < stop and time.monotonic() < deadline and not self._is_full:
                self._advance(leg, stop, deadline, threads, pieces)
            if self.position < leg.last:
                return
            self.leg, self.position = self.leg + 1, NOT_BEGUN

    def _enter(self, leg: Leg, pieces: list[tuple[Writer, Piece]]) -> None:
        ladder, begins = self.wake(), self.generation == NOT_BEGUN or bool(leg.tag)
        start = self.generation if leg.is_logged and not begins else 0
        is_there = ladder.chains[0].sampler.generation == start
        for chain in ladder.chains:
            chain.sampler.generation = chain.sampler.generation if is_there else start
            if leg.readapts:
                chain.forget_age()
        self.position = ladder.generation
        if leg.is_logged and begins:
            self.generation = 0
            self._log(ladder.now(), pieces)

    def _advance(self, leg: Leg, stop: int, deadline: float, threads: int, pieces: list[tuple[Writer, Piece]]) -> None:
        ladder, periods = self.wake(), self._digest_periods
        ladder.record_every([*periods, *(writer.printgen for writer, _ in pieces)] if leg.is_logged else [])
        for samples in ladder.advance(stop, leg.tuning_interval, deadline, threads):
            self._log(samples, pieces)
            if periods != self._digest_periods or self._is_full:
                break
        self.position = ladder.generation
        if leg.is_logged:
            self.generation = ladder.chains[0].sampler.generation

    def _log(self, samples: Samples, pieces: list[tuple[Writer, Piece]]) -> None:
        followers = self._followers
        if followers.variables:
            self.digest.add(samples, lambda due: [due.numbers(node) for node in followers.variables])
        for name, node in followers.trees.items():
            self.topologies[name].add(samples, functools.partial(_parents, node))
        for writer, piece in pieces:
            if len(due := samples.every(writer.printgen)):
                piece.text += writer.rows(due)

    def _new_piece(self, writer: Writer, leg: Leg) -> Piece:
        filename = writer.filename and replace(self.place, tag=self.place.tag + leg.tag).of(writer.filename)
        header = self._followers.headers.get(id(writer)) or writer.header()
        self.outbox.append(Piece(filename, header, writer.footer(), writer.append))
        return self.outbox[-1]

    @property
    def _is_full(self) -> bool:
        return sum(len(piece.text) for piece in self.outbox) > MOST_TEXT

    @property
    def _digest_periods(self) -> list[int]:
        return [digest.period for digest in [self.digest] * bool(self.digest.names) + [*self.topologies.values()]]

    @property
    def _followers(self) -> _Watchers:
        home = self.wake().home
        return self._watchers[home.model]

    def _live_state(self) -> Saved:
        if not self._ladder:
            return self._asleep
        monitors = {writer.filename: writer.setting.rng.bit_generator.state for writer in self.writers}
        return {"ladder": self._ladder.saved(), "monitors": monitors}

    def _watch(self, model: Model) -> list[AnyNode]:
        if model not in self._watchers:
            setup, writers = self.setup, [monitor.built(model) for monitor in self.setup.monitors]
            writers = [writer for writer in writers if writer.filename or self.has_screen]
            for at, writer in enumerate(writers, start=1):
                rng = np.random.default_rng([*self.seed, at])
                rng.bit_generator.state = self._asleep["monitors"].get(writer.filename, rng.bit_generator.state)
                writer.prepare(Setting(model, setup.digits, rng, setup.with_indices))
            nodes = stochastic_by_name(model) if setup.compares_trees else {}
            trees = {name: node for name, node in nodes.items() if not node.clamped and isinstance(node.value, Tree)}
            self._watchers[model] = _Watchers(writers, digested(model) if setup.digest_rows else [], trees)
        found = self._watchers[model]
        return [*(node for writer in found.writers for node in writer.nodes), *found.variables, *found.trees.values()]


def _parents(tree: AnyNode, samples: Samples) -> list[Matrix]:
    if tree not in samples.sampler.columns:
        return [np.tile(tree.value.arrays.parent, (len(samples), 1))]
    return [samples.numbers(tree)[:, : tree.value.n_nodes].view(np.int64)]  # the first of a tree's arrays


def _without_rng(saved: Saved) -> Saved:
    return {key: value for key, value in saved.items() if key != "rng"}
