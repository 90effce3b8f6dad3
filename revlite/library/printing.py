"""Printing and writing values."""

from typing import Any

from revlite.files import write_text
from revlite.graph.annotations import Bool, String
from revlite.language.declare import procedure
from revlite.language.values import printed
from revlite.language.workspace import Workspace
from revlite.library.analyses.sites import Runs


@procedure("print", "write", example='print("mean", 2.5); write(1, 2, "\\n", filename="output/numbers.txt")')
def write(
    workspace: Workspace, *values: Any, filename: String = "", append: Bool = False, separator: String = "\t"
) -> None:
    """Prints the values on one line. With `filename`, writes them there instead, and adds no line end."""
    text = separator.join([printed(value, workspace.options.outputPrecision) for value in values])
    if not filename:
        workspace.sink.out(text)
        return
    path = workspace.destination(filename)
    if append and (journal := workspace.service(Runs).journal):
        journal.before_append("script", path)
    write_text(path, text, append)
