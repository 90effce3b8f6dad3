"""Runs a script without its sampling and writing, and reports all that is wrong with it."""

import contextlib
import re
import tempfile
from pathlib import Path

from revlite.errors import Quit, RevError, Source
from revlite.files import read_script
from revlite.graph.model import OutsideModel
from revlite.language.functions import walk
from revlite.library.plots.easel import Easel, NoPicture
from revlite.shell.checking.names import require_known
from revlite.shell.checking.rehearsal import Rehearsal, Unknowable
from revlite.shell.session import Session
from revlite.syntax import ast
from revlite.syntax.parser import Malformed, parse_past_errors

MOST_FAULTS = 200
# For text that does not parse: the names that it seems to define, and those that it seems to change.
DEFINED = re.compile(r"\b(?:function|procedure)\s+(?:\w+[\[\]]*\s+)?(\w+)|(\w+)\s*(?:<-|=)\s*function\b")
CHANGED = re.compile(r"(?m)(?:^|[;{])\s*(\w+)|\b(\w+)(?:\[[^\]\n]{0,80}\])*\s*(?:<-|:=|~)")
VARIABLE = re.compile(r"\b([^\W\d]\w*+)(?!\s*(?:\(|=(?!=)))")  # not a call or a label


def check(session: Session, sources: list[Source], compiles_all: bool) -> bool:
    """Says whether no fault was found."""
    with tempfile.TemporaryDirectory() as scratch:
        checker = Checker(session, Path(scratch), compiles_all)
        with contextlib.suppress(Quit):
            for source in sources:
                checker.run(source)
        checker.read_unreached_files()
        checker.look_up_names()
    faults, skipped = len(checker.faults), checker.skipped
    lines = [f"Found {faults} fault{'s' * (faults > 1)}." if faults else "Found no fault."]
    if faults > MOST_FAULTS:
        lines.append(f"Only the first {MOST_FAULTS} are shown.")
    if skipped:
        count = f"{len(skipped)} statement{'s' * (len(skipped) > 1)}"
        lines.append(f"Passed over {count}, from {skipped[0].span} on, for want of a run's output or a failed result.")
    session.sink.out("\n".join(lines))
    return not faults


class Checker:
    """Goes on past faults. What then fails only for want of an earlier result is passed over."""

    def __init__(self, session: Session, scratch: Path, compiles_all: bool) -> None:
        self.session = session
        self.workspace = Rehearsal(session.sink, scratch, session.seed, self.run, compiles_all)
        session.prepare(self.workspace)
        self.faults: set[tuple[str, int, int] | str] = set()  # by place, or else by message
        self.skipped: list[ast.Syntax] = []
        self._parts: list[ast.Syntax] = []  # of all statements, those that did not run too
        self._files: set[str] = set()
        self._unset: set[str] = set()  # the variables that a failed statement should have set
        self._undefined: set[str] = set()  # and the functions
        self._lacks_a_file = False  # a `source` failed, so any name may be missing

    def run(self, source: Source, only_reads: bool = False) -> None:
        is_new = source.name not in self._files or source.name == "<expression>"
        self._files.add(source.name)
        for statement in parse_past_errors(source):
            parts = list(walk(statement.remains if isinstance(statement, Malformed) else statement))
            self._parts += parts * is_new
            if isinstance(statement, Malformed):
                self._report_malformed(statement)
            elif not only_reads:
                self._attempt(statement, parts)

    def read_unreached_files(self) -> None:
        """Those that are sourced by name in what did not run."""
        for part in self._parts:  # which grows meanwhile
            match part:
                case ast.Call(_, "source", (ast.Argument(value=ast.Literal(value=str(name))), *_)):
                    with contextlib.suppress(RevError):
                        if name not in self._files:
                            self.run(Source(name, read_script(self.workspace.path(name))), only_reads=True)

    def look_up_names(self) -> None:
        """Report unknown functions, methods and labels in what did not run, too."""
        own = self._undefined | {part.name for part in self._parts if isinstance(part, ast.Definition)}
        for call in (part for part in self._parts if isinstance(part, ast.Call | ast.MethodCall)):
            if isinstance(call, ast.MethodCall) or not (call.name in own or self._may_be_lost(call.name)):
                try:
                    require_known(self.workspace, call)
                except RevError as error:
                    self._report(error.at(call.span))

    def _attempt(self, statement: ast.Syntax, parts: list[ast.Syntax]) -> None:
        error = self.session.attempt(self.workspace, statement)
        if not error:
            if isinstance(statement, ast.Assignment) and isinstance(statement.target, ast.Name):
                self._unset.discard(statement.target.name)
            return
        if isinstance(error, Unknowable) or self._follows_from_a_fault(error, statement):
            self.skipped.append(statement)
        else:
            self._report(error)
        self._doubt_effects(parts)

    def _doubt_effects(self, parts: list[ast.Syntax]) -> None:
        """Note what a failed statement, with these parts, might have set, defined, written or drawn."""
        self.workspace.service(Easel).figure = None
        for part in parts:
            match part:
                case ast.Assignment(target=target):
                    self._unset.add(_variable(target))
                case ast.Definition(name=name):
                    self._undefined.add(name)
                case ast.Call(name="source"):
                    self._lacks_a_file = True
                case ast.Argument(value=value) if _may_name_a_file(value):
                    with contextlib.suppress(RevError, OSError):
                        if isinstance(file := self.workspace.evaluate(value).value, str):
                            self.workspace.promise(file)

    def _follows_from_a_fault(self, error: RevError, statement: ast.Syntax) -> bool:
        """Whether it is for want of a variable, function, link or picture that a failed statement should have given."""
        if isinstance(error, OutsideModel | NoPicture) and (self.faults or self.skipped):
            return True
        text = (error.span or statement.span).text
        if self._lacks_a_file and text.isidentifier():
            return True
        called = re.match(r"\w+(?=\s*\()", text)
        if called and (called[0] in self._undefined or self._may_be_lost(called[0])):
            return True
        return bool(self._unset.intersection(VARIABLE.findall(text)))

    def _may_be_lost(self, function: str) -> bool:
        """Whether a file that could not be sourced might define it."""
        registry = self.workspace.registry
        return self._lacks_a_file and function not in registry.functions and function not in registry.unsupported()

    def _report_malformed(self, statement: Malformed) -> None:
        for error in statement.errors:
            self._report(error)
        text = statement.span.text
        self._unset.update("".join(names) for names in CHANGED.findall(text))
        self._undefined.update("".join(names) for names in DEFINED.findall(text))
        self._lacks_a_file |= bool(re.search(r"\bsource\s*\(", text))

    def _report(self, error: RevError) -> None:
        span = error.span
        key = (span.source.name, span.start, span.end) if span else error.message
        if key not in self.faults:
            self.faults.add(key)
            if len(self.faults) <= MOST_FAULTS:
                self.session.report(error)


def _variable(target: ast.Syntax) -> str:
    return _variable(target.vector) if isinstance(target, ast.Index) else target.span.text


def _may_name_a_file(syntax: ast.Syntax) -> bool:
    """And is safe to evaluate: a sum of literals and variables."""
    parts = walk(syntax)
    return all(isinstance(part, ast.Literal | ast.Name) or getattr(part, "operator", "") == "+" for part in parts)
