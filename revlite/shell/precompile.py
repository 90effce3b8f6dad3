"""`--precompile`: fills the kernel cache by sampling small models of the kinds that a class meets."""

import tempfile
from importlib.resources import files
from pathlib import Path

from revlite.errors import Source
from revlite.language.workspace import Workspace
from revlite.library import registry
from revlite.sink import Sink
from revlite.syntax.parser import parse


def precompile(sink: Sink) -> None:
    script = files("revlite.shell").joinpath("precompile.Rev")
    statements = list(parse(Source(script.name, script.read_text(encoding="utf-8"))))
    sink.note("Compiling for this machine, which takes a minute or two the first time.")
    with tempfile.TemporaryDirectory() as folder, sink.progress("Compiling", len(statements)) as advance:
        workspace = Workspace(registry(), Sink(), Path(folder), seed=1)
        for done, statement in enumerate(statements, start=1):
            workspace.execute(statement)
            advance(done)
    sink.note("The lesson and the common models now start at once. Any other kernel is compiled when it is first used.")
