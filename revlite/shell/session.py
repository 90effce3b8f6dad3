"""A user's sitting: runs their text in one workspace, and reports what goes wrong."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from traceback import format_exc
from typing import TYPE_CHECKING

from revlite.errors import Quit, RevError, Source
from revlite.shell.report import describe
from revlite.shell.sinks import Display

if TYPE_CHECKING:
    from revlite.language.workspace import Workspace
    from revlite.syntax.ast import Syntax


@dataclass
class Session:
    """The language and its library load on first use, so that a prompt can appear before them."""

    sink: Display
    seed: int | None = None
    options: Sequence[tuple[str, str]] = ()
    arguments: Sequence[int | float | str] = ()
    echo: bool = False
    keep_going: bool = False
    traceback: bool = False
    loaded: "Workspace | None" = None
    _loading: threading.Lock = field(default_factory=threading.Lock)

    def load(self) -> "Workspace":
        with self._loading:
            from revlite.language.workspace import Workspace
            from revlite.library import registry

            self.loaded = self.loaded or self.prepare(Workspace(registry(), self.sink, seed=self.seed))
            return self.loaded

    def run(self, source: Source, keep_going: bool = False) -> bool:
        """Run a source's statements up to the first that fails, or past it. Says whether all of them worked."""
        from revlite.syntax.parser import Malformed, parse_past_errors

        worked = True
        for statement in parse_past_errors(source):
            error = statement.errors[0] if isinstance(statement, Malformed) else self.attempt(self.load(), statement)
            if error:
                self.report(error)
                worked = False
                if not (keep_going or self.keep_going):
                    break
        return worked

    def report(self, error: RevError) -> None:
        self.sink.error(describe(error))

    def attempt(self, workspace: "Workspace", statement: "Syntax") -> RevError | None:
        """Run one statement, and give its error if it fails."""
        from revlite.library.history import History

        history = workspace.service(History)
        history.seed = workspace.seed if history.seed is None else history.seed
        if self.echo:
            self.sink.out("> " + statement.span.text.replace("\n", "\n+ "))
        try:
            workspace.execute(statement)
        except RevError as error:
            return error
        except Quit:
            raise
        except Exception as fault:
            detail = format_exc() if self.traceback else f"{fault!r}. Please report it; --traceback shows more."
            return RevError(f"This is a fault in revlite, not in your script: {detail}", statement.span)
        history.record(statement)
        return None

    def prepare(self, workspace: "Workspace") -> "Workspace":
        """Give a new workspace the options and arguments."""
        from revlite.graph.types import ANY, type_of

        for key, value in self.options:
            workspace.options.set(key, value)
        words = list(self.arguments)
        is_mixed = len({type(word) for word in words}) > 1  # then each keeps its own type
        workspace.assign("args", words, ANY.vector if is_mixed else type_of(words))
        return workspace
