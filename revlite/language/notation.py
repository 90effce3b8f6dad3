"""How a call is written back as Rev, with only the brackets that it needs."""

from collections.abc import Sequence

from revlite.graph.node import SIGN, Rule
from revlite.language.overloads import Labels

_OPERATORS = ("^", "", ": %", "* /", "+ -", "< <= > >= == !=", "!", "&", "|")  # tightest first; a sign is second
LOOSENESS = {name: rank for rank, names in enumerate(_OPERATORS, start=1) for name in names.split()}
GROUP_LEFT = ("*", "/", "+", "-", "&", "|")


class Written(Rule):
    """A rule that a script wrote as an operator, a function or a method."""

    def __init__(self, name: str, labels: Labels, is_method: bool) -> None:
        self.name, self.labels, self.is_method = name, labels, is_method
        self.looseness = SIGN if len(labels) == 1 and name in ("+", "-") else LOOSENESS.get(name, 0)

    def loosest_at(self, position: int) -> float:
        if self.looseness:
            groups_left = position == 0 and self.name in GROUP_LEFT and self.looseness != SIGN
            return self.looseness - (not groups_left)
        return 0 if self.is_method and position == 0 else super().loosest_at(position)

    def describe(self, parents: Sequence[str]) -> str:
        if self.name == "[]":
            return f"{parents[0]}[{parents[1]}]"
        if self.looseness:
            return f" {self.name} ".join(parents) if len(parents) == 2 else f"{self.name}{parents[0]}"
        shown = [f"{label}={text}" if label else text for label, text in zip(self.labels, parents, strict=False)]
        return f"{shown[0]}.{self.name}({', '.join(shown[1:])})" if self.is_method else super().describe(shown)
