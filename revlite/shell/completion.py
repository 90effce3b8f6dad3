"""What could be typed next, and the signature of the call being typed. Nothing that the user typed is run."""

import contextlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from revlite.errors import RevError, Source
from revlite.graph.node import Node
from revlite.graph.vectors import is_gathered
from revlite.language.declare import Builtin
from revlite.language.methods import methods_of
from revlite.language.signature import Parameter
from revlite.language.workspace import Workspace
from revlite.library.help import is_named, methods_for, summary
from revlite.shell.lexer import CONSTANTS, KEYWORDS
from revlite.syntax.build import Word
from revlite.syntax.grammar import words

Candidates = dict[str, str]  # each with a short description


@dataclass
class OpenCall:
    """A call whose closing bracket has not been typed."""

    overloads: Sequence[Builtin]
    labels: list[str | None] = field(default_factory=lambda: [None])  # of its arguments, the present one last


def complete(workspace: Workspace, text: str) -> tuple[str, Candidates]:
    """The part at the end of `text` to replace, and what could replace it."""
    before, in_string = _read(text)
    call = _open_call(workspace, before)
    if in_string is not None:
        typed, candidates = _in_string(workspace, call, in_string)
    elif "#" in text[before[-1].span.end if before else 0 :]:
        return "", {}
    else:
        typed = text[len(text) - len(re.split(r"\W", text[-200:])[-1]) :]
        candidates = _names(workspace, _read(text[: len(text) - len(typed)])[0], call, typed)
    fitting = {name: detail for name, detail in candidates.items() if name.startswith(typed)}
    return typed, fitting or {name: note for name, note in candidates.items() if name.lower().startswith(typed.lower())}


def signature(workspace: Workspace, text: str, width: int = 100) -> list[tuple[str, bool]]:
    """The signature of the innermost open call, in parts, with the present parameter marked and within `width`."""
    call = _open_call(workspace, _read(text)[0])
    if not call or not call.overloads:
        return []
    builtin = max(call.overloads, key=lambda each: _fit(each, call))
    current = _current(builtin, call)
    parts = [(f"{builtin.name}(", False)]
    shown = [(str(parameter), parameter is current) for parameter in _parameters(builtin)]
    at = next((at for at, (_, is_current) in enumerate(shown) if is_current), 0)
    room = width - len(f"{builtin.name}(..., )")
    first = next((start for start in range(at) if sum(len(part) + 2 for part, _ in shown[start : at + 1]) <= room), at)
    for index, part in enumerate([("...", False)] * (first > 0) + shown[first:]):
        parts += [(", " * (index > 0), False), part]
    return [*parts, (")", False)]


def called_name(workspace: Workspace, text: str) -> str | None:
    """The name of the innermost open call."""
    call = _open_call(workspace, _read(text)[0])
    return call.overloads[0].name if call and call.overloads else None


def _read(text: str) -> tuple[list[Word], str | None]:
    """The words of `text`, and the start of the string that it ends in, if it does."""
    found: list[Word] = []
    for word in words(Source("", text)):
        if word.type == "STRAY" and word.text[0] == '"':
            return found, word.text[1:]
        found.append(word)
    return found, None


def _names(workspace: Workspace, before: list[Word], call: OpenCall | None, typed: str) -> Candidates:
    last = before[-1].text if before else ""
    if last == ".":
        if len(before) > 1 and before[-2].text == "help":
            return {"search": "Finds built-ins by a word."}
        return {name: summary(found[0]) for name, found in _methods(workspace, before[:-1]).items()}
    labels = {}
    if call and last.strip() in ("(", ",", ""):
        parameters = (each for builtin in call.overloads for each in _parameters(builtin))
        labels = {f"{each.label}=": str(each) for each in parameters if each.labels and each.label not in call.labels}
    variables = {name: str(node.type) for name, node in sorted(workspace.variables.items())}
    if not typed:
        return labels | variables
    functions = workspace.registry.functions | (workspace.registry.methods if last == "?" else {})
    builtins = {name: summary(functions[name][0]) for name in sorted(filter(is_named, functions))}
    own = {name: str(overloads[0]) for name, overloads in workspace.functions.items()}
    return labels | variables | own | builtins | dict.fromkeys([*KEYWORDS, *filter(str.isupper, CONSTANTS)], "")


def _in_string(workspace: Workspace, call: OpenCall | None, start: str) -> tuple[str, Candidates]:
    """The parameter's choices if it has any, or else file names."""
    parameters = [_current(builtin, call) for builtin in call.overloads] if call else []
    if options := [option for parameter in parameters if parameter for option in parameter.options]:
        return start, dict.fromkeys(options, "")
    folder, typed = os.path.split(start)
    with contextlib.suppress(OSError, ValueError, RuntimeError), os.scandir(workspace.path(folder)) as entries:
        shown = (entry for entry in entries if typed or not entry.name.startswith("."))
        return typed, dict.fromkeys(sorted(entry.name + "/" * entry.is_dir() for entry in shown), "")
    return typed, {}


def _open_call(workspace: Workspace, before: list[Word]) -> OpenCall | None:
    brackets: list[tuple[int, list[str | None]]] = []
    for at, word in enumerate(before):
        if word.text in ("(", "[", "{"):
            brackets.append((at, [None]))
        elif brackets and word.text in (")", "]", "}"):
            brackets.pop()
        elif brackets and word.text == ",":
            brackets[-1][1].append(None)
        elif brackets and word.text == "=":
            brackets[-1][1][-1] = before[at - 1].text
    for at, labels in reversed(brackets):
        if at and before[at].text == "(" and before[at - 1].type == "NAME":
            name = before[at - 1].text
            if at > 1 and before[at - 2].text == ".":
                return OpenCall(_methods(workspace, before[: at - 2]).get(name, []), labels)
            return OpenCall([*workspace.functions.get(name, ()), *workspace.registry.functions.get(name, [])], labels)
    return None


def _methods(workspace: Workspace, before: list[Word]) -> dict[str, list[Builtin]]:
    """The methods of the value that these words end with; all methods, if only running them could tell."""
    methods = workspace.registry.methods
    if node := _variable(workspace, before):
        with contextlib.suppress(RevError):
            exact = methods_for(workspace.registry, node.type)
            names = sorted(filter(is_named, methods_of(workspace.registry, node)))
            return {name: exact.get(name) or methods[name] for name in names}
    return {name: methods[name] for name in sorted(filter(is_named, methods))}


def _variable(workspace: Workspace, before: list[Word]) -> Node[Any] | None:
    """The variable that the words end with. Its first element stands for any `x[i]`."""
    if len(before) > 3 and (before[-3].text, before[-1].text) == ("[", "]"):
        vector = _variable(workspace, before[:-3])
        if vector and is_gathered(vector) and vector.parents:
            return vector.parents[0]
        return Node(None, vector.type.element) if vector and vector.type.element else None
    return workspace.variables.get(before[-1].text) if before else None


def _parameters(builtin: Builtin) -> tuple[Parameter, ...]:
    return builtin.parameters[builtin.is_method :]


def _fit(builtin: Builtin, call: OpenCall) -> tuple[int, bool]:
    known = {label for parameter in _parameters(builtin) for label in parameter.labels}
    return len(known.intersection(call.labels)), _current(builtin, call) is not None


def _current(builtin: Builtin, call: OpenCall) -> Parameter | None:
    """The parameter that the present argument is likely to be for."""
    parameters = _parameters(builtin)
    if label := call.labels[-1]:
        return next((each for each in parameters if any(own.startswith(label) for own in each.labels)), None)
    free = [each for each in parameters if not set(each.labels).intersection(call.labels)]
    place = call.labels.count(None) - 1
    return next((each for at, each in enumerate(free) if at == place or each.is_variadic), None)
