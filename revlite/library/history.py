"""The statements of a sitting that worked, as a script."""

from dataclasses import dataclass, field

from revlite.errors import RevError
from revlite.files import write_text
from revlite.graph.annotations import Bool, String
from revlite.language.declare import procedure
from revlite.language.workspace import Workspace
from revlite.syntax import ast

UNRECORDED = ("help", "help.search", "saveHistory")


@dataclass
class History:
    seed: int | None = None  # at the start
    statements: list[str] = field(default_factory=list)
    saved_as: set[str] = field(default_factory=set)

    def record(self, statement: ast.Syntax) -> None:
        if not (isinstance(statement, ast.Help) or (isinstance(statement, ast.Call) and statement.name in UNRECORDED)):
            self.statements.append(statement.span.text)


@procedure("saveHistory", example='x <- 2\nsaveHistory("sitting.Rev")')
def save_history(workspace: Workspace, file: String, overwrite: Bool = False) -> None:
    """Writes the statements that have worked so far as a script. Replacing another's file needs `overwrite`."""
    history, path = workspace.service(History), workspace.destination(file)
    if path.exists() and not overwrite and file not in history.saved_as:
        raise RevError(f"'{file}' already exists. Choose another name, or add overwrite=TRUE.")
    header = [] if history.seed is None else [f"# To repeat the same draws, run this with: revlite -s {history.seed}"]
    write_text(path, "\n".join([*header, *history.statements, ""]))
    history.saved_as.add(file)
    workspace.sink.note(f"Saved {len(history.statements)} statements in '{file}'.")
