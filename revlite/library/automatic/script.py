"""Says in Rev which moves were chosen."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from revlite.graph.model import Model
from revlite.graph.node import AnyNode, Node
from revlite.graph.vectors import is_gathered, leaves
from revlite.language.values import printed
from revlite.library.automatic.plan import UNLABELLED
from revlite.library.moves.by_type import Choice

LAST_NUMBERED_INDEX = re.compile(r"\[(\d+)\](?=(?:\[[a-z]\])*[,)])")
COUNTERS = "ijk"  # of loops, from the innermost


def as_rev(model: Model, choices: Sequence[Choice]) -> list[str]:
    vectors: dict[AnyNode, AnyNode] = {}  # by its first element, the outermost named one
    for vector in sorted(filter(is_gathered, model.named.values()), key=lambda vector: vector.type.depth):
        vectors.update((first, vector) for first in leaves(vector)[:1] if first.name.startswith(f"{vector.name}["))
    lines = []
    for name, arguments in choices:
        unlabelled = map(str, _by_vectors(arguments.get(UNLABELLED, []), vectors))
        labelled = (f"{label}={_shown(each)}" for label, each in arguments.items() if label != UNLABELLED)
        lines.append(f"moves.append({name}({', '.join([*unlabelled, *labelled])}))")
    for counter in COUNTERS:
        lines = _in_loops(lines, counter)
    return lines


def _by_vectors(nodes: list[AnyNode], vectors: dict[AnyNode, AnyNode]) -> Iterator[AnyNode]:
    """A vector takes the place of its elements, where all of them come in a row."""
    at = 0
    while at < len(nodes):
        vector = vectors.get(nodes[at], nodes[at])
        is_whole = nodes[at : at + len(parts := leaves(vector))] == parts
        yield vector if is_whole else nodes[at]
        at += len(parts) if is_whole else 1


def _shown(argument: Any) -> str:
    if not isinstance(argument, Node):
        return printed(argument)
    return argument.name or f"[{', '.join(map(_shown, argument.parents))}]" if is_gathered(argument) else str(argument)


def _in_loops(lines: list[str], counter: str) -> list[str]:
    """Lines that differ only in one index become a loop over each run of indices, in the place of the first."""
    alike: dict[str, list[tuple[int, str]]] = {}
    for line in lines:
        found = set(LAST_NUMBERED_INDEX.findall(line))
        index = int(found.pop()) if len(found) == 1 else 0
        body = LAST_NUMBERED_INDEX.sub(f"[{counter}]", line) if index else line
        alike.setdefault(body, []).append((index, line))
    looped = []
    for body, members in alike.items():
        for _, run in itertools.groupby(enumerate(members), lambda pair: pair[1][0] - pair[0]):
            (first, line), *others = (member for _, member in run)
            looped.append(f"for ({counter} in {first}:{others[-1][0]}) {body}" if others else line)
    return looped
