"""Declares a move: a function from its nodes and settings to the `Call` described in `engine/proposal.py`."""

from collections.abc import Callable
from typing import Any, TypeVar

from revlite.errors import RevError
from revlite.graph.call import Call
from revlite.graph.types import BOOL, PROBABILITY, REAL_POS
from revlite.inference.deferred import MOVE, Move
from revlite.language.declare import Builtin
from revlite.language.signature import Parameter, parameters_of

F = TypeVar("F", bound=Callable[..., Call[float]])


def move(*names: str, example: str, target: float = 0.44, adapts: bool = False) -> Callable[[F], F]:
    """Every move also takes `tune`, `weight` and `tuneTarget` (`target` unless given), after its own arguments.
    Those that are keyword-only come after `tune`.

    The function runs once for each chain, with that chain's nodes; and once when the script makes the move, to show
    faults there, unless it has a keyword `added` and so is not complete yet. A move that `adapts` is tuned
    throughout a run, as the automatic ones are.
    """

    def attach(build: F) -> F:
        def signature() -> list[Parameter]:
            own = [each for each in parameters_of(build) if each.name != "added"]
            return [
                *(each for each in own if not each.is_keyword_only),
                Parameter("tune", (BOOL,), True, is_keyword_only=True),
                *(each for each in own if each.is_keyword_only),
                Parameter("weight", (REAL_POS,), 1.0, is_keyword_only=True),
                Parameter("tuneTarget", (PROBABILITY,), target, is_keyword_only=True),
            ]

        def make(*arguments: Any, tune: bool, weight: float, tuneTarget: float, **keywords: Any) -> Move:
            if not 0 < tuneTarget < 1 or not weight < 1e9:
                raise RevError(f"{names[0]} needs a tuneTarget between 0 and 1, and a weight below 1e9.")
            if adapts and not tune:
                raise RevError(f"{names[0]} proposes what it has learned by tuning, so it cannot have tune=FALSE.")
            settings = {"tune": tune, "weight": weight, "target": tuneTarget, "adapts": adapts}
            made = Move(names[0], build, arguments, keywords, settings=settings)
            if not made.takes_additions:
                build(*arguments, **keywords)
            return made

        doc = build.__doc__ or ""
        builtin = Builtin(names, make, "move", example, result=lambda *_: MOVE, signature=signature, doc=doc)
        vars(build).setdefault("declarations", []).append(builtin)
        return build

    return attach
