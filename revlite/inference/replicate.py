"""A chain together with the monitors that follow it."""

from collections.abc import Sequence

from revlite.engine.sampler import Samples
from revlite.errors import RevError
from revlite.graph.model import Model
from revlite.graph.node import AnyNode
from revlite.inference.chain import Chain, Recipe
from revlite.inference.digest import Digest
from revlite.inference.logs import LogFile, Output
from revlite.inference.monitors import Monitor, Setting, Writer
from revlite.jit import Rng


class Replicate:
    """`tag` goes into its file names. Only the first replicate starts from the model's values, or writes to the screen."""

    def __init__(
        self, recipe: Recipe, monitors: Sequence[Monitor], output: Output, rng: Rng, tag: str, is_first: bool
    ) -> None:
        self.monitors, self.output, self.tag, self.is_first = monitors, output, tag, is_first
        self._monitor_rng = rng.spawn(1)[0]
        self.writers: list[Writer] = []
        self.files: dict[int, LogFile] = {}  # by writer
        self.has_begun = False
        self.chain = Chain(recipe, rng, from_prior=not is_first, watch=self._watch)

    def _watch(self, model: Model) -> list[AnyNode]:
        writers = [monitor.built(model) for monitor in self.monitors]
        self.writers = [writer for writer in writers if writer.filename or self.is_first]
        for writer in self.writers:
            writer.prepare(Setting(model, self.output.digits, self._monitor_rng, self.output.with_indices))
        paths = [self.output.path(writer.filename) for writer in writers if writer.filename]
        if repeated := [path for path in paths if paths.count(path) > 1]:
            raise RevError(f"Two monitors write to '{repeated[0].name}'. Give each its own file.")
        if not self.has_begun:
            self.digest = Digest(model)
        return [node for watcher in (*self.writers, self.digest) for node in watcher.nodes]

    def begin(self) -> None:
        """Write the headers, and the first time generation 0 too."""
        for at, writer in enumerate(self.writers):
            if not writer.filename:
                self._write(at, writer.header())
            elif not self.has_begun:
                self.files[at] = LogFile(self.output.path(writer.filename, self.tag))
                self.output.create(self.files[at].path, writer.append)
                self._write(at, writer.header())
        if not self.has_begun:
            self.has_begun = True
            self._log(self.chain.sampler.now())

    def advance(self, last: int, tuning_interval: int, deadline: float, is_logged: bool) -> None:
        sampler, period = self.chain.sampler, self.digest.period
        sampler.record_every([period, *(writer.printgen for writer in self.writers)] if is_logged else [])
        for samples in self.chain.advance(last, tuning_interval, deadline):
            self._log(samples)
            if period != self.digest.period:
                return

    def _log(self, samples: Samples) -> None:
        self.digest.add(samples)
        for at, writer in enumerate(self.writers):
            if len(due := samples.every(writer.printgen)):
                self._write(at, writer.rows(due))

    def _write(self, at: int, text: str) -> None:
        if at in self.files:
            self.files[at].write(text, self.writers[at].footer())
        else:
            self.output.sink.out(text.removesuffix("\n"))
