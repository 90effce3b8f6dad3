"""A script's function as typed instructions with jumps, which the sampler interprets."""

from dataclasses import dataclass
from typing import Any

from revlite.graph.call import Call
from revlite.graph.node import Node
from revlite.graph.types import Type


class Register(Node[Any]):
    """A routine's variable. Its value is only a sample, which gives the shape."""

    def __init__(self, sample: Any, type: Type) -> None:
        super().__init__(type.cast(1) if type.dtype else sample, type)
        self.random = True


@dataclass
class Compute:
    call: Call[Any]
    out: Register


@dataclass
class Jump:
    """Go on at the instruction `to`, unless a condition is given and holds."""

    unless: Any = 0
    to: int = 0


class Routine(Call[Any]):
    def __init__(self, code: list[Compute | Jump], result: Register) -> None:
        super().__init__(list)
        self.code, self.result = code, result
