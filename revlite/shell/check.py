"""`--check`: runs a script without its sampling and writing, and reports all that is wrong with it."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from revlite.errors import Quit, RevError, Source
from revlite.language.functions import walk
from revlite.shell.rehearsal import Rehearsal, Unknowable
from revlite.shell.session import Session
from revlite.syntax import ast
from revlite.syntax.parser import parse_past_errors


def check(session: Session, sources: list[Source]) -> bool:
    """Says whether no fault was found."""
    with tempfile.TemporaryDirectory() as scratch:
        checker = Checker(session, Path(scratch))
        try:
            for source in sources:
                checker.run(source)
        except Quit:
            pass
        checker.look_up_names()
    faults, skipped = len(checker.faults), checker.skipped
    lines = [f"Found {faults} fault{'s' * (faults > 1)}." if faults else "Found no fault."]
    if skipped:
        count = f"{len(skipped)} statement{'s' * (len(skipped) > 1)}"
        lines.append(f"Passed over {count}, from {skipped[0].span} on, for want of a run's output or a failed result.")
    session.sink.out("\n".join(lines))
    return not faults


class Checker:
    """Goes on past faults. What then fails only for want of an earlier result is passed over."""

    def __init__(self, session: Session, scratch: Path) -> None:
        self.session = session
        self.workspace = Rehearsal(session.sink, scratch, session.seed, run_source=self.run)
        session.prepare(self.workspace)
        self.faults: set[tuple[str, str]] = set()
        self.statements: list[ast.Syntax] = []
        self.skipped: list[ast.Syntax] = []
        self._unknown: set[str] = set()  # variables that a failed statement should have set

    def run(self, source: Source) -> None:
        for statement in parse_past_errors(source):
            if isinstance(statement, RevError):
                self._report(statement)
                self._unknown.update(_first_name_on_line(statement))
                continue
            self.statements.append(statement)
            if error := self.session.attempt(self.workspace, statement):
                self._judge(statement, error)

    def look_up_names(self) -> None:
        """Report unknown functions and methods in what did not run, too."""
        parts = [part for statement in self.statements for part in walk(statement)]
        defined = {part.name for part in parts if isinstance(part, ast.Definition)}
        registry = self.workspace.registry
        for part in parts:
            if isinstance(part, ast.Call) and part.name not in defined:
                try:
                    self.workspace.site(part.name, ()).require()
                except RevError as error:
                    self._report(error.at(part.span))
            elif isinstance(part, ast.MethodCall) and part.name not in registry.methods:
                is_known = f".{part.name}" in registry.unsupported()
                cause = "is not supported yet" if is_known else "does not exist"
                self._report(RevError(f"The method '{part.name}' {cause}.", part.span))

    def _judge(self, statement: ast.Syntax, error: RevError) -> None:
        involved = re.findall(r"(\w++)(?!\s*[(=])", (error.span or statement.span).text)  # not calls or labels
        if isinstance(error, Unknowable) or self._unknown.intersection(involved):
            self.skipped.append(statement)
        else:
            self._report(error)
        assignments = (part for part in walk(statement) if isinstance(part, ast.Assignment))
        self._unknown.update(_variable(each.target) for each in assignments)

    def _report(self, error: RevError) -> None:
        place = (str(error.span), error.span.text if error.span else error.message)
        if place not in self.faults:
            self.faults.add(place)
            self.session.report(error)


def _variable(target: ast.Syntax) -> str:
    return _variable(target.vector) if isinstance(target, ast.Index) else target.span.text


def _first_name_on_line(error: RevError) -> Iterator[str]:
    if (span := error.span) and (name := re.match(r"\s*(\w+)", span.source.text[span.start - span.column + 1 :])):
        yield name[1]
